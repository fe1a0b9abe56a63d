"""Ends a command that has results: gives its exit status, and tells CI what did not run."""

from collections.abc import Collection, Sequence

from paddle_matrix.ci.annotations import annotations, is_in_github_actions
from paddle_matrix.ci.unrun import Gap, idle_results, unrun_cells
from paddle_matrix.cli.console import echo, say_wrapped
from paddle_matrix.errors import ExitStatus, Obstacle
from paddle_matrix.results.model import Cell
from paddle_matrix.results.status import exit_status


def finish(
    cells: Sequence[Cell],
    strict: bool,
    tolerate: Collection[Obstacle],
    unused: Sequence[Gap] = (),
) -> ExitStatus:
    """`unused` is what was asked for, and has no cell."""
    idle = list(idle_results(cells, tolerate))
    for gap in [*unused, *idle] if strict else ():
        say_wrapped(str(gap), colour="yellow")
    status = exit_status(cells, strict, tolerate)
    if strict and status is ExitStatus.OK and any(gap.fails_despite(tolerate) for gap in unused):
        status = ExitStatus.NOT_RUN
    if is_in_github_actions():
        gaps = [*unrun_cells(cells), *unused, *idle]
        is_fatal = strict or status is ExitStatus.NOT_RUN
        errors = [gap for gap in gaps if is_fatal and gap.fails_despite(tolerate)]
        warnings = [gap for gap in gaps if gap not in errors]
        for line in (*annotations("error", errors), *annotations("warning", warnings)):
            echo(line)
    return status
