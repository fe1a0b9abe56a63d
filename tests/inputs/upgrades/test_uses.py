"""Which of Paddle's names a file uses, as read from its source."""

import ast

import pytest

from paddle_matrix.inputs.upgrades.uses import uses_in


def uses(text):
    return uses_in(ast.parse(text)).uses


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("import paddle.fluid as f\nf.layers.fc", {"paddle.fluid", "paddle.fluid.layers.fc"}),
        ("from paddle import nn as n\nn.Gone()", {"paddle.nn", "paddle.nn.Gone"}),
        ("import paddle\nL = paddle.nn\nL.Gone", {"paddle.nn", "paddle.nn.Gone"}),
        ("from paddle.fluid import *", {"paddle.fluid"}),
        ("import paddle\ndef f(paddle):\n    paddle.gone", set()),
        ("import paddle as p\np = other()\np.gone", set()),
        ("from .paddle import gone\nimport paddlenlp\npaddlenlp.gone", set()),
        ("from __future__ import annotations\nimport paddle\nx: paddle.Gone", set()),
    ],
)
def test_names_are_followed_through_aliases(text, names):
    assert {use.name for use in uses(text)} == names


@pytest.mark.parametrize(
    ("text", "is_guarded"),
    [
        ("paddle.gone", False),
        ("try:\n    paddle.gone\nexcept AttributeError:\n    pass", True),
        ("try:\n    paddle.gone\nexcept KeyError:\n    pass", False),
        ("try:\n    def f():\n        paddle.gone\nexcept Exception:\n    pass", False),
        ("if paddle.__version__ < '2':\n    paddle.gone", True),
        ("old = hasattr(paddle, 'gone')\nif old:\n    paddle.gone", True),
        ("if training:\n    paddle.gone", False),
    ],
)
def test_a_use_behind_a_try_or_a_version_test_is_marked(text, is_guarded):
    (use,) = (each for each in uses(f"import paddle\n{text}") if each.name == "paddle.gone")
    assert use.is_guarded == is_guarded


def test_a_keyword_has_its_own_line():
    call, _ = uses("import paddle\npaddle.sum(x,\n    dim=2)")
    assert (call.line, call.keywords) == (2, (("dim", 2, 3),))
