"""The workflow's own commands, taken from its file and run as its jobs run them."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass

import pytest
from ruamel.yaml import YAML

from tests.support.cards import H100, nvidia_smi
from tests.support.product import ROOT

WORKFLOW = YAML(typ="safe").load(ROOT / ".github/workflows/matrix.yml")
STEPS = {step.get("name"): step for job in WORKFLOW["jobs"].values() for step in job["steps"]}
# Stands in for nox, whose sessions only hand their arguments on.
NOX = f"""#!/bin/sh
command=$2
shift 3
[ $command = matrix ] && command=run
exec {sys.executable} -m paddle_matrix $command "$@"
"""
SLOWER_ON_1_7 = """\
# /// script
# [tool.paddle-matrix]
# fail_on = ["changed", "slower"]
# ///
import time
import paddle
time.sleep(1.1 if paddle.__version__.startswith("1.7") else 0.01)
"""
# It falls differently on the two releases under the first two seeds, and alike after that.
CLOCK = """\
import time, paddle
print("done at", time.time())
"""


@dataclass
class Ended:
    status: int
    annotations: list
    summary: str


class Workflow:
    def __init__(self, product):
        self.product = product
        product.write("bin/nox", NOX).chmod(0o755)

    def jobs(self):
        self.product.write("output", "")
        assert self._step("Plan", GITHUB_OUTPUT="output").returncode == 0
        jobs = json.loads((self.product.folder / "output").read_text().removeprefix("jobs="))
        return {job["name"]: job for job in jobs}

    def run(self, name, tolerate=None):
        """Run a job, whose results are then in the folder `report`."""
        shutil.rmtree(self.product.folder / "report", ignore_errors=True)
        whole, on_cpu = re.findall(r"'(.*?)'", STEPS["Run"]["env"]["SCOPE"])
        (by_default,) = re.findall(r"'(.*?)'", STEPS["Run"]["env"]["TOLERATE"])
        for_gpu, nothing = re.findall(r"'(.*?)'", STEPS["Run"]["env"]["LEFT_TO_GPU"])
        scope, left = (whole, nothing) if self.jobs()[name]["is_whole"] else (on_cpu, for_gpu)
        ran = self._step("Run", SCOPE=scope, TOLERATE=tolerate or by_default, LEFT_TO_GPU=left)
        summary = self.product.write("summary", "")
        assert self._step("Report", GITHUB_STEP_SUMMARY="summary").returncode == 0
        annotations = [line for line in ran.stdout.splitlines() if line.startswith("::")]
        return Ended(ran.returncode, annotations, summary.read_text("utf-8"))

    def _step(self, name, **variables):
        env = os.environ | self.product.variables | variables
        folders = (self.product.folder / "bin", os.path.dirname(sys.executable), env["PATH"])
        env |= {"PATH": os.pathsep.join(map(str, folders)), "RUNNER_TEMP": "."}
        return subprocess.run(
            ["bash", "-eo", "pipefail", "-c", STEPS[name]["run"]],
            cwd=self.product.folder,
            env=env | {"GITHUB_ACTIONS": "true"},
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )


def test_a_gpu_that_runs_nothing_fails_the_run_until_the_user_decides(docker_product, tmp_path):
    product, workflow = docker_product, Workflow(docker_product)
    product.variables = nvidia_smi(tmp_path, H100)
    product.write("matrix.yaml", matrix := "paddle: 1.6.1\ncudnn: [7.3, 7.6]\n")
    product.write("scenarios/bug.py", "import paddle.fluid")
    needs_gpu = {name: job["needs_gpu"] for name, job in workflow.jobs().items()}
    assert needs_gpu == {"all environments": True, "CPU only": False}

    ended = workflow.run("all environments")
    (annotation,) = ended.annotations
    assert (ended.status, annotation.split()[0]) == (3, "::error")
    assert "holds no code for the NVIDIA H100" in annotation
    assert ended.summary == product.report("report").rpartition("<!--")[0]

    tolerated = workflow.run("all environments", tolerate="unfit-card")
    assert tolerated.status == 0
    assert tolerated.annotations == [annotation.replace("::error", "::warning")]
    assert workflow.run("CPU only").status == 0

    product.write("matrix.yaml", matrix + annotation.rpartition("matrix.yaml: ")[2])
    assert list(workflow.jobs()) == ["all environments"]
    ended = workflow.run("all environments")
    assert (ended.status, ended.annotations) == (0, [])


def test_the_cpu_job_leaves_a_gpu_bug_to_the_other(docker_product):
    docker_product.write("matrix.yaml", "paddle: 1.6.1")
    header = 'tool.paddle-matrix.reported = {device = "gpu", outcome = "error"}'
    docker_product.write("scenarios/bug.py", f"# /// script\n# {header}\n# ///")
    ended = Workflow(docker_product).run("CPU only")
    assert (ended.status, ended.annotations[0].split()[0]) == (0, "::warning")
    docker_product.write("matrix.yaml", "paddle: 1.6.1\ndevices: cpu")
    assert Workflow(docker_product).run("all environments").status == 3


def test_a_job_that_ran_nothing_fails(docker_product):
    docker_product.write("matrix.yaml", "paddle: 1.5.2\ndevices: cpu")
    docker_product.write("scenarios/bug.py", "import paddle.fluid")
    workflow = Workflow(docker_product)
    assert workflow.jobs()["all environments"]["needs_vendor"]
    ended = workflow.run("all environments")
    assert ended.status == 3
    assert "Cannot get paddlepaddle-1.5.2" in ended.annotations[0]


@pytest.mark.slow
def test_verdicts_get_the_further_runs_that_they_need(docker_product):
    product = docker_product
    product.write("matrix.yaml", "paddle: [1.6.1, 1.7.2]\ndevices: cpu")
    product.write("scenarios/slow.py", SLOWER_ON_1_7)
    product.write("scenarios/clock.py", CLOCK)
    assert Workflow(product).run("all environments").status == 1
    results = product.results("report")
    verdicts = {finding["scenario"]: finding["verdict"] for finding in results["findings"]}
    assert verdicts == {"clock": "passes", "slow": "slower"}
    assert [control["scenario"] for control in results["controls"]] == ["slow"]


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
    for each, own_status in ((column, 3), ("1.6.1-cpu", 0)):  # alone, it leaves nothing that ran
        ran = product(
            "run", "bug.py", "--column", each, "--runtime", "local", *strict, status=own_status
        )
        assert "::" not in ran.out
    assert {cell["obstacle"] for cell in product.results()["cells"]} == {obstacle, None}
    merged = product("report", *strict, status=status, env={"GITHUB_ACTIONS": "true"})
    assert merged.out.splitlines()[-1].startswith("::error" if status else "::warning")


def test_a_self_hosted_runner_needs_no_particular_distribution():
    assert not any("setup-python" in s.get("uses", "") for s in WORKFLOW["jobs"]["run"]["steps"])


def test_no_forks_code_reaches_a_self_hosted_runner():
    assert set(WORKFLOW["on"]) == {"workflow_dispatch", "schedule", "push"}
    assert WORKFLOW["permissions"] == {}
    assert "self-hosted" not in (ROOT / ".github/workflows/ci.yml").read_text()
