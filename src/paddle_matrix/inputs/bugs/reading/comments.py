"""Reads the comments beneath a report for signs that a fix of its opening post is not all."""

import re

from paddle_matrix.inputs.bugs.reading.extraction.programs import extract_programs
from paddle_matrix.inputs.bugs.reading.extraction.scanner import Unrecoverable
from paddle_matrix.inputs.bugs.reading.thread import Thread
from paddle_matrix.results.bug_reports import Comments

# Three numbers that follow no other package's name. Those of Python are 3.6 or more.
_RELEASE = re.compile(
    r"(?<![\d.])(?<!torch )(?<!numpy )(?:[12]\.\d|3\.[0-5]|4\.\d)\.\d(?!\.?\d)", re.I
)
# Words for a bug that goes on, or for a release too new to have a number in people's minds.
_PERSISTS = re.compile(
    r"\b(?:still|latest|newest|nightly|re-?open\w*|reverted)\b|(?:not|n't) fixed"
    r"|仍|依然|依旧|还是|最新|[没未]有?修复",
    re.IGNORECASE,
)
_MAX_TEXT, _MAX_RELEASES = 60_000, 20


def read_comments(thread: Thread, is_code_used: bool) -> Comments:
    """`is_code_used` says that the comments' code is the one that runs."""
    every, own = (_beneath(thread.opening, view) for view in (thread.whole, thread.reporters))
    return Comments(
        releases=tuple(sorted(set(_RELEASE.findall(every))))[-_MAX_RELEASES:],
        go_on=bool(_PERSISTS.search(every)) or (not is_code_used and _has_code(own)),
    )


def _beneath(opening: str, view: str) -> str:
    pairs = zip(opening.split("\n"), view.split("\n"), strict=True)
    return "\n".join(line for first, line in pairs if not first).strip()[-_MAX_TEXT:]


def _has_code(text: str) -> bool:
    try:
        return bool(text and extract_programs(text))
    except Unrecoverable:
        return True
