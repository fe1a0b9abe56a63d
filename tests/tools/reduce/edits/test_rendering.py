"""A result is fit to post, and means what its tree does."""

import ast
import subprocess
import sys

import pytest

from paddle_matrix.tools.reduce.edits.nodes import tag
from paddle_matrix.tools.reduce.edits.rendering import count_lines, formatted, plainly


@pytest.mark.parametrize(
    "code",
    [
        f"x = {list(range(-300, 300))}",
        f"x = {[[n / 7] * 30 for n in range(3)]}",
        f"x = {'a long string, ' * 30!r}",
        f"x = {'很长的一句话' * 60!r}",
        "n = 1\nx = f'" + "the number {n:>3} " * 20 + "'",
        "d = {'a': 1}\nx = f\"{d['a']}\"",
        "d = {'a': 1}\nx = f'''\"{d['a']}\"'''",
        "d = {(1, 2): 3}\nx = d[(*[1], 2)]",
    ],
    ids=lambda code: code[:20],
)
def test_lines_are_short_and_an_old_python_reads_them(code):
    text = formatted(ast.parse(code), set()).text
    assert max(map(len, text.split("\n"))) <= 100
    assert count_lines(text) < 50
    before, after = {}, {}
    exec(code, before)
    exec(text, after)
    assert after["x"] == before["x"]
    for each in (text, plainly(ast.parse(code)).text):
        lint = ["check", "--isolated", "--select=E9", "--target-version=py37", "-"]
        subprocess.run([sys.executable, "-m", "ruff", *lint], input=each.encode(), check=True)


def test_a_pin_stays_and_lines_still_lead_to_their_statements():
    tree = ast.parse(f"a = 1\nif a:\n    b = {'x' * 88}\nc = 3")
    long = tree.body[1].body[0]
    source = formatted(tree, {tag(tree.body[0]), tag(long)}, "# header\n")
    assert source.text.split("\n")[:4] == ["# header", "a = 1  # keep", "if a:", "    # keep"]
    assert source.statements_around(5) == [tree.body[1], long]
