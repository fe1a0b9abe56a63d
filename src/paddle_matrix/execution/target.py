"""One run of one cell, and how its kind of script is run and judged."""

import hashlib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from paddle_matrix.errors import describe_fault
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.host import Host
from paddle_matrix.execution.jobs import PLAIN, RunMode
from paddle_matrix.execution.runner import Runner
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.planning.gpus import Gpu, assign_model
from paddle_matrix.provision.layers.layer import Layer
from paddle_matrix.results.cell import Cell
from paddle_matrix.scripts.missed_files import notable_neighbours
from paddle_matrix.scripts.script import Script
from paddle_matrix.storage import digest
from paddle_matrix.verdicts.conclusions import Rules
from paddle_matrix.vocabulary import Outcome

if TYPE_CHECKING:
    from paddle_matrix.execution.executor import Executor
    from paddle_matrix.execution.recorder import Recorder

WantedRun = tuple[PlannedCell, int, RunMode]  # a cell, the number of its run, and how to do that
_QUOTING_FIELDS = ("failure", "reason", "hints", "notes", "went_without")


@dataclass(frozen=True, eq=False)
class Task:
    """Run `number` of a cell, counted from 0."""

    cell: PlannedCell
    number: int
    script: Script  # the cell's, with any further files that an earlier try has missed
    layer: Layer
    cards: tuple[Gpu, ...]  # those that may run it, all of one model; none for a CPU cell
    mode: RunMode = PLAIN

    @classmethod
    def on(cls, host: Host, cell: PlannedCell, number: int, script: Script, mode: RunMode) -> Self:
        """Make the task, choosing its layer and GPUs. Raises `Unavailable` if it cannot run."""
        if cards := host.prepare_gpu(cell.environment):
            model = assign_model(cards, str(cell.script.name)).model
            cards = [card for card in cards if card.model == model]
        layer = host.layer(cell.environment, [script])
        return cls(cell, number, script, layer, tuple(cards), mode)

    @property
    def card_model(self) -> str | None:
        return self.cards[0].model if self.cards else None

    @property
    def place(self) -> Hashable:
        """What the tasks that can share a runner have in common."""
        return self.cell.environment.column, self.layer.key, self.cards, self.script.mounts

    def key(self, host: Host) -> str:
        """A hash of everything that can change the outcome."""
        script = self.script
        job = host.job(script, self.cell.environment, self.number, self.mode)
        return digest(
            [self.layer.key, self.card_model, hashlib.sha256(script.source).hexdigest()],
            [
                script.content_digest,
                script.left_out,
                job.settings | {"neighbours": notable_neighbours(job.neighbours)},
                self.mode.occasion,
                sorted(self.mode.rows or ()),
                self.mode.in_order,
            ],
            host.conditions(script).model_dump(),
        )


class Target:
    """A script of which one run gives one cell. A script of another kind has its own `target`."""

    rules = Rules()
    has_many_rows = False  # then nobody knows beforehand how many results a run will give

    def unrun_cell(self, planned: PlannedCell, reason: str) -> Cell:
        """What is stored for a cell that has not run."""
        place = planned.script.name._asdict() | planned.environment.column.record
        return Cell(**place, outcome=Outcome.NOT_RUN, reason=reason)

    def batched(self, runs: Sequence[WantedRun]) -> Iterable[WantedRun]:
        """The runs to make, in order to get the wanted ones."""
        return runs

    def cells_left(self, run: WantedRun) -> list[PlannedCell]:
        """The cells that one of those runs has yet to give a result."""
        return [run[0]]

    def run(self, task: Task, runner: Runner, recorder: "Recorder") -> Attempt:
        """Do a task, in a worker's thread. Rows that end early may go to the recorder at once."""
        return runner.run(task.script, task.number, task.mode)

    def record(self, task: Task, attempt: Attempt, recorder: "Recorder", cached: bool) -> Cell:
        """Hand the recorder what it does not have of an attempt. Gives the task's own cell."""
        return recorder.record(task, attempt, cached)

    def is_repeatable(self, planned: PlannedCell, attempt: Attempt) -> bool:
        """False if its rows show that another run may give something else."""
        return True

    def can_reuse(self, attempt: Attempt, host: Host) -> bool:
        """False if a cached attempt needs something more that the cache no longer has."""
        return True

    def keeps_files(self, cell: Cell, attempt: Attempt) -> bool:
        """Whether the log and the evidence of a cell are worth storing."""
        return True

    def own_fields(self, attempt: Attempt) -> dict[str, object]:
        """The fields of a cell that only this kind fills in."""
        return {"printed": attempt.printout.digest}

    def confirm(self, executor: "Executor", cells: Sequence[PlannedCell]) -> None:
        """Make sure of the cells that a verdict rests on."""
        executor.confirm(cells)


_PLAIN = Target()


def target_of(script: Script) -> Target:
    return getattr(script, "target", _PLAIN)


def unrun_cell(planned: PlannedCell, reason: str) -> Cell:
    return target_of(planned.script).unrun_cell(planned, reason)


def judged(planned: PlannedCell, attempt: Attempt) -> Cell:
    """Classify one attempt, and give it as a `Cell` that holds no hidden value."""
    cell, mask = _classified(planned, attempt), planned.environment.secrets.mask
    if (masked := attempt.masked(mask)) is attempt:
        return cell
    # A message is cut and tidied, after which a value in it may no longer be recognised.
    shown = _classified(planned, masked)
    if (shown.outcome, bool(shown.foreign)) == (cell.outcome, bool(cell.foreign)):
        return shown
    return cell.revised(**{name: mask(getattr(cell, name)) for name in _QUOTING_FIELDS})


def _classified(planned: PlannedCell, attempt: Attempt) -> Cell:
    """A fault in classifying makes the cell `not-run`."""
    rules, log = target_of(planned.script).rules, attempt.log.decode(errors="replace")
    try:
        return rules.classify(unrun_cell(planned, ""), attempt.evidence, log)
    except Exception as error:
        reason = f"The run ended, but its outcome could not be determined. {describe_fault(error)}"
        return unrun_cell(planned, reason)
