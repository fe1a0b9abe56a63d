"""Which calls of a script go into each thing that it prints."""

import ast
from functools import lru_cache
from typing import TypeGuard

from paddle_matrix.inputs.bugs.reading.edits import is_print
from paddle_matrix.scripts.source import name_bound_by, name_of, parse_or_empty

# These make an input or show a value, and compute nothing.
_NEUTRAL = {"to_tensor", "to_variable", "array", "asarray", "numpy", "tolist", "item", "cpu"}
_NEUTRAL |= {"print", "repr", "str", "format", "float", "int", "list", "tuple", "len", "type"}

Calls = frozenset[ast.Call]


def computes(node: ast.AST) -> bool:
    """Whether some code calls more than what makes an input or shows a value."""
    return any(map(_is_computation, ast.walk(node)))


def _is_computation(node: ast.AST) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and name_of(node.func) not in _NEUTRAL


@lru_cache(maxsize=64)
def calls_behind(code: str) -> dict[int, Calls]:
    """For each line with a `print`, the calls on which what it prints may depend."""
    behind_name: dict[str, Calls] = {}
    effects = Calls()  # of statements such as `loss.backward()`, which may change any value
    printed: dict[int, Calls] = {}

    def calls_of(statement: ast.stmt) -> Calls:
        nodes = list(ast.walk(statement))
        own = filter(_is_computation, nodes)
        read = (n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
        return Calls(own).union(*(behind_name.get(name, ()) for name in read))

    simple = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr)
    statements = (node for node in ast.walk(parse_or_empty(code)) if isinstance(node, simple))
    for statement in sorted(statements, key=lambda each: (each.lineno, each.col_offset)):
        calls = calls_of(statement)
        if is_print(statement):
            lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
            printed |= dict.fromkeys(lines, calls | effects)
        elif isinstance(statement, ast.Assign) and (
            names := list(filter(None, map(name_bound_by, ast.walk(statement))))
        ):
            behind_name |= dict.fromkeys(names, calls)
        else:
            effects |= calls
    return printed
