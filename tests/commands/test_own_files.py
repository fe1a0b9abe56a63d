"""No command loses a file that it did not write. The runtime is a stand-in."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from paddle_matrix import api
from paddle_matrix.catalog.locks import Lock, read_lock, render_lock, shipped_lock
from paddle_matrix.commands.lock import lock
from tests.support.github import ISSUE
from tests.support.notes import Notes
from tests.support.product import ROOT, TINY
from tests.support.reports import FAILS, during
from tests.support.stand_in import Passes

ONE = api.Options(paddle="3.3.1", device="cpu", fresh=True)
EVERY_FORMAT = replace(ONE, formats=("html", "junit"))
LOG = "reports/logs/bug/repro/3.3.1-cpu.log"


def moved_aside():
    found = (path for kind in ("kept", "edited") for path in Path().rglob(f"*.{kind}-*"))
    return {str(path): path.read_text() for path in found}


@pytest.fixture
def run(product, stand_in):
    def run(options=ONE, name="bug"):
        api.run([product.write(f"{name}.py", "import paddle")], options, monitor := Notes())
        return [note for note in monitor.notes if "was moved" in note]

    return run


def test_a_report_of_the_users_is_moved_only_if_its_format_is_asked_for(product, run):
    for name in ("report.md", "report.html", "junit.xml"):
        product.write(f"reports/{name}", f"My {name}")
    assert (len(run()), run()) == (1, [])
    assert moved_aside() == {"reports/report.kept-1.md": "My report.md"}
    assert Path("reports/junit.xml").read_text() == "My junit.xml"
    assert len(run(EVERY_FORMAT)) == 2
    assert moved_aside()["reports/report.kept-1.html"] == "My report.html"


def test_our_reports_are_kept_up_to_date_and_an_edit_to_one_is_saved(product, run):
    run(EVERY_FORMAT)
    edited = Path("reports/report.html").read_text().replace("<h1>", "<h1>Ours: ")
    product.write("reports/report.html", edited.encode())
    run(name="later")
    assert moved_aside() == {"reports/report.edited-1.html": edited}
    assert all("later" in Path("reports", f).read_text() for f in ("report.html", "junit.xml"))


def test_ordinary_work_moves_nothing_even_without_hidden_files(product, stand_in, github, run):
    for number, first in enumerate(["3.3.0", "3.3.1", "9"]):
        stand_in.behaviour, github.issue["body"] = during(first), FAILS.replace("2", str(number))
        run(EVERY_FORMAT)
        api.triage(ISSUE, ONE)
        api.run([product.write("issue.md", github.issue["body"])], ONE)
        api.report(rendering=api.Rendering(lang="zh" if number else "en"))
        Path("reports").rename("uploaded")
        shutil.copytree("uploaded", "reports", ignore=shutil.ignore_patterns(".*"))
        shutil.rmtree("uploaded")
    assert moved_aside() == {}


def test_runs_that_share_a_folder_move_nothing_and_get_their_own_replies(product, stand_in):
    paths = [product.write(f"report{number}.md", FAILS) for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda path: api.triage(path, ONE).reply, paths))
    assert all(path.name in reply for path, reply in zip(paths, replies, strict=True))
    assert moved_aside() == {}


@pytest.mark.parametrize(
    "text",
    [
        '{"accuracy": 0.9, "loss": NaN}',
        '{"format": "coco", "cells": 120, "area": 3}',
        '{"cells": [], "accuracy": 0.9}',
        '[{"image_id": 1}]',
        '{"epoch": 1}\n{"epoch": 2}\n',
    ],
)
def test_the_results_of_an_experiment_are_moved_aside(product, run, text):
    product.write("reports/results.json", text)
    with pytest.raises(api.InputError, match="is not from paddle-matrix"):
        api.report()
    assert (len(run()), moved_aside()) == (1, {"reports/results.kept-1.json": text})
    assert product.cells()["bug"]["outcome"] == "pass"


@pytest.mark.parametrize("command", ["run", "bisect", "diff", "reduce", "triage", "test"])
@pytest.mark.parametrize("text", ['{"format": 2, "cells": [', '{"format": 9, "rows": []}'])
def test_damaged_or_newer_results_stop_a_command_at_once(product, stand_in, command, text):
    results, issue = product.write("reports/results.json", text), product.write("issue.md", FAILS)
    project = product.write("lib/test_a.py", "").parent
    given = {"run": [issue], "test": project}.get(command, issue)
    with pytest.raises(api.InputError, match=r"is damaged|has format 9"):
        getattr(api, command)(given, replace(ONE, paddle="3.3.0,3.3.1"))
    assert (stand_in.containers, results.read_text()) == ([], text)
    assert list(Path("reports").iterdir()) == [Path("reports/results.json")]


def test_a_log_is_ours_only_if_the_results_name_it(product, stand_in, run):
    product.write(LOG, "Mine.")
    beside = product.write("reports/logs/bug/repro/notes.log", "Mine too.")
    run()
    stand_in.behaviour = lambda _: Passes("new\n")
    run()
    assert moved_aside() == {LOG.replace(".log", ".kept-1.log"): "Mine."}
    assert Path(LOG).read_text() == "new\n"
    Path("bug.py").unlink()
    run(name="other")
    assert (Path(LOG).exists(), beside.exists()) == (False, True)


def test_results_cannot_name_a_file_outside_logs_for_deletion(product, run):
    run()
    results, mine = product.results(), product.write("reports/train.log", "Mine.")
    results["cells"][0]["log"] = "train.log"
    product.write("reports/results.json", json.dumps(results).encode())
    run()
    assert mine.read_text() == "Mine."


def test_an_edited_issue_is_kept_when_it_is_fetched_again(product, stand_in, github):
    github.issue["body"] = FAILS
    api.triage(ISSUE, ONE)
    product.write("reports/issues/widgets-7.md", "As I edited it.")
    api.triage(ISSUE, ONE)
    assert moved_aside() == {"reports/issues/widgets-7.edited-1.md": "As I edited it."}


@pytest.mark.parametrize("version", ["format-1", "format-2"])
def test_edits_in_a_folder_of_a_released_version_are_kept(product, stand_in, version):
    shutil.copytree(ROOT / "tests/compatibility" / version / "reports", "reports")
    edits = [path.read_text() + "A remark.\n" for path in sorted(Path("reports").glob("*.md"))]
    for path, text in zip(sorted(Path("reports").glob("*.md")), edits, strict=True):
        path.write_text(text)
    api.report()
    api.report()
    assert sorted(moved_aside().values()) == sorted(edits)


def test_an_unedited_report_with_no_checksum_is_simply_kept_up_to_date(run):
    run(EVERY_FORMAT)
    reports = [Path("reports", name) for name in ("report.md", "report.html", "junit.xml")]
    for path in reports:
        path.write_text(path.read_text().rpartition("<!--")[0].replace("</html>\n", "</html>"))
    assert run(name="later") == []
    assert all("later" in path.read_text() for path in reports)


def test_a_lock_is_replaced_only_while_it_is_as_written(product, stand_in, monkeypatch):
    product.write(
        "matrix.yaml", "builds: [{name: own, wheel: paddlepaddle-0.0.0-py3-none-any.whl}]"
    )
    path = product.write("locks/own.toml", render_lock(Lock()))

    def locks(release):
        locked = shipped_lock(f"paddlepaddle-{release}")
        monkeypatch.setattr("paddle_matrix.commands.lock.lock_build", lambda *_: locked)
        ((_, changed),) = lock(None, None, False, Notes())
        assert read_lock(path) == locked
        return changed

    assert [locks(release) for release in ("3.3.0", "3.3.0", "3.3.1")] == [True, False, True]
    assert moved_aside() == {}
    path.write_text(edited := path.read_text().replace("numpy-2", "numpy-1"))
    assert locks("3.3.0")
    assert moved_aside() == {"locks/own.edited-1.toml": edited}


@pytest.mark.slow
def test_an_edited_reduction_and_the_files_beside_it_are_kept(docker_product):
    product, folder = docker_product, docker_product.folder / "reports/reduced/bug"
    product.write("bug.py", "unused = 1\nopen('data.bin', 'rb').read()  # keep\nraise KeyError(1)")
    product.write("data.bin", bytes(range(256)) * 400)
    for _ in range(2):
        assert "was moved" not in product("reduce", "bug.py", *TINY).err
    for name in ("repro.py", "data.bin"):
        (folder / name).write_text("As I edited it.")
    assert product("reduce", "bug.py", *TINY).err.count("may hold edits of yours") == 2
    assert [path.read_text() for path in folder.glob("*.edited-1.*")] == ["As I edited it."] * 2
