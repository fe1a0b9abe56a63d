import pytest

from paddle_matrix.inputs.bugs import reply
from paddle_matrix.results.bug_reports import Explanation, PastedReport
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.results.tool_answers import TriageNotes
from tests.support.records import cell, overview_of

THEIRS = Failure(exception="ImportError", message="It cannot be loaded")


@pytest.mark.parametrize(
    ("version", "remedy"),
    [
        ("none", "**Needs setuptools: please install it.**"),
        ("82.0.0", "**Needs a version of setuptools other than 82.0.0.**"),
    ],
)
def test_the_remedy_for_a_package_whose_versions_were_not_searched(tmp_path, version, remedy):
    pasted = PastedReport(said=Explanation(failure=THEIRS), language="en")
    overview = overview_of(
        tmp_path,
        cell("3.3.1", "error", failure=THEIRS, axes={"setuptools": version}),
        cell("3.3.1", "pass", axes={"setuptools": "75.0.0"}),
        scripts=[ScriptInfo(scenario="bug", pasted=pasted, triage=TriageNotes())],
    )
    assert reply.headline(overview, "bug").startswith(remedy)


@pytest.mark.parametrize(("before", "is_warned"), [("pass", True), ("error", False)])
def test_a_bad_access_may_be_older_than_its_crash(tmp_path, before, is_warned):
    crash = Failure(exception="SIGSEGV", script_line=1)
    refusal = Failure(exception="ValueError", script_line=1) if before == "error" else None
    pasted = PastedReport(said=Explanation(failure=crash), language="en", code="f()")
    overview = overview_of(
        tmp_path,
        cell("3.3.0", before, failure=refusal),
        cell("3.3.1", "crash", failure=crash),
        scripts=[ScriptInfo(scenario="bug", pasted=pasted, triage=TriageNotes())],
    )
    headline = reply.headline(overview, "bug")
    assert headline.startswith("**Regressed in 3.3.1")
    assert ("so 3.3.0 may make it too" in headline) == is_warned


def test_a_wheel_without_the_fix_of_another_is_no_regression(tmp_path):
    pasted = PastedReport(said=Explanation(failure=THEIRS), language="en")
    overview = overview_of(
        tmp_path,
        cell("3.3.1", "error", failure=THEIRS),
        cell("3.3.1+a", "pass"),
        cell("3.3.1+b", "error", failure=THEIRS),
        scripts=[ScriptInfo(scenario="bug", pasted=pasted, triage=TriageNotes(newest="3.3.1"))],
    )
    assert reply.headline(overview, "bug") == (
        "**Fixed in the build 3.3.1+a, which is not a published release.** "
        "The bug shows on 3.3.1 and 3.3.1+b."
    )
