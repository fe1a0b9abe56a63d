"""Files of format 2, as 0.2.0 (commit e659599) wrote them, open whole. Never edit format-2/."""

import json
import shutil
from pathlib import Path

import pytest

from paddle_matrix import api
from tests.support.product import NO_ENGINE
from tests.support.stored import holds, without

STORED = Path(__file__).with_name("format-2")
OLD = json.loads((STORED / "reports/results.json").read_text("utf-8"))


@pytest.fixture
def project(product):
    shutil.copytree(STORED, product.folder, dirs_exist_ok=True)
    return product


def assert_keeps_everything(new):
    assert holds(new["cells"], without("classifier", OLD["cells"]))
    for part in OLD.keys() - {"format", "tool", "cells"}:
        assert holds(new[part], OLD[part]), part


def test_reading_keeps_every_field():
    assert holds(api.read_results(STORED / "reports").model_dump(mode="json"), OLD)


@pytest.mark.parametrize("out", ["reports", "elsewhere"])
def test_a_report_keeps_every_cell_log_verdict_and_answer(project, out):
    project("report", "reports", "--out", out, "--format", "md,html,junit", env=NO_ENGINE)
    assert_keeps_everything(project.results(out))
    for file in filter(Path.is_file, (STORED / "reports/logs").rglob("*")):
        name = file.relative_to(STORED / "reports")
        assert (project.folder / out / name).read_bytes() == file.read_bytes()
    reply = (project.folder / out / "reply.md").read_text("utf-8")
    assert reply.startswith("**Regressed after 2.6.2 and by 3.3.1.**")
    assert not list((project.folder / out).glob("reply.*.md"))


def test_stored_evidence_can_be_judged_again(project):
    older = OLD | {"cells": [cell | {"classifier": 0, "failure": None} for cell in OLD["cells"]]}
    project.write("reports/results.json", json.dumps(older).encode())
    project("report")
    assert_keeps_everything(project.results())


def test_the_matrix_and_the_header_give_the_same_plan(project):
    planned = json.loads(project("plan", "--json", "--out", "plan").out)
    assert [each["id"] for each in planned["environments"]] == ["2.6.2-cpu", "3.3.1-cpu"]
    (old,) = (script for script in OLD["scripts"] if script["scenario"] == "loss")
    assert holds(project.results("plan")["scripts"], without("location", [old]))


def test_a_new_run_replaces_its_own_cells_and_leaves_the_others(project, engine):
    project("run", "--paddle", "3.3.1")
    new = project.results()
    assert [(c["log"], c["outcome"], c["stale"]) for c in new["cells"]] == [
        (c["log"], c["outcome"], False) for c in OLD["cells"]
    ]
    assert holds(new["findings"], without("notes", OLD["findings"]))


def test_it_merges_with_format_1(project):
    results = api.report(
        [STORED.with_name("format-1") / "reports"], project.folder / "reports"
    ).results
    scenarios = {finding.scenario for finding in results.findings}
    assert scenarios > {finding["scenario"] for finding in OLD["findings"]}
    assert not results.notes
