"""`triage --script`, and the draft that leads to it."""

import json
from pathlib import Path

import pytest

from paddle_matrix import api
from tests.support.github import ISSUE, user
from tests.support.reports import CODE, MESSAGE, during
from tests.support.stand_in import Passes

CHECK = "import paddle\nassert paddle.ones([2]).sum() == 2\n"
LATEST = api.Options(paddle=">=3.2.2")


def test_a_draft_and_one_line_lead_to_the_answer_on_real_paddle(docker_product):
    code = "```python\nimport paddle\nout = paddle.var(paddle.to_tensor([3.0]))\nprint(out)\n```"
    docker_product.write("issue.md", f"paddle 3.3.1\n{code}\nThe picture shows what is odd.")
    command = ("triage", "issue.md", "--paddle", "3.3.1", "--json")
    first = json.loads(docker_product(*command).out)
    assert (first["answer"], first["draft"]) == ("not-checked", "reports/drafts/issue.py")
    assert "still a draft" in docker_product(*command, "--script", first["draft"], status=2).err
    draft = docker_product.folder / first["draft"]
    finished = draft.read_text().partition("# TO FINISH")[0] + "assert float(out) == 7\n"
    draft.write_text(finished)
    second = json.loads(docker_product(*command, "--script", first["draft"]).out)
    assert (second["kind"], second["releases"]) == ("script", {"3.3.1": "present"})
    docker_product("report")
    assert not any(cell["stale"] for cell in docker_product.results()["cells"])
    assert (docker_product.folder / "reports/reply.md").read_text() == second["reply"]
    assert draft.read_text() == finished


def test_the_report_gives_the_environment_and_the_script_the_bug(product, stand_in):
    stand_in.behaviour = during("3.3.0")
    report = product.write("issue.md", "paddle 3.3.1, Python 3.12. It has no code.")
    found = api.triage(report, LATEST, script=product.write("check.py", CHECK))
    assert found.reply.startswith("**Regressed in 3.3.0; 3.2.2 is fine.**")
    assert stand_in.runs[0].versions["python"].startswith("3.12")
    assert "triage issue.md --script check.py" in found.reply


def test_a_release_on_which_it_fails_otherwise_does_not_have_the_bug_for_that(product, stand_in):
    stand_in.behaviour = lambda seen: "No such kernel exists" if seen.paddle < "3.3" else MESSAGE
    report = product.write("issue.md", "paddle 3.3.1")
    found = api.triage(report, LATEST, script=product.write("check.py", CHECK))
    assert found.reproduction.releases["3.2.2"] == "unknown"


def test_a_draft_that_is_being_edited_is_kept(triage):
    draft = triage(CODE, lambda _: Passes("2.0\n"), paddle="3.3.1").draft
    draft.write_text("# mine")
    assert triage(CODE, lambda _: Passes("2.0\n"), paddle="3.3.1").draft.read_text() == "# mine"


@pytest.mark.parametrize(
    ("content", "words"), [(None, "is not a file"), ("# none", "has no code"), ("f(", "py:1: ")]
)
def test_a_script_that_cannot_run_is_refused(product, content, words):
    script = Path("check.py") if content is None else product.write("check.py", content)
    with pytest.raises(api.InputError, match=words):
        api.triage(product.write("issue.md", CODE), script=script)


@pytest.mark.parametrize("permission", ["admin", "write", "read", "none"])
def test_only_a_collaborators_comment_may_give_the_script(github, product, stand_in, permission):
    stand_in.behaviour = during("3.3.0")
    comment = github.comment(user("ann"), f"/reproduce\r\n```python\r\n{CHECK}```")
    answer = (200, {}, {"permission": permission})
    github.answers["/repos/acme/widgets/collaborators/ann/permission"] = [answer]
    if permission in ("admin", "write"):
        assert api.triage(ISSUE, LATEST, script=comment["html_url"]).reproduction.kind == "script"
    else:
        with pytest.raises(api.InputError, match="may not write to the repository"):
            api.triage(ISSUE, LATEST, script=comment["html_url"])
        assert not stand_in.runs
