"""The things that can vary between environments, and the columns that their values make.

Start at `axis` for what an axis is, and at `column` for where a cell runs.
"""

from paddle_matrix.axes.axis import (
    CUDA,
    CUDNN,
    DEFAULT,
    DEVICE,
    FIXED_AXES,
    PADDLE,
    PYTHON,
    Axis,
    Option,
)
from paddle_matrix.axes.column import Column
from paddle_matrix.axes.families import (
    AXIS_OPTIONS,
    NUMPY,
    RELEASE_DEPENDENT_AXES,
    Package,
    Variable,
    axis_named,
)
from paddle_matrix.axes.labels import ColumnLabels

__all__ = [
    "AXIS_OPTIONS",
    "CUDA",
    "CUDNN",
    "DEFAULT",
    "DEVICE",
    "FIXED_AXES",
    "NUMPY",
    "PADDLE",
    "PYTHON",
    "RELEASE_DEPENDENT_AXES",
    "Axis",
    "Column",
    "ColumnLabels",
    "Option",
    "Package",
    "Variable",
    "axis_named",
]
