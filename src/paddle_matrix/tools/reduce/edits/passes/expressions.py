"""Passes that leave out an operation, an argument or an item, or make a size smaller."""

import ast
from collections.abc import Iterator

from paddle_matrix.tools.reduce.edits.drafts import Context, Draft, Edit
from paddle_matrix.tools.reduce.edits.nodes import (
    called_name,
    edited,
    imported_names,
    is_literal,
    is_read,
    parents,
    root_name,
    tag,
)

_TAKES_ANY_NUMBER = ("Sequential", "print")
_SMALLEST_WORTH_SHRINKING = 3
_ARRAY_MAKERS = ("array", "to_tensor")


def bypass_operations(draft: Draft, context: Context) -> Iterator[Edit]:
    """Turn `f(x)`, `x.f()`, `x + y` or `x[i]` into `x`, where that is the same kind of value."""
    modules, around = imported_names(draft.tree), parents(draft.tree)
    for node in (node for node in around if isinstance(node, ast.expr) and is_read(node)):
        result = context.recording.value_of(node)
        is_discarded = isinstance(around[node], ast.Expr)
        for operand in _operands(node):
            is_module = not isinstance(operand, ast.Call) and root_name(operand) in modules
            given = context.recording.value_of(operand)
            is_alike = not (given and result) or given.kind == result.kind
            if not (is_module or is_literal(operand)) and (is_alike or is_discarded):
                yield Edit({node: operand}, tag(operand))


def _operands(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Call():
            receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
            arguments = [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg)]
            return [each for each in (*receiver, *arguments) if not isinstance(each, ast.Starred)]
        case ast.BinOp():
            return [node.left, node.right]
        case ast.BoolOp():
            return node.values
        case ast.IfExp():
            return [node.body, node.orelse]
        case ast.UnaryOp():
            return [node.operand]
        case ast.Subscript():
            return [node.value]
    return []


def drop_arguments(draft: Draft, context: Context) -> Iterator[Edit]:
    """Drop all of a call's keywords, one of them, its last argument, or an item of a collection."""
    for node in ast.walk(draft.tree):
        match node:
            case ast.Call():
                is_cause = tag(node) in draft.marks.causes
                settings = _settings_of(node, context) if is_cause else set()
                yield from (e for e in _from_call(node) if settings.isdisjoint(e.changes))
            case ast.List() | ast.Tuple() if len(node.elts) > 1 and not is_literal(node):
                yield from (Edit({item: ()}) for item in node.elts)
            case ast.Dict():
                yield from (_without_entry(node, index) for index in range(len(node.keys)))
            case ast.Assert(msg=ast.expr() as message):
                yield Edit({message: ()})
            case ast.FunctionDef() | ast.ClassDef():
                yield from (Edit({decorator: ()}) for decorator in node.decorator_list)


def _from_call(call: ast.Call) -> Iterator[Edit]:
    keywords = [each for each in call.keywords if not _is_index_type(each.value)]
    if len(keywords) > 1:
        yield Edit(dict.fromkeys(keywords, ()))
        yield Edit({each: () for each in keywords if is_literal(each.value)})
    last = call.args if called_name(call) in _TAKES_ANY_NUMBER else call.args[-1:]
    droppable = [each for each in last if not _is_index_type(each)]
    yield from (Edit({each: ()}) for each in reversed([*droppable, *keywords]))


def _settings_of(call: ast.Call, context: Context) -> set[ast.AST]:
    """The arguments such as `axis=1`. Without one, a mistaken call would make another mistake."""

    def is_setting(node: ast.expr) -> bool:
        value = context.recording.value_of(node)
        return is_literal(node) or bool(value and value.kind == "plain")

    return {*filter(is_setting, call.args), *(k for k in call.keywords if is_setting(k.value))}


def _is_index_type(node: ast.expr) -> bool:
    """Whether it is a dtype of labels or masks. Floats in their place would be a second misuse."""
    return isinstance(node, ast.Constant) and node.value in ("int32", "int64", "bool")


def _without_entry(node: ast.Dict, index: int) -> Edit:
    keys, values = (items[:index] + items[index + 1 :] for items in (node.keys, node.values))
    return Edit({node: edited(node, keys=keys, values=values)}, tag(node.values[index]))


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
            lowered = {node: ast.Constant(new) for node in places[old]}
            cut = (item for row in rows if len(row.elts) == old for item in row.elts[new:])
            yield Edit({**lowered, **dict.fromkeys(cut, ())}, new)


def _rows_in(call: ast.AST) -> list[ast.List]:
    """The lists, at any depth, of `array([[1, 2], [3, 4]])`."""
    match call:
        case ast.Call(args=[ast.List() as data, *_]):
            return [node for node in ast.walk(data) if isinstance(node, ast.List)]
    return []
