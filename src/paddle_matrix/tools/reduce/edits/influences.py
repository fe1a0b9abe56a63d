"""Finds the statements that can affect a check of the script's own.

Where there is no control, those statements have to stay.
"""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import filterfalse

from paddle_matrix.scripts.source import Definition, FunctionNode
from paddle_matrix.tools.reduce.edits.checks import compares, is_main_guard, is_print_or_log
from paddle_matrix.tools.reduce.edits.drafts import Draft
from paddle_matrix.tools.reduce.edits.nodes import (
    ancestors,
    block_of,
    called_name,
    has_effect,
    imported_names,
    names_bound,
    own_nodes,
    parents,
    root_name,
    statements,
    tag,
)
from paddle_matrix.tools.reduce.edits.probing import ProbedValue, Recording

_Condition = ast.If | ast.While | ast.Try
_SETTING_UP = ("ArgumentParser", "add_argument", "parse_args", "getLogger")
# Functions that read what no variable shows: a static graph's scope and programs, and files.
_READS_HIDDEN_STATE = re.compile(r"scope|^default_\w+_program$|load|^open$|listdir|exists|glob")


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
        around_check = {outer for statement in check for outer in self._around(statement)}

        def behind(statement: ast.stmt) -> list[ast.stmt]:
            sources = self._value_sources(statement, statement in check or compares(statement))
            outer = [each for each in self._around(statement) if each not in around_check]
            conditions = (each for each in outer if isinstance(each, _Condition))
            # A hook that was never called is registered somewhere.
            idle = filter(self._is_idle_function, outer)
            users = (user for function in idle for user in self._users_of(function))
            return [*sources, *conditions, *users]

        return _followed(check, behind)

    def values_to_watch(self, deciding: Sequence[ast.stmt]) -> set[int]:
        """The tags of the expressions in them. An array is watched where it is read, not made."""
        arrays = {
            each
            for each in deciding
            if isinstance(each, ast.Assign) and _holds_arrays(self._recording.value_of(each.value))
        }
        reading = (each for each in deciding if each not in arrays or each is deciding[0])
        return {tag(n) for each in reading for n in own_nodes(each) if isinstance(n, ast.expr)}

    def shortly_before(self, deciding: Sequence[ast.stmt]) -> list[ast.stmt]:
        """These statements, and the related ones since the last loop or a compared value."""
        near = {earlier for each in deciding for earlier in self._before(each)}
        return [each for each in self.related_to(deciding) if each in near]

    def related_to(self, deciding: Sequence[ast.stmt]) -> list[ast.stmt]:
        """All statements that could bear on these."""
        is_hidden = self._read_hidden_state(self._origins(deciding))
        related = self._names.keys() if is_hidden else self._related(deciding)
        return [s for s in statements(self._tree) if s in related and not self._is_incidental(s)]

    def could_depend_on_more(self, deciding: Sequence[ast.stmt], near: Sequence[ast.stmt]) -> bool:
        """Whether they read something, such as a Layer, that an earlier statement could alter."""
        origins = self._origins(deciding)
        sources = self._bindings.sources_of
        objects = {
            source
            for node in (node for each in origins for node in own_nodes(each))
            if isinstance(node, ast.Name)
            and not _is_not_altered_by_paddle(self._recording.value_of(node))
            for source in sources(node)
            if not isinstance(source, Definition | ast.alias)
        }
        others = (s for s in self._names.keys() - {*origins, *near} if not self._is_incidental(s))
        reads = (node for each in others if self._ran(each) for node in own_nodes(each))
        return self._read_hidden_state(origins) or any(objects & sources(node) for node in reads)

    def effects_in(self, chosen: Iterable[ast.stmt]) -> frozenset[int]:
        """The tags of the calls that ran in these statements and in the functions they call.

        A call whose fault is to do nothing could be deleted without changing any value. So could a
        branch that should have been taken, so those count too.
        """
        ran = [each for each in self._with_functions(chosen) if self._ran(each)]
        effects = {each: list(self._effects(each)) for each in ran}
        tags = set[int]()
        for each in ran:
            is_idle_loop = isinstance(each, ast.For) and not any(map(effects.get, statements(each)))
            if not is_idle_loop:
                tags.update(map(tag, effects[each]))
            if isinstance(each, ast.If) and not is_main_guard(each):
                skipped = (s for s in statements(each) if not self._ran(s))
                branches = [s for s in self._with_functions(skipped) if not self._ran(s)]
                tags.update(tag(s) for s in branches if not isinstance(s, ast.Raise | ast.If))
        return frozenset(tags)

    def _with_functions(self, chosen: Iterable[ast.stmt]) -> list[ast.stmt]:
        def inside_called(statement: ast.stmt) -> Iterator[ast.stmt]:
            functions = (f for f in self._bindings.needs[statement] if isinstance(f, FunctionNode))
            inside = (each for function in functions for each in statements(function))
            return filterfalse(self._is_incidental, inside)

        return _followed(filterfalse(self._is_incidental, chosen), inside_called)

    def _effects(self, statement: ast.stmt) -> Iterator[ast.AST]:
        """Yield a statement's calls and updates. Of a `print`, only those like `train(model)`."""
        for node in filter(has_effect, own_nodes(statement)):
            if not is_print_or_log(statement):
                yield node
            elif isinstance(node, ast.Call) and node is not getattr(statement, "value", None):
                called = node.func
                owner = called.value if isinstance(called, ast.Attribute) else called
                value = self._recording.value_of(owner)
                is_data = value is not None and bool(value.dtype or value.literal)
                if root_name(called) in self._own_names and not is_data:
                    yield node

    def _is_incidental(self, statement: ast.stmt) -> bool:
        """Whether it only prints or logs, sets up options or a logger, or is a docstring."""
        value = getattr(statement, "value", statement)
        is_text = isinstance(statement, ast.Expr) and isinstance(value, ast.Constant)
        only_reports = is_print_or_log(statement) and not any(self._effects(statement))
        return is_text or only_reports or called_name(value) in _SETTING_UP

    def _origins(self, deciding: Sequence[ast.stmt]) -> list[ast.stmt]:
        """The statements, and all from which they have their values, however indirectly."""
        return _followed(deciding, lambda each: self._value_sources(each, follows_arrays=True))

    def _read_hidden_state(self, chosen: Sequence[ast.stmt]) -> bool:
        """Whether one reads a scope or a file, or is in a hook that was never called."""
        called = (called_name(node) or "" for each in chosen for node in own_nodes(each))
        is_idle = any(self._is_idle_function(s) for each in chosen for s in self._around(each))
        return is_idle or any(map(_READS_HIDDEN_STATE.search, called))

    def _is_idle_function(self, statement: ast.stmt) -> bool:
        return isinstance(statement, FunctionNode) and not self._ran(statement.body[0])

    def _ran(self, statement: ast.stmt) -> bool:
        return self._recording.has_reached(statement)

    def _around(self, node: ast.AST) -> Iterator[ast.stmt]:
        """The statements around a node, the innermost first."""
        return (each for each in ancestors(node, self._parents) if isinstance(each, ast.stmt))

    def _users_of(self, function: ast.AST) -> list[ast.stmt]:
        needs = self._bindings.needs
        return [each for each in statements(self._tree) if function in needs[each]]

    def _value_sources(self, statement: ast.stmt, follows_arrays: bool) -> Iterator[ast.stmt]:
        """Yield the assignments, `return`s and calls from which a statement has its values."""
        for node in own_nodes(statement):
            parent = self._parents[node]
            valued = parent if isinstance(parent, ast.Call) and parent.func is node else node
            if _holds_arrays(self._recording.value_of(valued)) and not follows_arrays:
                continue
            for source in self._bindings.sources_of(node):
                if isinstance(source, FunctionNode):
                    yield from (s for s in statements(source) if isinstance(s, ast.Return))
                elif isinstance(source, ast.arg) and source.arg != "self":
                    yield from self._users_of(next(self._around(source)))
                elif isinstance(source, ast.stmt) and not isinstance(source, ast.ClassDef):
                    yield source

    def _before(self, statement: ast.stmt) -> Iterator[ast.stmt]:
        """Yield a statement and its block from the last loop on, or from what a check compares."""
        block = block_of(statement, self._tree)
        earlier, read = block[: block.index(statement)], self._names[statement]
        loops = [n + 1 for n, each in enumerate(earlier) if isinstance(each, ast.For | ast.While)]
        sources = [n for n, each in enumerate(earlier) if read & names_bound(each)]
        is_test = compares(statement) or not names_bound(statement)  # as a check or a condition
        after_loop = max(loops, default=0)
        for each in earlier[min([after_loop, *sources]) if is_test else after_loop :]:
            if not isinstance(each, Definition):
                yield from (each, *statements(each))
        yield statement

    def _related(self, start: Sequence[ast.stmt]) -> set[ast.stmt]:
        """The statements that share a variable or a function with these, or with one that does."""
        found = list(start)
        waiting = {each for each in self._names if not self._is_incidental(each)}.difference(start)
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
    def _own_names(self) -> set[str]:
        return names_bound(self._tree) - imported_names(self._tree).keys()

    @cached_property
    def _names(self) -> dict[ast.stmt, set[str]]:
        """The variables, attributes of `self` and own definitions that each statement mentions."""
        own = self._own_names - {"self", "_"}

        def name_of(node: ast.AST) -> str | None:
            match node:
                case ast.Attribute(value=ast.Name(id="self")):
                    return f"self.{node.attr}"
                case ast.Name(id=name) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                    return name if name in own else None
            return None

        return {s: set(filter(None, map(name_of, own_nodes(s)))) for s in statements(self._tree)}


def _followed(
    start: Iterable[ast.stmt], step: Callable[[ast.stmt], Iterable[ast.stmt]]
) -> list[ast.stmt]:
    """These statements, and then all to which any number of steps lead from them."""
    found = list(start)
    for statement in found:
        found += dict.fromkeys(each for each in step(statement) if each not in found)
    return found


def _is_not_altered_by_paddle(value: ProbedValue | None) -> bool:
    """Whether it is of a kind that Paddle does not alter: a NumPy array, a number, a setting."""
    return value is not None and value.kind in ("array", "plain", "arguments")


def _holds_arrays(value: ProbedValue | None) -> bool:
    if value is None:
        return False
    return bool(value.dtype) or value.kind == "layer" or any(map(_holds_arrays, value.items))
