"""Recognizes the statements of a script that check, compare, print or start it."""

import ast
import re
from collections.abc import Sequence

from paddle_matrix.tools.reduce.edits.nodes import (
    called_name,
    is_literal,
    names_read,
    own_nodes,
    root_name,
)

_PRINTERS = ("print", "log", "logger", "logging", "LOG", "LOGGER")
# Part of the name of a function that compares: `allclose`, `array_equal`, `subtract`, `dist`.
_COMPARING = re.compile(r"close|equal|diff|subtract|^dist$")


def check_around(failing: Sequence[ast.stmt]) -> list[ast.stmt]:
    """The statements that make up a check, given the failing one and those around it.

    In `if loss > 1: raise …` or `sys.exit(1)`, the check is the condition.
    """
    *around, last = failing
    conditions = [statement for statement in around if isinstance(statement, ast.If)]
    return [*conditions[-1:] * always_fails(last), last]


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
