"""Which names a piece of code needs and defines, and the imports that reporters leave out."""

import ast
import builtins
from dataclasses import dataclass, field

_KNOWN = {*dir(builtins), "__file__", "__builtins__", "__class__"}
_DYGRAPH = "paddle.fluid.dygraph"
_DYGRAPH_NAMES = (
    "BatchNorm Conv2D Conv2DTranspose Conv3D Dropout Embedding FC GRUUnit GroupNorm Layer "
    "LayerNorm Linear PRelu Pool2D Sequential guard to_variable"
)
_FLUID_NAMES = (
    "CPUPlace CUDAPlace Executor ParamAttr Program core dygraph framework layers program_guard"
)
_IMPORTS = {
    "np": "import numpy as np",
    "numpy": "import numpy",
    "paddle": "import paddle",
    "fluid": "import paddle.fluid as fluid",
    "L": "import paddle.fluid.layers as L",
    "F": "import paddle.nn.functional as F",
    "cv2": "import cv2",
    "Image": "from PIL import Image",
    "six": "import six",
    **{name: f"from {_DYGRAPH} import {name}" for name in _DYGRAPH_NAMES.split()},
    **{name: f"from paddle.fluid import {name}" for name in _FLUID_NAMES.split()},
}
# Others, such as `code` or `parser`, are likelier to be variables that the report does not show.
_STANDARD_MODULES = (
    "argparse collections copy functools itertools json math os random re sys time unittest"
)
_IMPORTS |= {name: f"import {name}" for name in _STANDARD_MODULES.split()}


def usual_import(name: str, uses_fluid: bool) -> str | None:
    if name == "nn":
        return f"from {_DYGRAPH} import nn" if uses_fluid else "import paddle.nn as nn"
    return _IMPORTS.get(name)


@dataclass
class Names:
    needed: dict[str, int] = field(default_factory=dict)  # with the line of the first use
    defined: set[str] = field(default_factory=set)  # by import, def or class
    assigned: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)
    has_star_import: bool = False


def names_in(tree: ast.Module) -> Names:
    names = Names()
    later: list[ast.Name] = []  # used inside functions, which run when all of the module has
    for statement in tree.body:
        uses: list[tuple[int, bool, ast.Name]] = []
        pending: list[tuple[ast.AST, int]] = [(statement, statement.lineno)]
        while pending:
            node, line = pending.pop()
            line = node.lineno if isinstance(node, ast.stmt) else line
            if isinstance(node, _SCOPES):
                later += _free_in(node, names)
            elif isinstance(node, ast.Name):
                uses.append((line, not isinstance(node.ctx, ast.Load), node))
            else:
                _note(node, names)
                pending += ((child, line) for child in ast.iter_child_nodes(node))
        for _, stores, node in sorted(uses, key=lambda use: use[:2]):
            if stores:
                names.assigned.add(node.id)
            else:
                _need(node, names)
    for node in later:
        _need(node, names)
    return names


_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SCOPES = (*_DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def _need(node: ast.Name, names: Names) -> None:
    if not any(node.id in known for known in (_KNOWN, names.defined, names.assigned)):
        names.needed.setdefault(node.id, node.lineno)


def _note(node: ast.AST, names: Names) -> None:
    if isinstance(node, ast.alias):
        names.has_star_import |= node.name == "*"
        names.defined.add(node.asname or node.name.partition(".")[0])
    elif isinstance(node, ast.Attribute):
        names.attributes.add(node.attr)
    elif isinstance(node, (*_DEFINITIONS, ast.ExceptHandler)) and node.name:
        names.defined.add(node.name)
    elif isinstance(node, ast.arg):
        names.assigned.add(node.arg)


def _free_in(scope: ast.AST, outer: Names) -> list[ast.Name]:
    inner, loads = Names(), []
    _note(scope, outer)
    for node in ast.walk(scope):
        _note(node, inner)
        if isinstance(node, ast.Global):
            outer.assigned.update(node.names)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            loads.append(node)
        elif isinstance(node, ast.Name):
            inner.assigned.add(node.id)
    outer.attributes |= inner.attributes
    return [
        node for node in loads if node.id not in inner.defined and node.id not in inner.assigned
    ]
