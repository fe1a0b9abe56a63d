"""Whose assertion has failed, where another exception or only the log tells of it."""

import pytest

from paddle_matrix.outcomes.classification import classify
from paddle_matrix.results.evidence import Evidence
from tests.support.records import cell

PADDLE = "/lib/python3.10/site-packages/paddle/nn/layer.py"
NUMPY = "/lib/python3.10/site-packages/numpy/testing/utils.py"
FROM_READER = "Blocking queue is killed because the data reader raises an exception."


def traceback(*files, exception="AssertionError"):
    frames = "".join(f'  File "{file}", line 3, in f\n    check(x)\n' for file in files)
    return f"Traceback (most recent call last):\n{frames}{exception}: differs\n"


def from_callback(*files):
    frames = "".join(f"  {file}(3): f\n" for file in reversed(files))
    return f"(External) AssertionError: differs\n\nAt:\n{frames}"


def raising(message):
    frame = {"file": PADDLE, "line": 1, "function": "f", "module": "paddle", "code": "f()"}
    raised = {"classes": ["SystemError"], "message": message, "frames": [frame]}
    return Evidence(script={"ending": "raised", "exception": raised}, exit_code=1)


EXITED = Evidence(script={"ending": "exited"}, exit_code=1)
FINISHED = Evidence(script={"ending": "finished"}, exit_code=0)
LAST = traceback("bug.py", PADDLE, exception="SystemError")
CHILD = "Process Process-1:\n"


@pytest.mark.parametrize(
    ("evidence", "log", "outcome"),
    [
        (raising(from_callback(PADDLE, "bug.py")), "", "wrong-result"),
        (raising(from_callback("bug.py", NUMPY)), "", "wrong-result"),
        (raising(from_callback("bug.py", PADDLE)), "", "error"),
        (raising(traceback(PADDLE, "bug.py")), "", "wrong-result"),
        (raising(traceback("bug.py", PADDLE)), "", "error"),
        (raising(traceback("bug.py", exception="KeyError")), "", "error"),
        (raising(FROM_READER), traceback("bug.py") + LAST, "wrong-result"),
        (raising(FROM_READER), traceback(PADDLE) + LAST, "error"),
        (raising(FROM_READER), traceback("bug.py", exception="KeyError") + LAST, "error"),
        (raising("The shapes differ."), traceback("bug.py") + LAST, "error"),
        (EXITED, traceback("bug.py"), "wrong-result"),
        (EXITED, traceback("bug.py", PADDLE), "error"),
        (FINISHED, CHILD + traceback("bug.py"), "wrong-result"),
        (FINISHED, CHILD + traceback(PADDLE) + CHILD + traceback("bug.py"), "wrong-result"),
        (FINISHED, CHILD + traceback("bug.py", exception="KeyError"), "pass"),
    ],
)
def test_only_the_scripts_own_assertion_is_a_wrong_result(evidence, log, outcome):
    judged = classify(cell("2.4.2", "pass"), evidence, log)
    assert judged.outcome == outcome
    if outcome == "wrong-result":
        failure = judged.failure
        assert (failure.script_file, failure.script_line) == ("bug.py", 3)
        assert failure.message == "differs"
