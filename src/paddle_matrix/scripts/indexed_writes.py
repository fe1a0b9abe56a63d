"""Tells from a script's source whether it writes into a tensor at indices that it has computed."""

import ast
import re

from paddle_matrix.scripts.source import names_in, nodes_of, parse_or_empty

_WRITES_BY_INDEX = re.compile(r"scatter|index_(?:put|add|fill)|put_along_axis")


def writes_by_index(code: str) -> bool:
    """Paddle leaves some such indices unchecked, and a write out of range may go unnoticed."""
    nodes = list(nodes_of(parse_or_empty(code)))
    counters = {
        name for node in nodes if isinstance(node, ast.For) for name in names_in(node.target)
    }

    def is_computed(part: ast.AST) -> bool:
        is_variable = isinstance(part, ast.Name) and part.id not in counters
        return is_variable or isinstance(part, ast.List)

    return any(
        any(map(is_computed, ast.walk(node.slice)))
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
        else isinstance(node, ast.Attribute) and _WRITES_BY_INDEX.match(node.attr)
        for node in nodes
    )
