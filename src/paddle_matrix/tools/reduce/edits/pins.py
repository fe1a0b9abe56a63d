"""Finds the statements that a comment pins, and the tags by which a statement is followed."""

import ast
import io
import re
import tokenize
from collections.abc import Iterable, Iterator

from paddle_matrix.tools.reduce.edits.nodes import is_literal, own_nodes, statements, tag
from paddle_matrix.tools.reduce.edits.rendering import lines_of

# A comment that pins a statement: `# keep`, `# reduce: keep` or `# keep: the reason`.
_PIN = re.compile(r"#\s*(?:reduce\s*:\s*)?keep[\s.!]*(?:$|[:#])", re.IGNORECASE)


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
