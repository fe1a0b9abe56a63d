"""Whether two numbers are equal, and how two arrays differ."""

from math import inf, nan

import numpy as np
import pytest

from paddle_matrix.config.header import Tolerance
from paddle_matrix.output.closeness import are_close, compare_arrays


@pytest.mark.parametrize(
    ("one", "other", "rtol", "atol", "is_close"),
    [
        (1, 1.0, 0, 0, True),
        (1, 2, 0, 0, False),
        (1, 2, 0, 1, True),
        (1, 2, 0.5, 0, True),
        (1, 2, 0.25, 0.5, True),
        (1, 2, 0.25, 0.25, False),
        (1j, 1.1j, 0.1, 0, True),
        (nan, nan, 0, 0, True),
        (nan, 1, 1, 1, False),
        (inf, inf, 0, 0, True),
        (inf, -inf, 1, 1, False),
        (inf, 1, 1, 1, False),
    ],
)
def test_numbers_and_arrays_get_one_answer_in_either_order(one, other, rtol, atol, is_close):
    assert are_close(one, other, rtol, atol) is is_close
    with np.errstate(all="ignore"):
        answers = are_close(np.array([one, other]), np.array([other, one]), rtol, atol)
    assert list(answers) == [is_close, is_close]


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        ([1.0, np.nan, np.inf], [1.000001, np.nan, np.inf], None),
        ([], [], None),
        ([1, 2], [1.0, 2.0], None),
        (1.0, 1.5, ("it moved by 0.5, from 1 to 1.5", 0.5)),
        (
            [1.0, 2.0],
            [1.1, 4.0],
            ("2 of 2 values moved; the furthest, at [1], by 2, from 2 to 4", 2),
        ),
        (
            [1.0, 2.0],
            [9.0, np.nan],
            ("2 of 2 values moved; the furthest, at [1], from 2 to nan", None),
        ),
        ([10**9], [10**9 + 1], ("it moved by 1, from 1000000000 to 1000000001", 1)),
        (np.uint8([2]), np.uint8([1]), ("it moved by 1, from 2 to 1", 1)),
        ([1.0], 1.0, ("the shape changed from [1] to []", None)),
    ],
)
def test_how_two_arrays_differ(before, after, change):
    assert compare_arrays(np.asarray(before), np.asarray(after), Tolerance()) == change
