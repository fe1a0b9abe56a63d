"""`post` sends only the reply to that issue, to a loopback server. The runtime is a stand-in."""

import shutil
from pathlib import Path

import pytest

from paddle_matrix import api
from tests.support.github import ISSUE, ISSUE_PATH
from tests.support.product import NO_ENGINE, ROOT
from tests.support.reports import FAILS

ONE = api.Options(paddle="3.3.1", device="cpu")
OTHER = f"{ISSUE}1"
DAMAGED = "```python\nimport paddle\ny = paddle.add(x,\n```"
REPLY = Path("reports/reply.md")


@pytest.fixture
def run(product, stand_in, github):
    github.issue["body"] = FAILS

    def run(*names):
        api.run([product.write(name, FAILS.replace("x", Path(name).stem)) for name in names], ONE)

    return run


@pytest.fixture
def posted(github):
    def posted(url=ISSUE, *file, **more):
        serve(github, url)
        api.post(url, *file, **more)
        return github.comments[-1]["body"]

    return posted


@pytest.fixture
def refused(github):
    def refused(url=ISSUE, *file):
        serve(github, url)
        with pytest.raises(api.InputError) as caught:
            api.post(url, *file)
        assert github.comments == []
        return str(caught.value)

    return refused


def serve(github, url):
    github.path, github.issue["html_url"] = ISSUE_PATH + url.removeprefix(ISSUE), url
    github.comments.clear()


@pytest.mark.parametrize("name", ["reply.md", "replies/issue.md"])
def test_the_edited_reply_is_what_is_posted(product, run, posted, name):
    run("issue.md")
    product.write(f"reports/{name}", "As I edited it.")
    assert posted().startswith("As I edited it.")


def test_two_edits_or_one_that_was_moved_aside_are_a_doubt(product, run, refused, posted):
    run("issue.md")
    product.write("reports/reply.md", "One.")
    product.write("reports/replies/issue.md", "Two.")
    assert "several versions" in refused()
    run("issue.md")
    assert "reports/reply.edited-1.md" in refused()
    assert posted(ISSUE, Path("reports/reply.edited-1.md")).startswith("One.")


def test_with_two_reports_from_files_the_user_has_to_name_one(run, refused, posted):
    run("private.md")
    run("public.md")
    assert "reports/replies/public.md" in refused()
    for file in (REPLY, Path("reports/replies/public.md")):
        assert ("public.md" in (body := posted(ISSUE, file)), "private" in body) == (True, False)


def test_a_backlog_has_a_reply_for_each_report_and_none_for_all(run, refused):
    run(*(f"issue{number}.md" for number in range(48)))
    api.report()
    assert (len(list(Path("reports/replies").iterdir())), REPLY.exists()) == (48, False)
    assert "give that after the URL" in refused()


def test_reports_can_be_answered_in_turn_and_a_posted_reply_stays_with_its_issue(
    run, posted, refused
):
    run("first.md")
    assert "first.md" in posted(ISSUE)
    assert "is known to be for it" in refused(OTHER)
    run("second.md")
    assert "second.md" in posted(OTHER)
    assert "first.md" in posted(ISSUE)


def test_the_next_report_may_have_the_same_file_name(product, run, posted):
    run("issue.md")
    posted(ISSUE)
    api.run([product.write("issue.md", FAILS.replace("The axis", "No axis"))], ONE)
    assert "No axis" in posted(OTHER)


@pytest.mark.parametrize("command", ["run", "bisect", "diff", "reduce"])
@pytest.mark.parametrize("name", ["third.md", "mistyped.md"])
def test_no_earlier_reply_is_posted_after_a_refusal(product, run, refused, command, name):
    run("private.md")
    product.write("third.md", DAMAGED)
    with pytest.raises(api.InputError):
        getattr(api, command)([Path(name)] if command == "run" else Path(name), ONE)
    api.run([product.write("script.py", "")], ONE)
    api.report()
    assert not REPLY.exists()
    refused()


def test_each_issue_gets_the_reply_that_was_made_from_it(github, run, posted):
    for url in (ISSUE, OTHER):
        serve(github, url)
        api.triage(url, api.Options(paddle="3.3.1", out="elsewhere"))
    assert (
        posted(ISSUE, out=Path("elsewhere")) == Path("elsewhere/replies/7.md").read_text().strip()
    )
    assert OTHER in posted(OTHER, out=Path("elsewhere"))


@pytest.mark.parametrize("file", [(), (REPLY,), (Path("reports/replies/7.md"),)])
@pytest.mark.parametrize("then", ["nothing", "rewritten", "run again"])
def test_a_reply_made_from_one_issue_never_goes_to_another(product, run, refused, file, then):
    api.triage(ISSUE, ONE)
    if then == "rewritten":
        product.write(file[0] if file else REPLY, "With no signature.")
    elif then == "run again":
        api.run([Path("reports/issues/widgets-7.md")], ONE)
    assert f"answers {ISSUE}," in refused(OTHER, *file)


def test_a_file_and_an_issue_of_the_same_number_keep_their_own_replies(product, run, posted):
    api.run([product.write("7.md", FAILS)], ONE)
    api.triage(ISSUE, ONE)
    assert sorted(path.name for path in Path("reports/replies").iterdir()) == [
        "7.md",
        "widgets-7.md",
    ]
    assert ISSUE in posted().partition("To repeat this")[2].partition("<!--")[0]


def test_a_report_keeps_nothing_of_an_earlier_one_with_its_name(product, run):
    api.run([product.write("a/issue.md", FAILS + FAILS.replace("ones", "zeros"))], ONE)
    assert len(product.results()["scripts"]) == 2
    run("b/issue.md")
    assert [script["path"] for script in product.results()["scripts"]] == ["b/issue.md"]


def test_a_released_versions_reply_is_posted_unless_it_joins_several(run, posted, refused):
    shutil.copytree(ROOT / "tests/compatibility/format-2/reports", "reports")
    text = REPLY.read_text()
    assert posted().startswith(text.strip())
    REPLY.write_text(f"{text}\n---\n\n{text}")
    assert "several reports" in refused()
    assert "several reports" in refused(ISSUE, REPLY)


def test_a_reply_that_is_downloaded_alone_is_posted_by_its_name(product, github, run):
    api.triage(ISSUE, ONE)
    shutil.move(REPLY, "downloaded.md")
    shutil.rmtree("reports")
    assert "There is no reply to post" in product("post", ISSUE, status=2).err
    product("post", ISSUE, "downloaded.md")
    assert github.comments[0]["body"] == Path("downloaded.md").read_text().strip()


@pytest.mark.parametrize("command", ["run", "triage"])
@pytest.mark.parametrize("mistake", [("--device", "tpu"), ("--lang", "fr"), ("--padle", "3.3")])
def test_a_refused_command_line_leaves_no_earlier_reply(product, run, refused, command, mistake):
    run("private.md")
    product(command, product.write("public.md", FAILS), *mistake, status=2)
    assert "replies/private.md" in refused()


def test_a_file_that_is_reused_for_the_next_report(product, run, refused, posted):
    run("issue.md")
    first = posted()
    api.run([product.write("issue.md", FAILS.replace("x", "another"))], ONE)
    assert "replies/issue.earlier-1.md" in refused()
    assert posted(OTHER) != first
    assert posted() == first


def test_reports_of_one_name_in_two_folders(product, stand_in, github, refused):
    for number in (31, 32):
        api.run([product.write(f"{number}/issue.md", FAILS.replace("x", f"x{number}"))], ONE)
    assert "replies/issue.earlier-1.md" in refused()


def test_a_report_that_is_named_for_another_issue(product, stand_in, github, refused):
    api.run([product.write("issue-99999.md", FAILS)], ONE)
    assert "replies/issue-99999.md" in refused()


def test_with_no_engine_nothing_is_posted(product, github):
    github.issue["body"] = FAILS
    product("triage", ISSUE, "--post", env=NO_ENGINE, status=3)
    assert github.comments == []


def test_a_file_that_now_holds_a_report_which_has_not_run(product, run, refused):
    run("issue.md")
    product.write("issue.md", FAILS.replace("x", "another"))
    assert "has changed since it was answered" in refused()


def test_an_edit_that_was_posted_is_not_undone_after_the_next_report(product, run, posted, refused):
    run("issue.md")
    product.write("reports/reply.md", "As I edited it.")
    posted()
    api.run([product.write("issue.md", FAILS.replace("x", "another"))], ONE)
    posted(OTHER)
    assert "reports/reply.edited-1.md" in refused()


def test_with_no_reply_nothing_is_posted(run, refused):
    assert "There is no reply to post" in refused()


def test_a_reply_of_the_users_own_is_not_posted_while_it_has_rivals(run, refused):
    run("a.md", "b.md")
    REPLY.write_text("Thank you.")
    assert "It is not known which reply is for it" in refused()
