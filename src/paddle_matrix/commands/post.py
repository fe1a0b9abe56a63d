"""`post`: a reply becomes the one comment of this tool on an issue."""

from pathlib import Path

from paddle_matrix.errors import InputError
from paddle_matrix.github.client import GitHub
from paddle_matrix.github.replies import Posted, post_reply
from paddle_matrix.issues.addresses import IssueAddress, parse_address
from paddle_matrix.issues.reports import MAX_REPORT_BYTES
from paddle_matrix.progress import Monitor
from paddle_matrix.text import one_line, read_text
from paddle_matrix.vocabulary import REPLY

_DONE = {
    "created": "Posted the reply",
    "edited": "Edited the earlier reply",
    "unchanged": "The earlier reply is up to date",
}


def post(url: str, reply: Path = Path("reports", REPLY), monitor: Monitor | None = None) -> Posted:
    """Post a file as a comment on the issue at `url`, or edit the one that was posted before."""
    if not (issue := parse_address(url)):
        raise InputError(
            f"`{one_line(url, 80)}` is not the address of an issue. Give the issue's URL first."
        )
    return post_text(issue, read_text(reply, MAX_REPORT_BYTES), monitor or Monitor())


def post_text(issue: IssueAddress, reply: str, monitor: Monitor) -> Posted:
    posted = post_reply(issue, reply, GitHub(issue.host, monitor))
    monitor.note(f"{_DONE[posted.action]}: {posted.url}")
    return posted
