"""Which devices a script asked for, which adaptation acted, and whether it used the GPU.

Paddle is made up, so that a GPU cell needs no card. Each script asserts what it was given.
"""

import pytest

from paddle_matrix.outcomes.devices import compares_devices

CONFIG = "config = paddle.core.AnalysisConfig()\n"
IS_CPU, IS_GPU = "\nassert str(place) == 'cpu'", "\nassert str(place) == 'gpu:0'"


def seen(evidence):
    """The adaptations of a script that has passed, and its requests as `purpose device`."""
    assert not evidence.failed, evidence.script
    return list(evidence.adaptations), {" ".join(pair) for pair in evidence.asked}


@pytest.mark.parametrize(
    ("text", "acts", "asked"),
    [
        ("place = paddle.CUDAPlace(1)" + IS_CPU, True, {"place gpu"}),
        ("place = paddle.CUDAPinnedPlace()" + IS_CPU, True, set()),
        ("(place,) = paddle.cuda_places()" + IS_CPU, True, set()),
        ("paddle.Executor(paddle.cuda_places()[0])", True, {"executor gpu"}),
        ("place = paddle.set_device('gpu:1')" + IS_CPU, True, {"default gpu", "move gpu"}),
        ("assert not paddle.core.is_compiled_with_cuda()", True, set()),
        ("assert not paddle.ParallelExecutor(True).use_cuda", True, {"parallel-executor gpu"}),
        ("x = paddle.ones([1])\ny = x.cuda()", True, {"move gpu"}),
        ("paddle.Executor(place=paddle.CPUPlace())", False, {"place cpu", "executor cpu"}),
        ("paddle.Executor(paddle.cpu_places()[0])", False, {"place cpu", "executor cpu"}),
        ("paddle.Executor()", False, set()),
        ("paddle.set_device('cpu')", False, {"default cpu"}),
        ("paddle.set_device(paddle.get_device())", False, set()),
        (CONFIG + "paddle.create_predictor(config)", False, {"predictor cpu"}),
        (
            CONFIG + "config.enable_use_gpu(100)\npaddle.create_predictor(config)",
            False,
            {"predictor gpu"},
        ),
    ],
)
def test_cpu_place(evidence_of, text, acts, asked):
    assert seen(evidence_of(text, adapt=("cpu-place",))) == (["cpu-place"] if acts else [], asked)


@pytest.mark.parametrize(
    ("text", "compares"),
    [
        ("for name in 'cpu', 'gpu':\n    paddle.set_device(name)", True),
        ("a = paddle.relu(x)\nb = paddle.relu(x.cuda())", True),
        ("a = paddle.relu(x.cpu())\nb = paddle.relu(x.to('gpu'))", True),
        ("y = x.cuda()\nz = paddle.relu(x.cpu())", True),
        ("x = x.cuda()\nprint(paddle.relu(x).cpu().numpy())", False),
        ("x = paddle.relu(x.cuda())\nfetched = x.cpu()", False),
        ("paddle.Executor([paddle.CPUPlace(), paddle.CUDAPlace(0)][1])", False),
    ],
)
def test_computing_on_both_devices_is_told_from_feeding_and_fetching(evidence_of, text, compares):
    evidence = evidence_of("x = paddle.ones([1])\n" + text, adapt=("cpu-place",))
    assert (evidence.failed, compares_devices(evidence)) == (False, compares)


@pytest.mark.parametrize(
    ("text", "acts", "asked"),
    [
        ("place = paddle.CPUPlace()" + IS_GPU, True, {"place cpu"}),
        ("(place,) = paddle.cpu_places()" + IS_GPU, True, {"place cpu"}),
        ("place = paddle.set_device(device='cpu')" + IS_GPU, True, {"default cpu"}),
        ("assert paddle.ParallelExecutor(False).use_cuda", True, {"parallel-executor cpu"}),
        ("paddle.Executor(paddle.CPUPlace())", True, {"place cpu", "executor cpu"}),
        ("paddle.set_device('gpu')", False, {"default gpu"}),
        ("paddle.Executor()", False, {"executor gpu"}),
        (CONFIG + "paddle.create_predictor(config)", False, {"predictor cpu"}),
    ],
)
def test_gpu_place(evidence_of, text, acts, asked):
    evidence = evidence_of(text, on_gpu=True, adapt=("gpu-place",))
    assert seen(evidence) == (["gpu-place"] if acts else [], asked)


def test_without_gpu_place_a_gpu_cell_only_notes_a_request_for_the_cpu(evidence_of):
    evidence = evidence_of("place = paddle.set_device('cpu')" + IS_CPU, on_gpu=True)
    assert seen(evidence) == ([], {"default cpu"})


@pytest.mark.parametrize(
    ("text", "acts", "cards"),
    [
        ("place = paddle.CUDAPlace(1)" + IS_GPU, True, [1]),
        ("place = paddle.CUDAPlace(device_id=2)" + IS_GPU, True, [2]),
        ("place = paddle.set_device('gpu:1')" + IS_GPU, True, [1]),
        (CONFIG + "config.enable_use_gpu(100, 1)\nassert config.card == 0", True, [1]),
        ("paddle.CUDAPlace(0)", False, [0]),
        ("paddle.set_device('gpu')", False, []),
        ("paddle.set_device('gpu:0'), paddle.set_device('gpu:1')", True, [0, 1]),
        ("paddle.cuda_places([0, 1])", True, [0, 1]),
        ("paddle.set_device('gpu'), paddle.ones([1]), paddle.CUDAPlace(1)", True, [0, 1]),
    ],
)
def test_first_card(evidence_of, text, acts, cards):
    evidence = evidence_of(text, on_gpu=True, adapt=("first-card",))
    named = [device for purpose, device in evidence.asked if purpose == "card"]
    assert seen(evidence)[0] == (["first-card"] if acts else [])
    assert named == [f"gpu:{number}" for number in cards]


def test_without_first_card_another_card_is_only_noted(evidence_of):
    evidence = evidence_of("assert paddle.CUDAPlace(1).device_id == 1", on_gpu=True)
    assert seen(evidence) == ([], {"place gpu", "card gpu:1"})


@pytest.mark.parametrize(
    ("name", "chosen", "given"),
    [
        ("CUDA_VISIBLE_DEVICES", "3", "0"),
        ("FLAGS_selected_gpus", "1", "0"),
        ("FLAGS_selected_gpus", "0", "0"),
        ("CUDA_VISIBLE_DEVICES", "-1", "-1"),  # which asks for the CPU
    ],
)
def test_first_card_undoes_a_choice_by_a_variable(evidence_of, name, chosen, given):
    text = (
        f"import os\nos.environ[{name!r}] = {chosen!r}\n"
        f"import paddle\nassert os.environ[{name!r}] == {given!r}"
    )
    evidence = evidence_of(text, opening="", on_gpu=True, adapt=("first-card",))
    assert seen(evidence)[0] == ([] if chosen == given else ["first-card"])


def loading(*libraries):
    """Code that maps files of these names into its process."""
    paths = [f"{name}.so.7" for name in libraries]
    return f"import numpy\nkept = [numpy.memmap(path, mode='w+', shape=1) for path in {paths}]"


@pytest.mark.parametrize(
    ("release", "text", "on_gpu", "used_gpu", "loaded_cudnn"),
    [
        ("2.6.2", "paddle.set_device('gpu'), paddle.ones([1])", True, True, False),
        ("2.6.2", "paddle.set_device('gpu'), paddle.ones([1])", False, False, False),
        ("2.6.2", "paddle.set_device('gpu')", True, False, False),
        ("2.6.2", "paddle.ones([1])", True, False, False),
        ("2.6.2", loading("libcudnn", "libcublas"), True, False, True),
        ("2.2.0", loading("libcudnn", "libcublas"), True, True, True),
        ("2.2.0", loading("libcudnn"), True, False, True),
        ("2.2.0", loading("libcudnn", "libcublas"), False, False, False),
    ],
)
def test_when_the_gpu_counts_as_used(evidence_of, release, text, on_gpu, used_gpu, loaded_cudnn):
    script = evidence_of(text, release=release, on_gpu=on_gpu).script
    assert script.ending == "finished"
    assert (script.used_gpu, script.loaded_cudnn) == (used_gpu, loaded_cudnn)


@pytest.mark.parametrize(
    ("release", "adapt", "acts"),
    [("2.2.0", ("static-mode",), True), ("2.2.0", (), False), ("2.6.2", ("static-mode",), False)],
)
def test_static_mode_needs_fluid(evidence_of, release, adapt, acts):
    evidence = evidence_of(
        f"assert paddle.in_dynamic_mode() != {acts}", release=release, adapt=adapt
    )
    assert seen(evidence)[0] == (["static-mode"] if acts else [])
