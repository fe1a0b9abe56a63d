"""What stays with a check that has no control."""

import ast
import textwrap

import pytest

from paddle_matrix.tools.reduce.edits.checks import check_around, tags_in
from paddle_matrix.tools.reduce.edits.drafts import Draft
from paddle_matrix.tools.reduce.edits.influences import Influences
from paddle_matrix.tools.reduce.edits.nodes import statements, tag
from paddle_matrix.tools.reduce.edits.probing import with_all_probes
from paddle_matrix.tools.reduce.edits.rendering import DraftSource
from tests.support.reducing import record

# The check is on the last line, and each line that has to stay is marked.
CASES = {
    "a call that did nothing": """
        w = np.ones(2)
        for _ in range(2):
            w.fill(3)
        other = np.ones(2)
        np.clip(w, 0, 1)  # stays
        got = w.copy()  # stays
        print(got)
        if got.max() > 1:  # stays
            raise ZeroDivisionError  # stays
    """,
    "a flag that was never set": """
        got = np.ones(2)  # stays
        for _ in range(2):
            print(got)
        ok = False  # stays
        if np.allclose(got, 2):  # stays
            ok = True  # stays
        1 / ok  # stays
    """,
    "a count from a function": """
        def count(values):
            n = 0  # stays
            if values.sum() > 5:  # stays
                n += 1  # stays
            return n  # stays
        total = count(np.ones(2))  # stays
        1 / total  # stays
    """,
    "a hook that was never called": """
        seen = {}  # stays
        def hook():
            seen["x"] = 1  # stays
        hooks = [hook]  # stays
        1 / len(seen)  # stays
    """,
    "training between two values": """
        w = np.ones(2)  # stays
        def train():
            print("training")
            np.add(w, 1)  # stays
        before = w.copy()  # stays
        for _ in range(2):  # stays
            train()  # stays
        1 / int((w != before).sum())  # stays
    """,
    "a branch that was not taken, and a call in a report": """
        w, learns = [0.0], False  # stays
        def step():
            return np.add(w, 1)  # stays
        print("rate", len(w))
        print("loss", step())  # stays
        if learns:
            print("learning")
            np.negative(w)  # stays
        1 / w[0]  # stays
    """,
    "a comparison ahead of the check": """
        w = np.ones(2)  # stays
        before = w  # stays
        for _ in range(2):  # stays
            np.add(w, 1)  # stays
        w = w * 1  # stays
        change = w - before  # stays
        1 / int(change.sum())  # stays
    """,
}


@pytest.mark.parametrize("case", CASES)
def test_what_decides_a_check_or_leads_up_to_it_stays(case):
    text = "import numpy as np" + textwrap.dedent(CASES[case]).rstrip()
    lines, tree = text.split("\n"), ast.parse(text)
    influences = Influences(Draft(tree), record(with_all_probes(tree)))
    deciding = influences.deciding(
        check_around(DraftSource(tree, text).statements_around(len(lines)))
    )
    kept = influences.effects_in(influences.shortly_before(deciding)).union(map(tag, deciding))
    found = [lines[each.lineno - 1] for each in statements(tree) if tags_in([each]) & kept]
    assert found == [line for line in lines if line.endswith("# stays")]


@pytest.mark.parametrize(
    ("code", "depends"),
    [
        ("got = np.mod(data, 2)", False),
        ("fresh = io.StringIO()\ngot = np.ones(2) * fresh.tell()", False),
        ("got = np.ones(2) * model.tell()", True),
        ("got = np.ones(2) * os.path.exists('saved')", True),
    ],
)
def test_earlier_training_matters_to_a_check_that_reads_what_it_could_alter(code, depends):
    start = "import io, os\nimport numpy as np\nmodel, data = io.StringIO(), np.zeros(2)\n"
    training = "for row in data:\n    model.write('')\n"
    tree = ast.parse(f"{start}{training}{code}\n1 / int(got.sum())")
    influences = Influences(Draft(tree), record(with_all_probes(tree)))
    deciding = influences.deciding(tree.body[-1:])
    assert influences.could_depend_on_more(deciding, influences.shortly_before(deciding)) == depends
