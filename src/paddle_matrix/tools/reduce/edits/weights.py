"""Measures a script's size. Every edit has to lower it, so reducing always ends."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from paddle_matrix.scripts.source import Definition
from paddle_matrix.tools.reduce.edits.nodes import (
    Import,
    imported_names,
    is_literal,
    is_read,
    unpacked_pairs,
)

# In units of one node of the syntax tree.
STATEMENT = 10
_DEFINITION = 30  # so that inlining pays, although each parameter becomes an assignment
_IMPORT = 2  # so that a constant pays, although it may need NumPy
_VARIABLE = 4  # the reader has to look it up
_DATA_FILE = 5000  # more than any constant that takes its place
_CHARACTERS_IN_A_NODE = 12


class Weight(NamedTuple):
    code: int
    numbers: int  # the sum of its integers, which settles a tie
    names: int  # the length of its variables, which settles a further one


def weigh(tree: ast.Module, names_file: Callable[[ast.AST], bool]) -> Weight:
    modules = imported_names(tree)
    code, pending = 0, list[ast.AST](tree.body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.expr) and _is_path_from(node, modules):
            code += 1
        elif is_literal(node):
            code += 1 + len(ast.unparse(node)) // _CHARACTERS_IN_A_NODE
            code += _DATA_FILE * sum(map(names_file, ast.walk(node)))
        else:
            code += _weight_of(node)
            pending += ast.iter_child_nodes(node)
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    names = sum(len(node.id) for node in ast.walk(tree) if isinstance(node, ast.Name))
    return Weight(code, sum(value for value in constants if type(value) is int), names)


def _weight_of(node: ast.AST) -> int:
    if isinstance(node, ast.Pass | Import):
        return _IMPORT
    if isinstance(node, ast.stmt):
        count = len(unpacked_pairs(node)) or 1
        return _DEFINITION if isinstance(node, Definition) else STATEMENT * count
    if isinstance(node, ast.Name) and is_read(node):
        return _VARIABLE
    return int(isinstance(node, ast.expr | ast.keyword | ast.arg | ast.alias))


def _is_path_from(node: ast.expr, modules: dict[str, str]) -> bool:
    """Whether it is a name such as `paddle.nn.Linear`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) and node.id in modules
