"""A suite arranged for reading. Tests that fail are grouped, and the others only counted."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from paddle_matrix.axes import Column
from paddle_matrix.axes.selectors import describe_releases
from paddle_matrix.config.suites import holds
from paddle_matrix.inputs.suites.judging.suite_summary import ReleaseChange, last_change
from paddle_matrix.outcomes.signatures import cause_of
from paddle_matrix.report.descriptions import describe_group, describe_other_axes, excerpt
from paddle_matrix.report.overview import Overview, Row
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.results.project_records import SuiteColumn, SuiteSummary
from paddle_matrix.text import counted, first_few, one_line
from paddle_matrix.vocabulary import Outcome, TestStatus, Verdict, version_key

# In the order in which pytest counts them.
_STATUSES: Sequence[TestStatus] = get_args(TestStatus)
NEWLY_FAILING, FIXED = "Newly failing", "Fixed"
_TITLES = {
    Verdict.ENVIRONMENT: "Failing in some environments",
    Verdict.DEVICE_SPECIFIC: "Failing in some environments",
    Verdict.FLAKY: "Flaky",
    Verdict.FAILS_EVERYWHERE: "Failing wherever they run",
}
_NEAR_THE_LIMIT = 10  # times as long as a pass, within which a timeout may be no hang
_UNCLEAR = "Failing, with no clear cause"
_ELSEWHERE_EXCUSED = "Failing, but elsewhere skipped or expected to fail"
_ORDER = (NEWLY_FAILING, FIXED, _ELSEWHERE_EXCUSED, *dict.fromkeys(_TITLES.values()), _UNCLEAR)


@dataclass(frozen=True)
class FailureGroup:
    """Tests that fail in the same way, in the same places."""

    heading: str
    excerpt: Sequence[str]
    tests: Sequence[str]  # each id, with a remark if it needs one
    notes: Sequence[str]

    def first_tests(self, most: int) -> list[str]:
        more = len(self.tests) - most
        return [*self.tests[:most], f"and {more:,} more"] if more > 1 else list(self.tests)


class SuiteView:
    """The text that every format shows of one suite."""

    def __init__(self, summary: SuiteSummary, overview: Overview) -> None:
        self.name, self._summary, self._overview = summary.scenario, summary, overview
        self._rows = [row for row in overview.all_rows if row.script.scenario == self.name]
        self._script: ScriptInfo = self._rows[0].script

    @cached_property
    def sections(self) -> dict[str, list[FailureGroup]]:
        """The groups under each title that has any, the largest first."""
        found: dict[str, dict[tuple[str, object], list[tuple[Row, Cell]]]] = {t: {} for t in _ORDER}
        for row in (row for row in self._rows if row.failures):
            change = last_change(row.finding, row.current)
            title, cell = _title_of(row, change), _typical_failure(row, change)
            when = self._when(change) if change else self._where(row, cell)
            found[title].setdefault((when, cause_of(cell)), []).append((row, cell))
        return {
            title: [
                _group(when, members, _absence_of(members[0][0], self._tested, self._overview))
                for (when, _), members in sorted(groups.items(), key=lambda pair: -len(pair[1]))
            ]
            for title, groups in found.items()
            if groups
        }

    @property
    def headline(self) -> str:
        """`2 newly failing, 20 fixed. Everything passes on 3.3.1.`"""
        parts = [f"{size_of(groups):,} {title.lower()}" for title, groups in self.sections.items()]
        if all(column.reason for column in self._summary.columns):
            return "Nothing ran."
        return f"{'; '.join(parts) or 'No test fails'}. {self.passing}".strip()

    @property
    def passing(self) -> str:
        """The sentence on the releases on which everything passes."""
        if self._script.suite and self._script.suite.is_for_one_test:
            return ""
        if not (releases := self._summary.passes_on):
            return "There is no release on which everything passes."
        partly = any(c.reason and self._release_of(c) in releases for c in self._summary.columns)
        span = describe_releases(releases, self._overview.releases)
        return f"Everything passes on {span}{', in the environments that ran' if partly else ''}."

    @property
    def counts(self) -> tuple[list[str], list[list[str]]]:
        """The headers and the rows of the table of counts."""
        ran = [column for column in self._columns if not column.reason]
        used = [s for n, s in enumerate(_STATUSES) if n < 2 or any(s in c.counts for c in ran)]
        rows = [[self._name_of(c), *(f"{c.counts.get(s, 0):,}" for s in used)] for c in ran]
        return ["Environment", *("not reached" if s == "missing" else s for s in used)], rows

    @property
    def warnings(self) -> list[str]:
        """What the counts would hide: tests that are newly skipped, and rules that cover none."""
        return [*_skipped_but_passing(self._rows, self._overview), *_idle_expectations(self._rows)]

    @property
    def notes(self) -> Iterator[str]:
        yield from self.warnings
        suite = self._script.suite
        if suite and suite.set_aside:
            yield f"Ignored, since the matrix chooses Paddle: {first_few(suite.set_aside)}."
        if suite and suite.not_installed:
            yield f"Not on the package index, so not followed: {first_few(suite.not_installed)}."
        if suite and suite.not_copied:
            yield f"The tests ran without {first_few(suite.not_copied)}. `files` would add them."
        if stale := sum(cell.stale for row in self._rows for cell in row.cells.values()):
            yield f"Left out: {counted(stale, 'result')} with other files or arguments."

    @property
    def command(self) -> str:
        every = [cell for row in self._rows for cell in row.cells.values()]
        current = [cell for cell in every if not cell.stale]
        return self._rows[0].part.rerun_command(self._script, current or every)

    @cached_property
    def _tested(self) -> list[Cell]:
        """A cell of each environment in which the suite has found tests."""
        cells = (cell for row in self._rows for cell in row.current if not cell.is_collector)
        return list({cell.column: cell for cell in cells}.values())

    @cached_property
    def _by_id(self) -> dict[str, Cell]:
        return {cell.column.id: cell for row in self._rows for cell in row.cells.values()}

    @property
    def _columns(self) -> list[SuiteColumn]:
        known = (column for column in self._summary.columns if column.column in self._by_id)
        order = self._overview.labels.order
        return sorted(known, key=lambda each: order(self._by_id[each.column].column))

    def _name_of(self, column: SuiteColumn) -> str:
        return self._overview.name(self._by_id[column.column])

    def _release_of(self, column: SuiteColumn) -> str | None:
        return self._by_id[column.column].paddle if column.column in self._by_id else None

    def _when(self, change: ReleaseChange) -> str:
        if self._overview.are_adjacent(change.before, change.after):
            return f"since {change.after}"
        return f"after {change.before} and by {change.after}"

    def _where(self, row: Row, typical: Cell) -> str:
        """Where a test fails, and where it does so in the `typical` way if it has others too."""
        everywhere = self._overview.where(cell for cells in row.failures for cell in cells)
        if len(row.failures) == 1:
            return f"on {everywhere}"
        alike = self._overview.where(_failing_like(typical, row))
        return f"on {everywhere}, in different ways. On {alike}"


def suite_views(overview: Overview) -> list[SuiteView]:
    shown = {row.script.scenario for row in overview.all_rows}
    return [SuiteView(each, overview) for each in overview.results.suites if each.scenario in shown]


def size_of(groups: Sequence[FailureGroup]) -> int:
    return sum(len(group.tests) for group in groups)


def _title_of(row: Row, change: ReleaseChange | None) -> str:
    if change:
        return NEWLY_FAILING if change.breaks else FIXED
    is_excused = any(cell.test_status in ("skipped", "xfailed") for cell in row.current)
    if is_excused and row.finding.verdict is Verdict.FAILS_EVERYWHERE:
        return _ELSEWHERE_EXCUSED
    return _TITLES.get(row.finding.verdict, _UNCLEAR)


def _typical_failure(row: Row, change: ReleaseChange | None) -> Cell:
    """The failure at the change, or else on the newest release."""
    failing = [cell for cells in row.failures for cell in cells]
    sides = (change.before, change.after) if change else ()
    at_change = [cell for cell in failing if cell.paddle in sides]
    return max(at_change or failing, key=lambda cell: version_key(cell.paddle))


def _failing_like(typical: Cell, row: Row) -> list[Cell]:
    """The row's cells with the same failure, whose line in Paddle's source may still differ."""
    return next(cells for cells in row.failures if typical in cells)


def _group(when: str, members: Sequence[tuple[Row, Cell]], remarks: Iterable[str]) -> FailureGroup:
    cells = [cell for _, cell in members]
    count = counted(len(cells), "test")
    if len(cells) == 1 and cells[0].is_collector:
        count = "1 file, folder or class" if cells[0].test else "The whole suite"
    notes = [note for row, cell in members for note in _remarks(row, cell)]
    notes += remarks
    alike = [each for row, cell in members for each in _failing_like(cell, row)]
    return FailureGroup(
        f"{count}, {when}: {describe_group(alike)}",
        excerpt(cells[:1]),
        [_named(row, cell) for row, cell in members],
        list(dict.fromkeys(notes))[:3],
    )


def _named(row: Row, cell: Cell) -> str:
    name = one_line(cell.test or "(starting or ending pytest)", 600)
    if cell.is_collector and cell.test:
        return f"{name} (cannot be collected, so its tests did not run)"
    if cell.inherited_from:
        return f"{name} (not run; it inherits this from its fixture)"
    dependent = next((each for each in row.current if each.order_dependent), None)
    if dependent:
        return f"{name} ({'fails' if dependent.failure else 'passes'} only after other tests)"
    return name


def _remarks(row: Row, cell: Cell) -> Iterator[str]:
    """What a reader should know before acting on a row."""
    finding = row.finding
    yield from cell.notes
    if finding.verdict in (Verdict.ENVIRONMENT, Verdict.DEVICE_SPECIFIC, Verdict.INCONCLUSIVE):
        yield finding.summary
    elif cell.foreign and not cell.notes:
        yield f"Paddle is not at fault: {cell.foreign}."
    longest = max((c.seconds or 0 for c in row.current if c.outcome is Outcome.PASS), default=0)
    if cell.outcome is Outcome.TIMEOUT and longest * _NEAR_THE_LIMIT > (cell.timeout or 0):
        yield f"A pass takes {longest:.0f} s, so it may just be slow. Raise `--timeout`."
    if any(each.order_dependent and not each.failure for each in row.current):
        yield "What passes only after other tests may fail just because one of those does."
    yield from describe_other_axes(finding)
    if finding.verdict is Verdict.MIXED:
        yield finding.summary
    if other := next((each for each in row.current if each.own_id), None):
        yield f"Its id varies. On {other.column} it is `{one_line(other.own_id or '', 200)}`."


def _skipped_but_passing(rows: Sequence[Row], overview: Overview) -> Iterator[str]:
    """Yield a sentence for each set of columns that skip the same tests, which pass elsewhere."""
    passing = [row.script.test or "" for row in rows if _passes_somewhere(row)]
    known = set(passing)
    by_column: dict[Column, dict[str, Cell]] = {}
    for cell in (c for row in rows for c in row.current if c.test_status == "skipped"):
        name = cell.test or ""
        tests = (t for t in passing if holds(name, t)) if cell.is_collector else known & {name}
        for test in tests:
            by_column.setdefault(cell.column, {})[test] = cell
    alike: dict[tuple[str, ...], list[Cell]] = {}
    for skipped in by_column.values():
        alike.setdefault(tuple(skipped), []).append(next(iter(skipped.values())))
    for names, cells in alike.items():
        yield (
            f"Skipped on {overview.where(cells)}, and passing elsewhere: "
            f"{counted(len(names), 'test')}, as in `{one_line(cells[0].test or '', 200)}`. "
            f"{cells[0].reason or ''}"
        ).strip()


def _idle_expectations(rows: Sequence[Row]) -> Iterator[str]:
    """Yield a sentence for each expectation whose `test` is none of the suite's."""
    suite = rows[0].script.suite
    cells = [row.current[0] for row in rows if row.current]
    if not suite or suite.is_for_one_test or all(cell.is_collector for cell in cells):
        return
    unopened = [cell.test or "" for cell in cells if cell.is_collector]
    ids = {name for row in rows for cell in row.current for name in cell.test_ids}
    for rule in suite.settings.expect:
        is_used = any(map(rule.is_about, ids))
        if not (is_used or any(map(rule.may_be_within, unopened))):
            yield f"The expectation for `{one_line(rule.test, 200)}` covers no test that was found."


def _absence_of(row: Row, tested: Sequence[Cell], overview: Overview) -> Iterator[str]:
    """Yield a sentence if a test that never passes does not exist in all the `tested` columns."""
    lacking = [cell for cell in tested if cell.column not in row.cells]
    if lacking and not (_passes_somewhere(row) or any(c.is_collector for c in row.current)):
        yield (
            f"No test has this id on {overview.where(lacking)}. If it has another id there, the "
            "failure may be new."
        )


def _passes_somewhere(row: Row) -> bool:
    return any(cell.outcome is Outcome.PASS and not cell.is_collector for cell in row.current)
