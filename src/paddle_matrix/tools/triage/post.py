"""`post`: a reply becomes the one comment of this tool on an issue."""

import logging
import os
from dataclasses import replace
from pathlib import Path

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.addresses import IssueAddress, parse_address
from paddle_matrix.inputs.bugs.reply.addressee import Addressee, addressees
from paddle_matrix.inputs.bugs.reply.signing import issues_answered_in, signature
from paddle_matrix.ownership.files import OwnFiles, own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.text import one_line
from paddle_matrix.tools.triage.github.client import GitHub
from paddle_matrix.tools.triage.github.comments import Posted, post_reply
from paddle_matrix.tools.triage.reply_choice import choose_reply, read_reply
from paddle_matrix.vocabulary import REPLIES

logger = logging.getLogger(__name__)

_DONE = {
    "created": "Posted the reply",
    "edited": "Edited the earlier reply",
    "unchanged": "The earlier reply is up to date",
}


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
    reply, monitor = reply or choose_reply(issue, out), monitor or Monitor()
    text = read_reply(reply)
    path = Path(os.path.realpath(reply))
    folder = path.parents[1] if path.parent.name == REPLIES else path.parent
    addressee = Addressee.noted_in(OwnFiles(folder).entry(path))
    if addressee and addressee.issue and text.strip() and not issues_answered_in(text):
        text = f"{text.strip()}\n\n{signature(addressee.issue)}"  # an edit has taken it out
    posted = post_text(issue, text, monitor)
    if addressee and not addressee.issue:
        _note_issue(folder, addressee, issue, monitor)
    return posted


def post_text(issue: IssueAddress, reply: str, monitor: Monitor) -> Posted:
    posted = post_reply(issue, reply, GitHub(issue.host, monitor))
    monitor.note(f"{_DONE[posted.action]}: {posted.url}")
    return posted


def _note_issue(folder: Path, addressee: Addressee, issue: IssueAddress, monitor: Monitor) -> None:
    """Note where the reply to a file was posted, so that it goes to no other issue by default."""
    about = replace(addressee, posted_on=issue.url).as_note()
    try:
        with own_files(folder, monitor) as files:
            for path, other in addressees(files).items():
                if other.is_same_report(addressee) and (entry := files.entry(path)):
                    files.record(path, entry.model_copy(update={"about": about}))
    except OSError as error:  # the comment stands all the same
        logger.debug("Cannot note the issue in %s: %s", folder, error.strerror)
