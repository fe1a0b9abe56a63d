"""From what was seen of one test to its outcome. A test that fails is judged as a script is."""

import re
from collections.abc import Iterator

from paddle_matrix.outcomes.classification import READ_GPU_CODE, classify, script_position
from paddle_matrix.outcomes.devices import compares_devices
from paddle_matrix.outcomes.other_causes import Remedies
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Evidence, Failure, ScriptEnd, TestEnd
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import Outcome

_PASSED = ("passed", "xpassed")
_COMPARES_DEVICES = (
    "It computes on both the CPU and the GPU, so here it would compare the CPU with itself. Run "
    "it with `--device gpu`."
)
# The statuses that say nothing about Paddle, and how the reason for each starts.
_WITHOUT_RESULT = {"skipped": "Skipped: ", "xfailed": "It fails, as it expects to: ", "missing": ""}
# pytest's complaint: `ERROR: file or directory not found: x`, or a usage and `pytest: error: …`.
_REFUSAL = re.compile(r"(?:^ERROR: (?!usage:)|: error: )(.+)", re.MULTILINE)
_REMEDIES = Remedies(
    "Correct the test",
    "Add the package with `--with` or `--extra`. If it is a file of the project that git ignores, "
    "list it under `files` in matrix.yaml",
)
# Such a status does not show where a test fails too, so it cannot be compared across releases.
_STATUS_OF_PLUGIN = (
    "pytest exits with status 1 although no test fails. A plugin or a conftest.py sets that "
    "status, for example when coverage is too low. See the log"
)
# What pytest-timeout and pytest's own `faulthandler_timeout` print before they end the process.
_OUT_OF_TIME = re.compile(r"^.*\+{3} Timeout \+{3,}$|^Timeout \(\d+:[\d:.]+\)!$", re.MULTILINE)
_OWN_TIMEOUT = "It did not finish within the time that pytest's settings allow."
_FORKED_CRASH = re.compile(r"running the test CRASHED with signal ([1-9]\d?)")  # of pytest-forked


def classify_run(cell: Cell, evidence: Evidence, log: str) -> Cell:
    """`classify`, for the evidence of a test or a collector."""
    test = evidence.test
    assert test, "all the evidence of a suite says what it is about"
    if evidence.script and evidence.script.is_misused:
        said = one_line(next(iter(_REFUSAL.findall(log)), ""), 200).rstrip(".")
        reason = f"pytest does not start: {said}. Check its arguments and its configuration."
        test = test.revised(status="missing", reason=reason)
    if evidence.read_gpu_code:
        test = test.revised(status="missing", reason=READ_GPU_CODE)
    has_passed = test.status in _PASSED and not test.is_collector
    if has_passed and cell.device == "cpu" and compares_devices(evidence):
        test = test.revised(status="missing", reason=_COMPARES_DEVICES)
    cell = cell.revised(
        is_collector=test.is_collector,
        test_status=test.status,
        slot=test.slot,
        follows=test.follows,
        inherited_from=test.inherited_from,
        seconds=round(evidence.seconds, 3),
        adaptations=tuple(sorted(evidence.adaptations)),
    )
    if test.status in _PASSED:
        return cell.revised(outcome=Outcome.PASS, reason=None)
    if test.status in _WITHOUT_RESULT:
        reason = one_line(_WITHOUT_RESULT[test.status] + test.reason).removesuffix(":")
        cell = cell.revised(outcome=Outcome.NOT_RUN, reason=reason)
    else:
        cell = _as_failure(cell, evidence, test, log)
    return cell.revised(notes=(*_notes_on(evidence, test), *cell.notes))


def _notes_on(evidence: Evidence, test: TestEnd) -> Iterator[str]:
    if test.inherited_from:
        fixture = one_line((test.fixture or "").partition(" ")[0], 100)
        yield (
            f"Its fixture `{fixture}` ended the process in three tests, so the others that need "
            f"it did not run. They have the result of `{one_line(test.inherited_from, 200)}`."
        )
    for name, reason in evidence.left_out[:5]:
        yield f"{one_line(name, 100)} is in the project, but was not copied, since {reason}."


def _as_failure(cell: Cell, evidence: Evidence, test: TestEnd, log: str) -> Cell:
    """Judge a test that pytest has failed or that has ended its process, or the suite itself."""
    crash = _FORKED_CRASH.search("" if test.exception else test.reason)
    if crash:
        evidence = evidence.revised(exit_code=-int(crash[1]))
    else:
        evidence = _as_of_a_script(evidence, test)
    cell = classify(cell, evidence, log, _REMEDIES)
    statuses = {Outcome.PASS: "passed", Outcome.NOT_RUN: "missing"}
    status = test.status or statuses.get(cell.outcome, "error" if test.is_collector else "failed")
    update: dict[str, object] = {"test_status": status}
    if test.status:  # its process has gone on
        update |= {"script_ending": None, "process_ending": None}
    if cell.outcome is Outcome.WRONG_RESULT and test.phase != "call":
        update["outcome"] = Outcome.ERROR  # of a fixture or an import; the test has shown nothing
    if cell.outcome.fails and _ran_out_of_time(evidence, test, log):
        position = script_position(test.exception.frames) if test.exception else {}
        failure = Failure(message=_OWN_TIMEOUT).revised(**position)
        update |= {"outcome": Outcome.TIMEOUT, "failure": failure}
    elif test.reason and not (test.exception or crash):  # such as a strict xfail that passes
        update["failure"] = Failure(message=one_line(test.reason))
    elif cell.failure and evidence.script and evidence.script.fails_without_test:
        update["failure"] = cell.failure.revised(foreign=_STATUS_OF_PLUGIN)
    return cell.revised(**update)


def _as_of_a_script(evidence: Evidence, test: TestEnd) -> Evidence:
    """The evidence of a script that has ended as this test did."""
    if test.status:
        ending = ScriptEnd(ending="raised", exception=test.exception)
        return evidence.revised(script=ending, exit_code=1)
    if test.id and evidence.exit_code == 0:  # `os._exit(0)` is no pass
        ending = ScriptEnd(ending="exited", exit_message="its process ended with status 0")
        return evidence.revised(script=ending)
    return evidence


def _ran_out_of_time(evidence: Evidence, test: TestEnd, log: str) -> bool:
    """Whether a time limit in pytest's own settings has ended the test, or its process."""
    if test.exception:
        return any(frame.function == "timeout_sigalrm" for frame in test.exception.frames)
    return not test.status and evidence.exit_code == 1 and bool(_OUT_OF_TIME.search(log))
