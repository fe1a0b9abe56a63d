"""Ends a command that has results: gives its exit status, and tells CI what did not run."""

from collections.abc import Collection, Sequence

from paddle_matrix.ci.annotations import annotations, is_in_github_actions
from paddle_matrix.ci.gaps import Gap, unrun_cells
from paddle_matrix.cli.console import echo
from paddle_matrix.cli.layout import paragraph
from paddle_matrix.errors import ExitStatus, Obstacle
from paddle_matrix.results.model import Cell
from paddle_matrix.results.status import exit_status


def finish(
    cells: Sequence[Cell],
    strict: bool,
    tolerate: Collection[Obstacle],
    unplanned: Sequence[Gap] = (),
) -> ExitStatus:
    """`unplanned` are the values for which `--strict-axes` has found no cell."""
    for gap in unplanned:
        echo("\n".join(paragraph(f"{gap.title}. {gap.explanation}", colour="yellow")))
    status = exit_status(cells, strict, tolerate)
    if status is ExitStatus.OK and any(gap.obstacle not in tolerate for gap in unplanned):
        status = ExitStatus.NOT_RUN
    if is_in_github_actions():
        gaps = [*unplanned, *unrun_cells(cells)]
        is_fatal = strict or status is ExitStatus.NOT_RUN
        errors = [gap for gap in gaps if is_fatal and gap.obstacle not in tolerate]
        warnings = [gap for gap in gaps if gap not in errors]
        for line in (*annotations("error", errors), *annotations("warning", warnings)):
            echo(line)
    return status
