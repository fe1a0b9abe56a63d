"""Whether a scenario has shown the bug that its header describes."""

import pytest

from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.model import ScriptInfo
from tests.support.records import cell, overview_of

BAD_PARAM = Failure(exception="EnforceNotMet", location="bn.cu:287", message="BAD_PARAM")
OTHER = Failure(exception="ValueError", message="something else")
NO_MODULE = Failure(exception="ModuleNotFoundError", foreign="it needs a missing module")
ON_CUDNN = {"paddle": "1.7.2", "cudnn": "7.3", "outcome": "error", "location": "bn.cu:287"}
ANYWHERE = {"paddle": "1.7.2", "outcome": "error", "location": "bn.cu:287"}
CPU_PASSES = {"device": "cpu", "outcome": "pass"}


@pytest.fixture
def conclude(tmp_path):
    def conclude(*cells, **header):
        variants = {c.variant for c in cells} - {"repro"}
        scripts = [ScriptInfo(scenario="bug", **header)]
        scripts += [ScriptInfo(scenario="bug", variant=name) for name in sorted(variants)]
        return overview_of(tmp_path, *cells, scripts=scripts).results

    return conclude


@pytest.mark.parametrize(
    ("cells", "answer"),
    [
        ([cell("1.7.2", "pass")], "not-checked"),
        ([cell("1.7.2", "pass"), cell("1.7.2", "not-run", "7.3")], "not-checked"),
        ([cell("1.7.2", "pass", "7.6")], "not-checked"),
        ([cell("1.6.1", "pass", "7.3")], "not-checked"),
        ([cell("1.7.2", "error", "7.3", failure=OTHER)], "not-checked"),
        ([cell("1.7.2", "pass", "7.3", runs=["pass", "timeout"])], "not-checked"),
        ([cell("1.7.2", "pass", "7.3", uncalled=["main"])], "not-checked"),
        ([cell("1.7.2", "pass", "7.3")], "not-reproduced"),
        ([cell("1.8.5", "pass", "7.3")], "not-reproduced"),
        ([cell("1.7.2", "error", "7.3", failure=BAD_PARAM), cell("1.7.2", "pass")], "reproduced"),
    ],
)
def test_a_bug_that_needs_a_gpu(conclude, cells, answer):
    (found,) = conclude(*cells, expect=[ON_CUDNN, CPU_PASSES]).reproductions
    assert found.answer == answer


def test_a_pass_on_the_cpu_is_no_good_news_about_such_a_bug(conclude):
    results = conclude(cell("1.7.2", "pass"), expect=[ON_CUDNN])
    assert results.findings[0].summary.startswith("The reported bug was not checked.")
    assert results.reproductions[0].summary == (
        "The bug is known on Paddle 1.7.2 with a GPU and cuDNN 7.3, and no such environment ran."
    )


def test_the_line_counts_only_on_the_releases_for_which_it_was_given(conclude):
    moved = BAD_PARAM.model_copy(update={"location": "bn.cu:300"})
    cells = [cell(release, "error", failure=moved) for release in ("1.7.2", "1.8.5")]
    (found,) = conclude(*cells, cell("2.2.0", "pass"), expect=[ANYWHERE]).reproductions
    assert found.releases == {"1.7.2": "unknown", "1.8.5": "present", "2.2.0": "absent"}
    assert found.summary == "It shows on 1.8.5 (CPU), and not on 2.2.0 (CPU)."


def test_an_older_release_counts_once_the_bug_has_shown(conclude):
    cells = cell("1.6.1", "pass"), cell("1.7.2", "error", failure=BAD_PARAM)
    (found,) = conclude(*cells, expect=[ANYWHERE]).reproductions
    assert found.releases == {"1.6.1": "absent", "1.7.2": "present"}


def test_an_error_that_is_not_named_is_the_bug_only_where_it_is_expected(conclude):
    rule = {"device": "gpu", "outcome": "error"}
    (found,) = conclude(cell("1.7.2", "error", failure=OTHER), expect=[rule]).reproductions
    assert found.answer == "not-checked"


def test_reported_outranks_the_expectations(conclude):
    proper_error = {"paddle": "2.2.0", "outcome": "error", "exception": "ValueError"}
    header = {"reported": [{"paddle": "<1.5", "outcome": "crash"}], "expect": [proper_error]}
    (found,) = conclude(cell("2.2.0", "error", failure=OTHER), **header).reproductions
    assert found.answer == "not-reproduced"


@pytest.mark.parametrize(
    ("only", "answer"),
    [
        (cell("1.7.2", "error", failure=OTHER), "reproduced"),
        (cell("1.7.2", "error", failure=NO_MODULE), "not-checked"),
        (cell("1.7.2", "incompatible"), "not-checked"),
        (cell("1.7.2", "pass"), "not-reproduced"),
        (cell("1.7.2", "pass", printed="a value that may be the bug"), "not-checked"),
        (cell("1.7.2", "not-run", "7.3"), "not-checked"),
    ],
)
def test_a_header_that_gives_only_its_source(conclude, only, answer):
    (found,) = conclude(only, source="A mail").reproductions
    assert (found.answer, bool(found.summary)) == (answer, True)


def test_reported_also_outranks_the_expectations_of_a_variant(tmp_path):
    scripts = [
        ScriptInfo(scenario="bug", reported=[ON_CUDNN]),
        ScriptInfo(scenario="bug", variant="misuse", expect=[{"outcome": "error"}]),
    ]
    cells = cell("1.7.2", "pass"), cell("1.7.2", "error", variant="misuse", failure=OTHER)
    (found,) = overview_of(tmp_path, *cells, scripts=scripts).results.reproductions
    assert found.answer == "not-checked"


@pytest.mark.parametrize(("device", "answer"), [(None, "not-checked"), ("cpu", "not-reproduced")])
def test_a_script_that_was_moved_off_the_gpu(conclude, device, answer):
    moved = cell("1.7.2", "pass", adaptations=["cpu-place"])
    (found,) = conclude(moved, reported=[ANYWHERE | {"device": device}]).reproductions
    assert (found.answer, "would use a GPU" in found.summary) == (answer, device is None)


def test_a_failure_on_the_cpu_does_not_stand_for_one_on_a_gpu(conclude):
    on_cpu = {"device": "cpu", "outcome": "error", "exception": "KeyError"}
    (found,) = conclude(cell("1.7.2", "pass"), expect=[ON_CUDNN, on_cpu]).reproductions
    assert found.answer == "not-checked"
    assert found.summary.endswith("with a GPU and cuDNN 7.3, and no such environment ran.")


@pytest.mark.parametrize(("failure", "answer"), [(NO_MODULE, "not-checked"), (OTHER, "reproduced")])
def test_an_error_that_is_not_named_is_no_typo_and_may_be_another(conclude, failure, answer):
    only = cell("1.7.2", "error", failure=failure)
    (found,) = conclude(only, reported=[{"outcome": "error"}]).reproductions
    assert (found.answer, "another" in found.summary) == (answer, True)


def test_an_expected_error_before_the_assertion_does_not_clear_it(conclude):
    header = {"reported": [{"outcome": "wrong-result"}], "expect": [{"outcome": "error"}]}
    (found,) = conclude(cell("1.7.2", "error", failure=OTHER), **header).reproductions
    assert found.answer == "not-checked"


def test_an_ordinary_script_stands_for_no_bug(conclude):
    assert conclude(cell("1.7.2", "error"), expect=[CPU_PASSES]).reproductions == ()


def test_a_workaround_is_tested_only_where_the_bug_shows(conclude):
    showing = [cell(r, "error", failure=BAD_PARAM) for r in ("1.7.0", "1.7.1", "1.7.2")]
    outcomes = {"1.7.0": "pass", "1.7.1": "crash", "1.7.2": "not-run", "2.2.0": "pass"}
    tries = [cell(release, outcome, variant="workaround") for release, outcome in outcomes.items()]
    (found,) = conclude(*showing, cell("2.2.0", "pass"), *tries, expect=[ANYWHERE]).reproductions
    (check,) = found.workarounds
    assert (check.holds_in, check.fails_in, check.untried_in) == (
        ("1.7.0-cpu",),
        ("1.7.1-cpu",),
        ("1.7.2-cpu",),
    )


@pytest.mark.parametrize(
    ("known", "release", "is_later"),
    [
        ("1.7.2", "1.8.0", True),
        ("1.7.2", "1.7.1", False),
        ("<1.5", "1.6.1", True),
        (">=2,<2.3", "2.6.2", True),
        (">=2,<2.3", "1.8.5", False),
        ("nightly", "3.3.1", False),
    ],
)
def test_a_release_may_follow_those_with_the_bug(known, release, is_later):
    assert parse_selector(known).starts_before(release) == is_later
