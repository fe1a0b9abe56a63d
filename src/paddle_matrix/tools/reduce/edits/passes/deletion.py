"""Passes that delete statements, or replace one by what is inside it."""

import ast
from collections.abc import Iterator

from paddle_matrix.scripts.source import FunctionNode
from paddle_matrix.tools.reduce.edits.checks import is_main_guard, is_print_or_log
from paddle_matrix.tools.reduce.edits.drafts import Context, Draft, Edit
from paddle_matrix.tools.reduce.edits.nodes import (
    Import,
    assigned_name,
    assignment,
    blocks,
    is_future,
    names_bound,
    names_read,
    own_blocks,
    statements,
    tag,
)
from paddle_matrix.tools.reduce.edits.probing import unprobed_functions


def drop_what_never_ran(draft: Draft, context: Context) -> Iterator[Edit]:
    """Delete, all at once, the statements that were not reached and the functions never called."""
    reached, unprobed = context.recording.reached, unprobed_functions(draft.tree)
    marked = draft.marks.pinned | draft.marks.kept

    def is_idle(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            return True  # a docstring
        first = statement.body[0] if isinstance(statement, FunctionNode) else statement
        return tag(first) not in reached and not is_future(statement)

    def idle_in(owner: ast.AST) -> Iterator[ast.stmt]:
        for statement in (statement for block in own_blocks(owner) for statement in block):
            if isinstance(statement, FunctionNode) and statement.name in unprobed:
                continue
            if is_idle(statement) and marked.isdisjoint(map(tag, ast.walk(statement))):
                yield statement
            else:
                yield from idle_in(statement)

    idle = list(idle_in(draft.tree)) if reached else []
    # A function that never ran may still be named, as a callback is.
    for chosen in (idle, [each for each in idle if not isinstance(each, FunctionNode)]):
        if chosen:
            yield Edit(dict.fromkeys(chosen, ()))


def delete_statements(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Delete runs of statements: long ones before short ones, and late ones before early ones."""
    every = list(blocks(draft.tree))
    size = 1 << max(map(len, every), default=1).bit_length()
    while size := size // 2:
        for block in reversed([block for block in every if len(block) > size // 2]):
            for end in range(len(block), 0, -size):
                yield Edit(dict.fromkeys(block[max(0, end - size) : end], ()))


def delete_imported_names(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Delete one name of `from a import b, c`."""
    for statement in statements(draft.tree):
        if isinstance(statement, Import) and len(statement.names) > 1:
            yield from (Edit({alias: ()}) for alias in statement.names)


def unwrap_branches(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Replace an `if` by one of its branches."""
    for statement in statements(draft.tree):
        if isinstance(statement, ast.If):
            yield Edit({statement: statement.body}, "then", only_moves=is_main_guard(statement))
            yield Edit({statement: statement.orelse}, "else")


def unwrap_statements(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Replace a `try` by its body, and `x = f()`, `return f()` or `print(f())` by `f()`."""
    for statement in statements(draft.tree):
        match statement:
            case ast.Expr(value=ast.Call(args=arguments)) if is_print_or_log(statement):
                if calls := [ast.Expr(each) for each in arguments if isinstance(each, ast.Call)]:
                    yield Edit({statement: calls}, only_moves=True)
            case ast.Try():
                inside = [*statement.body, *statement.orelse, *statement.finalbody]
                yield Edit({statement: inside})
            case ast.Assign(value=ast.Call() as call) | ast.Return(value=ast.Call() as call):
                is_unread = assigned_name(statement) and not draft.bindings.reads_of(statement)
                yield Edit({statement: ast.Expr(call)}, only_moves=bool(is_unread))


def unwrap_loops(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Replace a loop by its first round."""
    for loop in statements(draft.tree):
        if isinstance(loop, ast.While):
            yield Edit({loop: loop.body})
        elif isinstance(loop, ast.For):
            is_used = any(names_bound(loop.target) & names_read(each) for each in loop.body)
            start = [assignment(loop.target, _first_of(loop.iter))] if is_used else []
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
