"""What every command that runs cells does with its output folder, whatever goes wrong."""

from pathlib import Path

import pytest

from paddle_matrix import api
from paddle_matrix.execution.executor import Executor

CODE = "```python\nimport paddle\npaddle.nope()\n```\n"
ENGLISH = f"It fails:\n\n{CODE}"
CHINESE = f"运行下面的代码时出现了报错，请问这是什么原因？\n\n{CODE}"
TWO = "3.2.0,3.2.1"
COMMANDS = {
    "run": lambda path, options: api.run([path], options),
    "bisect": api.bisect,
    "diff": api.diff,
    "reduce": api.reduce,
    "triage": api.triage,
}


@pytest.fixture
def issue(product, stand_in):
    return product.write("issue.md", ENGLISH)


def cpu(paddle=TWO, **more):
    return api.Options(paddle=paddle, device="cpu", **more)


def language_of(path="reports/reply.md"):
    return "zh" if "复现" in Path(path).read_text("utf-8") else "en"


@pytest.mark.parametrize("command", COMMANDS)
def test_damaged_results_are_refused_before_any_run(product, stand_in, issue, command):
    api.run([issue], cpu("3.3.1"))
    stored = product.folder / "reports/results.json"
    stored.write_bytes(damaged := stored.read_bytes()[:-100])
    stand_in.runs.clear()
    with pytest.raises(api.InputError, match=r"results\.json"):
        COMMANDS[command](issue, cpu())
    assert (stand_in.runs, stored.read_bytes()) == ([], damaged)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_cells_that_ran_are_kept_after_a_fault(product, stand_in, issue, command, monkeypatch):
    run = Executor.run

    def run_and_break(*arguments):
        run(*arguments)
        raise ZeroDivisionError

    monkeypatch.setattr(Executor, "run", run_and_break)
    with pytest.raises(ZeroDivisionError):
        COMMANDS[command](issue, cpu())
    stored = {cell["paddle"]: cell["outcome"] for cell in product.results()["cells"]}
    assert stored == {seen.paddle: "pass" for seen in stand_in.runs} != {}
    assert not [path for path in (product.folder / "reports").glob(".*") if path.is_dir()]


def test_a_bisection_that_ends_before_its_first_run_stores_nothing(product, issue, monkeypatch):
    def refuse(*_):
        raise api.Unavailable("There is no room.")

    monkeypatch.setattr("paddle_matrix.tools.bisect.command._announce_cost", refuse)
    with pytest.raises(api.Unavailable):
        api.bisect(issue, cpu())
    assert not (product.folder / "reports/results.json").exists()


@pytest.mark.parametrize(("device", "extras"), [("cpu,gpu", []), ("cpu", ["test"])])
def test_a_refused_bisection_leaves_no_earlier_reply(product, issue, device, extras):
    api.run([issue], cpu())
    with pytest.raises(api.InputError):
        api.bisect(product.write("next.md", ENGLISH), api.Options(device=device), extras=extras)
    assert not (product.folder / "reports/reply.md").exists()


@pytest.mark.parametrize("command", ["run", "triage"])
@pytest.mark.parametrize(
    ("text", "asked", "language"),
    [(CHINESE, {}, "zh"), (ENGLISH, {}, "en"), (CHINESE, {"lang": "en"}, "en")],
    ids=["chinese", "english", "asked"],
)
def test_a_reply_is_in_the_reports_language(product, stand_in, command, text, asked, language):
    COMMANDS[command](product.write("issue.md", text.encode()), cpu("3.3.1", **asked))
    assert language_of() == language


def test_a_report_that_is_not_selected_keeps_its_reply(product, issue):
    api.run([issue], cpu())
    api.run([issue, product.write("bug.py", "")], cpu(lang="zh", select="bug"))
    assert language_of("reports/replies/issue.md") == "en"


def test_failed_with_a_variable_runs_only_the_cells_that_failed(product, stand_in):
    script, values = product.write("bug.py", ""), ("A_B=0", "A_B=1")
    stand_in.behaviour = lambda seen: (seen.paddle, seen.variables["A_B"]) != ("3.2.1", "1")
    api.run([script], cpu(env=values))
    (cell,) = api.run([script], cpu(env=values, failed=True)).cells
    assert (str(cell.column), cell.cached) == ("3.2.1 CPU, A_B=1", False)


@pytest.mark.parametrize("command", ["bisect", "diff", "reduce"])
def test_a_tool_for_one_script_does_not_pick_one_of_several(product, stand_in, command):
    product.write("s/a.py", "")
    product.write("s/b.py", "")
    with pytest.raises(api.InputError, match=f"{command} takes one script"):
        COMMANDS[command](Path("s"), cpu())


def test_a_report_that_cannot_be_judged_is_not_checked(issue, monkeypatch):
    monkeypatch.setattr("paddle_matrix.inputs.bugs.bug_input.reproduce", lambda *_: 1 / 0)
    done = api.run([issue], cpu())
    assert [answer.answer for answer in done.results.reproductions] == ["not-checked"]
    assert api.exit_status(done.cells, strict=True) == 3
