"""Which calls go into what a script prints."""

import pytest

from paddle_matrix.inputs.bugs.judging.lineage import calls_behind
from paddle_matrix.scripts.source import name_of


@pytest.mark.parametrize(
    ("code", "wanted"),
    [
        ("x = paddle.to_tensor([1])\nprint(x.numpy())", [""]),
        ("y = paddle.abs(x)\nprint(y)\nprint(y.sum())", ["abs", "abs sum"]),
        ("y = paddle.abs(x)\ny = paddle.cos(x)\nprint(y)", ["cos"]),
        ("a, b = paddle.topk(x)\nprint(b)\nprint(x)", ["topk", ""]),
        ("print(x)\nx.exp().backward()\nprint(x.grad)", ["", "backward exp"]),
        ("print(\n    paddle.abs(x),\n)", ["abs"] * 3),
        ("print(", []),
    ],
)
def test_each_printed_line_has_the_calls_behind_it(code, wanted):
    found = calls_behind(code).values()
    assert [" ".join(sorted(name_of(call.func) for call in calls)) for calls in found] == wanted
