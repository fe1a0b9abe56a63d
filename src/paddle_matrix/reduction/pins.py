"""Finds the statements that have to stay: those that a comment pins, and those near a check."""

import ast
import io
import re
import tokenize
from collections.abc import Iterable, Iterator, Sequence

from paddle_matrix.reduction.nodes import (
    Definition,
    blocks,
    called_name,
    imported_names,
    is_literal,
    names_bound,
    own_nodes,
    root_name,
    statements,
    tag,
)
from paddle_matrix.reduction.rendering import lines_of

_PIN = re.compile(r"#\s*(?:reduce\s*:\s*)?keep[\s.!]*(?:$|[:#])", re.IGNORECASE)
_LOGGERS = ("log", "logger", "logging", "LOG", "LOGGER")


def pinned_statements(tree: ast.Module, text: str) -> Iterator[ast.stmt]:
    """Yield each statement with `# keep` on one of its lines, or on a line of its own above it."""
    every = list(statements(tree))
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type != tokenize.COMMENT or not _PIN.search(token.string):
            continue
        line = token.start[0]
        heads = (s for s in reversed(every) if line in lines_of(s) and line <= _end_of_head(s))
        later = (statement for statement in every if statement.lineno > line)
        if pinned := next(heads, None) or next(later, None):
            yield pinned


def _end_of_head(statement: ast.stmt) -> int:
    """The last line of a statement, leaving out its blocks."""
    if not any(statements(statement)):
        return lines_of(statement)[-1]
    parts = own_nodes(statement)[1:]
    ends = (part.end_lineno or 0 for part in parts if isinstance(part, ast.expr | ast.arg))
    return max(statement.lineno, *ends, 0)


def tags_in(chosen: Iterable[ast.stmt]) -> frozenset[int]:
    """The tags that hold statements as they are written. Only `self.x` may become a variable."""
    nodes = (node for statement in chosen for node in own_nodes(statement))
    return frozenset(tag(node) for node in nodes if getattr(node, "id", None) != "self")


def operations_in(chosen: Iterable[ast.stmt]) -> frozenset[int]:
    """The tags of the statements, and of the expressions in them that can fail."""
    nodes = (node for statement in chosen for node in own_nodes(statement))
    return frozenset(tag(n) for n in nodes if not (isinstance(n, ast.Name) or is_literal(n)))


def check_around(failing: Sequence[ast.stmt]) -> list[ast.stmt]:
    """The statements that make up a check, given the failing one and those around it.

    In `if loss > 1: raise …` or `sys.exit(1)`, the check is the condition.
    """
    *around, last = failing
    conditions = [statement for statement in around if isinstance(statement, ast.If)]
    return [*conditions[-1:] * is_giving_up(last), last]


def is_giving_up(statement: ast.stmt) -> bool:
    """Whether a statement fails whenever it is reached."""
    match statement:
        case ast.Assert(test=test):
            return is_literal(test)
        case ast.Expr(value=call):
            return called_name(call) in ("exit", "quit", "fail")
    return isinstance(statement, ast.Raise)


def calls_leading_to(
    check: Sequence[ast.stmt], tree: ast.Module, everywhere: bool
) -> frozenset[int]:
    """The tags of the calls that may be what a check is about.

    A call whose fault is to do nothing can be deleted without changing any value. So those stay
    that share variables with the check, in its own block: since the last loop, or since a variable
    of the check was first assigned. With `everywhere`, all that share variables stay.
    """
    if everywhere:
        near = [statement for statement in statements(tree) if not _only_reports(statement)]
    else:
        block = next(block for block in blocks(tree) if check[0] in block)
        earlier = block[: block.index(check[0])]
        read = set().union(*(_variables(each, tree) for each in check))
        loops = [n + 1 for n, each in enumerate(earlier) if isinstance(each, ast.For | ast.While)]
        first = [n for n, each in enumerate(earlier) if read & names_bound(each)]
        recent = earlier[min([*first[:1], *(loops[-1:] or [0])]) :]
        whole = ast.Module([s for s in recent if not isinstance(s, Definition)], [])
        near = [statement for statement in statements(whole) if not _only_reports(statement)]
    nodes = (node for each in _connected(check, near, tree) for node in own_nodes(each))
    return frozenset(tag(node) for node in nodes if isinstance(node, ast.Call) or _is_update(node))


def _connected(
    check: Sequence[ast.stmt], others: Sequence[ast.stmt], tree: ast.Module
) -> list[ast.stmt]:
    """Those of `others` that share a variable with the check, or with one that does."""
    found, waiting = list(check), {each: _variables(each, tree) for each in others}
    for statement in found:
        names = _variables(statement, tree)
        sharing = [other for other, own in waiting.items() if own & names]
        found += sharing
        waiting = {other: own for other, own in waiting.items() if other not in sharing}
    return found


def _variables(statement: ast.stmt, tree: ast.Module) -> set[str]:
    names = {node.id for node in own_nodes(statement) if isinstance(node, ast.Name)}
    return (names & names_bound(tree)) - imported_names(tree).keys()


def _is_update(node: ast.AST) -> bool:
    """Whether it is an operation in place, such as `x += 1` or `x[0] = 1`."""
    is_stored = isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store)
    return is_stored or isinstance(node, ast.AugAssign)


def _only_reports(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and root_name(statement.value) in ("print", *_LOGGERS)
