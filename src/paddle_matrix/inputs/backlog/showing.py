"""A backlog's table, as the reports and the terminal show it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from paddle_matrix.inputs.bugs import reply
from paddle_matrix.report.input_parts import ReportPart, ReportSection
from paddle_matrix.report.markup import (
    bytes_of,
    capped,
    first_that_fit,
    left_out,
    link,
    plain_text,
    prose,
    table,
)
from paddle_matrix.report.overview import Overview
from paddle_matrix.results.backlog import BacklogIssue
from paddle_matrix.text import counted, first_few, listed
from paddle_matrix.vocabulary import Group, version_key

TITLES: dict[Group, str] = {
    "fixed": "Can be closed",
    "still-broken": "Still broken",
    "not-reproduced": "Not reproduced",
    "not-checked": "Not checked",
    "needs-information": "Needs information",
}


@dataclass(frozen=True)
class IssueView:
    """One row of the table, in plain text."""

    issue: BacklogIssue
    answer: str  # the first paragraph of its reply, in English

    @property
    def remarks(self) -> list[str]:
        issue, said = self.issue, []
        if issue.is_cut_short and issue.group != "not-checked":
            said.append("Its triage is not finished.")
        if issue.duplicates:
            said.append(f"Likely the same bug as {first_few(issue.duplicates)}.")
        return said

    @property
    def text(self) -> str:
        return " ".join([self.answer, *self.remarks])


class BacklogTable(ReportSection):
    template = Path(__file__).with_name("section.html")
    titles = TITLES

    def __init__(self, overview: Overview) -> None:
        self._issues = overview.results.backlog
        scenarios = {cell.scenario for cell in overview.results.cells}
        self.is_whole_report = bool(self._issues) and scenarios.issubset(self.scenarios)
        self._in_english = replace(overview, results=overview.results.revised(lang="en"))

    @property
    def scenarios(self) -> Sequence[str]:
        return [issue.scenario for issue in self._issues]

    @cached_property
    def groups(self) -> dict[Group, list[IssueView]]:
        """The groups that have a report. Regressions come first, then bugs that have shown."""
        answers = self._in_english.results.reproductions
        shown = {each.scenario for each in answers if each.answer == "reproduced"}
        in_order = sorted(
            self._issues,
            key=lambda issue: (version_key(issue.regressed_by or "0"), issue.scenario in shown),
            reverse=True,
        )
        views = [IssueView(issue, self._answer_to(issue)) for issue in in_order]
        found = {group: [v for v in views if v.issue.group == group] for group in TITLES}
        return {group: own for group, own in found.items() if own}

    @property
    def summary(self) -> str:
        """`50 reports, on releases up to 3.3.1: 17 can be closed, …`"""
        sizes = Counter(issue.group for issue in self._issues)
        counts = [f"{sizes[g]:,} {_counted_as(g, sizes[g])}" for g in TITLES if sizes[g]]
        newest = _newest_of([issue.newest for issue in self._issues])
        where = f", on releases up to {newest}" if newest else ""
        return f"{counted(len(self._issues), 'report')}{where}: {listed(counts)}."

    @property
    def since(self) -> str | None:
        """The sentence that leads the `moves`. None if there was no earlier answer."""
        earlier = [issue.was for issue in self._issues if issue.was and issue.is_settled]
        if not earlier:
            return None
        newest = _newest_of([each.newest for each in earlier])
        when = f"since the last triage, on releases up to {newest}" if newest else "since last time"
        if moved := len(self.moves):
            return f"{counted(moved, 'report')} moved to another group {when}:"
        return f"No report that had its answer has moved to another group {when}."

    @property
    def moves(self) -> list[str]:
        return [
            f"{issue.name}: {TITLES[issue.was.group].lower()} → {TITLES[issue.group].lower()}"
            for issue in self._issues
            if issue.was and issue.has_moved
        ]

    def markdown(self, room: int) -> list[str]:
        moves = [capped(self.moves, prose, 50)] if self.moves else []
        changes = [prose(self.since), *moves] if self.since else []
        summary = [] if self.is_whole_report else [prose(self.summary)]
        blocks = ["## Backlog", *summary, *changes]
        for number, (group, views) in enumerate(self.groups.items()):
            share = (room - bytes_of(*blocks)) // (len(self.groups) - number)
            blocks += self._markdown_of(group, views, share)
        return blocks

    def _markdown_of(self, group: Group, views: Sequence[IssueView], room: int) -> Iterator[str]:
        def cells(view: IssueView) -> list[str]:
            issue = view.issue
            about = [prose(issue.title or "", 200), link(issue.url or "")]
            return [prose(issue.name, 100), " ".join(filter(None, about)), prose(view.text, 600)]

        rows = first_that_fit(map(cells, views), lambda row: bytes_of(*row) + 6, room - 200)
        yield f"### {TITLES[group]} ({len(views):,})"
        yield table(["Report", "Title", "Answer"], rows, padded=False)
        yield from left_out(len(views) - len(rows), "report")

    def _answer_to(self, issue: BacklogIssue) -> str:
        if issue.problem:
            return issue.problem
        if issue.is_cut_short and issue.group == "not-checked":
            return "Its triage is not finished."
        if headline := reply.headline(self._in_english, issue.scenario):
            return plain_text(headline)
        if issue.is_damaged:
            return "Its code is damaged, and could not be run."
        return "It has no code." if issue.lacks_code else "Its results are no longer stored."


class BacklogPart(ReportPart):
    def headline(self, overview: Overview) -> str | None:
        """A count of passes would read as an all-clear, since a wrong value is no failed run."""
        table = BacklogTable(overview)
        return table.summary if table.is_whole_report else None

    def sections(self, overview: Overview) -> list[ReportSection]:
        return [BacklogTable(overview)] if overview.results.backlog else []


def _counted_as(group: Group, number: int) -> str:
    is_plural = group == "needs-information" and number > 1
    return "need information" if is_plural else TITLES[group].lower()


def _newest_of(releases: Sequence[str | None]) -> str | None:
    return max(filter(None, releases), key=version_key, default=None)
