"""Which names a piece of code reads and binds, and the imports that reporters usually leave out."""

import ast
import builtins
from collections.abc import Iterator
from dataclasses import dataclass, field

from paddle_matrix.scripts.source import Definition, name_bound_by

_BUILT_IN = {*dir(builtins), "__file__", "__builtins__", "__class__"} - {"_"}
_DYGRAPH = "paddle.fluid.dygraph"
_LAYERS = "BatchNorm Conv2D Conv2DTranspose Conv3D Dropout Embedding GroupNorm Layer LayerNorm"
_LAYERS += " Linear Sequential"
# Other standard modules, such as `code` or `parser`, are likelier to be variables not shown.
_MODULES = "argparse collections copy functools itertools json math os random re sys time unittest"
_MODULES += " cv2 numpy paddle scipy six"
_MEMBERS = {
    _DYGRAPH: f"{_LAYERS} FC GRUUnit PRelu Pool2D guard to_variable",
    "paddle.fluid": "CPUPlace CUDAPlace Executor ParamAttr Program core dygraph framework layers "
    "program_guard",
    "paddle.fluid.regularizer": "L1Decay L2Decay",
    "paddle.io": "BatchSampler DataLoader Dataset IterableDataset TensorDataset",
    "paddle.jit": "to_static",
    "paddle.static": "InputSpec",
    "paddle.nn": "AvgPool2D BatchNorm2D MaxPool2D ReLU",
    "functools": "partial reduce",
    "PIL": "Image",
}
_IMPORTS = {
    "np": "import numpy as np",
    "fluid": "import paddle.fluid as fluid",
    "L": "import paddle.fluid.layers as L",
    "F": "import paddle.nn.functional as F",
    "nn": f"from {_DYGRAPH} import nn",
    "pd": "import pandas as pd",
    "torch": "import torch",
    "xrange": "xrange = range",
    **{name: f"import {name}" for name in _MODULES.split()},
    **{n: f"from {module} import {n}" for module, names in _MEMBERS.items() for n in names.split()},
}
_SINCE_2_0 = {name: f"from paddle.nn import {name}" for name in _LAYERS.split()}
_SINCE_2_0 |= {"nn": "import paddle.nn as nn", "ParamAttr": "from paddle import ParamAttr"}
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def usual_import(name: str, uses_fluid: bool = True) -> str | None:
    """Return the statement that usually defines the name, or None if there is none.

    Some names, such as `nn`, come from another module in scripts that use the `fluid` API.
    """
    return (None if uses_fluid else _SINCE_2_0.get(name)) or _IMPORTS.get(name)


@dataclass
class Usage:
    """The names in some code, whatever their scope and order."""

    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    imports: set[str] = field(default_factory=set)  # `*` stands for a star import
    definitions: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)

    @property
    def free(self) -> set[str]:
        """The names that it reads and does not bind."""
        return self.reads - self.binds

    @property
    def undefined(self) -> set[str]:
        """The free names that are neither built in, nor such that their import can be added."""
        return {name for name in self.free if name not in _BUILT_IN and name not in _IMPORTS}

    def update(self, other: "Usage") -> None:
        """Add all the names of `other`."""
        for kind, names in vars(other).items():
            getattr(self, kind).update(names)


def usage_in(tree: ast.AST) -> Usage:
    """Collect the names that the tree reads, binds, imports and defines, and its attributes."""
    usage = Usage()
    for node in ast.walk(tree):
        usage.binds.update(_bound_by(node))
        usage.reads.update(name.id for name in _read_by(node))
        if isinstance(node, ast.alias):
            usage.imports.update(_bound_by(node))
        elif isinstance(node, Definition):
            usage.definitions.add(node.name)
        elif isinstance(node, ast.Attribute):
            usage.attributes.add(node.attr)
    return usage


def _bound_by(node: ast.AST) -> list[str]:
    """Return the names that the node itself binds, apart from its children."""
    name = name_bound_by(node)
    return [name] if name else []


def _read_by(node: ast.AST) -> list[ast.Name]:
    """Return the names that the node itself reads. `x += 1` reads `x`."""
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        return [node.target]
    return [node] if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store) else []


@dataclass
class Names:
    """The global names that a top-level statement reads and binds.

    `now` and `later` map each name to the first line that reads it.
    """

    now: dict[str, int] = field(default_factory=dict)
    later: dict[str, int] = field(default_factory=dict)  # when its functions are called
    binds: set[str] = field(default_factory=set)


def names_in(statement: ast.stmt) -> Names:
    """Work out which global names a statement needs, and which it binds.

    Reads and bindings are replayed in order, so `x = x + 1` needs `x`, and `for x in y: f(x)` does
    not.
    """
    names = Names()
    events: list[tuple[tuple[int, int], bool, str, int]] = []
    for place, node in _module_scope_nodes(statement):
        events += ((place, True, name, 0) for name in _bound_by(node))
        reads = _read_by(node)
        if isinstance(node, _Comprehension):
            reads = _free_in(node)
        elif isinstance(node, Definition | ast.Lambda):
            names.later |= {name.id: name.lineno for name in reversed(_free_in(node))}
            names.binds.update(_globals_in(node))
            heads = [*getattr(node, "bases", ()), *getattr(node, "decorator_list", ())]
            reads = [name for head in heads for name in _free_in(head)]
        events += ((place, False, name.id, name.lineno) for name in reads)
    for _, binds, name, line in sorted(events):
        if binds:
            names.binds.add(name)
        elif name not in names.binds and name not in _BUILT_IN:
            names.now.setdefault(name, line)
    names.later = {name: line for name, line in names.later.items() if name not in _BUILT_IN}
    return names


def _module_scope_nodes(statement: ast.stmt) -> Iterator[tuple[tuple[int, int], ast.AST]]:
    """Yield the nodes in the module's scope, each with the position of its innermost statement."""
    pending: list[tuple[tuple[int, int], ast.AST]] = [((0, 0), statement)]
    while pending:
        place, node = pending.pop()
        if isinstance(node, ast.stmt | ast.ExceptHandler):
            place = node.lineno, node.col_offset
        elif isinstance(node, ast.withitem):
            place = node.context_expr.lineno, node.context_expr.col_offset
        yield place, node
        if not isinstance(node, Definition | ast.Lambda | _Comprehension):
            pending += ((place, child) for child in ast.iter_child_nodes(node))


def _free_in(scope: ast.AST) -> list[ast.Name]:
    """Return the names that a scope reads and does not bind.

    Nested scopes are treated as one. That can miss a needed name, but never invents one.
    """
    bound = usage_in(scope).binds - _globals_in(scope)
    return [name for node in ast.walk(scope) for name in _read_by(node) if name.id not in bound]


def _globals_in(scope: ast.AST) -> set[str]:
    """Return the names that the scope declares `global`."""
    return {name for node in ast.walk(scope) if isinstance(node, ast.Global) for name in node.names}
