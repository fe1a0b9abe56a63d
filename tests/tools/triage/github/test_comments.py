"""Posting a reply, to a loopback server."""

import pytest

from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.inputs.bugs.addresses import parse_address
from paddle_matrix.inputs.bugs.reply.addressee import signature
from paddle_matrix.progress import Monitor
from paddle_matrix.tools.triage.github.client import GitHub
from paddle_matrix.tools.triage.github.issues import post_reply
from tests.support.github import ISSUE, ISSUE_PATH, WORKFLOW, user

COMMENTS, NONE_YET = f"{ISSUE_PATH}/comments", (200, {}, [])


def post(reply):
    return post_reply(parse_address(ISSUE), reply, GitHub("github.com", Monitor()))


def writes(github):
    return [method for method, *_ in github.requests if method != "GET"]


@pytest.mark.parametrize("owner", [WORKFLOW, user("maintainer")])
def test_one_comment_is_made_and_then_edited_and_a_strangers_copy_is_left_alone(github, owner):
    github.token_owner = owner
    forged = dict(github.comment(user("stranger"), f"forged\n\n{signature(ISSUE)}"))
    for _ in range(100):
        github.comment(owner, "another comment of the same account")
    actions = [post(reply).action for reply in ("first", "second", "second")]
    assert (actions, writes(github)) == (["created", "edited", "unchanged"], ["POST", "PATCH"])
    assert (github.comments[0], len(github.comments)) == (forged, 102)
    assert github.comments[-1]["body"] == f"second\n\n{signature(ISSUE)}"


def test_a_transferred_issue_gets_its_comment_in_its_new_place(github):
    github.path = "/repositories/42/issues/9"
    github.answers[ISSUE_PATH] = [(301, {"Location": github.url + github.path}, {})] * 2
    assert [post(reply).action for reply in ("first", "second")] == ["created", "edited"]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("x" * 65_536, "a comment may have 65,536"),
        (" \n", "is empty"),
        ("```\nopen", "not closed"),
        (f"text\n\n{signature(ISSUE + '1')}\n", f"answers {ISSUE}1"),
    ],
    ids=["long", "empty", "open", "another issue's"],
)
def test_a_reply_that_does_not_suit_is_not_sent(github, reply, words):
    with pytest.raises(InputError, match=words):
        post(reply)
    assert writes(github) == []


def test_a_reply_to_an_issues_old_address_suits_its_new_one(github):
    github.answers[f"{ISSUE_PATH}1"] = [(301, {"Location": github.url + ISSUE_PATH}, {})]
    assert post(f"text\n\n{signature(ISSUE + '1')}").action == "created"


def test_a_signature_in_the_reporters_code_does_not_count(github):
    assert post(f"```\n{signature(ISSUE + '1')}\n```").action == "created"


def test_posting_needs_a_token_that_may_write(github, monkeypatch):
    github.answers[COMMENTS] = [NONE_YET, (403, {}, {"message": "Not accessible"})]
    with pytest.raises(InputError, match=r"\(Not accessible\)\. The token has to be allowed"):
        post("text")
    monkeypatch.delenv("GITHUB_TOKEN")
    with pytest.raises(InputError, match="Set `GITHUB_TOKEN`"):
        post("text")


def test_a_comment_that_may_have_been_stored_is_not_sent_twice(github):
    github.answers[COMMENTS] = [NONE_YET, (502, {}, {})]
    with pytest.raises(Unavailable, match="HTTP 502"):
        post("text")
    assert writes(github) == ["POST"]
