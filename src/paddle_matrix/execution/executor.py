"""Gets the result of each planned cell, from the cache or else by running it."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from contextlib import suppress
from functools import cache

from paddle_matrix.config.options import Options
from paddle_matrix.errors import Interrupted, Unavailable
from paddle_matrix.execution.attempts import Attempt, AttemptCache
from paddle_matrix.execution.host import Host
from paddle_matrix.execution.jobs import PLAIN, RunMode
from paddle_matrix.execution.ledger import Ledger
from paddle_matrix.execution.recorder import Recorder, ResultSink, SideResults
from paddle_matrix.execution.runner_pool import RunnerPool
from paddle_matrix.execution.scheduler import Scheduler
from paddle_matrix.execution.target import Task, WantedRun, target_of
from paddle_matrix.grouping import grouped
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.daemon_pool import DaemonPool
from paddle_matrix.scripts.missed_files import Folders, with_missed_files
from paddle_matrix.scripts.script import Script
from paddle_matrix.vocabulary import Outcome

NumberedRun = tuple[PlannedCell, int]
RunBatch = Callable[[Sequence[NumberedRun]], None]  # which leaves its results in the ledger

_MAX_ROUNDS = 8  # a run that still lacks something after these stays `not-run`
logger = logging.getLogger(__name__)


class Executor:
    """Runs batches of cells into a ledger. A stop ends a batch early, and keeps what finished."""

    def __init__(
        self,
        options: Options,
        host: Callable[[], Host],
        monitor: Monitor,
        ledger: Ledger,
        pool: RunnerPool | None = None,
    ) -> None:
        """Where `host` raises `Unavailable` for want of a runtime, every cell is `not-run`."""
        self.options, self.host, self.monitor, self.ledger = options, host, monitor, ledger
        self._pool = pool
        self._scheduler: Scheduler | None = None
        self._files = _FileSupplier(ledger)
        self._refusals: dict[PlannedCell, Unavailable] = {}

    def run(self, cells: Sequence[PlannedCell], label: str = "Running") -> None:
        """Run each cell as often as `--repeat` says."""
        for cell in cells:
            self.ledger.expect(cell)
        runs = [(cell, number) for number in range(self.options.repeat) for cell in cells]
        self._record(runs, label)

    def confirm(self, cells: Iterable[PlannedCell], total: int = 2) -> None:
        """Bring each cell that has run up to `total` runs, each cold and with another seed."""
        counts = ((cell, self.ledger.runs_of(cell)) for cell in cells)
        runs = [(cell, n) for cell, count in counts if count for n in range(count, total)]
        self._record(runs, "Confirming")

    def run_again(self, numbers: Mapping[PlannedCell, int], label: str, mode: RunMode) -> None:
        """Run each cell once more. `numbers` says which run of the cell that is, from 0."""
        self._record(list(numbers.items()), label, lambda _: mode)

    def repeat(self, totals: Mapping[PlannedCell, int]) -> bool:
        """Run each cell until it has this many runs. False if all had them already.

        Runs of one number share a process that has imported Paddle, and no other runs do. So
        they differ in seeds, hashes and addresses, at little more than the cost of a warm start.
        """
        failed = {cell for cell in totals if self.ledger.cell(cell).outcome is Outcome.ERROR}
        runs = [(c, n) for c, total in totals.items() for n in range(self.ledger.runs_of(c), total)]
        runs.sort(key=lambda run: run[1])

        def mode_of(cell: PlannedCell) -> RunMode:
            return RunMode(always_warm=True, has_failed_cold=cell in failed)

        self._record(runs, "Repeating the runs", mode_of)
        return bool(runs)

    def run_aside(
        self, runs: Sequence[tuple[PlannedCell, RunMode]], label: str, alone: bool = False
    ) -> dict[tuple[PlannedCell, RunMode], Attempt]:
        """Do the first run of these cells again in other modes, and keep that out of the ledger.

        A run that could not take place is left out. With `alone`, one runs at a time.
        """
        aside = SideResults()
        planned = [(cell, 0, mode) for cell, mode in runs]
        self._interruptibly(lambda: self._run(planned, label, aside, alone))
        self._refusals |= aside.refusals
        return dict(aside.attempts)

    def refusal_of(self, cell: PlannedCell) -> Unavailable | None:
        """Why a run aside of this cell could not take place, if one could not."""
        return self._refusals.get(cell)

    def script_of(self, cell: PlannedCell) -> Script:
        """A cell's script, with any further files that its runs have turned out to need."""
        return self._files.script_of(cell)

    def _record(
        self,
        runs: Sequence[NumberedRun],
        label: str,
        mode_of: Callable[[PlannedCell], RunMode] = lambda _: PLAIN,
    ) -> None:
        def run_batch(batch: Sequence[NumberedRun]) -> None:
            self._run([(cell, number, mode_of(cell)) for cell, number in batch], label, self.ledger)

        if runs:
            self._interruptibly(lambda: self._files.run(runs, run_batch))

    def _interruptibly(self, work: Callable[[], None]) -> None:
        """Do the work in another thread, so that nothing it waits for can delay a stop."""
        if self.monitor.stopped:
            return
        future = DaemonPool(1).submit(work)
        try:
            with suppress(Interrupted):
                while not wait([future], timeout=0.05).done:
                    self.monitor.pause()
                future.result()
        except BaseException:
            self.monitor.stop()
            raise
        finally:
            if self.monitor.stopped and self._scheduler:
                self._scheduler.abort()
                self.host().provisioner.wait_until_idle(1)

    def _run(
        self, runs: Sequence[WantedRun], label: str, sink: ResultSink, alone: bool = False
    ) -> None:
        if not runs:
            return
        recorder = Recorder(self.host, sink)
        pending = list(self._uncached(_batched(runs), recorder))
        logger.info("%s: %d of %d runs are left to do", label, len(pending), len(runs))
        if not pending:
            return
        self._scheduler = self._scheduler or Scheduler(self.host(), self._pool)
        is_open_ended = any(target_of(task.script).has_many_rows for task in pending)
        total = None if is_open_ended else len(pending)
        with self.monitor.activity(label, total, "runs") as recorder.advance:
            try:
                pending = self._within_disk_budget(pending, recorder)
                self._scheduler.run(pending, recorder, alone)
            except Unavailable as problem:  # the engine went away before any task was handed out
                for task in pending:
                    recorder.refused(task, problem)

    def _within_disk_budget(self, tasks: list[Task], recorder: Recorder) -> list[Task]:
        """Reserve disk for the builds. If they do not fit, refuse the tasks that need one."""
        host, layers = self.host(), {task.layer.key: task.layer for task in tasks}
        try:
            host.announce(layers.values())
        except Unavailable as problem:
            unbuilt = {key for key, layer in layers.items() if host.space.missing(layer)}
            self.monitor.note(f"Nothing will be built. {problem}")
            for task in (task for task in tasks if task.layer.key in unbuilt):
                recorder.refused(task, problem)
            return [task for task in tasks if task.layer.key not in unbuilt]
        return tasks

    def _uncached(self, runs: Iterable[WantedRun], recorder: Recorder) -> Iterator[Task]:
        """Record what the cache has and what cannot run here, and give the rest as tasks."""
        with suppress(Unavailable):  # if the engine is gone, each cell will say so
            self.host().runtime.clear_leftovers()
        for cell, number, mode in runs:
            self.monitor.pause()
            try:
                if cell.obstacle:  # which holds on every host
                    raise cell.obstacle.with_traceback(None)
                host = self.host()
                task = Task.on(host, cell, number, self._files.script_of(cell), mode)
            except Unavailable as problem:
                recorder.refuse((cell, number, mode), problem)
                continue
            attempt = None if self.options.fresh else AttemptCache(host.cache).load(task.key(host))
            if attempt and _can_be_reused(attempt, task, host):
                logger.debug("%s on %s is cached", cell.script.name, cell.environment.column)
                target_of(task.script).record(task, attempt, recorder, cached=True)
            else:
                yield task


def _can_be_reused(attempt: Attempt, task: Task, host: Host) -> bool:
    has_same_neighbours = set(attempt.evidence.looked_for) <= set(task.script.neighbours)
    return has_same_neighbours and target_of(task.script).can_reuse(attempt, host)


def _batched(runs: Iterable[WantedRun]) -> Iterator[WantedRun]:
    for target, own in grouped(runs, lambda run: target_of(run[0].script)).items():
        yield from target.batched(own)


class _FileSupplier:
    """Reruns cells with more files, and remembers which files each cell needed."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._folders = ledger, Folders()
        self._with_files = cache(with_missed_files)  # each cell is likely to miss the same
        self._first: dict[Script, Script] = {}
        self._completed: dict[PlannedCell, Script] = {}

    def script_of(self, cell: PlannedCell) -> Script:
        """A cell's script, with those files. A project already has all of its own."""
        script = cell.script
        if script not in self._first and not script.is_project:
            self._first[script] = self._folders.prepared(script)
        return self._completed.get(cell) or self._first.get(script, script)

    def run(self, runs: Sequence[NumberedRun], run_batch: RunBatch) -> None:
        """Do the runs, and again those that have looked for something that they did not have."""
        run_batch(runs)
        for round_number in range(_MAX_ROUNDS):
            # A script that stops at each missing file would otherwise get them one by one.
            if not (runs := self._supply(runs, generously=round_number > 0)):
                return
            run_batch(runs)

    def _supply(self, runs: Sequence[NumberedRun], generously: bool) -> list[NumberedRun]:
        """Give cells what these runs have looked for. Returns the runs to do again."""
        lacking = {run: names for run in runs if (names := self._ledger.looked_for(*run))}
        changed = set()
        for cell, own in grouped(lacking, lambda run: run[0]).items():
            script, wanted = self.script_of(cell), {name for run in own for name in lacking[run]}
            missed = tuple(sorted(wanted.intersection(script.neighbours)))
            fuller = self._with_files(script, missed, generously)
            if (fuller.companions, fuller.left_out) != (script.companions, script.left_out):
                self._completed[cell] = self._folders.with_neighbours(fuller)
                changed.add(cell)
        return [run for run in lacking if run[0] in changed]
