"""The further runs that the answer to a bug report needs."""

import re
from collections.abc import Sequence
from contextlib import suppress

from paddle_matrix.confirmation.chance import repeat_possible_crashes
from paddle_matrix.confirmation.controls import available, with_values_of
from paddle_matrix.confirmation.experiments import FIRST, experiment
from paddle_matrix.errors import Interrupted
from paddle_matrix.execution.executor import Executor
from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.bugs.judging.claimed_failures import names_a_failure
from paddle_matrix.inputs.bugs.judging.judgement import Snippets, judge_columns
from paddle_matrix.inputs.bugs.report_script import ReportScript
from paddle_matrix.planning.cells import PlannedCell, plan_cell
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.printouts import NOTHING_PRINTED
from paddle_matrix.vocabulary import Outcome, version_key

_RUNS_OF_OUTPUT = 3  # with as many seeds, to tell a wrong value from a random one
_QUICK_SECONDS = 20
_TIME = re.compile(rb"time")

Reports = Sequence[ReportScript]


def follow_up_reports(executor: Executor, planner: ColumnPlanner, reports: Reports) -> None:
    """Repeat output that is held against a report, and try the bug without their environment."""
    repeat_output(executor, reports)
    by_scenario = grouped(reports, lambda script: script.name.scenario)
    with suppress(Interrupted):
        further = [
            cell for own in by_scenario.values() for cell in _plainer_cells(executor, planner, own)
        ]
        executor.run(further, "Trying without the reporter's environment")
        repeat_output(executor, reports)


def repeat_output(executor: Executor, reports: Reports) -> None:
    """Run again each cell whose output may bear on the answer, until it is clear what varies.

    One that is said to crash runs again too.
    """
    repeat_possible_crashes(executor, {s for s in reports if _is_a_crash(s.report)})
    printing = {
        planned: cell
        for planned, cell in executor.ledger.cells().items()
        if cell.printed not in (None, NOTHING_PRINTED.digest)
    }
    cells = {s: [p for p in printing if p.script is s] for s in reports}
    passing = [p for own in cells.values() for p in own if printing[p].outcome is Outcome.PASS]
    of_values = [
        planned
        for script, own in cells.items()
        if not (script.report.script or names_a_failure(script.report.said.failure))
        for planned in own
        if planned in passing or _fails_quickly(printing[planned])
    ]
    executor.repeat(dict.fromkeys(of_values, _RUNS_OF_OUTPUT))
    # With the same seed, only a duration or memory that was never written comes out otherwise.
    of_failures = {p for s, own in cells.items() if _is_a_failure(s.report) for p in own}
    wanted = (p for p in passing if p in of_failures or p.script.mentions(_TIME))
    experiment(executor, {planned: [FIRST] for planned in wanted})


def _fails_quickly(cell: Cell) -> bool:
    return cell.outcome is Outcome.ERROR and (cell.seconds or 0) < _QUICK_SECONDS


def _is_a_failure(report: PastedReport) -> bool:
    return bool(report.script or report.claim.symptom) or names_a_failure(report.said.failure)


def _is_a_crash(report: PastedReport) -> bool:
    is_signal = (report.said.failure.exception or "").startswith("SIG")
    return is_signal or report.claim.symptom == "crash"


def _plainer_cells(
    executor: Executor, planner: ColumnPlanner, reports: Reports
) -> list[PlannedCell]:
    """Cells with less of the reporter's environment.

    Where the bug shows, one release goes without each of their values in turn. Where a release
    fails in another way, it goes without all of them, since they may not suit it.
    """
    _, judged, counting = judge_columns(snippets_so_far(executor, reports), executor.ledger.folder)
    reports = [s for s in reports if any(s.report is report for report, _ in counting)]
    report = reports[0].report
    theirs = [axis for axis in report.values if not planner.is_given(axis)]
    present = [column for column, each in judged.items() if each.status == "present"]
    release = report.said.environment.paddle
    wanted = [
        with_values_of(column, theirs, None)
        for column, each in judged.items()
        if each.status == "unknown" and each.cell.outcome is not Outcome.PASS
        if each.cell.outcome is not Outcome.INCOMPATIBLE and not each.cell.obstacle
    ]
    if present and not executor.options.no_controls:
        own = max(present, key=lambda c: (c.paddle == release, version_key(c.paddle)))
        wanted += [with_values_of(own, [axis], None) for axis in theirs]
    environments = filter(None, (available(column, planner) for column in dict.fromkeys(wanted)))
    untried = (environment for environment in environments if environment.column not in judged)
    return [plan_cell(script, each, planner.resolver) for each in untried for script in reports]


def snippets_so_far(executor: Executor, reports: Reports) -> Snippets:
    """What is said of each of a report's scripts, with its cells."""
    cells = executor.ledger.cells().items()
    return [(s.report, [cell for p, cell in cells if p.script is s]) for s in reports]
