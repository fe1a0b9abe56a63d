"""Reports whose code can be had, and the programs that they give."""

from pathlib import Path
from textwrap import indent

import pytest

from paddle_matrix.inputs.bugs.reading.extraction.programs import extract_programs

REPORTS = Path(__file__).with_name("reports")
HEAD = "import paddle\nx = paddle.ones([2])\n"
SCRIPT = f"{HEAD}y = paddle.tanh(x)\ny.backward()\n"
GUARDED = """\
import paddle.fluid as fluid
with fluid.dygraph.guard():
    a = fluid.layers.ones([2], "float32")
    a.backward()
"""
NET = """\
class Net(paddle.nn.Layer):
    def forward(self, x):
        return paddle.tanh(x)
"""


def fenced(code, language="python"):
    return f"```{language}\n{code.rstrip()}\n```\n"


def sources(report):
    """Each program without its blank lines."""
    return [
        "".join(f"{line}\n" for line in program.source.split("\n") if line.strip())
        for program in extract_programs(report)
    ]


def test_a_fenced_sample_is_taken_as_it_stands():
    text = (REPORTS / "fenced-in-details.md").read_text("utf-8")
    (program,) = extract_programs(text)
    assert program.source == text.partition("```python\n")[2].partition("```")[0]
    assert program.added == program.repaired == ()


def test_an_unfenced_sample_gets_its_imports():
    text = (REPORTS / "unfenced-no-imports.txt").read_text("utf-8")
    (program,) = extract_programs(text)
    code = text[text.index("probs =") : text.index("\n运行后")]
    assert program.source == f"import numpy as np\nimport paddle.fluid as fluid\n\n{code}"
    assert program.added == ("import numpy as np", "import paddle.fluid as fluid")


WRAPPINGS = {
    "bare": lambda code: code,
    "fence": fenced,
    "no language": lambda code: fenced(code, ""),
    "wrong language": lambda code: fenced(code, "bash"),
    "spaced language": lambda code: fenced(code, " Python"),
    "tildes": lambda code: f"~~~\n{code}~~~",
    "never closed": lambda code: f"```python\n{code}",
    "after a fence left open": lambda code: f"```sh\nls\n{fenced(code)}",
    "fence after words": lambda code: f"代码如下{fenced(code)}",
    "fence on the code's lines": lambda code: f"```{code.rstrip()}```\n谢谢",
    "language on the code's line": lambda code: f"```python {code}```",
    "single backticks": lambda code: f"`{code.rstrip()}`",
    "quoted": lambda code: indent(fenced(code), "> "),
    "quoted in a reply": lambda code: f"{code}\nsame here\n{indent(code, '> ')}",
    "in a list": lambda code: f"1. Run\n{indent(fenced(code), '   ')}2. See",
    "indented": lambda code: f"Run:\n\n{indent(code, '    ')}\nThanks",
    "first line's margin lost": lambda code: indent(code, "    ").lstrip(),
    "stray first space": lambda code: f" {code}",
    "html": lambda code: f"<pre><code>{code.rstrip()}</code></pre>",
    "lead-in": lambda code: f"复现代码：{code}",
    "crlf": lambda code: code.replace("\n", "\r\n"),
    "non-breaking spaces": lambda code: code.replace(" ", "\xa0"),
    "double spaced": lambda code: code.replace("\n", "\n\n"),
    "notebook": lambda code: f"In [1]: {code}Out[1]: 3",
    "notebook commands": lambda code: code.replace("\n", "\n%matplotlib inline\n!ls\n", 1),
    "coding line": lambda code: fenced(f"# -*- coding: gbk -*-\n{code}"),
}


@pytest.mark.parametrize("code", [SCRIPT, GUARDED], ids=["flat", "nested"])
@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_the_same_script_comes_out_of_any_wrapping(wrapping, code):
    assert sources(WRAPPINGS[wrapping](code)) == [code]


REMARKS = [
    "调用paddle.tanh(x)之后就报错了",
    "paddle.tanh(x)的结果不对，请问为什么？",
    "y.backward() 报错",
    "y = paddle.tanh(x) 这一行没有问题",
    "import paddle 的时候有警告",
    "import paddle fails on my other machine",
    "import error",
    "assert fails",
    "if I use x = 3 it works:",
    "with cuda 10.1:",
    "for example in dygraph mode",
    "from what I see, import order matters",
    "while training (second epoch) the loss is nan",
    "return value is wrong",
    "print the result and compare",
    "class weights (float32) make no difference",
    "paddle.tanh(x) doesn't work",
    "paddle.tanh(x) raises, but paddle.exp(x) works",
    "y = paddle.exp(x) works and z = paddle.log(x) fails",
    "Use `paddle.tanh(x)` or `y = f(x)`.",
    "GPU(V100)",
    "\nUbuntu(x86_64)",
    "Win10(64bit)",
    "版本=2.1",
    "paddle==2.1.0",
    "Note: thanks",
    "CUDA_VISIBLE_DEVICES=0 python train.py",
    "FLAGS_check_nan_inf=true python train.py",
    "LD_LIBRARY_PATH=/usr/local/lib",
    "$ python -c 'import paddle; print(paddle.ones([1]))'",
    "epoch = 0, loss = [0.31]",
    "[0.76 0.76]",
    "Tensor(shape=[2], dtype=float32, place=CPUPlace,\n       [0.76, 0.76])",
    "array([0.76, 0.76], dtype=float32)",
    "torch.Size([2])",
    "ValueError: bad",
    "Segmentation fault (core dumped)",
    'Traceback (most recent call last):\n  File "a.py", line 9, in <module>\n    go(b)\nOSError',
    'File "a.py", line 9, in <module>\n\nreturn go(b)\n\nKeyError: 1',
    '  File "a.py", line 9, in f\n    out = go(\n          b)\n    ^^^\nKeyError: 1',
    "<ipython-input-1> in <module>\n      3 a = 1\n----> 4 go(a)\nKeyError: 1",
    "/lib/m.py:3: DeprecationWarning: old\n  import imp",
    fenced("y.backward()"),
    fenced("paddle.tanh(...)"),
    fenced("def tanh(x, name=None):\n    return _C_ops.tanh(x)"),
    fenced("    if in_dygraph_mode():\n        return _C_ops.tanh(x)"),
    "输出：\ndtype=float32\nplace=CPUPlace",
    fenced("out = helper.create(dtype)"),
    fenced("auto out = ctx.Output<Tensor>();\nout = Resize(ctx->dims());", ""),
    fenced("pip install paddlepaddle\npython a.py", "bash"),
    fenced("import torch\nprint(torch.tanh(t))"),
]


@pytest.mark.parametrize("remark", REMARKS)
@pytest.mark.parametrize(
    "layout",
    [
        "{remark}\n\n代码：\n{script}",
        "{script}\n{remark}",
        "{script}{remark}",
        "{fence}{remark}",
        "{remark}\n{fence}",
    ],
)
def test_what_is_said_around_a_script_changes_nothing(layout, remark):
    report = layout.format(remark=remark, script=SCRIPT, fence=fenced(SCRIPT))
    assert sources(report) == [SCRIPT]


@pytest.mark.parametrize(
    "report",
    [
        "",
        "1）PaddlePaddle版本：请提供版本号\n2）复现代码：\n```python\n# 在此粘贴代码\n```",
        "fluid.layers.fc(x, 10)\n这个接口怎么用？",
        "loss=0.5\nacc=0.1",
        fenced("[1, 2, 3]"),
    ],
)
def test_a_report_without_a_script_gives_none(report):
    assert extract_programs(report) == []


@pytest.mark.parametrize(
    "line",
    [
        "x[5]",
        "x + x",
        "x.grad.shape",
        "del x",
        "x += 1",
        "a, b = x",
        "n: int = 3",
        "数据 = paddle.exp(x)",
        "z = x[..., 0]",
        "z = 1; print(z)",
        "print('结果：', x)  # 这里报错，为什么？",
        "for i in range(2): print(i)",
        "for i in range(2):\n    if i:\n        print(last)\n    last = i",
        "z = paddle.add(\n    x,  # 输入\n\n    x,\n)",
        "z = x \\\n+ x",
        'text = """\n报错：\nFile "a.py", line 1\n"""',
        "try:\n    x.foo()\nexcept AttributeError as e:\n    print(e)\nfinally:\n    pass",
        "@paddle.no_grad()\ndef f():\n    '''Does it.'''\n    return x\nf()",
        "def rows():\n    yield\n    yield 1\nlist(rows())",
        "class Options:\n    size: int\nOptions()",
        "def unused():\n    return never_defined\nprint(x)",
    ],
)
def test_no_line_of_an_unfenced_script_is_dropped(line):
    (program,) = extract_programs(f"代码如下\n{HEAD}{line}\n\n请问是什么原因？")
    assert program.source == f"{HEAD}{line}\n"
    assert program.repaired == ()


@pytest.mark.parametrize(
    ("typed", "retyped"),
    [
        ("y = x.cast（“int32”）", 'y = x.cast("int32")'),
        ("print('好，'，x)", "print('好，',x)"),
        ("print(x) ＃ 输出，", "print(x) # 输出，"),
        ("print x", "print(x)"),
        ('print "x:", x  # old', 'print("x:", x)  # old'),
        ("print(x &gt; 1)", "print(x > 1)"),
        ("print(x.**len**())", "print(x.__len__())"),
        ("x.stop\\_gradient = False", "x.stop_gradient = False"),
        ("x.backward() 这里报错", "x.backward()  # 这里报错"),
        ("x.backward()  <-- fails here", "x.backward()  # <-- fails here"),
        ("x.backward() // 出错", "x.backward()  # // 出错"),
    ],
)
@pytest.mark.parametrize("wrap", [str, fenced])
def test_known_damage_is_retyped_and_reported(wrap, typed, retyped):
    (program,) = extract_programs(wrap(HEAD + typed))
    assert program.source == f"{HEAD}{retyped}\n"
    assert program.repaired == (3 if wrap is str else 4,)


def test_an_interpreter_session_loses_its_prompts_and_answers():
    session = ">>> import paddle\n>>> for i in range(2):\n...     paddle.ones([i])\n...\nf(1)\n"
    assert sources(session) == ["import paddle\nfor i in range(2):\n    paddle.ones([i])\n"]


def test_a_session_does_not_hide_a_script_beside_it():
    (source,) = sources(f">>> paddle.__version__\n'2.1.0'\n\n代码：\n{SCRIPT}")
    assert source.endswith(SCRIPT)


def test_output_inside_the_fence_is_left_out():
    assert sources(fenced(f"{SCRIPT}Tensor(shape=[2], dtype=float32)")) == [SCRIPT]


@pytest.mark.parametrize("wrap", [str, fenced])
@pytest.mark.parametrize(
    "blocks",
    [
        [HEAD, "y = paddle.tanh(x)\n", "y.backward()\n"],
        ["import paddle\n", NET, "Net()(paddle.ones([1]))\n"],
        ["import paddle\n", "size = 3\n", "paddle.enable_static()\n", "paddle.ones([size])\n"],
        [HEAD, "def f():\n    return x + 1\n", "f()\n"],
        [HEAD, "x.stop_gradient = False\n", "x[7]\n"],
        [f"{HEAD}if x.ndim:\n", "    print(x)\n", "else:\n    print(0)\n"],
        [f"import paddle\n{NET}", "    def size(self):\n        return 1\n", "Net().size()\n"],
        [f"{HEAD}paddle.save(x, 'f')\n", "print(paddle.load('f'))\n"],
        [
            "import paddle.fluid as fluid\nw = fluid.layers.create_parameter([1], 'float32')\n",
            "fluid.Executor(fluid.CPUPlace()).run(fluid.default_startup_program())\n",
        ],
        [
            "import unittest, paddle\n",
            "class T(unittest.TestCase):\n    def test(self):\n        paddle.ones([1])\n",
            "unittest.main()\n",
        ],
    ],
)
def test_blocks_with_prose_between_are_joined(blocks, wrap):
    assert sources("下面是：\n".join(map(wrap, blocks))) == ["".join(blocks)]


def test_indented_blocks_are_not_taken_for_the_body_of_the_one_before():
    first, second = f"import paddle\n{NET}", "Net()(paddle.ones([1]))\n"
    report = f"{indent(first, '    ')}\nand the call\n\n{indent(second, '    ')}"
    assert sources(report) == [first + second]


def test_a_line_is_repeated_when_the_report_says_so():
    report = f"{fenced(SCRIPT)}再调用一次就报错：\n{fenced('y.backward()')}"
    assert sources(report) == [f"{SCRIPT}y.backward()\n"]


@pytest.mark.parametrize("wrap", [str, fenced])
@pytest.mark.parametrize(
    ("lead", "code", "sequel"),
    [
        ("If I change it to", "y = paddle.exp(x)", "it works."),
        ("I also tried this instead:", "y = paddle.exp(x)\ny.backward()", ""),
        ("把第三行换成：", "y = paddle.exp(x)", "就不报错了"),
        ("加上这一句就正常了：", "x.stop_gradient = False", ""),
        ("My workaround:", "x.stop_gradient = False", ""),
        ("KeyError: 1\n改为下面这样也报错：", "y = paddle.exp(x)", ""),
        ("That crashes, and so does replacing it with", "y = paddle.exp(x)", "KeyError: 1"),
    ],
)
def test_a_change_that_is_offered_is_not_appended(wrap, lead, code, sequel):
    assert sources(f"{wrap(SCRIPT)}{lead}\n{wrap(code)}\n{sequel}") == [SCRIPT]


def test_a_changed_method_does_not_join_the_last_suite():
    method = "    def forward(self, x):\n        return x"
    assert sources(f"{fenced(GUARDED)}改成：\n{fenced(method)}") == [GUARDED]


@pytest.mark.parametrize(
    ("first", "lead", "rest"),
    [
        (HEAD, "If I now call this, it fails:", ["x.backward()\n"]),
        (HEAD, "转换成整数：", ["x.cast('int32')\n"]),
        (HEAD, "Change the type:", ["n = x.cast('int32')\n", "n.exp()\n"]),
        (f"import paddle\n{NET}", "换成全一的输入：", ["Net()(paddle.ones([1]))\n"]),
    ],
)
def test_a_further_step_is_no_change(first, lead, rest):
    report = f"{fenced(first)}{lead}\n" + "and\n".join(map(fenced, rest))
    assert sources(report) == [first + "".join(rest)]


def test_a_whole_changed_script_is_a_variant():
    other = SCRIPT.replace("tanh", "exp")
    assert sources(f"{fenced(SCRIPT)}改成这样就正常：\n{fenced(other)}") == [SCRIPT, other]


def test_a_step_may_follow_its_words_on_one_line():
    report = "首先import paddle\n然后运行 x = paddle.ones([2])\n最后：x.exp()"
    assert sources(report) == [f"{HEAD}x.exp()\n"]


def test_pytorchs_snippet_gets_none_of_paddles_imports():
    other = "t = torch.ones(2)\nnn.Tanh()(t)"
    assert sources(f"{fenced(other)}Paddle:\n{fenced(SCRIPT)}") == [SCRIPT]


def test_a_definition_may_follow_its_use():
    report = f"{fenced(HEAD + 'Net()(x)')}其中：\n{fenced(NET)}"
    assert sources(report) == [f"import paddle\n{NET}{HEAD}Net()(x)\n"]


def test_independent_snippets_become_variants_and_borrow_only_what_they_need():
    first = f"import torch\nimport paddle\n{NET}x = paddle.ones([1])\nNet()(x)\n"
    second = "x = paddle.zeros([3])\nNet()(x)\n"
    report = f"1. 出错\n{fenced(first)}2. 结果为零\n{fenced(second)}"
    assert sources(report) == [first, f"import paddle\n{NET}{second}"]


def test_unfenced_scripts_under_headings_become_variants():
    other = "import paddle\npaddle.enable_static()\nx = paddle.zeros([3])\n"
    assert sources(f"## 动态图\n\n{SCRIPT}\n## 静态图\n\n{other}") == [SCRIPT, other]


def test_a_shorter_copy_of_a_script_is_a_variant():
    assert sources(f"{fenced(SCRIPT)}This passes:\n{fenced(HEAD)}") == [SCRIPT, HEAD]


@pytest.mark.parametrize(
    ("code", "added"),
    [
        ("paddle.to_tensor(np.ones(1))", ["import numpy as np", "import paddle"]),
        (
            "F.relu(nn.Linear(1, 1).bias)",
            ["import paddle.nn as nn", "import paddle.nn.functional as F"],
        ),
        ("Linear(1, 1)(paddle.ones([1]))", ["import paddle", "from paddle.nn import Linear"]),
        (
            "with fluid.dygraph.guard():\n    nn.Conv2D(1, 1, 1)",
            ["import paddle.fluid as fluid", "from paddle.fluid.dygraph import nn"],
        ),
        (
            "a = to_variable(1)\nLinear(1, 1)(a)",
            [f"from paddle.fluid.dygraph import {name}" for name in ("Linear", "to_variable")],
        ),
        ("paddle.fluid.layers.ones([1], 'int32')", ["import paddle", "import paddle.fluid"]),
        ("for i in xrange(2):\n    paddle.ones([i])", ["import paddle", "xrange = range"]),
        ("DataLoader([1])", ["from paddle.io import DataLoader"]),
        ("from paddle import *\nones([1])", []),
        ("import paddle.fluid.core", []),
    ],
)
def test_the_usual_imports_are_added(code, added):
    (program,) = extract_programs(fenced(code))
    assert list(program.added) == added
    assert program.source.endswith(f"{code}\n")


def test_added_imports_come_after_those_from_the_future():
    future = "from __future__ import division\n"
    assert sources(f"{future}paddle.ones([1])") == [f"{future}import paddle\npaddle.ones([1])\n"]
