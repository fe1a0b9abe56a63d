"""Lists the imports that reporters usually leave out, such as `import numpy as np`."""

import builtins

BUILT_IN = {*dir(builtins), "__file__", "__builtins__", "__class__"} - {"_"}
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


def usual_import(name: str, uses_fluid: bool = True) -> str | None:
    """Return the statement that usually defines the name, or None if there is none.

    Some names, such as `nn`, come from another module in scripts that use the `fluid` API.
    """
    return (None if uses_fluid else _SINCE_2_0.get(name)) or _IMPORTS.get(name)


def is_predefined(name: str) -> bool:
    """Return whether the name is a built-in, or one whose import can be added."""
    return name in BUILT_IN or name in _IMPORTS
