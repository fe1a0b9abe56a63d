"""Makes a script report the operation at which it fails, and what made each operand as it is."""

import ast
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from paddle_matrix.guest.instrumentation import compiles_functions
from paddle_matrix.guest.operations import Experiment
from paddle_matrix.guest.probe import PROBE
from paddle_matrix.results.record import Record
from paddle_matrix.tools.reduce.edits.nodes import (
    edited,
    expression,
    imported_names,
    is_literal,
    is_read,
    tag,
)
from paddle_matrix.tools.reduce.edits.probing import LEFT_ALONE, unprobed_functions

_OPERATIONS = f"{PROBE}.operations"
_Operation = ast.Call | ast.BinOp | ast.UnaryOp | ast.Compare | ast.Subscript | ast.Attribute

# The tags of operations with their roles, the nearest first. `guest.origins` explains the roles.
Makers = tuple[tuple[int, Literal["source", "maker", "suspect"]], ...]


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
        if isinstance(node, _Operation) and is_read(node):
            new = _call("end", _call("begin", number), self.inside(node, _operands_of(node)))
        else:
            new = self.inside(node, operands)
        return [_call("operand", new) if node in operands else new]

    def _in_place(self, statement: ast.Assign | ast.AugAssign, number: ast.expr) -> list[ast.stmt]:
        """Follow `x += y` or `x[i] = y`."""
        name = getattr(getattr(statement, "target", None), "id", None)
        variable = expression(name or "None")
        return [
            ast.Expr(_call("begin", number)),
            ast.Expr(_call("operand", variable)),
            self.inside(statement, frozenset([statement.value])),
            ast.Expr(_call("end", number, variable)),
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


def _call(method: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(expression(f"{_OPERATIONS}.{method}"), list(arguments), [])
