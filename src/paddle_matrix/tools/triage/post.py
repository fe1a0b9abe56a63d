"""`post`: finds the reply that belongs on an issue, and makes it this tool's one comment there."""

import logging
import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.addresses import IssueAddress, parse_address
from paddle_matrix.inputs.bugs.reading.reports import MAX_REPORT_BYTES
from paddle_matrix.inputs.bugs.reply import joins_several
from paddle_matrix.inputs.bugs.reply.addressee import (
    Addressee,
    addressees,
    issues_answered_in,
    signed,
)
from paddle_matrix.inputs.bugs.reply.writing import stored_reports
from paddle_matrix.ownership import OwnFiles, Standing, own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Results
from paddle_matrix.session.stored_scripts import with_edits_noticed
from paddle_matrix.text import first_few, one_line, read_text
from paddle_matrix.tools.triage.github.client import GitHub
from paddle_matrix.tools.triage.github.issues import Posted, post_reply
from paddle_matrix.vocabulary import REPLIES, REPLY

logger = logging.getLogger(__name__)

_DONE = {
    "created": "Posted the reply",
    "edited": "Edited the earlier reply",
    "unchanged": "The earlier reply is up to date",
}
_NOT_KNOWN = "It is not known which reply is for it"
_NUMBERED = re.compile(r"(?:issue[-_ ]?)?#?([0-9]{1,12})", re.IGNORECASE)  # the name of a report


def post(
    url: str,
    reply: Path | None = None,
    monitor: Monitor | None = None,
    *,
    out: Path = Path("reports"),
) -> Posted:
    """Post a reply as a comment on the issue at `url`, or edit the one that was posted before.

    `reply` is by default that issue's reply in `out`. Raises `InputError` if it is in doubt which
    one that is, or if the file answers another issue.
    """
    if not (issue := parse_address(url)):
        raise InputError(
            f"`{one_line(url, 80)}` is not the address of an issue. Give the issue's URL first."
        )
    reply, monitor = reply or _choose_reply(issue, out), monitor or Monitor()
    return post_file(issue, reply, GitHub(issue.host, monitor), monitor)


def post_file(issue: IssueAddress, reply: Path, github: GitHub, monitor: Monitor) -> Posted:
    text = read_reply(reply)
    path = Path(os.path.realpath(reply))
    folder = path.parents[1] if path.parent.name == REPLIES else path.parent
    addressee = Addressee.noted_in(OwnFiles(folder).entry(path))
    if addressee and addressee.issue:
        text = signed(text, addressee.issue)  # an edit may have taken the signature out
    posted = post_text(issue, text, monitor, github)
    if addressee and not addressee.issue:
        _note_issue(folder, addressee, issue, monitor)
    return posted


def post_text(
    issue: IssueAddress, reply: str, monitor: Monitor, github: GitHub | None = None
) -> Posted:
    posted = post_reply(issue, reply, github or GitHub(issue.host, monitor))
    monitor.note(f"{_DONE[posted.action]}: {posted.url}")
    return posted


def _note_issue(folder: Path, addressee: Addressee, issue: IssueAddress, monitor: Monitor) -> None:
    """Note where the reply to a file was posted, so that it goes to no other issue by default."""
    about = replace(addressee, posted_on=issue.url).as_note()
    try:
        with own_files(folder, monitor) as files:
            for path, other in addressees(files).items():
                if other.is_same_report(addressee) and (entry := files.entry(path)):
                    files.record(path, entry.revised(about=about))
    except OSError as error:  # the comment stands all the same
        logger.debug("Cannot note the issue in %s: %s", folder, error.strerror)


def _choose_reply(issue: IssueAddress, out: Path) -> Path:
    """The file in `out` that answers `issue`. Raises `InputError` unless just one does."""
    files = OwnFiles(out)
    stored = ResultFolder(out).read_if_there()
    replies = {path: each for path, each in addressees(files).items() if os.path.isfile(path)}
    latest = replies.get(out / REPLY)
    known = {each for each in replies.values() if each.url.lower() == issue.url.lower()}
    if latest and not latest.url:
        _require_current(latest, stored, out)
        # It may be a new answer for an issue that has had one, as well as that to another issue.
        if known or _has_several_open(replies, stored) or _is_named_for_another(latest, issue):
            rivals = (path for path, each in replies.items() if not each.url or each in known)
            raise _name_the_file(issue, _NOT_KNOWN, rivals)
        return as_edited(latest, replies, files, issue)
    if addressee := _addressed_to_issue(latest, known):
        return as_edited(addressee, replies, files, issue)
    if not latest and os.path.isfile(out / REPLY):
        return _unlisted_reply(issue, files, replies, stored)
    if replies:
        raise _name_the_file(issue, f"No reply in {out} is known to be for it", replies)
    raise InputError(
        f"There is no reply to post in {out}. Write one with `paddle-matrix triage`, or give its "
        "folder with `--out`, or its file after the URL."
    )


def _has_several_open(replies: Mapping[Path, Addressee], stored: Results) -> bool:
    """Whether more than one report has no reply yet, or one that belongs on no known issue."""
    unanswered = stored_reports(stored).keys() - {each.report for each in replies.values()}
    return len(unanswered | {each.report for each in replies.values() if not each.url}) > 1


def _addressed_to_issue(latest: Addressee | None, known: set[Addressee]) -> Addressee | None:
    """Which reply is for an issue, given that of reply.md and those that are `known` to name it."""
    if latest in known:
        return latest
    if len(known) == 1:
        return next(iter(known))
    # GitHub says if the issue that the latest names has been transferred to this one.
    return latest if latest and latest.issue and not known else None


def _unlisted_reply(
    issue: IssueAddress, files: OwnFiles, replies: Collection[Path], stored: Results
) -> Path:
    """A reply.md that is the user's own, or an older version's, if it can be for no other issue."""
    path = files.root / REPLY
    sources = [script.triage and script.triage.issue for script in stored_reports(stored).values()]
    has_no_rival = sources in ([], [None], [issue.url]) and not replies
    if issues_answered_in(read_reply(path)) or (has_no_rival and not files.entry(path)):
        return path
    raise _name_the_file(issue, _NOT_KNOWN, [path, *replies])


def read_reply(path: Path) -> str:
    """The text of a reply. Raises `InputError` if it answers several reports."""
    if joins_several(text := read_text(path, MAX_REPORT_BYTES)):
        raise InputError(
            f"{path} holds the replies to several reports. Run `paddle-matrix report` to get a "
            f"file for each in {REPLIES}/, and post one of those."
        )
    return text


def _require_current(addressee: Addressee, stored: Results, out: Path) -> None:
    """Its file may by now hold the next report, which has not run."""
    others = {script.name for script in stored.scripts if script.scenario != addressee.report}
    cells = with_edits_noticed(stored, out, just_ran=others).cells
    if (own := [c for c in cells if c.scenario == addressee.report]) and all(c.stale for c in own):
        raise InputError(
            f"Nothing was posted: the report `{addressee.report}` has changed since it was "
            f"answered. Run it again. To post the earlier answer, give {out / REPLY} after the URL."
        )


def _is_named_for_another(addressee: Addressee, issue: IssueAddress) -> bool:
    return number_in(addressee.report) not in (None, issue.number)


def number_in(name: str) -> int | None:
    """The issue's number, if that is all that a report is called."""
    numbered = _NUMBERED.fullmatch(name)
    return int(numbered[1]) if numbered else None


def as_edited(
    addressee: Addressee, replies: Mapping[Path, Addressee], files: OwnFiles, issue: IssueAddress
) -> Path:
    """Of the copies of one reply, the one that the user has edited, or else any."""
    copies = [path for path, each in replies.items() if each == addressee]
    edited = {p.read_bytes(): p for p in copies if files.standing(p) is not Standing.OURS}
    if len(edited) == 1:
        return next(iter(edited.values()))
    written = {entry.sha256 for path, entry in files.entries.items() if path in copies}
    moved = [
        path
        for path, entry in files.entries.items()
        if entry.moved_aside and entry.sha256 in written and os.path.isfile(path)
        if (other := Addressee.noted_in(entry)) and other.digest == addressee.digest
    ]
    if edited or moved:
        versions = edited.values() if edited else [*moved, copies[0]]
        raise _name_the_file(issue, "Your edits have left several versions of its reply", versions)
    return min(copies, key=lambda path: len(path.parts))


def _name_the_file(issue: IssueAddress, doubt: str, paths: Iterable[Path]) -> InputError:
    likeliest_first = sorted(paths, key=lambda p: (p.stem != str(issue.number), len(p.parts), p))
    return InputError(
        f"Nothing was posted on {issue.url}. {doubt}. If one of these files answers it, give that "
        f"after the URL: {first_few([str(path) for path in likeliest_first])}."
    )
