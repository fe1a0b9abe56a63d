"""Puts calls of the guest's probe into a script, and reads what the probe reported.

That is what ran and which values it had (a `Recording`), or else the operation at which the script
failed and what made each operand as it is (a `FailedOperation`).
"""

import ast
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError

from paddle_matrix.guest.instrumentation import compiled_functions, compiles_functions
from paddle_matrix.guest.operations import Experiment
from paddle_matrix.guest.probe import PROBE
from paddle_matrix.results.record import Record
from paddle_matrix.tools.reduce.edits.nodes import (
    edited,
    expression,
    imported_names,
    is_literal,
    is_read,
    statements,
    tag,
)

# Expressions that have a value worth knowing, and that may stand inside a call.
_Computed = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.ListComp | ast.DictComp
_Operation = ast.BinOp | ast.UnaryOp | ast.Compare | ast.IfExp | ast.BoolOp
LEFT_ALONE = {"annotation", "returns", "decorator_list", "pattern", "type_params", "bases"}
_OPERATIONS = f"{PROBE}.operations"
_Followed = ast.Call | ast.BinOp | ast.UnaryOp | ast.Compare | ast.Subscript | ast.Attribute

# The tags of operations with their roles, the nearest first. `guest.origins` explains the roles.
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
                values |= {number: value} if value else {}
        return cls(reached, values, varying)

    def has_reached(self, node: ast.AST) -> bool:
        return tag(node) in self.reached

    def value_of(self, node: ast.AST) -> ProbedValue | None:
        return self.values.get(tag(node))


_REPORT = TypeAdapter[tuple[int, ProbedValue | None]](tuple[int, ProbedValue | None])


def with_all_probes(tree: ast.Module) -> ast.Module:
    """The script, made to report each statement that it reaches and each value that it computes."""
    methods = {tag(node): "sample" for node in ast.walk(tree) if isinstance(node, ast.expr)}
    return _probed(tree, methods | {tag(statement): "reach" for statement in statements(tree)})


def with_probes(tree: ast.Module, reach: Set[int], watch: Set[int]) -> ast.Module:
    """The script, made to report if it gets to the nodes `reach`, and the values of `watch`."""
    return _probed(tree, dict.fromkeys(reach, "reach") | dict.fromkeys(watch, "watch"))


def unprobed_functions(tree: ast.Module) -> set[str]:
    """The functions that get no probes, since `to_static` would take those into its graph."""
    return compiled_functions(tree) if compiles_functions(tree) else set()


def _probed(tree: ast.Module, methods: dict[int, str]) -> ast.Module:
    return _Prober(methods, unprobed_functions(tree)).inside(tree) if methods else tree


@dataclass(frozen=True)
class _Prober:
    methods: dict[int, str]  # the probe's method for each tag
    skipped: set[str]

    def inside(self, node: Any) -> Any:
        """A copy of a node with probes in its parts."""
        is_skipped = isinstance(node, ast.FunctionDef) and node.name in self.skipped
        if is_skipped or isinstance(node, ast.JoinedStr) or not node._fields:
            return node
        fields: dict[str, Any] = {}
        for name, old in ast.iter_fields(node):
            if name == "func":  # `super()` and `locals()` have to be called by their names
                fields[name] = self.inside(old)
            elif isinstance(old, ast.AST) and name not in LEFT_ALONE:
                (fields[name],) = self._around(old)
            elif isinstance(old, list) and name not in LEFT_ALONE:
                fields[name] = [new for item in old for new in self._around(item)]
        if isinstance(node, ast.For):
            fields["body"] = [*self._loop_variables(node.target), *fields["body"]]
        return edited(node, **fields)

    def _around(self, node: Any) -> list[Any]:
        if not isinstance(node, ast.AST):
            return [node]
        new, method = self.inside(node), self.methods.get(tag(node))
        if method and isinstance(node, _Computed | _Operation) and is_read(node):
            return [_call(method, node, new)]
        if method and isinstance(node, ast.stmt) and getattr(node, "module", "") != "__future__":
            return [ast.Expr(_call(method, node)), new]
        return [new]

    def _loop_variables(self, target: ast.expr) -> list[ast.stmt]:
        names = (node for node in ast.walk(target) if isinstance(node, ast.Name))
        sampled = (name for name in names if self.methods.get(tag(name)) == "sample")
        return [ast.Expr(_call("sample", name, ast.Name(name.id, ast.Load()))) for name in sampled]


def _call(method: str, node: ast.AST, *value: ast.expr) -> ast.Call:
    return ast.Call(expression(f"{PROBE}.{method}"), [ast.Constant(tag(node)), *value], [])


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


def with_operands_followed(tree: ast.Module, experiment: Experiment | None = None) -> ast.Module:
    """The script, made to report a `FailedOperation` if it ends with an exception."""
    follower = _Follower({PROBE, *imported_names(tree)}, unprobed_functions(tree))
    body: list[ast.stmt] = follower.inside(tree).body
    futures = (n + 1 for n, each in enumerate(body) if getattr(each, "module", "") == "__future__")
    start = max(futures, default=0)
    into_layers = not compiles_functions(tree)  # `to_static` would compile the probe along
    head = ast.withitem(expression(f"{_OPERATIONS}({into_layers}, {experiment!r})"))
    whole = ast.With([head], body[start:] or [ast.Pass()], lineno=0)
    return edited(tree, body=[*body[:start], whole])


@dataclass(frozen=True)
class _Follower:
    modules: set[str]
    skipped: set[str]  # functions

    def inside(self, node: Any, operands: frozenset[ast.AST] = frozenset()) -> Any:
        """A copy of a node in which each operation is followed, and `operands` are handed over."""
        is_skipped = isinstance(node, ast.FunctionDef) and node.name in self.skipped
        if is_skipped or isinstance(node, ast.JoinedStr) or not node._fields:
            return node
        fields: dict[str, Any] = {}
        for name, old in ast.iter_fields(node):
            if name == "func" and isinstance(old, ast.Attribute):  # a method is part of its call
                fields[name] = self.inside(old, operands)
            elif isinstance(old, ast.AST) and name not in LEFT_ALONE:
                (fields[name],) = self._around(old, operands)
            elif isinstance(old, list) and name not in LEFT_ALONE:
                fields[name] = [new for item in old for new in self._around(item, operands)]
        return edited(node, **fields)

    def _around(self, node: Any, operands: frozenset[ast.AST]) -> list[Any]:
        if not isinstance(node, ast.AST) or is_literal(node) or self._is_library_name(node):
            return [node]
        number = ast.Constant(tag(node))
        if isinstance(node, ast.Assign | ast.AugAssign) and _works_in_place(node):
            return self._in_place(node, number)
        if isinstance(node, _Followed) and is_read(node):
            new = _follower_call(
                "end", _follower_call("begin", number), self.inside(node, _operands_of(node))
            )
        else:
            new = self.inside(node, operands)
        return [_follower_call("operand", new) if node in operands else new]

    def _in_place(self, statement: ast.Assign | ast.AugAssign, number: ast.expr) -> list[ast.stmt]:
        """Follow `x += y` or `x[i] = y`."""
        name = getattr(getattr(statement, "target", None), "id", None)
        variable = expression(name or "None")
        return [
            ast.Expr(_follower_call("begin", number)),
            ast.Expr(_follower_call("operand", variable)),
            self.inside(statement, frozenset([statement.value])),
            ast.Expr(_follower_call("end", number, variable)),
        ]

    def _is_library_name(self, node: ast.AST) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        return isinstance(node, ast.Name) and node.id in self.modules


def _works_in_place(statement: ast.Assign | ast.AugAssign) -> bool:
    return isinstance(statement, ast.AugAssign) or isinstance(statement.targets[0], ast.Subscript)


def _operands_of(operation: ast.expr) -> frozenset[ast.AST]:
    """The expressions whose values go into an operation."""
    parts = [part for part in ast.iter_child_nodes(operation) if part._fields]
    match operation:
        case ast.Call(func=function):
            parts.remove(function)
            parts += [function.value] if isinstance(function, ast.Attribute) else []
        case ast.Subscript(value=value, slice=ast.Tuple(elts=indices)):
            parts = [value, *indices]
    values = (p.value if isinstance(p, ast.keyword | ast.Starred) else p for p in parts)
    return frozenset(each for each in values if not isinstance(each, ast.Slice))


def _follower_call(method: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(expression(f"{_OPERATIONS}.{method}"), list(arguments), [])
