"""What the rows of a suite say together: which way each has turned, and where all pass."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from paddle_matrix.axes import Column
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.grouping import grouped
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.results.project_records import SuiteColumn, SuiteSummary
from paddle_matrix.vocabulary import Outcome, Verdict, version_key

_BY_RELEASE = (Verdict.REGRESSED, Verdict.FIXED, Verdict.MIXED, Verdict.API_CHANGE)
_FINE = ("passed", "xpassed", "skipped", "xfailed")


class ReleaseChange(NamedTuple):
    """The last change of a test along the releases."""

    breaks: bool
    before: str
    after: str


def last_change(finding: Finding, cells: Sequence[Cell]) -> ReleaseChange | None:
    """Where a test last began or ceased to fail, if the release is to blame.

    To a project, an API that is gone breaks a test as much as a bug does.
    """
    if finding.verdict not in _BY_RELEASE:
        return None
    ran = (cell for cell in cells if cell.outcome is not Outcome.NOT_RUN and not cell.foreign)
    sides = {(cell.paddle, cell.outcome is not Outcome.PASS) for cell in ran}
    in_order = sorted(sides, key=lambda side: (version_key(side[0]), *side))
    changes = [
        ReleaseChange(fails, before, after)
        for (before, failed), (after, fails) in pairwise(in_order)
        if failed != fails and before != after
    ]
    return changes[-1] if changes else None


def summarize(script: ScriptInfo, cells: Iterable[Cell]) -> SuiteSummary:
    """Count a suite's tests in each column, as pytest does, and list the releases that pass all."""
    by_column = grouped((cell for cell in cells if not cell.stale), lambda cell: cell.column)
    columns = {column: _counted(column, own) for column, own in by_column.items()}
    # A column in which nothing ran, as for want of a GPU, speaks neither for a release nor against.
    ran = {column: each for column, each in columns.items() if not each.reason}
    failing = {column.paddle for column, each in ran.items() if not each.all_pass}
    is_whole = script.suite and not script.suite.is_for_one_test
    return SuiteSummary(
        scenario=script.scenario,
        columns=tuple(columns.values()),
        passes_on=tuple(r for r in ordered(c.paddle for c in ran) if is_whole and r not in failing),
    )


def _counted(column: Column, cells: Sequence[Cell]) -> SuiteColumn:
    counted = (c for c in cells if not (c.is_collector and c.outcome is Outcome.PASS))
    counts: Counter[str] = Counter(cell.test_status or "missing" for cell in counted)
    if counts.keys() == {"missing"}:
        return SuiteColumn(column=column.id, reason=cells[0].reason or "No reason was stored.")
    all_pass = counts.keys() <= {*_FINE} and bool(counts["passed"] or counts["xpassed"])
    return SuiteColumn(column=column.id, counts=FrozenMap(dict(counts)), all_pass=all_pass)
