"""The product outside its checkout."""

import shutil
import subprocess
import sys

import pytest
import uv

from tests.support.manual import README, examples_of
from tests.support.product import ROOT, TINY


def call(*command, cwd=None, status=0):
    process = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert process.returncode == status, process.stdout + process.stderr
    return process.stdout


@pytest.fixture(params=["wheel", "git"])
def requirement(request, tmp_path):
    source = tmp_path / "source"
    shutil.copytree(
        ROOT,
        source,
        ignore=shutil.ignore_patterns(
            ".git", ".nox", ".venv", ".*_cache", "__pycache__", "reports"
        ),
    )
    if request.param == "wheel":
        call(uv.find_uv_bin(), "build", source, "--out-dir", tmp_path, "--python", sys.executable)
        shutil.rmtree(source)
        return next(tmp_path.glob("*.whl"))
    for command in (["init"], ["add", "."], ["commit", "-m", "All"]):
        call(
            "git",
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.test",
            *command,
            cwd=source,
        )
    return f"git+{source.as_uri()}"


@pytest.fixture
def program(requirement, tmp_path):
    call(uv.find_uv_bin(), "venv", tmp_path / "venv", "--python", sys.executable)
    call(uv.find_uv_bin(), "pip", "install", requirement, "--python", tmp_path / "venv")
    return tmp_path / "venv/bin/paddle-matrix"


@pytest.mark.slow
def test_an_installed_copy_runs_each_example_of_the_readme(program, docker_product):
    examples = examples_of(README)
    assert len(examples) == 3
    for example in examples:
        example.check(docker_product.folder, program.parent)


def test_an_installed_copy_does_the_main_job(requirement, program, docker_product):
    product = docker_product
    product.write("bug.py", "import paddle.fluid\nassert False")
    assert "fails-everywhere" in call(program, "run", "bug.py", *TINY, cwd=product.folder)
    call(program, "report", "--format", "html", cwd=product.folder)

    product.write("matrix.yaml", "paddle: 1.6.1\ndevices: cpu\n")
    assert "kept  matrix.yaml" in call(program, "init", cwd=product.folder)
    assert (product.folder / ".github/workflows/matrix.yml").exists()
    assert "Ran 13 scripts in 1 environment" in call(program, "run", cwd=product.folder)

    nox = (sys.executable, "-m", "nox")
    assert "typecheck" not in call(*nox, "--list", cwd=product.folder)
    if str(requirement).endswith(".whl"):
        call(*nox, "-s", "matrix", "--", "--paddle", "9", cwd=product.folder, status=2)
