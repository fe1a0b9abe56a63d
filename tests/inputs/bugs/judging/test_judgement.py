from types import SimpleNamespace

import pytest

from paddle_matrix.inputs.bugs.judging.judgement import judge_columns
from paddle_matrix.results.bug_reports import Claim, Explanation, PastedReport, Quote
from tests.support.records import cell, printout


@pytest.mark.parametrize(
    ("code", "wanted"),
    [("print(first())\n", ["present", "absent"]), ("print(first())\nsecond()\n", ["unknown"] * 2)],
)
def test_an_error_means_the_quoted_value_only_if_no_statement_follows_that(code, wanted):
    claim = Claim(symptom="error", quotes=[Quote(text="1.5", role="got", is_line=True)])
    report = PastedReport(said=Explanation(), claim=claim, code=code)
    printed = {"3.2.2": "1.5", "3.3.0": "2.5"}
    folder = SimpleNamespace(
        read_printouts=lambda cell: [printout(printed[cell.paddle])], read_log=lambda _: ""
    )
    cells = [cell(release, "pass") for release in printed]
    judged = judge_columns([(report, cells)], folder).by_column
    assert [judged[each.column].status for each in cells] == wanted
