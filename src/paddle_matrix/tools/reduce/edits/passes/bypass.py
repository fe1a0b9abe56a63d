"""The pass that leaves out an operation, and hands on what went into it."""

import ast
from collections.abc import Iterator

from paddle_matrix.tools.reduce.edits.drafts import Draft, Edit
from paddle_matrix.tools.reduce.edits.nodes import (
    imported_names,
    is_literal,
    is_read,
    parents,
    root_name,
    tag,
)
from paddle_matrix.tools.reduce.edits.passes.context import Context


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
