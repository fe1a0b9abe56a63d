"""What a command line is taken to mean, before anything runs."""

import json
from pathlib import Path

import pytest

from paddle_matrix.config.options import Options
from paddle_matrix.config.projects import Invocation
from paddle_matrix.errors import InputError
from paddle_matrix.progress import Monitor
from paddle_matrix.session.request import read_request

CELL = {"cell_type": "code", "metadata": {}, "execution_count": None, "outputs": []}


def notebook(source, **more):
    cells = [CELL | {"source": source} | more]
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})


@pytest.fixture
def read(product, monkeypatch):
    monkeypatch.chdir(product.folder)

    def read(*paths, args="", data=(), **more):
        asked = Invocation.of(args=args.split(), **more)
        paths = list(map(Path, paths))
        (script,) = read_request(paths, Options(data=data), Monitor(), asked=asked).scripts
        return script

    return read


@pytest.fixture
def project(product):
    product.write("pyproject.toml", '[project]\nname = "shop"\ndependencies = ["scipy"]')
    product.write("requirements.txt", "paddlepaddle-gpu==2.4.2\npyyaml")
    product.write("requirements-test.txt", "toolz")
    product.write("tools/train.py", "")
    product.write(".gitignore", "data/\nlocal.py")
    return product


def test_a_command_gets_what_its_project_needs_to_run(project, read):
    command = read(args="python tools/train.py")
    assert command.header.dependencies == ("pyyaml", "scipy")
    assert command.set_aside == ("paddlepaddle-gpu==2.4.2",)
    chosen = read(args="python tools/train.py", requirements=["requirements-test.txt"])
    assert chosen.header.dependencies == ("scipy", "toolz")


def test_a_script_with_arguments_runs_in_its_project_with_its_header(project, read):
    header = '# /// script\n# dependencies = ["six"]\n# [tool.paddle-matrix]\n# timeout = 7\n# ///'
    project.write("tools/train.py", header)
    command = read("tools/train.py", args="--epochs 1")
    assert (str(command.name), command.line) == ("train", "python tools/train.py --epochs 1")
    assert (command.header.timeout, command.header.dependencies) == (7, ("pyyaml", "scipy", "six"))
    assert read("tools/train.py").header.dependencies == ("six",)


def test_a_script_outside_any_project_only_gets_the_arguments(product, read):
    product.write("bug.py", "")
    product.write("extra.txt", "paddlepaddle\ntoolz")
    script = read("bug.py", args="--steps 3", requirements=["extra.txt"], name="short")
    assert not script.is_project
    assert (script.header.arguments, script.header.dependencies) == (("--steps", "3"), ("toolz",))
    assert str(script.name) == "short"


def test_a_notebook_runs_in_its_project_whatever_its_stored_outputs(project, read):
    project.write("notebooks/eval.ipynb", notebook("1 + 1"))
    command = read("notebooks/eval.ipynb")
    assert command.header.dependencies == ("pyyaml", "scipy")
    assert json.loads(command.source)["folder"] == "notebooks"
    project.write("notebooks/eval.ipynb", notebook("1 + 1", execution_count=4))
    assert read("notebooks/eval.ipynb").digest == command.digest


@pytest.mark.parametrize(("source", "is_whole"), [("!python a.py", True), ("!ls", False)])
def test_a_lone_notebook_that_starts_python_gets_its_whole_folder(product, read, source, is_whole):
    product.write("lone.ipynb", notebook(source))
    assert read("lone.ipynb").is_project is is_whole


def test_scripts_are_copied_as_their_interpreters_need_them(product, read):
    product.write("go.sh", b"\xef\xbb\xbfpython a.py\r\necho done\r\n")
    product.write("a.py", "print('训练')".encode("utf-16"))
    texts = [file.converted for file in read("go.sh").companions]
    assert texts == ["print('训练')".encode(), b"python a.py\necho done\n"]


def test_data_is_neither_copied_nor_missed(project, read):
    project.write("data/a.txt", "1")
    assert "data" in read(args="python tools/train.py").not_copied
    command = read(args="python tools/train.py", data=["data"])
    assert not any(name.startswith("data") for name in command.not_copied)
    assert not any(file.name.startswith("data") for file in command.companions)


@pytest.mark.parametrize(
    ("paths", "args", "words"),
    [
        ([], "python tools/trian.py", "does not exist. Did you mean `tools/train.py`?"),
        ([], "python local.py", "not copied with the project, since git ignores it"),
        ([], "python ../outside.py", "lies outside the project"),
        ([], "--epochs 1", "a script has to stand before it"),
        (["gone.sh"], "", "gone.sh does not exist"),
        (["tools/train.py", "local.py"], "--epochs 1", "for one script, and there are several"),
    ],
)
def test_what_cannot_run_is_refused_with_its_cause(project, read, paths, args, words):
    project.write("local.py", "")
    (project.folder.parent / "outside.py").write_text("")
    with pytest.raises(InputError) as refusal:
        read(*paths, args=args)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ("- run: ''", "matrix.yaml:2: commands.run: The command is empty"),
        ("- run: python a.py", "matrix.yaml:2: a.py does not exist"),
        ("- run: echo a\n- run: echo b", "Give each entry of matrix.yaml a `name`"),
        ("- {run: echo, path: gone}", "gone is no folder"),
    ],
)
def test_a_wrong_entry_of_the_matrix_is_named(product, entries, words):
    product.write("matrix.yaml", f"commands:\n{entries}")
    assert words in product("plan", status=2).err


def test_a_programs_own_config_before_the_dashes_gets_the_remedy(product):
    product.write("train.py", "import paddle")
    product.write("base.yaml", "lr: 0.1")
    refusal = product("plan", "train.py", "--config", "base.yaml", status=2).err
    assert "put `--` before it" in " ".join(refusal.split())
