"""Puts calls of the guest's probe into a script, and reads what the probe reported."""

import ast
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError

from paddle_matrix.guest.instrumentation import compiled_functions, compiles_functions
from paddle_matrix.guest.probe import PROBE
from paddle_matrix.results.record import Record
from paddle_matrix.tools.reduce.edits.nodes import edited, expression, is_read, statements, tag

# Expressions that have a value worth knowing, and that may stand inside a call.
_Computed = ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.ListComp | ast.DictComp
_Operation = ast.BinOp | ast.UnaryOp | ast.Compare | ast.IfExp | ast.BoolOp
LEFT_ALONE = {"annotation", "returns", "decorator_list", "pattern", "type_params", "bases"}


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
