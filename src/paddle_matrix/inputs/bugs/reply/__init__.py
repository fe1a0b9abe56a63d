"""The answer to a bug report, ready to post. `render` writes it from `paragraphs` and phrases.toml.

`triage_reply` is the form that `triage` gives it. `writing` keeps the files of replies, and
`addressee` notes whom each is for.
"""

from paddle_matrix.inputs.bugs.reply.paragraphs import Reply
from paddle_matrix.inputs.bugs.reply.triage_reply import TriageReply
from paddle_matrix.report.fallback import render_safely
from paddle_matrix.report.overview import Overview

_EARLY_ENDINGS = ("To repeat this:", "复现命令：")  # the last words of each reply of 0.2.0


def render(overview: Overview, name: str) -> str:
    """The reply to the bug report of that name. Empty if the results have no answer to it."""
    reply = _reply_to(name, overview)
    return "\n\n".join(reply.paragraphs()) + "\n" if reply else ""


def headline(overview: Overview, name: str) -> str:
    """The first paragraph of that reply, which gives the answer."""

    def of(shown: Overview) -> str:
        reply = _reply_to(name, shown)
        return reply.headline if reply else ""

    return render_safely(of, overview)


def joins_several(text: str) -> bool:
    """Whether a text is several replies with rules between them, as 0.2.0 wrote reply.md."""
    from markdown_it import MarkdownIt  # every run imports this module, and few need the parser

    tokens = MarkdownIt().parse(text)
    replies = sum(token.type == "inline" and token.content in _EARLY_ENDINGS for token in tokens)
    return replies > 1 and any(token.type == "hr" for token in tokens)


def _reply_to(name: str, overview: Overview) -> Reply | None:
    scenario = next((each for each in overview.scenarios if each.name == name), None)
    if not (scenario and scenario.lead.pasted and (answer := scenario.rows[0].reproduction)):
        return None
    if notes := scenario.lead.triage:
        return TriageReply(scenario, answer, overview, notes)
    return Reply(scenario, answer, overview)
