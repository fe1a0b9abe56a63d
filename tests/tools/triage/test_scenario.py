"""A saved scenario runs in a project's usual matrix, and notices a fix."""

from pathlib import Path

import pytest

from paddle_matrix import api
from tests.support.reports import CODE, FAILS, MESSAGE, during, failing
from tests.support.stand_in import Passes

SAVED = Path("scenarios/bug")


@pytest.fixture
def weekly(product, stand_in):
    """Runs the matrix, which has none of the bug's releases. Gives who ran, and who surprised."""
    product.write("matrix.yaml", "paddle: 1.7.2\ndevices: cpu")

    def weekly(behaviour):
        stand_in.behaviour = behaviour
        cells = api.run(options=api.Options(fresh=True, out=Path("weekly"))).cells
        return sorted({c.paddle for c in cells if c.has_result}), [
            c.paddle for c in cells if c.unexpected
        ]

    return weekly


def test_a_fix_of_a_failure_is_noticed(triage, weekly):
    found = triage(f'# It "fails" \\ 坏了\npaddle 3.3.1\n{FAILS}', during("3.3.0"), save=SAVED)
    text = found.scenario.read_text("utf-8")
    assert ('# title = "It \\"fails\\" \\\\ 坏了"' in text, 'paddle = "3.3.0,>=3.3.1"' in text) == (
        True,
        True,
    )
    assert weekly(during("3.3.0")) == (["3.2.2", "3.3.0", "3.3.1"], [])
    assert weekly(during("3.3.0", "3.3.0"))[1] == ["3.3.1"]


def test_a_fix_of_a_value_that_is_wrong_everywhere_is_noticed(triage, weekly):
    text = f"paddle 3.3.1\n{CODE}It gives 0 but should give 2."
    triage(text, lambda _: Passes("sum 0.0\n"), paddle="3.3", save=SAVED)
    assert weekly(lambda _: Passes("sum 0.0\n")) == (["3.3.1"], [])
    assert weekly(lambda _: Passes("sum 2.0\n"))[1] == ["3.3.1"]


@pytest.mark.parametrize(("total", "answer"), [("0.0", "reproduced"), ("2.0", "not-reproduced")])
def test_the_weekly_report_knows_the_wrong_value_for_the_bug(triage, weekly, total, answer):
    text = f"paddle 3.3.1\n{CODE}It gives 0 but should give 2."
    triage(text, lambda _: Passes("sum 0.0\n"), paddle="3.3", save=SAVED)
    weekly(lambda _: Passes(f"sum {total}\n"))
    assert [each.answer for each in api.read_results(Path("weekly")).reproductions] == [answer]


def test_it_takes_along_the_environment_that_the_bug_needs(triage, weekly):
    needs_both = failing(lambda s: s.versions["numpy"] >= "2.4" and "FLAGS_a" in s.variables)
    text = f"paddle 3.3.1, numpy 2.4.6\n`FLAGS_a=1 FLAGS_b=1 python a.py`\n{FAILS}"
    found = triage(text, needs_both, paddle="3.3.1", save=SAVED)
    assert "FLAGS_b" not in found.scenario.read_text("utf-8")
    assert weekly(needs_both) == (["3.3.1"], [])
    assert weekly(lambda _: True)[1] == ["3.3.1"]


def test_a_bounded_search_expects_nothing_of_later_releases(triage, weekly):
    triage(f"paddle 3.0.0\n{FAILS}", during("3", "3.1.1"), paddle="3.0.0,3.1.0", save=SAVED)
    assert weekly(during("3", "3.1.1")) == (["3.1.0"], [])


def test_a_strangers_header_is_not_saved(triage):
    header = '# /// script\n# [tool.paddle-matrix]\n# files = ["*"]\n# ///\nimport paddle'
    found = triage(
        FAILS.replace("import paddle", header), lambda _: MESSAGE, paddle="3.3.1", save=SAVED
    )
    assert "files" not in found.scenario.read_text("utf-8")


def test_nothing_is_saved_without_the_bug_and_nothing_is_replaced(triage, product, stand_in):
    assert triage(FAILS, lambda _: True, save=SAVED).scenario is None
    assert not SAVED.exists()
    product.write(SAVED / "repro.py", "mine")
    with pytest.raises(api.InputError, match="Name a new folder"):
        triage(FAILS, lambda _: MESSAGE, save=SAVED)
