"""The one thing that a reply asks of the reporter. It is never something that they have said."""

from paddle_matrix.inputs.bugs.judging.claimed_failures import names_a_failure
from paddle_matrix.results.bug_reports import PastedReport, Reproduction


def what_to_ask(answer: Reproduction, report: PastedReport) -> str | None:
    """The key of the question in phrases.toml, without its `ask_`. None if nothing would help."""
    if answer.answer == "reproduced":
        return None
    if answer.missing:
        is_attached = any(each.problem for each in report.attachments)
        return None if is_attached else "missing"
    if answer.doubt in ("gpu", "several-cards", "other-device"):
        is_told = "cpu" in report.claim.words.lower() or answer.doubt == "several-cards"
        return None if is_told else "cpu_result"
    if answer.doubt in ("alternative", "trigger", "statement", "guess") or report.is_rewritten:
        return "one_script"
    if answer.doubt == "partial":
        return "without_other"
    is_unread = answer.kind in ("unread", "error", "value") and answer.answer == "not-checked"
    has_output = names_a_failure(report.said.failure) or any(q.role for q in report.claim.quotes)
    if is_unread and not has_output:
        return "output"
    if not report.said.environment.paddle:
        return "release"
    is_of_no_use = is_unread or answer.doubt in ("stops", "earlier", "untried")
    return None if is_of_no_use or report.values else "environment"
