"""Which edits are sure to leave what a script computes as it is."""

import pytest

from paddle_matrix.tools.reduce.edits.drafts import Context, Draft
from paddle_matrix.tools.reduce.edits.passes.deletion import unwrap_branches, unwrap_statements
from paddle_matrix.tools.reduce.edits.passes.inlining import inline_classes, inline_functions
from paddle_matrix.tools.reduce.edits.passes.variables import (
    inline_constants,
    inline_variables,
    split_assignments,
)
from tests.support.reducing import tree_of

NET = "class Net(Layer):\n    def __init__(self):\n        self.drop = Dropout()\nnet = Net()\n"
CONFIG = "state = {'moved': False, 'steps': 3}\n"


@pytest.mark.parametrize(
    ("each", "code", "wanted"),
    [
        (inline_variables, "before = w.copy()\ncheck(before, w)", [True]),
        (inline_variables, "before = w.copy()\ntrain()\ncheck(before, w)", [False]),
        (inline_variables, "before = w.copy()\ncheck(train(), before)", [False]),
        (inline_variables, "loss = train()\ncheck(verbose and loss)", [False]),
        (inline_variables, "y = f()\nwith no_grad():\n    g(y)", [False]),
        (inline_constants, "before = loss\ntrain()\ncheck(before, loss)", [True]),
        (inline_constants, "before = loss\nloss = train()\ncheck(before, loss)", [False]),
        (inline_constants, "def f():\n    global w\n    w = g()\nold = w\nf()\nh(old)", [False]),
        (inline_constants, "for w in a:\n    b and check(old, w)\n    old = w", [False]),
        (inline_constants, "size = (2, 3)\nf(size)", [True]),
        (inline_constants, "seen = []\nwatch(seen)\ncheck(seen)", [False]),
        (inline_constants, CONFIG + "check(state['moved'])", [True]),
        (inline_constants, CONFIG + "watch(state)\ncheck(state['moved'])", [False]),
        (unwrap_statements, "y = norm(x)\nf(x)", [True]),
        (unwrap_statements, "x = norm(x)\nf(x)", [False]),
        (unwrap_branches, "if __name__ == '__main__':\n    f()", [True, False]),
        (unwrap_branches, "if frozen:\n    f()", [False, False]),
        (split_assignments, "old, new = new, step()", [True]),
        (split_assignments, "new, old = step(), new", [False]),
        # First with the author's names, and then with names that are not in use.
        (inline_functions, "def f():\n    w = g()\n    h(w)\nf()", [True, True]),
        (inline_functions, "def f():\n    w = g()\nw = g()\nf()\ncheck(w)", [False, True]),
        (inline_functions, "def f():\n    global w\n    w = g()\nf()\ncheck(w)", [False, False]),
        (inline_functions, "def f():\n    train()\ncheck(w.copy(), f())", [False, False]),
        (inline_functions, "def f():\n    train()\nwhile f():\n    pass", [False, False]),
        (inline_functions, "def f():\n    h(w)\ndef main(w):\n    f()", [False, False]),
        (inline_classes, NET + "net.drop(x)", [True]),
        (inline_classes, NET + "net.eval()\nnet.drop(x)", [False, True]),
        (inline_classes, NET + "net.register_forward_pre_hook(f)", [False, False]),
    ],
)
def test_an_edit_only_moves_code_if_no_bug_could_hide_the_difference(each, code, wanted):
    assert [edit.only_moves for edit in each(Draft(tree_of(code)), Context())] == wanted
