"""Passes that delete statements."""

import ast
from collections.abc import Iterator

from paddle_matrix.scripts.source import FunctionNode
from paddle_matrix.tools.reduce.edits.drafts import Draft, Edit
from paddle_matrix.tools.reduce.edits.nodes import Import, blocks, own_blocks, statements, tag
from paddle_matrix.tools.reduce.edits.passes.context import Context
from paddle_matrix.tools.reduce.edits.probing import unprobed_functions


def drop_what_never_ran(draft: Draft, context: Context) -> Iterator[Edit]:
    """Delete, all at once, the statements that were not reached and the functions never called."""
    reached, unprobed = context.recording.reached, unprobed_functions(draft.tree)
    marked = draft.marks.pinned | draft.marks.kept

    def is_idle(statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            return True  # a docstring
        first = statement.body[0] if isinstance(statement, FunctionNode) else statement
        return tag(first) not in reached and getattr(statement, "module", "") != "__future__"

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
