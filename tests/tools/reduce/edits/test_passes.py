"""Each pass, on code that needs no Paddle."""

import pytest

from paddle_matrix.tools.reduce.edits.drafts import Context, Draft
from paddle_matrix.tools.reduce.edits.passes import constants, deletion, variables
from paddle_matrix.tools.reduce.edits.passes.expressions import (
    bypass_operations,
    drop_arguments,
    shrink_numbers,
)
from paddle_matrix.tools.reduce.edits.passes.inlining import inline_classes, inline_functions
from paddle_matrix.tools.reduce.edits.passes.variables import restore_names
from tests.support.reducing import normal, results, tree_of


def test_what_never_ran_goes_at_once():
    code = '''
        """A docstring."""
        import os
        def unused():
            return os.sep
        if len("a"):
            x = 0
        else:
            x = 1
        1 / x
        print("never")
    '''
    first, *_ = results(deletion.drop_what_never_ran, code, run=True)
    assert first == normal("if len('a'):\n    x = 0\n1 / x")


def test_statements_are_deleted_in_long_runs_first_and_from_the_end():
    found = results(deletion.delete_statements, "print(1)\nprint(2)\nprint(3)\nprint(4)")
    assert found[:4] == [
        "",
        "print(1)\nprint(2)",
        "print(3)\nprint(4)",
        "print(1)\nprint(2)\nprint(3)",
    ]


def test_no_candidate_reads_a_name_that_is_gone():
    assert results(deletion.delete_statements, "x = 1\nprint(x)") == ["", ""]


def test_one_imported_name_is_deleted():
    code = "from os import sep, path\nprint(sep)"
    assert results(deletion.delete_imported_names, code) == ["from os import sep\nprint(sep)"]


ARRAYS = """
    import numpy as np
    def prepare(n):
        return np.arange(n).reshape(2, 3).astype({dtype!r})
    x = prepare(6)
    1 / 0 * x
"""


def test_floats_become_ones_and_what_made_them_goes():
    first, *_ = results(constants.replace_by_constants, ARRAYS.format(dtype="float32"), run=True)
    assert first == normal("import numpy as np\nx = np.ones([2, 3], 'float32')\n1 / 0 * x")


def test_a_few_integers_are_kept_as_they_are():
    found = results(constants.replace_by_constants, ARRAYS.format(dtype="int64"), run=True)
    assert "x = np.array([[0, 1, 2], [3, 4, 5]], 'int64')" in found[1]


def test_floats_can_be_varied():
    code = ARRAYS.format(dtype="float32")
    first, second, *_ = results(constants.replace_by_varied_constants, code, run=True)
    assert "x = np.linspace(-1, 1, 6, dtype='float32').reshape(2, 3)" in first
    assert "x = np.array([[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]], 'float32')" in second


def test_a_computed_reference_is_not_written_out():
    code = "import math\nbase = 5\nexpected = math.log(base)\n1 / 0 * expected"
    assert results(constants.replace_by_constants, code, run=True) == []


def test_a_loop_becomes_the_round_that_failed():
    code = "for n in reversed(range(4)):\n    1 / n"
    assert "n = 0\n1 / n" in results(constants.replace_by_constants, code, run=True)


def test_arguments_are_written_out_and_their_parser_goes():
    code = """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--size", default=0)
        args = parser.parse_args([])
        1 / args.size
    """
    assert results(constants.replace_inputs, code, run=True) == ["1 / 0"]


def test_a_file_is_written_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.json").write_text('{"n": 0}')
    code = "import json\nwith open('a.json') as f:\n    c = json.load(f)\n1 / c['n']"
    found = results(constants.replace_inputs, code, run=True, files=frozenset(["a.json"]))
    assert found == ["c = {'n': 0}\n1 / c['n']"]


def test_a_long_array_is_written_out_only_to_be_rid_of_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("0.125\n" * 99)
    code = "import numpy as np\nrows = []\nfor line in open('a.txt').read().split():\n"
    code += "    rows.append(float(line))\nx = np.array(rows)\n1 / 0 * x"
    each = constants.replace_by_recorded_values
    first, *_ = results(each, code, run=True, files=frozenset(["a.txt"]))
    assert (first.count("0.125"), "a.txt" in first) == (99, False)
    assert results(each, code, run=True) == []


def test_an_operation_is_bypassed_by_a_value_of_its_kind():
    code = "import numpy as np\nx = np.ones(2)\nn = 2\ny = np.clip(x, 0, n)"
    assert results(bypass_operations, code, run=True) == [
        "import numpy as np\nx = np.ones(2)\ny = x"
    ]


@pytest.mark.parametrize(
    ("each", "code", "wanted"),
    [
        (deletion.unwrap_branches, "if a:\n    f()\nelse:\n    g()", ["f()", "g()"]),
        (deletion.unwrap_statements, "try:\n    f()\nexcept E:\n    g()", ["f()"]),
        (deletion.unwrap_statements, "y = f(x)", ["f(x)"]),
        (deletion.unwrap_statements, "log.info('%s %s', n, f(x))", ["f(x)"]),
        (variables.inline_constants, "frozen = True\nif frozen:\n    f()", []),
        (deletion.unwrap_loops, "for i in range(9):\n    f()", ["f()"]),
        (deletion.unwrap_loops, "for i in range(3, 9):\n    f(i)", ["i = 3\nf(i)"]),
        (deletion.unwrap_loops, "while a:\n    f()\n    break", []),
        (deletion.unwrap_with_blocks, "with a():\n    f()", ["f()"]),
        (drop_arguments, "f(a, b, c=1)", ["f(a, b)", "f(a, c=1)"]),
        (drop_arguments, "Sequential(a, b)", ["Sequential(a)", "Sequential(b)"]),
        (drop_arguments, "x = {'a': a, 'b': b}", ["x = {'b': b}", "x = {'a': a}"]),
        (drop_arguments, "ones([2], 'int64')", []),
        (drop_arguments, "assert a, 'why'", ["assert a"]),
        (shrink_numbers, "f(4, [4, 2], -4, 4.0)", ["f(2, [2, 2], -4, 4.0)"]),
        (shrink_numbers, "f(3, array([7, 3, 9]))", ["f(2, array([7, 3]))"]),
        (variables.split_assignments, "a, b = f(), g()", ["a = f()\nb = g()"]),
        (variables.inline_constants, "n = 4\nf(n, n)", ["f(4, 4)"]),
        (variables.inline_constants, "c = {'one': 1, 'other': 20000}\nf(c['one'])", ["f(1)"]),
        (variables.inline_constants, "n = 4\nif a:\n    n = 5\nf(n)", []),
        (variables.inline_constants, "n = 4\nn += 1", []),
        (variables.inline_variables, "x = f()\nx = g(x)\nh(x, x)", ["x = g(f())\nh(x, x)"]),
        (variables.inline_variables, f"x = {'f' * 90}()\ng(x)", []),
        (variables.inline_variables, "x = f()\nfor a in b:\n    g(x)", []),
        (variables.inline_variables, "x = f()\ng(lambda: x)", []),
        (variables.inline_variables, "x = f()\ng([a for a in x])", ["g([a for a in f()])"]),
        (variables.inline_variables, "while a:\n    x = f()\n    g(x)", ["while a:\n    g(f())"]),
    ],
)
def test_small_edits(each, code, wanted):
    assert results(each, code) == wanted


def test_a_function_is_inlined_with_its_defaults_and_the_callers_names():
    code = """
        def scale(values, by=2, unused=None):
            scaled = values * by
            return scaled + 1
        x = read()
        print(scale(x))
    """
    assert results(inline_functions, code)[0] == "x = read()\nscaled = x * 2\nprint(scaled + 1)"


def test_an_inlined_function_can_avoid_the_callers_names():
    code = "def f(a):\n    x = g(a)\n    return x\nx = h()\nprint(f(1), x)"
    assert results(inline_functions, code)[1] == "x = h()\nx_2 = g(1)\nprint(x_2, x)"


@pytest.mark.parametrize(
    "code",
    [
        "def f():\n    yield 1\nprint(f())",
        "def f(a):\n    if a:\n        return 1\n    return 2\nprint(f(b))",
        "def f(*a):\n    return a\nprint(f(1))",
        "def f():\n    return g()\nprint(f(), f)",
        "def f():\n    return f()",
    ],
)
def test_other_functions_are_left(code):
    assert results(inline_functions, code) == []


NET = """
    class Net(Layer):
        def __init__(self, width):
            super().__init__()
            self.width = width
            self.head = Linear(width)
        def forward(self, x):
            return self.head(x, self.width)
    net = Net(3)
"""


def test_a_layer_becomes_variables_and_a_function():
    assert results(inline_classes, NET + "    net(data)") == [
        normal("""
            def forward(x):
                return head(x, width)
            width = 3
            head = Linear(width)
            forward(data)
        """)
    ]


def test_an_instance_of_the_base_stays_for_its_methods():
    found, attached = results(inline_classes, NET + "    net(data)\n    net.eval()")
    assert found.startswith("net = Layer()\n")
    assert found.endswith("head = Linear(width)\nforward(data)\nnet.eval()")
    assert attached.endswith("net.head = head\nforward(data)\nnet.eval()")


def test_a_class_with_two_instances_is_left():
    assert results(inline_classes, NET + "    net(Net(4))") == []


def test_a_numbered_name_is_restored_if_it_is_free_and_not_the_authors():
    draft = Draft(tree_of("x, x_2, loss_2, conv_1 = f()\ng(x, x_2, loss_2, conv_1)"))
    edits = restore_names(draft, Context(original_names=frozenset({"x", "loss", "conv_1"})))
    assert [after.text for edit in edits for after in draft.after(edit)] == [
        normal("x, x_2, loss, conv_1 = f()\ng(x, x_2, loss, conv_1)")
    ]
