"""What the judge refuses although the symptom shows."""

from types import SimpleNamespace

import pytest

from paddle_matrix.tools.reduce.edits.drafts import Draft
from paddle_matrix.tools.reduce.edits.probing import ProbedValue, Recording
from paddle_matrix.tools.reduce.search.judge import Judge, RequiredValues
from paddle_matrix.vocabulary import Outcome
from tests.support.reducing import tree_of

DRAFT = Draft(tree_of("check(value)"))
TAG = min(DRAFT.tags)
ONE = frozenset({TAG})
REACHED = Recording(reached=ONE)


def valued(checksum):
    return Recording(values={TAG: ProbedValue(kind="other", checksum=checksum)})


def trial(outcome="error", message="no"):
    failure = SimpleNamespace(message=message)
    return SimpleNamespace(cell=SimpleNamespace(outcome=Outcome(outcome), failure=failure))


@pytest.fixture
def accepts(monkeypatch):
    def accepts(marks=None, seed=1, seen=None, hidden=False, draft=DRAFT, **conditions):
        usual = {"recording": Recording(), "makers": set(), "subject": trial, "control": trial}
        runs = SimpleNamespace(**usual | (seen or {}))
        monkeypatch.setattr(Judge, "probed_runs", lambda *_: runs)
        subject = SimpleNamespace(environment=SimpleNamespace(secrets=SimpleNamespace(mask=hidden)))
        symptom = SimpleNamespace(shows_in=lambda *_: True)
        judge = Judge(None, None, subject, symptom, **conditions)
        return judge.accepts(draft.marked(**marks or {}), seed)

    return accepts


@pytest.mark.parametrize(
    ("conditions", "met_by", "broken_by"),
    [
        ({"marks": {"kept": ONE}, "reached": ONE}, {"recording": REACHED}, {}),
        ({"marks": {"commented": ONE}, "reached": ONE}, {"recording": REACHED}, {}),
        ({"marks": {"commented": ONE}, "reached": set()}, {}, {"recording": REACHED}),
        ({"marks": {"causes": ONE}}, {"makers": ONE}, {}),
        (
            {"required": RequiredValues({TAG: 7})},
            {"recording": valued(7)},
            {"recording": valued(8)},
        ),
        ({"required": RequiredValues({}, "no")}, {}, {"subject": lambda: trial(message="other")}),
        ({"control": "3.3.1"}, {"control": lambda: trial("pass")}, {}),
    ],
    ids=["kept", "pinned", "pinned-and-idle", "cause", "value", "message", "control"],
)
def test_each_condition_decides(accepts, conditions, met_by, broken_by):
    assert [accepts(seen=seen, **conditions) for seen in (met_by, broken_by)] == [True, False]


def test_values_are_held_to_the_originals_only_under_its_seed(accepts):
    assert accepts(seed=2, seen={"recording": valued(8)}, required=RequiredValues({TAG: 7}))


@pytest.mark.parametrize("hidden", [False, True])
def test_a_hidden_values_placeholder_does_not_become_a_constant(accepts, hidden):
    assert accepts(draft=Draft(tree_of("check('<hidden>')")), hidden=hidden) != hidden
