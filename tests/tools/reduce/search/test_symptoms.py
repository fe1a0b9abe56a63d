"""Whether a run still shows the original's symptom."""

from types import SimpleNamespace

import pytest

from paddle_matrix.results.evidence import Evidence, Failure, Frame, Raised, ScriptEnd
from paddle_matrix.tools.reduce.edits.checks import operations_in
from paddle_matrix.tools.reduce.edits.rendering import plainly
from paddle_matrix.tools.reduce.search.symptoms import RunsThatPass, SameFailure, SameHang
from paddle_matrix.tools.reduce.search.trials import Trial
from tests.support.records import cell
from tests.support.reducing import tree_of

SOURCE = plainly(tree_of("before()\nwhile more():\n    first()\n    second()"))
LOOP, FIRST = SOURCE.statements_around(3)


def stack(line, inside):
    own = Frame(file="bug.py", line=line, function="<module>", module="__main__", code="")
    called = Frame(file="ops.py", line=9, function=inside or "", module="paddle", code="")
    return (own, called) if inside else (own,)


def failed(line=3, inside="matmul", message="3 is not 4", outcome="error", code="first()"):
    failure = Failure(exception="ValueError", message=message, script_line=line, script_code=code)
    raised = Raised(classes=("ValueError",), message=message, frames=stack(line or 0, inside))
    evidence = Evidence(script=ScriptEnd(ending="raised", exception=raised), exit_code=1)
    return Trial(cell("3.3.1", outcome, failure=failure), evidence)


def exited(status):
    evidence = Evidence(script=ScriptEnd(ending="exited"), exit_code=status)
    return Trial(cell("3.3.1", "error", failure=Failure(message="It exited.")), evidence)


def hung(line=3, inside="wait", script=None):
    evidence = Evidence(killed="timeout", threads=(stack(line, inside),), script=script)
    return Trial(cell("3.3.1", "timeout"), evidence)


PASSED = Trial(cell("3.3.1", "pass"), Evidence(script=ScriptEnd(ending="finished"), exit_code=0))


def shows(symptom, trial, *focus):
    runs = SimpleNamespace(
        subject=lambda: trial, statements_around=lambda _, line: SOURCE.statements_around(line)
    )
    return symptom.shows_in(runs, operations_in(focus))


@pytest.mark.parametrize(
    ("trial", "is_same"),
    [
        (failed(), True),
        (failed(message="1 is not 2"), True),
        (failed(message="the dtype is wrong"), False),
        (failed(line=4), False),
        (failed(line=None), False),
        (failed(inside="add"), False),
        (failed(outcome="wrong-result"), False),
        (PASSED, False),
    ],
)
def test_a_failure_keeps_its_words_its_statement_and_its_call(trial, is_same):
    assert shows(SameFailure(failed()), trial, FIRST) == is_same


@pytest.mark.parametrize(("code", "is_same"), [("first()", True), ("second()", False)])
def test_one_in_a_module_that_is_not_folded_in_keeps_its_code(code, is_same):
    assert shows(SameFailure(failed()), failed(line=4, code=code)) == is_same


@pytest.mark.parametrize(("status", "is_same"), [(4, True), (5, False)])
def test_an_exit_keeps_its_status(status, is_same):
    assert shows(SameFailure(exited(4)), exited(status), FIRST) == is_same


@pytest.mark.parametrize(
    ("trial", "is_in_call", "is_in_loop"),
    [
        (hung(), True, True),
        (hung(inside="sleep"), False, True),
        (hung(line=4), False, True),
        (hung(line=1), False, False),
        (hung(script=ScriptEnd(ending="finished")), False, False),  # it hangs only at exit
        (failed(inside="wait"), False, False),
    ],
)
def test_a_hang_keeps_its_call_or_its_loop(trial, is_in_call, is_in_loop):
    assert shows(SameHang(hung()), trial, FIRST) == is_in_call
    assert shows(SameHang(hung(), is_looping=True), trial, LOOP) == is_in_loop


def test_a_wrong_value_needs_a_pass():
    assert [shows(RunsThatPass(), trial) for trial in (PASSED, failed())] == [True, False]
