"""Stores a backlog, with its replies and with where each report stood before."""

import os
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from paddle_matrix.config.options import Options
from paddle_matrix.inputs.bugs.reply.addressee import Addressee, addressees
from paddle_matrix.inputs.bugs.reply.wording import Wording
from paddle_matrix.inputs.bugs.reply.writing import ReplyWriter, stored_reports, withdraw_reply
from paddle_matrix.ownership import OwnFiles, own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.results.backlog import BacklogIssue, EarlierGroup
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.merge import ResultSet, without_scripts
from paddle_matrix.results.model import Results
from paddle_matrix.session.publishing import Published, Rendering, publish
from paddle_matrix.session.replaced_wheels import without_replaced_wheels
from paddle_matrix.session.storing import making_room
from paddle_matrix.tools.backlog.tickets import Ticket
from paddle_matrix.vocabulary import REPLIES


def reply_files(files: OwnFiles) -> dict[str, Path]:
    """The file in replies/ of each report that has one, by the report's name in the results."""
    own = ((p, each) for p, each in addressees(files).items() if p.parent.name == REPLIES)
    return {each.report: path for path, each in own if os.path.isfile(path)}


def still_open(tickets: Sequence[Ticket], stored: Results, options: Options) -> list[Ticket]:
    """The tickets to which the output folder has no complete answer yet."""
    answered = {(issue.scenario, issue.question) for issue in stored.backlog if issue.is_settled}
    replies, reports = reply_files(OwnFiles(options.out)), stored_reports(stored)

    def is_answered(issue: BacklogIssue) -> bool:
        is_stored = issue.scenario in replies and (issue.lacks_code or issue.scenario in reports)
        return bool(issue.question) and (issue.scenario, issue.question) in answered and is_stored

    return [ticket for ticket in tickets if options.fresh or not is_answered(ticket.issue)]


def record(
    tickets: Sequence[Ticket],
    redone: Sequence[Ticket],
    fresh: Sequence[ResultSet],
    options: Options,
    monitor: Monitor,
) -> Published:
    """Merge the `fresh` results of the tickets that were `redone` into the output folder."""
    lang = None if options.lang == "auto" else options.lang
    rendering = Rendering(
        formats=("md", *options.formats),
        lang=lang,
        just_run={ticket.issue.scenario for ticket in redone if ticket.inquiry},
        keep_replies=True,
        among_many=True,
    )

    def revise(stored: Results) -> Results:
        issues = _with_earlier_groups([ticket.issue for ticket in tickets], stored.backlog)
        ran = Results(
            cells=(),
            releases=fresh[0].results.releases if fresh else (),
            environments=tuple(each for own in fresh for each in own.results.environments),
        )
        stored = without_replaced_wheels(stored, ran, monitor)
        return _without_former_code(stored, redone).revised(backlog=issues)

    # With nothing new, this keeps the notes of an earlier merge from staying.
    nothing = ResultSet(ResultFolder(options.out), Results(cells=()), just_made=True)
    attempt = partial(publish, options.out, fresh or [nothing], rendering, monitor, revise=revise)
    ledgers = (ticket.inquiry.session.executor.ledger for ticket in redone if ticket.inquiry)
    published = making_room(attempt, options.out, ledgers, monitor)
    with own_files(options.out, monitor) as files:
        withdraw_reply(files)  # reply.md is for a report that was given alone
        _write_other_replies(files, redone, Wording(lang or "en"))
    return published


def _without_former_code(stored: Results, tickets: Collection[Ticket]) -> Results:
    """`stored`, less the scripts that these reports have no more."""
    read = {ticket.issue.scenario for ticket in tickets if ticket.inquiry or ticket.reply}
    requests = (ticket.inquiry.session.request for ticket in tickets if ticket.inquiry)
    current = {script.name for request in requests for script in request.found}
    former = (script.name for script in stored.scripts if script.pasted and script.scenario in read)
    return without_scripts(stored, set(former) - current)


def _with_earlier_groups(
    issues: Sequence[BacklogIssue], stored: Sequence[BacklogIssue]
) -> tuple[BacklogIssue, ...]:
    """A command that finishes the work of an earlier one compares with the same answers as that."""
    goes_on = any(issue.is_cut_short for issue in stored)

    def standing_of(earlier: BacklogIssue) -> EarlierGroup | None:
        if not earlier.is_settled or (goes_on and earlier.was):
            return earlier.was
        return EarlierGroup(group=earlier.group, newest=earlier.newest)

    standings = {(each.scenario, each.url): standing_of(each) for each in stored}
    return tuple(issue.revised(was=standings.get((issue.scenario, issue.url))) for issue in issues)


def _write_other_replies(files: OwnFiles, tickets: Sequence[Ticket], say: Wording) -> None:
    """Write the replies that rest on no run. A report that cannot be read keeps one that it has."""
    written, writer = reply_files(files), ReplyWriter(files)
    for ticket in tickets:
        if ticket.reply and ticket.source:
            writer.write(ticket.source.addressee, ticket.reply, is_latest=False)
        elif ticket.issue.scenario not in written:
            addressee = Addressee(ticket.issue.scenario, issue=ticket.issue.url or "")
            writer.write(addressee, say("triage_unreadable") + "\n", is_latest=False)
