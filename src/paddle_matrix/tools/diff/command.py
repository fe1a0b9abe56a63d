"""`diff`: the first expression whose value differs between two environments."""

from dataclasses import dataclass, replace
from pathlib import Path

from paddle_matrix.axes import ColumnLabels
from paddle_matrix.commands.run import store
from paddle_matrix.config.options import Options
from paddle_matrix.confirmation.confirm import compare_passes, finding_so_far
from paddle_matrix.errors import InputError
from paddle_matrix.execution.executor import Executor
from paddle_matrix.execution.ledger import Ledger
from paddle_matrix.execution.machine import ThisMachine
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.progress import Monitor
from paddle_matrix.results.diff import Diff
from paddle_matrix.results.model import Cell
from paddle_matrix.session.output_folder import prepare_output
from paddle_matrix.session.request import read_request
from paddle_matrix.text import counted, first_few


@dataclass(frozen=True)
class Diffed:
    """What `diff` found."""

    diff: Diff
    cells: list[Cell]  # the two runs without tracing, as they are stored


def diff(path: Path, options: Options | None = None, monitor: Monitor | None = None) -> Diffed:
    """Compare a script's values in the two environments that `options` ask for."""
    from paddle_matrix.tools.diff.explaining import with_output  # NumPy is slow to import
    from paddle_matrix.tools.diff.tracing import first_difference

    options, monitor = options or Options(), monitor or Monitor()
    prepare_output(options.out, monitor, [path])
    if not (options.device or options.cuda or options.cudnn):
        options = replace(options, device="cpu")
    request = read_request([path], options, monitor).for_one_script("diff")
    machine = ThisMachine(options, request.project.matrix, monitor)
    request = replace(request, machine=machine)
    pair = _require_two(request.plan(monitor).cells)
    request.save_extracted(monitor)
    with Ledger(options.out) as ledger:
        executor = Executor(options, machine.host, monitor, ledger)
        try:
            executor.run(pair)
            found = first_difference(executor, pair)
            if found.answer == "none-found":
                compare_passes(executor)
                found = with_output(found, finding_so_far(executor, pair[0].script))
        finally:  # whatever went wrong, the cells that ran are kept
            cells = store(request, ledger, monitor).cells
    return Diffed(found, cells)


def _require_two(cells: list[PlannedCell]) -> list[PlannedCell]:
    if len(cells) == 2:
        return cells
    labels = ColumnLabels(cell.environment.column for cell in cells)
    names = f": {first_few([labels.name(column) for column in labels.columns])}" * bool(cells)
    raise InputError(
        f"diff compares two environments, and the script would run in "
        f"{counted(len(cells), 'environment')}{names}. Name two, as in `--paddle 2.6.2,3.3.1`, or "
        "one release with two versions of Python or of a package, or two values of a variable."
    )
