"""Whether a scenario has shown the bug that it stands for, and whether its workarounds hold.

The header says how the bug shows: under `reported`, or else in its expectations of a failure.
`reproduction.py` answers the same question for a bug report that was pasted as text.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from paddle_matrix.axes import DEVICE, PADDLE, Axis, Column, ColumnLabels
from paddle_matrix.axes.selectors import ordered, parse_selector
from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.config.header import Expectation
from paddle_matrix.inputs.bugs.judging.fold import (
    ANY_SCRIPT,
    Judged,
    fold_answer,
    fold_columns,
    fold_releases,
    is_left_to_chance,
)
from paddle_matrix.output.lines import lines_in
from paddle_matrix.results.bug_reports import Reproduction, Status, WorkaroundCheck
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.text import listed
from paddle_matrix.verdicts.expectations import ends_as_described
from paddle_matrix.verdicts.output_expectations import has_printed
from paddle_matrix.vocabulary import Device, Outcome, ScriptName

# Which of a release's columns speaks for it. Unlike a script, a column that says nothing, such as
# one that did not run, casts no doubt on the others.
_SAYS_MOST: Sequence[Status] = ("present", "absent", "unknown")


@dataclass(frozen=True)
class _Bug:
    """A bug as one script's header describes it. Without `rules`, only its `source` is known."""

    script: ScriptInfo
    rules: Sequence[Expectation]
    folder: ResultFolder

    def status(self, cell: Cell, shown_on: Collection[Device]) -> Status:
        """What one cell says of the bug. `shown_on` has the devices on which any run showed it."""
        shows = self.shows_in(cell)
        if shows:
            return "present"
        is_absent = shows is False and self._got_past_it(cell) and self._could_show(cell, shown_on)
        return "absent" if is_absent else "unknown"

    def shows_in(self, cell: Cell) -> bool | None:
        """Whether the cell ended as the bug does. None if that cannot be told."""
        if self.rules:
            matches = {self._matches(rule, cell) for rule in self.rules}
            if True in matches:
                return True
            return None if None in matches else False
        if cell.outcome is Outcome.PASS:  # the bug may lie in what it prints
            runs = self.folder.read_printouts(cell)
            return None if cell.printed and (not runs or lines_in(runs[0])) else False
        if cell.foreign or not cell.outcome.fails:
            return None
        # A header that expects only passes was not written with any error in mind.
        return True if cell.outcome is Outcome.WRONG_RESULT or not self.script.expect else None

    def _matches(self, rule: Expectation, cell: Cell) -> bool | None:
        if cell.foreign and not (rule.names_a_failure and rule.covers(cell.column)):
            return False  # such as a typo, or a missing module
        if not rule.covers(cell.column):
            if rule.outcome is Outcome.ERROR and not rule.names_a_failure:
                return False
            # A check in Paddle's C++ moves within its file from release to release.
            file = rule.location and rule.location.partition(":")[0]
            rule = rule.revised(location=file)
        if not ends_as_described(cell, rule):
            return False
        if rule.prints:
            return has_printed(cell, rule.prints, self.folder, self.script.tolerance)
        return True

    def _got_past_it(self, cell: Cell) -> bool:
        """Whether it passed, or raised the proper error that the header expects in its place."""
        if cell.varies or cell.uncalled or cell.foreign or not cell.outcome.is_conclusive:
            return False
        if cell.outcome is Outcome.PASS:
            return True
        is_expected = any(r.covers(cell.column) for r in self.script.expect) and not cell.unexpected
        return is_expected and all(map(_is_cured_by_an_error, self.rules))

    def _could_show(self, cell: Cell, shown_on: Collection[Device]) -> bool:
        """Whether the cell ran where the bug is to be expected."""
        is_known_on_cpu = "cpu" in shown_on or any(rule.device == "cpu" for rule in self.rules)
        if "cpu-place" in cell.adaptations and not is_known_on_cpu:
            return False  # left alone, the script would have used a GPU
        # A pass on a release older than the bug counts only beside a run that shows the bug.
        reached = (_is_within_reach(rule, cell.column, bool(shown_on)) for rule in self.rules)
        return not self.rules or any(reached)


def check_scenario(
    scripts: Sequence[ScriptInfo],
    cells: Mapping[ScriptName, Sequence[Cell]],
    releases: Sequence[str],
    folder: ResultFolder,
) -> Reproduction | None:
    """The answer for one scenario, or None if it stands for no reported bug.

    `scripts` are its variants, `cells` their current results, and `releases` all that exist.
    """
    bugs = _bugs_of([script for script in scripts if not script.is_workaround], folder)
    if not bugs:
        return None
    rules = [rule for bug in bugs for rule in bug.rules]
    pairs = [(bug, cell) for bug in bugs for cell in cells[bug.script.name]]
    shown_on = {cell.device for bug, cell in pairs if bug.shows_in(cell)}
    judged = [Judged(cell, bug.status(cell, shown_on), is_right=True) for bug, cell in pairs]
    by_column = fold_columns(judged, ANY_SCRIPT)
    by_release = fold_releases(by_column.values(), lambda each: _SAYS_MOST.index(each.status))
    statuses = {cell.column: by_column[cell.column].status for _, cell in pairs}
    present = [column for column, status in statuses.items() if status == "present"]
    is_flaky = is_left_to_chance(judged)
    summary = _Summary(rules, is_flaky, [cell for _, cell in pairs], statuses, releases)
    return Reproduction(
        scenario=bugs[0].script.scenario,
        answer=fold_answer(by_release, is_in_doubt=_lacks_a_gpu(statuses, rules)),
        summary=summary.text(),
        releases=FrozenMap({each.cell.paddle: each.status for each in by_release}),
        details=tuple(each.as_stored() for each in by_release),
        kind="header",
        is_flaky=is_flaky,
        workarounds=tuple(
            _check_workaround(script, cells[script.name], bugs, present)
            for script in scripts
            if script.is_workaround
        ),
    )


def _bugs_of(scripts: Sequence[ScriptInfo], folder: ResultFolder) -> list[_Bug]:
    """The scripts that show a scenario's bug, by the best description that any header has."""
    reported = [_Bug(script, script.reported, folder) for script in scripts if script.reported]
    failures = ((s, [rule for rule in s.expect if rule.outcome.fails]) for s in scripts)
    expected = [_Bug(script, rules, folder) for script, rules in failures if rules]
    sourced = [_Bug(script, (), folder) for script in scripts if script.source]
    return reported or expected or sourced[:1]


def _lacks_a_gpu(statuses: Mapping[Column, Status], rules: Sequence[Expectation]) -> bool:
    """Whether the bug needs a GPU, and no run on one was without it."""
    absent_on = {column.device for column, status in statuses.items() if status == "absent"}
    return "gpu" not in absent_on and any(rule.needs_a_gpu for rule in rules)


def _is_cured_by_an_error(rule: Expectation) -> bool:
    """Whether the bug is a crash, a hang or a missing error, whose fix may be to raise one."""
    lacks_an_error = rule.outcome is Outcome.PASS and not rule.prints
    return lacks_an_error or rule.outcome in (Outcome.CRASH, Outcome.TIMEOUT)


def _is_within_reach(rule: Expectation, column: Column, any_release: bool) -> bool:
    """Whether the column has all that the rule asks for. A later release will do too."""

    def reaches(axis: Axis, pattern: str) -> bool:
        if column.fits(axis, pattern):
            return True
        return axis == PADDLE and (
            any_release or parse_selector(pattern).starts_before(column.paddle)
        )

    return all(any(reaches(axis, p) for p in patterns) for axis, patterns in rule.patterns.items())


def _check_workaround(
    script: ScriptInfo, cells: Sequence[Cell], bugs: Sequence[_Bug], present: Sequence[Column]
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


@dataclass(frozen=True)
class _Summary:
    """What is known of one scenario's bug, to be put into words."""

    rules: Sequence[Expectation]  # how and where the bug shows, by the header
    is_flaky: bool
    cells: Sequence[Cell]
    statuses: Mapping[Column, Status]
    releases: Sequence[str]  # all that exist

    def text(self) -> str:
        is_present = "present" in self.statuses.values()
        sentences = self._where_it_shows() if is_present else self._why_it_did_not_show()
        return " ".join(sentences) or "No run shows whether the bug is there."

    def _where_it_shows(self) -> Iterator[str]:
        lead = "It shows in some runs" if self.is_flaky else "It shows"
        shows = f"{lead} on {self._where('present')}"
        absent = self._where("absent")
        yield f"{shows}, and not on {absent}." if absent else f"{shows}."
        if all(r.outcome is Outcome.ERROR and not r.names_a_failure for r in self.rules):
            yield "The header does not say how the bug fails, so this may be another failure."

    def _why_it_did_not_show(self) -> Iterator[str]:
        ran = [cell for cell in self.cells if cell.outcome is not Outcome.NOT_RUN]
        if absent := self._where("absent"):
            yield f"It does not show on {absent}."
        yield from self._what_was_lacking(ran, is_ever_absent=bool(absent))
        undecided = (cell for cell in ran if self.statuses[cell.column] == "unknown")
        stopped = [cell.column for cell in undecided if cell.outcome is not Outcome.PASS]
        if stopped and self.rules:
            yield f"On {self._describe(stopped)} the script fails in another way."

    def _what_was_lacking(self, ran: Sequence[Cell], is_ever_absent: bool) -> Iterator[str]:
        if not self.cells:
            yield "The script that shows it was left out, or has changed since it ran."
        elif missed := self._rules_not_tried(ran):
            places = listed(dict.fromkeys(map(_describe_place, missed)), "or")
            yield f"The bug is known {places}, and no such environment ran."
        elif not ran:
            yield "The script did not run."
        elif not is_ever_absent and any("cpu-place" in cell.adaptations for cell in ran):
            yield "The script would use a GPU, and ran only on the CPU."
        elif not self.rules and not is_ever_absent:
            yield "The header does not say how the bug shows: add `reported` to it."
        elif not self.rules and all(cell.device == "cpu" for cell in ran):
            yield "Nothing ran on a GPU."

    def _rules_not_tried(self, ran: Sequence[Cell]) -> list[Expectation]:
        """All rules if no run was where any of them says, or else those that lacked a GPU."""
        if not any(rule.covers(cell.column) for rule in self.rules for cell in ran):
            return list(self.rules)
        had_a_gpu = any(cell.device == "gpu" for cell in ran)
        return [rule for rule in self.rules if rule.needs_a_gpu and not had_a_gpu]

    def _where(self, status: Status) -> str:
        return self._describe(column for column, own in self.statuses.items() if own == status)

    def _describe(self, columns: Iterable[Column]) -> str:
        releases = ordered([*self.releases, *(column.paddle for column in self.statuses)])
        return ColumnLabels(self.statuses).describe(columns, releases)


def _describe_place(rule: Expectation) -> str:
    """The environments that a rule covers: `on Paddle 1.7.2 with a GPU and cuDNN 7.3`."""
    needs = ["a GPU"] if rule.needs_a_gpu else []
    needs += (
        listed(map(axis.label, patterns), "or")
        for axis, patterns in rule.patterns.items()
        if axis not in (PADDLE, DEVICE)
    )
    release = f"Paddle {rule.paddle.replace(',', ', ')}" if rule.paddle else "any release"
    device = " (CPU)" if rule.device == "cpu" else ""
    return f"on {release}{device} with {listed(needs)}" if needs else f"on {release}{device}"
