from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.report import markdown
from paddle_matrix.report.fallback import render_safely
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.results.project_records import SuiteInfo
from tests.support.records import cell, overview_of


def test_a_cell_that_cannot_be_rendered_costs_only_its_own_details(tmp_path):
    def render(overview):
        text = markdown.render(overview)
        assert "poison" not in text
        return text

    in_suite = {"scenario": "lib", "variant": "t.py::a", "test": "t.py::a", "test_status": "failed"}
    overview = overview_of(
        tmp_path,
        cell("3.3.1", "error", failure=Failure(message="poison")),
        cell("3.3.1", "error", failure=Failure(message="it is wrong"), **in_suite),
        scripts=[ScriptInfo(scenario="lib", suite=SuiteInfo(settings=SuiteSettings(path="lib")))],
    )
    text = render_safely(render, overview)
    for words in ("Some details cannot be shown here", "it is wrong", "paddle-matrix test lib"):
        assert words in text


def test_a_script_that_cannot_be_rendered_keeps_its_verdict(tmp_path):
    def render(overview):
        text = markdown.render(overview)
        assert "poison" not in text
        return text

    cells = cell("3.2.2", "pass"), cell("3.3.0", "error")
    overview = overview_of(tmp_path, *cells, scripts=[ScriptInfo(scenario="bug", title="poison")])
    assert "**regressed**: Some details cannot be shown here" in render_safely(render, overview)
