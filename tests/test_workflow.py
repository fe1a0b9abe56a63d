"""The workflow's own commands, taken from its file and run as its jobs run them."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from ruamel.yaml import YAML

from tests.support.cards import H100, nvidia_smi
from tests.support.product import ROOT

WORKFLOW = YAML(typ="safe").load(ROOT / ".github/workflows/matrix.yml")
# Stands in for nox, whose sessions only hand their arguments on.
NOX = f"""#!/bin/sh
command=$2
shift 3
[ $command = matrix ] && command=run
exec {sys.executable} -m paddle_matrix $command "$@"
"""


def test_jobs_and_merge_give_the_report_of_one_whole_run(docker_product):
    product = docker_product
    product.variables = {"CUDA_VISIBLE_DEVICES": ""}
    product.write(
        "matrix.yaml",
        'paddle: [1.6.1, 1.7.2]\ncudnn: 7.6\nenv: {A_B: [null, "it\'s $x"]}\n'
        'exclude: [{env: {A_B: "it\'s $x"}, device: gpu}, {env: {A_B: "it\'s $x"}, paddle: 1.7}]',
    )
    shutil.copytree(
        ROOT / "scenarios/calc-gradient",
        product.folder / "scenarios/calc-gradient",
        ignore=shutil.ignore_patterns("*slice*"),
    )
    shutil.copy(ROOT / "tests/cases/feed-python-scalar.py", product.folder / "scenarios")
    product.write("bin/nox", NOX).chmod(0o755)
    path = os.pathsep.join(
        [str(product.folder / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]]
    )

    def step(job, name, **variables):
        (script,) = (s["run"] for s in WORKFLOW["jobs"][job]["steps"] if s.get("name") == name)
        env = os.environ | product.variables | variables | {"PATH": path, "RUNNER_TEMP": "."}
        return subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script], cwd=product.folder, env=env
        ).returncode

    def merged():
        shutil.rmtree(product.folder / "merged", ignore_errors=True)
        product.write("summary", "")
        assert step("report", "Merge", GITHUB_STEP_SUMMARY="summary") == 0
        return product.report("merged")

    assert step("plan", "Plan", GITHUB_OUTPUT="output") == 0
    jobs = json.loads((product.folder / "output").read_text().removeprefix("environments="))
    statuses = [
        step(
            "run",
            "Run",
            ID=job["id"],
            PADDLE=job["paddle"],
            DEVICE=job["device"],
            TOLERATE="unreachable,unfit-card",
        )
        for job in jobs
    ]
    assert statuses == [0, 0, 0, 3, 3]
    product("run", "--no-controls")  # no job sees both sides of a boundary
    assert merged() == product.report() == (product.folder / "summary").read_text("utf-8")

    shutil.rmtree(product.folder / "parts/1.7.2-cpu")
    assert "- 1.7.2 (CPU): The job for this environment left no results" in merged()


@pytest.mark.parametrize(
    ("column", "tolerate", "status", "obstacle"),
    [
        ("1.5.2-cpu", "unreachable,unfit-card", 0, "unreachable"),
        ("1.5.2-cpu", "none", 3, "unreachable"),
        ("1.7.2-cudnn7.6", "Unfit-Card", 0, "unfit-card"),
        ("1.7.2-cudnn7.6", "unreachable", 3, "unfit-card"),
    ],
)
def test_the_user_chooses_whether_a_column_that_cannot_be_had_is_fatal(
    product, x86_64, tmp_path, column, tolerate, status, obstacle
):
    product.write("bug.py", "import paddle.fluid")
    product.variables = nvidia_smi(tmp_path, H100)
    strict = ("--strict", "--tolerate", tolerate)
    product("run", "bug.py", "--column", column, "--runtime", "local", *strict, status=status)
    assert product.cells()["bug"]["obstacle"] == obstacle
    product("report", *strict, status=status)


def test_the_plan_says_which_jobs_need_the_mirror(product):
    environments = json.loads(product("plan", "--json", "--device", "cpu").out)["environments"]
    assert [e["id"] for e in environments if e["needs_vendor"]] == ["1.5.2-cpu"]
    assert "matrix.needs_vendor" in WORKFLOW["jobs"]["run"]["runs-on"]


def test_a_self_hosted_runner_needs_no_particular_linux():
    assert not any("setup-python" in s.get("uses", "") for s in WORKFLOW["jobs"]["run"]["steps"])


def test_no_forks_code_reaches_a_self_hosted_runner():
    assert set(WORKFLOW["on"]) == {"workflow_dispatch", "schedule", "push"}
    assert WORKFLOW["permissions"] == {}
    assert "self-hosted" not in (ROOT / ".github/workflows/ci.yml").read_text()
