"""Arrays for which a line only stands. What is not known of them is never taken to be equal."""

import io

import numpy as np
import pytest

from paddle_matrix.guest.values import sampling_step
from paddle_matrix.results.arrays import archived
from paddle_matrix.results.printouts import Origin, Printout
from tests.support.outputs import verdict

X = np.arange(1000, dtype="float32")
ONE_MOVED = np.where(X == 1, -5, X)  # between two samples


def stored(checksum, numbers, layout="float32 1000"):
    """A run with one entry in `OUTPUTS`. `numbers` is None if they are lost."""
    origin = Origin(stream="outputs", key="x", holds_arrays=True)
    run = Printout(origins=[origin], pieces=[(0, f"{checksum} {layout}\n")])
    if numbers is None:
        return run, None
    np.save(file := io.BytesIO(), numbers)
    return run, archived([(checksum, file.getvalue())])


def samples(numbers):
    return numbers[:: sampling_step(numbers.size)]


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (stored("b", X * np.float32(1 + 1e-7)), "same"),
        (stored("c", ONE_MOVED), "changed"),
        (stored("a", X, "float32 10 100"), "changed"),
        (stored("a", X, "float64 1000"), "changed"),
        (stored("d", samples(X + 1)), "changed"),
        (stored("e", samples(ONE_MOVED)), "not compared"),
        (stored("f", None), "not compared"),
        (stored("g", X.astype(str)), "not compared"),
    ],
)
def test_what_counts_as_another_array(after, expected):
    before = stored("a", X)
    assert verdict([before], [after]) == verdict([after], [before]) == expected


def test_a_shape_that_varies_by_itself_is_no_change():
    before = [stored("a", X), stored("h", X[:5], "float32 5")]
    assert verdict(before, [stored("i", X[:9], "float32 9")]) == "not compared"
