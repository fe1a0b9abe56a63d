"""The exit status that a set of cells stands for."""

from collections.abc import Collection, Sequence

from paddle_matrix.errors import ExitStatus, Obstacle
from paddle_matrix.results.model import Cell


def exit_status(
    cells: Sequence[Cell], strict: bool = False, tolerate: Collection[Obstacle] = ()
) -> ExitStatus:
    """The exit status for these cells. An unexpected result outranks a cell that did not run.

    A cell that met one of the obstacles in `tolerate` does not count.
    """
    if any(cell.unexpected for cell in cells):
        return ExitStatus.UNEXPECTED
    unrun = [not cell.has_result for cell in cells if cell.obstacle not in tolerate]
    return ExitStatus.NOT_RUN if any(unrun) and (strict or all(unrun)) else ExitStatus.OK
