"""Which runs follow a failure, and which of them counts. The runtime is a stand-in."""

import pytest

from paddle_matrix import api
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.retries import faithful_attempt
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.model import SelfCheck
from paddle_matrix.runtimes.session import Job


@pytest.fixture
def run(product, stand_in):
    def run(behaviour):
        stand_in.behaviour = behaviour
        script = product.write("bug.py", "import paddle")
        return api.run([script], api.Options(paddle="3.3.1")).cells[0]

    return run


def test_a_failure_is_confirmed_cold_with_the_same_seed(run, stand_in):
    cell = run(lambda seen: False)
    assert (cell.outcome, cell.notes) == ("error", ())
    assert [(seen.warm, seen.seed) for seen in stand_in.runs] == [(True, 1), (False, 1)]


def test_a_failure_that_only_a_warm_start_gives_is_not_believed(run):
    cell = run(lambda seen: not seen.warm)
    assert (cell.outcome, cell.flaky) == ("pass", False)
    assert "failed when forked" in cell.notes[0]


def test_the_cold_failure_is_the_one_shown(run):
    assert run(lambda seen: "warm" if seen.warm else "cold").failure.message == "cold"


def test_a_pass_needs_one_run(run, stand_in):
    assert run(lambda seen: True).outcome == "pass"
    assert len(stand_in.runs) == 1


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
