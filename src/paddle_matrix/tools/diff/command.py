"""`diff`: the first expression whose value differs between two environments."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.config.options import Options
from paddle_matrix.config.projects import Invocation
from paddle_matrix.confirmation.confirm import compare_passes, finding_so_far
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.commands.command_rules import omission_in
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.progress import Monitor
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.tool_answers import Diff
from paddle_matrix.session.session import Session
from paddle_matrix.text import counted, first_few


@dataclass(frozen=True)
class Diffed:
    """What `diff` found."""

    diff: Diff
    cells: list[Cell]  # the two runs without tracing, as they are stored


def diff(
    path: Path | None = None,
    options: Options | None = None,
    monitor: Monitor | None = None,
    *,
    args: Sequence[str] = (),
    name: str | None = None,
    extras: Sequence[str] = (),
    groups: Sequence[str] = (),
    requirements: Sequence[str] = (),
) -> Diffed:
    """Compare a script's values in the two environments that `options` ask for.

    The other arguments are those of `run`.
    """
    from paddle_matrix.tools.diff.explaining import with_output  # NumPy is slow to import
    from paddle_matrix.tools.diff.tracing import first_difference

    options, monitor = options or Options(), monitor or Monitor()
    asked = Invocation.of(name, args=args, extras=extras, groups=groups, requirements=requirements)
    session = Session.start(
        [path] if path else [], options.on_cpu_by_default(), monitor, asked=asked
    )
    session.request = session.request.for_one_script("diff")
    pair = _require_two(session.plan().cells)
    with session:
        session.run(pair)
        found = first_difference(session.executor, pair)
        if found.answer == "none-found":
            compare_passes(session.executor)
            found = with_output(found, finding_so_far(session.executor, pair[0].script))
    if found.answer == "none-found" and (omission := omission_in(session.stored.cells)):
        found = found.revised(answer="unknown", summary=f"{omission} {found.summary}")
    return Diffed(found, session.stored.cells)


def _require_two(cells: list[PlannedCell]) -> list[PlannedCell]:
    if len(cells) == 2:
        return cells
    labels = ColumnLabels(cell.environment.column for cell in cells)
    names = f": {first_few([labels.name(column) for column in labels.columns])}" if cells else ""
    raise InputError(
        f"diff compares two environments, and the script would run in "
        f"{counted(len(cells), 'environment')}{names}. Name two, as in `--paddle 2.6.2,3.3.1`, or "
        "one release with two versions of Python or of a package, or two values of a variable."
    )
