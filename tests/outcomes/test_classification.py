"""What no run on a CPU can show. Real runs are classified in tests/guest."""

import pytest

from paddle_matrix.outcomes.classification import classify
from paddle_matrix.results.evidence import Evidence
from tests.support.records import cell


@pytest.mark.parametrize(
    ("evidence", "log", "words"),
    [
        ({"out_of_processes": True}, "", "Raise `processes`"),
        ({"left_out": [(".cache", "why")]}, "OSError: No such file: '.cache/m.pdmodel'", None),
        ({}, "OSError: [Errno 28] No space left on device", "fills its folder"),
        (
            {},
            "OSError: [Errno 30] Read-only file system: '/data'",
            "a read-only location",
        ),
        ({"left_out": [("../data", "why")]}, "OSError: '../data' not found", "needs ../data"),
        (
            {"left_out": [("../data", "why")]},
            "ValueError: (NotFound) no 'data' (at a/b.cc:1)",
            None,
        ),
    ],
)
def test_what_a_cell_is_denied_is_not_paddles_fault(evidence, log, words):
    judged = classify(cell("1.7.2", "pass"), Evidence(exit_code=1, **evidence), log)
    assert words in judged.foreign if words else judged.foreign is None


def test_a_process_that_never_started_is_no_finding():
    assert (
        classify(cell("1.7.2", "pass"), Evidence(started=False, killed="timeout"), "").outcome
        == "not-run"
    )


@pytest.mark.parametrize(
    ("evidence", "log", "outcome"),
    [
        ({"exit_code": 1}, "Error: all CUDA-capable devices are busy or unavailable", "not-run"),
        ({"exit_code": -9, "oom_killed": True, "reached_limit": False}, "", "not-run"),
        (
            {"exit_code": -6},
            "F0101 allocator.cc:201] Cannot allocate 9.5GB in GPU 0",
            "out-of-memory",
        ),
    ],
)
def test_a_shortage_is_told_from_a_bug(evidence, log, outcome):
    assert classify(cell("1.5.2", "pass", "7.3"), Evidence(**evidence), log).outcome == outcome


NO_NCCL = "Error: Failed to find dynamic library: libnccl.so ( cannot open shared object file )"
TENSORRT_WARNING = "W0101 TensorRT dynamic library is not found. Ignore this if it is not needed."


@pytest.mark.parametrize(
    ("message", "log", "words"),
    [
        (NO_NCCL, "", "needs NCCL"),
        ("The third-party dynamic library (libnccl.so) that Paddle depends on", "", "needs NCCL"),
        ("The third-party dynamic library (libcusparseLt.so) that Paddle", "", "needs cuSPARSELt"),
        ("TensorRT is needed, but TensorRT dynamic library is not found.", "", "needs TensorRT"),
        (None, f"{TENSORRT_WARNING}\n--- Running IR pass [tensorrt_subgraph_pass]", "TensorRT"),
        (None, "Invalid CUDAPlace(1), must inside [0, 1)", "only GPU 0"),
        (None, TENSORRT_WARNING, None),
        ("The shapes differ.", NO_NCCL, None),
        ("The third-party dynamic library (libcudnn.so) that Paddle depends on", "", None),
    ],
)
def test_what_a_gpu_cell_lacks_is_not_paddles_fault(message, log, words):
    """Without a `message` from Paddle, the script crashes."""
    frame = {"file": "x.py", "line": 1, "function": "f", "module": "paddle", "code": "f()"}
    raised = {"classes": ["RuntimeError"], "message": message, "frames": [frame]}
    script = message and {"ending": "raised", "exception": raised}
    evidence = Evidence(script=script, exit_code=1 if message else -11)
    judged = classify(cell("2.4.2", "pass", "7.6"), evidence, log)
    assert judged.outcome.fails
    assert words in judged.foreign if words else judged.foreign is None


@pytest.mark.parametrize(
    ("name", "message", "more", "outcome", "foreign"),
    [
        ("MemoryError", "", {}, "out-of-memory", None),
        ("SystemError", "Fail to alloc memory of 8 size", {}, "out-of-memory", None),
        ("KeyError", "x", {"absent_name": "paddle.nn has no x"}, "incompatible", None),
        ("TypeError", "f() received unexpected keyword argument", {}, "incompatible", None),
        ("ValueError", "Cannot use CUDAPlace in CPU only version", {}, "error", "needs a GPU"),
        ("URLError", "Name or service not known", {}, "error", "needs the network"),
        ("ValueError", "The shapes differ.", {}, "error", None),
    ],
)
def test_what_an_exception_inside_paddle_stands_for(name, message, more, outcome, foreign):
    frame = {"file": "x.py", "line": 1, "function": "f", "module": "paddle", "code": "f()"}
    raised = {"classes": [name], "message": message, "frames": [frame], **more}
    evidence = Evidence(script={"ending": "raised", "exception": raised}, exit_code=1)
    judged = classify(cell("2.4.2", "pass"), evidence, "")
    assert judged.outcome == outcome
    assert foreign in judged.foreign if foreign else judged.foreign is None
