"""How the runs of tests become runs of their suite, and which of those may be reused."""

import pytest

from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.jobs import PLAIN
from paddle_matrix.inputs.suites.suite_reader import read_suite
from paddle_matrix.inputs.suites.suite_script import cell_of
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.results.evidence import Evidence
from tests.support.records import environment


@pytest.fixture
def whole(tmp_path):
    suite = read_suite(SuiteSettings(args="--pyargs x"), Surroundings(tmp_path))
    return PlannedCell(suite, environment("2.6.2"))


def test_tests_share_one_run_and_come_back_as_the_same_cells(whole):
    target, rows = whole.script.target, [cell_of(whole, test) for test in "ab"]
    (run,) = target.batched([(row, 1, PLAIN) for row in rows])
    assert (run[0], target.cells_left(run)) == (whole, rows)


@pytest.mark.parametrize(
    ("status", "facts", "is_reused"),
    [
        ("passed", {}, True),
        ("failed", {}, True),
        ("missing", {}, False),
        (None, {"killed": "timeout"}, False),
    ],
)
def test_a_run_is_not_reused_if_a_test_was_not_reached_or_ran_out_of_time(
    whole, status, facts, is_reused
):
    row = Attempt(Evidence(test={"id": "a", "status": status}, **facts), b"", None, None)
    attempt = Attempt(Evidence(exit_code=0), b"", None, None, rows=(row,))
    assert whole.script.target.is_repeatable(whole, attempt) == is_reused
