from dataclasses import replace

from paddle_matrix.cli.findings import finding_lines
from paddle_matrix.vocabulary import Verdict
from tests.support.records import cell, overview_of


def test_output_that_was_not_compared_is_mentioned_however_many_scripts_fail(tmp_path):
    failing = (cell("3.3.1", "error", scenario=f"fails-{number:02}") for number in range(15))
    overview = overview_of(tmp_path, *failing, cell("3.3.1", "pass", scenario="unknown"))
    *findings, last = (each.revised(summary=each.scenario) for each in overview.results.findings)
    unknown = last.revised(verdict=Verdict.INCONCLUSIVE, not_compared=("a file",), summary="Unsure")
    overview = replace(overview, results=overview.results.revised(findings=(*findings, unknown)))
    lines = list(finding_lines(overview, []))
    assert "unknown: Unsure" in lines
    assert lines[-1].startswith("And 6 more findings")
