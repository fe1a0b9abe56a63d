"""The results of tests that never began."""

from collections.abc import Mapping
from dataclasses import replace

from paddle_matrix.config.suites import holds
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.inputs.suites.suite_script import WHOLE_SUITE
from paddle_matrix.results.evidence import Evidence, TestEnd

_NOT_REACHED = "pytest ended before it came to this test. Run again."
_LEFT_OUT = (
    "pytest collected this test but did not run it. Check pytest's arguments, and that every "
    "process collects the same tests."
)


def of_collected_test(test: str, whole: Attempt) -> Attempt:
    return missing(whole, test, _LEFT_OUT if whole.has_ended_well else _NOT_REACHED)


def of_uncollected_test(test: str, whole: Attempt, ended: Mapping[str, Attempt]) -> Attempt:
    """It inherits a failure of its collector, if there is one."""
    for attempt in (*ended.values(), whole):
        holder = attempt.evidence.test
        has_ended_well = (holder and holder.status == "passed") or attempt.has_ended_well
        if holder and holder.is_collector and holds(holder.id, test) and not has_ended_well:
            return about(attempt, holder.model_copy(update={"id": test, "is_collector": False}))
    near = next((each for each in ended if each.startswith(test)), None)
    remedy = f"Did you mean `{near}`?" if near else "Check the id and pytest's arguments."
    return missing(whole, test, f"pytest found no such test in this environment. {remedy}")


def about(attempt: Attempt, test: TestEnd) -> Attempt:
    """The attempt, as the evidence of `test`."""
    return replace(attempt, evidence=attempt.evidence.model_copy(update={"test": test}))


def missing(like: Attempt, test: str, reason: str) -> Attempt:
    """An attempt which says that `test` did not run, and why."""
    ending = TestEnd(id=test, is_collector=test == WHOLE_SUITE, status="missing", reason=reason)
    return replace(like, evidence=Evidence(test=ending), log=b"")
