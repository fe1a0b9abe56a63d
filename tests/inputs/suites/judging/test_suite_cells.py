"""Which cells stand for a suite after several runs."""

import pytest

from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.inputs.suites.judging.suite_cells import with_tidy_suites
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.results.project_records import SuiteInfo
from tests.support.records import cell

SUITE = ScriptInfo(scenario="lib", suite=SuiteInfo(settings=SuiteSettings(path="lib")))


def ran(test, outcome, status, day):
    names = {"scenario": "lib", "variant": test, "test": test, "is_collector": "::" not in test}
    when = {"run": f"run-{day}", "finished": f"2026-01-0{day}T00:00:00Z"}
    return cell("2.6.2", outcome, test_status=status, **names, **when)


@pytest.mark.parametrize(
    ("day", "kept"), [(1, ["a.py::test_b"]), (2, ["a.py", "a.py::test_b"]), (3, ["a.py"])]
)
def test_of_a_broken_file_and_its_passing_test_the_later_run_counts(day, kept):
    cells = (ran("a.py", "error", "error", day), ran("a.py::test_b", "pass", "passed", 2))
    tidy = with_tidy_suites(Results(cells=cells, scripts=[SUITE]))
    assert [each.test for each in tidy.cells] == kept
