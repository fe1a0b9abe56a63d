from dataclasses import replace

import pytest

from paddle_matrix.ownership import own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.merge import merge
from paddle_matrix.results.model import ScriptInfo
from tests.support.records import cell, stored


@pytest.fixture
def merged(tmp_path):
    def merged(base, *incoming, **more):
        sources = [
            stored(tmp_path / f"part{n}", *cells, **more) for n, cells in enumerate(incoming)
        ]
        out = stored(tmp_path / "out", *base)
        results = merge(out, sources)
        with own_files(out.folder.path, Monitor()) as files:
            out.folder.read_if_there(files)
            out.folder.write(results, files)
        return results

    return merged


def outcomes(results):
    return {cell.paddle: cell.outcome for cell in results.cells}


def test_a_partial_run_replaces_its_own_cells_only(merged):
    results = merged([cell("1.6.1", "error"), cell("1.7.2", "error")], [cell("1.7.2", "pass")])
    assert outcomes(results) == {"1.6.1": "error", "1.7.2": "pass"}


def test_a_cell_that_did_not_run_replaces_no_result(merged):
    (kept,) = merged([cell("1.7.2", "error")], [cell("1.7.2", "not-run")]).cells
    assert (kept.outcome, kept.cached) == ("error", True)


@pytest.mark.parametrize("order", [1, -1])
def test_a_jobs_own_word_outranks_the_plans_placeholder(merged, order):
    plan = [cell("1.6.1", "not-run", reason="no results"), cell("1.7.2", "not-run")]
    job = [
        cell("1.6.1", "not-run", reason="no GPU", finished="2026-01-01T00:00:00Z"),
        cell("1.7.2", "pass"),
    ]
    first, second = merged([], *[plan, job][::order]).cells
    assert (first.reason, second.outcome) == ("no GPU", "pass")


def test_a_conflict_names_both_files_and_counts_as_flaky(merged):
    results = merged([], [cell("1.7.2", "error")], [cell("1.7.2", "pass")])
    assert results.cells[0].flaky
    assert "part0/results.json and " in results.notes[0]
    assert "part1/results.json conflict" in results.notes[0]


def test_cells_of_an_edited_script_are_kept_but_stale(merged):
    results = merged(
        [cell("1.6.1", "error", script_digest="old")],
        [cell("1.7.2", "pass", script_digest="new")],
        scripts=[ScriptInfo(scenario="bug", digest="new")],
    )
    assert [cell.stale for cell in results.cells] == [True, False]


@pytest.mark.parametrize("log", ["../private.log", "link.log", "linked/private.log"])
def test_a_results_file_cannot_reach_outside_its_folder(merged, tmp_path, log):
    (tmp_path / "private.log").write_text("private")
    (tmp_path / "part0").mkdir()
    (tmp_path / "part0/link.log").symlink_to(tmp_path / "private.log")
    (tmp_path / "part0/linked").symlink_to(tmp_path)
    assert merged([], [cell("1.7.2", "pass", log=log)]).cells[0].log is None


def test_logs_arrive_under_a_safe_name(merged, tmp_path):
    (tmp_path / "part0").mkdir()
    (tmp_path / "part0/a.log").write_text("said")
    (arrived,) = merged([], [cell("1.7.2", "pass", scenario="../../x:y", log="a.log")]).cells
    assert (tmp_path / "out" / arrived.log).read_text() == "said"
    assert (tmp_path / "out" / arrived.log).resolve().is_relative_to(tmp_path / "out/logs")


EARLY, LATE = "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"


@pytest.mark.parametrize(("just_made", "kept"), [(False, "error"), (True, "pass")])
def test_an_older_file_replaces_nothing_newer(tmp_path, just_made, kept):
    def source(name, outcome, finished):
        ran = cell("1.7.2", outcome, finished=finished, script_digest=name)
        return stored(tmp_path / name, ran, scripts=[ScriptInfo(scenario="bug", digest=name)])

    older = replace(source("old", "pass", EARLY), just_made=just_made)
    results = merge(source("out", "error", LATE), [older])
    assert [(cell.outcome, cell.stale) for cell in results.cells] == [(kept, False)]
    assert ("is newer, and stays" in "".join(results.notes)) != just_made


def test_a_cell_that_one_file_holds_twice_is_a_conflict(merged):
    results = merged([cell("1.7.2", "error"), cell("1.7.2", "pass")])
    assert results.cells[0].flaky
    assert "conflict" in results.notes[0]


def test_spellings_of_one_column_are_one_column(merged):
    (only,) = merged(
        [cell("1.7.2", "pass", "7.6")], [cell("v1.7.2.post107", "pass", "7.6.5")]
    ).cells
    assert only.column.id == "1.7.2-cudnn7.6"
    with pytest.raises(ValueError, match="device is not gpu"):
        Cell(scenario="bug", paddle="1.7.2", cudnn="7.6", outcome="pass")
