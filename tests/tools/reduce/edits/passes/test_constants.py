"""A constant has to be the value that was recorded, and nothing that a script has forged."""

import ast

import pytest

from paddle_matrix.tools.reduce.edits.passes.constants import ConstantWriter
from paddle_matrix.tools.reduce.edits.probing import ProbedValue


def array(dtype, *numbers, kind="array"):
    return ProbedValue(kind=kind, shape=(len(numbers),), dtype=dtype, numbers=numbers)


def plain(literal):
    return ProbedValue(kind="plain", literal=literal)


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (array("bool", "True", "False"), ["np.array([True, False], 'bool')"]),
        (array("float32", "nan", "-inf"), ["np.array([np.nan, -np.inf], 'float32')"]),
        (array("complex64", "(1+2j)"), ["np.array([(1+2j)], 'complex64')"]),
        (array("int64", "-3", kind="tensor"), ["paddle.to_tensor([-3], 'int64')"]),
        (ProbedValue(kind="sequence", items=(plain("1"), plain("'a'"))), ["(1, 'a',)"]),
        (ProbedValue(kind="sequence", items=(plain("1"), ProbedValue(kind="other"))), []),
    ],
)
def test_a_value_is_written_exactly_or_not_at_all(value, written):
    assert list(ConstantWriter(ast.parse(""), uses_fluid=False).equal(value)) == written


TENSOR = ProbedValue(kind="tensor", shape=(2,), dtype="float32", needs_gradient=True)


@pytest.mark.parametrize(
    ("uses_fluid", "value", "wanted"),
    [
        (True, TENSOR, "fl.layers.create_parameter([2], 'float32')"),
        (False, TENSOR, "paddle.to_tensor(np.ones([2], 'float32'), stop_gradient=False)"),
        (
            True,
            ProbedValue(kind="variable", shape=(-1, 3), dtype="int64"),
            "fl.layers.ones([2, 3], 'int64')",
        ),
    ],
)
def test_a_constant_is_written_in_the_scripts_api(uses_fluid, value, wanted):
    writer = ConstantWriter(ast.parse("from paddle import fluid as fl"), uses_fluid)
    assert list(writer.alike(value)) == [wanted]
    assert writer.imports_for(wanted) == (
        [] if uses_fluid else ["import numpy as np", "import paddle"]
    )


@pytest.mark.parametrize(
    "value",
    [
        ProbedValue(kind="plain", literal="open('x')"),
        ProbedValue(kind="plain", literal="1; 2"),
        ProbedValue(kind="array", shape=(1,), dtype="int64", numbers=("open('x')",)),
        ProbedValue(kind="array", shape=(3,), dtype="int64", numbers=("1",)),
    ],
)
def test_a_recorded_value_that_is_no_constant_is_not_written(value):
    assert list(ConstantWriter(ast.parse(""), False).equal(value)) == []
