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


NO_GL = "libGL.so.1: cannot open shared object file: No such file or directory"
HEAD = "Traceback (most recent call last):\n"
LOGGED = f"{HEAD}ImportError: {NO_GL}\n"
CHAIN = "\nDuring handling of the above exception, another exception occurred:\n\n"


@pytest.mark.parametrize(
    ("error", "package", "log", "library"),
    [
        (f"ImportError {NO_GL}", "cv2", "", "libGL.so.1"),
        ("OSError sndfile library not found", "soundfile", "", "sndfile"),
        ("ImportError Failed importing cv2", "paddle", LOGGED + CHAIN + HEAD, "libGL.so.1"),
        ("CalledProcessError", "subprocess", f"{LOGGED}{HEAD}subprocess.CalledProcessError", "GL"),
        (None, "", LOGGED, "libGL.so.1"),
        (None, "", f"tool: error while loading shared libraries: {NO_GL}", "libGL.so.1"),
        ("ValueError bad shape", "paddle", f"{LOGGED}{HEAD}ValueError: bad shape", None),
        (None, "", f"{LOGGED}{HEAD}ValueError: bad shape", None),
        (f"OSError ./{NO_GL}", "ctypes", "", None),
        ("ImportError libphi.so: cannot open shared object file", "paddle", "", None),
    ],
)
def test_a_missing_system_library_is_nobodys_bug(error, package, log, library):
    name, _, message = (error or "").partition(" ")
    frame = {"file": "a.py", "line": 1, "function": "f", "code": "", "module": package}
    raised = {"classes": [name], "message": message, "frames": [frame]}
    script = error and {"ending": "raised", "exception": raised}
    judged = classify(cell("2.6.2", "pass"), Evidence(exit_code=1, script=script), log)
    assert judged.outcome == "error"
    if library:
        assert "needs the system library" in judged.foreign
        assert library in judged.foreign
    else:
        assert judged.foreign is None


@pytest.mark.parametrize(
    ("importer", "module", "words"),
    [
        ("paddlenlp", "pip", "paddlenlp imports pip, which is not installed"),
        ("paddlenlp", "distutils", "Choose another `--python`"),
        ("paddlenlp", "scipy.old", "something that the installed scipy lacks"),
        ("paddlenlp", "paddle.fluid", None),
        ("paddle", "setuptools", None),
    ],
)
def test_a_package_that_a_kit_lacks_is_not_paddles_fault(importer, module, words):
    frame = {"file": "a.py", "line": 1, "function": "<module>", "code": "", "module": importer}
    message = f"No module named '{module}'"
    raised = {"classes": ["ModuleNotFoundError"], "message": message, "frames": [frame]}
    evidence = Evidence(exit_code=1, script={"ending": "raised", "exception": raised})
    foreign = classify(cell("2.6.2", "pass"), evidence, "").foreign
    assert words in foreign if words else foreign is None
