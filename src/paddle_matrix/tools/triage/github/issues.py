"""Reads an issue and its comments, and writes them out as a pasted thread."""

from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus

from pydantic import BaseModel

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.addresses import IssueAddress
from paddle_matrix.inputs.bugs.reading.reports import MAX_REPORT_BYTES
from paddle_matrix.inputs.bugs.reply.addressee import issues_answered_in
from paddle_matrix.progress import Monitor
from paddle_matrix.text import one_line, size
from paddle_matrix.tools.triage.github.client import GitHub, GitHubRefused


class User(BaseModel):
    login: str
    type: str = "User"


class Post(BaseModel):
    """What an issue and a comment have in common."""

    body: str | None = None  # null if it was left empty
    user: User | None = None  # null if the account was deleted
    html_url: str | None = None

    def as_text(self, kind: str) -> str:
        """The post under a header that `read_thread` knows."""
        author = self.user.login if self.user else "ghost"
        return f"{author} · {kind}\n\n{self.body or ''}\n\n"


class Comment(Post):
    id: int | None = None

    @property
    def is_reply(self) -> bool:
        """Whether it is signed as a reply of this tool's. Anybody can do that."""
        return bool(issues_answered_in(self.body or ""))


class _Opening(Post):
    title: str
    comments: int | None = None
    pull_request: object = None


@dataclass(frozen=True)
class Issue:
    github: GitHub
    opening: _Opening
    url: str  # in the API, and in its new repository if it has been transferred

    def comments(self) -> Iterator[Comment]:
        return self.github.each(f"{self.url}/comments", list[Comment])


def find_issue(address: IssueAddress, github: GitHub) -> Issue:
    """Fetch an issue. Raises `InputError` if there is none, and `Unavailable` if GitHub fails."""
    path = f"repos/{address.owner}/{address.repository}/issues/{address.number}"
    try:
        opening, url = github.get(f"{github.api}/{path}", _Opening)
    except GitHubRefused as refusal:
        if refusal.code == HTTPStatus.GONE:
            raise InputError(
                f"{address.url} has been deleted, or its repository has turned issues off. If you "
                "have its text, save that as a file."
            ) from refusal
        if refusal.code == HTTPStatus.NOT_FOUND:
            raise InputError(
                f"There is no issue at {address.url} (HTTP 404). Check the address; a private "
                "repository needs a `GITHUB_TOKEN` that can read it."
            ) from refusal
        raise
    if opening.pull_request:
        raise InputError(f"{address.url} is a pull request. Give the address of an issue.")
    return Issue(github, opening, url)


def thread_of(issue: Issue, monitor: Monitor) -> bytes:
    """The title, the opening post and the comments as UTF-8, less earlier replies of this tool."""
    title = one_line(issue.opening.title)
    thread = f"# {title}\n\n{issue.opening.as_text('description')}".encode(errors="replace")
    # Without a token, an hour has only 60 requests.
    comments = () if issue.opening.comments == 0 else issue.comments()
    for comment in (each for each in comments if not each.is_reply):
        text = comment.as_text("comment").encode(errors="replace")
        if len(thread) + len(text) > MAX_REPORT_BYTES:
            monitor.note(f"Only the first {size(MAX_REPORT_BYTES)} of the thread are read.")
            break
        thread += text
    return thread
