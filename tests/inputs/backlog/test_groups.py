"""Which group a report is in, and which reports are marked as duplicates."""

import pytest

from tests.support.backlogs import groups_of, report
from tests.support.reports import CODE, FAILS, MESSAGE
from tests.support.stand_in import Passes
from tests.support.wheels import paddle_wheel

VALUE = f"paddle 2.6.2\n{CODE}It gives 1.25, but should give 2.5."


def by_release(old, new):
    return lambda seen: old if seen.paddle == "2.6.2" else new


@pytest.mark.parametrize(
    ("text", "behaviour", "group"),
    [
        (VALUE, by_release(Passes("1.25\n"), Passes("2.5\n")), "fixed"),
        (VALUE, by_release(Passes("1.25\n"), Passes("7.75\n")), "not-checked"),
        (
            f"paddle 2.6.2\n{CODE}```\n1.25\n```",
            by_release(Passes("1.25\n"), Passes("7.75\n")),
            "not-checked",
        ),
        (f"paddle 2.6.2\n{FAILS}", by_release(MESSAGE, "Something else is wrong"), "not-checked"),
        (f"paddle 3.3.1\n{FAILS}", by_release(MESSAGE, True), "not-checked"),
        (
            f"paddle 2.6.2\n{FAILS}",
            lambda s: MESSAGE if (s.paddle, s.seed) == ("2.6.2", 1) else True,
            "not-checked",
        ),
    ],
    ids=["right", "wrong-otherwise", "only-differs", "other-error", "their-release", "by-chance"],
)
def test_only_a_bug_that_the_newest_release_is_seen_without_can_be_closed(
    backlog, stand_in, text, behaviour, group
):
    stand_in.behaviour = behaviour
    assert groups_of(backlog({"a": text})) == {"a": group}


def test_a_file_that_the_code_lacks_is_asked_for(backlog, stand_in):
    stand_in.behaviour = lambda _: FileNotFoundError("No such file or directory: 'best.pdparams'")
    assert groups_of(backlog({"a": FAILS})) == {"a": "needs-information"}


def test_a_regression_names_its_release(backlog):
    found = backlog({"old": report("abs"), "new": report("add", first="3.3.0")}, ">=3.2,<=3.3.1")
    assert {i.name: i.regressed_by for i in found.issues} == {"new": "3.3.0", "old": None}


def test_reports_are_duplicates_if_paddle_refuses_them_in_the_same_words(backlog):
    words = "The size of the kernel should not exceed the input's, which is {}"
    texts = {
        "1": report("max_pool", message=words.format(3)),
        "2": report("MaxPool", message=words.format(12)),
        "3": report("abs"),
        "4": report("add", message="index out of range"),
        "5": report("cos", message="index out of range"),
        "6": report("cos", message="index out of range", words="Again."),
    }
    duplicates = {issue.name: issue.duplicates for issue in backlog(texts).issues}
    assert duplicates == {"1": ("2",), "2": ("1",), "3": (), "4": (), "5": ("6",), "6": ("5",)}


def test_wrong_values_are_duplicates_only_with_the_same_calls(backlog, stand_in):
    stand_in.behaviour = lambda _: Passes("1.25\n")
    texts = {"1": VALUE, "2": VALUE.replace("x", "y"), "3": VALUE.replace("sum", "mean")}
    assert [issue.duplicates for issue in backlog(texts).issues] == [("2",), ("1",), ()]


@pytest.mark.parametrize(
    ("paddle", "group"),
    [("2.6.2,3.3.1,./x.whl", "still-broken"), ("./old.whl,./x.whl", "not-checked")],
)
def test_a_fix_that_only_a_wheel_has_closes_nothing(backlog, stand_in, product, paddle, group):
    product.write("old.whl", paddle_wheel("3.3.0"))
    product.write("x.whl", paddle_wheel("3.3.2"))
    texts = {name: report(name, last="3.3.1", release="2.6.2") for name in ("abs", "add")}
    assert groups_of(backlog(texts, paddle)) == dict.fromkeys(texts, group)
    assert sum("x.whl is called" in note for note in backlog.notes.notes) == 1
    product.write("x.whl", paddle_wheel("3.3.3"))
    tried = {cell.paddle.partition("+")[0] for cell in backlog(texts, paddle).results.cells}
    assert tried & {"3.3.2", "3.3.3"} == {"3.3.3"}


def test_a_report_from_a_release_that_cannot_be_had_is_not_closed(backlog):
    found = backlog({"a": report("abs", last="3.2.2", release="3.4.0")}, ">=3.2.2")
    assert groups_of(found) == {"a": "not-checked"}


MENDED = f"rep · description\n\npaddle 2.6.2\n{FAILS}\n"


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (f"# sum fails on the GPU\n\n{MENDED}", "only on a CPU"),
        (f"{MENDED}bob · comment\n\nI get this on 3.3.1 too.", "A later comment"),
        (f"{MENDED}rep · comment\n\n最新版还是报错", "A later comment"),
        (f"{MENDED}rep · comment\n\nAlso:\n{CODE.replace('sum', 'max')}", "A later comment"),
        (f"{MENDED}bob · comment\n\nIt is not fixed in the latest release.", "A later comment"),
        (f"{MENDED}bob · comment\n\nSame problem here. Please reopen.", "A later comment"),
        (f"{MENDED}I installed paddlepaddle-gpu.", None),
        (f"{MENDED}bob · comment\n\nAlso in 2.6.1 and Python 3.8.5? Try:\n{CODE}", None),
    ],
)
def test_a_fix_that_may_not_be_the_reporters_is_left_to_be_read(backlog, stand_in, text, warning):
    stand_in.behaviour = by_release(MESSAGE, True)
    found = backlog({"a": text}, lang="en")
    first_line = found.replies["a"].read_text("utf-8").partition("\n")[0]
    assert groups_of(found) == {"a": "not-checked" if warning else "fixed"}
    assert warning in first_line if warning else first_line.endswith("shows on 2.6.2.")


def test_a_further_result_that_the_fix_leaves_as_it_is_closes_nothing(backlog, stand_in):
    stand_in.behaviour = by_release(Passes("7.75\n1.25\n"), Passes("7.75\n2.5\n"))
    found = backlog({"a": VALUE}, lang="en")
    first_line = found.replies["a"].read_text("utf-8").partition("\n")[0]
    assert groups_of(found) == {"a": "not-checked"}
    assert first_line.endswith("has not changed, so please check whether that is right.")
