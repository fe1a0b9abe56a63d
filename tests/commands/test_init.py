import json
import shlex
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from ruamel.yaml import YAML

from paddle_matrix.commands import init
from paddle_matrix.config.matrix import load_project
from tests.support.product import ROOT

COMMIT = "-c user.name=test -c user.email=test@example.test commit --allow-empty -m Start"


@pytest.mark.parametrize(
    ("commands", "branches"),
    [
        ([], ["main"]),
        (["init -b develop"], ["develop"]),
        (["init -b c++"], [r"c\+\+"]),
        (["init -b master", COMMIT, "checkout -b add-ci"], ["master", "add-ci"]),
        (["init -b master", COMMIT, "checkout --detach"], ["master"]),
        (
            [
                *("init -b add-ci", COMMIT, "update-ref refs/remotes/up/trunk HEAD"),
                "symbolic-ref refs/remotes/up/HEAD refs/remotes/up/trunk",
            ],
            ["trunk", "add-ci"],
        ),
    ],
)
def test_a_push_to_the_projects_branch_starts_the_workflow(product, commands, branches):
    for command in commands:
        subprocess.run(["git", *command.split()], cwd=product.folder, check=True)
    product("init")
    workflow = YAML(typ="safe").load(product.folder / ".github/workflows/matrix.yml")
    assert workflow["on"]["push"]["branches"] == branches


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("https://example.test/tool.git", None),
        ("file:///home/me/tool", "this machine's disk"),
        ("ssh://git@example.test/tool.git", "not installed from an https address"),
        (None, "not known where"),
    ],
)
def test_only_an_https_address_will_do_for_github(monkeypatch, url, words):
    record = url and json.dumps({"url": url, "vcs_info": {"vcs": "git", "commit_id": "abc"}})
    installed = SimpleNamespace(read_text=lambda _: record)
    monkeypatch.setattr(init.metadata, "distribution", lambda _: installed)
    obstacle = init.obstacle_to_installing()
    assert words in obstacle if words else obstacle is None
    assert init.installed_from().startswith("paddle-matrix @ git+")  # never a name on an index


def read_yaml(product, name):
    return YAML(typ="safe").load(product.folder / name)


def test_an_existing_project_gets_a_matrix_and_a_workflow_of_its_own(product):
    shutil.copytree(ROOT / "tests/projects/shop", product.folder, dirs_exist_ok=True)
    product("init")
    matrix = read_yaml(product, "matrix.yaml")
    assert matrix["paddle"][0] == "2.4.2"  # which it pins
    assert matrix["commands"][0]["run"] == "python -c 'import shop.data, shop.model, shop.train'"
    workflow = read_yaml(product, ".github/workflows/matrix.yml")
    assert "pull_request" in workflow["on"]
    assert [job["runs-on"] for job in workflow["jobs"].values()] == ["ubuntu-latest"]
    assert workflow["env"]["INSTALL"].startswith("paddle-matrix @ ")
    assert not (product.folder / "scenarios").exists()


def test_the_matrix_has_the_given_command_and_the_tests(product):
    product.write("train.py", "")
    product.write("tests/test_a.py", "def test_a(): pass")
    product.write("tiny/a.txt", "")
    product("init", "--data", "tiny", "--", "python", "train.py", "--note", 'a: "b" #')
    matrix = load_project(product.folder / "matrix.yaml").matrix
    ((command,), (suite,)) = matrix.commands, matrix.suites
    assert shlex.split(*command.run) == ["python", "train.py", "--note", 'a: "b" #']
    assert (command.name, command.data, suite.path) == ("train", ("tiny",), ".")
    assert command.expect[0].outcome == suite.expect[0].outcome == "pass"


def test_data_that_the_workflow_will_lack_is_named(product):
    for name in ("train.py", "tiny/a.txt", "large/a.txt"):
        product.write(name, "")
    for words in (["init"], ["add", "train.py", "tiny"]):
        subprocess.run(["git", *words], cwd=product.folder, check=True, capture_output=True)
    said = product("init", "--data", "tiny", "--data", "large", "--", "python", "train.py").text
    assert "will not find large" in said
    assert "tiny" not in said


def test_a_project_with_nothing_to_run_is_asked_for_a_command(product):
    product.write("train.py", "import paddle")
    product.write("requirements.txt", "")
    assert "Say what to run" in product("init", status=2).err
    assert {path.name for path in product.folder.iterdir()} == {"train.py", "requirements.txt"}


def test_only_a_script_with_a_main_guard_is_imported(product):
    product.write("train.py", "import paddle\nif __name__ == '__main__': pass")
    product.write("export.py", "import paddle")
    product.write("requirements.txt", "")
    product("init")
    assert read_yaml(product, "matrix.yaml")["commands"][0]["run"] == "python -c 'import train'"


def test_a_folder_of_loose_scripts_gets_the_samples(product):
    product.write("bug.py", "import paddle")
    product("init")
    assert list(product.folder.glob("scenarios/*/repro.py"))


def test_the_workflow_for_gpus_never_runs_for_pull_requests(product):
    shutil.copytree(ROOT / "tests/projects/shop", product.folder, dirs_exist_ok=True)
    product("init", "--gpu")
    assert read_yaml(product, "matrix.yaml")["devices"] == ["cpu", "gpu"]
    assert "pull_request" not in read_yaml(product, ".github/workflows/matrix.yml")["on"]
    assert not (product.folder / "scenarios").exists()
