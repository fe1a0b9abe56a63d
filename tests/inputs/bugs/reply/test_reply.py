import re
from typing import get_args

import pytest
from markdown_it import MarkdownIt

from paddle_matrix.inputs.bugs import reply
from paddle_matrix.inputs.bugs.reply.wording import phrases
from paddle_matrix.logs.explanation import rules
from paddle_matrix.results.bug_reports import ClaimKind, Doubt, Explanation, PastedReport, Versions
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.model import ScriptInfo
from tests.support.records import HOSTILE, cell, overview_of

THEIRS = Failure(exception="EnforceNotMet", location="batch_norm_op.cc:445")
OTHER = Failure(exception="EnforceNotMet", location="conv_op.cc:90")


@pytest.fixture
def answer(tmp_path):
    def answer(*cells, failure=THEIRS, language="en", **more):
        said = Explanation(failure=failure, environment=Versions(paddle="1.7.1", python="3.6.9"))
        pasted = PastedReport(said=said, language=language, **more)
        script = ScriptInfo(scenario="bug", path="/home/me/issues/bug.md", pasted=pasted)
        return reply.render(overview_of(tmp_path, *cells, scripts=[script]), "bug")

    return answer


def test_reproduced_and_fixed(answer):
    drifted = Failure(
        exception="RuntimeError", location="batch_norm_op.cc:468", message="No Output"
    )
    text = answer(
        cell("1.5.2", "not-run"), cell("2.1.3", "error", failure=drifted), cell("2.2.0", "pass")
    )
    assert text.startswith("**Reproduced.** It shows on 2.1.3. **It is fixed in 2.2.0.**\n")
    for words in ("Your release, 1.7.1, was not run", "1.5.2 could not be run", "Python 3.6"):
        assert words in text


def test_it_has_a_row_for_each_range_and_no_gpu_column_or_local_path(answer):
    failing = [cell(release, "error", failure=THEIRS) for release in ("1.7.0", "1.7.1", "1.7.2")]
    text = answer(*failing, cell("1.7.2", "not-run", cudnn="7.6"), cell("1.8.0", "pass"))
    rows = [
        [part.strip() for part in line.split("|")[1:3]] for line in text.split("\n") if "| " in line
    ]
    assert rows[1:] == [["1.7.0 to 1.7.2", "shows"], ["1.8.0", "does not show"]]
    assert "paddle-matrix run bug.md --paddle 1.7.0,1.7.1,1.7.2,1.8.0 --device cpu" in text
    assert not re.search("GPU|cuDNN|/home", text)


def test_another_failure_is_not_theirs_and_its_fix_is_not_their_fix(answer):
    text = answer(cell("1.7.1", "error", failure=OTHER), cell("1.7.2", "pass"))
    assert text.startswith("**Not checked.** On your release the result is not")
    assert re.search(r"1.7.1 +\| unclear +\| raises `EnforceNotMet \(conv_op.cc:90\)`", text)
    assert "is fixed" not in text


def test_a_message_that_was_pasted_only_in_part_still_matches(answer):
    start = "run(): incompatible function arguments."
    whole = Failure(exception="TypeError", message=f"{start} These types are supported: int")
    pasted = Failure(exception="TypeError", message=start)
    assert answer(cell("1.7.1", "error", failure=whole), failure=pasted).startswith("**Reproduced")


def test_nothing_is_claimed_without_a_run_or_without_a_claim(answer):
    assert answer(cell("1.7.1", "not-run")).startswith("**Not checked.**")
    text = answer(cell("1.7.1", "error", failure=OTHER), failure=Failure())
    assert text.startswith("**Not checked.** On 1.7.1 the code raises `EnforceNotMet")
    assert text.count("Could you") == 1
    text = answer(cell("1.7.1", "pass"), failure=Failure())
    assert text.startswith("**Not checked.** Nothing in the report could be matched")


def test_it_says_what_was_changed_to_run_it(answer):
    text = answer(cell("1.7.1", "pass"), added=["import paddle"], left_out=["torch"])
    assert "before your code: `import paddle`" in text
    assert "The code was run without importing `torch`" in text


def test_a_fragment_that_was_not_run_leaves_the_bug_unchecked(answer):
    text = answer(cell("1.7.1", "pass", axes={"python": "3.6"}), alternatives=[12])
    assert text.startswith("**Not checked.**")
    assert "as one whole script?" in text


def test_a_message_stays_text_in_the_table(answer):
    text = answer(cell("1.7.1", "error", failure=Failure(exception="E", message=HOSTILE)))
    page = MarkdownIt("commonmark").enable("table").render(text)
    assert (page.count("<td"), "<script" in page, "<a " in page) == (3, False, False)


def test_chinese(answer):
    text = answer(cell("1.7.1", "error", failure=THEIRS), cell("1.7.2", "pass"), language="zh")
    assert text.startswith("**已复现。**")
    assert "已在 1.7.2 修复" in text


def test_every_doubt_and_kind_of_claim_has_its_sentence():
    kinds = set(get_args(ClaimKind)) - {"value", "unread"}
    keys = {*(f"because_{doubt}" for doubt in get_args(Doubt)), *(f"claim_{k}" for k in kinds)}
    assert keys <= phrases()["en"].keys()


def test_each_language_has_every_phrase_and_hint():
    english, chinese = phrases()["en"], dict(phrases()["zh"])
    assert set(chinese.pop("hints")) == {rule["id"] for rule in rules()}

    def slots(phrases):
        return {key: sorted(re.findall(r"\{\w+\}", str(text))) for key, text in phrases.items()}

    assert slots(chinese) == slots(english)
