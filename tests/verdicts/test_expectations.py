import pytest

from paddle_matrix.config.header import Expectation
from paddle_matrix.results.evidence import Failure
from paddle_matrix.verdicts.expectations import unmet_expectation, updated_expectations
from tests.support.records import cell

BUG = Failure(exception="EnforceNotMet", operator="bn", location="bn.cc:445", message="no grad")


@pytest.mark.parametrize(
    ("expected", "holds"),
    [
        ({"location": "bn.cc:445", "operator": "bn", "message": "grad"}, True),
        ({"location": "bn.cc"}, True),
        ({"location": "bn.cc:44"}, False),
        ({"exception": "ValueError"}, False),
        ({"message": "shape"}, False),
        ({"outcome": "pass"}, False),
        ({"outcome": "pass", "paddle": "1.6"}, True),
        ({"outcome": "pass", "cudnn": "7.3"}, True),
    ],
)
def test_another_error_is_not_taken_for_the_bug(expected, holds):
    rule = Expectation(**{"outcome": "error"} | expected)
    assert (unmet_expectation(cell("1.7.2", "error", failure=BUG), [rule]) is None) is holds


def test_a_cell_that_did_not_run_is_never_unexpected_and_a_flaky_one_always():
    rule = Expectation(outcome="error")
    assert unmet_expectation(cell("1.7.2", "not-run"), [rule]) is None
    assert unmet_expectation(cell("1.7.2", "error", runs=["error", "pass"]), [rule]) == "error"


def test_updating_covers_what_ran_keeps_the_rest_and_settles():
    old = [
        Expectation(paddle="1.7.2", device="cpu", outcome="pass"),
        Expectation(paddle="2.2", outcome="pass"),
    ]
    cells = [
        cell("1.6.1", "not-run"),
        cell("1.7.1", "error", failure=BUG),
        cell("1.7.2", "error", failure=BUG),
    ]
    new = updated_expectations(old, cells)
    assert [(rule.paddle, rule.location) for rule in new] == [
        ("1.7.1,1.7.2", "bn.cc:445"),
        ("2.2", None),
    ]
    assert updated_expectations(new, cells) == new
