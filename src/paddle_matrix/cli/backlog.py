"""What `triage` prints for a backlog, and `post` for one of its groups."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paddle_matrix.cli.console import say, say_json, say_wrapped
from paddle_matrix.errors import ExitStatus
from paddle_matrix.progress import Monitor
from paddle_matrix.text import counted, listed, one_line
from paddle_matrix.vocabulary import DRAFTS, REPLIES, Group

if TYPE_CHECKING:
    from paddle_matrix.inputs.backlog.showing import BacklogTable
    from paddle_matrix.tools.backlog.command import Backlog
    from paddle_matrix.tools.backlog.posting import Letter

_COLOURS: dict[Group, str] = {
    "fixed": "green",
    "still-broken": "red",
    "needs-information": "yellow",
}
_HIDDEN_FIELDS = {"question", "text_hash"}


def show_backlog(found: "Backlog", out: Path, as_json: bool, monitor: Monitor) -> None:
    from paddle_matrix.inputs.backlog.showing import BacklogTable
    from paddle_matrix.results.folder import ResultFolder
    from paddle_matrix.session.publishing import make_overview

    table = BacklogTable(make_overview(found.results, ResultFolder(out)))
    if as_json:
        say_json(_as_json(found, table))
    else:
        _print_table(table)
    monitor.note(f"Wrote {listed([*found.files, f'a reply to each in {out / REPLIES}'])}.")
    if found.drafts:
        monitor.note(
            f"{out / DRAFTS} has the code of {counted(len(found.drafts), 'report')} with no "
            "answer. End one with a check, and give `triage` that report with `--script`."
        )
    stops = [script.triage.stopped_by for script in found.results.scripts if script.triage]
    if "disk" in stops:
        monitor.note("Some environments were skipped to stay within --disk.")
    if unfinished := sum(issue.is_cut_short for issue in found.issues):
        monitor.note(f"Not finished: {counted(unfinished, 'report')}. The same command continues.")


def backlog_status(found: "Backlog", strict: bool) -> ExitStatus:
    """A report that cannot be read or answered fails the command only if it is `strict`."""
    if all(issue.problem for issue in found.issues):
        return ExitStatus.NOT_RUN if any(i.url for i in found.issues) else ExitStatus.BAD_INPUT
    from paddle_matrix.results.cell import nothing_ran

    own = {issue.scenario for issue in found.issues}
    cells = [cell for cell in found.results.cells if cell.scenario in own]
    has_gaps = any(issue.group == "not-checked" or issue.is_cut_short for issue in found.issues)
    return ExitStatus.NOT_RUN if nothing_ran(cells) or (strict and has_gaps) else ExitStatus.OK


def _print_table(table: "BacklogTable") -> None:
    for group, views in table.groups.items():
        say(f"{table.titles[group]} ({len(views):,})", _COLOURS.get(group))
        for view in views:
            title = one_line(view.issue.title or "", 60)
            say_wrapped(": ".join(filter(None, [view.issue.name, title])), 2)
            say_wrapped(view.text, 6)
        say()
    say_wrapped(table.summary)
    if table.since:
        say_wrapped(table.since)
    for move in table.moves:
        say_wrapped(move, 2)


def _as_json(found: "Backlog", table: "BacklogTable") -> dict[str, Any]:
    answers = {view.issue.name: view.answer for own in table.groups.values() for view in own}
    releases = {each.scenario: dict(each.releases) for each in found.results.reproductions}
    issues = [
        issue.model_dump(mode="json", exclude=_HIDDEN_FIELDS)
        | {
            "answer": answers[issue.name],
            "releases": releases.get(issue.scenario, {}),
            "reply": str(found.replies[issue.name]),
            "draft": str(found.drafts.get(issue.name, "")) or None,
        }
        for issue in found.issues
    ]
    moved = ((issue, issue.was) for issue in found.issues if issue.was and issue.has_moved)
    changes = [{"name": each.name, "before": was.group, "after": each.group} for each, was in moved]
    return {"summary": table.summary, "issues": issues, "changes": changes}


def post_one_group(
    group: Group, out: Path, repository: str | None, is_confirmed: bool, monitor: Monitor
) -> ExitStatus:
    """Show what would be posted, and post it if the user has said so, or says so now."""
    from paddle_matrix.tools.backlog.posting import post_group

    letters = post_group(group, monitor, out=out, repository=repository)
    _print_letters(letters)
    if not (ready := sum(not letter.withheld for letter in letters)):
        say(f"There is no reply to post in the group `{group}`.")
        return ExitStatus.BAD_INPUT if letters else ExitStatus.OK
    replies = "1 reply" if ready == 1 else f"{ready:,} replies"
    can_ask = bool(sys.stdin and sys.stdin.isatty())
    if not (is_confirmed or (can_ask and _agrees(f"Post {replies}?"))):
        say(f"Nothing was posted. To post {replies}, add --yes.")
        return ExitStatus.OK
    sent = post_group(group, monitor, out=out, repository=repository, send=True)
    _print_letters([letter for letter in sent if letter.withheld and letter not in letters])
    posted = sum(letter.posted is not None for letter in sent)
    say(f"Issues that have their reply: {posted:,} of {len(sent):,}. This command closes none.")
    return ExitStatus.OK if posted == len(sent) else ExitStatus.NOT_RUN


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort:
        return False


def _print_letters(letters: "list[Letter]") -> None:
    from paddle_matrix.report.markup import plain_text

    for letter in letters:
        if letter.withheld:
            say_wrapped(f"{letter.name} is left out. {letter.withheld}", colour="yellow")
        else:
            say(f"{letter.reply} → {letter.url}")
            say_wrapped(plain_text(letter.first_line), 4)
