"""After `--update-expectations`, a script behaves as before and the next run exits with 0."""

import os

import pytest

from paddle_matrix import api
from tests.support.product import TINY, Product

SCRIPTS = {
    "gbk": '# coding: gbk\nraise ValueError("\\xa9 \\xf1 \\U0001f600 错")'.encode("gbk"),
    "docstring": '"""Positional\n# encoding: utf-8 text\n"""\nassert len(__doc__) < 40',
    "temporary": "import tempfile\nopen(tempfile.mkdtemp(prefix='run') + '/nope')",
    "unseeded": "import uuid\nraise KeyError(f'run {uuid.uuid4()} has no such key')",
    "dated": "import time\nraise KeyError(time.strftime('%Y%m%d-%H%M is not in the table'))",
    "syntax": "x = = 1",
    "shebang": "#!/usr/bin/env python",
    "commented": "#!/usr/bin/env python\n# A comment.\r\npass\n",
}


@pytest.fixture(scope="module")
def updated(tmp_path_factory, engine):
    product = Product(tmp_path_factory.mktemp("updated"))
    for name, text in SCRIPTS.items():
        product.write(f"s/{name}.py", text)
    product("run", "s", *TINY, "--update-expectations", "--out", "first")
    product("run", "s", *TINY, "--fresh")
    return product


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_script_is_the_same_and_meets_what_was_written(updated, name):
    before, after = (updated.cells(out)[name] for out in ("first", "reports"))
    for key in ("outcome", "script_digest"):
        assert before[key] == after[key]
    assert after["unexpected"] is None
    assert b"outcome = " in (updated.folder / f"s/{name}.py").read_bytes()


def test_what_is_steady_in_a_message_is_kept(updated):
    messages = {s["scenario"]: s["expect"][0]["message"] for s in updated.results()["scripts"]}
    assert [messages[name] for name in ("gbk", "temporary", "unseeded", "dated")] == [
        "© ñ 😀 错",
        "[Errno 2] No such file or directory:",
        "has no such key'",
        "is not in the table'",
    ]


def update(path):
    return api.run([path], api.Options(paddle="3.3.1", update_expectations=True))


def test_the_file_stays_the_same_file(product, stand_in):
    script = product.write("bug.py", "pass")
    os.link(script, product.folder / "twin")
    update(script)
    assert 'outcome = "pass"' in (product.folder / "twin").read_text()


def test_a_script_that_is_edited_during_the_run_is_left_and_its_results_kept(product, stand_in):
    script = product.write("bug.py", "pass")
    stand_in.behaviour = lambda seen: bool(script.write_text("1 / 0"))
    with pytest.raises(api.InputError, match="changed during the run"):
        update(script)
    assert (script.read_text(), product.cells()["bug"]["outcome"]) == ("1 / 0", "pass")


def test_a_header_inside_a_string_is_not_written_to(product, stand_in):
    text = '"""\n# /// script\n# ///\n"""'
    script = product.write("bug.py", text)
    with pytest.raises(api.InputError, match="inside a string"):
        update(script)
    assert script.read_text() == text


def updated_header(product, toml):
    block = "".join(f"# {line}\n" for line in ["/// script", *toml.splitlines(), "///"])
    path = product.write("bug.py", f"{block}import paddle\n")
    api.run([path], api.Options(paddle="3.3.0", device="cpu", update_expectations=True))
    return [line.removeprefix("#").strip() for line in path.read_text().splitlines()[1:-2]]


def test_comments_stay_with_their_entries(product, stand_in):
    toml = """\
[tool.paddle-matrix]
# Above the list
expect = [
    # Measured in the lab
    {paddle = "3.3.1", outcome = "error", message = "a # and a }"},  # see the ticket
    {paddle = "3.3.0", device = "cpu", outcome = "crash"},  # about 3.3.0
    # {paddle = "2.6.2", outcome = "pass"},
]  # after the list
timeout = 9"""
    assert updated_header(product, toml) == [
        "[tool.paddle-matrix]",
        "# Above the list",
        "expect = [",
        '{paddle = "3.3.0", device = "cpu", outcome = "pass"},  # about 3.3.0',
        "# Measured in the lab",
        '{paddle = "3.3.1", outcome = "error", message = "a # and a }"},  # see the ticket',
        '# {paddle = "2.6.2", outcome = "pass"},',
        "]  # after the list",
        "timeout = 9",
    ]


@pytest.mark.parametrize(
    "toml",
    [
        '[[tool.paddle-matrix.expect]]  # one\n# two\npaddle = "3.3.1"\noutcome = "pass"  # three',
        "[tool.paddle-matrix]  # one\nexpect = [  # two\n]  # three",
        '# one\ntool.paddle-matrix.expect = [{outcome = "crash"}]  # two\n# three',
    ],
    ids=["tables", "empty", "dotted"],
)
def test_comments_are_kept_in_any_form_of_the_list(product, stand_in, toml):
    text = "\n".join(updated_header(product, toml))
    assert [text.count(f"# {word}") for word in ("one", "two", "three")] == [1, 1, 1]
    assert '{paddle = "3.3.0", device = "cpu", outcome = "pass"}' in text


def test_an_interrupted_run_writes_no_expectation(product, stand_in):
    script, monitor = product.write("bug.py", "import paddle"), api.Monitor()
    stand_in.behaviour = lambda seen: seen.seed == 2 and monitor.stop()
    api.run([script], api.Options(paddle="3.3.1", device="cpu", update_expectations=True), monitor)
    assert (monitor.stopped, script.read_text()) == (True, "import paddle")
