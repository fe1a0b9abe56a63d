"""The steps of a triage: see the bug, find what it needs, and find where it comes and goes."""

from collections.abc import Iterator
from itertools import chain

from paddle_matrix.axes import Column
from paddle_matrix.catalog.selection import nearest_releases
from paddle_matrix.inputs.bugs.judging.claimed_failures import missing_from_report
from paddle_matrix.inputs.bugs.judging.fold import is_left_to_chance
from paddle_matrix.tools.triage.search.history import search_releases
from paddle_matrix.tools.triage.search.needs import (
    bisect_package,
    blame_at_boundaries,
    deciding_columns,
    needed_values,
    plainest_with_bug,
)
from paddle_matrix.tools.triage.search.report_runs import ReportRuns
from paddle_matrix.tools.triage.search.variations import suggested_columns

_LAST_FOR_FLUID = "1.8"  # stands in for the release of a report that uses the 1.x API
_RUNS_IF_INTERMITTENT = 10


def investigate(runs: ReportRuns) -> None:
    """Do the runs that the answer needs, the most useful first. The ledger has the results."""
    theirs = _run_as_reported(runs)
    if theirs and not runs.showing():
        _look_elsewhere(runs, theirs)
    if not (seen := runs.showing()):
        return
    if runs.report.claim.is_intermittent:
        runs.repeat([seen], _RUNS_IF_INTERMITTENT)
    if not is_left_to_chance(runs.judged.values()):
        _find_cause(runs, seen)
    if is_left_to_chance(runs.judged.values()):
        # A run without the bug then proves too little to bisect on.
        runs.run(runs.columns.as_reported(runs.columns.releases[-1], runs.report))
        passing = [column for column, each in runs.judged.items() if each.status == "absent"]
        runs.repeat(passing, _RUNS_IF_INTERMITTENT)


def _run_as_reported(runs: ReportRuns) -> Column | None:
    """Run in the reporter's environment, or the nearest available one. Return its column."""
    for column in _nearest_first(runs):
        if (ran := runs.run(column)) or runs.faults:
            return ran
    return None


def _nearest_first(runs: ReportRuns) -> Iterator[Column | None]:
    columns, report = runs.columns, runs.report
    guess = _LAST_FOR_FLUID if any(s.uses_fluid for s in runs.scripts) else columns.releases[-1]
    for release in nearest_releases(report.said.environment.paddle or guess, columns.releases):
        yield columns.as_reported(release, report)
        yield columns.plain(release, "cpu")


def _look_elsewhere(runs: ReportRuns, theirs: Column) -> None:
    """Try the newest release and what the report suggests, until the bug shows."""
    columns, report, first = runs.columns, runs.report, runs.judged[theirs]
    if first.status == "unknown" and missing_from_report(first.cell):
        return  # no other environment has that file
    if first.status == "unknown":  # their packages may not suit the release that ran
        runs.run(columns.plain(theirs.paddle, theirs.device))
    if report.claim.is_intermittent:
        runs.repeat([theirs], _RUNS_IF_INTERMITTENT)
    elif first.status == "absent":
        runs.repeat([theirs])
    if not runs.showing():
        runs.run(columns.as_reported(columns.releases[-1], report))
    suggested = suggested_columns(theirs, report, columns)
    while not runs.showing() and (column := next(filter(None, suggested), None)):
        runs.run(column)


def _find_cause(runs: ReportRuns, seen: Column) -> None:
    """Find what the bug needs of its environment, and its first and last release."""
    has_controls = not runs.executor.options.no_controls
    if has_controls:
        seen = plainest_with_bug(runs, seen)
    # A fix matters more than the bug's start, so it is settled while there is surely time.
    for looks_back in (False, True):
        boundaries = search_releases(runs, seen, needed_values(runs), looks_back)
        if has_controls and (other := blame_at_boundaries(runs, boundaries)):
            seen = other  # the boundary was that of Python or a package
            boundaries = search_releases(runs, seen, needed_values(runs), looks_back)
    bisect_package(runs)
    runs.repeat([*chain(*boundaries), *deciding_columns(runs)] or [seen])
