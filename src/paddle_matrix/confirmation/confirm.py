"""The further runs that a verdict needs before it may name a cause.

The cells that show a cause run a second time, and those that differ in output or time several
times more. Where two cells also differ in a Python, a package, CUDA or cuDNN, a *control run* gives
one of them the other's.
"""

from collections.abc import Callable, Iterable, Sequence

from paddle_matrix.axes import Column
from paddle_matrix.confirmation.chance import repeat_possible_crashes, try_other_seeds
from paddle_matrix.confirmation.controls import next_controls
from paddle_matrix.confirmation.experiments import experiment, prepare_for_merging
from paddle_matrix.errors import Interrupted
from paddle_matrix.execution.executor import Executor
from paddle_matrix.execution.jobs import RunMode
from paddle_matrix.execution.target import target_of
from paddle_matrix.grouping import grouped
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.finding import Finding
from paddle_matrix.scripts.script import Script
from paddle_matrix.verdicts.assessment import assess, judge
from paddle_matrix.verdicts.case import Assessment, Setting
from paddle_matrix.verdicts.conclusions import setting_of
from paddle_matrix.verdicts.contrasts import Contrast

_MAX_ROUNDS = 6  # Python and NumPy, each tried on both sides, with some to spare

Counts = Callable[[Cell], bool]  # whether a cell counts towards the verdict
ScriptCase = tuple[dict[PlannedCell, Cell], Assessment]  # one script's cells, and its verdict


def confirm(
    executor: Executor,
    planner: ColumnPlanner,
    counts: Counts = lambda _: True,
    with_controls: bool = True,
    among_passes: bool = False,
) -> None:
    """Do the repeats and control runs that each script's verdict calls for.

    Cells for which `counts` is false are left out of the verdict. With `among_passes`, a script
    that fails in some cells is also compared in the others, unless it is meant to show a bug.
    """
    repeat_possible_crashes(executor)
    try_other_seeds(executor)
    prepare_for_merging(executor)
    rounds = _MAX_ROUNDS if with_controls and not executor.options.no_controls else 0
    for rounds_left in reversed(range(rounds + 1)):
        cases = compare_passes(executor, counts, among_passes)
        decisive = grouped(
            (each for cells, found in cases for each in _decisive(cells, found)),
            lambda planned: target_of(planned.script),
        )
        for target, own in decisive.items():
            target.confirm(executor, own)
        if not rounds_left or executor.monitor.stopped:
            return
        try:
            controls = [
                control
                for cells, found in _assess(executor, counts)  # a second run may have disagreed
                for contrast in found.contrasts
                for control in next_controls(contrast, list(cells), planner)
            ]
        except Interrupted:
            return
        if not controls:
            return
        executor.run(list(dict.fromkeys(controls)), "Ruling out other causes")


def compare_passes(
    executor: Executor, counts: Counts = lambda _: True, among_passes: bool = False
) -> list[ScriptCase]:
    """Run cells that pass but differ in output or time, until it is clear whether that repeats.

    Gives what `_assess` then says.
    """
    while True:
        cases = _assess(executor, counts, among_passes)
        wanted = {
            planned: found.experiments[cell.column]
            for cells, found in cases
            for planned, cell in cells.items()
            if cell.column in found.experiments
        }
        pairs = [_planned_pair(cells, pair) for cells, found in cases for pair in found.to_time]
        if executor.monitor.stopped or not (
            experiment(executor, wanted) or _time_pairs(executor, pairs)
        ):
            return cases


def _time_pairs(executor: Executor, pairs: Sequence[tuple[PlannedCell, PlannedCell]]) -> bool:
    """Time both cells of each pair once more, with nothing else running. False if there is none."""
    runs: dict[tuple[PlannedCell, RunMode], Column] = {}
    for pair in pairs:
        for planned, other in (pair, pair[::-1]):
            column = other.environment.column
            turn = len(executor.ledger.cell(planned).timings.get(column.id, ()))
            runs[planned, RunMode(occasion=f"turn {turn} with {column.id}")] = column
    attempts = executor.run_aside(list(runs), "Timing", alone=True)
    if executor.monitor.stopped:
        return bool(pairs)
    for (planned, mode), column in runs.items():
        evidence = attempts[planned, mode].evidence if (planned, mode) in attempts else None
        passed = evidence.script if evidence and not evidence.failed else None
        executor.ledger.add_timing(planned, column, passed.seconds if passed else None)
    return bool(pairs)


def _planned_pair(
    cells: dict[PlannedCell, Cell], pair: Contrast
) -> tuple[PlannedCell, PlannedCell]:
    planned = {cell.column: planned for planned, cell in cells.items()}
    return planned[pair.before.column], planned[pair.after.column]


def finding_so_far(executor: Executor, script: Script, counts: Counts = lambda _: True) -> Finding:
    """The verdict on a script, which is the only one in the ledger."""
    findings = (found.finding for _, found in _assess(executor, counts))
    return next(findings, None) or judge(script.name, [], Setting())


def _assess(executor: Executor, counts: Counts, among_passes: bool = False) -> list[ScriptCase]:
    """For each script: its cells and control runs, and the verdict so far."""
    ledger = executor.ledger
    every_cell = ledger.cells(controls=True) | ledger.cells()
    by_script = grouped(every_cell, lambda planned: planned.script)
    setting, cases = setting_of(ledger.environments(every_cell), ledger.folder), []
    for script, own in by_script.items():
        cells = {planned: every_cell[planned] for planned in own}
        if len(by_script) > 1 and not any(c.failure or c.printed for c in cells.values()):
            continue  # there may be thousands of rows with nothing to compare
        asked = [cell for p, cell in cells.items() if not p.is_control and counts(cell)]
        controls = [cell for p, cell in cells.items() if p.is_control]
        header, doubt = script.header, target_of(script).rules.doubt
        may_be_upgraded = script.is_project or not script.stands_for_a_bug
        compares = bool(header.fail_on) or (among_passes and may_be_upgraded)
        found = assess(script.name, asked, setting, controls, header.tolerance, compares, doubt)
        cases.append((cells, found))
    return cases


def _decisive(cells: Iterable[PlannedCell], found: Assessment) -> list[PlannedCell]:
    columns = {cell.column for cell in found.decisive}
    return [planned for planned in cells if planned.environment.column in columns]
