"""The reported bugs, as every format lists them: the answer, where, and the workaround."""

from collections.abc import Iterable
from dataclasses import dataclass

from paddle_matrix.inputs.bugs.reply.paragraphs import Reply
from paddle_matrix.report.markup import plain_text
from paddle_matrix.report.overview import Overview, Scenario, answer_in_words
from paddle_matrix.results.bug_reports import Reproduction, WorkaroundCheck
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.vocabulary import WORKAROUND


@dataclass(frozen=True)
class BugView:
    """One reported bug, in plain text."""

    scenario: Scenario
    title: str | None
    answer: str  # `reproduced`, `not reproduced` or `not checked`
    where: str  # sentences on where it shows, or on why that is not known
    workarounds: list[str]  # a sentence on each


def bug_views(overview: Overview) -> list[BugView]:
    """A view of each pasted bug report, and of each scenario that stands for a reported bug."""
    if not overview.results.reproductions:
        return []
    answered = ((each, each.rows[0].reproduction) for each in overview.scenarios)
    return [
        BugView(
            scenario,
            _title(scenario.lead),
            answer_in_words(answer.answer),
            _where(scenario, answer, overview),
            [_workaround(check, scenario, overview) for check in answer.workarounds],
        )
        for scenario, answer in answered
        if answer
    ]


def _title(lead: ScriptInfo) -> str | None:
    if lead.pasted:
        return lead.pasted.title
    return None if lead.is_workaround else lead.title


def _where(scenario: Scenario, answer: Reproduction, overview: Overview) -> str:
    """For a pasted report, what its reply says after the answer itself, so that the two agree."""
    if not scenario.lead.pasted:
        return answer.summary
    opening = next(Reply(scenario, answer, overview, language="en").paragraphs())
    return plain_text(opening).partition(". ")[2]


def _workaround(check: WorkaroundCheck, scenario: Scenario, overview: Overview) -> str:
    def where(ids: Iterable[str]) -> str:
        cells = {cell.column.id: cell for row in scenario.rows for cell in row.cells.values()}
        return overview.where(cells[each] for each in ids if each in cells)

    name = "The workaround" if check.variant == WORKAROUND else f"`{check.variant}`"
    if check.fails_in:
        holds = f"holds on {where(check.holds_in)}, but " if check.holds_in else ""
        return f"{name} {holds}does not hold on {where(check.fails_in)}."
    if not check.holds_in:
        return f"{name} was not checked."
    if check.untried_in:
        return f"{name} holds on {where(check.holds_in)}, and was not checked elsewhere."
    return f"{name} holds."
