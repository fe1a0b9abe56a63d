"""reply.md: the answer to a bug report, ready to post."""

from paddle_matrix.report.overview import Overview, Scenario
from paddle_matrix.report.reply.answer import Reply
from paddle_matrix.report.reply.triage import TriageReply
from paddle_matrix.results.bug_reports import Reproduction


def render(overview: Overview, only: str | None = None) -> str:
    """The reply to each bug report among the scripts, or `only` to one. Empty if there is none."""
    answers = {answer.scenario: answer for answer in overview.results.reproductions}
    replies = [
        "\n\n".join(_reply(scenario, answers[scenario.name], overview).paragraphs())
        for scenario in overview.scenarios
        if scenario.lead.pasted and scenario.name in answers and only in (None, scenario.name)
    ]
    return "\n\n---\n\n".join(replies) + "\n" * bool(replies)


def _reply(scenario: Scenario, answer: Reproduction, overview: Overview) -> Reply:
    if notes := scenario.lead.triage:
        return TriageReply(scenario, answer, overview, notes)
    return Reply(scenario, answer, overview)
