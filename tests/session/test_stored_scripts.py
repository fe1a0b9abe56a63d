"""Results of a deleted or renamed script go, and no others. The runtime is a stand-in."""

import shutil
from pathlib import Path

import pytest

from paddle_matrix import api
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.scripts.script import find_scripts
from paddle_matrix.session.stored_scripts import deleted_scripts

EXPECTS_A_PASS = '# /// script\n# tool.paddle-matrix.expect = {outcome = "pass"}\n# ///\n'


@pytest.fixture
def run(product, stand_in):
    stand_in.behaviour = lambda seen: seen.script != "repro.py"
    product.write("s/bug/repro.py", EXPECTS_A_PASS)
    product.write("s/bug/workaround.py", "1")
    product.write("loose.py", "2")

    def run(*paths, **options):
        results = api.run(list(map(Path, paths)), api.Options(paddle="3.3.1", **options)).results
        assert {s.name for s in results.scripts} == {cell.name for cell in results.cells}
        return [str(finding.name) for finding in results.findings]

    run("s", "loose.py")
    return run


def test_a_deleted_workaround_is_not_offered(run, product):
    Path("s/bug/workaround.py").unlink()
    assert run("s/bug") == ["bug", "loose"]
    assert "workaround" not in product.report()
    assert not Path("reports/logs/bug/workaround").exists()


def test_a_renamed_scenario_does_not_stay_unexpected(run, product):
    Path("s/bug").rename("s/new")
    product.write("s/new/repro.py", "3")
    assert run("s/new") == ["loose", "new", "new/workaround"]
    assert api.exit_status(api.report().results.cells, strict=True) == 0


def test_what_was_merely_not_chosen_stays(run):
    assert run("s", select="workaround") == run("loose.py") == ["bug", "bug/workaround", "loose"]


def test_results_from_elsewhere_stay(run, product, monkeypatch, tmp_path):
    shutil.copytree("reports", tmp_path / "elsewhere/reports")
    monkeypatch.chdir(tmp_path / "elsewhere")
    Path("other.py").write_text("4")
    assert run("other.py") == ["bug", "bug/workaround", "loose", "other"]


def test_a_deleted_report_takes_its_reply_along(run, product):
    product.write("issue.md", "```python\nimport paddle\nprint(paddle)\n```")
    assert "issue" in run("issue.md")
    Path("issue.md").unlink()
    assert "issue" not in run("loose.py")
    assert not Path("reports/reply.md").exists()


def test_two_projects_may_share_a_folder_of_results(run, product, monkeypatch, tmp_path):
    (tmp_path / "elsewhere/s").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "elsewhere")
    Path("s/other.py").write_text("4")
    assert run("s", out=product.folder / "reports") == ["bug", "bug/workaround", "loose", "other"]


@pytest.mark.parametrize(
    ("path", "is_renamed", "is_gone"),
    [("s/gone.py", False, True), ("other/gone.py", False, False), ("other/gone.py", True, True)],
)
def test_without_a_location_only_what_was_just_read_can_prove_a_script_gone(
    product, stand_in, path, is_renamed, is_gone
):
    found = find_scripts([product.write("s/new.py", "1")])
    stored = ScriptInfo(scenario="gone", path=path, digest=found[0].digest if is_renamed else "0")
    assert bool(deleted_scripts([stored], [Path("s")], found)) == is_gone
