"""A suite's report, from stored cells."""

import pytest
from markdown_it import MarkdownIt

from paddle_matrix.config.suites import SuiteExpectation, SuiteSettings
from paddle_matrix.inputs.suites.showing.suite_views import suite_views
from paddle_matrix.report import markdown
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.results.project_records import SuiteInfo
from tests.support.records import HOSTILE, overview_of

SUITE = ScriptInfo(scenario="lib", suite=SuiteInfo(settings=SuiteSettings(path="lib")))
RELEASES = ("3.2.1", "3.2.2", "3.3.0")
STATUSES = {"pass": "passed", "not-run": "missing", "skipped": "skipped", "xfailed": "xfailed"}


def row(test, outcomes, message="it is wrong"):
    for release, outcome in zip(RELEASES, outcomes.split(), strict=True):
        failure = None if outcome in STATUSES else Failure(exception="ValueError", message=message)
        place = {"scenario": "lib", "variant": test, "test": test, "paddle": release}
        if outcome != "-":
            yield Cell(
                **place,
                outcome="not-run" if outcome in ("skipped", "xfailed") else outcome,
                failure=failure,
                test_status=STATUSES.get(outcome, "failed"),
                is_collector=test.endswith(".py"),
            )


def overview_with(tmp_path, *rows, expect=()):
    suite = SuiteInfo(settings=SuiteSettings(path="lib", expect=expect))
    script = SUITE.model_copy(update={"suite": suite})
    return overview_of(tmp_path, *(cell for row in rows for cell in row), scripts=[script])


def view_of(tmp_path, *rows, expect=()):
    (view,) = suite_views(overview_with(tmp_path, *rows, expect=expect))
    return view


def test_tests_are_grouped_by_their_release_and_their_failure(tmp_path):
    view = view_of(
        tmp_path,
        row("a", "pass pass error", "size 3 is wrong"),
        row("b", "pass pass error", "size 40 is wrong"),
        row("c", "pass error error", "size 3 is wrong"),
        row("d", "pass pass incompatible", "no attribute"),
        row("e", "incompatible pass pass"),
        row("f", "error pass error", "again"),
    )
    groups = {
        title: [(group.heading.split(":")[0], "".join(group.tests)) for group in groups]
        for title, groups in view.sections.items()
    }
    assert groups == {
        "Newly failing": [
            ("2 tests, since 3.3.0", "ab"),
            ("1 test, since 3.2.2", "c"),
            ("1 test, since 3.3.0", "d"),
            ("1 test, since 3.3.0", "f"),
        ],
        "Fixed": [("1 test, since 3.2.2", "e")],
    }


@pytest.mark.parametrize(
    ("locations", "ending"),
    [
        ("a.cc:1 a.cc:1 a.cc:1", "(CPU): error (ValueError at a.cc:1)"),
        ("a.cc:1 a.cc:1 a.cc:2", "(CPU): error (ValueError at a.cc)"),
        ("a.cc:1 a.cc:1 b.cc:2", "in different ways. On 3.3.0 (CPU): error (ValueError at b.cc:2)"),
    ],
)
def test_a_location_is_given_only_for_the_releases_that_fail_there(tmp_path, locations, ending):
    cells = [
        cell.revised(failure=cell.failure.revised(location=location))
        for cell, location in zip(row("a", "error error error"), locations.split(), strict=True)
    ]
    (group,) = view_of(tmp_path, cells).sections["Failing wherever they run"]
    assert group.heading.endswith(ending)


def test_a_release_passes_only_if_all_its_tests_were_reached(tmp_path):
    view = view_of(tmp_path, row("a", "pass pass pass"), row("b", "pass not-run pass"))
    assert view.passing == "Everything passes on 3.2.1 and 3.3.0."


def test_thousands_of_tests_give_a_short_report_in_which_their_text_stays_text(tmp_path):
    rows = [row(f"t.py::passes[{n}]", "pass pass pass") for n in range(1500)]
    rows += [row(f"t.py::a[{n}]", "pass pass error") for n in range(300)]
    rows += [
        row(f"t.py::{n}[{HOSTILE}]", "pass pass error", f"{'x' * n} {HOSTILE}") for n in range(200)
    ]
    text = markdown.render(overview_of(tmp_path, *(c for r in rows for c in r), scripts=[SUITE]))
    assert ("and 280 more" in text, "And 171 more tests" in text, len(text) < 20_000) == (True,) * 3
    assert "<script" not in MarkdownIt().render(text)


def test_an_expectation_covers_what_its_id_holds():
    tests = ["t/a.py::f", "t/a.py::f[1]", "t/a.py::fg", "t/ab.py::f", "u/a.py::f"]

    def covered(pattern):
        rule = SuiteExpectation(test=pattern, outcome="pass")
        return "".join(str(int(rule.is_about(test))) for test in tests)

    patterns = ["t/a.py::f", "t/a.py::f[1]", "t/a.py", "t/", "*::f", "*"]
    assert list(map(covered, patterns)) == ["11000", "01000", "11100", "11110", "11011", "11111"]


@pytest.mark.parametrize(
    ("test", "count"),
    [("t/a.py::f", 1), ("t/a.py::g", 1), ("*::f", 1), ("t", 1), ("t/b.py::f", 0), ("u", 0)],
)
def test_a_file_that_cannot_be_imported_answers_for_its_tests(tmp_path, test, count):
    rows = row("t/a.py", "- - error"), row("t/a.py::f", "pass pass -")
    overview = overview_with(tmp_path, *rows, expect={"test": test, "outcome": "pass"})
    assert [(c.test, c.paddle) for c in overview.unexpected] == [("t/a.py", "3.3.0")] * count


def test_a_file_that_is_imported_is_not_held_to_what_its_test_should_do(tmp_path):
    rows = row("t/a.py", "- - error"), row("t/a.py::f", "error error -")
    expect = {"test": "t/a.py::f", "outcome": "error"}
    assert overview_with(tmp_path, *rows, expect=expect).unexpected == []


def test_tests_that_are_skipped_where_they_could_pass_are_pointed_out(tmp_path):
    view = view_of(
        tmp_path,
        row("a.py", "- - skipped"),
        row("a.py::f", "pass pass -"),
        row("b.py::always", "skipped skipped skipped"),
        row("b.py::g", "pass pass skipped"),
    )
    assert view.warnings == [
        "Skipped on 3.3.0 (CPU), and passing elsewhere: 2 tests, as in `a.py`."
    ]


def test_an_expectation_that_covers_no_test_is_pointed_out(tmp_path):
    rules = [{"test": test, "outcome": "pass"} for test in ("a.py::f", "a.py::typo", "b.py::g")]
    rows = row("a.py::f", "pass pass pass"), row("b.py", "skipped skipped skipped")
    assert view_of(tmp_path, *rows, expect=rules).warnings == [
        "The expectation for `a.py::typo` covers no test that was found."
    ]


def test_a_test_that_was_expected_to_fail_is_not_called_broken_everywhere(tmp_path):
    view = view_of(tmp_path, row("a", "xfailed xfailed error"), row("b", "error error error"))
    assert {title: groups[0].tests for title, groups in view.sections.items()} == {
        "Failing, but elsewhere skipped or expected to fail": ["a"],
        "Failing wherever they run": ["b"],
    }


def in_slot(cells, slot):
    return [cell.model_copy(update={"slot": slot}) for cell in cells]


def test_ids_that_share_a_slot_are_one_test_unless_they_only_moved(tmp_path):
    view = view_of(
        tmp_path,
        in_slot(row("a[old]", "pass pass -"), "a 1/1"),
        in_slot(row("a[new]", "- - error"), "a 1/1"),
        in_slot(row("b[x]", "pass - -"), "b 1/2") + in_slot(row("b[x]", "- pass pass"), "b 2/2"),
        in_slot(row("b[y]", "error - -"), "b 2/2") + in_slot(row("b[y]", "- error error"), "b 1/2"),
    )
    assert {title: groups[0].tests for title, groups in view.sections.items()} == {
        "Newly failing": ["a[old]"],
        "Failing wherever they run": ["b[y]"],
    }
    assert "On 3.3.0 CPU it is `a[new]`" in view.sections["Newly failing"][0].notes[-1]


def test_a_failing_test_that_has_no_counterpart_says_so(tmp_path):
    view = view_of(tmp_path, row("a", "pass pass pass"), row("b[new]", "- - error"))
    (group,) = view.sections["Failing wherever they run"]
    assert "No test has this id on 3.2.1" in group.notes[0]


def test_files_that_stayed_behind_are_named_even_if_all_pass(tmp_path):
    suite = SuiteInfo(settings=SuiteSettings(path="lib"), not_copied=("data",))
    script = SUITE.model_copy(update={"suite": suite})
    (view,) = suite_views(overview_of(tmp_path, *row("a", "pass pass pass"), scripts=[script]))
    assert list(view.notes) == ["The tests ran without data. `files` would add them."]


@pytest.mark.parametrize(
    ("order_dependent", "title"),
    [(False, "Newly failing"), *((each, "Failing, with no clear cause") for each in (True, None))],
)
def test_a_failure_after_a_restart_is_new_only_if_the_test_needs_no_other(
    tmp_path, order_dependent, title
):
    old, new = row("b", "- pass error")
    old = old.model_copy(update={"order_dependent": order_dependent})
    view = view_of(tmp_path, [old, new.model_copy(update={"follows": "a"})])
    assert list(view.sections) == [title]
