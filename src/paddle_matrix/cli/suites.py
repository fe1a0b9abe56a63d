"""The command `test`."""

from pathlib import Path
from typing import Any

import click

from paddle_matrix.cli.arguments import (
    AXES,
    HOST,
    PATH,
    RUNNING,
    SUITE,
    SUITE_LISTS,
    PytestCommand,
    options,
)
from paddle_matrix.cli.running import as_options
from paddle_matrix.errors import Obstacle
from paddle_matrix.progress import Monitor


@click.command(cls=PytestCommand)
@click.argument("project", type=PATH, required=False)
@options(*SUITE, *AXES, *HOST, *(name for name in RUNNING if name != "isolate"))
@options("strict", "tolerate")
@click.pass_obj
def test(
    monitor: Monitor,
    /,
    project: Path | None,
    strict: bool,
    tolerate: tuple[Obstacle, ...],
    **given: Any,
) -> int:
    """Run a pytest suite, and say which tests break on which release.

    PROJECT is a folder or a source archive. By default it is each of the suites of matrix.yaml, or
    else the current folder. --timeout applies to each test.

    \b
    Examples:
      paddle-matrix test --paddle 2.6,3.3
      paddle-matrix test ../mylib --extra vision -- tests/unit -m 'not slow'
      paddle-matrix test --with mylib --pyargs mylib
    """
    from paddle_matrix.cli.statuses import finish
    from paddle_matrix.cli.summaries import show_run
    from paddle_matrix.commands import run as command

    lists = {name: given.pop(name) for name in SUITE_LISTS}
    finished = command.test(project, as_options(given), monitor, **lists)
    show_run(finished, given["out"], monitor)
    return finish(finished.cells, strict, tolerate)


COMMANDS = (test,)
