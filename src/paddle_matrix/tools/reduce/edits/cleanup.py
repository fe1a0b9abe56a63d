"""Removes what an edit has left unused.

What was unused before stays: `out = net(x)` may be the line that fails.
"""

import ast
from collections import defaultdict
from collections.abc import Iterable, Set

from paddle_matrix.tools.reduce.edits.bindings import Bindings
from paddle_matrix.tools.reduce.edits.nodes import (
    called_name,
    own_blocks,
    rewritten,
    rewritten_block,
    statements,
    tag,
)


def used_bindings(bindings: Bindings) -> set[int]:
    """The tags of the bindings that are there for the sake of some other statement."""
    needed = {each for node, own in bindings.needs.items() for each in own if each is not node}
    ends = bindings.needs.keys() - needed
    used = _needed_from(ends, bindings) - ends
    return {tag(node) for node in used if not _is_block(node) or _opens_file(node)}


def without_unused(tree: ast.Module, used_before: Set[int]) -> ast.Module:
    """The tree without those of the bindings `used_before` that nothing needs any more."""
    while True:
        bindings = Bindings(tree)
        ends = (node for node in bindings.needs if tag(node) not in used_before)
        unused = bindings.needs.keys() - _needed_from(ends, bindings)
        gone: dict[ast.AST, list[ast.stmt]] = {node: [] for node in unused if not _is_block(node)}
        opened_up = False
        for statement in reversed(list(statements(tree))):  # inner ones first
            if isinstance(statement, ast.With) and statement in unused:
                gone[statement], opened_up = rewritten_block(statement.body, gone), True
            elif _is_block(statement) and all(
                gone.get(inner) == [] for block in own_blocks(statement) for inner in block
            ):
                gone[statement], opened_up = [], True
        tree = rewritten(tree, gone)
        if not opened_up:  # or the head of a block is gone too, and may have been a last use
            return tree


def _needed_from(ends: Iterable[ast.AST], bindings: Bindings) -> set[ast.AST]:
    """These statements and all that they need. One in a definition counts only if that does."""
    found: set[ast.AST] = set()
    waiting: dict[ast.AST, list[ast.AST]] = defaultdict(list)
    pending = list(ends)
    while pending:
        node = pending.pop()
        around = bindings.definition_around[node]
        if around and around not in found:
            waiting[around].append(node)
        elif node not in found:
            found.add(node)
            pending += [*bindings.needs[node], *waiting.pop(node, ())]
    return found


def _is_block(node: ast.AST) -> bool:
    return isinstance(node, ast.For | ast.While | ast.If | ast.With | ast.Try)


def _opens_file(node: ast.AST) -> bool:
    items = node.items if isinstance(node, ast.With) else []
    return bool(items) and all(called_name(item.context_expr) == "open" for item in items)
