"""The pass that drops arguments, parameters, and the members of lists and dicts."""

import ast
from collections.abc import Iterator

from paddle_matrix.reduction.drafts import Draft, Edit
from paddle_matrix.reduction.nodes import called_name, edited, is_literal, tag
from paddle_matrix.reduction.passes.context import Context

_TAKES_ANY_NUMBER = ("Sequential", "print")


def drop_arguments(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Drop all of a call's keywords, one of them, its last argument, or an item of a collection."""
    for node in ast.walk(draft.tree):
        match node:
            case ast.Call():
                yield from _from_call(node)
            case ast.List() | ast.Tuple() if len(node.elts) > 1 and not is_literal(node):
                yield from (Edit({item: ()}) for item in node.elts)
            case ast.Dict():
                yield from (_without_entry(node, index) for index in range(len(node.keys)))
            case ast.Assert(msg=ast.expr() as message):
                yield Edit({message: ()})
            case ast.FunctionDef() | ast.ClassDef():
                yield from (Edit({decorator: ()}) for decorator in node.decorator_list)


def _from_call(call: ast.Call) -> Iterator[Edit]:
    if len(call.keywords) > 1:
        yield Edit(dict.fromkeys(call.keywords, ()))
        variables = (keyword for keyword in call.keywords if not is_literal(keyword.value))
        yield Edit(dict.fromkeys(set(call.keywords).difference(variables), ()))
    droppable = call.args if called_name(call) in _TAKES_ANY_NUMBER else call.args[-1:]
    yield from (Edit({each: ()}) for each in reversed([*droppable, *call.keywords]))


def _without_entry(node: ast.Dict, index: int) -> Edit:
    keys, values = (items[:index] + items[index + 1 :] for items in (node.keys, node.values))
    return Edit({node: edited(node, keys=keys, values=values)}, tag(node.values[index]))
