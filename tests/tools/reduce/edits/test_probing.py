"""Following the operands of a failing operation, on NumPy's arrays."""

import ast
import builtins
from dataclasses import replace
from unittest.mock import patch

import pytest

from paddle_matrix.guest.probe import PROBE, Probe
from paddle_matrix.tools.reduce.edits.drafts import Draft, Marks
from paddle_matrix.tools.reduce.edits.nodes import called_name, tag
from paddle_matrix.tools.reduce.edits.passes.expressions import drop_arguments
from paddle_matrix.tools.reduce.edits.probing import FailedOperation, with_operands_followed
from paddle_matrix.tools.reduce.edits.rendering import plainly
from tests.support.reducing import results, tree_of


def makers(code, aspect):
    """The code that gave the failing operation's first operand its shape or its dtype."""
    tree, lines = tree_of(f"import numpy as np\n{code}"), []
    probe = Probe(lambda _event, line: lines.append(line))
    with (
        patch.object(builtins, PROBE, probe, create=True),
        pytest.raises(ValueError, match="shape"),
    ):
        exec(plainly(with_operands_followed(tree)).text, {})
    operand = FailedOperation.parse(b"".join(lines)).operands[0]
    nodes = {tag(node): node for node in ast.walk(tree)}
    return [ast.unparse(nodes[number]) for number, _ in getattr(operand, aspect)]


ONES = "a = np.ones([2, 3])\n"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x = np.tanh(a.T * 2).copy()", ["a.T"]),
        ("def f(v):\n    return {'x': v.reshape(6)}\nx = f(a)['x']", ["v.reshape(6)"]),
        ("x = a.T\nx += np.ones([2])", ["a.T"]),
        ("x = a[np.array([1, 0])]", ["a[np.array([1, 0])]", "np.ones([2, 3])"]),
        ("for x in a.T:\n    pass", ["a.T"]),
        ("try:\n    a.reshape(5)\nexcept ValueError:\n    x = a.ravel()", ["a.ravel()"]),
    ],
    ids=["passed-on", "function", "in-place", "same-shape-by-chance", "loop", "caught"],
)
def test_a_shape_is_followed_to_what_made_it(code, expected):
    assert makers(f"{ONES}{code}\nx + np.ones([7])", "shape_from") == expected


def test_a_dtype_is_followed_past_changes_of_shape():
    code = f"{ONES}x = a.astype('int32').T[0]\nx + np.ones([7])"
    assert makers(code, "dtype_from") == ["a.astype('int32')"]


def test_a_cause_keeps_its_settings():
    draft = Draft(tree_of("import numpy as np\nnp.stack(np.eye(2), axis=1)"))
    causes = frozenset(tag(n) for n in ast.walk(draft.tree) if called_name(n) == "stack")
    marked = replace(draft, marks=Marks(causes=causes))
    assert {"axis=1" in text for text in results(drop_arguments, draft)} == {True, False}
    assert {"axis=1" in text for text in results(drop_arguments, marked)} == {True}
