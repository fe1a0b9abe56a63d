"""Runs a suite to its end, and restarts pytest on the remaining tests whenever its process dies."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from paddle_matrix.config.suites import holds
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.jobs import RunMode
from paddle_matrix.results.evidence import Evidence, TestEnd
from paddle_matrix.runtimes.session import Job, OnProgress, Reply
from paddle_matrix.targets.suites.suite import WHOLE_SUITE, Suite

logger = logging.getLogger(__name__)

_PLAN_FILE = "../pytest.json"  # beside the project, where pytest does not come across it
_MAX_LOG_OF_A_PASS = 8 << 10  # only its end is kept
_GPU_UNUSED = "No test used the GPU, so this would be a CPU result. Use `--device cpu`."
_NOT_REACHED = "pytest ended before it came to this test. Run again."
_LEFT_OUT = (
    "pytest collected this test but did not run it. Check pytest's arguments, and that the test "
    "has the same id in every process."
)
_FAILED = (None, "failed", "error")  # None: the process ended before pytest gave a status

RunJob = Callable[[Job, OnProgress], Attempt]  # as `Session.run`
AsAttempt = Callable[[Reply], Attempt]


class Listener(Protocol):
    """Receives a suite's tests while it runs."""

    def collected(self, tests: list[str]) -> None: ...

    def ended(self, attempt: Attempt) -> None:
        """Take the result of one test or collector. Its evidence says which."""


class SuiteRun:
    """One run of a suite, or of those of its tests that `mode` names."""

    def __init__(
        self, suite: Suite, job: Job, mode: RunMode, listener: Listener, as_attempt: AsAttempt
    ) -> None:
        self._suite, self._job, self._mode, self._listener = suite, job, mode, listener
        self._as_attempt = as_attempt
        self._collected: list[str] | None = None  # by the first process that got that far
        self._ended: dict[str, Attempt] = {}
        self._has_restarted = False
        self._fatal_collectors: list[str] = []  # the collectors that have ended a process

    def run(self, run_job: RunJob) -> Attempt:
        """Gives the attempt of the suite as a whole, which holds those of its tests."""
        while True:
            count = len(self._ended) + len(self._fatal_collectors)
            whole = run_job(self._next_job(), self._on_progress)
            if (interrupted := whole.evidence.test) and interrupted.id != WHOLE_SUITE:
                logger.info("The process ended in %s", interrupted.id)
                self._fatal_collectors += [interrupted.id] * interrupted.is_collector
                self._end(whole)
                whole = replace(whole, evidence=Evidence(exit_code=0), log=b"")
            has_more = self._remaining() != [] and (interrupted or self._collected)
            if not has_more or count == len(self._ended) + len(self._fatal_collectors):
                break
            self._has_restarted = True
        whole = _as_evidence_of(whole, TestEnd(id=WHOLE_SUITE, is_collector=True))
        if self._mode.tests is None and not self._found_anything():
            whole = _missing_unless_failed(
                whole, "pytest found no tests. Check pytest's arguments."
            )
        if self._job.on_gpu and self._mode.tests is None:
            self._require_gpu_use(whole)
        for test in self._unreached():
            self._end(self._attempt_of_unreached(test, whole))
        return replace(whole, tests=tuple(self._ended.values()))

    def _remaining(self) -> list[str] | None:
        """The tests that are still to run, or None as long as they are not known."""
        return self._collected and [test for test in self._collected if test not in self._ended]

    def _next_job(self) -> Job:
        mode, remaining = self._mode, self._remaining()
        asked = sorted(mode.tests) if mode.tests else None
        plan = {
            "installation": self._suite.installation,
            "tests": asked if remaining is None else remaining,
            "with_earlier": mode.in_order and remaining is None,
            "alone": mode.tests is not None and not mode.in_order,
            "skip": self._fatal_collectors,
        }
        return replace(self._job, script=_PLAN_FILE, files=_WithPlan(self._job, json.dumps(plan)))

    def _on_progress(self, reply: Reply) -> None:
        """Handle a test's result or the list of tests. A test can forge it, so trust nothing."""
        with suppress(ValueError, TypeError):
            if reply.report:
                self._end(self._as_attempt(reply))
            elif self._collected is None:
                self._collected = [str(test) for test in json.loads(reply.log)]
                self._listener.collected(self._collected)

    def _end(self, attempt: Attempt) -> None:
        """Keep a test's first result. A later process collects the same files again."""
        test = attempt.evidence.test
        if test and test.id != WHOLE_SUITE and test.id not in self._ended:
            if test.status not in _FAILED:
                attempt = replace(attempt, log=attempt.log[-_MAX_LOG_OF_A_PASS:].strip())
            self._ended[test.id] = attempt
            self._listener.ended(attempt)

    def _found_anything(self) -> bool:
        """Whether there is a test, or a file that was skipped or could not be imported."""
        tests = (attempt.evidence.test for attempt in self._ended.values())
        return bool(self._collected) or any(test and test.status != "passed" for test in tests)

    def _require_gpu_use(self, whole: Attempt) -> None:
        """Mark the passed tests as missing if the suite never used the GPU."""
        script = whole.evidence.script
        if script and not script.used_gpu and not self._has_restarted:
            for test, attempt in self._ended.items():
                ending = attempt.evidence.test
                if ending and not ending.is_collector and ending.status in ("passed", "xpassed"):
                    self._ended[test] = _missing(attempt, test, _GPU_UNUSED)
                    self._listener.ended(self._ended[test])

    def _unreached(self) -> list[str]:
        wanted = sorted(self._mode.tests) if self._mode.tests else self._collected or []
        return [test for test in wanted if test not in self._ended]

    def _attempt_of_unreached(self, test: str, whole: Attempt) -> Attempt:
        """Make an attempt for a test that never began. It inherits a failure of its collector."""
        if test in (self._collected or ()):
            return _missing(whole, test, _LEFT_OUT if _is_clean(whole) else _NOT_REACHED)
        for attempt in (*self._ended.values(), whole):
            holder = attempt.evidence.test
            has_ended_well = (holder and holder.status == "passed") or _is_clean(attempt)
            if holder and holder.is_collector and holds(holder.id, test) and not has_ended_well:
                update = {"id": test, "is_collector": False}
                return _as_evidence_of(attempt, holder.model_copy(update=update))
        near = next((each for each in self._ended if each.startswith(test)), None)
        remedy = f"Did you mean `{near}`?" if near else "Check the id and pytest's arguments."
        return _missing(whole, test, f"pytest found no such test in this environment. {remedy}")


@dataclass(frozen=True)
class _WithPlan:
    """A job's files, with a plan for the guest in the place of its script."""

    job: Job
    plan: str

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        files = iter(self.job.files)
        next(files)
        yield _PLAN_FILE, self.plan.encode()
        yield from files


def _as_evidence_of(attempt: Attempt, test: TestEnd) -> Attempt:
    return replace(attempt, evidence=attempt.evidence.model_copy(update={"test": test}))


def _is_clean(attempt: Attempt) -> bool:
    """Whether its process has ended, and as it should."""
    return attempt.evidence.started and not attempt.evidence.failed


def _missing_unless_failed(whole: Attempt, reason: str) -> Attempt:
    return _missing(whole, WHOLE_SUITE, reason) if _is_clean(whole) else whole


def _missing(like: Attempt, test: str, reason: str) -> Attempt:
    """An attempt which says that `test` did not run, and why."""
    ending = TestEnd(id=test, is_collector=test == WHOLE_SUITE, status="missing", reason=reason)
    return replace(like, evidence=Evidence(test=ending), log=b"")
