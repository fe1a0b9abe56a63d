from paddle_matrix.inputs.bugs.showing import bug_views
from paddle_matrix.results.model import ScriptInfo
from tests.support.records import cell, overview_of


def test_a_workaround_is_said_to_hold_only_where_it_ran(tmp_path):
    overview = overview_of(
        tmp_path,
        cell("1.7.2", "crash"),
        cell("1.8.5", "crash"),
        cell("1.7.2", "pass", variant="workaround"),
        scripts=[
            ScriptInfo(scenario="bug", expect=[{"outcome": "crash"}]),
            ScriptInfo(scenario="bug", variant="workaround"),
        ],
    )
    (bug,) = bug_views(overview)
    assert bug.way_out == "The workaround holds on 1.7.2 (CPU), and was not checked elsewhere."
