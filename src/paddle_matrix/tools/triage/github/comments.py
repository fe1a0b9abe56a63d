"""Posts a reply as a comment, or edits the one that was posted before."""

from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Literal

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.addresses import IssueAddress, parse_address
from paddle_matrix.inputs.bugs.reply.addressee import issues_answered_in, signed
from paddle_matrix.tools.triage.github.client import GitHub, GitHubRefused
from paddle_matrix.tools.triage.github.issues import Comment, Issue, User, find_issue

MAX_COMMENT_CHARACTERS = 65_536
_NOT_PERMITTED = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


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
