"""Folds what each cell shows of a bug into columns, then releases, then one answer.

A cell's status is `present`, `absent` or `unknown`: whether the reported bug itself shows in it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from paddle_matrix.axes import Column
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.bugs.judging.claimed_values import Reading
from paddle_matrix.results.bug_reports import Answer, Objection, ReleaseAnswer, Status
from paddle_matrix.results.cell import Cell

# Which status of a column's scripts counts first. One script is enough to show a failure, but all
# have to print what a report quotes.
ANY_SCRIPT: Sequence[Status] = ("present", "unknown", "absent")
EVERY_SCRIPT: Sequence[Status] = ("absent", "unknown", "present")


@dataclass(frozen=True)
class Judged:
    """A cell, and whether it shows the reported bug. `reading` is set for a wrong value."""

    cell: Cell
    status: Status
    reading: Reading | None = None
    is_right: bool = False  # without the bug, it does what the report or the script asks for
    objection: Objection | None = None

    def doubted(self) -> "Judged":
        """A copy in which `absent` has become `unknown`."""
        return replace(self, status="unknown") if self.status == "absent" else self

    def as_stored(self, printed: str | None = None) -> ReleaseAnswer:
        return ReleaseAnswer(
            release=self.cell.paddle,
            status=self.status,
            variant=self.cell.variant,
            column=self.cell.column.id,
            only_differs=self.status == "absent" and not self.is_right,
            objection=self.objection,
            printed=printed,
        )


def fold_columns(judged: Iterable[Judged], precedence: Sequence[Status]) -> dict[Column, Judged]:
    """For each column, the cell whose status comes first in `precedence`."""
    found: dict[Column, Judged] = {}
    for each in sorted(judged, key=lambda each: precedence.index(each.status)):
        found.setdefault(each.cell.column, each)
    return found


def fold_releases(columns: Iterable[Judged], rank: Callable[[Judged], Any]) -> list[Judged]:
    """For each release in order, its column with the lowest `rank`."""
    by_release = grouped(columns, lambda each: each.cell.paddle)
    return [min(by_release[release], key=rank) for release in ordered(by_release)]


def fold_answer(releases: Iterable[Judged], is_in_doubt: bool) -> Answer:
    """The answer for all releases. With `is_in_doubt`, runs without the bug prove nothing."""
    statuses = {each.status for each in releases}
    if "present" in statuses:
        return "reproduced"
    return "not-reproduced" if "absent" in statuses and not is_in_doubt else "not-checked"


def is_left_to_chance(judged: Iterable[Judged]) -> bool:
    """Whether the bug has, in one environment, shown in some runs and not in others."""
    return any(each.status == "present" and each.cell.flaky for each in judged)
