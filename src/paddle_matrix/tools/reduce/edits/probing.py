"""Puts calls of the guest's probe into a script, and reads what the probe reported.

That is what ran and which values it had (a `Recording`), or else the operation at which the script
failed and what made each operand as it is (a `FailedOperation`).
"""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError

from paddle_matrix.guest.instrumentation import compiled_functions, compiles_functions
from paddle_matrix.guest.operations import OperandChange
from paddle_matrix.guest.probe import PROBE
from paddle_matrix.results.record import Record
from paddle_matrix.tools.reduce.edits.nodes import (
    edited,
    expression,
    imported_names,
    is_future,
    is_literal,
    is_path_from,
    is_read,
    statements,
    tag,
)

# The expressions whose operands are followed.
_Operation = ast.Call | ast.BinOp | ast.UnaryOp | ast.Compare | ast.Subscript | ast.Attribute
# Those that have a value worth knowing, and that may stand inside a call.
_Computed = _Operation | ast.Name | ast.ListComp | ast.DictComp | ast.IfExp | ast.BoolOp
_LEFT_ALONE = {"annotation", "returns", "decorator_list", "pattern", "type_params", "bases"}

# The tags of operations with their roles, the nearest first. `guest.operations` has the roles.
Makers = tuple[tuple[int, Literal["source", "maker", "suspect"]], ...]


class ProbedValue(Record):
    """What the probe says of a value. The script can forge it, so none of it is run as code."""

    kind: Literal["tensor", "array", "variable", "plain", "sequence", "layer", "arguments", "other"]
    shape: tuple[int, ...] = ()
    dtype: str = Field(default="", pattern=r"^\w*$")
    needs_gradient: bool = False
    numbers: tuple[str, ...] | None = None  # of a small array, in one row
    literal: str = ""  # the source of a plain value
    items: tuple["ProbedValue", ...] = ()  # of a sequence
    checksum: int | None = None  # of a watched value


@dataclass(frozen=True)
class Recording:
    """What happened in one run, by the tags of the script's nodes."""

    reached: Set[int] = frozenset()
    values: dict[int, ProbedValue] = field(default_factory=dict)  # the last of each, oldest first
    varying: Set[int] = frozenset()  # the expressions that had more than one value

    @classmethod
    def parse(cls, data: bytes) -> Self:
        reached, values, varying = set[int](), dict[int, ProbedValue](), set[int]()
        for line in data.splitlines():
            with suppress(ValidationError):
                number, value = _REPORT.validate_json(line)
                reached.add(number)
                if values.pop(number, None):
                    varying.add(number)
                if value:
                    values[number] = value
        return cls(reached, values, varying)

    def has_reached(self, node: ast.AST) -> bool:
        return tag(node) in self.reached

    def value_of(self, node: ast.AST) -> ProbedValue | None:
        return self.values.get(tag(node))

    @property
    def checksums(self) -> dict[int, int | None]:
        return {number: value.checksum for number, value in self.values.items()}


_REPORT = TypeAdapter[tuple[int, ProbedValue | None]](tuple[int, ProbedValue | None])


class Operand(Record):
    """An array that went into an operation. The script can forge it."""

    shape: tuple[int, ...]
    dtype: str = Field(pattern=r"^\w*$")
    shape_from: Makers
    dtype_from: Makers


class FailedOperation(Record):
    tag: int
    turn: int  # how often it had begun
    operands: tuple[Operand, ...]

    @classmethod
    def parse(cls, data: bytes) -> Self | None:
        """Read the probe's report, which is its only line that holds an object."""
        for line in reversed(data.splitlines()):
            with suppress(ValidationError):
                return cls.model_validate_json(line)
        return None

    @property
    def makers(self) -> set[int]:
        """The tags of all that gave an operand its shape or its dtype."""
        return {n for each in self.operands for n, _ in (*each.shape_from, *each.dtype_from)}


def with_all_probes(tree: ast.Module) -> ast.Module:
    """The script, made to report each statement that it reaches and each value that it computes."""
    methods = {tag(node): "sample" for node in ast.walk(tree) if isinstance(node, ast.expr)}
    return _probed(tree, methods | {tag(statement): "reach" for statement in statements(tree)})


def with_probes(tree: ast.Module, reach: Set[int], watch: Set[int]) -> ast.Module:
    """The script, made to report if it gets to the nodes `reach`, and the values of `watch`."""
    return _probed(tree, dict.fromkeys(reach, "reach") | dict.fromkeys(watch, "watch"))


def with_operands_followed(tree: ast.Module, change: OperandChange | None = None) -> ast.Module:
    """The script, made to report a `FailedOperation` if it ends with an exception."""
    follower = _Follower(unprobed_functions(tree), {PROBE, *imported_names(tree)})
    body: list[ast.stmt] = follower.inside(tree).body
    start = max((n + 1 for n, each in enumerate(body) if is_future(each)), default=0)
    into_layers = not compiles_functions(tree)  # `to_static` would compile the probe along
    head = ast.withitem(expression(f"{PROBE}.operations({into_layers}, {change!r})"))
    whole = ast.With([head], body[start:] or [ast.Pass()], lineno=0)
    return edited(tree, body=[*body[:start], whole])


def unprobed_functions(tree: ast.Module) -> set[str]:
    """The functions that get no probes, since `to_static` would take those into its graph."""
    return compiled_functions(tree) if compiles_functions(tree) else set()


def _probed(tree: ast.Module, methods: dict[int, str]) -> ast.Module:
    return _Prober(unprobed_functions(tree), methods).inside(tree) if methods else tree


@dataclass(frozen=True)
class _Inserter(ABC):
    """Copies a tree with calls of the probe in it, wherever Python and `to_static` allow one."""

    skipped: set[str]  # functions

    def inside(self, node: Any) -> Any:
        """A copy of a node with calls around its parts."""
        is_skipped = isinstance(node, ast.FunctionDef) and node.name in self.skipped
        if is_skipped or isinstance(node, ast.JoinedStr) or not node._fields:
            return node
        fields: dict[str, Any] = {}
        for name, old in ast.iter_fields(node):
            if name == "func" and self._is_part_of_call(old):
                fields[name] = self.inside(old)
            elif isinstance(old, ast.AST) and name not in _LEFT_ALONE:
                (fields[name],) = self._around(old)
            elif isinstance(old, list) and name not in _LEFT_ALONE:
                items = (
                    self._around(item) if isinstance(item, ast.AST) else [item] for item in old
                )
                fields[name] = list(chain.from_iterable(items))
        return edited(node, **fields)

    @abstractmethod
    def _is_part_of_call(self, function: ast.expr) -> bool:
        """Whether what is called gets no call of the probe around itself."""

    @abstractmethod
    def _around(self, node: ast.AST) -> Sequence[ast.AST]:
        """What takes the place of a part: one node, or for a statement several."""


@dataclass(frozen=True)
class _Prober(_Inserter):
    methods: dict[int, str]  # the probe's method for each tag

    def _is_part_of_call(self, function: ast.expr) -> bool:
        return True  # `super()` and `locals()` have to be called by their names

    def _around(self, node: ast.AST) -> Sequence[ast.AST]:
        new, method = self.inside(node), self.methods.get(tag(node))
        if isinstance(node, ast.For):
            new = edited(new, body=[*self._loop_variables(node.target), *new.body])
        if method and isinstance(node, _Computed) and is_read(node):
            return [_call(method, _tag_of(node), new)]
        if method and isinstance(node, ast.stmt) and not is_future(node):
            return [ast.Expr(_call(method, _tag_of(node))), new]
        return [new]

    def _loop_variables(self, target: ast.expr) -> Iterator[ast.stmt]:
        for node in ast.walk(target):
            if isinstance(node, ast.Name) and self.methods.get(tag(node)) == "sample":
                yield ast.Expr(_call("sample", _tag_of(node), ast.Name(node.id, ast.Load())))


@dataclass(frozen=True)
class _Follower(_Inserter):
    modules: set[str]
    operands: frozenset[ast.AST] = frozenset()  # of the operation that is being copied

    def _is_part_of_call(self, function: ast.expr) -> bool:
        return isinstance(function, ast.Attribute)  # a method

    def _around(self, node: ast.AST) -> Sequence[ast.AST]:
        if is_literal(node) or is_path_from(node, self.modules):
            return [node]
        if isinstance(node, ast.Assign | ast.AugAssign) and _works_in_place(node):
            return self._in_place(node)
        if isinstance(node, _Operation) and is_read(node):
            new = replace(self, operands=_operands_of(node)).inside(node)
            new = _call("operations.end", _call("operations.begin", _tag_of(node)), new)
        else:
            new = self.inside(node)
        return [_call("operations.operand", new) if node in self.operands else new]

    def _in_place(self, statement: ast.Assign | ast.AugAssign) -> list[ast.stmt]:
        """Follow `x += y` or `x[i] = y`."""
        name = getattr(getattr(statement, "target", None), "id", None)
        number, variable = _tag_of(statement), expression(name or "None")
        return [
            ast.Expr(_call("operations.begin", number)),
            ast.Expr(_call("operations.operand", variable)),
            replace(self, operands=frozenset([statement.value])).inside(statement),
            ast.Expr(_call("operations.end", number, variable)),
        ]


def _works_in_place(statement: ast.Assign | ast.AugAssign) -> bool:
    return isinstance(statement, ast.AugAssign) or isinstance(statement.targets[0], ast.Subscript)


def _operands_of(operation: ast.expr) -> frozenset[ast.AST]:
    """The expressions whose values go into an operation."""
    parts = [part for part in ast.iter_child_nodes(operation) if part._fields]
    match operation:
        case ast.Call(func=function):
            parts.remove(function)
            if isinstance(function, ast.Attribute):
                parts.append(function.value)
        case ast.Subscript(value=value, slice=ast.Tuple(elts=indices)):
            parts = [value, *indices]
    values = (p.value if isinstance(p, ast.keyword | ast.Starred) else p for p in parts)
    return frozenset(each for each in values if not isinstance(each, ast.Slice))


def _call(method: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(expression(f"{PROBE}.{method}"), list(arguments), [])


def _tag_of(node: ast.AST) -> ast.expr:
    return ast.Constant(tag(node))
