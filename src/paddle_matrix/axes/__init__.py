"""The things that can vary between environments, and the columns that their values make."""

from paddle_matrix.axes.axis import DEFAULT, Axis, Option
from paddle_matrix.axes.column import Column
from paddle_matrix.axes.declarations import (
    AXIS_OPTIONS,
    CUDA,
    CUDNN,
    DEVICE,
    FIXED_AXES,
    NUMPY,
    PADDLE,
    PYTHON,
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
