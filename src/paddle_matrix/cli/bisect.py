"""The command `bisect`, and what it prints."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paddle_matrix.axes import axis_named
from paddle_matrix.cli.arguments import PATH, PassingCommand, as_options, options, require_a_program
from paddle_matrix.cli.console import echo, say, say_json, say_wrapped
from paddle_matrix.progress import Monitor
from paddle_matrix.vocabulary import Outcome

if TYPE_CHECKING:
    from paddle_matrix.tools.bisect.command import Bisection


@click.command(cls=PassingCommand)
@click.argument("script", required=False)
@click.option(
    "--match", metavar="TEXT", help="Follow only a failure that holds this text or pattern."
)
@click.option("--along", metavar="NAME", help="What to search: paddle, python or a package.")
@click.option("--project", type=PATH, help="The project of a test that is given by its id.")
@options("name", "pyargs", "project", "axes", "select", "host", "runs", "strict", "as_json")
@click.pass_obj
def bisect(
    monitor: Monitor,
    /,
    script: str | None,
    project: Path | None,
    name: str | None,
    passed: dict[str, Any],
    match: str | None,
    along: str | None,
    strict: bool,
    as_json: bool,
    **given: Any,
) -> int:
    """Find the release in which a script, command or test changed.

    Searches every release on the CPU, unless --paddle or --device say otherwise. Given one
    release, it searches the versions of a package.

    \b
    Examples:
      paddle-matrix bisect bug.py --paddle '>=1.7,<2.6'
      paddle-matrix bisect bug.py --paddle ./wheels
      paddle-matrix bisect bug.py --match batch_norm_op.cc --json
      paddle-matrix bisect bug.py --paddle 3.3.1 --with 'numpy>=2'
      paddle-matrix bisect tests/test_ops.py::test_round --paddle '>=2.6'
      paddle-matrix bisect --paddle '>=2.4' -- python -m shop.train --epochs 1
    """
    from paddle_matrix.results.cell import exit_status
    from paddle_matrix.tools.bisect import command

    require_a_program(script, passed)
    found = command.bisect(
        script, as_options(given), monitor, match, along, project=project, name=name, **passed
    )
    if as_json:
        finding = found.finding.model_dump(mode="json")
        say_json(
            finding | {"changes": found.changes, "command": found.command, "wheels": found.wheels}
        )
    else:
        _show(found)
    return exit_status(found.cells, strict)


def _show(found: "Bisection") -> None:
    from paddle_matrix.cli.findings import evidence_lines
    from paddle_matrix.outcomes.signatures import describe_outcome

    for cell in found.cells:
        has_run = cell.outcome is not Outcome.NOT_RUN
        said = describe_outcome(cell.outcome, cell.failure) if has_run else cell.reason
        value = cell.column.value(axis_named(found.axis))
        say_wrapped(f"{value}: {'flaky' if cell.flaky else said}")
    finding = found.finding
    say()
    say_wrapped(f"{finding.name} ({finding.verdict}): {finding.summary}")
    for line in evidence_lines(finding):
        echo(line)
    if finding.before:
        blamed = axis_named(finding.axis or found.axis)
        title = f"{blamed.title} " if blamed.is_software else ""
        say(f"Boundary: {title}{finding.before} -> {finding.after}")
        if finding.after and finding.after in found.wheels:
            sides = (found.wheels.get(finding.before, finding.before), found.wheels[finding.after])
            say(f"Wheels:   {' -> '.join(sides)}")
    # An address and a command stay on one line each, to be copied.
    if found.changes:
        say(f"Changes:  {found.changes}")
    say(f"Repeat:   {found.command}")
