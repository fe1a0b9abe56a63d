"""The further runs that the answer to a bug report needs."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from paddle_matrix.axes import Axis, Column
from paddle_matrix.confirmation.chance import repeat_possible_crashes
from paddle_matrix.confirmation.experiments import FIRST, experiment
from paddle_matrix.errors import InputError, Interrupted
from paddle_matrix.execution.executor import Executor
from paddle_matrix.inputs.bugs.judging.claimed_failures import names_a_failure
from paddle_matrix.inputs.bugs.judging.judgement import judge_columns
from paddle_matrix.planning.cells import PlannedCell, plan_cell
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.scripts.script import Script
from paddle_matrix.vocabulary import Outcome, version_key

_RUNS_OF_OUTPUT = 3  # with as many seeds, to tell a wrong value from a random one
_TIME = re.compile(rb"time")

Reports = Mapping[Script, PastedReport]


def follow_up_reports(executor: Executor, planner: ColumnPlanner, reports: Reports) -> None:
    """Repeat output that is held against a report, and try the bug without their environment."""
    repeat_output(executor, reports)
    by_scenario: dict[str, dict[Script, PastedReport]] = {}
    for script, report in reports.items():
        by_scenario.setdefault(script.name.scenario, {})[script] = report
    with suppress(Interrupted):
        further = [
            cell for own in by_scenario.values() for cell in _plainer_cells(executor, planner, own)
        ]
        executor.run(further, "Trying without the reporter's environment")
        repeat_output(executor, reports)


def repeat_output(executor: Executor, reports: Reports) -> None:
    """Run each passing cell whose output the report quotes, until it is clear what is random.

    One that is said to crash runs again too.
    """
    repeat_possible_crashes(executor, {s for s, report in reports.items() if _is_a_crash(report)})
    quoting = {
        s for s, r in reports.items() if r.claim.quotes and not names_a_failure(r.said.failure)
    }
    cells = executor.ledger.cells().items()
    passing = [p for p, cell in cells if p.script in quoting and cell.outcome is Outcome.PASS]
    executor.repeat(dict.fromkeys(passing, _RUNS_OF_OUTPUT))
    # A rounded duration may come out alike in those.
    experiment(executor, {p: [FIRST] for p in passing if p.script.mentions(_TIME)})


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
    ran = {p: cell for p, cell in executor.ledger.cells().items() if p.script in reports}
    snippets = [(r, [c for p, c in ran.items() if p.script is s]) for s, r in reports.items()]
    _, judged = judge_columns(snippets, executor.ledger.folder)
    report = snippets[0][0]
    theirs = [axis for axis in report.values if not planner.is_given(axis)]
    present = [column for column, each in judged.items() if each.status == "present"]
    release = report.said.environment.paddle
    wanted = [
        _without(column, theirs)
        for column, each in judged.items()
        if each.status == "unknown" and each.cell.outcome is not Outcome.PASS
        if each.cell.outcome is not Outcome.INCOMPATIBLE and not each.cell.obstacle
    ]
    if present and not executor.options.no_controls:
        own = max(present, key=lambda c: (c.paddle == release, version_key(c.paddle)))
        wanted += [_without(own, [axis]) for axis in theirs]
    return [
        cell for cell in _planned(wanted, reports, planner) if cell.environment.column not in judged
    ]


def _without(column: Column, axes: Sequence[Axis]) -> Column:
    names = {axis.name for axis in axes}
    return Column.of({name: value for name, value in column.chosen if name not in names})


def _planned(
    columns: Iterable[Column], scripts: Iterable[Script], planner: ColumnPlanner
) -> Iterator[PlannedCell]:
    """The cells of those columns that exist."""
    for column in dict.fromkeys(columns):
        with suppress(InputError):
            environment = planner.resolver.resolve(column)
            if not (environment.obstacle or planner.is_excluded(environment.column)):
                yield from (plan_cell(script, environment, planner.resolver) for script in scripts)
