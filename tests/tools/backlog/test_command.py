"""A backlog from its folder to its results: sharing, faults, budgets, and going on."""

import errno
import json
from pathlib import Path

import pytest

from paddle_matrix import api
from paddle_matrix.provision.disk.space import Cost, Space
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.tools.triage import inquiry
from tests.support.backlogs import MIXED, as_the_code_says, groups_of, report
from tests.support.notes import Notes
from tests.support.product import NO_ENGINE
from tests.support.stand_in import Passes

GROUPS = {
    "empty": "needs-information",
    "live": "still-broken",
    "mended": "fixed",
    "never": "not-reproduced",
    "on-gpu": "not-checked",
    "regression": "still-broken",
}


def test_each_report_gets_its_group_and_the_reply_that_it_would_get_alone(backlog):
    found = backlog(MIXED)
    assert groups_of(found) == GROUPS
    assert found.replies["empty"].read_text("utf-8").startswith("**Please add a script")
    for name in GROUPS.keys() - {"empty"}:
        options = api.Options(paddle="2.6.2,3.3.1", out=Path(f"alone-{name}"))
        alone = api.triage(Path(f"issues/{name}.md"), options)
        assert found.replies[name] == Path(f"reports/replies/{name}.md")
        assert found.replies[name].read_text("utf-8") == alone.reply
    assert not Path("reports/reply.md").exists()


def test_an_environment_is_started_once_for_each_core_and_then_closed(backlog, stand_in):
    backlog({str(n): report(f"op{n}", first="3") for n in range(60)}, python="3.10")
    assert len(stand_in.runs) > 60 * 4
    environments = {tuple(run.versions.items()) for run in stand_in.runs}
    assert len(stand_in.containers) <= len(environments) * stand_in.capacity.cores
    assert all(container.closed for container in stand_in.containers)


def test_a_report_that_cannot_be_read_costs_only_itself(backlog):
    bad = {"picture": b"\x89PNG\r\n" + bytes(range(256)), "huge": b"loss 0.5\n" * 200_000}
    found = backlog(bad | {"cut": "```python\nimport paddle\npaddle.add(x,\n```"} | MIXED)
    unread = dict.fromkeys(bad, "not-checked")
    assert groups_of(found) == GROUPS | unread | {"cut": "needs-information"}
    problems = {issue.name: issue.problem for issue in found.issues}
    assert "larger than the limit" in problems["huge"]
    assert "could not be read" in found.replies["picture"].read_text("utf-8")


def test_a_fault_in_one_triage_costs_only_that_report(backlog, monkeypatch):
    investigate = inquiry.investigate

    def failing(runs):
        investigate(runs)
        assert runs.scripts[0].name.scenario != "mended"

    monkeypatch.setattr(inquiry, "investigate", failing)
    assert groups_of(backlog(MIXED)) == GROUPS | {"mended": "not-checked"}
    monkeypatch.setattr(inquiry, "investigate", investigate)
    assert groups_of(backlog(MIXED)) == GROUPS


@pytest.mark.parametrize("runs", [1, 6, 14, 22])
def test_a_stop_closes_no_report_early_and_the_same_command_goes_on(backlog, stand_in, runs):
    monitor = Notes()

    def stopping(seen):
        if len(stand_in.runs) >= runs:
            monitor.stop()
        return as_the_code_says(seen)

    stand_in.behaviour = stopping
    found = backlog(MIXED, monitor=monitor)
    unfinished = [issue for issue in found.issues if issue.is_cut_short]
    assert unfinished
    assert {issue.group for issue in unfinished} <= {"not-checked", "still-broken"}
    assert all(container.closed for container in stand_in.containers)
    assert all(path.is_file() for path in found.replies.values())
    stand_in.behaviour = as_the_code_says
    found = backlog(MIXED)
    assert groups_of(found) == GROUPS
    assert not any(issue.has_moved for issue in found.issues)


def test_with_no_time_nothing_runs_and_nothing_is_answered(backlog, stand_in):
    found = backlog(MIXED, budget=0)
    assert set(groups_of(found).values()) == {"not-checked", "needs-information"}
    assert stand_in.runs == []


def test_answers_are_kept_until_the_report_or_the_options_change(backlog, stand_in):
    edited = backlog(MIXED).replies["live"]
    edited.write_text("In my own words.", "utf-8")
    changed = MIXED | {"never": report("exp", first="3")}
    assert groups_of(backlog(changed)) == GROUPS | {"never": "still-broken"}
    assert "Keeping the earlier answers to 5 reports." in backlog.notes.notes
    assert edited.read_text("utf-8") == "In my own words."
    assert not Path("reports/reply.md").exists()
    stand_in.runs.clear()
    backlog(changed, fresh=True)
    assert len({run.source for run in stand_in.runs}) == 5


def test_after_a_release_it_says_which_reports_have_moved(backlog, stand_in):
    texts = {"a": report("abs", last="3.0.0", release="3.0.0"), "b": report("add", release="3.0.0")}
    assert set(groups_of(backlog(texts, "2.6.2,3.0.0")).values()) == {"still-broken"}
    # With no time for the new release, the old answers must not pass for current ones.
    assert set(groups_of(backlog(texts, "3.0.0,3.3.1", budget=0)).values()) == {"not-checked"}
    found = backlog(texts, "3.0.0,3.3.1")
    assert [(i.name, i.was.group, i.group) for i in found.issues if i.has_moved] == [
        ("a", "still-broken", "fixed")
    ]
    assert "a: still broken → can be closed" in Path("reports/report.md").read_text("utf-8")
    assert not any(issue.has_moved for issue in backlog(texts, "3.0.0,3.3.1").issues)


def test_a_report_that_has_lost_its_code_keeps_no_earlier_answer(backlog):
    backlog(MIXED)
    found = backlog({"mended": "Never mind."})
    assert groups_of(found)["mended"] == "needs-information"
    api.report()
    assert found.replies["mended"].read_text("utf-8").startswith("**Please add a script")


def test_an_answer_by_a_script_of_ones_own_counts_and_is_kept(backlog, product):
    backlog(MIXED)
    script = product.write("check.py", "import paddle  # fails 3 9 It is wrong\n")
    api.triage("issues/empty.md", api.Options(paddle="2.6.2,3.3.1"), script=script)
    stored = {issue.name: issue.group for issue in api.read_results(Path("reports")).backlog}
    assert stored["empty"] == "still-broken"
    assert groups_of(backlog(MIXED, "3.0.0,3.3.1"))["empty"] == "still-broken"


def test_an_image_that_many_reports_need_is_paid_for_once(product, backlog, monkeypatch):
    def cost(_, layers):
        return Cost(store=len({layer.key for layer in layers}) << 20)

    monkeypatch.setattr(Space, "cost", cost)
    for number in range(5):
        product.write(f"issues/{number}.md", report(f"op{number}", last="2.6.2", release="2.6.2"))
    options = api.Options(paddle="2.6.2,3.3.1", no_controls=True)
    assert set(groups_of(api.triage_backlog("issues", options, disk=2 << 20)).values()) == {"fixed"}
    options = api.Options(paddle="2.6.2,3.3.1", out=Path("tight"))
    tight = api.triage_backlog("issues", options, disk=1 << 20)
    assert {cell.paddle for cell in tight.results.cells} == {"3.3.1"}


def test_a_wrong_option_ends_the_command_before_any_run(backlog, stand_in):
    with pytest.raises(api.InputError, match="takes one value"):
        backlog(MIXED, python="3.10,3.11")
    assert stand_in.runs == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a.md", "b.md", "--post"], "post --group"),
        (["a.md", "--limit", "3"], "issues of --repo"),
        ([], "Give a report, a folder, or --repo"),
        (["."], "holds no bug report"),
        (["a.md", "-"], "Standard input holds one report"),
        (["--repo", "Paddle"], "such as PaddlePaddle/Paddle"),
    ],
)
def test_what_is_no_backlog_is_refused(product, arguments, words):
    assert words in " ".join(product("triage", *arguments, status=2).err.split())


def test_without_an_engine_no_reply_is_written(product):
    product.write("issues/a.md", MIXED["live"])
    product("triage", "issues", "--paddle", "3.3.1", env=NO_ENGINE, status=3)
    assert not (product.folder / "reports/replies").exists()


def test_the_command_sorts_real_reports(docker_product):
    code = "```python\nimport paddle\nprint(paddle.abs(paddle.to_tensor([-2.5])).item())\n```\n"
    fails = "```python\nimport paddle\npaddle.ones([2]).reshape([5])\n```\n"
    fails += "```\nValueError: (InvalidArgument) The 'shape' in ReshapeOp is invalid.\n```\n"
    texts = {
        "1": f"paddle 3.3.1\n{code}It prints -2.5, but should print 2.5.",
        "2": f"paddle 3.3.1\n{fails}",
        "3": f"# ::error::@all\n\npaddle 3.3.1\n{fails.replace('5', '7')}",
        "10": "",
    }
    for name, text in texts.items():
        docker_product.write(f"issues/{name}.md", text)
    command = ("triage", "issues", "--paddle", "3.3.1")
    issues = json.loads(docker_product(*command, "--json").out)["issues"]
    assert [(each["name"], each["group"], each["duplicates"]) for each in issues] == [
        ("1", "not-reproduced", []),
        ("2", "still-broken", ["3"]),
        ("3", "still-broken", ["2"]),
        ("10", "needs-information", []),
    ]
    assert all((docker_product.folder / each["reply"]).is_file() for each in issues)
    said = docker_product(*command, "missing.md", "--strict", status=3).said
    assert said.startswith("Still broken (2) 2 Reproduced on 3.3.1.")
    assert "Cannot read missing.md" in said
    assert "No report that had its answer has moved to another group" in said


def test_a_reply_shows_its_values_however_many_outputs_were_read(backlog, stand_in):
    stand_in.behaviour = lambda seen: Passes(f"{seen.source.split()[-1]}.25\n")
    code = (
        "```python\nimport paddle\nprint(paddle.ones([1]))  # {0}\n```\nIt prints {0}.25, not 7.5."
    )
    found = backlog({str(n): code.format(n) for n in range(100, 180)}, "3.3.1")
    texts = {name: path.read_text("utf-8") for name, path in found.replies.items()}
    assert [name for name, text in texts.items() if f"prints `{name}.25`" not in text] == []


def test_an_edited_reply_stays_for_as_long_as_its_answer_does(backlog):
    edited = backlog(MIXED).replies["mended"]
    edited.write_text("In my own words.", "utf-8")
    api.report()
    backlog({"mended": MIXED["mended"] + "Thanks!"})
    assert edited.read_text("utf-8") == "In my own words."
    backlog(MIXED, "2.6.2,3.0.0,3.3.1")
    assert edited.with_stem("mended.edited-1").read_text("utf-8") == "In my own words."


def test_a_full_disk_costs_the_logs_and_no_answer(backlog, monkeypatch):
    write, failures = ResultFolder.write, [OSError(errno.ENOSPC, "Full", "reports/results.json")]

    def write_once_there_is_room(*arguments):
        if failures:
            raise failures.pop()
        return write(*arguments)

    monkeypatch.setattr(ResultFolder, "write", write_once_there_is_room)
    found = backlog({"live": report("abs"), "mended": report("add", last="2.6.2", release="2.6.2")})
    assert groups_of(found) == {"live": "still-broken", "mended": "fixed"}
    assert any("logs are left out" in note for note in backlog.notes.notes)
