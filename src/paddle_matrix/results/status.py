"""The exit status that a set of cells stands for."""

from collections.abc import Collection, Sequence

from paddle_matrix.errors import ExitStatus, Obstacle
from paddle_matrix.results.cell import Cell


def exit_status(
    cells: Sequence[Cell], strict: bool = False, tolerate: Collection[Obstacle] = ()
) -> ExitStatus:
    """The exit status for these cells. An unexpected result outranks a cell that did not run.

    With `strict`, every cell has to be a current result that checks what its script stands for.
    An obstacle in `tolerate` excuses a cell, but never a run in which nothing ran.
    """
    if any(cell.unexpected for cell in cells):
        return ExitStatus.UNEXPECTED
    nothing_ran = bool(cells) and not any(cell.has_result and not cell.stale for cell in cells)
    has_gaps = strict and any(_is_gap(cell, tolerate) for cell in cells)
    return ExitStatus.NOT_RUN if nothing_ran or has_gaps else ExitStatus.OK


def _is_gap(cell: Cell, tolerate: Collection[Obstacle]) -> bool:
    if not cell.has_result:
        return cell.obstacle not in tolerate
    unchecked = cell.unchecked and not any(each in tolerate for each in cell.unchecked.obstacles)
    return cell.stale or bool(unchecked)
