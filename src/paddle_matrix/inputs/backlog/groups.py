"""Sorts a backlog's reports by what to do next. A report can be closed only on firm evidence."""

from paddle_matrix.axes import Package, axis_named
from paddle_matrix.results.backlog import BacklogIssue
from paddle_matrix.results.bug_reports import Reproduction
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.vocabulary import Group, is_release, version_key


def with_groups(results: Results) -> list[BacklogIssue]:
    answers = {answer.scenario: answer for answer in results.reproductions}
    scripts = {script.scenario: script for script in results.scripts if script.triage}
    return [
        _placed(issue, answers.get(issue.scenario), scripts.get(issue.scenario))
        for issue in results.backlog
    ]


def _placed(
    issue: BacklogIssue, answer: Reproduction | None, script: ScriptInfo | None
) -> BacklogIssue:
    if issue.problem or not (answer and script and script.triage and script.pasted):
        group = "needs-information" if issue.lacks_code else "not-checked"
        return issue.revised(group=group, is_cut_short=False, regressed_by=None)
    # A later triage of this report alone may have been offered other releases.
    offered = filter(None, [issue.newest, script.triage.newest])
    newest = max(offered, key=version_key, default=None)
    issue = issue.revised(is_cut_short=script.triage.is_cut_short)
    is_attached = any(each.problem for each in script.pasted.attachments)
    if answer.answer == "not-checked":
        group = "needs-information" if answer.missing and not is_attached else "not-checked"
    else:
        group = _group_of(answer, newest, issue.is_cut_short)
    return issue.revised(
        group=group, regressed_by=_regression_in(answer) if group == "still-broken" else None
    )


def _group_of(answer: Reproduction, newest: str | None, is_cut_short: bool) -> Group:
    """The group of a report whose bug has shown, or could have."""
    latest = [d for d in answer.details if newest and version_key(d.release) >= version_key(newest)]
    if any(each.status == "present" for each in latest):
        return "still-broken"
    if is_cut_short:  # the runs that would confirm it are missing
        return "not-checked"
    if answer.answer == "not-reproduced":
        return "not-reproduced"
    on_newest = (each for each in latest if each.release == newest and is_release(newest))
    is_right = any(each.status == "absent" and not each.only_differs for each in on_newest)
    return "fixed" if is_right and not (answer.is_flaky or answer.reservations) else "not-checked"


def _regression_in(answer: Reproduction) -> str | None:
    """The release from which the bug shows, if the one before is fine and Paddle is to blame."""
    if answer.is_flaky or any(isinstance(axis_named(name), Package) for name in answer.needs):
        return None
    for before, after in answer.changes[-1:]:
        is_unsure = any(each.only_differs for each in answer.details if each.release == before)
        if answer.releases[after] == "present" and not (is_unsure and answer.kind == "value"):
            return after
    return None
