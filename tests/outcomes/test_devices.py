"""Which runs count for their column's device. tests/rehearsal has real runs in a GPU column."""

import pytest

from paddle_matrix.outcomes.classification import classify
from paddle_matrix.results.evidence import Evidence
from tests.support.records import cell

SET_UP = "W0101 device: 0, cuDNN Version: 7.6."
FINISHED = {"ending": "finished"}
ON_GPU = FINISHED | {"used_gpu": True}


def raised(name, *frames, **more):
    """The end of a script that raised. Each frame is a module and its line of code."""
    listed = [{"file": "x", "line": 1, "function": "f", "module": m, "code": c} for m, c in frames]
    exception = {"classes": [name], "message": "no", "frames": listed}
    return {"ending": "raised", "exception": exception, **more}


def judged(device, script, asked="", log="", **more):
    """`asked` is like "executor=cpu place=gpu"."""
    pairs = [word.split("=") for word in asked.split()]
    failed = bool(script) and script["ending"] != "finished"
    evidence = Evidence(script=script, asked=pairs, exit_code=int(failed), **more)
    return classify(cell("2.4.2", "pass", "7.6" if device == "gpu" else None), evidence, log)


@pytest.mark.parametrize(
    ("script", "log", "outcome"),
    [
        (ON_GPU, "", "pass"),
        (FINISHED, "", "not-run"),
        (None, SET_UP, "pass"),
        (FINISHED, SET_UP, "pass"),  # a process that the script started
        (FINISHED | {"loaded_cudnn": True}, SET_UP, "not-run"),  # it set the card up, and no more
    ],
)
def test_no_cpu_result_stands_in_a_gpu_column(script, log, outcome):
    result = judged("gpu", script, log=log)
    assert result.outcome == outcome
    assert ("without using the GPU" in (result.reason or "")) == (outcome == "not-run")


@pytest.mark.parametrize(
    ("asked", "adaptations", "runner"),
    [
        ("executor=gpu parallel-executor=cpu", (), "ParallelExecutor"),
        ("executor=cpu parallel-executor=cpu", ("gpu-place",), None),
        ("executor=cpu predictor=cpu", ("gpu-place",), "predictor"),
        ("executor=cpu", (), "Executor"),
        ("executor=cpu predictor=gpu", (), None),
        ("predictor=cpu predictor=gpu", (), None),
    ],
)
def test_touching_the_gpu_is_not_enough_where_the_work_ran_on_the_cpu(asked, adaptations, runner):
    result = judged("gpu", ON_GPU, asked, adaptations=adaptations)
    assert f"'s {runner} ran on the CPU" in result.reason if runner else result.outcome == "pass"


@pytest.mark.parametrize(
    ("asked", "outcome"),
    [
        ("executor=cpu executor=gpu", "not-run"),
        ("default=cpu move=gpu", "not-run"),
        ("tensor=cpu tensor=gpu", "not-run"),
        ("place=cpu executor=gpu", "pass"),
        ("place=gpu executor=cpu", "pass"),
        ("tensor=cpu default=gpu move=gpu", "pass"),
    ],
)
def test_only_work_on_both_devices_is_a_comparison(asked, outcome):
    assert judged("cpu", FINISHED, asked).outcome == outcome


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        (raised("AssertionError", ("__main__", "assert a == b")), "not-run"),
        (raised("ValueError", ("__main__", "if a != b: raise ValueError()")), "not-run"),
        ({"ending": "exited"}, "not-run"),
        (raised("ValueError", ("__main__", "f()"), ("paddle", "raise ValueError()")), "error"),
        (raised("AttributeError", ("__main__", "x.grad.numpy()")), "error"),
    ],
)
def test_a_comparison_on_the_cpu_alone_loses_its_own_verdict_and_keeps_errors(script, outcome):
    assert judged("cpu", script, "default=cpu default=gpu").outcome == outcome


@pytest.mark.parametrize(
    ("script", "asked", "words"),
    [
        (ON_GPU, "card=gpu:1", None),
        (
            raised("AssertionError", ("__main__", "assert y == 1"), used_gpu=True),
            "card=gpu:1",
            None,
        ),
        (raised("OSError", ("paddle", "f()")), "card=gpu:1 card=gpu:0", "several GPUs"),
        (
            raised("AssertionError", ("__main__", "assert y.place.gpu_device_id()"), used_gpu=True),
            "card=gpu:1",
            "checks which GPU",
        ),
    ],
)
def test_one_card_stands_for_another_but_not_for_two(script, asked, words):
    result = judged("gpu", script, asked, adaptations=["first-card"])
    assert words in result.reason if words else result.outcome.is_conclusive


@pytest.mark.parametrize(
    ("log", "outcome"),
    [
        ("Ran 2 tests in 0.001s\n\nOK (skipped=2)\n", "not-run"),
        ("Ran 2 tests in 0.001s\n\nOK (skipped=1)\n", "pass"),
        ("Ran 1 test in 0.001s\n\nOK\nRan 1 test in 0.001s\n\nOK (skipped=1)\n", "pass"),
        ("Ran 0 tests in 0.000s\n\nOK\n", "not-run"),
    ],
)
def test_a_unittest_run_that_checks_nothing_is_no_pass(log, outcome):
    assert judged("cpu", FINISHED, log=log).outcome == outcome
