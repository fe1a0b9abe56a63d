"""Reading an issue and posting a reply, on a loopback server."""

import time

import pytest

from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.inputs.bugs.addresses import parse_address
from paddle_matrix.inputs.bugs.reading.reports import MAX_REPORT_BYTES
from paddle_matrix.inputs.bugs.reading.thread import read_thread
from paddle_matrix.inputs.bugs.reply.addressee import signature
from paddle_matrix.progress import Monitor
from paddle_matrix.tools.triage.github.client import GitHub
from paddle_matrix.tools.triage.github.issues import find_issue, post_reply, thread_of
from tests.support.github import ISSUE, ISSUE_PATH, WORKFLOW, GitHubServer, user
from tests.support.notes import Notes


def read(url=ISSUE, monitor=None):
    address, monitor = parse_address(url), monitor or Notes()
    return thread_of(find_issue(address, GitHub(address.host, monitor)), monitor).decode()


def test_the_thread_keeps_its_authors_apart_over_all_pages(github):
    github.issue |= {"title": "卷积 is wrong", "body": "opening words"}
    for number in range(205):
        github.comment(user("reporter") if number == 203 else None, f"comment {number}.")
    thread = read_thread(read())
    assert thread.opening.split() == ["#", "卷积", "is", "wrong", "opening", "words"]
    assert thread.reporters.split()[-3:] == ["words", "comment", "203."]
    assert (thread.whole.count("comment"), len(github.requests)) == (205, 4)


def test_an_empty_issue_takes_one_request_and_needs_no_token(github, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    assert read_thread(read()).whole.strip() == "# A bug"
    assert github.requests == [("GET", ISSUE_PATH, None)]


def test_an_earlier_reply_is_no_part_of_the_report(github):
    github.comment(WORKFLOW, f"our script\n\n{signature(ISSUE)}")
    github.comment(user("reporter"), f"> {signature(ISSUE)}\n\ntheir answer")
    assert ("our script" in read(), "their answer" in read()) == (False, True)


def test_a_thread_ends_with_the_last_comment_that_fits(github):
    for _ in range(20):
        github.comment(user("bob"), "x" * 60_000)
    assert MAX_REPORT_BYTES - 60_100 < len(read()) <= MAX_REPORT_BYTES


def test_a_transferred_issue_is_followed_with_the_token(github, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password other")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    github.path = "/repositories/42/issues/9"
    github.answers[ISSUE_PATH] = [(301, {"Location": github.url + github.path}, {})]
    github.comment(user("bob"), "moved along")
    assert "moved along" in read()
    assert [token for *_, token in github.requests] == ["Bearer secret"] * 3


def test_the_token_follows_neither_a_redirect_nor_a_page_to_another_server(github):
    with GitHubServer() as other:
        github.next_page_at = other.url
        for _ in range(101):
            github.comment(user("bob"), "hello")
        read()
        github.answers[ISSUE_PATH] = [(301, {"Location": other.url + ISSUE_PATH}, {})]
        read()
    assert [token for *_, token in other.requests] == [None, None]


def test_the_host_of_a_page_is_never_taken_for_the_api(github, monkeypatch):
    monkeypatch.delenv("GITHUB_API_URL")
    with pytest.raises(InputError, match="set `GITHUB_API_URL`"):
        read(f"{github.url}/acme/widgets/issues/7")
    assert github.requests == []


@pytest.mark.parametrize(
    ("status", "headers", "message", "seconds"),
    [
        (429, {"Retry-After": 7}, "", 7),
        (403, {"Retry-After": 7}, "", 7),
        (403, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1}, "", 1),
        (403, {}, "You have exceeded a secondary rate limit.", 60),
    ],
)
def test_it_waits_as_long_as_it_is_asked_to(github, status, headers, message, seconds):
    github.answers[ISSUE_PATH], monitor = [(status, headers, {"message": message})], Notes()
    assert "A bug" in read(monitor=monitor)
    assert monitor.pauses == [seconds]


def test_a_servers_fault_is_tried_again(github):
    github.answers[ISSUE_PATH] = [(502, {}, {})]
    assert "A bug" in read()


def test_a_long_wait_is_left_to_the_user(github, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN")
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 1800}
    github.answers[ISSUE_PATH] = [(403, spent, {})]
    with pytest.raises(Unavailable, match=r"again at \d\d:\d\d UTC, or set `GITHUB_TOKEN`"):
        read()
    assert len(github.requests) == 1


@pytest.mark.parametrize(
    ("answer", "error", "words"),
    [
        ((404, {}, {}), InputError, "a private repository needs"),
        ((410, {}, {}), InputError, "has been deleted"),
        ((401, {}, {}), InputError, "does not accept the token"),
        ((200, {}, {"title": "t", "pull_request": {"url": "u"}}), InputError, "a pull request"),
        ((403, {}, {"message": "SAML\nenforced"}), Unavailable, r"403 \(SAML enforced\)"),
        ((429, {"Retry-After": 1}, {}), Unavailable, "rate limit is used up"),
        ((503, {}, b"<html>"), Unavailable, "HTTP 503"),
        ((200, {}, b"<html>"), Unavailable, "does not answer as GitHub's API"),
        ((200, {}, []), Unavailable, "does not answer as GitHub's API"),
        ((301, {"Location": ISSUE_PATH}, {}), Unavailable, "TooManyRedirects"),
    ],
)
def test_a_failure_names_its_cause(github, answer, error, words):
    github.answers[ISSUE_PATH] = [answer] * 40
    with pytest.raises(error, match=words):
        read()


def test_a_damaged_token_is_not_shown(github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "hunter2\nmore")
    with pytest.raises(InputError, match="Copy it again") as refusal:
        read()
    assert "hunter2" not in str(refusal.value)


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
