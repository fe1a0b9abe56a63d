"""What is read from a report, before anything runs."""

import ast

import pytest

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.reading.reports import read_report

CODE = "```python\nimport paddle\nx = paddle.ones([2])\nprint(x.sum())\n```\n"


@pytest.fixture
def read(product):
    def read(text):
        (script,) = read_report(product.write("issue.md", text.encode()), product.folder)
        return script.report

    return read


def values(report):
    return [
        (quote.role, quote.text)
        for quote in report.claim.quotes
        if quote.role and not quote.is_line
    ]


def lines(report):
    return [(quote.role, quote.text) for quote in report.claim.quotes if quote.is_line]


@pytest.mark.parametrize(
    "sentence",
    [
        "It returns 0.5, but it should be 2.0.",
        "I get `0.5` instead of `2.0`.",
        "The result is 0.5 while numpy gives 2.0",
        "输出是0.5，正确结果应为2.0。",
        "paddle 得到 0.5，而 torch 得到 2.0",
        "With Ubuntu 22.04 and 2 cores, paddle.sum(3) gives 0.5; I expected 2.0",
    ],
)
def test_values_in_a_sentence(read, sentence):
    assert values(read(CODE + sentence)) == [("got", "0.5"), ("expected", "2.0")]


@pytest.mark.parametrize(
    ("lead", "role"),
    [
        ("Output:", "got"),
        ("### Actual behavior", "got"),
        ("The output is not as expected:", "got"),
        ("结果与预期不符：", "got"),
        ("### Expected behavior", "expected"),
        ("**Expected output**", "expected"),
        ("PyTorch prints:", "expected"),
        ("2.5 上结果正常：", "expected"),
    ],
)
def test_the_words_above_a_block_give_its_role(read, lead, role):
    report = read(f"# It should be 2, as in NumPy\n{CODE}\n{lead}\n\n```\nsum [7. 8.]\n```")
    assert lines(report)[-1] == (role, "sum [7. 8.]")


def test_code_that_is_commented_out_is_no_heading_and_names_no_library(read):
    code = "import paddle\n\n# x = torch.ones(2)\n\nx = paddle.ones([2])\nprint(x)\n"
    output = "Tensor(shape=[2], dtype=float32, [1., 3.])"
    assert lines(read(f"It is odd.\n\n{code}# {output}")) == [("got", output)]


def test_a_workaround_of_several_lines_is_left_out(product):
    text = f"{CODE}Workaround:\n```python\nx = x.cast('int64')\nprint(x.sum())\n```"
    report = read_report(product.write("issue.md", text), product.folder)[0].report
    assert ("cast" in report.code, report.alternatives) == (False, (8,))


@pytest.mark.parametrize(
    ("code", "added"),
    [
        ("best = paddle.argmax(x)\nprint('done')", "print(best)"),
        ("paddle.argmax(x)", "print(paddle.argmax(x))"),
        ("x.backward()", ""),
        ("paddle.grad(x, x)", ""),
        ("best = paddle.argmax(x)\nprint(best)", ""),
    ],
)
def test_a_last_result_is_printed_so_that_garbage_in_it_shows(read, code, added):
    report = read(f"{CODE.replace('print(x.sum())', code)}ValueError: no")
    assert report.code.partition(code)[2].strip() == added


@pytest.mark.parametrize(
    "words",
    [
        "It is wrong, 3.3.1",
        "3.3.1, cpu",
        "Since 3.3.1 it warns",
        "NaN is lost (3.3.1)",
        "报错 版本3.3.1",
        "不对 (3.3.1)",
        "3.3.1 上不对",
        "3.3.1",
        "建议去掉。版本 3.3.1",
        "After upgrading to 3.3.1 it broke, was ok on 2.6.2",
    ],
)
def test_a_release_that_stands_alone_is_theirs(read, words):
    assert read(f"{words}\n{CODE}").said.environment.paddle == "3.3.1"


def test_a_session_shows_its_values_and_ties_each_to_its_line(read):
    report = read(">>> import paddle\n>>> x = paddle.ones([2])\n>>> x.sum().item()\n3.0\n")
    assert report.code.split("\n")[2] == "print(repr(x.sum().item()))"
    assert {(quote.text, quote.script_line) for quote in report.claim.quotes} == {("3.0", 3)}


@pytest.mark.parametrize(
    ("sentence", "symptom"),
    [
        ("最后一行报错", "error"),
        ("This raises an error, see the screenshot.", "error"),
        ("It causes a segmentation fault.", "crash"),
        ("It should not segfault.", "crash"),
        ("程序卡住不动", "hang"),
        ("It should raise an error, but it does not raise.", "no-error"),
        ("torch 会报错，paddle 没有报错", "no-error"),
        ("Earlier versions raised a ValueError here, as numpy does.", "no-error"),
        ("Older versions raised an error, and now it is odd.", None),
        ("There is no error, and the value is off.", None),
        ("The relative error is large.", None),
        ("axis=1 不会报错。（不符合预期）\naxis=0 会报错。（符合预期）", "no-error"),
        ("With axis 1 there is no error. With axis 0 it raises, as expected.", "no-error"),
        ("axis=1 不会报错。\naxis=0 会报错。（不符合预期）", "error"),
    ],
)
def test_a_failure_that_is_only_described(read, sentence, symptom):
    assert read(CODE + sentence).claim.symptom == symptom


@pytest.mark.parametrize(
    "header",
    [
        "bob · comment · 2026-01-02",
        "bob commented on Jan 2",
        "### @bob commented 3 days ago",
        "author:\tbob",
    ],
)
def test_a_commenters_error_code_and_release_are_not_the_reporters(read, header):
    comment = f"{header}\npaddle 2.6.2 on a GPU:\n{CODE.replace('sum', 'max')}ValueError: another"
    report = read(f"ann commented on Jan 1\n\n{CODE}It prints 5.\n\n{comment}")
    assert "max" not in report.code
    assert (report.said.failure.exception, report.claim.hardware) == (None, None)
    assert report.said.environment.paddle is None


def test_code_that_the_reporter_adds_in_a_comment_is_run(read):
    posts = [
        ("ann · description", "It fails."),
        ("bob · comment", "Code?"),
        ("ann · comment", CODE),
    ]
    text = "".join(f"{header} · 2026\n{body}\n" for header, body in posts)
    assert "x.sum()" in read(text).code


def test_another_librarys_error_is_not_the_claim(read):
    report = read(f"{CODE}PyTorch says:\n```\nRuntimeError: the sizes must match\n```")
    assert report.said.failure.exception is None


@pytest.mark.parametrize(
    ("words", "hardware"),
    [
        ("paddlepaddle-gpu 3.0.0", "gpu"),
        ("CUDA version: N/A", None),
        ("CPU和GPU上都这样", None),
        ("昇腾910B", "other-device"),
        ("python -m paddle.distributed.launch --gpus 0,1 a.py", "several-cards"),
        ("The inputs are small.", None),
        ("paddle.set_device('cpu')  # or 'gpu'", None),
        ("惰性计算可以减少显存开销", None),
    ],
)
def test_the_hardware_that_it_points_at(read, words, hardware):
    assert read(CODE + words).claim.hardware == hardware


@pytest.mark.parametrize(
    ("words", "packages", "variables"),
    [
        ("numpy==1.26.4, protobuf 3.20.2", {"numpy": "1.26.4", "protobuf": "3.20.2"}, {}),
        ("- NumPy version: 2.1", {"numpy": "2.1"}, {}),
        ("numpy: 3.0", {}, {}),
        ("sum differs from numpy (3.3.1)\npaddle 3.3.1", {}, {}),
        ("numpy (1.26.4)\npaddle 3.3.1", {"numpy": "1.26.4"}, {}),
        ("It works with numpy 1.26.4.", {}, {}),
        (
            "export FLAGS_a=1\nLD_PRELOAD=x.so FLAGS_b=true python a.py",
            {},
            {"FLAGS_a": "1", "FLAGS_b": "true"},
        ),
        ("With FLAGS_a=0 it works.", {}, {}),
        ("FLAGS_a=0 python a.py\nFLAGS_a=1 python a.py", {}, {}),
    ],
)
def test_packages_and_variables(read, words, packages, variables):
    setup = read(CODE + words).setup
    assert (dict(setup.packages), dict(setup.variables)) == (packages, variables)


def test_only_well_known_imports_are_supplied_and_unused_ones_are_dropped(read):
    imports = "import cv2, mytools, scipy\nimport numpyy\nfrom PIL import Image\n"
    report = read(f"```python\n{imports}import paddle\npaddle.to_tensor(cv2.a(Image, numpyy))\n```")
    assert (report.supplied, report.left_out) == (
        ("opencv-python-headless", "pillow"),
        ("mytools", "scipy"),
    )


@pytest.mark.parametrize(("line", "needs_it"), [("print(torch.ones(2))", True), ("", False)])
def test_code_that_uses_pytorch_gets_it(product, line, needs_it):
    text = CODE.replace("import paddle", f"import paddle, torch\n{line}")
    (script,) = read_report(product.write("issue.md", text), product.folder)
    assert (script.header.pytorch, script.header.dependencies) == (needs_it, ())
    assert line in script.code


@pytest.mark.parametrize("last", ["x[5]", "x.sum()", "x", "x @ x", "~x"])
@pytest.mark.parametrize("fence", ["", "```"])
def test_every_input_of_an_ipython_session_is_run(read, fence, last):
    inputs = ["import paddle\n", "x = paddle.ones([2])\n", "x.sum()\nOut[3]: 2.\n", last]
    session = "".join(f"In [{number}]: {text}\n" for number, text in enumerate(inputs, 1))
    error = f"{'-' * 40}\nValueError    Traceback (most recent call last)\nCell In[4], line 1\n"
    report = read(f"{fence}\n{session}{error}----> 1 {last}\n\nValueError: no\n{fence}")
    assert report.code.split()[-1] == last.split()[-1]
    assert len(ast.parse(report.code).body) == 4


@pytest.mark.parametrize(
    ("words", "warnings"), [("Why this warning?", ("The axis is ignored here",)), ("Odd.", ())]
)
def test_a_pasted_warning_is_a_claim_only_if_they_speak_of_one(read, words, warnings):
    log = "```\na.py:3: UserWarning: The axis is ignored here\n  warnings.warn(\n```"
    assert read(f"{words}\n{CODE}{log}").claim.warnings == warnings


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("def test_it():\n    paddle.ones([1])\n", "test_it()"),
        ("paddle.ones().prod()遇到空的就报错，我觉得不对。\n\n" + CODE, "print(x.sum())"),
        ("x = paddle.ones([1])\nprint('one \\\n   two', x)\n", "two', x)"),
        (f"<!-- Like this:\n{CODE.replace('sum', 'max')}-->\n{CODE}", "print(x.sum())"),
        (CODE + "I got an error instead when running:\n```python\nx[9]\n```", "print(repr(x[9]))"),
    ],
)
def test_ordinary_forms_are_not_refused_or_dropped(read, text, ending):
    assert read(text).code.rstrip().endswith(ending)


@pytest.mark.parametrize(
    ("words", "language"),
    [("### bug描述 Describe the Bug\nIt is wrong.", "en"), ("求和的结果不对，请看看。", "zh")],
)
def test_its_language(read, words, language):
    assert read(f"{words}\n{CODE}").language == language


def test_an_expression_that_is_too_deep_to_edit_is_refused(read):
    with pytest.raises(InputError, match="nested too deeply"):
        read(CODE.replace("print(x.sum())", "x + " * 600 + "x"))


def test_a_librarys_name_introduces_a_result_but_no_version(read):
    assert values(read(f"{CODE}paddle是3，torch是4")) == [("got", "3"), ("expected", "4")]
    assert values(read(f"{CODE}paddle是2.6，torch是2.1")) == []


def test_a_package_that_paddle_misses_for_them_is_left_out(read):
    report = read(f"{CODE}ModuleNotFoundError: No module named 'setuptools'")
    assert dict(report.setup.packages) == {"setuptools": "none"}


def test_a_line_of_paddles_source_is_no_result(read):
    assert (
        values(read(f"{CODE}输出显示经过：\n```\npaddle/phi/kernels/eigvals_kernel.cc:59\n```"))
        == []
    )


def test_dumping_core_is_a_crash_in_chinese_too(read):
    assert read(f"{CODE}这里会取不到值出core").claim.symptom == "crash"


@pytest.mark.parametrize(
    "said",
    [
        "```\npaddle: 3.0\nnumpy: nan\n```\nExpected:\n```\npaddle: nan\nnumpy: nan\n```",
        "```\npaddle 3.0\n```\nIt gives 0.25 too.",
        "It gives 0.25, but with 3.0 it gives 0.75.",
    ],
)
def test_a_value_that_looks_like_a_series_is_no_newer_release(read, said):
    assert read(f"Paddle version: 2.6.2\n{CODE}{said}").said.environment.paddle == "2.6.2"


def test_two_series_are_held_against_each_other(read):
    report = read(f"{CODE}Paddle 2.6 gives 0.25, but on 3.0 it gives 0.75.")
    assert report.said.environment.paddle == "3.0"
    assert [pair for pair in values(report) if pair[1] in ("0.25", "0.75")] == [
        ("expected", "0.25"),
        ("got", "0.75"),
    ]


def test_a_comment_gives_the_result_before_the_expected_one(read):
    report = read(CODE.replace("x.sum())", "x.sum())  # 3.0, expected nan"))
    assert values(report) == [("got", "3.0"), ("expected", "nan")]


def test_a_bare_array_under_a_statement_that_shows_nothing_is_no_complaint(read):
    code = CODE.replace("print(x.sum())", "out = x.cumsum()\n#[1.0 2.0]")
    assert read(code).claim.quotes == ()
    assert read(code.replace("out = x.cumsum()", "print(x.cumsum())")).claim.quotes


def test_a_link_is_no_value(read):
    assert read(f"{CODE}# 期待输出\n\n[参考链接](https://example.com/a)").claim.quotes == ()
