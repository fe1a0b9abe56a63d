"""Recognizes the statements that check, compare, print or start a script, or that are pinned."""

import ast
import io
import re
import tokenize
from collections.abc import Iterable, Iterator, Sequence

from paddle_matrix.tools.reduce.edits.nodes import (
    called_name,
    is_literal,
    names_read,
    own_nodes,
    root_name,
    statements,
    tag,
)
from paddle_matrix.tools.reduce.edits.rendering import lines_of

_PRINTERS = ("print", "log", "logger", "logging", "LOG", "LOGGER")
# Part of the name of a function that compares: `allclose`, `array_equal`, `subtract`, `dist`.
_COMPARING = re.compile(r"close|equal|diff|subtract|^dist$")
# A comment that pins a statement: `# keep`, `# reduce: keep` or `# keep: the reason`.
_PIN = re.compile(r"#\s*(?:reduce\s*:\s*)?keep[\s.!]*(?:$|[:#])", re.IGNORECASE)


def check_around(failing: Sequence[ast.stmt]) -> list[ast.stmt]:
    """The statements that make up a check, given the failing one and those around it.

    In `if loss > 1: raise …` or `sys.exit(1)`, the check is the condition.
    """
    *around, last = failing
    conditions = [statement for statement in around if isinstance(statement, ast.If)]
    return [*conditions[-1:], last] if always_fails(last) else [last]


def always_fails(statement: ast.stmt) -> bool:
    """Whether a statement fails whenever it is reached."""
    match statement:
        case ast.Assert(test=test):
            return is_literal(test)
        case ast.Expr(value=call):
            return called_name(call) in ("exit", "quit", "fail")
    return isinstance(statement, ast.Raise)


def compares(statement: ast.stmt) -> bool:
    """Whether it compares values, or takes their difference."""
    return any(
        isinstance(node, ast.Compare)
        or isinstance(getattr(node, "op", None), ast.Sub)
        or _COMPARING.search(called_name(node) or "")
        for node in own_nodes(statement)
    )


def is_print_or_log(statement: ast.stmt) -> bool:
    """Whether it prints or logs."""
    return isinstance(statement, ast.Expr) and root_name(statement.value) in _PRINTERS


def is_main_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"


def condition_variables(tree: ast.AST) -> set[str]:
    """The variables that decide an `if` on their own. A constant there would read oddly."""
    tests = (names_read(node.test) for node in ast.walk(tree) if isinstance(node, ast.If))
    return {name for names in tests if len(names) == 1 for name in names}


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
