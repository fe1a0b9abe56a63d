"""The other scripts that are tried for a report whose code cannot be run as it stands."""

import ast
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.reading.reports import read_report

ERROR = "\nValueError: The axis must lie within the rank of the input"
SCRIPTS = {
    "layer": """import paddle
class Net(paddle.nn.Layer):
    def __init__(self, width):
        super().__init__()
        self.first = paddle.nn.Linear(width,
                                      width)
        if width > 2:
            self.scale = 2
        else:
            self.scale = 1
    def forward(self, x):
        x = self.first(x)
        return x * self.scale
net = Net(3)
for step in range(2):
    loss = net(paddle.ones([1, 3])).sum()
    loss.backward()
    print(step, loss)
""",
    "main": """import paddle
def main():
    x = paddle.ones([2])
    paddle.seed(1)
    print(x)
if __name__ == "__main__":
    main()
""",
    "guard": """import paddle
x = paddle.ones([2])
with paddle.no_grad():
    y = x * 2
    try:
        z = y.sum(3)
        print(z)
    except TypeError:
        print("no")
""",
    "reader": """import paddle
def batches(count):
    rows = paddle.ones([count])
    def reader():
        yield rows
    return reader
print(list(batches(2)()))
""",
}


@pytest.fixture
def read(product):
    def read(text):
        return [each.report for each in read_report(product.write("a.md", text), product.folder)]

    return read


def trees(reports):
    return [ast.dump(ast.parse(report.code)) for report in reports]


@pytest.mark.parametrize("name", SCRIPTS)
@pytest.mark.parametrize("joint", ["\n", " "])
def test_lost_indentation_and_line_breaks_are_put_back(read, name, joint):
    flat = joint.join(line.strip() for line in SCRIPTS[name].split("\n"))
    reports = read(f"It fails:\n\n{flat}\n{ERROR}")
    assert ast.dump(ast.parse(SCRIPTS[name])) in trees(reports)
    assert all("layout" in report.guesses for report in reports)


def test_what_markdown_has_swallowed_comes_back(read):
    text = (
        "import paddle class A(paddle.nn.Layer): def init(self): super().init()\n\n"
        "x = A() # 建立 y = paddle.ones([1]) print(x, y)\n"
    )
    wanted = (
        "import paddle\nclass A(paddle.nn.Layer):\n def __init__(self):\n  super().__init__()\n"
        "x = A()\ny = paddle.ones([1])\nprint(x, y)"
    )
    assert ast.dump(ast.parse(wanted)) in trees(read(text + ERROR))


@pytest.mark.parametrize(
    ("text", "guess", "last_line"),
    [
        (
            "```\nimport paddle\npaddle.ones([1]).sum(3)\n```\nAlso\n```\nx = paddle.add(x,\n```",
            "aside",
            "paddle.ones([1]).sum(3)",
        ),
        (
            'Traceback (most recent call last):\n  File "a.py", line 9\n    paddle.eye(2).sum(3)',
            "traceback",
            "paddle.eye(2).sum(3)",
        ),
        ("ids 的 shape 是 (4, 2)，int32\n\n```\nids.sum(3)\n```", "inputs", "ids.sum(3)"),
    ],
)
def test_each_guess_is_named(read, text, guess, last_line):
    (report,) = read(text + ERROR)
    assert (report.guesses, report.code.split()[-1]) == ((guess,), last_line)


def test_an_input_is_made_as_it_is_described(read):
    (report,) = read(f"```\n# a: shape [2, 3], float64\npaddle.to_tensor(a).sum(3)\n```{ERROR}")
    assert 'a = np.ones([2, 3], dtype="float64")' in report.added


@pytest.mark.parametrize("words", ["", "ids has the shape [99999, 99999]"])
def test_an_input_of_no_shape_or_of_a_huge_one_is_not_made(read, words):
    with pytest.raises(InputError, match="never defines"):
        read(f"{words}\n```\nimport paddle\npaddle.sum(ids)\n```{ERROR}")


@pytest.mark.parametrize(
    ("error", "left_out"),
    [(ERROR, [(), ("paddle.fluid",)]), ("\nImportError: No module named 'paddle.fluid'", [()])],
)
def test_an_unused_import_of_paddles_is_tried_both_ways_unless_it_is_the_bug(read, error, left_out):
    reports = read(f"```\nimport paddle\nimport paddle.fluid as fluid\npaddle.eye(2)\n```{error}")
    assert [report.left_out for report in reports] == left_out


@pytest.mark.parametrize("imports", ["import paddle\nimport jax", "import paddle, jax"])
def test_a_framework_that_is_not_installed_is_left_out_by_a_guess(read, imports):
    code = f"{imports}\nx = jax.ones(2)\nprint(x)\nx = paddle.ones([2])\nprint(x)"
    plain, guess = read(f"```\n{code}\n```")
    kept = [line for line in guess.code.splitlines() if not line.startswith("#")]
    assert kept == ["import paddle", "x = paddle.ones([2])", "print(x)"]
    assert (plain.left_out, guess.left_out) == ((), ("jax",))


WORDS = [
    *["import paddle", "x = paddle.ones([1])", "def f(x):", "class A:", "def g(self):", "if x:"],
    *["else:", "try:", "except:", "return x", "@f", "f(x)", "for n in x:", "# no", "'''", "(", "y"],
    *["```", "y shape [2]", *"\n\n\n\n  "],
]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(WORDS), max_size=25).map(" ".join))
def test_any_text_gives_valid_scripts_or_a_refusal(read, text):
    reports = []
    with suppress(InputError):
        reports = read(text)
    assert all(compile(report.code, "repro.py", "exec") for report in reports)
