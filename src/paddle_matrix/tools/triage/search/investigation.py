"""The steps of a triage: see the bug, find what it needs, and find where it comes and goes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from paddle_matrix.axes import Axis, Column, Package, Variable
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.catalog.selection import nearest_releases
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.inputs.bugs.judging.claimed_failures import missing_from_report
from paddle_matrix.inputs.bugs.judging.fold import Judged, is_left_to_chance
from paddle_matrix.logs.explanation import packages_blamed_by
from paddle_matrix.planning.packages import matching_versions
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.tools.triage.search.candidates import AxisValues, Columns
from paddle_matrix.tools.triage.search.history import by_series, search_releases
from paddle_matrix.tools.triage.search.needs import (
    bisect_package,
    blame_at_boundaries,
    deciding_columns,
    needed_values,
    plainest_with_bug,
)
from paddle_matrix.tools.triage.search.report_runs import ReportRuns
from paddle_matrix.vocabulary import Outcome, is_release, version_key

_LAST_FOR_FLUID = "1.8"  # stands in for the release of a report that uses the 1.x API
_RUNS_IF_INTERMITTENT = 10
_MAX_OTHER_RELEASES = 3
_MAX_SETTINGS = 4
_FEW = 4
_MAX_TRIED_SINGLY = 8  # of more releases, only the last of each series is tried
_MAX_FAILING = 3  # releases in a row that cannot run the code, after which no older one will
_VERSION = re.compile(r"(?<![\d.])\d\.\d\.\d(?!\.?\d)")
# Words for an installation that has just been made, and so has the newest NumPy.
_FRESH_INSTALL = re.compile(
    r"reinstall|\b(?:new|fresh|clean) (?:venv|virtualenv|env|install)"
    r"|重装|重新安装|新建?的?(?:虚拟)?环境",
    re.IGNORECASE,
)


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
        _run_the_rest(runs)
    if is_left_to_chance(runs.judged.values()):
        # A run without the bug then proves too little to bisect on.
        runs.run(runs.columns.as_reported(runs.columns.newest, runs.report))
        passing = [column for column, each in runs.judged.items() if each.status == "absent"]
        runs.repeat(passing, _RUNS_IF_INTERMITTENT)


def _run_the_rest(runs: ReportRuns) -> None:
    """Somebody who names a few releases, or a few wheels, wants an answer for each."""
    columns, ran = runs.columns, {column.paddle for column in runs.judged}
    if columns.newest not in ran:  # a wheel after it says nothing of what is published
        runs.run(columns.as_reported(columns.newest, runs.report))
    others = [each for each in columns.releases if not is_release(each)]
    named = columns.releases if len(columns.releases) <= _FEW else others
    if runs.executor.options.paddle and len(named) <= _FEW:
        ran = {column.paddle for column in runs.judged}
        for release in (each for each in named if each not in ran):
            runs.run(columns.plain(release, "cpu"))


def _run_as_reported(runs: ReportRuns) -> Column | None:
    """Run in the reporter's environment, or the nearest available one. Return its column."""
    for column in _nearest_first(runs):
        if (ran := runs.run(column)) or runs.faults:
            return ran
    return None


def _nearest_first(runs: ReportRuns) -> Iterator[Column | None]:
    columns, report = runs.columns, runs.report
    guess = _LAST_FOR_FLUID if any(s.uses_fluid for s in runs.scripts) else columns.newest
    for release in nearest_releases(report.said.environment.paddle or guess, columns.releases):
        yield columns.as_reported(release, report)
        yield columns.plain(release, "cpu")


def _look_elsewhere(runs: ReportRuns, theirs: Column) -> None:
    """Try the newest release and what the report suggests, until the bug shows."""
    columns, report, first = runs.columns, runs.report, runs.judged[theirs]
    has_passed = any(cell.outcome is Outcome.PASS for cell in runs.executor.ledger.cells().values())
    if first.status == "unknown" and missing_from_report(first.cell) and not has_passed:
        return  # no other environment has that file
    # A package that the code imports and never uses may matter after all.
    runs.run(columns.as_reported(theirs.paddle, runs.scripts[0].report))
    if first.status == "unknown":  # their packages may not suit the release that ran
        runs.run(columns.plain(theirs.paddle, theirs.device))
    if report.claim.is_intermittent:
        runs.repeat([theirs], _RUNS_IF_INTERMITTENT)
    elif first.status == "absent":
        runs.repeat([theirs])
    for release in (columns.newest, columns.releases[-1]):
        if not runs.showing():
            runs.run(columns.as_reported(release, report))
    is_unclear = first.status == "unknown" and first.cell.outcome is Outcome.PASS
    suggested = _suggested_columns(theirs, report, columns, is_unclear)
    while not runs.showing() and (column := next(filter(None, suggested), None)):
        runs.run(column)
    if not runs.showing():
        _look_back(runs)


def _look_back(runs: ReportRuns) -> None:
    """Try the older releases, if the reporter's own is not known or `--paddle` offers them."""
    report, releases = runs.report, runs.columns.releases
    if report.said.environment.paddle and not runs.executor.options.paddle:
        return
    if len(releases) > _MAX_TRIED_SINGLY:
        if runs.answer().kind == "unread":  # so no release could show it
            return
        releases = [series[-1] for series in by_series(releases)]
    runs.untried = releases[::-1]
    failing = 0
    for release in reversed(releases):
        column = runs.run(runs.columns.as_reported(release, report))
        if column or release not in runs.unaffordable:
            runs.untried.remove(release)
        if column:
            failing = failing + 1 if _is_too_old(runs.judged[column], runs) else 0
        if runs.showing() or failing >= _MAX_FAILING or runs.faults >= _MAX_FAILING:
            runs.untried = (
                [] if runs.showing() else [r for r in runs.untried if r in runs.unaffordable]
            )
            return


def _is_too_old(judged: Judged, runs: ReportRuns) -> bool:
    """Whether the code fails there for another reason, which is not that the release is too new."""
    outcomes = {each.cell.outcome for each in runs.judged.values()}
    is_too_new = judged.cell.outcome is Outcome.INCOMPATIBLE and Outcome.PASS not in outcomes
    return judged.status == "unknown" and judged.cell.outcome is not Outcome.PASS and not is_too_new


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


def _suggested_columns(
    theirs: Column, report: PastedReport, columns: Columns, is_unclear: bool
) -> Iterator[Column | None]:
    """Yield the columns to try, the cheapest first. `theirs` is the nearest to the reporter's."""
    values = columns.added_values(theirs)

    def changed(changes: AxisValues) -> Column | None:
        return columns.with_values(theirs.paddle, theirs.device, {**values, **changes})

    yield from map(changed, islice(_settings(report, columns), _MAX_SETTINGS))
    for package in _suspected_packages(report):
        if not (package in report.values or columns.planner.is_given(package)):
            # The newest of all may need a Python that they, or the release, do not have.
            newest = _newest_version(package, columns)
            yield (newest and changed({package: newest})) or changed({package: ">=0"}) or None
    for release in _other_releases(theirs.paddle, report, columns.releases, is_unclear):
        yield columns.as_reported(release, report)


def _settings(report: PastedReport, columns: Columns) -> Iterator[AxisValues]:
    for name, values in report.setup.unsettled.items():
        variable: Axis = Variable.named(name)
        if not columns.planner.is_given(variable):
            yield from ({variable: value} for value in values)


def _suspected_packages(report: PastedReport) -> list[Package]:
    names = packages_blamed_by(report.said.hints)
    if _FRESH_INSTALL.search(report.claim.words):
        names.append("numpy")
    return [Package.named(name) for name in dict.fromkeys(names)]


def _newest_version(package: Package, columns: Columns) -> str | None:
    with suppress(InputError, Unavailable):
        return ordered(matching_versions(package, "", columns.planner.resolver.index))[-1]
    return None


def _other_releases(
    tried: str, report: PastedReport, releases: list[str], is_unclear: bool
) -> list[str]:
    """The releases that may be theirs, or whose output may show what their words mean."""
    said = report.said.environment.paddle
    own = [release for release in releases if report.order_of(release) == "same"]
    first_of_series = own[:1] if said and said.count(".") < 2 else []
    if said and not is_unclear:
        return first_of_series
    named = [text for text in _VERSION.findall(report.claim.words) if text in releases]
    major = version_key(tried).major
    earlier = [release for release in releases if version_key(release).major < major]
    # With none named: the two releases either side of the last change of major version.
    others = [each for each in named if each not in own] or [*earlier[-1:], releases[len(earlier)]]
    return list(dict.fromkeys([*first_of_series, *others]))[:_MAX_OTHER_RELEASES]
