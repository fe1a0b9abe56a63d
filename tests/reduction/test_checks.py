"""What stays with a check that has no control."""

import ast
import textwrap

import pytest

from paddle_matrix.reduction.checks import Influences, check_around
from paddle_matrix.reduction.drafts import Draft
from paddle_matrix.reduction.nodes import statements, tag
from paddle_matrix.reduction.pins import tags_in
from paddle_matrix.reduction.probing import with_all_probes
from paddle_matrix.reduction.rendering import Source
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
    deciding = influences.deciding(check_around(Source(tree, text).statements_around(len(lines))))
    kept = influences.calls_leading_to(deciding, everywhere=False).union(map(tag, deciding))
    found = [lines[each.lineno - 1] for each in statements(tree) if tags_in([each]) & kept]
    assert found == [line for line in lines if line.endswith("# stays")]
