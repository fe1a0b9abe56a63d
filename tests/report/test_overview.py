"""The headline, which counts what ran."""

import pytest

from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.results.project_records import SuiteInfo
from tests.support.records import cell, overview_of

SUITE = ScriptInfo(scenario="lib", suite=SuiteInfo(settings=SuiteSettings(path="lib")))


def in_suite(test, paddle, outcome, status):
    row = {"variant": test, "test": test, "is_collector": "::" not in test}
    return cell(paddle, outcome, scenario="lib", test_status=status, **row)


@pytest.fixture
def overview(tmp_path):
    """A file with one test, which only the older release can collect."""
    return overview_of(
        tmp_path,
        in_suite("a.py", "2.6.2", "pass", "passed"),
        in_suite("a.py::f", "2.6.2", "pass", "passed"),
        in_suite("a.py", "3.3.1", "error", "error"),
        scripts=[SUITE],
    )


def test_a_file_that_was_collected_is_no_pass(overview):
    assert overview.headline == "Ran 1 test in 2 environments: 1 pass, 1 error."


def test_nothing_is_counted_if_a_file_was_only_collected(overview):
    collected = [c for c in overview.results.cells if c.is_collector and c.paddle == "2.6.2"]
    assert overview.narrowed_to(collected).headline == "Ran no test in 1 environment."
