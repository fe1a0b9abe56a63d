"""Notebooks as people save them, what they need, and their runs."""

import json

import pytest

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.reading.reports import read_report
from paddle_matrix.inputs.notebooks import READERS
from paddle_matrix.scripts.script import find_scripts
from tests.support.notebooks import Markdown, notebook, value

CODE = "print('飞桨的结果')\nx = 1"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "a.ipynb"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return find_scripts([path], (), READERS)[0]

    return read


def in_format_3(code):
    cell = {"cell_type": "code", "language": "python", "input": code, "outputs": [], "metadata": {}}
    return json.dumps({"nbformat": 3, "metadata": {}, "worksheets": [{"cells": [cell]}]})


@pytest.mark.parametrize(
    "content",
    [
        notebook(CODE).encode("utf-8-sig"),
        notebook(CODE).encode("utf-16"),
        notebook(CODE).encode("gbk"),
        notebook(CODE.replace("\n", "\r\n")),
        notebook((CODE, value("1", **{"image/png": "A" * (3 << 20)}))),
        notebook(Markdown("# Title"), CODE, ""),
        notebook(CODE, kernelspec={"name": "py35-paddle1.2.0", "language": "python"}),
        in_format_3(CODE),
    ],
    ids=["bom", "utf-16", "gbk", "crlf", "outputs", "prose", "kernel", "format-3"],
)
def test_only_its_code_counts(read, content):
    assert read(content).digest == read(notebook(CODE)).digest != read(notebook("x = 2")).digest


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (notebook(CODE)[:-30], "its JSON is broken"),
        ("", "its JSON is broken"),
        ("[]", "lacks a notebook's structure"),
        ('{"nbformat": 4, "metadata": {}, "cells": [1]}', "lacks a notebook's structure"),
        (b"{\xff\xff", "is not UTF-8"),
        (notebook("x <- 1", kernelspec={"language": "R"}), "is a notebook in R"),
        (notebook(Markdown("words")), "has no cell with code"),
        (notebook("!pip install -r gone.txt"), "installs from gone.txt, which is not there"),
    ],
    ids=["cut", "empty", "list", "cell", "bytes", "language", "prose", "requirements"],
)
def test_bad_notebooks_are_refused(read, content, said):
    with pytest.raises(InputError, match=said):
        read(content)


def test_what_it_installs_becomes_requirements(read, tmp_path):
    (tmp_path / "kit").mkdir()
    (tmp_path / "kit/needs.txt").write_text("tqdm\npaddlepaddle>=2\n")
    script = read(
        notebook(
            "%pip install -qU six==1.15.0 'einops>=0.3' -i https://mirror.example/simple  # why",
            "!{sys.executable} -m pip install attrs -t /home/aistudio/libraries > /dev/null 2>&1",
            "pip install six==1.16.0 paddlepaddle-gpu==2.4.2.post112",
            "%cd kit\n!pip3 install -r needs.txt && pip install git+https://me:key@a.example/b.git",
            "import yaml, tqdm, unheard_of",
        )
    )
    assert script.header.dependencies == ("attrs", "einops>=0.3", "pyyaml", "six==1.16.0", "tqdm")
    assert script.info.set_aside == ("paddlepaddle-gpu==2.4.2.post112", "paddlepaddle>=2")
    assert script.info.not_installed == ("b.git",)


def test_the_programs_that_it_starts_go_along(read, tmp_path):
    for name, text in {"train.py": "import net", "net.py": "", "a.yml": "", "idle.py": ""}.items():
        (tmp_path / name).write_text(text)
    script = read(notebook("!python train.py --config=a.yml"))
    assert [file.name for file in script.companions] == ["a.yml", "net.py", "train.py"]


def test_a_cell_may_hold_a_header(read):
    header = "# /// script\n# [tool.paddle-matrix]\n# timeout = 9\n# ///"
    script = read(notebook(header, CODE))
    assert (script.header.timeout, script.digest) == (9, read(notebook(CODE)).digest)


def test_notebooks_in_folders(tmp_path):
    names = ["a.ipynb", "b.ipynb", "b.py", "c/repro.ipynb", "c/workaround.py", "d/repro.py"]
    for name in [*names, "d/aside.ipynb", "d/workaround.ipynb", ".ipynb_checkpoints/a.ipynb"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(notebook(CODE) if name.endswith(".ipynb") else CODE)
    (tmp_path / "words.ipynb").write_text(notebook(Markdown("words")))
    found = {
        str(script.name): script.path.suffix for script in find_scripts([tmp_path], (), READERS)
    }
    notebooks, scripts = ("a", "c", "d/workaround"), ("b", "c/workaround", "d")
    assert found == dict.fromkeys(notebooks, ".ipynb") | dict.fromkeys(scripts, ".py")


def test_a_reporters_notebook_gives_the_claim_and_gets_no_file(tmp_path):
    for name in ("private.txt", "needs.txt"):
        (tmp_path / name).write_text("six")
    error = {"output_type": "error", "ename": "ValueError", "evalue": "bad axis", "traceback": []}
    path = tmp_path / "bug.nbreport"
    path.write_text(
        notebook(
            Markdown("# Wrong sum"),
            "!pip install paddlepaddle==2.6.2 einops -r needs.txt\nimport paddle",
            ("open('private.txt')\npaddle.ones([2]).sum().item()", value("3.5")),
            ("paddle.ones([2]).sum(5)", error),
        )
    )
    (script,) = read_report(path, tmp_path / "out")
    report, (quote, *_) = script.report, script.report.claim.quotes
    assert (report.title, report.said.environment.paddle) == ("Wrong sum", "2.6.2")
    assert (report.said.failure.exception, quote.text) == ("ValueError", "3.5")
    assert "item()" in report.code.split("\n")[quote.script_line - 1]
    assert (script.companions, script.header.dependencies) == ((), ("einops",))


def test_a_run_names_the_cell(docker_product):
    product = docker_product
    cells = [Markdown("# Title"), "import paddle\n!echo started\nobject()", "x = 1\nx / 0"]
    product.write("eval.ipynb", notebook(*cells))
    formats = ("--format", "html", "--format", "junit")
    ended = product("run", "eval.ipynb", "--paddle", "1.6.1", "--device", "cpu", *formats)
    place = "eval.ipynb, cell 3, line 2: x / 0"
    assert place in ended.said
    for name in ("report.md", "report.html", "junit.xml"):
        assert place in (product.folder / "reports" / name).read_text()
    assert b"started" in product.log(product.cells()["eval"])

    product.write("eval.ipynb", notebook(*cells[:2], (cells[2], value("1"))))
    assert "stale" not in product("report").said
    product.write("eval.ipynb", notebook(*cells[:2]))
    assert "stale" in product("report").said


@pytest.mark.slow
def test_a_notebook_is_reduced_to_plain_python(docker_product):
    cells = ["import paddle\n!echo 1\n2", "x = paddle.to_tensor([0.5])\npaddle.round(x)"]
    docker_product.write("long.ipynb", notebook(*cells))
    docker_product("reduce", "long.ipynb", "--paddle", "3.3.1", "--control", "2.6.2")
    text = (docker_product.folder / "reports/reduced/long/repro.py").read_text()
    assert "print(paddle.round(" in text
    assert "exec(" not in text


@pytest.mark.slow
def test_a_module_that_a_notebook_writes_is_folded_into_its_reduction(docker_product):
    cells = ["!ls", "%%writefile util.py\ndef first(t):\n    return t.numpy()[0]"]
    cells.append("import paddle, util\nutil.first(paddle.ones([2]).mean())")
    docker_product.write("long.ipynb", notebook(*cells))
    docker_product("reduce", "long.ipynb", "--paddle", "3.3.1")
    text = (docker_product.folder / "reports/reduced/long/repro.py").read_text()
    assert ".numpy()[0]" in text
    assert "exec(" not in text
