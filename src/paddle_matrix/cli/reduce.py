"""The command `reduce`, and what it prints."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paddle_matrix.cli.arguments import PATH, as_options, options, seconds
from paddle_matrix.cli.console import say, say_json, say_wrapped
from paddle_matrix.cli.help import Command
from paddle_matrix.errors import ExitStatus, Interrupted
from paddle_matrix.progress import Monitor
from paddle_matrix.text import counted

if TYPE_CHECKING:
    from paddle_matrix.results.tool_answers import Reduction


@click.command(cls=Command)
@click.argument("script", type=PATH)
@click.option(
    "--control",
    metavar="RELEASE",
    help="A release without the bug. The short script has to stay free of the bug there.  "
    "[default: for a failed assertion, one whose image is already built]",
)
@click.option(
    "--budget",
    type=seconds,
    default="10m",
    metavar="TIME",
    show_default=True,
    help="How long to search. The shortest script so far is then the result.",
)
@options("axes", "select", "host", "runs", "as_json", without=["no_controls", "isolate"])
@click.pass_obj
def reduce(
    monitor: Monitor,
    /,
    script: Path,
    control: str | None,
    budget: float,
    as_json: bool,
    **given: Any,
) -> int:
    """Shorten a script to the few lines that fail in the same way.

    The script itself is never changed. A line with the comment `# keep` stays. Ctrl-C leaves the
    shortest script so far.

    \b
    Examples:
      paddle-matrix reduce train.py --paddle 1.7.2
      paddle-matrix reduce train.py --paddle 3.3.1 --control 2.6.2
      paddle-matrix reduce issue.md --paddle 3.3.1 --budget 2m --json
    """
    from paddle_matrix.results.cell import exit_status
    from paddle_matrix.tools.reduce import command

    try:
        found = command.reduce(script, as_options(given), monitor, control, budget)
    except Interrupted:
        monitor.note("Interrupted before the search began, so no script was written.")
        raise
    if as_json:
        say_json(found.model_dump(mode="json"))
    else:
        _show(found)
    return ExitStatus.NOT_RUN if found.stopped_by == "environment" else exit_status(found.cells)


def _show(found: "Reduction") -> None:
    say(found.text)
    effort = f"{counted(found.runs, 'run')} and {found.seconds:.0f} s"
    say(f"{found.original_lines} lines became {found.lines}, in {effort}: {found.script}", "green")
    for note in found.notes:
        say_wrapped(note)
