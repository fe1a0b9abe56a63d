import json
import os
import pty
import subprocess
import sys

import jsonschema
import pytest
from ruamel.yaml import YAML

from paddle_matrix import __version__, api
from paddle_matrix.cli.console import inert
from paddle_matrix.cli.main import cli
from tests.support.product import ROOT, TINY


def test_version(product):
    assert product("--version").out == f"paddle-matrix {__version__}\n"


@pytest.mark.parametrize("name", cli.commands)
def test_every_command_has_an_example(name):
    assert f"paddle-matrix {name}" in cli.commands[name].help.partition("Example")[2]


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [("--help", {"docker", "requests", "pydantic", "ruamel", "chardet"}), ("plan", set())],
    ids=["help", "plan"],
)
def test_quick_commands_import_nothing_slow(arguments, heavy):
    command = [sys.executable, "-X", "importtime", "-m", "paddle_matrix", arguments]
    log = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert imported.isdisjoint({"numpy", "rich", "rattler", *heavy})


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run"], "paddle-matrix init"),
        (["run", "gone.py"], "gone.py does not exist"),
        (["run", "bug.py", "--paddle", "1.7.9"], "The nearest are"),
        (["run", "bug.py", "--memory", "4"], "such as 512m"),
        (["run", "bug.py", "--timeout", "soon"], "not a length of time"),
        (["run", "bug.py", "--jobs", "0"], "range"),
        (["run", "bug.py", "--no-adapt", "sead"], "Did you mean `seed`"),
        (["run", "bug.py", "--config", "gone.yaml"], "Cannot read gone.yaml"),
        (["run", "bug.py", "--out", "bug.py"], "is a file"),
        (["run", "bug.py", "--out", "bug.py/out"], "Cannot use bug.py"),
        (["run", "bug.py", "--failed"], "earlier run"),
        (["report"], "Run `paddle-matrix run` first"),
        (["report", "."], "no results.json in or below"),
        (["explain", "gone.log"], "gone.log"),
        (["explain", "bug.py"], "is empty"),
        (["clean", "--all", "--paddle", "3.3.1"], "--all frees everything"),
        (["clean", "--all", "--without", "setuptools"], "--all frees everything"),
        (["lock", "--hosted", "--catalog"], "No locks ship"),
        (["bisect", "--", "--epochs"], "a script has to stand before it"),
        (["rnu"], "No such command"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(product, arguments, words):
    product.write("bug.py", "")
    assert words in product(*arguments, status=2).err


def test_explain_reads_standard_input_and_prints_json(product):
    log = "Error: ##[error] Cannot load cudnn shared library. at (/paddle/fluid/cudnn.cc:63)"
    out = product("explain", "-", "--json", typed=log).out
    found = json.loads(out)
    assert found["failure"]["location"] == "cudnn.cc:63"
    assert found["environment"] == dict.fromkeys(["paddle", "cuda", "cudnn", "python"])
    assert [hint["id"] for hint in found["hints"]] == ["cudnn-not-found"]
    assert "##[" not in out + product("explain", "-", typed=log).out


def test_explain_reads_the_end_of_a_long_log(product):
    line = "step " * 200 + "\n"
    product.write("long.log", line * 9000 + "Traceback (most recent call last):\nKeyError: 'x'\n")
    finished = product("explain", "long.log")
    assert ("KeyError" in finished.out, "The log is long" in finished.err) == (True, True)


def test_text_cannot_command_a_ci_runner():
    assert (
        inert("a::b\n  ::error::x\r::stop-commands::t ##[group]")
        == "a::b\n  : :error::x\n: :stop-commands::t # #[group]"
    )


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_progress_bars_and_colour_unless_refused(docker_product, no_colour):
    docker_product.write("bug.py", "")
    ours, theirs = pty.openpty()
    variables = {"NO_COLOR": no_colour, "TERM": "xterm", "CI": ""}
    process = docker_product.start(
        "run", "bug.py", *TINY, "--fresh", env=variables, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError, match="Input/output"), open(ours, "rb", 0) as terminal:  # noqa: PT012
        while True:
            shown += terminal.read(4096)
    assert process.wait() == 0
    assert b"0 of 1" in shown or b"Running" in shown
    assert (b"\x1b[32mpasses" in shown) == (not no_colour)


@pytest.mark.parametrize("words", [("-v", "run"), ("run", "--verbose")])
def test_verbose_logs_each_step_and_engine_call(docker_product, words):
    docker_product.write("bug.py", "")
    loud = docker_product(*words, "bug.py", *TINY, "--fresh")
    for step in ("Engine: {", "/containers/create", "Run 1 of bug.py on 1.6.1 CPU", "Writing 1"):
        assert step in loud.err
    quiet = docker_product("run", "bug.py", *TINY, "--fresh")
    assert (quiet.out, "Engine" in quiet.err) == (loud.out, False)


def test_verbose_names_what_lies_behind_an_error(product):
    product.write("bad.yaml", "limits: {memory: 1}")
    assert (
        "Caused by ValidationError" in product("plan", "-v", "--config", "bad.yaml", status=2).err
    )


def test_completion_offers_releases(product):
    assert "_PADDLE_MATRIX_COMPLETE" in product("completion", "zsh").out
    variables = {
        "_PADDLE_MATRIX_COMPLETE": "bash_complete",
        "COMP_WORDS": "paddle-matrix run --paddle 1.6.1,1.7",
        "COMP_CWORD": "3",
    }
    assert product(env=variables).out.split() == [f"plain,1.6.1,1.7.{n}" for n in range(3)]


def test_the_schemas_accept_real_files_and_refuse_wrong_ones(product):
    matrix, results = (json.loads(product("schema", name).out) for name in ("matrix", "results"))
    jsonschema.validate(YAML(typ="safe").load(ROOT / "matrix.yaml"), matrix)
    jsonschema.validate({"devices": "cpu", "exclude": {"paddle": 1.7}}, matrix)
    jsonschema.validate(
        json.loads((ROOT / "reports/example/results.json").read_text("utf-8")), results
    )
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"padle": "1.7"}, matrix)


def test_the_python_api(docker_product):
    out = docker_product.folder / "out"
    run = api.run(
        [docker_product.write("bug.py", "assert 0")],
        api.Options(paddle="1.6.1", device="cpu", out=out),
    )
    assert [cell.outcome for cell in run.cells] == [api.Outcome.WRONG_RESULT]
    assert api.exit_status(run.cells) is api.ExitStatus.OK
    assert api.read_results(out).findings[0].verdict is api.Verdict.FAILS_EVERYWHERE
    assert (
        api.report(out=out, rendering=api.Rendering(formats=("junit",))).files[0]
        == out / "junit.xml"
    )


@pytest.mark.parametrize("name", ["matrix", "results"])
def test_a_schema_comes_without_a_warning(product, name):
    assert product("schema", name).err == ""
