"""What a run prints at its end: narrow, short, and with the answer in words."""

import click
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.cli.console import paragraph
from paddle_matrix.cli.summaries import show_report, show_run
from paddle_matrix.progress import Monitor
from paddle_matrix.results.evidence import Failure
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.session.publishing import Published
from paddle_matrix.session.storing import Run
from tests.support.records import HOSTILE, cell, large_matrix, overview_of

RELEASES = shipped_catalog().settled_releases


@pytest.fixture
def printed(tmp_path, capsys):
    def printed(*cells, **more):
        results = overview_of(tmp_path, *cells, **more).results
        show_report(Published(results, []), tmp_path, Monitor())
        lines = capsys.readouterr().out.splitlines()
        assert [line for line in lines if cell_len(line) > 80 or "\x1b" in line] == []
        assert not any("cannot be shown here" in line for line in lines)
        return lines

    return printed


def words(lines):
    return " ".join(" ".join(lines).split())


def test_equal_releases_fold_into_ranges(printed):
    cells = [cell(r, "error" if r < "2.2" else "pass") for r in RELEASES]
    lines = printed(*cells)
    assert [line.split() for line in lines[1:3]] == [
        ["Script", "1.5.0-2.1.3", "2.2.0-3.3.1", "Verdict"],
        ["bug", "error", "pass", "fixed"],
    ]
    assert "bug: Fixed in 2.2.0" in words(lines)


def test_a_range_takes_in_no_release_that_did_not_run(printed):
    lines = printed(*(cell(release, "pass") for release in ("1.6.1", "1.7.2", "1.8.5")))
    assert [line.split()[-1] for line in lines[:3]] == ["CPU", "1.6.1", "1.7.2"]


def test_a_gpu_bug_is_not_checked_and_its_columns_become_a_line(printed):
    rule = {"cudnn": "7.3", "outcome": "error"}
    unrun = [cell("1.7.2", "not-run", cudnn, reason="No GPU. Get one.") for cudnn in ("7.3", "7.6")]
    lines = printed(
        cell("1.7.2", "pass"), *unrun, scripts=[ScriptInfo(scenario="bug", expect=[rule])]
    )
    assert lines[2].split() == ["bug", "pass", "not", "checked"]
    assert "bug: Not checked. The bug is known on any release with a GPU" in words(lines)
    assert "Not run on 1.7.2 (cuDNN 7.3; cuDNN 7.6): No GPU. Get one." in lines
    assert "passes" not in words(lines)


def test_a_wide_grid_takes_signs_and_explains_them(printed):
    cells = [
        cell(release, "wrong-result" if position < number else "pass", scenario=f"s{number}")
        for number in range(1, 9)
        for position, release in enumerate(RELEASES[-9:])
    ]
    lines = printed(*cells)
    assert lines[2].split() == ["s2", "w", "w", *"." * 7, "fixed"]
    assert "[9] 3.3.1 (CPU) . pass, w wrong-result" in words(lines)


def test_a_grid_too_wide_even_for_signs_becomes_a_list(printed):
    cells = [cell("3.3.1", "error" if n == 7 else "pass", axes={"N": str(n)}) for n in range(30)]
    assert "  error on 3.3.1 (CPU, N=7)" in printed(*cells)


def test_five_hundred_scripts_stay_short_and_the_surprise_is_among_those_shown(printed):
    surprise = cell("3.3.1", "error", scenario="zz-last", unexpected="pass")
    lines = printed(*large_matrix(500), surprise)
    assert len(lines) < 70
    assert "zz-last: It fails" in words(lines)
    assert "more findings in report.md" in words(lines)


def test_scripts_with_equal_results_share_a_row(printed):
    cells = [cell("3.3.1", "pass", scenario=f"s{number:03}") for number in range(499)]
    lines = printed(*cells, cell("3.3.1", "crash", scenario="t"))
    assert [line.split()[:4] for line in lines[2:4]] == [
        ["s000", "and", "498", "more"],
        ["t", "crash", "fails-everywhere"],
    ]
    assert len(lines) < 12


def test_a_run_says_that_its_verdict_rests_on_earlier_results(tmp_path, capsys):
    other = cell("1.6.1", "pass", scenario="other")
    results = overview_of(tmp_path, cell("1.6.1", "pass"), cell("1.7.2", "error"), other).results
    show_run(Run([results.cells[1]], results, []), tmp_path, Monitor())
    said = words([capsys.readouterr().out])
    assert "bug error regressed Verdicts also use 1 result of earlier runs" in said
    assert "Ran 1 script in 1 environment: 1 error." in said
    assert "other:" not in said


def test_a_scripts_text_stays_text(printed):
    name = "很长的名字" * 20 + HOSTILE
    failure = Failure(exception=HOSTILE, message=HOSTILE, script_line=1, script_code=HOSTILE)
    lines = printed(cell("1.7.2", "error", scenario=name, failure=failure, unexpected=HOSTILE))
    assert not any(line.lstrip().startswith("::") for line in lines)


@settings(max_examples=50)
@given(st.lists(st.sampled_from(["word", "::error::x", "##[group]", "汉字" * 9, "x" * 90])))
def test_wrapping_keeps_every_character_and_starts_no_line_with_a_command(parts):
    lines = [click.unstyle(line) for line in paragraph(" ".join(parts[:12]), 2, "red")]
    assert "".join("".join(lines).split()) == "".join(parts[:12])
    assert not any(line.lstrip().startswith("::") or "##[" in line for line in lines)
