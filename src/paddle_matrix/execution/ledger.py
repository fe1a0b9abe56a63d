"""Collects the results of a command in memory, and their logs in a staging folder."""

import datetime
import hashlib
import logging
import shutil
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path

from paddle_matrix.axes import Column
from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.errors import BrokenWheel, Unavailable
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.host import Host
from paddle_matrix.execution.target import Task, judged, target_of, unrun_cell
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.packages import Wheels
from paddle_matrix.results.arrays import archived, members_of
from paddle_matrix.results.cell import Cell, Wheel
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.folder import (
    ARRAYS,
    EVIDENCE,
    LOG,
    PRINTED,
    PRINTED_ARRAYS,
    ResultFolder,
)
from paddle_matrix.results.merge import joined_runs
from paddle_matrix.results.model import EnvironmentInfo
from paddle_matrix.results.printouts import MAX_RUNS, NOTHING_PRINTED, Experiment, Printout
from paddle_matrix.runtimes.base import owner_is_dead, owner_mark
from paddle_matrix.scripts.missed_files import further_files
from paddle_matrix.storage import describe_os_error, write_file
from paddle_matrix.vocabulary import STAGING, Outcome

logger = logging.getLogger(__name__)


class Ledger:
    """The runs of each cell so far, until the command merges them into the output folder.

    Any thread may call it. `discard_files` deletes the staging folder.
    """

    def __init__(self, out: Path) -> None:
        for leftover in out.glob(f"{STAGING}*"):
            if owner_is_dead(leftover.name.split("-")[1]):
                shutil.rmtree(leftover, ignore_errors=True)
        staging = out / f"{STAGING}{owner_mark()}-{id(self):x}"
        staging.mkdir(parents=True)
        self.folder = ResultFolder(staging)
        self._runs: dict[PlannedCell, dict[int, Cell]] = {}
        self._checked: dict[Column, EnvironmentInfo] = {}
        self._looked_for: dict[tuple[PlannedCell, int], tuple[str, ...]] = {}
        self._experiments: dict[PlannedCell, dict[Experiment, Printout]] = {}
        self._lock = threading.Lock()
        self._staged_count = 0
        self._is_open = True

    def discard_files(self) -> None:
        with self._lock:
            self._is_open = False
        shutil.rmtree(self.folder.path, ignore_errors=True)

    def expect(self, planned: PlannedCell) -> None:
        """Add a cell that has not run yet. It counts as interrupted until it has."""
        with self._lock:
            self._runs.setdefault(planned, {})

    def refuse(self, planned: PlannedCell, number: int, problem: Unavailable) -> None:
        """Record that one run of a cell could not take place."""
        name, column = planned.script.name, planned.environment.column
        logger.info("%s is not run on %s: %s", name, column, problem)
        cell = unrun_cell(planned, str(problem)).revised(obstacle=problem.obstacle, finished=_now())
        if isinstance(problem, BrokenWheel):
            cell = cell.revised(wheel_fault=problem.fault)
        with self._lock:
            self._runs[planned][number] = cell

    def forget(self, planned: PlannedCell) -> None:
        with self._lock:
            del self._runs[planned]

    def move(self, planned: PlannedCell, other: PlannedCell) -> None:
        """Remove a cell, and give its runs to the `other`."""
        with self._lock:
            self._runs.setdefault(other, {}).update(self._runs.pop(planned))

    def add_timing(self, planned: PlannedCell, rival: Column, seconds: float | None) -> None:
        """Record the time of a run that alternated with runs in `rival`. None if it failed."""
        with self._lock:
            runs = self._runs[planned]
            number = min(n for n, run in runs.items() if run.outcome is not Outcome.NOT_RUN)
            known = runs[number].timings
            timings = FrozenMap({**known, rival.id: (*known.get(rival.id, ()), seconds)})
            runs[number] = runs[number].revised(timings=timings)

    def add_experiment(
        self, planned: PlannedCell, experiment: Experiment, attempt: Attempt
    ) -> None:
        """Keep what an experiment produced beside the output of a cell that has passed."""
        attempt = attempt.masked(planned.environment.secrets.mask)
        has_failed = not attempt.has_ended_well
        printout = NOTHING_PRINTED if has_failed else attempt.printout
        with self._lock:
            own = self._experiments.setdefault(planned, {})
            own[experiment] = printout.of(experiment, has_failed)
            runs = self._runs[planned]
            runs |= {number: run.revised(experiments=len(own)) for number, run in runs.items()}
            self._gather_printouts(planned, None if has_failed else attempt.printed_arrays)

    def experiments_of(self, planned: PlannedCell) -> set[Experiment]:
        with self._lock:
            return set(self._experiments.get(planned, ()))

    def add_note(self, planned: PlannedCell, note: str) -> None:
        """Add a note to each run of a cell that has none like it."""
        self.revise(planned, lambda run: run.revised(notes=(*dict.fromkeys([*run.notes, note]),)))

    def revise(self, planned: PlannedCell, revision: Callable[[Cell], Cell | None]) -> None:
        """Replace each run of a cell by its revision. One for which that is None is dropped."""
        with self._lock:
            runs = {number: revision(run) for number, run in self._runs[planned].items()}
            self._runs[planned] = {number: run for number, run in runs.items() if run}

    def run(self, planned: PlannedCell, number: int) -> Cell | None:
        """One run of a cell, if it has been recorded."""
        with self._lock:
            return self._runs[planned].get(number)

    def record(self, task: Task, attempt: Attempt, host: Host, cached: bool) -> Cell:
        """Classify an attempt, stage its files, and keep it as one run of its cell."""
        planned, conditions = task.cell, host.conditions(task.script)
        target = target_of(task.script)
        attempt = replace(attempt, evidence=attempt.evidence.revised(left_out=task.script.left_out))
        cell, looked_for = judged(planned, attempt), attempt.evidence.looked_for
        attempt = attempt.masked(planned.environment.secrets.mask)
        try:
            log = self._stage(attempt) if target.keeps_files(cell, attempt) else None
        except OSError as error:
            log, lost = None, f"The log could not be stored. {describe_os_error(error)}"
            cell = cell.revised(notes=(*cell.notes, lost))
        cell = cell.revised(
            cached=cached,
            conditions=conditions,
            no_adapt=conditions.no_adapt,
            timeout=attempt.evidence.timeout,
            memory=attempt.evidence.memory,
            gpu=task.card_model,
            log=log,
            outputs=attempt.arrays and hashlib.sha256(attempt.arrays).hexdigest()[:20],
            dependencies=_as_wheels(host.extras(planned.environment, [planned.script])),
            further_files=FrozenMap(further_files(task.script, planned.script)),
            uncalled=planned.script.uncalled[:5] if planned.script.is_idle else (),
            script_digest=planned.script.digest,
            finished=_now(),
            **target.own_fields(attempt),
        )
        with self._lock:
            self._runs[planned][task.number] = cell
            if task.script.neighbours or self._looked_for:
                self._looked_for[planned, task.number] = looked_for
            if task.number < MAX_RUNS and cell.printed:
                self._gather_printouts(planned)
            if cell.column not in self._checked or not planned.script.header.dependencies:
                self._checked[cell.column] = _observed_environment(task, attempt, host)
        return cell

    def looked_for(self, planned: PlannedCell, number: int) -> tuple[str, ...]:
        """The files beside its script that a run has looked for in vain."""
        with self._lock:
            return self._looked_for.get((planned, number), ())

    def failures_of(self, planned: PlannedCell) -> list[Failure]:
        """The failure of each run of a cell that had one."""
        with self._lock:
            return [run.failure for run in self._runs[planned].values() if run.failure]

    def runs_of(self, planned: PlannedCell) -> int:
        """How many runs of a cell have been recorded."""
        with self._lock:
            return len(self._runs[planned])

    def cell(self, planned: PlannedCell) -> Cell:
        """All the runs of a cell, combined into the one `Cell` that is stored."""
        with self._lock:
            return _combined(planned, self._runs[planned])

    def cells(self, controls: bool = False) -> dict[PlannedCell, Cell]:
        """The cells that were asked for, or else the control runs."""
        with self._lock:
            runs = (pair for pair in self._runs.items() if pair[0].is_control == controls)
            return {planned: _combined(planned, numbered) for planned, numbered in runs}

    def environments(self, cells: Iterable[PlannedCell]) -> tuple[EnvironmentInfo, ...]:
        """What is known of the environments of these cells."""
        with self._lock:
            planned = dict.fromkeys(cell.environment for cell in cells)
            return tuple(self._checked.get(e.column) or environment_info(e) for e in planned)

    def _gather_printouts(self, planned: PlannedCell, arrays: bytes | None = None) -> None:
        """Put the printouts of all runs that passed beside the log of the first, which is kept.

        Those of the experiments follow them, and `arrays` join the first run's.
        """
        runs = (run for _, run in sorted(self._runs[planned].items()))
        passed = [run for run in runs if run.outcome is Outcome.PASS][:MAX_RUNS]
        experiments = [run for _, run in sorted(self._experiments.get(planned, {}).items())]
        if not (self._is_open and passed and passed[0].log and (passed[1:] or experiments)):
            return
        own = [first for run in passed for first in self.folder.read_printouts(run)[:1]]
        stem = self.folder.path / passed[0].log
        with suppress(OSError):  # then a difference is not confirmed
            if arrays:
                stored = self.folder.cell_file(passed[0], PRINTED_ARRAYS)
                members = chain(members_of(stored) if stored else (), members_of(arrays))
                write_file(stem.with_suffix(PRINTED_ARRAYS), archived(members) or b"")
            write_file(stem.with_suffix(PRINTED), b"".join(map(_as_line, [*own, *experiments])))

    def _stage(self, attempt: Attempt) -> str:
        """Write an attempt's files into the staging folder, and give the name of its log."""
        with self._lock:
            self._staged_count += 1
            stem = self.folder.path / str(self._staged_count)
            contents = {
                LOG: attempt.log,
                EVIDENCE: attempt.evidence.model_dump_json(indent=1).encode(),
                ARRAYS: attempt.arrays,
                PRINTED: None if attempt.printout.is_empty else _as_line(attempt.printout),
                PRINTED_ARRAYS: attempt.printed_arrays,
            }
            for suffix, content in contents.items():
                if content is not None and self._is_open:
                    write_file(stem.with_suffix(suffix), content)  # which leaves no half file
        return f"{stem.name}{LOG}"


def environment_info(environment: Environment) -> EnvironmentInfo:
    """What is known of an environment before anything has run in it."""
    build = environment.build
    return EnvironmentInfo(
        **environment.column.record,
        build=str(build),
        kind=build.kind,
        given_as=build.given_as,
        sha256=build.own_hash,
        requested=environment.changes,
        packages=tuple(map(Wheel.of, environment.packages)),
        instead_of=environment.instead_of.id if environment.instead_of else None,
    )


def _observed_environment(task: Task, attempt: Attempt, host: Host) -> EnvironmentInfo:
    """A task's environment, with the facts that are known only after a run."""
    return environment_info(task.cell.environment).revised(
        runtime=host.runtime.name,
        key=task.layer.key,
        cut_libraries=FrozenMap(task.layer.cut_libraries),
        self_check=attempt.self_check,
    )


@lru_cache(maxsize=256)
def _as_wheels(files: Wheels) -> tuple[Wheel, ...]:
    return tuple(map(Wheel.of, files))


def _as_line(printout: Printout) -> bytes:
    return printout.model_dump_json(exclude_defaults=True).encode() + b"\n"


def _combined(planned: PlannedCell, runs: dict[int, Cell]) -> Cell:
    """One cell for all its runs."""
    ordered = [runs[number] for number in sorted(runs)]
    ran = [cell for cell in ordered if cell.outcome is not Outcome.NOT_RUN]
    if not ran:
        interrupted = "The run was interrupted before it got this far. Run again to resume."
        return ordered[0] if ordered else unrun_cell(planned, interrupted)
    own = [cell for cell in ran if not cell.inherited_from]
    return joined_runs(own) if own else ran[0]  # an inherited result has no run of its own


def _now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)
