"""Whether a scenario has shown the bug that it stands for, and whether its workarounds hold.

The header says how the bug shows: under `reported`, or else in its expectations of a failure.
`reproduction.py` answers the same question for a bug report that was pasted as text.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from paddle_matrix.analysis.expectations import ends_as_described
from paddle_matrix.analysis.output_expectations import has_printed
from paddle_matrix.analysis.scenario_bug_summary import BugSummary
from paddle_matrix.axes import PADDLE, Column
from paddle_matrix.axes.ranges import ordered
from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.config.header import Expectation
from paddle_matrix.results.bug_reports import (
    Answer,
    ReleaseAnswer,
    Reproduction,
    Status,
    WorkaroundCheck,
)
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Cell, ScriptInfo
from paddle_matrix.results.printouts import NOTHING_PRINTED
from paddle_matrix.vocabulary import Outcome, ScriptName


@dataclass(frozen=True)
class Bug:
    """A bug as one script's header describes it. Without `rules`, only its `source` is known."""

    script: ScriptInfo
    rules: Sequence[Expectation]
    folder: ResultFolder

    @classmethod
    def of(cls, script: ScriptInfo, folder: ResultFolder) -> Self:
        failures = [rule for rule in script.expect if rule.outcome.fails]
        return cls(script, script.reported or failures, folder)

    def status(self, cell: Cell, any_release: bool) -> Status:
        """What one cell says of the bug.

        A pass on a release that is older than the bug says nothing, unless `any_release` is set.
        """
        shows = self.shows_in(cell)
        if shows:
            return "present"
        could_show = not self.rules or any(
            _is_within_reach(rule, cell.column, any_release) for rule in self.rules
        )
        return "absent" if shows is False and could_show and self._got_past_it(cell) else "unknown"

    def shows_in(self, cell: Cell) -> bool | None:
        """Whether the cell ended as the bug does. None if that cannot be told."""
        if self.rules:
            matches = {self._matches(rule, cell) for rule in self.rules}
            return True if True in matches else None if None in matches else False
        if cell.outcome is Outcome.PASS:  # the bug may lie in what it prints
            return False if cell.printed in (None, NOTHING_PRINTED.digest) else None
        # A header that expects only passes was not written with any error in mind.
        counts = cell.outcome is Outcome.WRONG_RESULT or not self.script.expect
        return (counts and cell.outcome.fails and not cell.foreign) or None

    def _matches(self, rule: Expectation, cell: Cell) -> bool | None:
        if not rule.covers(cell.column):
            names_a_part = rule.exception or rule.operator or rule.location or rule.message
            if cell.foreign or (rule.outcome is Outcome.ERROR and not names_a_part):
                return False
            # A check in Paddle's C++ moves within its file from release to release.
            file = rule.location and rule.location.partition(":")[0]
            rule = rule.model_copy(update={"location": file})
        if not ends_as_described(cell, rule):
            return False
        if rule.prints:
            return has_printed(cell, rule.prints, self.folder, self.script.tolerance)
        return True

    def _got_past_it(self, cell: Cell) -> bool:
        """Whether it passed, or failed in another way that the header expects."""
        if cell.flaky or cell.uncalled or not cell.outcome.is_conclusive:
            return False
        is_covered = any(rule.covers(cell.column) for rule in self.script.expect)
        return cell.outcome is Outcome.PASS or (is_covered and not cell.unexpected)


def check_scenario(
    scripts: Sequence[ScriptInfo],
    cells: Mapping[ScriptName, Sequence[Cell]],
    releases: Sequence[str],
    folder: ResultFolder,
) -> Reproduction | None:
    """The answer for one scenario, or None if it stands for no reported bug.

    `scripts` are its variants, `cells` their current results, and `releases` all that exist.
    """
    candidates = [Bug.of(script, folder) for script in scripts if not script.is_workaround]
    described = [bug for bug in candidates if bug.rules]
    bugs = described or [bug for bug in candidates if bug.script.source][:1]
    if not bugs:
        return None
    pairs = [(bug, cell) for bug in bugs for cell in cells[bug.script.name]]
    has_shown = any(bug.shows_in(cell) for bug, cell in pairs)
    judged = [(cell, bug.status(cell, any_release=has_shown)) for bug, cell in pairs]
    statuses = _by_column(judged)
    present = [column for column, status in statuses.items() if status == "present"]
    answer: Answer = "not-reproduced" if "absent" in statuses.values() else "not-checked"
    is_flaky = any(cell.flaky for cell, status in judged if status == "present")
    details = _by_release(judged, statuses)
    summary = BugSummary(
        rules=[rule for bug in bugs for rule in bug.rules],
        is_flaky=is_flaky,
        cells=[cell for cell, _ in judged],
        statuses=statuses,
        releases=releases,
    )
    return Reproduction(
        scenario=bugs[0].script.scenario,
        answer="reproduced" if present else answer,
        summary=summary.text(),
        releases=FrozenMap({each.release: each.status for each in details}),
        details=tuple(details),
        kind="header",
        is_flaky=is_flaky,
        workarounds=tuple(
            _check_workaround(script, cells[script.name], bugs, present)
            for script in scripts
            if script.is_workaround
        ),
    )


def _is_within_reach(rule: Expectation, column: Column, any_release: bool) -> bool:
    """Whether the column has all that the rule asks for. A later release will do too."""
    return all(
        any(
            column.fits(axis, pattern)
            or (
                axis == PADDLE
                and (any_release or parse_selector(pattern).starts_before(column.paddle))
            )
            for pattern in patterns
        )
        for axis, patterns in rule.patterns.items()
    )


def _by_column(judged: Iterable[tuple[Cell, Status]]) -> dict[Column, Status]:
    """The bug is present if one of its scripts shows it, and absent only if it is from all."""
    seen: dict[Column, set[Status]] = {}
    for cell, status in judged:
        seen.setdefault(cell.column, set()).add(status)
    precedence = ("present", "unknown", "absent")
    return {column: min(own, key=precedence.index) for column, own in seen.items()}


def _by_release(
    judged: Iterable[tuple[Cell, Status]], statuses: Mapping[Column, Status]
) -> list[ReleaseAnswer]:
    """For each release in order, a cell that shows the bug, or else one that shows it absent."""
    precedence = ("present", "absent", "unknown")
    typical = (cell for cell, status in judged if status == statuses[cell.column])
    found: dict[str, ReleaseAnswer] = {}
    for cell in sorted(typical, key=lambda cell: precedence.index(statuses[cell.column])):
        answer = ReleaseAnswer(
            release=cell.paddle,
            status=statuses[cell.column],
            variant=cell.variant,
            column=cell.column.id,
        )
        found.setdefault(cell.paddle, answer)
    return [found[release] for release in ordered(found)]


def _check_workaround(
    script: ScriptInfo, cells: Sequence[Cell], bugs: Sequence[Bug], present: Sequence[Column]
) -> WorkaroundCheck:
    """A workaround is tested only where the bug shows."""

    def holds(cell: Cell) -> bool:
        is_sound = cell.outcome is Outcome.PASS and not (cell.flaky or cell.unexpected)
        return is_sound and not any(bug.shows_in(cell) for bug in bugs)

    tried = [
        cell
        for cell in cells
        if cell.column in present and cell.outcome is not Outcome.NOT_RUN and not cell.uncalled
    ]
    return WorkaroundCheck(
        variant=script.variant,
        holds_in=tuple(cell.column.id for cell in tried if holds(cell)),
        fails_in=tuple(cell.column.id for cell in tried if not holds(cell)),
        untried_in=tuple(c.id for c in present if all(cell.column != c for cell in tried)),
    )
