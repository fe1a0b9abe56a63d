"""What an edit takes with it, and what it may not touch."""

import ast
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_matrix.tools.reduce.edits.checks import pinned_statements, tags_in
from paddle_matrix.tools.reduce.edits.drafts import Context, Draft, Edit, Marks
from paddle_matrix.tools.reduce.edits.passes import EVERY_PASS
from tests.support.product import ROOT
from tests.support.reducing import normal, results, tree_of


def without_last(code):
    draft = Draft(tree_of(code))
    (after,) = draft.after(Edit({draft.tree.body[-1]: ()}))
    return after.text


@pytest.mark.parametrize(
    ("code", "left"),
    [
        ("import a, b\nx = a.f()\nx = g(x)\nb.f()\nprint(x)", "import b\nb.f()"),
        ("out = net(1)\nprint(2)", "out = net(1)"),
        ("def f():\n    return g()\ndef g():\n    return f()\nf()", ""),
        ("rows = []\nfor n in r:\n    rows.append(n)\nprint(rows)", ""),
        (
            "rows = []\nfor n in r:\n    rows.append(n)\nprint(2)",
            "rows = []\nfor n in r:\n    rows.append(n)",
        ),
        ("import os\nos.environ['A'] = '1'\nprint(os.sep)", "import os\nos.environ['A'] = '1'"),
        ("with guard() as g:\n    f()\nprint(g)", "with guard() as g:\n    f()"),
        (
            "def f():\n    global n\n    n = 1\nf()\ng(n)\nprint(n)",
            "def f():\n    global n\n    n = 1\nf()\ng(n)",
        ),
    ],
)
def test_only_what_an_edit_leaves_unused_goes_with_it(code, left):
    assert without_last(code) == normal(left)


def pinned_in(code):
    text = textwrap.dedent(code)
    return [ast.unparse(s).partition("\n")[0] for s in pinned_statements(ast.parse(text), text)]


def test_a_comment_pins_its_own_statement_or_the_next():
    code = """
        a = f(1,  # keep
              2)
        b = "# keep"  # keep the sign
        for n in r:  # Keep: the loop matters
            c = 1
            # reduce: keep
            d = 2
    """
    assert pinned_in(code) == ["a = f(1, 2)", "for n in r:", "d = 2"]


def test_no_pass_changes_a_pinned_statement():
    tree = tree_of("n = 30\nx = f(n)\ny = g(h(x), 30, n, axis=1)\nprint(y, 30)")
    draft = Draft(tree, Marks(pinned=tags_in([tree.body[2]])))
    every = [*EVERY_PASS.usual, *EVERY_PASS.late]
    found = [text for each in every for text in results(each, draft)]
    assert found
    assert all("y = g(h(x), 30, n, axis=1)" in text for text in found)


SCRIPTS = sorted((ROOT / "scenarios").glob("*/repro.py"))


@given(st.sampled_from(SCRIPTS), st.sampled_from([*EVERY_PASS.usual, *EVERY_PASS.late]), st.data())
def test_an_edit_gives_lighter_python_and_leaves_its_draft_alone(path, each, data):
    draft = Draft(ast.parse(path.read_bytes()))
    before = ast.dump(draft.tree)
    edits = list(each(draft, Context()))
    for after in draft.after(data.draw(st.sampled_from(edits)), True) if edits else ():
        assert after.weight < draft.weight
        assert Draft(ast.parse(after.text)).bindings.undefined == set()
    assert ast.dump(draft.tree) == before
