"""Which runs follow a failure, and which of them counts. The runtime is a stand-in."""

import pytest

from paddle_matrix import api
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.retries import faithful_attempt
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.model import SelfCheck
from paddle_matrix.runtimes.connection import Job
from paddle_matrix.session.request import MOST_SCRIPTS_UNFORKED
from tests.support.reports import FAILS, MESSAGE

PLAIN, EXPECTING = (
    "import paddle",
    '# /// script\n# tool.paddle-matrix.expect = {outcome = "pass"}\n# ///\n',
)


@pytest.fixture
def run(product, stand_in):
    """Runs bug.py among `others` that pass. `run.seen` then has the runs of bug.py."""

    def run(behaviour, text=PLAIN, others=MOST_SCRIPTS_UNFORKED, name="bug.py"):
        stand_in.behaviour = lambda seen: seen.script.startswith("other") or behaviour(seen)
        paths = [product.write(f"other{number}.py", PLAIN) for number in range(others)]
        cells = api.run([product.write(name, text), *paths], api.Options(paddle="3.3.1")).cells
        run.seen = [(s.warm, s.seed) for s in stand_in.runs if not s.script.startswith("other")]
        return next(cell for cell in cells if cell.scenario == "bug")

    return run


def test_up_to_20_scripts_start_in_a_new_process(run, stand_in):
    assert run(lambda seen: seen.warm, others=19).outcome == "error"
    assert not any(seen.warm for seen in stand_in.runs)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bug.py", EXPECTING + PLAIN),
        ("bug.py", EXPECTING.replace("expect", "reported") + PLAIN),
        ("bug.md", f"It fails:\n\n```python\n{PLAIN}\npaddle.ones([1])\n```"),
    ],
)
def test_so_does_one_that_stands_for_a_bug_among_any_number(run, stand_in, name, text):
    run(lambda seen: True, text, others=30, name=name)
    assert (run.seen, sum(seen.warm for seen in stand_in.runs)) == ([(False, 1)], 30)


@pytest.mark.parametrize(
    ("name", "text", "runs"),
    [
        ("bug.py", "x[paddle.to_tensor([14, 15])] = 1.0", 4),
        ("bug.py", "x[rows, 0] += 1", 4),
        ("bug.py", "paddle.scatter_nd_add(x, rows, y)", 4),
        ("bug.py", EXPECTING.replace("expect", "reported").replace("pass", "crash"), 4),
        (
            "bug.md",
            f"It dies of a segmentation fault:\n\n```python\n{PLAIN}\npaddle.ones([1])\n```",
            4,
        ),
        ("bug.py", "x[0], d['loss'] = y[rows], 1\nfor i in rows: x[i, :2] = 1", 1),
    ],
)
def test_a_pass_that_may_have_damaged_memory_gets_more_processes(run, name, text, runs):
    run(lambda seen: True, text, others=0, name=name)
    assert sorted(run.seen) == [(False, seed + 1) for seed in range(runs)]


def test_a_forked_failure_is_confirmed_cold_with_the_same_seed(run):
    cell = run(lambda seen: False)
    assert (cell.outcome, cell.notes, run.seen) == ("error", (), [(True, 1), (False, 1)])


def test_a_failure_that_only_a_warm_start_gives_is_not_believed(run):
    cell = run(lambda seen: not seen.warm)
    assert (cell.outcome, cell.flaky) == ("pass", False)
    assert "failed when forked" in cell.notes[0]


def test_the_cold_failure_is_the_one_shown(run):
    assert run(lambda seen: "warm" if seen.warm else "cold").failure.message == "cold"


def test_a_pass_needs_one_run(run):
    assert (run(lambda seen: True).outcome, run.seen) == ("pass", [(True, 1)])


@pytest.mark.parametrize(
    ("as_written", "when_moved", "runs", "is_moved"),
    [
        ("", "", 1, False),
        ("executor=cpu", "executor=cpu", 2, True),
        ("place=cpu executor=gpu", "", 1, False),
        ("executor=cpu", "executor=cpu executor=gpu", 2, False),  # it had stopped before its GPU
    ],
)
def test_only_a_script_that_keeps_to_the_cpu_is_moved(as_written, when_moved, runs, is_moved):
    jobs = []

    def run(job):
        jobs.append(job)
        asked = when_moved if "gpu-place" in job.adapt else as_written
        pairs = [word.split("=") for word in asked.split()]
        evidence = Evidence(exit_code=0, asked=pairs, adaptations=job.adapt)
        return Attempt(evidence, b"", None, SelfCheck(computed=True))

    attempt = faithful_attempt(Job("bug.py", (), 60, (), {}, adapt=("gpu-place",)), run)
    assert (len(jobs), "gpu-place" in attempt.evidence.adaptations) == (runs, is_moved)


def test_an_error_of_a_new_process_is_not_tried_in_one_again_for_each_repeat(triage, stand_in):
    triage(f"paddle 3.3.1\n{FAILS}", lambda _: MESSAGE, paddle="3.3.1")
    assert sorted((s.seed, s.warm) for s in stand_in.runs) == [
        (1, False),
        (2, False),
        (3, True),
        (4, True),
    ]
