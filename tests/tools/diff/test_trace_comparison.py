"""Which difference between two traces counts. `op` stands for a function that two releases have."""

import itertools
import textwrap
import time
from types import SimpleNamespace

import numpy as np
import pytest

from paddle_matrix.tools.diff.trace_comparison import TraceComparison
from tests.support.programs import program_from
from tests.support.tracing import traced

X = np.linspace(1, 2, 6, dtype="float32")


def compare(text, *ops, **given):
    """Trace twice with each `op`, as `diff` does: the second time with the arrays that differ."""
    program, runs, whole = program_from(textwrap.dedent(text)), [[], []], ()
    for _ in range(2):
        for side, op in enumerate(ops):
            own = {"np": np, "x": X.copy(), "op": op, "lib": SimpleNamespace(version=side)}
            runs[side].append(traced(text, whole, **own | given)[0])
        walk = TraceComparison(*runs, program)
        whole = walk.partly_recorded()
    return walk


def found(walk):
    step = walk.divergence and walk.divergence.before
    return step and (step.line, step.call)


def same(x):
    return x


@pytest.mark.parametrize(
    ("op", "words"),
    [
        (lambda x: x + (x > 1.9), "1 of 6 values moved; the furthest, at [5], by 1"),
        (lambda x: x[1:], "the shape changed from [6] to [5]"),
        (lambda x: x.astype("float64"), "the dtype changed from float32 to float64"),
        (lambda x: x * np.nan, "to nan"),
        (lambda x: None, "it is None in only one environment"),
        (lambda x: (x, x), "from a single value to a sequence of 2"),
    ],
)
def test_the_first_expression_that_differs_is_named(op, words):
    walk = compare("y = x * 1\nz = [op(y)]\nprint(len(z))", same, op)
    assert found(walk) == (2, "op")
    assert words in walk.divergence.changes[0].description


@pytest.mark.parametrize(
    "ops",
    [
        (lambda x: np.asarray(x.sum()), lambda x: x.sum(keepdims=True)),
        (lambda x: np.float32(0.5), lambda x: np.float64(0.5)),
        (lambda x: [x, x], lambda x: (x, x)),
        (lambda x: {"a": x}, lambda x: {"a": x, "new": x + 1}),
        (lambda x: x * np.nan, lambda x: -(x * np.nan)),
        (lambda x: "Place(cpu)", lambda x: "CPUPlace"),
    ],
)
def test_a_matter_of_form_is_no_difference(ops):
    assert found(compare("y = op(x)", *ops)) is None


def test_rounding_is_passed_over_and_remembered():
    walk = compare("y = op(x)", same, lambda x: np.nextafter(x, np.float32(9)))
    assert (found(walk), walk.first_rounded.call) == (None, "op")


def test_a_huge_mask_does_not_hide_a_change_beside_it():
    masked = np.array([-1e9, -1e9, 0.5, 0.25], "float32")
    assert found(compare("y = op(x)", same, lambda x: x + 0.01, x=masked)) == (1, "op")


def test_two_swapped_numbers_among_many_are_found():
    def swapped(x):
        return np.r_[x[:5], x[6], x[5], x[7:]]

    walk = compare("y = op(x)", same, swapped, x=np.arange(100_000.0))
    assert "2 of 100,000 values moved" in walk.divergence.changes[0].description


def test_a_difference_in_a_later_round_of_a_loop_has_its_number():
    walk = compare("for n in range(9):\n  y = op(x * n)", same, lambda x: x.clip(0, 7))
    assert (found(walk), walk.divergence.before.evaluation) == ((2, "op"), 5)


def test_times_and_versions_are_no_difference():
    text = "start = time.time()\nis_new = int(lib.version) > 0\ny = op(x)"
    assert found(compare(text, same, lambda x: -x, time=time)) == (3, "op")


def test_what_comes_from_uninitialised_memory_is_no_difference_even_if_it_repeats():
    walk = compare(
        "y = op.empty()\nz = y + 1", *(SimpleNamespace(empty=(X * n).copy) for n in (1, 2))
    )
    assert (found(walk), walk.first_varying.call) == (None, "empty")


def test_an_unrelated_random_number_hides_nothing():
    text = "unused = draw()\ny = x * (3 if lib.version else 2)"
    assert found(compare(text, same, same, draw=itertools.count().__next__)) == (2, "*")


def test_after_unseeded_numbers_a_shape_and_a_value_from_fixed_inputs_still_count():
    draw = itertools.count(1).__next__
    assert found(compare("y = op(x * draw())", same, lambda x: x[1:], draw=draw)) == (1, "op")
    assert found(compare("n = draw()\ny = op(x)", same, lambda x: -x, draw=draw)) == (2, "op")


def test_calls_that_do_not_correspond_are_not_compared():
    text = """\
        def twice(a): return a * 2
        if lib.version:
            twice(x + 5)
        y = twice(x)
        """
    walk = compare(text, same, same)
    assert (found(walk), walk.parting.line) == (None, 3)


def test_values_are_still_compared_after_a_branch_on_the_release():
    text = "y = op(x) if lib.version else same(x)\nz = y.sum()"
    assert found(compare(text, same, lambda x: -x, same=same)) == (2, "sum")


def test_samples_alone_can_show_a_difference():
    x = np.ones(100_000)
    runs = [[traced("y = op(x)", op=op, x=x)[0]] for op in (same, np.negative)]
    (change,) = TraceComparison(*runs, program_from("y = op(x)")).divergence.changes
    assert "evenly spread samples" in change.description


def test_a_shape_that_varies_by_itself_is_no_difference():
    sizes = itertools.count(1)
    assert found(compare("y = op(x)", same, lambda x: x[: next(sizes)])) is None
