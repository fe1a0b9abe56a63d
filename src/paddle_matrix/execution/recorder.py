"""Saves each finished run in the cache, and hands it to the ledger or to `SideResults`."""

import logging
from collections.abc import Callable, Collection

from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.attempts import Attempt, AttemptCache
from paddle_matrix.execution.host import Host
from paddle_matrix.execution.jobs import PLAIN, RunMode
from paddle_matrix.execution.ledger import Ledger
from paddle_matrix.execution.target import Task, WantedRun, judged, target_of
from paddle_matrix.outcomes.signatures import describe_outcome
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.progress import Advance
from paddle_matrix.results.cell import Cell
from paddle_matrix.vocabulary import Outcome

logger = logging.getLogger(__name__)


class SideResults:
    """Takes the ledger's place for extra runs, such as traced ones, which are not stored."""

    def __init__(self) -> None:
        self.attempts: dict[tuple[PlannedCell, RunMode], Attempt] = {}
        self.refusals: dict[PlannedCell, Unavailable] = {}

    def expect(self, planned: PlannedCell) -> None:
        """A run that does not take place is left out, so there is nothing to prepare."""

    def record(self, task: Task, attempt: Attempt, host: Host, cached: bool) -> Cell:
        self.attempts[task.cell, task.mode] = attempt
        return judged(task.cell, attempt)

    def refuse(self, planned: PlannedCell, number: int, problem: Unavailable) -> None:
        logger.info("A further run of %s did not take place: %s", planned.script.name, problem)
        self.refusals[planned] = problem


ResultSink = Ledger | SideResults


class Recorder:
    """Takes the result of each task exactly once, from any thread."""

    def __init__(self, host: Callable[[], Host], sink: ResultSink) -> None:
        self.host, self.sink = host, sink
        self.advance: Advance = lambda _: None

    def finished(self, task: Task, attempt: Attempt) -> None:
        target = target_of(task.script)
        cell = target.record(task, attempt, self, cached=False)
        if task.mode.trace is None and _can_be_cached(task.cell, attempt, cell):
            AttemptCache(self.host().cache).save(task.key(self.host()), attempt)
        if not target.has_many_rows:
            self.advance(1)

    def refused(self, task: Task, problem: Unavailable) -> None:
        """Record that a task could not run, or could not go on."""
        self.refuse((task.cell, task.number, task.mode), problem)
        self.advance(1)

    def refuse(self, run: WantedRun, problem: Unavailable) -> None:
        planned, number, _ = run
        for cell in target_of(planned.script).cells_left(run):
            self.sink.refuse(cell, number, problem)

    def record(
        self, task: Task, attempt: Attempt, cached: bool, routine: Collection[Outcome] = ()
    ) -> Cell:
        """Record one cell's run, and tell the user of its outcome unless that is `routine`."""
        cell = self.sink.record(task, attempt, self.host(), cached)
        is_own = not (cached or cell.inherited_from or attempt.evidence.looked_for)
        if task.mode == PLAIN and is_own and cell.outcome not in routine:
            said = describe_outcome(cell.outcome, cell.failure)
            self.host().monitor.detail(f"{cell.name} on {cell.column}: {said}")
        return cell


def _can_be_cached(planned: PlannedCell, attempt: Attempt, cell: Cell) -> bool:
    """Whether another run would give the same, and it holds no hidden value."""
    if cell.outcome is Outcome.TIMEOUT:  # which may be due to a busy machine
        return False
    has_ended = cell.outcome is not Outcome.NOT_RUN or attempt.evidence.looked_for
    has_secrets = attempt.masked(planned.environment.secrets.mask) is not attempt
    is_repeatable = target_of(planned.script).is_repeatable(planned, attempt)
    return bool(has_ended and is_repeatable and not has_secrets)
