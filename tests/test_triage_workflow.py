"""The workflow that answers issues: what it allows, and its commands run as its jobs run them."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from tests.support.github import ISSUE
from tests.support.product import ROOT

PATH = ".github/workflows/triage.yml"
TEXT = (ROOT / PATH).read_text("utf-8")
JOBS = YAML(typ="safe").load(TEXT)["jobs"]


def test_a_label_leads_to_one_comment_on_real_paddle(docker_product, github):
    product = docker_product
    github.issue["body"] = (ROOT / "tests/bug-reports/fenced-in-details.md").read_text("utf-8")
    product.write("matrix.yaml", "exclude: [{paddle: '!=1.6.1,!=1.7.2'}]")

    def step(job, name):
        (script,) = (s["run"] for s in JOBS[job]["steps"] if s.get("name") == name)
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        env = os.environ | {"PATH": path, "RUNNER_TEMP": ".", "ISSUE": ISSUE}
        subprocess.run(["bash", "-ec", script], cwd=product.folder, env=env, check=True)

    step("run", "Triage")
    assert {method for method, *_ in github.requests} == {"GET"}
    shutil.copytree(product.folder / "triage", product.folder / "reply")
    step("post", "Post")
    step("post", "Post")
    (comment,) = github.comments
    assert comment["body"].startswith("**Regressed after 1.6.1 and by 1.7.2.**")


def test_the_job_that_runs_the_code_cannot_write_and_the_one_that_writes_runs_none():
    assert set(JOBS["run"]["permissions"].values()) == {"read"}
    assert "--runtime docker" in TEXT
    assert "secrets." not in TEXT
    commands = re.findall(r"paddle-matrix (\w+)", str(JOBS["post"]))
    assert (commands, JOBS["post"]["runs-on"]) == (["post"], "ubuntu-latest")


def test_no_text_of_the_event_reaches_a_shell_or_an_expression():
    fields = {field.rpartition(".")[2] for field in re.findall(r"github\.event\.([\w.]+)", TEXT)}
    assert fields == {"number", "id", "name", "type", "login", "body", "pull_request"}
    assert re.findall(r"(\w+)\([\w.]+\.body", TEXT) == ["startsWith"] * TEXT.count(".body")
    assert not any("${{" in s.get("run", "") for job in JOBS.values() for s in job["steps"])


@pytest.mark.parametrize(
    ("needed", "granted", "allowed"),
    [("triage", ["triage"], True), ("push", ["triage"], False), ("push", ["triage", "push"], True)],
)
def test_the_senders_permission_is_asked_of_the_api(tmp_path, github, needed, granted, allowed):
    permissions = {name: name in granted for name in ("triage", "push")}
    path = "/repos/acme/widgets/collaborators/ann/permission"
    github.answers[path] = [(200, {}, {"user": {"permissions": permissions}})]
    env = os.environ | {"GITHUB_REPOSITORY": "acme/widgets", "SENDER": "ann", "NEEDED": needed}
    env |= {"GITHUB_OUTPUT": str(tmp_path / "output")}
    (step,) = JOBS["allow"]["steps"]
    said = subprocess.check_output(["bash", "-ec", step["run"]], env=env, text=True)
    assert (tmp_path / "output").read_text() == f"allowed={allowed}\n"
    assert ("Nothing was run" in said) is not allowed
    assert JOBS["run"]["if"] == "needs.allow.outputs.allowed == 'True'"


def test_init_writes_it_only_when_asked_and_then_nothing_else(product):
    product("init", "usual")
    assert not (product.folder / "usual" / PATH).exists()
    product("init", "asked", "--triage")
    (written,) = (path for path in (product.folder / "asked").rglob("*") if path.is_file())
    assert YAML(typ="safe").load(written)["env"]["INSTALL"].startswith("paddle-matrix")
