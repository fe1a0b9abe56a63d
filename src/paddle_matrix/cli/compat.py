"""The command `compat`, and what the terminal shows of saved files."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paddle_matrix.cli.arguments import PATH, as_options, options
from paddle_matrix.cli.console import WIDTH, paint, paragraph, say_json
from paddle_matrix.cli.help import Command
from paddle_matrix.errors import ExitStatus, Obstacle
from paddle_matrix.progress import Monitor
from paddle_matrix.text import counted
from paddle_matrix.vocabulary import REPORT

if TYPE_CHECKING:
    from paddle_matrix.inputs.compat.showing.view import CompatView, Table

_COLOURS = {"same": "green", "differs": "red", "fails": "red", "not-run": "yellow"}
_COLOURS |= {"yes": "green", "no": "red", "with-a-remedy": "yellow", "unknown": "yellow"}
_PROBLEMS_SHOWN, _NOTES_SHOWN, _ROWS_SHOWN = 8, 6, 12
_GAP = 2


@click.command(cls=Command)
@click.argument("paths", nargs=-1, type=PATH)
@options("save", "load", "inputs", "name", "select", "project", "axes", "host")
@options("runs", "expect_same", "update_expectations", without=["no_controls"])
@options("as_json", "strict", "tolerate")
@click.pass_obj
def compat(
    monitor: Monitor,
    /,
    paths: tuple[Path, ...],
    as_json: bool,
    strict: bool,
    tolerate: tuple[Obstacle, ...],
    **given: Any,
) -> int:
    """Say whether saved models load on other releases, with the same numbers.

    PATHS are checkpoints, exported models or their folders. --save makes such files on each release
    instead. Each is loaded on each release, by --load or else in all of Paddle's own ways, and only
    in a container. Options such as --with and --env apply to the loading side, which is the CPU
    unless --device says otherwise.

    \b
    Examples:
      paddle-matrix compat output/inference --paddle 2.6,3.3
      paddle-matrix compat model.json --inputs batch.npz --expect-same
      paddle-matrix compat --save export.py --paddle 2.4,2.6,3.0,3.3
      paddle-matrix compat --save 'python train.py -e 1' --load predict.py
    """
    from paddle_matrix.cli.summaries import finish, show_run
    from paddle_matrix.commands import compat as command
    from paddle_matrix.results.cell import exit_status

    own = ("save", "load", "inputs", "expect_same", "name", "extras", "groups", "requirements")
    asked = {name: given.pop(name) for name in own}
    found = command.compat(paths, as_options(given), monitor, **asked)
    strict = strict or asked["expect_same"]
    if as_json:
        said = {"upgrade": found.upgrade, "go_back": found.go_back}
        answers = {key: {"answer": s.word, "sentence": s.answer} for key, s in said.items()}
        say_json(answers | {"pairs": [pair.model_dump(mode="json") for pair in found.pairs]})
        status = exit_status(found.run.cells, strict, tolerate)
    else:
        show_run(found.run, given["out"], monitor)
        status = finish(found.run.cells, strict, tolerate)
    has_answer = any(pair.answer != "not-run" for pair in found.pairs)
    return status if status or has_answer else ExitStatus.NOT_RUN


def compat_lines(view: "CompatView", is_alone: bool = True) -> Iterator[str]:
    """The grids, what goes wrong and why, and last the two answers."""
    if not is_alone:
        yield from (*paragraph(f"== {view.script.scenario} =="), "")
    for table in (*view.grids, *filter(None, [view.usage])):
        yield from _table_lines(table)
        yield ""
    for problem in view.problems[:_PROBLEMS_SHOWN]:
        yield from paragraph(problem.heading, colour=_COLOURS[problem.answer])
        yield from (text for line in problem.lines for text in paragraph(line, indent=4))
        yield ""
    if more := len(view.problems[_PROBLEMS_SHOWN:]):
        yield f"And {counted(more, 'more problem')}: see {REPORT}.\n"
    for note in view.notes[:_NOTES_SHOWN]:
        yield from paragraph(note)
    if view.notes[_NOTES_SHOWN:]:
        yield f"{REPORT} has further notes."
    yield from [""] if view.notes else []
    for said in view.statements:
        yield from paragraph(str(said), colour=_COLOURS[said.word])


def _table_lines(table: "Table") -> Iterator[str]:
    """The columns that do not fit beside each other follow in a further block."""
    from rich.cells import cell_len, set_cell_size

    from paddle_matrix.inputs.compat.showing.view import Entry

    rows = [[Entry(header) for header in table.headers], *table.rows[:_ROWS_SHOWN]]
    widths = [max(cell_len(e.text) for e in column) + _GAP for column in zip(*rows, strict=True)]
    blocks: list[list[int]] = [[0]]
    for number in range(1, len(widths)):
        if blocks[-1][1:] and sum(widths[n] for n in (*blocks[-1], number)) > WIDTH:
            blocks.append([0])
        blocks[-1].append(number)
    yield from paragraph(f"{table.title}:")
    for block in blocks:
        for row in rows:
            texts = (set_cell_size(row[n].text, widths[n]) for n in block[:-1])
            cells = zip((*texts, row[block[-1]].text), block, strict=True)
            yield "  " + "".join(
                paint(text, _COLOURS.get(row[n].answer or "")) for text, n in cells
            )
    if more := len(table.rows[_ROWS_SHOWN:]):
        yield f"  And {counted(more, 'more row')}: see {REPORT}."
