"""`post --group`: sends the replies of one group of a backlog. It closes nothing."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.inputs.bugs.addresses import IssueAddress, parse_address, parse_repository
from paddle_matrix.inputs.bugs.reply.addressee import addressees
from paddle_matrix.ownership import OwnFiles, content_hash
from paddle_matrix.progress import Monitor
from paddle_matrix.results.backlog import BacklogIssue
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.storage import file_hash
from paddle_matrix.tools.backlog.pacing import PacedGitHub
from paddle_matrix.tools.backlog.recording import reply_files
from paddle_matrix.tools.triage.github.client import GitHub, GitHubRefused
from paddle_matrix.tools.triage.github.issues import Posted, find_issue, require_token, thread_of
from paddle_matrix.tools.triage.post import as_edited, number_in, post_file, read_reply
from paddle_matrix.vocabulary import Group

_MAX_REFUSALS = 3  # in a row; the token is then at fault, and not the issues


@dataclass(frozen=True)
class Letter:
    """The reply to one report. It has either its `url`, or why it is `withheld`."""

    name: str
    url: str | None = None
    reply: Path | None = None
    first_line: str = ""
    withheld: str | None = None
    posted: Posted | None = None


def post_group(
    group: Group,
    monitor: Monitor | None = None,
    *,
    out: Path = Path("reports"),
    repository: str | None = None,
    send: bool = False,
) -> list[Letter]:
    """The replies of one group of the backlog in `out`. Only with `send` are they posted.

    A file that is named with a number answers that issue of `repository`. Raises `Unavailable` if
    GitHub fails or its limit is reached; the same call then goes on from there.
    """
    monitor, results = monitor or Monitor(), ResultFolder(out).read_if_there()
    if not results.backlog:
        raise InputError(
            f"There is no backlog in {out}. Give `paddle-matrix triage` several reports first, or "
            "give their folder of results with `--out`."
        )
    home = parse_repository(repository) if repository else None
    issues = [issue for issue in results.backlog if issue.group == group]
    replies = _Replies(OwnFiles(out))
    letters = [_letter(issue, home, replies) for issue in issues]
    return _sent(letters, issues, monitor) if send else letters


class _Replies:
    """The replies that an output folder holds."""

    def __init__(self, files: OwnFiles) -> None:
        self.files, self.paths = files, reply_files(files)
        self.addressees = {path: each for path, each in addressees(files).items() if path.is_file()}


def _letter(issue: BacklogIssue, home: IssueAddress | None, replies: _Replies) -> Letter:
    letter, path = Letter(issue.name), replies.paths.get(issue.scenario)
    if not issue.is_settled:
        return replace(letter, withheld=issue.problem or "Its triage is not finished.")
    given = Path(issue.path or "")
    if not path or (os.path.isfile(given) and file_hash(given) != issue.text_hash):
        lack = "The report has changed since" if path else "Its reply is gone"
        return replace(letter, withheld=f"{lack}. Run `triage` again.")
    addressee = replies.addressees[path]
    address, number = parse_address(addressee.url), number_in(issue.name)
    if home and number and not addressee.issue:
        address = replace(home, number=number)
    if not address:
        remedy = "Give `--repo`" if number else f"Use `paddle-matrix post URL {path}`"
        return replace(letter, withheld=f"Its issue is not known. {remedy}.")
    try:
        path = as_edited(addressee, replies.addressees, replies.files, address)
        first_line = read_reply(path).strip().partition("\n")[0]
    except InputError as problem:
        return replace(letter, withheld=str(problem))
    return Letter(issue.name, address.url, path, first_line)


def _sent(
    letters: Sequence[Letter], issues: Sequence[BacklogIssue], monitor: Monitor
) -> list[Letter]:
    github_at = cache(partial(PacedGitHub, monitor=monitor))
    done, refusals = [], 0
    for letter, issue in zip(letters, issues, strict=True):
        if address := parse_address(letter.url or ""):
            require_token(github := github_at(address.host))
            try:
                letter, refusals = _send(letter, issue, address, github, monitor), 0
            except (InputError, GitHubRefused) as problem:
                if (refusals := refusals + 1) >= _MAX_REFUSALS:
                    raise Unavailable(
                        f"Three replies in a row were refused. {problem}"
                    ) from problem
                letter = replace(letter, withheld=str(problem))
        done.append(letter)
    return done


def _send(
    letter: Letter, issue: BacklogIssue, address: IssueAddress, github: GitHub, monitor: Monitor
) -> Letter:
    assert letter.reply
    found = find_issue(address, github)
    if found.opening.state == "closed":
        return replace(letter, withheld="The issue has been closed.")
    if issue.url and content_hash(thread_of(found, monitor)) != issue.text_hash:
        return replace(letter, withheld="The issue has changed since. Run `triage` again.")
    return replace(letter, posted=post_file(address, letter.reply, github, monitor))
