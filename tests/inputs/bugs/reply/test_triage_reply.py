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
