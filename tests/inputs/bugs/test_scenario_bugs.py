"""A scenario's bug is answered for, whichever of its scripts a command runs."""

from pathlib import Path

import pytest

from paddle_matrix import api
from tests.support.notes import Notes

HEADER = "# /// script\n# [tool.paddle-matrix]\n# {}\n# ///\n"
ON_A_GPU = 'reported = {device = "gpu", outcome = "crash"}'


def run(path="bug", monitor=None, **options):
    return api.run([Path(path)], api.Options(paddle="3.3.1", device="cpu", **options), monitor)


@pytest.mark.parametrize(("more", "select"), [("", "workaround"), ('\n# devices = "gpu"', ())])
def test_a_workaround_that_ran_alone_leaves_the_bug_unchecked(product, stand_in, more, select):
    product.write("bug/repro.py", HEADER.format(ON_A_GPU + more))
    product.write("bug/workaround.py", "")
    assert [each.answer for each in run(select=select).results.reproductions] == ["not-checked"]
    assert "| bug/workaround | not checked |" in product.report()


def test_another_answer_is_a_change(product, stand_in):
    product.write("bug/repro.py", HEADER.format('reported = {outcome = "crash"}'))
    run(out=Path("old"))
    product.write("bug/repro.py", HEADER.format(ON_A_GPU))
    run()
    changes = api.report(rendering=api.Rendering(against=Path("old"))).changes
    assert {(change.before, change.after) for change in changes} == {
        ("not-reproduced", "not-checked"),
        ("passes", "inconclusive"),
    }


@pytest.fixture
def bug_with_workaround(product, stand_in):
    stand_in.behaviour = lambda seen: seen.script != "repro.py"
    product.write("bug/repro.py", HEADER.format('reported = {outcome = "error"}'))
    product.write("bug/workaround.py", "first = 1")
    run()
    assert "The workaround holds." in product.report()


@pytest.mark.parametrize(
    ("path", "select"),
    [("bug", "repro"), ("bug/repro.py", ()), ("bug/workaround.py", ()), (".", "other")],
)
@pytest.mark.usefixtures("bug_with_workaround")
def test_a_workaround_that_was_edited_and_not_run_is_not_said_to_hold(product, path, select):
    product.write("other.py", "")
    product.write("bug/workaround.py", "second = 2")
    run(path, select=select)
    assert "The workaround was not checked." in product.report()
    product.write("bug/workaround.py", "first = 1")
    run(path, select=select)
    assert "The workaround holds." in product.report()


@pytest.mark.usefixtures("bug_with_workaround")
def test_a_bug_whose_script_was_edited_and_not_run_is_unchecked(product):
    product.write("bug/repro.py", HEADER.format('reported = {outcome = "error"}') + "other = 1")
    (bug,) = run(select="workaround").results.reproductions
    assert (bug.answer, bug.workarounds[0].holds_in) == ("not-checked", ())
    assert bug.summary == "The script that shows it was left out, or has changed since it ran."


@pytest.mark.usefixtures("bug_with_workaround")
def test_a_broken_header_in_a_variant_that_was_not_given_loses_no_result(product):
    product.write("bug/workaround.py", HEADER.format("no such = setting"))
    assert [cell.outcome for cell in run("bug/repro.py").cells] == ["error"]


@pytest.mark.parametrize("limit", ['devices = "gpu"', 'releases = "1.7"'])
def test_a_workaround_that_is_left_out_is_named_and_unchecked(product, stand_in, limit):
    product.write("bug/repro.py", HEADER.format('reported = {outcome = "error"}'))
    product.write("bug/workaround.py", HEADER.format(limit))
    monitor = Notes()
    run(monitor=monitor)
    assert any("match no environment: bug/workaround (" in note for note in monitor.notes)
    assert "The workaround was not checked." in product.report()


@pytest.mark.usefixtures("bug_with_workaround")
def test_a_scenario_is_the_same_by_its_folder_and_by_its_file(product):
    product.write("bug/repro.py", "other = 1")
    monitor = Notes()
    run("bug/repro.py", monitor=monitor)
    assert monitor.notes == ["The report also holds 1 result of earlier runs."]
