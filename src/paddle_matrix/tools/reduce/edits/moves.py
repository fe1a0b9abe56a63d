"""Whether code that is moved surely computes what it did before.

A run cannot tell. If training fails to change a weight, `before = weight.copy()` has the same value
after the training as before it, but only one of the two scripts passes once the bug is gone.
"""

import ast
from collections.abc import Iterator

from paddle_matrix.scripts.source import FunctionNode
from paddle_matrix.tools.reduce.edits.nodes import (
    Comprehension,
    ancestors,
    block_of,
    is_literal,
    names_bound,
    names_read,
    own_nodes,
    parents,
    rewritten,
    statements,
)

_Repeater = ast.For | ast.While | ast.Lambda | FunctionNode | Comprehension
_Deferred = FunctionNode | ast.Lambda | ast.GeneratorExp  # runs later than where it stands


class Moves:
    """Answers for one tree. In doubt, the answer is no."""

    def __init__(self, tree: ast.Module) -> None:
        self._tree, self._parents = tree, parents(tree)
        declarations = (s for s in statements(tree) if isinstance(s, ast.Global | ast.Nonlocal))
        self._declared = {name for each in declarations for name in each.names}

    def is_repeated(self, node: ast.AST, statement: ast.stmt) -> bool:
        """Whether a node may be evaluated several times for one run of a statement."""
        return bool(set(self._repeaters(node)).difference(self._repeaters(statement)))

    def keeps_order(self, assignment: ast.stmt, read: ast.Name) -> bool:
        """Whether nothing is called or changed between an assignment and a read of its variable."""
        between = self._statements_up_to(read, assignment)
        return len(between) == 1 and self._comes_first(read, between[0])

    def stays_bound(self, name: str, start: ast.stmt, read: ast.Name) -> bool:
        """Whether a name stands for the same object from a statement up to a read."""
        between = self._statements_up_to(read, start)
        rebound = self._declared.union(*map(names_bound, between))
        return bool(between) and name not in rebound

    def can_inline(
        self, function: ast.FunctionDef, statement: ast.stmt, call: ast.Call, avoided: set[str]
    ) -> bool:
        """Whether a function's body does the same ahead of the statement that calls it.

        Its variables keep their names, except for those that are `avoided`.
        """
        callers = [each for each in self._around(call) if isinstance(each, FunctionNode)]
        others = [
            s for s in statements(self._tree) if isinstance(s, FunctionNode) and s not in callers
        ]
        in_use = names_read(rewritten(self._tree, dict.fromkeys(others, ()))).union(
            *(_free_names(each) for each in others if each is not function)
        )
        own = names_bound(function) - {function.name}
        if isinstance(statement, ast.Assign):  # what it overwrites anyway is free
            in_use -= names_bound(statement) - names_read(statement)
        hiding = (names_bound(each) for each in callers if function not in statements(each))
        return (
            self._comes_first(call, statement)
            and not own & (in_use - avoided | self._declared)
            and all(map(_free_names(function).isdisjoint, hiding))
        )

    def _around(self, node: ast.AST) -> Iterator[ast.AST]:
        return ancestors(node, self._parents)

    def _repeaters(self, node: ast.AST) -> Iterator[ast.AST]:
        """Yield the loops and functions around a node. What a loop goes over is evaluated once."""
        path = [node, *self._around(node)]
        for outer in path[1:]:
            loop = outer.generators[0] if isinstance(outer, Comprehension) else outer
            if isinstance(outer, _Repeater) and getattr(loop, "iter", None) not in path:
                yield outer

    def _comes_first(self, node: ast.AST, statement: ast.stmt) -> bool:
        """Whether a statement evaluates a node exactly once, and before any other call."""
        own, around = own_nodes(statement), set(self._around(node))
        others = set(own) - around - set(ast.walk(node))
        return (
            node in own
            and not self.is_repeated(node, statement)
            and not any(isinstance(each, ast.BoolOp | ast.IfExp) for each in around)
            and not any(isinstance(each, ast.Call) for each in others)
        )

    def _statements_up_to(self, read: ast.Name, start: ast.stmt) -> list[ast.stmt]:
        """Those after `start` in its block, up to the one with the read. Empty if none runs it."""
        block = block_of(start, self._tree)
        later, around = block[block.index(start) + 1 :], set(self._around(read))
        deferring = around.difference(self._around(start))
        if any(isinstance(each, _Deferred) for each in deferring):
            return []
        return next((later[: n + 1] for n, each in enumerate(later) if each in around), [])


def is_immutable(node: ast.AST) -> bool:
    """Whether it is a literal of which a copy is as good as the original."""
    parts = ast.walk(node)
    return is_literal(node) and not any(isinstance(p, ast.List | ast.Dict | ast.Set) for p in parts)


def _free_names(function: ast.AST) -> set[str]:
    return names_read(function) - names_bound(function)
