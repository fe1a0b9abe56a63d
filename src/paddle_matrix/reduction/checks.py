"""What belongs to a check of the script's own, and so has to stay where there is no control."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from paddle_matrix.reduction.drafts import Draft
from paddle_matrix.reduction.nodes import (
    Definition,
    Function,
    blocks,
    called_name,
    has_effect,
    imported_names,
    is_literal,
    names_bound,
    own_nodes,
    parents,
    root_name,
    statements,
    tag,
)
from paddle_matrix.reduction.probing import Recording, Value

_REPORTERS = ("print", "log", "logger", "logging", "LOG", "LOGGER")
# Part of the name of a function that compares: `allclose`, `array_equal`, `subtract`, `dist`.
_COMPARING = re.compile(r"close|equal|diff|subtract|^dist$")
_Condition = ast.If | ast.While | ast.Try


def check_around(failing: Sequence[ast.stmt]) -> list[ast.stmt]:
    """The statements that make up a check, given the failing one and those around it.

    In `if loss > 1: raise …` or `sys.exit(1)`, the check is the condition.
    """
    *around, last = failing
    conditions = [statement for statement in around if isinstance(statement, ast.If)]
    return [*conditions[-1:] * is_giving_up(last), last]


def is_giving_up(statement: ast.stmt) -> bool:
    """Whether a statement fails whenever it is reached."""
    match statement:
        case ast.Assert(test=test):
            return is_literal(test)
        case ast.Expr(value=call):
            return called_name(call) in ("exit", "quit", "fail")
    return isinstance(statement, ast.Raise)


class Influences:
    """How the statements of a draft bear on each other, going by names and by one recorded run."""

    def __init__(self, draft: Draft, recording: Recording) -> None:
        self._tree, self._bindings, self._recording = draft.tree, draft.bindings, recording
        self._parents = parents(draft.tree)

    def deciding(self, check: Sequence[ast.stmt]) -> list[ast.stmt]:
        """The check, and the statements that give it what it reads, even those that did not run.

        A flag, a count or a minimum says little of how it came about, so each is followed further
        back, with the conditions around it, until an array or a Layer is reached.
        """
        found = list(check)
        around_check = {outer for statement in check for outer in self._around(statement)}
        for statement in found:
            givers = self._givers(statement, statement in check or _compares(statement))
            outer = [each for each in self._around(statement) if each not in around_check]
            conditions = (each for each in outer if isinstance(each, _Condition))
            # A hook that was never called is registered somewhere.
            idle = (f for f in outer if isinstance(f, Function) and not self._ran(f.body[0]))
            users = (user for function in idle for user in self._users_of(function))
            found += dict.fromkeys(e for e in (*givers, *conditions, *users) if e not in found)
        return found

    def values_to_watch(self, deciding: Sequence[ast.stmt]) -> set[int]:
        """The tags of the expressions in them. An array is watched where it is read, not made."""
        arrays = {
            each
            for each in deciding
            if isinstance(each, ast.Assign) and _holds_arrays(self._recording.value_of(each.value))
        }
        reading = (each for each in deciding if each not in arrays or each is deciding[0])
        return {tag(n) for each in reading for n in own_nodes(each) if isinstance(n, ast.expr)}

    def calls_leading_to(self, deciding: Sequence[ast.stmt], everywhere: bool) -> frozenset[int]:
        """The tags of the related calls that ran shortly before these statements, or `everywhere`.

        A call whose fault is to do nothing could be deleted without changing any value.
        """
        related = self._related(deciding)
        near = related if everywhere else {s for each in deciding for s in self._before(each)}
        return self.calls_in(s for s in statements(self._tree) if s in near and s in related)

    def calls_in(self, chosen: Iterable[ast.stmt]) -> frozenset[int]:
        """The tags of the calls that ran in these statements, and in the functions they call."""
        found = list(chosen)
        for statement in found:
            functions = (f for f in self._bindings.needs[statement] if isinstance(f, Function))
            inside = (each for function in functions for each in statements(function))
            found += dict.fromkeys(s for s in inside if s not in found and not _only_reports(s))
        nodes = (node for each in found if self._ran(each) for node in own_nodes(each))
        return frozenset(tag(n) for n in nodes if has_effect(n))

    def _ran(self, statement: ast.stmt) -> bool:
        return self._recording.has_reached(statement)

    def _around(self, node: ast.AST) -> Iterator[ast.stmt]:
        """Yield the statements around a node, the innermost first."""
        while node in self._parents:
            node = self._parents[node]
            if isinstance(node, ast.stmt):
                yield node

    def _users_of(self, function: ast.AST) -> list[ast.stmt]:
        needs = self._bindings.needs
        return [each for each in statements(self._tree) if function in needs[each]]

    def _givers(self, statement: ast.stmt, follows_arrays: bool) -> Iterator[ast.stmt]:
        """Yield the assignments, `return`s and calls from which a statement has its values."""
        for node in own_nodes(statement):
            parent = self._parents[node]
            valued = parent if isinstance(parent, ast.Call) and parent.func is node else node
            if _holds_arrays(self._recording.value_of(valued)) and not follows_arrays:
                continue
            for source in self._bindings.sources_of(node):
                if isinstance(source, Function):
                    yield from (s for s in statements(source) if isinstance(s, ast.Return))
                elif isinstance(source, ast.arg) and source.arg != "self":
                    yield from self._users_of(next(self._around(source)))
                elif isinstance(source, ast.stmt) and not isinstance(source, ast.ClassDef):
                    yield source

    def _before(self, statement: ast.stmt) -> Iterator[ast.stmt]:
        """Yield a statement and its block from the last loop on, or from what a check compares."""
        block = next(block for block in blocks(self._tree) if statement in block)
        earlier, read = block[: block.index(statement)], self._names[statement]
        loops = [n + 1 for n, each in enumerate(earlier) if isinstance(each, ast.For | ast.While)]
        givers = [n for n, each in enumerate(earlier) if read & names_bound(each)]
        compares = _compares(statement) or not names_bound(statement)  # as a check or a condition
        for each in earlier[min([*givers[:1] * compares, *(loops[-1:] or [0])]) :]:
            if not isinstance(each, Definition):
                yield from (each, *statements(each))
        yield statement

    def _related(self, start: Sequence[ast.stmt]) -> set[ast.stmt]:
        """The statements that share a variable or a function with these, or with one that does."""
        found = list(start)
        waiting = {each for each in self._names if not _only_reports(each)}.difference(start)
        for statement in found:
            names = self._names[statement]
            inside = statements(statement) if isinstance(statement, Definition) else ()
            sharing = {each for each in waiting if names & self._names[each]}
            outer = (s for s in self._around(statement) if isinstance(s, Definition | ast.For))
            sharing |= waiting.intersection([*inside, *outer])
            found += sharing
            waiting -= sharing
        return set(found)

    @cached_property
    def _names(self) -> dict[ast.stmt, set[str]]:
        """The variables, attributes of `self` and own definitions that each statement mentions."""
        own = names_bound(self._tree) - imported_names(self._tree).keys() - {"self", "_"}

        def name_of(node: ast.AST) -> str | None:
            match node:
                case ast.Attribute(value=ast.Name(id="self")):
                    return f"self.{node.attr}"
                case ast.Name(id=name) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                    return name if name in own else None
            return None

        return {s: set(filter(None, map(name_of, own_nodes(s)))) for s in statements(self._tree)}


def _holds_arrays(value: Value | None) -> bool:
    if value is None:
        return False
    return bool(value.dtype) or value.kind == "layer" or any(map(_holds_arrays, value.items))


def _compares(statement: ast.stmt) -> bool:
    """Whether it compares values, or takes their difference."""
    return any(
        isinstance(node, ast.Compare)
        or isinstance(getattr(node, "op", None), ast.Sub)
        or _COMPARING.search(called_name(node) or "")
        for node in own_nodes(statement)
    )


def _only_reports(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and root_name(statement.value) in _REPORTERS
