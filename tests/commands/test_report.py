import json
import shutil

import pytest

from paddle_matrix import api
from tests.support.product import NO_ENGINE, ROOT
from tests.support.records import cell, stored


@pytest.fixture
def product(product):
    product.variables = NO_ENGINE
    return product


def test_the_example_is_what_its_results_render(product):
    example = ROOT / "reports/example"
    product("report", example, "--out", "again")
    again, stored_text = product.report("again"), (example / "report.md").read_text("utf-8")
    assert again.partition("\nMade by")[0] == stored_text.partition("\nMade by")[0]


def test_the_default_matrix_of_format_1_opens_whole_and_leaves_the_gpu_bug_unchecked(product):
    folder = ROOT / "tests/compatibility/format-1-default-matrix"
    product("report", folder)
    before, after = json.loads((folder / "results.json").read_text("utf-8")), product.results()
    for old, new in zip(before["cells"], after["cells"], strict=True):
        failure = old["failure"] and {key: new["failure"][key] for key in old["failure"]}
        assert old.items() <= (new | {"log": old["log"], "failure": failure}).items()
    for old, new in zip(before["findings"], after["findings"], strict=True):
        is_unchecked = old["scenario"] == "batch-norm-cudnn"
        assert new["verdict"] == ("inconclusive" if is_unchecked else old["verdict"])
    answers = {each["scenario"]: each["answer"] for each in after["reproductions"]}
    assert answers["batch-norm-cudnn"] == "not-checked"
    assert "not-run" not in product.report()


def test_the_example_is_never_merged_into_a_run(product):
    shutil.copytree(ROOT / "reports/example", product.folder / "reports/example")
    stored(product.folder / "reports", cell("1.7.2", "pass"))
    product("report", "reports", "--out", "merged")
    assert list(product.cells("merged")) == ["bug"]


def test_only_the_contracts_fields_are_needed(product):
    least = {
        "scenario": "a",
        "variant": "repro",
        "paddle": "1.7.2",
        "device": "cpu",
        "cudnn": None,
        "outcome": "error",
    }
    product.write("part/results.json", json.dumps({"format": 1, "cells": [least]}))
    product("report", "part", "--format", "html", "--format", "junit", "--format", "md")
    assert product.finding()["verdict"] == "fails-everywhere"
    assert {"report.html", "junit.xml", "report.md"} <= {
        path.name for path in (product.folder / "reports").iterdir()
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"format": 1, "cells": [', "is damaged"),
        ('{"format": 3}', "has format 3"),
        ("[]", "is damaged"),
    ],
)
def test_a_file_that_cannot_be_merged_is_named_and_never_overwritten(product, text, words):
    stored(product.folder / "parts/good", cell("1.7.2", "pass"))
    bad = product.write("parts/bad/results.json", text)
    assert f"parts/bad/results.json {words}" in product("report", "parts", status=2).err
    assert "parts/bad/results.json" in product.report()
    assert product.cells()["bug"]["outcome"] == "pass"
    product.write("bug.py", "")
    assert words in product("run", "bug.py", "--out", "parts/bad", status=2).err
    assert bad.read_text() == text


def test_changes_since_another_run(product):
    stored(
        product.folder / "old", cell("1.6.1", "pass"), cell("1.7.2", "pass"), cell("1.8.5", "pass")
    )
    product("report", "--out", "old")
    stored(product.folder / "reports", cell("1.6.1", "pass"), cell("1.7.2", "crash"))
    assert product("report", "--against", "old").out.split("\n")[-5:-1] == [
        "3 changes since the other run.",
        "  bug, verdict: passes -> regressed (1.6.1 to 1.7.2)",
        "  bug, 1.7.2 CPU: pass -> crash",
        "  bug, 1.8.5 CPU: pass -> absent",
    ]
    assert "bug, 1.7.2 CPU: pass → crash" in product.report()


def test_the_output_folder_has_equal_standing_when_it_is_named(product):
    stored(product.folder / "a", cell("1.7.2", "error", finished="2026-01-01T00:00:00Z"))
    stored(product.folder / "b", cell("1.7.2", "pass", finished="2026-01-02T00:00:00Z"))
    product("report", "a", "b", "--out", "a")
    assert product.finding("a")["verdict"] == "flaky"


def test_a_reply_keeps_its_language_until_another_is_asked_for(product, stand_in):
    issue = product.write("issue.md", "```python\nimport paddle\nprint(paddle)\n```")
    api.run([issue], api.Options(paddle="3.3.1", lang="zh"))
    reply = product.folder / "reports/reply.md"
    chinese = reply.read_text()
    api.run([product.write("other.py", "")], api.Options(paddle="3.3.1"))
    product("report", "--format", "html")
    product("run", "issue.md", "--paddle", "3.3.1", env=NO_ENGINE, status=3)
    assert (reply.read_text(), "复现" in chinese) == (chinese, True)
    product("report", "--lang", "en")
    assert "To repeat this" in reply.read_text()
