"""Which reports a backlog has, and what each is called."""

from pathlib import Path

import pytest

from paddle_matrix import api
from paddle_matrix.tools.backlog.gathering import MAX_REPORTS, gather
from tests.support.backlogs import MIXED, REPOSITORY, groups_of
from tests.support.github import user
from tests.support.notes import Notes

OUT = Path("reports")
OPTIONS = api.Options(paddle="2.6.2,3.3.1")


def names_in(*sources, repository=None, monitor=None):
    return [each.name for each in gather(sources, repository, OUT, monitor or Notes())]


def test_a_folder_gives_its_reports_in_order_and_names_what_it_leaves(product, stand_in):
    for name in ("10.md", "9.TXT", "b.markdown", "README.md", "data.json", ".hidden.md", "x/c.md"):
        product.write(f"issues/{name}", "text")
    notes = Notes()
    assert names_in("issues", "issues/10.md", monitor=notes) == ["9", "10", "b"]
    assert notes.notes == ["Not read as reports, in issues: README.md, data.json and x."]


def test_reports_of_one_name_each_get_their_own_answer(product, backlog):
    paths = [product.write(f"{n}/issue.md", MIXED[n]) for n in ("live", "mended")]
    paths.append(product.write("mended/Issue.txt", MIXED["never"]))
    found = api.triage_backlog(paths, OPTIONS)
    assert groups_of(found) == {
        "issue": "still-broken",
        "mended-issue": "fixed",
        "mended-Issue-2": "not-reproduced",
    }
    assert len(set(found.replies.values())) == 3


def test_too_many_reports_are_refused_before_any_is_read(stand_in):
    with pytest.raises(api.InputError, match="Split them"):
        names_in(*(f"{number}.md" for number in range(MAX_REPORTS + 1)))


def test_a_repository_gives_its_open_issues_with_the_labels(repository):
    for number in range(1, 131):
        repository.add(number, "text", labels=["bug", "cpu"] if number % 10 else ["bug"])
    repository.issues[129]["pull_request"] = {"url": "there"}
    repository.issues[128]["state"] = "closed"
    chosen = api.Repository(f"https://github.com/{REPOSITORY}/issues", ["bug", "cpu"], limit=2)
    assert names_in(repository=chosen) == ["127", "126"]
    assert names_in(repository=api.Repository(REPOSITORY, limit=2, oldest=True)) == ["1", "2"]
    assert len(names_in(repository=api.Repository(REPOSITORY, limit=500))) == 128
    with pytest.raises(api.InputError, match="no open issue with the labels bgu"):
        names_in(repository=api.Repository(REPOSITORY, ["bgu"]))
    with pytest.raises(api.InputError, match="does not exist"):
        names_in(repository=api.Repository("acme/gadgets"))


def test_an_issue_that_is_not_there_costs_only_itself(repository):
    repository.add(7, MIXED["mended"])
    sources = [f"{REPOSITORY}#7", f"{REPOSITORY}#8", "https://me:password@example.com/pull/3"]
    found = api.triage_backlog(sources, OPTIONS)
    assert groups_of(found) == {"7": "fixed", "8": "not-checked", "address": "not-checked"}
    assert found.replies["7"] == OUT / "replies/7.md"
    assert "password" not in (OUT / "results.json").read_text("utf-8")


def test_after_a_rate_limit_the_next_command_asks_only_for_the_rest(repository):
    for number in (1, 2, 3):
        repository.add(number, MIXED["mended"])
        repository.threads[number].append({"id": 1, "user": user("bob"), "body": "Me too."})
    limit = (429, {"Retry-After": 3000}, {"message": "rate limit"})
    repository.answers[f"/repos/{REPOSITORY}/issues/2/comments"] = [limit]

    def triaged():
        repository.requests.clear()
        groups = groups_of(api.triage_backlog((), OPTIONS, repository=api.Repository(REPOSITORY)))
        paths = (path for _, path, _ in repository.requests if "/comments" in path)
        return groups, [path.split("/")[5] for path in paths]

    assert triaged() == ({"3": "fixed", "2": "not-checked", "1": "not-checked"}, ["3", "2"])
    assert triaged() == (dict.fromkeys("321", "fixed"), ["2", "1"])
    repository.issues[1] |= {"body": MIXED["live"], "updated_at": "now"}
    assert triaged() == ({"3": "fixed", "2": "fixed", "1": "still-broken"}, ["1"])
