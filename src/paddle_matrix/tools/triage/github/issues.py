"""Reads an issue with its comments, and posts or edits the one comment that is ours."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Literal
from urllib.parse import quote

from pydantic import BaseModel

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.addresses import IssueAddress, parse_address
from paddle_matrix.inputs.bugs.reading.reports import MAX_REPORT_BYTES
from paddle_matrix.inputs.bugs.reply.addressee import issues_answered_in, signed
from paddle_matrix.progress import Monitor
from paddle_matrix.text import one_line, size
from paddle_matrix.tools.triage.github.client import GitHub, GitHubRefused

MAX_COMMENT_CHARACTERS = 65_536
_NOT_PERMITTED = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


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
    number: int = 0
    state: str = "open"
    updated_at: str = ""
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


def open_issues(
    home: IssueAddress, labels: Sequence[str], oldest_first: bool, github: GitHub
) -> Iterator[Issue]:
    """Yield the open issues of the repository of `home` that have all these labels."""
    url = f"{github.api}/repos/{home.owner}/{home.repository}/issues"
    query = {"state": "open", "sort": "created", "direction": "asc" if oldest_first else "desc"}
    query |= {"labels": ",".join(labels)} if labels else {}
    try:
        for opening in github.each(url, list[_Opening], **query):
            if not opening.pull_request:  # GitHub lists those as issues too
                yield Issue(github, opening, f"{url}/{opening.number}")
    except GitHubRefused as refusal:
        if refusal.code not in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
            raise
        raise InputError(
            f"{home.owner}/{home.repository} does not exist, or has no issues. Check the name; a "
            "private repository needs a `GITHUB_TOKEN` that can read it."
        ) from refusal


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


class _Permission(BaseModel):
    permission: str


def collaborators_comment(address: IssueAddress, number: int, github: GitHub) -> str:
    """The text of a comment. Raises `InputError` unless its author may write to the repository.

    The permission is asked for, since a comment does not show a private member's association.
    """
    repository = f"{github.api}/repos/{address.owner}/{address.repository}"
    try:
        comment, _ = github.get(f"{repository}/issues/comments/{number}", Comment)
        login = comment.user.login if comment.user else "ghost"
        url = f"{repository}/collaborators/{quote(login, safe='')}/permission"
        permission = github.get(url, _Permission)[0].permission
    except GitHubRefused as refusal:
        if refusal.code not in _NOT_PERMITTED:
            raise
        raise InputError(
            f"{refusal} The comment has to exist, and `GITHUB_TOKEN` has to be allowed to see the "
            "repository's collaborators. Or save the script as a file."
        ) from refusal
    if permission not in ("admin", "write"):
        raise InputError(
            f"The comment is by {one_line(login, 40)}, who may not write to the repository. If you "
            "trust its script, save that as a file."
        )
    return comment.body or ""


@dataclass(frozen=True)
class Posted:
    """What became of a reply."""

    action: Literal["created", "edited", "unchanged"]
    url: str


def require_token(github: GitHub) -> None:
    if not github.has_token:
        raise InputError("Posting needs a token that may write to issues. Set `GITHUB_TOKEN`.")


def post_reply(address: IssueAddress, reply: str, github: GitHub) -> Posted:
    """Make `reply` the one comment of this tool, and of this token's owner, on an issue."""
    require_token(github)
    body = _body_of(reply, address)
    issue = find_issue(address, github)
    for url in issues_answered_in(body):
        if not _is_the_same(url, address, issue):
            raise InputError(f"The reply answers {url}, and not {address.url}. Triage this issue.")
    earlier = _own_reply(issue)
    if earlier and (earlier.body or "").strip() == body:
        return Posted("unchanged", earlier.html_url or address.url)
    if earlier:
        method, url = "PATCH", f"{issue.url.rpartition('/')[0]}/comments/{earlier.id}"
    else:
        method, url = "POST", f"{issue.url}/comments"
    try:
        comment = github.write(method, url, body, Comment)
    except GitHubRefused as refusal:
        if refusal.code in _NOT_PERMITTED:
            raise InputError(
                f"{refusal} The token has to be allowed to write to issues there, and the issue "
                "must not be locked."
            ) from refusal
        raise
    return Posted("edited" if earlier else "created", comment.html_url or address.url)


def _body_of(reply: str, address: IssueAddress) -> str:
    """The body of the comment. Raises `InputError` if the reply cannot be one."""
    body = signed(reply, address.url).strip()
    if not issues_answered_in(body):
        raise InputError(
            "The reply is empty, or ends in a code block that is not closed. Correct it."
        )
    if len(body) > MAX_COMMENT_CHARACTERS:
        raise InputError(
            f"The reply has {len(body):,} characters, and a comment may have "
            f"{MAX_COMMENT_CHARACTERS:,}. Shorten it."
        )
    return body


def _is_the_same(url: str, address: IssueAddress, issue: Issue) -> bool:
    """Whether `url` leads to this issue. One that has been transferred has two addresses."""
    if url.lower() == address.url.lower():
        return True
    with suppress(InputError):
        other = parse_address(url)
        page = other and find_issue(other, issue.github).opening.html_url
        return bool(page) and page == issue.opening.html_url
    return False


def _own_reply(issue: Issue) -> Comment | None:
    """The first signed comment by the token's owner. A token can edit other people's as well."""
    replies = [comment for comment in issue.comments() if comment.is_reply and comment.user]
    login = _login(issue.github) if replies else None

    def is_own(user: User) -> bool:
        return user.login == login if login else user.type == "Bot" or user.login.endswith("[bot]")

    return next((comment for comment in replies if comment.user and is_own(comment.user)), None)


def _login(github: GitHub) -> str | None:
    """Whose token it is. None for that of a workflow or an app, which belongs to no user."""
    try:
        return github.get(f"{github.api}/user", User)[0].login
    except GitHubRefused as refusal:
        if refusal.code in _NOT_PERMITTED:
            return None
        raise
