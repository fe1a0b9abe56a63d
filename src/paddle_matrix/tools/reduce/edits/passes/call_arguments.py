"""The pass that drops arguments, parameters, and the members of lists and dicts."""

import ast
from collections.abc import Iterator

from paddle_matrix.tools.reduce.edits.drafts import Draft, Edit
from paddle_matrix.tools.reduce.edits.nodes import called_name, edited, is_literal, tag
from paddle_matrix.tools.reduce.edits.passes.context import Context

_TAKES_ANY_NUMBER = ("Sequential", "print")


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
