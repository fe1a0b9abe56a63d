"""The further runs that a verdict needs before it may name a cause.

The cells that show a cause run a second time, and those that differ in output or time several
times more. Where two cells also differ in a Python, a package, CUDA or cuDNN, a *control run* gives
one of them the other's.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from paddle_matrix.axes import CUDA, CUDNN, PYTHON, Axis, Column
from paddle_matrix.confirmation.chance import repeat_possible_crashes, try_other_seeds
from paddle_matrix.confirmation.experiments import experiment, prepare_for_merging
from paddle_matrix.errors import InputError, Interrupted
from paddle_matrix.execution.executor import Executor
from paddle_matrix.execution.jobs import RunMode
from paddle_matrix.inputs.suites.running.order import (
    confirm_tests,
    join_renamed_tests,
    ran_among_others,
)
from paddle_matrix.planning.cells import PlannedCell, plan_cell
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.results.model import Cell, Finding
from paddle_matrix.scripts.script import Script
from paddle_matrix.verdicts.assessment import assess, judge
from paddle_matrix.verdicts.case import Assessment, Setting
from paddle_matrix.verdicts.conclusions import setting_of
from paddle_matrix.verdicts.contrasts import Contrast, can_be_equalised

logger = logging.getLogger(__name__)

_MAX_ROUNDS = 6  # Python and NumPy, each tried on both sides, with some to spare


Counts = Callable[[Cell], bool]  # whether a cell counts towards the verdict
ScriptCase = tuple[dict[PlannedCell, Cell], Assessment]  # one script's cells, and its verdict


def confirm(
    executor: Executor,
    planner: ColumnPlanner,
    counts: Counts = lambda _: True,
    with_controls: bool = True,
) -> None:
    """Do the repeats and control runs that each script's verdict calls for.

    Cells for which `counts` is false are left out of the verdict.
    """
    join_renamed_tests(executor)
    repeat_possible_crashes(executor)
    try_other_seeds(executor)
    prepare_for_merging(executor)
    rounds = _MAX_ROUNDS if with_controls and not executor.options.no_controls else 0
    for rounds_left in reversed(range(rounds + 1)):
        cases = compare_passes(executor, counts)
        decisive = [planned for cells, found in cases for planned in _decisive(cells, found)]
        executor.confirm(planned for planned in decisive if not ran_among_others(planned))
        confirm_tests(executor, list(filter(ran_among_others, decisive)))
        if not rounds_left or executor.monitor.stopped:
            return
        try:
            controls = [
                control
                for cells, found in _assess(executor, counts)  # a second run may have disagreed
                for contrast in found.contrasts
                for control in _next_controls(contrast, cells, planner)
            ]
        except Interrupted:
            return
        if not controls:
            return
        executor.run(list(dict.fromkeys(controls)), "Ruling out other causes")


def compare_passes(executor: Executor, counts: Counts = lambda _: True) -> list[ScriptCase]:
    """Run cells that pass but differ in output or time, until it is clear whether that repeats.

    Gives what `_assess` then says.
    """
    while True:
        cases = _assess(executor, counts)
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
    for (planned, mode), column in runs.items() if not executor.monitor.stopped else ():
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


def _assess(executor: Executor, counts: Counts) -> list[ScriptCase]:
    """For each script: its cells and control runs, and the verdict so far."""
    ledger = executor.ledger
    every_cell = ledger.cells(controls=True) | ledger.cells()
    by_script: dict[Script, dict[PlannedCell, Cell]] = {}
    for planned, cell in every_cell.items():
        by_script.setdefault(planned.script, {})[planned] = cell
    setting, cases = setting_of(ledger.environments(every_cell), ledger.folder), []
    for script, cells in by_script.items():
        if script.is_suite and len(by_script) > 1 and not any(c.failure for c in cells.values()):
            continue  # thousands of tests that pass call for nothing
        asked = [cell for p, cell in cells.items() if not p.is_control and counts(cell)]
        controls = [cell for p, cell in cells.items() if p.is_control]
        tolerance, has_fail_on = script.header.tolerance, bool(script.header.fail_on)
        cases.append((cells, assess(script.name, asked, setting, controls, tolerance, has_fail_on)))
    return cases


def _decisive(cells: Iterable[PlannedCell], found: Assessment) -> list[PlannedCell]:
    columns = {cell.column for cell in found.decisive}
    return [planned for planned in cells if planned.environment.column in columns]


def _next_controls(
    contrast: Contrast, cells: dict[PlannedCell, Cell], planner: ColumnPlanner
) -> list[PlannedCell]:
    """The cells to run next to remove one confounder from a contrast. Empty if none can be."""
    script, tried = next(iter(cells)).script, {planned.environment.column for planned in cells}
    for axis in contrast.confounders:
        for columns in _ways_to_equalise(contrast, axis, planner):
            try:
                environments = [planner.resolver.resolve(column) for column in columns]
            except InputError as problem:  # such as a version that has left the index
                logger.info("No control run: %s", problem)
                continue
            controls = [plan_cell(script, e, planner.resolver) for e in environments]
            new = [control for control in controls if control.environment.column not in tried]
            blocked = (c.obstacle or planner.is_excluded(c.environment.column) for c in controls)
            if new and not any(blocked):
                return [replace(control, is_control=True) for control in new]
    return []


def _ways_to_equalise(
    contrast: Contrast, axis: Axis, planner: ColumnPlanner
) -> Iterator[Sequence[Column]]:
    """Each set of columns that would make both sides equal on `axis`, the likeliest first."""
    if not can_be_equalised(axis, contrast.before.column, contrast.after.column):
        return
    old, new = sorted(
        (contrast.before.column, contrast.after.column), key=lambda c: axis.sort_key(c.value(axis))
    )
    if axis == CUDA:  # few versions of cuDNN suit two of CUDA, so it has to go along
        for one, other in ((new, old), (old, new)):
            yield [one.replacing(CUDA, other.value(CUDA)).replacing(CUDNN, other.value(CUDNN))]
    # A new Paddle works with an old package more often than an old Paddle with a new one.
    yield [new.replacing(axis, old.value(axis))]
    yield [old.replacing(axis, new.value(axis))]
    if axis == PYTHON:  # the releases may share one that is neither's own
        ours, theirs = (planner.resolver.build_of(column).pythons for column in (old, new))
        for python in [python for python in ours if python in theirs][-1:]:
            yield [old.replacing(axis, python), new.replacing(axis, python)]
