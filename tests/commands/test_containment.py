"""One fault costs one cell, and what ran is not lost. Most use the stand-in runtime."""

import errno
import importlib
import os
import shlex
import subprocess

import pytest

from paddle_matrix import api
from paddle_matrix.results import folder
from tests.support.product import COMMAND, TINY


@pytest.fixture
def run(product, stand_in):
    """Runs `bad.py`, which fails on 3.2.0, and `good.py`."""
    stand_in.behaviour = lambda seen: seen.script != "bad.py" or seen.paddle != "3.2.0"
    scripts = [
        product.write(name, f"# {name}").relative_to(product.folder)
        for name in ("bad.py", "good.py")
    ]
    return lambda **options: api.run(scripts, api.Options(**{"paddle": "3.2.0,3.2.1"} | options))


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_an_old_cell_keeps_its_own_log_if_results_cannot_be_written(
    run, product, stand_in, monkeypatch
):
    run()
    before = {path: path.read_bytes() for path in product.folder.rglob("reports/**/*.json")}
    stand_in.behaviour = lambda seen: False
    with monkeypatch.context() as patch:
        patch.setattr(folder, "_record_json", full_disk)
        with pytest.raises(OSError, match="No space"):
            run(fresh=True)
    assert {path: path.read_bytes() for path in before} == before
    assert {(cell.outcome, cell.cached) for cell in run().cells} == {("error", True)}


def test_logs_that_cannot_be_stored_cost_no_cell_and_leave_no_old_log(run, product, monkeypatch):
    run()
    monkeypatch.setattr(folder, "_link_or_copy", full_disk)
    assert len(run(fresh=True).results.cells) == 4
    assert "9 files of the logs could not be stored" in product.report()
    assert list(product.folder.rglob("*.log")) == []


def break_for_bad(monkeypatch, target, is_bad):
    """Make the function `target` raise when its arguments are about bad.py on 3.2.0."""
    module, _, name = f"paddle_matrix.{target}".rpartition(".")
    real = getattr(importlib.import_module(module), name)
    monkeypatch.setattr(f"{module}.{name}", lambda *a: [][0] if is_bad(*a) else real(*a))


def test_a_fault_in_judging_costs_that_cell(run, product, monkeypatch):
    break_for_bad(monkeypatch, "verdicts.conclusions.classify", lambda _, seen, log: seen.failed)
    broken, *others = run().results.cells
    assert (broken.outcome, [cell.outcome for cell in others]) == ("not-run", ["pass"] * 3)
    assert "a bug in paddle-matrix (IndexError at" in broken.reason
    assert (product.folder / "reports" / broken.log).exists()


def test_a_fault_in_running_costs_that_cell(run, stand_in):
    stand_in.behaviour = lambda seen: seen.script != "bad.py" or [][0]
    assert [cell.outcome for cell in run().results.cells] == ["not-run"] * 2 + ["pass"] * 2


def test_a_fault_in_a_verdict_costs_that_verdict(run, monkeypatch):
    break_for_bad(monkeypatch, "verdicts.assessment._fixed_or_regressed", lambda *_: True)
    results = run().results
    assert [finding.verdict for finding in results.findings] == ["inconclusive", "passes"]
    assert [cell.outcome for cell in results.cells] == ["error", "pass", "pass", "pass"]


@pytest.mark.parametrize(
    ("module", "unharmed"),
    [("script_section", [".xml"]), ("junit", [".md", ".html"]), ("descriptions", [".md", ".xml"])],
)
def test_a_fault_in_rendering_costs_that_cells_details(run, product, monkeypatch, module, unharmed):
    run()
    break_for_bad(monkeypatch, f"report.{module}.excerpt", lambda cells: cells[0].failure)
    published = api.report(rendering=api.Rendering(formats=("md", "html", "junit")))
    texts = [path.read_text() for path in published.files]
    assert all("good" in text and "fixed" in text for text in texts)
    assert [path.suffix for path in published.files if "the bug" in path.read_text()] == unharmed
    assert product.results()["cells"][0]["failure"]["message"] == "the bug"


def test_a_log_that_cannot_be_set_aside_costs_no_result(run, monkeypatch):
    monkeypatch.setattr("paddle_matrix.execution.ledger.write_file", full_disk)
    first = run().results.cells[0]
    assert (first.outcome, first.log) == ("error", None)
    assert "The disk filled up" in first.notes[0]


@pytest.mark.parametrize("redirection", ["2>&1 | true", ">&- 2>&-", "2>/dev/full"])
def test_output_that_nobody_takes_costs_nothing(docker_product, redirection):
    docker_product.write("bug.py", "")
    command = shlex.join([*COMMAND, "run", "bug.py", *TINY, "--fresh", "-v"])
    shell = ["bash", "-o", "pipefail", "-c", f"{command} {redirection}"]
    assert subprocess.run(shell, cwd=docker_product.folder).returncode == 0
    assert docker_product.cells()["bug"]["outcome"] == "pass"


def test_logs_make_room_for_the_results(run, product, monkeypatch):
    def write(record, real=folder._record_json):
        return full_disk() if list(product.folder.rglob("*.log")) else real(record)

    monkeypatch.setattr(folder, "_record_json", write)
    cells = run().results.cells
    assert [(cell.outcome, cell.log) for cell in cells[:2]] == [("error", None), ("pass", None)]


def test_names_that_are_not_utf_8_are_stored(docker_product):
    product, (one, two) = docker_product, (os.fsdecode(text.encode("gbk")) for text in "中文")
    product.write(f"{one}/{one}.py", "import glob\nopen(glob.glob('*.txt')[0])\n1 / 0")
    product.write(f"{one}/{two}.txt", "")
    product.write(f"{one}/{two}.py", "")
    product.write(f"{one}.yaml", "{}")
    product("run", one, *TINY, "--config", f"{one}.yaml", "--out", two)
    product("report", "--format", "html", "--format", "junit", "--out", two)
    cells = product.cells(two)
    assert {name: cell["outcome"] for name, cell in cells.items()} == {
        "\\xd6\\xd0": "error",
        "\\xce\\xc4": "pass",
    }
    assert b"ZeroDivisionError" in product.log(cells["\\xd6\\xd0"], two)
