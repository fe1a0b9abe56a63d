"""No command loses an edited reply, or leaves an outdated one. The runtime is a stand-in."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from paddle_matrix import api
from tests.support.notes import Notes
from tests.support.reports import FAILS

ONE = api.Options(paddle="3.3.1", device="cpu")
MOVED = "reports/reply.md may hold edits of yours, so it was moved to reports/reply.edited-1.md."


@pytest.fixture(autouse=True)
def answered(product, stand_in):
    api.triage(product.write("issue.md", FAILS), ONE)
    product.write("other.md", FAILS)
    product.write("no-code.md", "It fails.")


def kept():
    return [path.read_text() for path in sorted(Path("reports").glob("reply.*.md"))]


def run(source, options, monitor):
    return api.run([Path(source)], options, monitor)


@pytest.mark.parametrize(
    ("command", "source"),
    [
        (api.triage, "other.md"),
        (api.triage, "mistyped.md"),
        (api.triage, "no-code.md"),
        (run, "other.md"),
    ],
)
def test_it_is_moved_and_the_user_is_told(product, command, source):
    product.write("reports/reply.md", "As I edited it.")
    monitor = Notes()
    for _ in range(2):
        with suppress(api.InputError):
            command(source, ONE, monitor)
    assert kept() == ["As I edited it."]
    assert monitor.notes.count(MOVED) == 1


def test_each_edit_gets_a_file_of_its_own(product):
    product.write("reports/reply.md", "First.")
    assert MOVED in " ".join(product("report").err.split())
    product.write("reports/reply.md", "Second.")
    api.report()
    assert kept() == ["First.", "Second."]


def test_it_outlives_its_report(product):
    product.write("reports/reply.md", "As I edited it.")
    Path("issue.md").unlink()
    api.run([product.write("script.py", "")], ONE)
    assert (kept(), Path("reports/reply.md").exists()) == (["As I edited it."], False)


def test_a_run_of_its_extracted_script_leaves_it_alone(product):
    reply = product.write("reports/reply.md", "As I edited it.")
    api.run([Path("reports/extracted/issue/repro.py")], ONE)
    assert reply.read_text() == "As I edited it."


def test_a_reply_that_nobody_edited_is_simply_replaced():
    api.triage("other.md", ONE)
    api.report(rendering=api.Rendering(lang="zh"))
    assert kept() == []


def test_it_is_withdrawn_when_another_report_of_that_name_is_merged_in(product):
    namesake = product.write("issue.md", FAILS.replace("ones", "zeros"))
    api.run([namesake], replace(ONE, out=Path("part")))
    product("report", "part")
    assert (kept(), Path("reports/reply.md").exists()) == ([], False)
