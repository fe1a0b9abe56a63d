import json
import subprocess
from types import SimpleNamespace

import pytest
from ruamel.yaml import YAML

from paddle_matrix.commands import init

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
