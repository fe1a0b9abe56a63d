"""Passes that replace a statement by what is inside it."""

import ast
from collections.abc import Iterator

from paddle_matrix.tools.reduce.edits.checks import is_main_guard, is_print_or_log
from paddle_matrix.tools.reduce.edits.drafts import Draft, Edit
from paddle_matrix.tools.reduce.edits.nodes import (
    assigned_name,
    assignment,
    names_bound,
    names_read,
    statements,
)
from paddle_matrix.tools.reduce.edits.passes.context import Context


def unwrap_branches(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Replace an `if` by one of its branches."""
    for statement in statements(draft.tree):
        if isinstance(statement, ast.If):
            yield Edit({statement: statement.body}, "then", only_moves=is_main_guard(statement))
            yield Edit({statement: statement.orelse}, "else")


def unwrap_statements(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Replace a `try` by its body, and `x = f()`, `return f()` or `print(f())` by `f()`."""
    read = set[ast.AST]().union(*draft.bindings.sources.values())
    for statement in statements(draft.tree):
        match statement:
            case ast.Expr(value=ast.Call(args=arguments)) if is_print_or_log(statement):
                if calls := [ast.Expr(each) for each in arguments if isinstance(each, ast.Call)]:
                    yield Edit({statement: calls}, only_moves=True)
            case ast.Try():
                inside = [*statement.body, *statement.orelse, *statement.finalbody]
                yield Edit({statement: inside})
            case ast.Assign(value=ast.Call() as call) | ast.Return(value=ast.Call() as call):
                is_unread = bool(assigned_name(statement)) and statement not in read
                yield Edit({statement: ast.Expr(call)}, only_moves=is_unread)


def unwrap_loops(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Replace a loop by its first round."""
    for loop in statements(draft.tree):
        if isinstance(loop, ast.While):
            yield Edit({loop: loop.body})
        elif isinstance(loop, ast.For):
            is_used = any(names_bound(loop.target) & names_read(each) for each in loop.body)
            start = [assignment(loop.target, _first_of(loop.iter))] * is_used
            yield Edit({loop: [*start, *loop.body]})


def unwrap_with_blocks(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Replace a `with` by its body."""
    for statement in statements(draft.tree):
        if isinstance(statement, ast.With):
            yield Edit({statement: statement.body})


def _first_of(items: ast.expr) -> ast.expr:
    match items:
        case ast.List(elts=[first, *_]) | ast.Tuple(elts=[first, *_]):
            return first
        case ast.Call(func=ast.Name(id="range"), args=[_]):
            return ast.Constant(0)
        case ast.Call(func=ast.Name(id="range"), args=[start, *_]):
            return start
    iterator = ast.Call(ast.Name("iter", ast.Load()), [items], [])
    return ast.Call(ast.Name("next", ast.Load()), [iterator], [])
