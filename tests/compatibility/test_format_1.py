"""Files of format 1, as commit 5030295 wrote them, open whole. Never edit those in format-1/."""

import json
import shutil
from pathlib import Path

import pytest

from paddle_matrix import api
from paddle_matrix.catalog.locks import read_lock
from tests.support.product import NO_ENGINE
from tests.support.stored import holds, without

STORED = Path(__file__).with_name("format-1")
OLD = json.loads((STORED / "reports/results.json").read_text("utf-8"))
# Notes are for people, so their wording may change. Each has to stay, with the same facts.
REWORDED = {
    "Not run, or not telling, in between": "Releases in between that did not run or gave no answer",
    "The two sides are different kinds": "The two environments have different kinds",
}


@pytest.fixture
def project(product):
    shutil.copytree(STORED, product.folder, dirs_exist_ok=True)
    return product


def reworded(note):
    for old, new in REWORDED.items():
        note = note.replace(old, new)
    return note


def test_reading_keeps_every_field():
    assert holds(api.read_results(STORED / "reports").model_dump(mode="json"), OLD)


@pytest.mark.parametrize("out", ["reports", "elsewhere"])
def test_a_report_keeps_every_cell_log_number_and_verdict(project, out):
    formats = ("--format", "md", "--format", "html", "--format", "junit")
    project("report", "reports", "--out", out, *formats, env=NO_ENGINE)
    new = project.results(out)
    assert holds(new["cells"], without("classifier", OLD["cells"]))
    assert holds(new["findings"], without("notes", OLD["findings"]))
    assert holds(new["scripts"], OLD["scripts"])
    assert holds(new["environments"], OLD["environments"])
    for finding, old in zip(new["findings"], OLD["findings"], strict=True):
        assert set(map(reworded, old["notes"])) <= set(finding["notes"])
    for file in (STORED / "reports/logs").rglob("*.*"):
        name = file.relative_to(STORED / "reports")
        assert (project.folder / out / name).read_bytes() == file.read_bytes()
    assert (project.folder / out / "reply.md").read_text("utf-8").startswith("**Reproduced.**")


def test_stored_evidence_can_be_judged_again(project):
    older = OLD | {"cells": [cell | {"classifier": 0, "failure": None} for cell in OLD["cells"]]}
    project.write("reports/results.json", json.dumps(older).encode())
    project("report")
    assert holds(project.results()["cells"], without("classifier", OLD["cells"]))


def test_the_matrix_and_the_header_give_the_same_plan(project):
    planned = json.loads(project("plan", "--json", "--out", "plan").out)
    assert [environment["id"] for environment in planned["environments"]] == [
        "1.6.1-cpu",
        "1.7.2-cpu",
        "1.7.2-cudnn7.6",
    ]
    assert holds(project.results("plan")["scripts"], OLD["scripts"][1:])


def test_a_new_run_replaces_the_stored_cells_and_adds_no_column(project, engine):
    project("run", "--device", "cpu")
    new = project.results()
    assert [(c["log"], c["outcome"], c["stale"]) for c in new["cells"]] == [
        (c["log"], c["outcome"], False) for c in OLD["cells"]
    ]
    assert holds(new["findings"], without("notes", OLD["findings"]))


def test_a_lock_opens():
    lock = read_lock(STORED / "locks/tiny.toml")
    assert lock.wheel.sha256.startswith("ac94028143b2")
    assert len(lock.files) == 12


def test_it_merges_with_a_run_along_a_new_axis(project, stand_in):
    stand_in.behaviour = lambda seen: False
    options = api.Options(paddle="1.7.2", device="cpu", env="A_B=1", repeat=2)
    results = api.run(options=options).results
    assert (results.format, len(results.cells)) == (2, len(OLD["cells"]) + 1)
    assert [(finding.verdict, finding.axis) for finding in results.findings] == [
        ("regressed", "paddle"),
        ("environment", "A_B"),
    ]
