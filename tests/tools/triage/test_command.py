"""Where a triage's report comes from, and where its reply goes."""

import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from paddle_matrix import api
from paddle_matrix.inputs.bugs.reply.addressee import issues_answered_in
from paddle_matrix.tools.triage.github.issues import MAX_COMMENT_CHARACTERS
from tests.support.github import ISSUE, user
from tests.support.product import NO_ENGINE
from tests.support.reports import CODE, FAILS, MESSAGE, during

ONE = api.Options(paddle="3.3.1", lang="auto")


def test_an_issue_is_answered_and_posted_only_when_asked(github, stand_in):
    github.issue["body"], stand_in.behaviour = f"paddle 3.3.1\n{FAILS}", during("3.3.0")
    found = api.triage(ISSUE)
    assert found.reply.startswith("**Regressed in 3.3.0; 3.2.2 is fine.**")
    assert (found.reproduction.scenario, github.comments) == ("widgets-7", [])
    assert api.triage(ISSUE, post=True).posted.action == "created"
    assert api.post(ISSUE).action == "unchanged"
    assert [comment["body"] for comment in github.comments] == [found.reply.strip()]


def test_code_and_a_version_that_come_in_a_comment_are_found(github, stand_in):
    github.issue["body"], stand_in.behaviour = f"ValueError: {MESSAGE}", during("3", "3.0.0")
    github.comment(user("reporter"), f"I use paddle 3.0.0\n{CODE}")
    assert api.triage(ISSUE).reply.startswith("**Fixed in 3.1.0")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (None, "**Please add a script"),
        ("训练的时候总是报错，请帮忙看看", "**请补充一个能复现问题的脚本"),
        ("```python\nimport paddle\ny = paddle.add(x,\n```", "**Please paste the whole"),
    ],
)
def test_a_report_without_usable_code_gets_a_reply_that_asks_for_it(github, stand_in, body, words):
    github.issue["body"] = body
    with pytest.raises(api.InputError, match="tells the reporter so"):
        api.triage(ISSUE, ONE, post=True)
    assert github.comments[0]["body"].startswith(words)


def test_a_triage_that_fails_leaves_no_earlier_reply_to_be_posted(github, product, stand_in):
    api.triage(product.write("other.md", FAILS), ONE)
    with pytest.raises(api.InputError, match="There is no issue"):
        api.triage(f"{ISSUE}1")
    assert not Path("reports/reply.md").exists()


def test_a_report_that_is_called_like_the_reply_is_not_lost(product, stand_in):
    path = product.write("reports/reply.md", FAILS)
    with pytest.raises(api.InputError, match="would overwrite"):
        api.triage(path)
    assert path.read_text("utf-8") == FAILS


def test_the_reply_is_to_one_report_and_can_be_rendered_again(product, stand_in):
    stand_in.behaviour = during("3.3.0")
    for name in ("a", "b"):
        reply = api.triage(product.write(f"{name}.md", f"paddle 3.3.1\n{FAILS}")).reply
    assert ("a.md" in reply, "b.md" in reply) == (False, True)
    api.report()
    assert Path("reports/reply.md").read_text("utf-8") == reply
    assert Path("reports/replies/b.md").read_text("utf-8") == reply
    assert "b.md" not in Path("reports/replies/a.md").read_text("utf-8")
    api.report(rendering=api.Rendering(lang="zh"))
    assert Path("reports/reply.md").read_text("utf-8").startswith("**这是 3.3.0 引入的问题")


@pytest.mark.parametrize("padding", [0, 60_000])
def test_neither_the_issue_nor_its_output_has_any_effect_in_the_comment(github, stand_in, padding):
    hostile = "@octocat closes #1 </details><img src=x> [a](http://b) ``` | \\| <!-- GH-2"
    message = f"{MESSAGE} {hostile}"
    source = f'import paddle\ntext = """\n```\n{hostile}{"x" * padding}\n~~~\n"""\npaddle.f(text)'
    github.issue |= {
        "title": hostile,
        "body": f"`````\n{source}\n`````\n\n~~~\nValueError: {message}\n~~~",
    }
    stand_in.behaviour = lambda _: f"{message}\n\n# {hostile}" + "y" * padding
    reply = api.triage(ISSUE, ONE).reply
    blocks = MarkdownIt("commonmark").enable("table").parse(reply)
    inline = [token for block in blocks for token in block.children or ()]
    assert reply.startswith("**Reproduced")
    assert {token.type for token in inline} <= {
        "text",
        "code_inline",
        "strong_open",
        "strong_close",
    }
    assert not any(set("@#<") & set(token.content) for token in inline if token.type == "text")
    assert [b.type for b in blocks].count("html_block") == len(issues_answered_in(reply)) == 1
    assert len(reply) < MAX_COMMENT_CHARACTERS / 4


def test_standard_input_and_a_file_of_any_name_are_kept_as_a_report(product):
    product.write("pasted", FAILS.encode("utf-16"))
    for source, name in (("-", "issue"), ("pasted", "pasted")):
        done = product("triage", source, "--json", typed=FAILS, env=NO_ENGINE, status=3)
        assert json.loads(done.out)["headline"].startswith("**Not checked.**")
        assert "No Docker engine answers" in done.err
        assert (product.folder / f"reports/issues/{name}.md").exists()


@pytest.mark.parametrize(
    ("source", "more", "words"),
    [
        ("bug.py", {}, "is not a bug report"),
        (".", {}, "is not a bug report"),
        ("lost.md", {}, "Cannot read lost.md"),
        ("issue.md", {"post": True}, "--post needs the URL"),
        ("issue.md", {"options": api.Options(python="3.10,3.12")}, "takes one value"),
        ("issue.md", {"options": api.Options(env=["A=1", "A=2"])}, "takes one value"),
        ("issue.md", {"options": api.Options(paddle="9")}, "no Paddle 9"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(product, stand_in, source, more, words):
    product.write("issue.md", FAILS)
    with pytest.raises(api.InputError, match=words):
        api.triage(source, **more)
    assert stand_in.runs == []


def test_a_run_of_another_script_leaves_the_reply_alone(triage, product):
    triage(FAILS, lambda _: MESSAGE, paddle="3.3.1")
    reply = product.write("reports/reply.md", "As I edited it.")
    api.run([product.write("other.py", "")], api.Options(paddle="3.3.1", device="cpu"))
    assert reply.read_text() == "As I edited it."
