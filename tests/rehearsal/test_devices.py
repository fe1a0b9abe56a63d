"""What becomes of scripts in a GPU column, by how they choose devices. See stage.py."""

from typing import NamedTuple

import pytest

from tests.rehearsal.stage import Stage

pytestmark = pytest.mark.slow


class Case(NamedTuple):
    text: str
    outcome: str = "pass"
    adapted: str = ""
    words: str = ""  # of its reason, its notes, or why its failure is not Paddle's


UNUSED = {"outcome": "not-run", "words": "without using the GPU"}
SEVERAL = {"outcome": "not-run", "words": "several GPUs (gpu:0 and gpu:1)"}
PARTLY = {"words": "still ran on the CPU"}

FLUID = """\
import numpy as np
from paddle import fluid
loss = fluid.layers.mean(fluid.layers.fc(fluid.layers.data("x", [2]), 2))
feed = {"x": np.ones((2, 2), "float32")}
def run(place):
    executor = fluid.Executor(place)
    executor.run(fluid.default_startup_program())
    executor.run(feed=feed, fetch_list=[loss])
    return executor
def parallel(use_cuda):
    executor = fluid.ParallelExecutor(use_cuda=use_cuda)
    executor.run([loss.name], feed=feed)
    return str(executor._place)
def predict(executor, card=None):
    fluid.io.save_inference_model("model", ["x"], [loss], executor)
    config = fluid.core.AnalysisConfig("model")
    config.disable_gpu() if card is None else config.enable_use_gpu(10, card)
    fluid.core.create_paddle_predictor(config).run([fluid.core.PaddleTensor(feed["x"])])
def eager(*place):
    with fluid.dygraph.guard(*place):
        fluid.layers.relu(fluid.dygraph.to_variable(feed["x"])).numpy()
"""
CPU, GPU = "fluid.CPUPlace()", "fluid.CUDAPlace(0)"
ON_1 = {
    "nothing": Case("", **UNUSED),
    "only-a-place": Case(GPU, **UNUSED),
    "loads-cudnn": Case("import ctypes\nctypes.CDLL('libcudnn.so')", **UNUSED),
    "default": Case("eager()"),
    "gpu": Case(f"run({GPU})"),
    "cpu": Case(f"run({CPU})", adapted="gpu-place"),
    "cpu-places": Case("run(fluid.cpu_places()[0])", adapted="gpu-place"),
    "picks-cpu": Case(f"run([{CPU}, {GPU}][0])", adapted="gpu-place"),
    "feeds": Case(f"feed['x'] = fluid.create_lod_tensor(feed['x'], [[2]], {CPU})\nrun({GPU})"),
    "compares": Case(f"run({CPU}), run({GPU})", **PARTLY),
    "compares-with-default": Case(f"eager({CPU}), eager()", **PARTLY),
    "fails-on-cpu-first": Case(
        f"for place in {CPU}, {GPU}:\n"
        "    if 'CPU' in str(run(place).place): fluid.layers.fc(None, 1)",
        "error",
        **PARTLY,
    ),
    "parallel": Case(
        f"run({CPU})\nassert 'CUDA' in parallel(False)", "pass", "gpu-place", "without a seed"
    ),
    "parallel-on-cpu": Case(
        f"run({GPU}), run({CPU}), parallel(False)",
        "not-run",
        words="ParallelExecutor ran on the CPU",
    ),
    "predicts-on-cpu": Case(
        f"predict(run({CPU}))", "not-run", "gpu-place", "predictor ran on the CPU"
    ),
    "predicts-on-card-1": Case(f"predict(run({CPU}), 1)", adapted="first-card", **PARTLY),
    "card-1": Case("run(fluid.CUDAPlace(1))", adapted="first-card"),
    "card-list": Case("run(fluid.cuda_places([2])[0])", adapted="first-card"),
    "card-by-variable": Case(
        f"import os\nos.environ['CUDA_VISIBLE_DEVICES'] = '3'\n{FLUID}run({GPU})",
        adapted="first-card",
    ),
    "two-cards": Case(f"run(fluid.CUDAPlace(1)), run({GPU})", adapted="first-card", **SEVERAL),
    "two-in-a-list": Case("fluid.cuda_places([0, 1])", adapted="first-card", **SEVERAL),
    "default-and-1": Case("eager(), eager(fluid.CUDAPlace(1))", adapted="first-card", **SEVERAL),
    "in-a-subprocess": Case(
        "import subprocess, sys\n"
        "eager() if sys.argv[1:] else subprocess.check_call([sys.executable, __file__, 'child'])"
    ),
    "nccl": Case(
        "fluid.default_main_program().global_block().append_op(type='c_comm_init_all')\n"
        f"run({GPU})",
        "error",
        words="it needs NCCL",
    ),
}

PADDLE = """\
import numpy as np
import paddle
def work(place=None):
    return paddle.nn.functional.relu(paddle.to_tensor([1.0, 2.0], place=place))
def save():
    paddle.jit.save(paddle.nn.Linear(2, 2), "m", [paddle.static.InputSpec([1, 2])])
    return paddle.inference.Config("m.pdmodel", "m.pdiparams")
"""
ON_2 = {
    "seeds": Case("paddle.seed(1)", **UNUSED),
    "sets-cpu": Case("paddle.set_device('cpu')", adapted="gpu-place", **UNUSED),
    "asks-about-the-card": Case(
        "paddle.get_cudnn_version(), paddle.device.cuda.current_stream()", **UNUSED
    ),
    "default": Case("work()"),
    "cpu": Case("paddle.set_device('cpu')\nwork()", adapted="gpu-place"),
    "cpu-place": Case(
        "with paddle.fluid.dygraph.guard(paddle.CPUPlace()): work()", adapted="gpu-place"
    ),
    "cpu-tensor": Case("work('cpu')", adapted="gpu-place"),
    "fetches": Case("work().cpu().numpy()"),
    "compares-with-default": Case("work()\npaddle.set_device('cpu')\nwork()", **PARTLY),
    "compares-tensors": Case("assert work(paddle.CPUPlace()).place.is_cpu_place(); work()"),
    "card-1": Case("paddle.set_device('gpu:1')\nwork()", adapted="first-card"),
    "two-cards": Case("work('gpu:1'), work('gpu:0')", adapted="first-card", **SEVERAL),
    "default-and-1": Case("work().cuda(1)", adapted="first-card", **SEVERAL),
    "checks-its-card": Case(
        "paddle.set_device('gpu:1')\nwork()\nassert paddle.get_device() == 'gpu:1'",
        "not-run",
        "first-card",
        "checks which GPU",
    ),
    "asks-about-card-1": Case(
        "paddle.device.cuda.get_device_properties(1)", "error", words="a run gets only GPU 0"
    ),
    "predicts-on-cpu": Case(
        "paddle.inference.create_predictor(save())", "not-run", words="predictor ran on the CPU"
    ),
    "tensorrt": Case(
        "config = save()\nconfig.enable_use_gpu(10, 0)\n"
        "config.enable_tensorrt_engine(min_subgraph_size=0)\n"
        "paddle.inference.create_predictor(config)",
        "error",
        words="it needs TensorRT",
    ),
}
ON_THE_GPU = ("--device", "gpu", "--cudnn", "7.6")
RELEASES = {"1.7.2": (FLUID, ON_1), "2.4.2": (PADDLE, ON_2)}


@pytest.fixture(scope="module")
def cells_on(engine, tmp_path_factory):
    """Runs all of a release's cases when the first is asked for."""
    done = {}

    def cells_on(release):
        if release not in done:
            stage = Stage(tmp_path_factory.mktemp("rehearsal"), release, *ON_THE_GPU)
            opening, cases = RELEASES[release]
            for name, case in cases.items():
                text = case.text if opening in case.text else opening + case.text
                stage.product.write(f"s/{name}.py", text)
            done[release] = {c.scenario: c for c in stage.run("s", device="gpu", cudnn="7.6").cells}
        return done[release]

    return cells_on


@pytest.mark.parametrize(
    ("release", "name"), [(release, name) for release in RELEASES for name in RELEASES[release][1]]
)
def test_outcome(cells_on, release, name):
    cell, case = cells_on(release)[name], RELEASES[release][1][name]
    said = " ".join(filter(None, [cell.reason, cell.foreign, *cell.notes]))
    assert cell.outcome == case.outcome, (said, cell.failure)
    assert set(cell.adaptations) - {"seed"} == set(case.adapted.split())
    assert case.words in said if case.words else not said
