"""The pass that makes sizes and counts smaller."""

import ast
from collections.abc import Iterator

from paddle_matrix.tools.reduce.edits.drafts import Draft, Edit
from paddle_matrix.tools.reduce.edits.nodes import called_name, parents
from paddle_matrix.tools.reduce.edits.passes.context import Context

_SMALLEST_WORTH_SHRINKING = 3
_ARRAY_MAKERS = ("array", "to_tensor")


def shrink_numbers(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Lower an integer at all its places at once, since sizes have to agree. Large ones first.

    An array that is written out is cut along each axis of that length.
    """
    around = parents(draft.tree)
    rows = [row for call in around if called_name(call) in _ARRAY_MAKERS for row in _rows_in(call)]
    data = {part for row in rows for part in ast.walk(row)}
    places: dict[int, list[ast.Constant]] = {len(row.elts): [] for row in rows}
    for node, parent in around.items():
        is_negative = isinstance(parent, ast.UnaryOp)  # an axis, or a marker such as -100
        is_size = not is_negative and node not in data
        if is_size and isinstance(node, ast.Constant) and type(node.value) is int:
            places.setdefault(node.value, []).append(node)
    for old in sorted((n for n in places if n >= _SMALLEST_WORTH_SHRINKING), reverse=True):
        for new in sorted({2, old // 8, old // 2} - {0, 1}):
            changes: dict[ast.AST, ast.AST | tuple[()]] = {
                node: ast.Constant(new) for node in places[old]
            }
            for row in (row for row in rows if len(row.elts) == old):
                changes |= dict.fromkeys(row.elts[new:], ())
            yield Edit(changes, new)


def _rows_in(call: ast.AST) -> list[ast.List]:
    """The lists, at any depth, of `array([[1, 2], [3, 4]])`."""
    match call:
        case ast.Call(args=[ast.List() as data, *_]):
            return [node for node in ast.walk(data) if isinstance(node, ast.List)]
    return []
