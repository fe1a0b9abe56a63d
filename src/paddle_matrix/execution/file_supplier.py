"""Runs a failed cell again with more of the files beside its script, where that may help."""

from collections.abc import Callable, Sequence

from paddle_matrix.analysis.signatures import Signature
from paddle_matrix.execution.ledger import Ledger
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.results.model import Cell
from paddle_matrix.targets.missed_files import with_missed_files, with_nearby_data
from paddle_matrix.targets.scripts import Script
from paddle_matrix.vocabulary import Outcome

NumberedRun = tuple[PlannedCell, int]
RunBatch = Callable[[Sequence[NumberedRun]], None]  # which leaves its results in the ledger


class FileSupplier:
    """Reruns failed cells with more files, and remembers which files each cell needed."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._scripts: dict[PlannedCell, Script] = {}

    def script_of(self, cell: PlannedCell) -> Script:
        """A cell's script, with those files."""
        return self._scripts.get(cell, cell.script)

    def run(self, runs: Sequence[NumberedRun], run_batch: RunBatch) -> None:
        """Do the runs, and again those that may have failed for want of a file."""
        run_batch(runs)
        # A suite already has all the files of its project.
        again = runs = [run for run in runs if not run[0].script.is_suite]
        for everything in (False, True):  # first the files that the log names, then the folder
            again = self._supply_missed_files(again, everything)
            run_batch(again)
        # Only first runs are retried on a guess. Retrying repeats would hide a flaky failure.
        helped = self._try_nearby_data([cell for cell, number in runs if number == 0], run_batch)
        run_batch([(cell, number) for cell, number in runs if number and cell in helped])

    def _supply_missed_files(
        self, runs: Sequence[NumberedRun], everything: bool
    ) -> list[NumberedRun]:
        """Give cells the files that their logs say are missing. Returns the runs to do again."""
        again, supplied = [], {}
        for cell, number in runs:
            log = self._ledger.log_of_failure(cell, number)
            if log is not None and (
                fuller := with_missed_files(self.script_of(cell), log, everything)
            ):
                supplied[cell] = fuller
                again.append((cell, number))
        self._scripts |= supplied
        return again

    def _try_nearby_data(
        self, cells: Sequence[PlannedCell], run_batch: RunBatch
    ) -> set[PlannedCell]:
        """Retry failed first runs with nearby data files. Returns the cells that this changed."""
        earlier: dict[PlannedCell, tuple[Script, Cell]] = {}
        for cell in cells:
            script, first = self.script_of(cell), self._ledger.run(cell, 0)
            may_help = first and first.outcome in (Outcome.ERROR, Outcome.WRONG_RESULT)
            if first and may_help and (fuller := with_nearby_data(script)):
                earlier[cell], self._scripts[cell] = (script, first), fuller
        run_batch([(cell, 0) for cell in earlier])
        helped = set()
        for cell, (script, first) in earlier.items():
            second = self._ledger.run(cell, 0) or first
            if second.outcome is Outcome.NOT_RUN or Signature.of(first).matches(second):
                self._scripts[cell] = script
                self._ledger.put(cell, 0, first)
            else:
                helped.add(cell)
        return helped
