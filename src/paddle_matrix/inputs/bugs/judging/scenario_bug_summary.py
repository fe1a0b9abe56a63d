"""The sentences that say where a scenario's bug shows, or why that is not known."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from paddle_matrix.axes import DEVICE, PADDLE, Column, ColumnLabels
from paddle_matrix.axes.ranges import ordered
from paddle_matrix.config.header import Expectation
from paddle_matrix.results.bug_reports import Status
from paddle_matrix.results.model import Cell
from paddle_matrix.text import listed
from paddle_matrix.vocabulary import Outcome


@dataclass(frozen=True, kw_only=True)
class BugSummary:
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
        shows = f"It shows{' in some runs' * self.is_flaky} on {self._where('present')}"
        absent = self._where("absent")
        yield f"{shows}, and not on {absent}." if absent else f"{shows}."
        if all(r.outcome is Outcome.ERROR and not r.names_a_failure for r in self.rules):
            yield "The header does not say how the bug fails, so this may be another failure."

    def _why_it_did_not_show(self) -> Iterator[str]:
        ran = [cell for cell in self.cells if cell.outcome is not Outcome.NOT_RUN]
        if absent := self._where("absent"):
            yield f"It does not show on {absent}."
        if not self.cells:
            yield "The script that shows it was left out, or has changed since it ran."
        elif missed := self._rules_not_tried(ran):
            places = listed(dict.fromkeys(map(_describe_place, missed)), "or")
            yield f"The bug is known {places}, and no such environment ran."
        elif not ran:
            yield "The script did not run."
        elif not absent and any("cpu-place" in cell.adaptations for cell in ran):
            yield "The script would use a GPU, and ran only on the CPU."
        elif not self.rules and not absent:
            yield "The header does not say how the bug shows: add `reported` to it."
        elif not self.rules and all(cell.device == "cpu" for cell in ran):
            yield "Nothing ran on a GPU."
        undecided = (cell for cell in ran if self.statuses[cell.column] == "unknown")
        stopped = [cell.column for cell in undecided if cell.outcome is not Outcome.PASS]
        if stopped and self.rules:
            yield f"On {self._describe(stopped)} the script fails in another way."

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
