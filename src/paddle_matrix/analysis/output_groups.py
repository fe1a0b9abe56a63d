"""Sorts the passing cells of a script into groups that have the same output."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

from paddle_matrix.analysis.printout_comparison import Comparison, Mismatch
from paddle_matrix.config.header import Tolerance
from paddle_matrix.results.arrays import load_npz
from paddle_matrix.results.folder import ARRAYS, ResultFolder
from paddle_matrix.results.model import Cell
from paddle_matrix.results.printouts import Printout


class OutputGroups:
    """What cells printed and left in `OUTPUTS`. Those with no record of it are left out."""

    def __init__(self, cells: Sequence[Cell], folder: ResultFolder, tolerance: Tolerance) -> None:
        self._folder, self._tolerance = folder, tolerance
        self._runs = {cell.column: folder.read_printouts(cell) for cell in cells}
        self.cells = [cell for cell in cells if self._runs[cell.column]]
        repeats = [self._runs[cell.column] for cell in self.cells]
        self.comparison = Comparison(repeats, tolerance)
        self.varying_outputs = {
            name
            for first, *others in repeats
            for other in others
            for name, _ in first.outputs.items() ^ other.outputs.items()
        }

    @cached_property
    def groups(self) -> list[list[Cell]]:
        """The groups of cells with equal output.

        A cell is compared with the first of each group, so that many small changes add up to one
        that shows.
        """
        groups: list[list[Cell]] = []
        by_digest: dict[str | None, list[Cell]] = {}
        for cell in self.cells:
            if cell.printed not in by_digest:
                equal = (group for group in groups if not self._differ(group[0], cell))
                by_digest[cell.printed] = next(equal, [])
            if not by_digest[cell.printed]:
                groups.append(by_digest[cell.printed])
            by_digest[cell.printed].append(cell)
        return groups

    def runs_of(self, cell: Cell) -> int:
        return len(self._runs[cell.column])

    def printout_of(self, cell: Cell) -> Printout:
        return self._runs[cell.column][0]

    def mismatches(self, before: Cell, after: Cell) -> Iterator[Mismatch]:
        return self.comparison.mismatches(self.printout_of(before), self.printout_of(after))

    def _differ(self, before: Cell, after: Cell) -> bool:
        return any(chain(self.mismatches(before, after), self._moved_outputs(before, after)))

    def _moved_outputs(self, before: Cell, after: Cell) -> Iterator[bool]:
        """Yield whether each entry of `OUTPUTS` differs, of those that repeat and are not equal."""
        ours, theirs = self.printout_of(before).outputs, self.printout_of(after).outputs
        names = {name for name, _ in ours.items() ^ theirs.items()} - self.varying_outputs
        yield from (name not in ours or name not in theirs for name in names)
        paths = [self._folder.cell_file(cell, ARRAYS) for cell in (before, after) if names]
        arrays = [found for path in paths if path and (found := load_npz(path))]
        if len(arrays) == 2:
            from paddle_matrix.analysis.numbers import compare  # NumPy is slow to import

            for name in names.intersection(*arrays):
                yield compare(arrays[0][name], arrays[1][name], self._tolerance) is not None
