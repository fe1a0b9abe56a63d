"""Runs a suite to its end, in as many processes as that takes.

When a test ends its process, a new one *resumes* with the remaining tests, in the same working
folder. It lacks what the earlier tests left in memory, and meets their files a second time. So a
failure there does not count until a *replay* has had it too: a run from the first test on, in a
fresh copy, without the tests that end their process.
"""

import json
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from paddle_matrix.config.suites import holds
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.jobs import RunMode
from paddle_matrix.inputs.suites.suite_script import WHOLE_SUITE, Suite
from paddle_matrix.results.evidence import Evidence, TestEnd
from paddle_matrix.runtimes.connection import Job, JobResult, OnProgress

logger = logging.getLogger(__name__)

_PLAN_FILE = "../pytest.json"  # beside the project, where pytest does not come across it
_MAX_LOG_OF_A_PASS = 8 << 10  # only its end is kept
_MAX_REPLAYS = 3  # where each ends in yet another test
_ENDINGS_TO_BELIEVE = 3  # that a fixture ends every process
_GPU_UNUSED = "No test used the GPU, so this would be a CPU result. Use `--device cpu`."
_NO_TESTS = "pytest found no tests. Check pytest's arguments."
_NOT_REACHED = "pytest ended before it came to this test. Run again."
_LEFT_OUT = (
    "pytest collected this test but did not run it. Check pytest's arguments, and that every "
    "process collects the same tests."
)
FAILED = (None, "failed", "error")  # None: the process ended before pytest gave a status

RunJob = Callable[[Job, OnProgress], Attempt]  # as `Runner.run_once`
AsAttempt = Callable[[JobResult], Attempt]


class SuiteRun:
    """One run of a suite, or of those of its tests that `mode` names."""

    def __init__(
        self,
        suite: Suite,
        job: Job,
        mode: RunMode,
        as_attempt: AsAttempt,
        on_collected: Callable[[list[str]], None],
        on_ended: Callable[[Attempt], None],
    ) -> None:
        """`on_ended` gets each test's and collector's result at once. Its evidence says which."""
        self._suite, self._job, self._mode, self._as_attempt = suite, job, mode, as_attempt
        self._on_collected, self._on_ended = on_collected, on_ended
        self._is_alone = mode.rows is not None and not mode.in_order  # no test needs another
        # Each test with its slot, from the first process that got that far.
        self._collected: dict[str, str | None] | None = None
        self._ended: dict[str, Attempt] = {}
        self._doubted: dict[str, Attempt] = {}  # the failures that wait for a replay
        self._fatal: list[str] = []  # the tests and collectors that have ended a process
        self._last_fatal_test: str | None = None
        self._fixtures = _FatalFixtures()
        self._resumes = self._used_gpu = False
        self._last_test: str | None = None  # that has ended in the present process

    def run(self, run_job: RunJob) -> Attempt:
        """Gives the attempt of the suite as a whole, which holds those of its tests."""
        whole = self._run_to_the_end(run_job)
        for _ in range(_MAX_REPLAYS):
            if self._pending() and (self._resumes or self._doubted):
                self._resumes = False
                whole = self._run_to_the_end(run_job)
        for attempt in list(self._doubted.values()):
            self._keep(attempt)
        whole = _about(whole, TestEnd(id=WHOLE_SUITE, is_collector=True))
        if self._mode.rows is None and not self._found_anything() and whole.has_ended_well:
            whole = _missing(whole, WHOLE_SUITE, _NO_TESTS)
        if self._job.on_gpu and self._mode.rows is None:
            self._require_gpu_use(whole)
        for test in self._pending() or ():
            if test in (self._collected or ()):
                self._keep(_of_collected_test(test, whole))
            else:
                self._keep(_of_uncollected_test(test, whole, self._ended))
        return replace(whole, rows=tuple(self._ended.values()))

    def _run_to_the_end(self, run_job: RunJob) -> Attempt:
        """Start one process after another, for as long as each ends in something new."""
        while True:
            self._last_test, known = None, len(self._fatal)
            whole = run_job(self._next_job(), self._on_progress)
            test = whole.evidence.test
            if test and test.is_collector and self._resumes:
                return whole  # it was imported well before, so leave it to the replay
            if test and test.id not in (WHOLE_SUITE, *self._fatal):
                logger.info("The process ended in %s", test.id)
                self._fixtures.note_ending(whole)
                self._end(whole)
                self._note_fatal(test.id, test.is_collector)
                whole = replace(whole, evidence=Evidence(exit_code=0), log=b"")
            elif self._last_test and self._untried() and not whole.has_ended_well:
                self._note_fatal(self._last_test, is_collector=False)  # as by `pytest.exit`
            if len(self._fatal) == known or self._untried() == []:
                return whole
            self._resumes = self._last_test is not None and not self._is_alone

    def _note_fatal(self, test: str, is_collector: bool) -> None:
        if test not in self._fatal:
            self._fatal.append(test)
        if not (is_collector or self._is_alone):
            self._last_fatal_test = test

    def _pending(self) -> list[str] | None:
        """The tests that are asked for and have no result yet. None if they are not known."""
        asked = sorted(self._mode.rows) if self._mode.rows else self._collected
        return None if asked is None else [test for test in asked if test not in self._ended]

    def _untried(self) -> list[str] | None:
        """The tests that no process has come to. None as long as they are not known."""
        if self._collected is None:
            return None
        return [t for t in self._collected if t not in self._ended and t not in self._doubted]

    def _next_job(self) -> Job:
        slots = {**(self._mode.rows or {}), **(self._collected or {})}
        plan = {
            "installation": self._suite.installation,
            "tests": self._untried() if self._resumes else self._pending(),
            "slots": {test: slot for test, slot in slots.items() if slot},
            "with_earlier": not (self._is_alone or self._resumes),
            "alone": self._is_alone,
            "skip": self._fatal,
            "fatal_fixtures": self._fixtures.keys,
        }
        files = _WithPlan(self._job, json.dumps(plan))
        return replace(self._job, script=_PLAN_FILE, files=files, resumes=self._resumes)

    def _on_progress(self, reply: JobResult) -> None:
        """Handle a test's result or the list of tests. A test can forge it, so trust nothing."""
        with suppress(ValueError, TypeError):
            if reply.report:
                self._end(self._fixtures.result_of(self._as_attempt(reply)))
            elif self._collected is None:
                found = dict(json.loads(reply.log)).items()
                self._collected = {str(test): str(slot) if slot else None for test, slot in found}
                self._on_collected(list(self._collected))

    def _end(self, attempt: Attempt) -> None:
        """Take a test's first result. A later process collects the same files, or replays it."""
        test = attempt.evidence.test
        if not test or test.id == WHOLE_SUITE:
            return
        self._used_gpu |= test.used_gpu
        self._last_test = self._last_test if test.is_collector else test.id
        if test.id in self._ended:
            return
        slot = (self._collected or {}).get(test.id)
        follows = None if test.is_collector else self._last_fatal_test
        attempt = _about(attempt, test.revised(slot=slot, follows=follows))
        if self._resumes and _may_be_due_to_restart(test):
            self._doubted[test.id] = attempt
        else:
            self._keep(attempt)

    def _keep(self, attempt: Attempt) -> None:
        test = attempt.evidence.test
        assert test
        if test.status not in FAILED:
            attempt = replace(attempt, log=attempt.log[-_MAX_LOG_OF_A_PASS:].strip())
        self._doubted.pop(test.id, None)
        self._ended[test.id] = attempt
        self._on_ended(attempt)

    def _found_anything(self) -> bool:
        """Whether there is a test, or a file that was skipped or could not be imported."""
        tests = (attempt.evidence.test for attempt in self._ended.values())
        return bool(self._collected) or any(test and test.status != "passed" for test in tests)

    def _require_gpu_use(self, whole: Attempt) -> None:
        """Mark the passed tests as missing if the suite never used the GPU."""
        if self._used_gpu or (whole.evidence.script and whole.evidence.script.used_gpu):
            return
        for test, attempt in list(self._ended.items()):
            ending = attempt.evidence.test
            if ending and not ending.is_collector and ending.status in ("passed", "xpassed"):
                self._keep(_missing(attempt, test, _GPU_UNUSED))


def _may_be_due_to_restart(test: TestEnd) -> bool:
    """Whether it has failed or has skipped itself. One that ends its process is not replayed."""
    gave_up = test.status == "skipped" and test.phase == "call"
    return test.status in ("failed", "error") or gave_up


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


class _FatalFixtures:
    """The fixtures that have ended several processes in the same way, and never been set up."""

    def __init__(self) -> None:
        self._endings: dict[str, list[Attempt]] = {}
        self._survived: set[str] = set()

    @property
    def keys(self) -> list[str]:
        return sorted(key for key in self._endings if self._is_fatal(key))

    def note_ending(self, attempt: Attempt) -> None:
        """Take the attempt of a test in which a process has ended."""
        if attempt.evidence.test and (key := attempt.evidence.test.fixture):
            self._endings.setdefault(key, []).append(attempt)

    def result_of(self, attempt: Attempt) -> Attempt:
        """A test's own result, or the one that it inherits because it needs a fatal fixture."""
        test = attempt.evidence.test
        self._survived.update(test.survived if test else ())
        if not test or test.fixture not in self._endings:
            return attempt
        last = self._endings[test.fixture][-1]
        assert last.evidence.test
        ending = TestEnd(id=test.id, fixture=test.fixture, inherited_from=last.evidence.test.id)
        return replace(last, evidence=last.evidence.revised(test=ending, seconds=0))

    def _is_fatal(self, key: str) -> bool:
        endings = [attempt.evidence for attempt in self._endings[key]]
        is_alike = len({(ending.exit_code, ending.killed) for ending in endings}) == 1
        return is_alike and len(endings) >= _ENDINGS_TO_BELIEVE and key not in self._survived


def _of_collected_test(test: str, whole: Attempt) -> Attempt:
    return _missing(whole, test, _LEFT_OUT if whole.has_ended_well else _NOT_REACHED)


def _of_uncollected_test(test: str, whole: Attempt, ended: Mapping[str, Attempt]) -> Attempt:
    """It inherits a failure of its collector, if there is one."""
    for attempt in (*ended.values(), whole):
        holder = attempt.evidence.test
        has_ended_well = (holder and holder.status == "passed") or attempt.has_ended_well
        if holder and holder.is_collector and holds(holder.id, test) and not has_ended_well:
            return _about(attempt, holder.revised(id=test, is_collector=False))
    near = next((each for each in ended if each.startswith(test)), None)
    remedy = f"Did you mean `{near}`?" if near else "Check the id and pytest's arguments."
    return _missing(whole, test, f"pytest found no such test in this environment. {remedy}")


def _about(attempt: Attempt, test: TestEnd) -> Attempt:
    """The attempt, as the evidence of `test`."""
    return replace(attempt, evidence=attempt.evidence.revised(test=test))


def _missing(like: Attempt, test: str, reason: str) -> Attempt:
    """An attempt which says that `test` did not run, and why."""
    ending = TestEnd(id=test, is_collector=test == WHOLE_SUITE, status="missing", reason=reason)
    return replace(like, evidence=Evidence(test=ending), log=b"")
