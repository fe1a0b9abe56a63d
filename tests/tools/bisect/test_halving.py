import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix import api
from paddle_matrix.axes import NUMPY, PADDLE
from paddle_matrix.results.evidence import Failure
from paddle_matrix.session.bisection import bisect_line
from paddle_matrix.tools.bisect.halving import next_value, status_of
from tests.support.records import cell

STATUSES = {"F": "present", "P": "absent", "s": "unknown", "-": "unknown"}  # `-` cannot run


def search(truth, built=()):
    """The positions tried, in order."""
    statuses, built = {}, [str(n) for n in built]

    def try_value(release):
        assert release not in statuses
        statuses[release] = STATUSES[truth[int(release)]]
        return truth[int(release)] != "-"

    line = [str(n) for n in range(len(truth))]
    bisect_line(line, try_value, statuses.copy, lambda *known: next_value(*known, built))
    return [int(release) for release in statuses]


@given(st.integers(1, 40), st.integers(1, 40))
def test_a_boundary_takes_about_log2_tries(failing, passing):
    tried = search("F" * failing + "P" * passing)
    assert {failing - 1, failing} <= set(tried)
    assert len(tried) <= 2 + math.ceil(math.log2(failing + passing))


@given(st.text("Fs-", max_size=15), st.text("Ps-", max_size=15), st.sets(st.integers(0, 30)))
def test_releases_that_do_not_tell_are_stepped_over(before, after, built):
    truth = f"F{before}{after}P"
    assert {truth.rindex("F"), truth.index("P")} <= set(search(truth, built))


@given(st.integers(0, 12), st.integers(1, 10), st.integers(6, 10), st.integers(0, 12))
def test_ends_that_do_not_tell_are_searched_not_walked(left, failing, passing, right):
    truth = "s" * left + "F" * failing + "P" * passing + "s" * right
    tried = search(truth)
    assert {left + failing - 1, left + failing} <= set(tried)
    assert len(tried) <= 3 * math.ceil(math.log2(len(truth)))


def test_a_release_that_cannot_be_had_hides_none_of_its_neighbours():
    assert {3, 6} <= set(search("---F--PPPPPP"))


def test_ends_that_agree_end_the_search():
    assert search("PPFFPP") == [0, 5]


def test_a_built_release_is_preferred():
    assert search("FFPPPPPPPPPP", built=[1, 2]) == [0, 11, 2, 1]


def test_a_typo_does_not_cost_every_release():
    assert len(search("s" * 44)) <= 10


def test_only_the_followed_failure_counts():
    failed = cell("1.7.2", "error", failure=Failure(location="conv_op.cc:90", message="a (b"))
    answers = [status_of(failed, match) for match in (None, "CONV_op", r"cc:\d+", "a (b", "pool")]
    assert answers == ["present"] * 4 + ["unknown"]


@pytest.mark.parametrize(("axis", "status"), [(PADDLE, "unknown"), (NUMPY, "present")])
def test_a_missing_name_is_the_failure_only_along_a_package(axis, status):
    failure = Failure(exception="AttributeError", message="no attribute 'float'")
    assert status_of(cell("2.6.2", "incompatible", failure=failure), axis=axis) == status


def test_the_search_ends_at_a_flaky_release(product, stand_in):
    stand_in.behaviour = lambda seen: seen.paddle != "3.0.0" or seen.seed == 1
    found = api.bisect(product.write("bug.py", ""), api.Options(paddle=">=3.0.0", repeat=2))
    assert (found.finding.verdict, [each.paddle for each in found.cells]) == ("flaky", ["3.0.0"])
