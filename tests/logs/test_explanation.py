from pathlib import Path

import pytest

from paddle_matrix.logs.explanation import explain, rules

ROOT = Path(__file__).parents[2]
OLD_CUDNN = "Paddle is compiled with CUDNN 7.6, but CUDNN version in your machine is 7.1, so"
BAD_PARAM = "[Hint: CUDNN_STATUS_BAD_PARAM] at (/p/batch_norm_op.cu:200)"
EVIDENCE = [
    ("opencv-lacks-libraries", "ImportError: libGL.so.1: cannot open shared object file"),
    ("cudnn-older-than-build", OLD_CUDNN),
    (
        "cudnn-not-found",
        "Error: Cannot load cudnn shared library. Cannot invoke method cudnnCreate",
    ),
    ("cudnn-not-found", "The third-party dynamic library (cudnn64_8.dll) is not configured"),
    ("cudnn-not-found", "ImportError: libcudnn.so.8: cannot open shared object file"),
    ("driver-too-old", "CUDA error(35), CUDA driver version is insufficient for CUDA runtime"),
    ("no-kernel-for-card", "CUDA error(209), no kernel image is available for execution"),
    ("gpu-memory", "Out of memory error on GPU 3. Cannot allocate 2.5GB memory on GPU 3"),
    ("gpu-memory", "OSError: (External) CUDA error(2), out of memory."),
    ("protobuf-too-new", "TypeError: Descriptors cannot be created directly."),
    ("no-avx", "Error: Your machine doesn't support AVX, but the installed one is avx core"),
    ("illegal-instruction", "非法指令 (核心已转储)"),
    ("wrong-dtype", "Tensor holds the wrong type, it holds double, but desires to be float."),
    ("wrong-dtype", "TypeError: The data type of 'x' in tile must be ['float32'], but got int8."),
    ("broadcast-mismatch", "Broadcast dimension mismatch. X = [2, 3] and Y = [4]."),
    (
        "channel-mismatch",
        "The number of input channels should be equal to filter channels * groups",
    ),
    ("channel-mismatch", "The number of input's channels should be equal to filter's channels"),
    ("build-machine-path", r"No. at (E:\build\paddle\paddle/fluid/operators/tile_op.cc:52)"),
    ("batch-norm-input-needs-no-gradient", "PaddleCheckError:  at [/p/batch_norm_op.cc:381]"),
    ("calc-gradient-through-batch-norm", "calc_gradient(a, b)\nx at [/p/batch_norm_op.cc:325]"),
    ("batch-norm-bad-param", f"device: 0, cuDNN Version: 7.2.\n{BAD_PARAM}"),
    ("unsupported-card", "RuntimeError: Unsupported GPU architecture"),
    ("fluid-removed", "ModuleNotFoundError: No module named 'paddle.fluid'"),
    ("pir-lacks-old-attribute", "'paddle.base.libpaddle.pir.Block' object has no attribute 'x'"),
    (
        "onednn-pir-attribute",
        "(Unimplemented) ConvertPirAttribute2RuntimeAttribute not support [a]",
    ),
    ("zero-dimensional", "too many indices for array: array is 0-dimensional, but 1 were indexed"),
    ("numpy-2-binary", "A module that was compiled using NumPy 1.x cannot be run in"),
    ("numpy-scalar-conversion", "only 0-dimensional arrays can be converted to Python scalars"),
    ("export-is-json", "RuntimeError: (NotFound) Cannot open file out/model.pdmodel, please"),
    ("read-only", "OSError: [Errno 30] Read-only file system: 'data/list.txt'"),
    ("file-not-found", "FileNotFoundError: [Errno 2] No such file or directory: 'a.npy'"),
]


@pytest.mark.parametrize(("rule", "log"), EVIDENCE)
def test_evidence_fires_its_rule_and_no_other(rule, log):
    (hint,) = explain(f"Epoch 1\n{log}\nEpoch 2").hints
    assert hint.id == rule
    assert hint.evidence in [" ".join(line.split()) for line in log.split("\n")]


def test_every_rule_has_been_seen_to_fire():
    assert sorted(rule["id"] for rule in rules()) == sorted({rule for rule, _ in EVIDENCE})


@pytest.mark.parametrize(
    "log",
    [
        "",
        "device: 0, cuDNN Version: 7.3.",
        "nvcc fatal : Unsupported gpu architecture 'compute_50'",
        "too many indices for array: array is 1-dimensional, but 2 were indexed",
        BAD_PARAM,
        f"I had cudnn 7.3 before.\ndevice: 0, cuDNN Version: 7.6.\n{BAD_PARAM}",
        "cuDNN Version: 7.3.\n[Hint: CUDNN_STATUS_BAD_PARAM] at (/p/conv_cudnn_op.cu:20)",
        "Error: The scale is empty. at (/p/batch_norm_op.cc:445)",
        "Error:  at (/p/batch_norm_op.cc:4450)",
        "x at [/p/batch_norm_op.cc:325]",
        "With CUDA 10 the card is not out of memory.",
        "Could it be that my machine doesn't support AVX?",
        "There is no Illegal instruction this time.",
        "signal.signal(signal.SIGILL, handler)",
        "CUDA error(715), an illegal instruction was encountered",
        "The third-party dynamic library (libnccl.so) is not configured",
        r'File "D:\env\Lib\site-packages\paddle\fluid\executor.py", line 9, in run',
        "No. at (/paddle/paddle/fluid/operators/tile_op.cc:52)",
    ],
)
def test_no_rule_fires_without_its_evidence(log):
    assert explain(log).hints == ()


def test_evidence_leaves_out_what_differs_between_runs():
    (hint,) = explain(f"W0102 03:04:05.678901  77 device_context.h:9] {OLD_CUDNN}").hints
    assert hint.evidence == OLD_CUDNN


def test_evidence_in_a_long_line_is_cut_around_the_match():
    (hint,) = explain(f"{'a' * 5000} Broadcast dimension mismatch {'b' * 5000}").hints
    assert hint.evidence == f"…Broadcast dimension mismatch {'b' * 79}…"


def test_a_known_bug_points_to_its_scenario_and_its_fix():
    (hint,) = explain("Error:  at (/p/batch_norm_op.cc:445)").hints
    assert (hint.scenario, hint.fixed_in) == ("batch-norm-backward", "2.2.0")
    assert "stop_gradient = False" in hint.remedy


@pytest.mark.parametrize("scenario", [rule["scenario"] for rule in rules() if "scenario" in rule])
def test_the_scenarios_that_rules_name_are_shipped(scenario):
    assert (ROOT / "scenarios" / scenario / "repro.py").is_file()
