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
