"""Reports whose code cannot be had, and input that is no report at all."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix.inputs.bugs.reading.extraction.programs import extract_programs
from paddle_matrix.inputs.bugs.reading.extraction.scanner import Unrecoverable

HEAD = "import paddle\nx = paddle.ones([2])\n"
MEGABYTE = 1 << 20


def refusal(report):
    with pytest.raises(Unrecoverable) as caught:
        extract_programs(report)
    return caught.value.line, str(caught.value)


def test_the_sample_without_indentation_is_refused_at_its_line():
    text = Path(__file__).with_name("reports").joinpath("indentation-lost.txt").read_text("utf-8")
    line, problem = refusal(text)
    assert line == 6
    assert "indentation is lost" in problem


@pytest.mark.parametrize("opening", ["代码：", "```python", "```"])
@pytest.mark.parametrize(
    ("code", "line", "problem"),
    [
        (f"{HEAD}for i in range(2):\nprint(i)", 4, "indentation is lost"),
        ("class A(paddle.nn.Layer):\ndef **init**(self):\npass", 2, "indentation is lost"),
        (f"{HEAD}def f():\n    y = x\nreturn y\nf()", 5, "indentation is lost"),
        (f"{HEAD}if x.ndim:\n    return x", 4, "indentation is lost"),
        (f"{HEAD}    y = x + 1\nprint(y)", 3, "indentation is lost"),
        ("import numpy as np import paddle x = paddle.ones([2])", 1, "run together"),
        ("import numpy as npimport paddlex = paddle.ones([2])", 1, "run together"),
        ("import paddle x = paddle.ones([2]) x.backward() 就报错了", 1, "run together"),
        ("x = paddle.ones([2]) y = paddle.exp(x)", 1, "run together"),
        (f"{HEAD}x.backward() print(x)", 3, "run together"),
        (f"{HEAD}\nx.backward()print(x)", 4, "run together"),
        ("import paddle paddle.enable_static()\npaddle.ones([1])", 1, "run together"),
        (f"{HEAD}sizes = [(1, 2), (3,", 3, "or cut"),
        (f"{HEAD}rows, columns = (2,", 3, "or cut"),
        (f"from __future__ import divisionpass\n{HEAD}", 1, "not valid Python"),
        (f"{HEAD}x[0] = 2 *", 3, "or cut"),
        (f"{HEAD}with paddle.no_gr", 3, "or cut"),
        (f"{HEAD}if x.ndim:\n    print(x)\n    for row in x", 5, "or cut"),
        (f"{HEAD}y = paddle.add(x,", 3, "or cut"),
        (f"{HEAD}y = paddle.add(x, x))\nprint(y)", 3, "or cut"),
        (f"{HEAD}y = paddle.add(x, 你的输入 2)\nprint(x)", 3, "or cut"),
        (f"{HEAD}.cast('int32')\nprint(x)", 3, "or cut"),
        (f"{HEAD}def f(a)\n    return a", 3, "or cut"),
        (f"{HEAD}...\nx.backward()", 3, "left out"),
        (f"{HEAD}\n……\n\nx.backward()", 4, "left out"),
        (f"{HEAD}y = paddle.add(x, ...)", 3, "left out"),
        (f"{HEAD}y = net(x)", 3, "uses `net`, which the report never defines"),
        (f"{HEAD}y = paddle.exp(y)", 3, "uses `y`"),
        (f"{HEAD}def f():\n    return rate\nf()", 4, "uses `rate`"),
        (f"{HEAD}接着\ny = net(x)", 4, "uses `net`"),
        ("import paddle\ndef test(x):\n    paddle.ones([1])", 2, "`test`, but nothing calls it"),
        ("a = np.ones(2)\ndef run(b):\n    paddle.to_tensor(a)", 2, "`run`, but nothing calls it"),
        ("paddle.enable_static()\ndef run(b):\n    paddle.ones([1])", 2, "nothing calls it"),
    ],
)
def test_damaged_code_is_refused_at_its_line(opening, code, line, problem):
    found_line, found_problem = refusal(f"{opening}\n{code}\n")
    assert problem in found_problem
    assert found_line == line + 1


def test_a_comment_that_swallowed_the_script_is_refused():
    report = "import paddle # 导入 a = paddle.ones([1]) b = paddle.exp(a) c = paddle.log(b)"
    assert refusal(report) == (1, "lines are run together behind a comment sign")


@pytest.mark.parametrize("sequel", ["it fails.", "就会报错", "Traceback (most recent call last):"])
def test_a_change_that_brings_the_failure_is_refused(sequel):
    report = f"{HEAD}x.exp()\nThat works. If I change it to\nx = paddle.ones([0])\n{sequel}"
    assert refusal(report) == (5, "it fails only with this change, whose place cannot be known")


def test_one_damaged_snippet_refuses_the_whole_report():
    assert refusal(f"```\n{HEAD}```\n另外\n```\nwith paddle.no_grad():\nx.exp()\n```")[0] == 8


@pytest.mark.parametrize(
    "unit",
    ["a", " ", "\n", '"', '\\"', "'''\n", "“", "(", "(\n", "`", "```\n", "> ", "#\n", "字", "a b "],
)
def test_a_megabyte_of_noise_hides_no_script(unit):
    noise = unit * (MEGABYTE // len(unit.encode()))
    (program,) = extract_programs(f"{HEAD}\n如下\n{noise}")
    assert program.source == HEAD


@pytest.mark.parametrize(
    ("start", "unit", "problem"),
    [
        ("", "y = x + 1\n", "characters of code"),
        ("y = [", "1, ", "or cut"),
        ("y = f(", '\\"', "or cut"),
        ("y = f(", " ", "or cut"),
        ("y = f", "(", "or cut"),
        ("y = f(x)", " y = f(x)", "run together"),
        ("好\n", "if the list [\n", "brackets are left open"),
        ("", "GPU(A)\n", "lines read as code"),
        ("", "```\nx = x + 1\nx.exp()\n```\n", "characters of code"),
    ],
)
def test_a_megabyte_of_code_is_refused(start, unit, problem):
    assert problem in refusal(HEAD + start + unit * (MEGABYTE // len(unit)))[1]


def test_too_many_snippets_are_refused():
    report = "".join(f"例\na = paddle.ones([{n}])\nprint(a)\n" for n in range(200))
    assert refusal(report) == (302, "there are over 100 blocks of code")


def test_deep_nesting_is_refused():
    assert refusal(f"```\n{HEAD}y = x" + " + x" * 20_000 + "\n```")[0] == 4


PIECES = [
    *["import paddle", "from a import *", "x = paddle.ones([1])", "print x", "x.f()", "y = x"],
    *["def f():", "class A:", "if x:", "else:", "try:", "except:", "return", "@f", "f()", "pass"],
    *["```", "```python", "`", ">>> ", "...", "> ", "#", '"""', "'", "“", "(", "）", "\\", ";"],
    *["    ", "\t", "\xa0", "\0", "报错", 'File "a", line 1', "<--", "&quot;", "&nbsp;", "1"],
    *["\n"] * 12,
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text())
def test_any_text_gives_valid_programs_or_a_refusal_at_one_of_its_lines(text):
    try:
        programs, line = extract_programs(text), 1
    except Unrecoverable as refused:
        programs, line = [], refused.line
    assert 1 <= line <= text.count("\n") + text.count("\r") + 1
    for program in programs:
        compile(program.source, "<program>", "exec")


STEPS = ["x = x + 1", "x[0]", "print(x)", "if x.ndim:\n    x.exp()", "x = f(\n  x)", "# 注释\nx.T"]


@given(st.lists(st.sampled_from(STEPS), min_size=1), st.sampled_from(["\n", "\n\n"]))
def test_an_unfenced_script_comes_back_whole(steps, gap):
    script = gap.join([f"{HEAD}f = paddle.exp", *steps]) + "\n"
    (program,) = extract_programs(f"你好，代码如下：\n{script}谢谢！")
    assert program.source == script
