"""Drops the stored rows of a subject that a later run has taken the place of."""

from collections.abc import Sequence

from paddle_matrix.grouping import grouped
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.merge import NEVER
from paddle_matrix.results.model import Results

_ROW = ("saved_on", "file", "loader")


def without_replaced_rows(results: Results) -> Results:
    """Which rows there are depends on what is saved, so no new cell need replace an old one."""
    subjects = {script.name for script in results.scripts if script.compat}
    if not subjects:
        return results
    own = grouped((c for c in results.cells if c.described_as in subjects), lambda c: c.scenario)
    gone = {(cell.name, cell.column) for cells in own.values() for cell in _replaced(cells)}
    cells = tuple(cell for cell in results.cells if (cell.name, cell.column) not in gone)
    return results.revised(cells=cells)


def _replaced(cells: Sequence[Cell]) -> list[Cell]:
    current = [cell for cell in cells if not cell.stale]
    has_run_again = any(cell.has_result for cell in current)
    by_column = grouped((cell for cell in current if cell.pair), lambda cell: cell.column)

    def is_replaced(cell: Cell) -> bool:
        if cell.stale or cell.has_result or cell.saves:
            return cell.stale and has_run_again
        return any(_takes_place_of(other, cell) for other in by_column.get(cell.column, ()))

    return list(filter(is_replaced, cells))


def _takes_place_of(other: Cell, unrun: Cell) -> bool:
    """A cell that has not run may stand for a whole subject, a set of files, or one model."""
    assert other.pair
    if not unrun.pair:
        return True
    is_later = (other.finished or NEVER) > (unrun.finished or NEVER)
    asked = {key: value for key, value in unrun.pair if key in _ROW and value is not None}
    is_part_of_it = all(getattr(other.pair, key) == value for key, value in asked.items())
    return is_later and is_part_of_it
