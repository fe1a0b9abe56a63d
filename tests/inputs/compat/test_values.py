from contextlib import nullcontext

import numpy as np
import pytest

from paddle_matrix.config.header import Tolerance
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.compat.inside import loaders
from paddle_matrix.inputs.compat.judging.values import (
    Got,
    Loaded,
    Value,
    compare_entries,
    compare_outputs,
)
from paddle_matrix.inputs.compat.running.models import (
    RECIPES,
    Model,
    Tensor,
    feed_for,
    require_use_of_inputs,
)

NUMBERS = np.random.RandomState(0).randn(1000).astype("float32")


def loaded(*arrays):
    outputs = tuple(Value(dtype=array.dtype.name, shape=array.shape) for array in arrays)
    return Loaded(Got(outputs=outputs), [loaders._condensed(array, 3000) for array in arrays])


def answer(before, after, tolerance=None):
    return compare_outputs(loaded(before), loaded(after), (), tolerance).answer


def moved(array, amount):
    other = array.copy()
    other[1] += amount
    return other


@pytest.mark.parametrize("scale", [1e-9, 1, 1e6])
def test_the_tolerance_follows_the_scale_of_an_output(scale):
    numbers = NUMBERS * np.float32(scale)
    assert answer(numbers, numbers + np.float32(3e-6 * scale)) == "same"
    assert answer(numbers, moved(numbers, 1e-2 * scale)) == "differs"


def test_a_mask_of_huge_numbers_hides_no_difference():
    masked = np.concatenate([NUMBERS, np.full(1500, -1e9, "float32")])
    assert answer(masked, moved(masked, 1e-2)) == "differs"


def test_one_number_of_a_large_output_counts():
    large = np.tile(NUMBERS, 100)
    assert (answer(large, large.copy()), answer(large, moved(large, 0.1))) == ("same", "differs")


def test_a_given_tolerance_replaces_ours():
    assert answer(NUMBERS, moved(NUMBERS, 0.1), Tolerance(atol=0.2)) == "same"


@pytest.mark.parametrize(
    "other", [NUMBERS.astype("float64"), NUMBERS.reshape(2, -1), moved(NUMBERS, np.nan)]
)
def test_the_dtype_the_shape_and_nan_count(other):
    assert answer(NUMBERS, other) == "differs"


def test_the_output_that_differs_most_is_named():
    after = loaded(moved(NUMBERS, 1), moved(NUMBERS, 4))
    found = compare_outputs(loaded(NUMBERS, NUMBERS), after, ("boxes", "scores"), None)
    assert (found.output, found.largest) == ("output 1 (`scores`)", pytest.approx(4))


def entries(checkpoint):
    return {key: Value(**each) for key, each in loaders._entries(checkpoint, "")}


@pytest.mark.parametrize(
    ("other", "key"),
    [
        ({"model": {"w": NUMBERS}, "step": np.array([3])}, None),  # a scalar, before Paddle 2.5
        ({"model": {"w": moved(NUMBERS, 1e-6)}, "step": np.array(3)}, "model.w"),
        ({"model": {"w": NUMBERS}, "step": 3}, "step"),
        ({"model": {"w": NUMBERS}}, "step"),
    ],
)
def test_the_entries_of_a_checkpoint_have_to_be_the_very_same(other, key):
    found = compare_entries(entries({"model": {"w": NUMBERS}, "step": np.array(3)}), entries(other))
    assert (found.answer, found.output) == ("differs" if key else "same", key)


def tensor(name, *shape):
    return Tensor(name=name, dtype="float32", shape=shape)


MODEL = Model(name="m", kind="export", files=(), inputs=(tensor("ids", -1), tensor("mask", -1)))


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        ("mask ids label", ("ids", "mask")),
        ("arr_0 arr_1", ("arr_0", "arr_1")),
        ("mask", (None, "mask")),
        ("mask input_ids", None),
        ("one other", None),
    ],
)
def test_an_array_goes_to_its_input_or_is_refused(names, keys):
    arrays = [tensor(name, 3) for name in names.split()]
    with nullcontext() if keys else pytest.raises(InputError, match="the name and the shape"):
        require_use_of_inputs("a.npz", arrays, [MODEL])
        assert feed_for(MODEL, arrays, "a.npz", RECIPES[0]).keys == keys
