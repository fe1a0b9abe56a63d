"""The reported bugs' part of the reports: each one's answer, where it shows, and its workaround."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from paddle_matrix.inputs.bugs.reply.paragraphs import Reply
from paddle_matrix.report.input_parts import ReportPart, ReportSection
from paddle_matrix.report.markup import left_out, most_important, plain_text, prose, table
from paddle_matrix.report.overview import Overview, Row, Scenario, answer_in_words
from paddle_matrix.report.script_section import Block, Paragraph, Phrase, quoted
from paddle_matrix.results.bug_reports import Reproduction, WorkaroundCheck
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.vocabulary import WORKAROUND


class BugView:
    """One reported bug, in plain text."""

    def __init__(self, scenario: Scenario, reproduction: Reproduction, overview: Overview) -> None:
        self.scenario, self._reproduction, self._overview = scenario, reproduction, overview
        self.answer = reproduction.answer
        self.answer_in_words = answer_in_words(self.answer)

    @property
    def title(self) -> str | None:
        lead = self.scenario.lead
        if lead.pasted:
            return lead.pasted.title
        return None if lead.is_workaround else lead.title

    @property
    def where(self) -> str:
        """Where it shows, or why that is not known. For a pasted report, as its reply says."""
        if not self.scenario.lead.pasted:
            return self._reproduction.summary
        return plain_text(Reply(self.scenario, self._reproduction, self._overview, "en").grounds)

    @property
    def workarounds(self) -> list[str]:
        """A sentence on each."""
        return [self._describe(check) for check in self._reproduction.workarounds]

    @property
    def way_out(self) -> str:
        return " ".join(self.workarounds) or "No workaround is given."

    def _describe(self, check: WorkaroundCheck) -> str:
        name = "The workaround" if check.variant == WORKAROUND else f"`{check.variant}`"
        if check.fails_in:
            holds = f"holds on {self._places(check.holds_in)}, but " if check.holds_in else ""
            return f"{name} {holds}does not hold on {self._places(check.fails_in)}."
        if not check.holds_in:
            return f"{name} was not checked."
        if check.untried_in:
            return f"{name} holds on {self._places(check.holds_in)}, and was not checked elsewhere."
        return f"{name} holds."

    def _places(self, column_ids: Collection[str]) -> str:
        cells = (cell for row in self.scenario.rows for cell in row.cells.values())
        return self._overview.where(cell for cell in cells if cell.column.id in column_ids)


@dataclass(frozen=True)
class BugTable(ReportSection):
    bugs: Sequence[BugView]
    template = Path(__file__).with_name("bug_table.html")

    def markdown(self, room: int) -> list[str]:
        def cells(bug: BugView) -> list[str]:
            title = f": {prose(bug.title, 200)}" if bug.title else ""
            name, answer = prose(bug.scenario.name, 100) + title, f"**{bug.answer_in_words}**"
            return [name, answer, prose(bug.where, 600), prose(bug.way_out, 600)]

        rows = most_important(self.bugs, lambda bug: bug.scenario.priority, cells, room)
        grid = table(["Bug", "Answer", "Where", "Workaround"], rows, padded=False)
        return ["## Reported bugs", grid, *left_out(len(self.bugs) - len(rows), "bug")]


class BugsPart(ReportPart):
    def owns(self, script: ScriptInfo) -> bool:
        return script.pasted is not None

    def remarks(self, row: Row) -> Iterator[Block]:
        if row.script.pasted and row.script.pasted.guesses:
            yield Paragraph(
                Phrase(
                    "This is a guess at the reporter's code. It counts only if it shows their bug."
                )
            )
        if row.script.pasted and (added := row.script.pasted.added):
            yield Paragraph(Phrase("Added to the reporter's code: {}.", quoted(added)))

    def openings(self, overview: Overview) -> list[ReportSection]:
        in_backlog = {issue.scenario for issue in overview.results.backlog}  # which has its table
        bugs = [bug for bug in bug_views(overview) if bug.scenario.name not in in_backlog]
        return [BugTable(bugs)] if bugs else []


def bug_views(overview: Overview) -> list[BugView]:
    """A view of each pasted bug report, and of each scenario that stands for a reported bug."""
    if not overview.results.reproductions:
        return []
    answered = ((each, each.rows[0].reproduction) for each in overview.scenarios)
    return [BugView(scenario, answer, overview) for scenario, answer in answered if answer]
