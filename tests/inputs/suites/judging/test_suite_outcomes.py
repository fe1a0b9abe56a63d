"""A test that fails is judged as a script is, with the remedies that suit a test."""

import pytest

from paddle_matrix.inputs.suites.judging.suite_outcomes import classify_run
from paddle_matrix.results.evidence import Evidence
from tests.support.records import cell


@pytest.mark.parametrize(
    ("name", "message", "remedy"),
    [
        ("NameError", "name 'x' is not defined", "never defines. Correct the test"),
        ("ModuleNotFoundError", "No module named 'cv2'", ". Add the package with `--with` or"),
        ("ImportError", "cannot import name 'a' from 'cv2'", "Correct the test, or choose another"),
    ],
)
def test_the_remedy_for_a_fault_outside_paddle_speaks_of_the_test(name, message, remedy):
    exception = {"classes": [name], "message": message, "frames": []}
    test = {"id": "a.py::test_b", "status": "failed", "phase": "call", "exception": exception}
    assert remedy in classify_run(cell("2.4.2", "pass"), Evidence(test=test), "").foreign


@pytest.mark.parametrize(
    ("facts", "outcome", "status"),
    [
        ({}, "pass", "passed"),
        ({"read_gpu_code": True}, "not-run", "missing"),
        ({"asked": [("tensor", "cpu"), ("tensor", "gpu")]}, "not-run", "missing"),
    ],
)
def test_a_pass_counts_only_if_it_has_checked_what_it_was_meant_to(facts, outcome, status):
    evidence = Evidence(test={"id": "a.py::test_b", "status": "passed"}, **facts)
    judged = classify_run(cell("2.4.2", "not-run"), evidence, "")
    assert (judged.outcome, judged.test_status) == (outcome, status)
