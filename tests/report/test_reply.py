import re

import pytest

from paddle_matrix.logs.hints import rules
from paddle_matrix.report import reply
from paddle_matrix.results.bug_reports import Explanation, PastedReport, Versions
from paddle_matrix.results.failure import Failure
from paddle_matrix.results.model import ScriptInfo
from tests.support.records import cell, overview_of

THEIRS = Failure(exception="EnforceNotMet", location="batch_norm_op.cc:445")
OTHER = Failure(exception="EnforceNotMet", location="conv_op.cc:90")


@pytest.fixture
def answer(tmp_path):
    def answer(*cells, failure=THEIRS, language="en"):
        said = Explanation(failure=failure, environment=Versions(paddle="1.7.1", python="3.6.9"))
        script = ScriptInfo(scenario="bug", pasted=PastedReport(said=said))
        return reply.render(overview_of(tmp_path, *cells, scripts=[script]), language)

    return answer


def test_reproduced_and_fixed(answer):
    drifted = Failure(
        exception="RuntimeError", location="batch_norm_op.cc:468", message="No Output"
    )
    text = answer(
        cell("1.5.2", "not-run"), cell("2.1.3", "error", failure=drifted), cell("2.2.0", "pass")
    )
    assert text.startswith("**Reproduced.** The same failure occurs on 2.1.3 (CPU).")
    for words in (
        "fixed in 2.2.0",
        "Your release, 1.7.1, was not run",
        "1.5.2 (CPU): could not be run",
    ):
        assert words in text


def test_another_failure_is_not_theirs_and_its_fix_is_not_their_fix(answer):
    text = answer(cell("1.7.1", "error", failure=OTHER), cell("1.7.2", "pass"))
    assert text.startswith("**Not reproduced.**")
    assert "fails in another way on 1.7.1" in text
    assert "is fixed" not in text


def test_a_message_that_was_pasted_only_in_part_still_matches(answer):
    start = "run(): incompatible function arguments."
    whole = Failure(exception="TypeError", message=f"{start} These types are supported: int")
    pasted = Failure(exception="TypeError", message=start)
    assert answer(cell("1.7.1", "error", failure=whole), failure=pasted).startswith("**Reproduced")


def test_nothing_is_claimed_without_a_run_or_without_a_log(answer):
    assert answer(cell("1.7.1", "not-run")).startswith("**Not checked.**")
    assert "no error to compare" in answer(cell("1.7.1", "error", failure=OTHER), failure=Failure())


def test_chinese(answer):
    text = answer(cell("1.7.1", "error", failure=THEIRS), cell("1.7.2", "pass"), language="zh")
    assert text.startswith("**已复现。**")
    assert "已在 1.7.2 修复" in text


def test_each_language_has_every_phrase_and_hint():
    english, chinese = reply.phrases()["en"], dict(reply.phrases()["zh"])
    assert set(chinese.pop("hints")) == {rule["id"] for rule in rules()}

    def slots(phrases):
        return {key: sorted(re.findall(r"\{\w+\}", text)) for key, text in phrases.items()}

    assert slots(chinese) == slots(english)


def test_it_says_which_python_and_numpy_were_not_tried(answer):
    text = answer(cell("1.7.1", "pass", own={"python": "3.7", "numpy": "1.18.1"}))
    assert "Your Python, 3.6, was not run." in text
    assert "No NumPy other than 1.18.1 was tried." in text
    text = answer(cell("1.7.1", "error", failure=THEIRS, own={"python": "3.6", "numpy": "1.18.1"}))
    assert "Python" not in text
    assert "NumPy" not in text
