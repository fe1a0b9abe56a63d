"""`post --group`: what is sent, what is held back, and how quickly."""

import pytest

from paddle_matrix import api
from paddle_matrix.tools.backlog import pacing
from tests.support.backlogs import MIXED, REPOSITORY
from tests.support.github import user
from tests.support.notes import Notes

OPTIONS = api.Options(paddle="2.6.2,3.3.1")


@pytest.fixture
def answered(repository):
    """Issues 1 to 4 can be closed, and 5 is still broken."""
    for number in range(1, 6):
        repository.add(number, MIXED["mended" if number < 5 else "live"])
    return api.triage_backlog((), OPTIONS, repository=api.Repository(REPOSITORY, oldest=True))


def commented(repository):
    return [number for number, comments in repository.threads.items() if comments]


def test_a_group_is_shown_first_and_sent_only_with_yes(repository, answered, product):
    repository.requests.clear()
    shown = product("post", "--group", "still-broken").said
    assert f"reports/replies/5.md → https://github.com/{REPOSITORY}/issues/5 Reproduced" in shown
    assert ("Nothing was posted" in shown, repository.requests) == (True, [])
    product("post", "--group", "still-broken", "--yes")
    assert commented(repository) == [5]
    assert repository.threads[5][0]["body"] == answered.replies["5"].read_text("utf-8").strip()
    writes = [(method, path) for method, path, _ in repository.requests if method != "GET"]
    assert writes == [("POST", f"/repos/{REPOSITORY}/issues/5/comments")]


def test_writes_are_a_second_apart_and_are_not_repeated(repository, answered):
    answered.replies["2"].write_text("Thank you, this is fixed.", "utf-8")
    monitor = Notes()
    api.post_group("fixed", monitor, send=True)
    assert len([seconds for seconds in monitor.pauses if seconds > 0]) == 3
    assert repository.threads[2][0]["body"].startswith("Thank you, this is fixed.\n\n<!--")
    again = api.post_group("fixed", Notes(), send=True)
    assert [letter.posted.action for letter in again] == ["unchanged"] * 4


def test_the_hourly_limit_holds_across_commands(repository, answered, monkeypatch):
    monkeypatch.setattr(pacing, "MOST_IN_AN_HOUR", 3)
    api.post_group("still-broken", Notes(), send=True)
    with pytest.raises(api.Unavailable, match="Repeat this command at"):
        api.post_group("fixed", Notes(), send=True)
    assert commented(repository) == [1, 2, 5]


def test_an_issue_that_is_closed_changed_or_locked_costs_only_itself(repository, answered):
    repository.issues[1]["state"] = "closed"
    repository.threads[2].append({"id": 1, "user": user("reporter"), "body": "Also on 3.3.1."})
    locked = [(200, {}, []), (403, {}, {"message": "Locked"})]
    repository.answers[f"/repos/{REPOSITORY}/issues/3/comments"] = locked
    closed, changed, refused, sent = api.post_group("fixed", Notes(), send=True)
    assert "has been closed" in closed.withheld
    assert "has changed since" in changed.withheld
    assert "must not be locked" in refused.withheld
    assert (sent.posted.action, len(repository.threads[2])) == ("created", 1)


def test_a_token_that_is_refused_is_not_tried_on_every_issue(repository, answered):
    for number in range(1, 5):
        repository.answers[f"/repos/{REPOSITORY}/issues/{number}"] = [(401, {}, {})]
    repository.requests.clear()
    with pytest.raises(api.Unavailable, match="does not accept the token"):
        api.post_group("fixed", Notes(), send=True)
    assert len(repository.requests) == 3


def test_files_go_only_to_the_issues_that_their_names_give(repository, backlog, product):
    backlog(dict.fromkeys(["1", "2", "slow-add"], MIXED["mended"]))
    assert all(letter.withheld for letter in api.post_group("fixed", Notes(), send=True))
    for number in (1, 2):
        repository.add(number, MIXED["mended"])
    product.write("issues/2.md", MIXED["mended"] + "Please keep this open.")
    _, edited, unnumbered = api.post_group("fixed", Notes(), repository=REPOSITORY, send=True)
    assert commented(repository) == [1]
    assert "has changed since" in edited.withheld
    assert "post URL reports/replies/slow-add.md" in unnumbered.withheld
    elsewhere = api.post_group("fixed", repository="acme/gadgets")[0]
    assert elsewhere.url == "https://github.com/acme/gadgets/issues/1"


def test_nothing_is_sent_of_a_triage_that_is_not_finished(repository, backlog):
    backlog({"1": MIXED["mended"], "2": b"\x89PNG\r\n" + bytes(range(256))}, budget=0)
    letters = api.post_group("not-checked", Notes(), repository=REPOSITORY, send=True)
    assert ([bool(each.withheld) for each in letters], repository.requests) == ([True, True], [])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--group", "fixed"], "There is no backlog in reports"),
        (["--group", "closed"], "still-broken"),
        ([f"{REPOSITORY}#1", "--group", "fixed"], "Give either"),
        ([], "Give either"),
    ],
)
def test_what_names_no_group_is_refused(product, arguments, words):
    assert words in product("post", *arguments, status=2).err
