"""Stored results give the same reports, replies, terminal text and conclusions as in expected/.

With UPDATE_GOLDEN=1 the tests rewrite expected/. See README.md in this folder.
"""

import hashlib
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from tests.support.product import NO_ENGINE

HERE = Path(__file__).parent
COMPATIBILITY = HERE.with_name("compatibility")
FOLDERS = {
    **{folder.name: folder for folder in sorted((HERE / "stored").iterdir())},
    "format-1": COMPATIBILITY / "format-1/reports",
    "format-1-default-matrix": COMPATIBILITY / "format-1-default-matrix",
    "format-2": COMPATIBILITY / "format-2/reports",
}
EVERY_FORMAT = ("--format", "md,html,junit")
CONCLUSIONS = ("findings", "reproductions", "suites")
JUDGED_IN_A_CELL = ("outcome", "stale", "unexpected", "instead", "unchecked", "same_as")

# What changes with the tool's version, the style sheet or the page's script.
LEFT_OUT = {
    r"(?<=Made by paddle-matrix )\S+?(?=\.(</p>)?$)": "VERSION",
    r"(?<=paddle-matrix checksum )[0-9a-f]{16}": "CHECKSUM",
    r"(?<=script-src 'sha256-)[^']+": "HASH",
    r"(?<=^<style>).*?(?=</style>)": "STYLE",
    r"(?<=^<script>).*?(?=</script>)": "SCRIPT",
}


def stable(text):
    for pattern, placeholder in LEFT_OUT.items():
        text = re.sub(pattern, placeholder, text, flags=re.MULTILINE | re.DOTALL)
    return text


def assert_golden(case, texts):
    """`texts`, by file name, are all the files of expected/`case`."""
    folder = HERE / "expected" / case
    if os.environ.get("UPDATE_GOLDEN") == "1":
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for name, text in texts.items():
            (folder / name).write_bytes(text.encode())
    assert sorted(texts) == sorted(path.name for path in folder.iterdir())
    for name, text in texts.items():
        assert text == (folder / name).read_bytes().decode(), f"{folder / name} differs"


def report(product, *arguments, status=0, env=None):
    """Runs `report`, and gives what it printed."""
    finished = product("report", *arguments, status=status, env=NO_ENGINE | (env or {}))
    return f"{finished.out}--- standard error ---\n{finished.err}"


def written(product, *patterns):
    """The files of the output folder that match, by their paths with `-` for `/`."""
    out = product.folder / "reports"
    return {
        "-".join(path.relative_to(out).parts): stable(path.read_bytes().decode())
        for pattern in patterns
        for path in sorted(out.glob(pattern))
    }


def conclusions(product):
    """What was concluded from the cells, with one record on a line."""
    results = product.results()
    parts = {part: results[part] for part in CONCLUSIONS}
    parts["cells"] = [
        {key: cell[key] for key in ("scenario", "variant", "log", *JUDGED_IN_A_CELL) if key in cell}
        for cell in results["cells"]
    ]
    return "".join(
        json.dumps({part: record}, ensure_ascii=False) + "\n"
        for part, records in parts.items()
        for record in records
    )


def copy_stored(product, name, to="reports"):
    shutil.copytree(FOLDERS[name], product.folder / to)


def replace_results(product, **parts):
    product.write("reports/results.json", json.dumps(product.results() | parts).encode())


@pytest.mark.parametrize("name", FOLDERS)
def test_every_format_of_a_stored_folder(product, name):
    copy_stored(product, name, to="stored")
    terminal = report(product, "stored", *EVERY_FORMAT, "--summary", "summary.md")
    texts = written(product, "report.*", "junit.xml", "reply.md", "replies/*")
    assert_golden(
        name, texts | {"terminal.txt": terminal, "conclusions.jsonl": conclusions(product)}
    )
    summary = stable((product.folder / "summary.md").read_text("utf-8"))
    assert texts["report.md"] == f"{summary}<!-- paddle-matrix checksum CHECKSUM -->\n"


@pytest.mark.parametrize("name", ["scripts", "suite", "bug-reports", "triage"])
def test_the_conclusions_are_drawn_afresh(product, name):
    copy_stored(product, name)
    replace_results(product, **dict.fromkeys(CONCLUSIONS, ()))
    report(product)
    assert conclusions(product) == (HERE / "expected" / name / "conclusions.jsonl").read_text(
        "utf-8"
    )


@pytest.mark.parametrize("columns", ["40", "200"])
def test_the_text_does_not_depend_on_the_width_of_the_terminal(product, columns):
    copy_stored(product, "scripts", to="stored")
    terminal = report(product, "stored", *EVERY_FORMAT, env={"COLUMNS": columns})
    assert terminal == (HERE / "expected/scripts/terminal.txt").read_text("utf-8")


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", ["bug-reports", "triage"])
def test_replies_in_a_chosen_language(product, name, language):
    copy_stored(product, name, to="stored")
    report(product, "stored", "--lang", language)
    assert_golden(f"{name}-{language}", written(product, "replies/*"))


def test_merged_folders(product):
    """They have too many environments for a grid, and one of them cannot be read."""
    for name in ("scripts", "packages", "releases", "suite", "searches", "format-1"):
        copy_stored(product, name, to=f"parts/{name}")
    product.write("parts/damaged/results.json", "{")
    terminal = report(product, "parts", status=2)
    assert_golden("merged", written(product, "report.md") | {"terminal.txt": terminal})


def test_changes_since_another_run(product):
    copy_stored(product, "scripts", to="earlier")
    copy_stored(product, "searches")
    terminal = report(product, "--against", "earlier", "--format", "md,html")
    assert_golden("changes", written(product, "report.*") | {"terminal.txt": terminal})


def test_results_of_an_earlier_version_of_a_script(product):
    copy_stored(product, "releases")
    scripts = product.results()["scripts"]
    replace_results(product, scripts=[scripts[0] | {"digest": "edited"}, *scripts[1:]])
    terminal = report(product, *EVERY_FORMAT, "--strict", status=3)
    assert_golden("stale", written(product, "report.*", "junit.xml") | {"terminal.txt": terminal})


def test_more_results_than_a_report_has_room_for(product):
    """Each script is stored under 20 names. The formats that leave nothing out are only hashed."""
    copy_stored(product, "scripts")
    stored = product.results()
    copies = {
        part: [
            record | {"scenario": f"{record['scenario']}-{number:02}"}
            for number in range(20)
            for record in stored[part]
        ]
        for part in ("scripts", "cells", "controls")
    }
    replace_results(product, **copies, **dict.fromkeys(CONCLUSIONS, ()))
    terminal = report(product, *EVERY_FORMAT, "--summary", "reports/summary.md")
    hashes = "".join(
        f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n"
        for name, text in written(product, "report.html", "junit.xml", "summary.md").items()
    )
    texts = written(product, "report.md")
    assert "Left out for size" in texts["report.md"]
    assert_golden("crowded", texts | {"terminal.txt": terminal, "hashes.txt": hashes})
