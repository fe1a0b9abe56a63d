"""Runs a cell again with the files beside its script that it has looked for."""

from collections.abc import Callable, Sequence
from functools import cache

from paddle_matrix.execution.ledger import Ledger
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.scripts.missed_files import Folders, with_missed_files
from paddle_matrix.scripts.script import Script

NumberedRun = tuple[PlannedCell, int]
RunBatch = Callable[[Sequence[NumberedRun]], None]  # which leaves its results in the ledger

_MAX_ROUNDS = 8  # a run that still lacks something after these stays `not-run`


class FileSupplier:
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
        wanted: dict[PlannedCell, set[str]] = {}
        for (cell, _), names in lacking.items():
            wanted.setdefault(cell, set()).update(names)
        changed = set()
        for cell, own in wanted.items():
            script = self.script_of(cell)
            missed = tuple(sorted(own.intersection(script.neighbours)))
            fuller = self._with_files(script, missed, generously)
            if (fuller.companions, fuller.left_out) != (script.companions, script.left_out):
                self._completed[cell] = self._folders.with_neighbours(fuller)
                changed.add(cell)
        return [run for run in lacking if run[0] in changed]
