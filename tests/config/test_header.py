from pathlib import Path

import pytest

from paddle_matrix.config.header import Expectation, Header, parse_header
from paddle_matrix.errors import InputError
from paddle_matrix.scripts.header_writer import write_expectations
from paddle_matrix.scripts.script import find_scripts
from tests.support.records import column


def header(*lines):
    text = "\n".join(["import os", "# /// script", *(f"# {line}" for line in lines), "# ///"])
    return parse_header(text, Path("bug.py"))


def test_a_script_needs_no_header():
    assert parse_header("print(1)", Path("bug.py")) == Header()


def test_paddle_is_never_taken_from_the_dependencies():
    assert header('dependencies = ["paddlepaddle-gpu==1.8.5", "tqdm"]').dependencies == ("tqdm",)


def test_values_may_be_typed_loosely():
    found = header(
        "[tool.paddle_matrix]",
        'devices = "CPU"',
        "arguments = '--name \"a b\"'",
        'expect = { paddle = 1.10, cuDNN = "7.6.5", outcome = "pass" }',
    )
    assert (found.devices, found.arguments) == (("cpu",), ("--name", "a b"))
    assert parse_header("#/// script\n#dependencies = ['a']\n#///", Path()).dependencies == ("a",)
    assert found.expect[0].covers(column("1.10.0", "7.6"))
    assert not found.expect[0].covers(column("1.1.0", "7.6"))
    assert not found.expect[0].covers(column("1.10.0"))


EXPECT = "[[tool.paddle-matrix.expect]]"
ENVIRONMENT = "[tool.paddle-matrix.environment]"


@pytest.mark.parametrize(
    ("lines", "line", "words"),
    [
        (["[tool.paddle-matrix]", 'titel = "x"'], 4, "Did you mean `title`"),
        (["timeout = 5"], 3, r"under \[tool.paddle-matrix\]"),
        (["[tool.padle-matrix]"], 3, r"Write one \[tool.paddle-matrix\]"),
        (["[tool.paddle-matrix]", "timeout = 1", "timeout = 2"], 5, "each key once"),
        ([EXPECT, "paddle = 1.7.2", 'outcome = "pass"'], 4, "in quotes"),
        ([EXPECT, 'outcome = "pass"', EXPECT, 'outcome = "fails"'], 6, "'wrong-result'"),
        ([EXPECT, 'outcome = "not-run"'], 4, "no result"),
        (['dependencies = ["a b c"]'], 3, "not a requirement"),
        (['dependencies = ["a @ https://example.test/a.whl"]'], 3, "comes from a URL"),
        ([EXPECT, 'outcome = "changed"'], 4, "is a verdict on several runs"),
        (["///", "/// script"], 4, "A second `# /// script` block"),
        (["tool = 1"], 3, r"Write \[tool.paddle-matrix\]"),
        (["[tool.paddle-matrix]", "devices = []"], 4, "Name cpu, gpu or both"),
        (["[tool.paddle-matrix]", "timeout = 1", "Timeout = 2"], 4, "given twice"),
        ([ENVIRONMENT, 'python = ">=3.10"'], 4, "Give one version"),
        ([ENVIRONMENT, 'packages = { numpy = ["1", "2"] }'], 4, "numpy: Give one value"),
        ([ENVIRONMENT, 'packages = { a_b = "1", "A.b" = "2" }'], 4, "given twice"),
    ],
)
def test_an_error_gives_file_line_and_remedy(lines, line, words):
    with pytest.raises(InputError, match=rf"bug\.py:{line}: .*{words}"):
        header(*lines)


def test_an_unclosed_block_is_not_silently_ignored():
    with pytest.raises(InputError, match=r"bug\.py:1: This block is not closed"):
        parse_header("# /// script\n# dependencies = []\nimport os\n", Path("bug.py"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    "block",
    [
        "",
        f'# /// script\n# [tool.paddle-matrix]\n# title = "标题"  # kept\n'
        f'# {EXPECT}\n# outcome = "crash"\n# ///\n',
    ],
)
def test_writing_expectations_leaves_the_rest_as_it_was(tmp_path, encoding, block):
    path = tmp_path / "bug.py"
    path.write_bytes(
        f"#!/usr/bin/env python\n{block}print('你好')\n".replace("\n", "\r\n").encode(encoding)
    )
    path.chmod(0o755)
    (before,) = find_scripts([path])
    rules = (Expectation(paddle="1.7.2", outcome="error", message='a "b"\n# ///'),)

    write_expectations(before, rules)

    (after,) = find_scripts([path])
    assert (after.header.expect, after.header.title) == (rules, before.header.title)
    assert after.digest == before.digest
    text = path.read_bytes().decode(encoding)
    assert text.startswith("#!/usr/bin/env python\r\n")
    assert text.endswith("print('你好')\r\n")
    assert ("# kept" in text) == bool(block)
    assert path.stat().st_mode & 0o777 == 0o755
