"""Saves each finished run in the cache, and hands it to the ledger or to `SideResults`."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace

from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.attempts import Attempt, AttemptCache
from paddle_matrix.execution.host import Host
from paddle_matrix.execution.jobs import PLAIN, RunMode
from paddle_matrix.execution.judging import judged
from paddle_matrix.execution.ledger import Ledger
from paddle_matrix.execution.tasks import Task
from paddle_matrix.inputs.suites.running.batches import Batches
from paddle_matrix.inputs.suites.suite_script import WHOLE_SUITE, Suite
from paddle_matrix.outcomes.signatures import describe_outcome
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.progress import Advance
from paddle_matrix.results.model import Cell
from paddle_matrix.vocabulary import Outcome

logger = logging.getLogger(__name__)


class SideResults:
    """Takes the ledger's place for extra runs, such as traced ones, which are not stored."""

    def __init__(self) -> None:
        self.attempts: dict[tuple[PlannedCell, RunMode], Attempt] = {}

    def expect(self, planned: PlannedCell) -> None:
        """A run that does not take place is left out, so there is nothing to prepare."""

    def record(self, task: Task, attempt: Attempt, host: Host, cached: bool) -> Cell:
        self.attempts[task.cell, task.mode] = attempt
        return judged(task.cell, attempt)

    def refuse(self, planned: PlannedCell, number: int, problem: Unavailable) -> None:
        logger.info("A further run of %s did not take place: %s", planned.script.name, problem)


ResultSink = Ledger | SideResults


class Recorder:
    """The scheduler's `Recipient`. It gives each test of a suite its own cell."""

    def __init__(self, host: Callable[[], Host], sink: ResultSink, batches: Batches) -> None:
        self._host, self._sink, self._batches = host, sink, batches
        self.advance: Advance = lambda _: None
        self._awaited: dict[Task, set[str]] = {}  # for each suite, its tests that have not ended

    def finished(self, task: Task, attempt: Attempt) -> None:
        is_whole = task.mode.tests is None
        cell = self._record(task, attempt, cached=False) if is_whole else judged(task.cell, attempt)
        if task.mode.trace is None and _can_be_cached(task.cell, attempt, cell):
            AttemptCache(self._host().cache).save(task.key(self._host()), attempt)
        self.advance(not task.script.is_suite)

    def replay(self, task: Task, attempt: Attempt) -> None:
        """Record an attempt from the cache."""
        for test in attempt.tests:
            self._record_test(task, test, cached=True)
        if task.mode.tests is None:
            self._record(task, attempt, cached=True)

    def refused(self, task: Task, problem: Unavailable) -> None:
        """Record that a task could not run, or that a suite could not go on."""
        if (tests := self._awaited.get(task)) is None:
            self.refuse(task.cell, task.number, task.mode, problem)
        else:
            mode = RunMode(tests=FrozenMap(dict.fromkeys(tests)))
            self.refuse(task.cell, task.number, mode, problem)
        self.advance(1)

    def refuse(self, cell: PlannedCell, number: int, mode: RunMode, problem: Unavailable) -> None:
        for each in self._batches.cells_in(cell, mode):
            self._sink.refuse(each, number, problem)

    def listener_for(self, task: Task) -> "_Listener":
        return _Listener(self, task)

    def collected(self, task: Task, tests: list[str]) -> None:
        """Add a suite's tests, so that those which it does not reach still have a cell."""
        self._awaited[task] = {test for test in tests if self._is_wanted(task, test)}
        for test in self._awaited[task]:
            self._sink.expect(self._batches.cell_of(task.cell, test))

    def ended(self, task: Task, test: Attempt) -> None:
        assert test.evidence.test
        self._awaited.get(task, set()).discard(test.evidence.test.id)
        self._record_test(task, test, cached=False)
        self.advance(not test.evidence.test.is_collector)

    def _record_test(self, task: Task, attempt: Attempt, cached: bool) -> None:
        test = attempt.evidence.test.id if attempt.evidence.test else WHOLE_SUITE
        if self._is_wanted(task, test):
            row = self._batches.cell_of(task.cell, test)
            self._sink.expect(row)
            if attempt.evidence.test and attempt.evidence.test.slot:
                self._batches.slots.setdefault(row.script.name, attempt.evidence.test.slot)
            self._record(replace(task, cell=row, script=row.script), attempt, cached)

    def _record(self, task: Task, attempt: Attempt, cached: bool) -> Cell:
        if isinstance(task.script, Suite) and (complaint := _complaint_in(attempt)):
            task = replace(task, script=task.script.having_missed(complaint))
        cell = self._sink.record(task, attempt, self._host(), cached)
        is_routine = task.script.is_suite and cell.outcome in (Outcome.PASS, Outcome.NOT_RUN)
        is_own = not (cached or cell.inherited_from or attempt.evidence.looked_for)
        if task.mode == PLAIN and is_own and not is_routine:
            said = describe_outcome(cell.outcome, cell.failure)
            self._host().monitor.detail(f"{cell.name} on {cell.column}: {said}")
        return cell

    @staticmethod
    def _is_wanted(task: Task, test: str) -> bool:
        """Whether a test's result counts. Others may have run only to come before those that do."""
        return not task.cell.is_control if task.mode.tests is None else test in task.mode.tests


def _has_failed(test: Attempt) -> bool:
    return bool(test.evidence.test and test.evidence.test.status in (None, "failed", "error"))


def _complaint_in(attempt: Attempt) -> str:
    """The text in which a test that did not pass may name a file that it missed."""
    test, script = attempt.evidence.test, attempt.evidence.script
    if not test or test.status in ("passed", "xpassed", "missing"):
        return ""
    raised = test.exception or (script and script.exception)
    return "\n".join(
        [attempt.log.decode(errors="replace"), test.reason, raised.message if raised else ""]
    )


@dataclass(frozen=True)
class _Listener:
    recorder: Recorder
    task: Task

    def collected(self, tests: list[str]) -> None:
        self.recorder.collected(self.task, tests)

    def ended(self, attempt: Attempt) -> None:
        self.recorder.ended(self.task, attempt)


def _can_be_cached(planned: PlannedCell, attempt: Attempt, cell: Cell) -> bool:
    """Whether another run would give the same, and it holds no hidden value.

    A timeout may be due to a busy machine.
    """
    failed = (judged(planned, test) for test in attempt.tests if _has_failed(test))
    if any(each.outcome is Outcome.TIMEOUT for each in (cell, *failed)):
        return False
    tests = (test.evidence.test for test in attempt.tests)
    is_complete = all(test and test.status != "missing" for test in tests)
    has_ended = cell.outcome is not Outcome.NOT_RUN or attempt.evidence.looked_for
    has_secrets = attempt.masked(planned.environment.secrets.mask) is not attempt
    return bool(is_complete and has_ended and not has_secrets)
