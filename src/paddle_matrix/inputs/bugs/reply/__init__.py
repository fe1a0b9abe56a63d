"""The answer to a bug report, ready to post."""

from paddle_matrix.inputs.bugs.reply.paragraphs import Reply
from paddle_matrix.inputs.bugs.reply.triage_reply import TriageReply
from paddle_matrix.inputs.bugs.reply.wording import phrases
from paddle_matrix.report.overview import Overview, Scenario
from paddle_matrix.results.bug_reports import Reproduction


def render(overview: Overview, name: str) -> str:
    """The reply to the bug report of that name. Empty if the results have no answer to it."""
    answers = {answer.scenario: answer for answer in overview.results.reproductions}
    for scenario in overview.scenarios:
        if scenario.name == name and scenario.lead.pasted and name in answers:
            return "\n\n".join(_reply(scenario, answers[name], overview).paragraphs()) + "\n"
    return ""


def joins_several(text: str) -> bool:
    """Whether a text is several replies with rules between them, as 0.2.0 wrote reply.md."""
    from markdown_it import MarkdownIt  # every run imports this module, and few need the parser

    tokens = MarkdownIt().parse(text)
    endings = {language["repeat"] for language in phrases().values()}
    replies = sum(token.type == "inline" and token.content in endings for token in tokens)
    return replies > 1 and any(token.type == "hr" for token in tokens)


def _reply(scenario: Scenario, answer: Reproduction, overview: Overview) -> Reply:
    if notes := scenario.lead.triage:
        return TriageReply(scenario, answer, overview, notes)
    return Reply(scenario, answer, overview)
