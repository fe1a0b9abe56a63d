"""Sorts the passing cells of a script into groups that have the same output."""

from collections.abc import Sequence
from itertools import combinations

from paddle_matrix.axes import Column
from paddle_matrix.config.header import Tolerance
from paddle_matrix.output.comparison import Comparison, Side, compare
from paddle_matrix.results.arrays import ArrayStore
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ARRAYS, PRINTED_ARRAYS
from paddle_matrix.results.printouts import Experiment
from paddle_matrix.verdicts.case import Setting

OutputGroup = list[Cell]


class OutputGroups:
    """What the cells of one script produced.

    Attributes:
        lost: The cells whose output is not stored. They are in no group.
        groups: The cells with the same output. A cell is compared with the `leader` of each group,
            so that many small changes add up to one that shows.
        undecided: The cells that cannot be placed without the `wanted` experiments, each after the
            leader from which it seems to differ.
    """

    def __init__(self, cells: Sequence[Cell], setting: Setting, tolerance: Tolerance) -> None:
        self._tolerance = tolerance
        self.sides = {c.column: side for c in cells if (side := _side_of(c, setting))}
        self.cells = [cell for cell in cells if cell.column in self.sides]
        self.lost = [cell for cell in cells if cell.column not in self.sides]
        self.groups: list[OutputGroup] = []
        self.undecided: list[tuple[Cell, Cell]] = []
        self.wanted: dict[Column, set[Experiment]] = {}
        identical: dict[str | None, OutputGroup] = {}
        for cell in self.cells:
            identical.setdefault(cell.printed, []).append(cell)
        for group in identical.values():
            self._place(group)

    def leader(self, group: OutputGroup) -> Cell:
        """Of the cells that are identical to its first, the one with the most experiments."""
        identical = (cell for cell in group if cell.printed == group[0].printed)
        return max(identical, key=lambda cell: len(self.sides[cell.column].experiments))

    def comparison(self, before: Cell, after: Cell) -> Comparison:
        return compare(self.sides[before.column], self.sides[after.column], self._tolerance)

    def between(self, before: OutputGroup, after: OutputGroup) -> Comparison:
        return self.comparison(self.leader(before), self.leader(after))

    def changed(self) -> list[OutputGroup]:
        """The groups that surely differ from one another. Empty if no two do."""
        pair = next((p for p in combinations(self.groups, 2) if self.between(*p).changes), ())
        chosen = list(pair)
        for group in (group for group in self.groups if pair and group not in chosen):
            ordered = (sorted((group, other), key=self.groups.index) for other in chosen)
            if all(self.between(*each).changes for each in ordered):
                chosen.append(group)
        return sorted(chosen, key=self.groups.index)

    def _place(self, cells: OutputGroup) -> None:
        open_pairs = []
        for group in self.groups:
            if (found := self.between(group, cells)).is_same:
                group += cells
                return
            if found.is_open:
                open_pairs.append((self.leader(group), self.leader(cells)))
        for pair in open_pairs:
            for cell, wanted in zip(pair, self.comparison(*pair).wanted, strict=True):
                self.wanted.setdefault(cell.column, set()).update(wanted)
        if open_pairs:
            self.undecided += [(open_pairs[0][0], cell) for cell in cells]
        else:
            self.groups.append(cells)


def _side_of(cell: Cell, setting: Setting) -> Side | None:
    folder = setting.folder
    if not (folder and (runs := folder.read_printouts(cell))):
        return None
    arrays = ArrayStore(*(folder.cell_file(cell, suffix) for suffix in (PRINTED_ARRAYS, ARRAYS)))
    return Side.of(runs, arrays, setting.environments.get(cell.column), cell.dependencies)
