"""The command `diff`, and what it prints."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paddle_matrix.cli.arguments import PATH, PassingCommand, as_options, options, require_a_program
from paddle_matrix.cli.console import say, say_json
from paddle_matrix.progress import Monitor

if TYPE_CHECKING:
    from paddle_matrix.results.tool_answers import Diff, TracedValue

_COLOURS = {"differs": "red", "none-found": "green", "unknown": "yellow"}
_KINDS = {"none": "None", "layer": "a Layer", "variable": "a variable of a static graph"}


@click.command(cls=PassingCommand)
@click.argument("script", type=PATH, required=False)
@options("name", "project", "axes", "select", "host", "runs", "as_json", without=["no_controls"])
@click.pass_obj
def diff(
    monitor: Monitor,
    /,
    script: Path | None,
    name: str | None,
    passed: dict[str, Any],
    as_json: bool,
    **given: Any,
) -> int:
    """Find the first value that differs between two environments.

    The options must ask for exactly two environments, such as two releases. They run on the CPU,
    unless --device says otherwise.

    \b
    Examples:
      paddle-matrix diff bug.py --paddle 2.6.2,3.3.1
      paddle-matrix diff bug.py --paddle 3.3.1 --python 3.10,3.12
      paddle-matrix diff bug.py --paddle 2.6.2 --device cpu,gpu --json
      paddle-matrix diff train.py --paddle 2.6.2,3.3.1 --data data -- --epochs 1
    """
    from paddle_matrix.results.cell import exit_status
    from paddle_matrix.tools.diff import command

    require_a_program(script, passed)
    found = command.diff(script, as_options(given), monitor, name=name, **passed)
    if as_json:
        say_json(found.diff.model_dump(mode="json"))
    else:
        _show(found.diff)
    return exit_status(found.cells, strict=True)  # with one side missing, nothing was compared


def _show(diff: "Diff") -> None:
    say(diff.summary, _COLOURS[diff.answer])
    if diff.code:
        place = f"cell {diff.cell.number}, line {diff.cell.line}" if diff.cell else diff.line
        say(f"  {place} | {diff.code}")
    if diff.change:
        say(f"  {diff.change}")
    for side in diff.sides:
        say(f"\n{side.environment}: {side.outcome}")
        for value in side.inputs:
            say(f"  input  {_describe(value)}")
        if side.value:
            say(f"  value  {_describe(side.value)}")
    if diff.notes:
        say("\n" + "\n".join(diff.notes))


def _describe(value: "TracedValue") -> str:
    """`axis: 1`, or `tensor float32 [2]: [0.5, 1.5]`."""
    layout = value.dtype and f"{value.kind} {value.dtype} {list(value.shape or ())}"
    return ": ".join(filter(None, (value.name, layout or _KINDS.get(value.kind), value.text)))
