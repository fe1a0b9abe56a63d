"""Scripts as people write them, on real Paddle. They run together, to import Paddle once."""

import pytest

from tests.support.product import BOTH, TINY, Product

FLUID = "import numpy as np\nimport paddle.fluid as fluid\n"
DYGRAPH = (
    FLUID + "with fluid.dygraph.guard({}):\n"
    "    x = fluid.dygraph.to_variable(np.ones((1, 3, 4, 4), 'f4'))\n"
)
LAYER = DYGRAPH.format("") + "    "
STATIC = FLUID + (
    "y = fluid.layers.fc(fluid.layers.data('x', [2]), 1)\nexe = fluid.Executor({})\n"
    "exe.run(fluid.default_startup_program())\n"
    "exe.run(feed={{'x': np.ones((1, 2), 'f4')}}, fetch_list=[y])\n"
)
FLAG = (
    "import os\nos.environ['FLAGS_check_nan_inf'] = '1'\n"
    + FLUID
    + "y = fluid.layers.log(fluid.layers.fill_constant([1], 'float32', -1))\n"
    "fluid.Executor(fluid.CPUPlace()).run(fetch_list=[y])"
)
ON_BOTH = FLUID + "fluid.Executor(fluid.CPUPlace()), fluid.Executor(fluid.CUDAPlace(0))\n"
UNITTEST = "import unittest\nclass T(unittest.TestCase):\n    def test(self): {}\nunittest.main()"

# Each script, with its outcome on 1.6.1 and, where that differs, on 1.7.2.
SCRIPTS = {
    "cuda-place": (DYGRAPH.format("fluid.CUDAPlace(0)"), "pass"),
    "core-cuda-place": (STATIC.format("fluid.core.CUDAPlace(3)"), "pass"),
    "cuda-places": (STATIC.format("fluid.cuda_places()[0]"), "pass"),
    "no-place": (DYGRAPH.format(""), "pass"),
    "late-import": ("def f():\n    from paddle import fluid\n    fluid.CUDAPlace(0)\nf()", "pass"),
    "neighbours": (
        FLUID + "import helper\nassert helper.VALUE == int(open('data/n.txt').read())",
        "pass",
    ),
    "main-guard": (FLUID + "if __name__ == '__main__':\n    assert False", "wrong-result"),
    "both-places": (FLUID + "fluid.CPUPlace(), fluid.CUDAPlace(0)", "pass"),
    "picks-a-place": (STATIC.format("[fluid.CPUPlace(), fluid.CUDAPlace(0)][1]"), "pass"),
    "feeds-from-cpu": (
        STATIC.format("fluid.CUDAPlace(0)")
        + "\nfluid.create_lod_tensor([[1]], [[1]], fluid.CPUPlace())",
        "pass",
    ),
    "compares-devices": (ON_BOTH + "assert False", "not-run"),
    "errs-on-both": (ON_BOTH + "fluid.layers.create_parameter(None, 'float32')", "error"),
    "no-keyword-watched": (FLUID + "fluid.Executor(device='cpu')", "incompatible"),
    "parses-arguments": (FLUID + "import argparse\nargparse.ArgumentParser().parse_args()", "pass"),
    "exit-0": (FLUID + "import sys\nsys.exit(0)\nassert False", "pass"),
    "exit-2": (FLUID + "import sys\nsys.exit(2)", "error"),
    "中文 脚本": (FLUID + "print('你好')\nraise ValueError('错误')", "error"),
    "paddle": (DYGRAPH.format(""), "pass"),
    "numpy": (DYGRAPH.format(""), "pass"),
    "pool": (
        FLUID + "import multiprocessing as m\ndef f(x): return x\n"
        "with m.Pool(2) as p: assert p.map(f, [1]) == [1]",
        "pass",
    ),
    "seeded": (FLUID + "np.random.rand() == np.random.RandomState(1).rand() or 1 / 0", "pass"),
    "flag": (FLAG, "error"),
    "thread": (
        FLUID + "import threading, time, os\n"
        "threading.Thread(target=lambda: (time.sleep(.2), os._exit(4))).start()",
        "error",
    ),
    "crash-at-exit": (FLUID + "import atexit, os\natexit.register(os.abort)", "crash"),
    "abort-after-error": (
        FLUID + "import atexit, os\natexit.register(os.abort)\nraise KeyError",
        "error",
    ),
    "hang-after-error": (
        FLUID + "import atexit, time\natexit.register(time.sleep, 999)\nraise KeyError",
        "error",
    ),
    "leaves-things": (
        FLUID + "import os, subprocess\nassert not os.path.exists('left')\nopen('left', 'w')\n"
        "subprocess.Popen(['sleep', '99'])",
        "pass",
    ),
    "assert-in-paddle": (
        FLUID + "fluid.layers.conv2d(fluid.layers.data('x', [1, 4, 4]), 1, 1, param_attr=False)",
        "error",
    ),
    "unittest-fails": (UNITTEST.format("self.assertEqual(1, 2)"), "wrong-result"),
    "unittest-errs": (UNITTEST.format("1 / 0"), "error"),
    "unittest-stays": (
        UNITTEST.format("assert 0").replace("main()", "main(exit=False)"),
        "wrong-result",
    ),
    "unittest-lacks": (FLUID + UNITTEST.format("fluid.dygraph.Linear"), "incompatible", "pass"),
    "caught": (
        FLUID
        + "import traceback\ntry: fluid.nope\nexcept Exception: traceback.print_exc(); exit(1)",
        "incompatible",
    ),
    "star-import": ("from paddle.fluid.dygraph import *\nLinear", "incompatible", "pass"),
    "worker-asserts": (
        FLUID + "import multiprocessing as m\ndef f(x): assert x\nm.Pool(1).map(f, [0])",
        "wrong-result",
    ),
    "thread-raises": (
        FLUID + "import threading\nt = threading.Thread(target=lambda: 1 / 0)\nt.start()\nt.join()",
        "error",
    ),
    "prints-traceback": (
        FLUID + "import traceback\ntry: 1 / 0\nexcept Exception: traceback.print_exc()",
        "pass",
    ),
    "locks-no-memory": (
        LAYER + "assert int(open('/proc/self/status').read().split('VmLck:')[1].split()[0]) < 1000",
        "pass",
    ),
    "no-module": ("import paddle.optimizer", "incompatible"),
    "no-function": (FLUID + "fluid.layers.reduce_summ", "incompatible"),
    "no-method": (LAYER + "x.unsqueeze_(0)", "incompatible"),
    "no-keyword": (LAYER + "fluid.layers.reduce_sum(x, axis=1)", "incompatible"),
    "no-keyword-decorated": (LAYER + "(x + x).backward(retain_graph=True)", "incompatible"),
    "name-scope": (LAYER + "fluid.dygraph.Conv2D('c', 4, 3)(x)", "pass", "incompatible"),
    "no-name-scope": (LAYER + "fluid.dygraph.Conv2D(3, 4, 3)(x)", "incompatible", "pass"),
    "name-before-mode": (LAYER + "fluid.dygraph.PRelu('p', 'all')(x)", "pass", "incompatible"),
    "no-operator": (LAYER + "-x", "error", "pass"),
    "bare-super": (
        LAYER
        + "class N(fluid.dygraph.Layer):\n        def __init__(self): super().__init__()\n    N()",
        "incompatible",
        "pass",
    ),
    "type-error-inside": (FLUID + "fluid.layers.create_parameter(None, 'float32')", "error"),
    "own-bad-call": (FLUID + "def f(a): pass\nfluid.layers.relu(f(b=1))", "error"),
    "own-attribute": (FLUID + "None.shape", "error"),
    "third-party": (FLUID + "import pandas", "error"),
    "name-typo": (FLUID + "fluidd.layers", "error"),
    "syntax": (FLUID + "print 'x'", "error"),
    "outputs": (
        FLUID
        + "import paddle\nOUTPUTS = {'minor': int(paddle.__version__[2]), 'one': 1.0, 'text': 'x'}",
        "pass",
    ),
}


@pytest.fixture(scope="module")
def product(tmp_path_factory, engine):
    product = Product(tmp_path_factory.mktemp("ordinary"))
    for name, (text, *_) in SCRIPTS.items():
        product.write(f"{'t' if name == 'neighbours' else 's'}/{name}.py", text)
    product.write("t/helper.py", "VALUE = 7")
    product.write("t/data/n.txt", "7")
    product("run", "s", "t", *BOTH, "--runtime", "docker", "--fresh")
    return product


def cell(product, name, release="1.7.2"):
    return next(
        c for c in product.results()["cells"] if (c["scenario"], c["paddle"]) == (name, release)
    )


def finding(product, name):
    return next(f for f in product.results()["findings"] if f["scenario"] == name)


@pytest.mark.parametrize("name", SCRIPTS)
def test_outcome(product, name):
    _, *outcomes = SCRIPTS[name]
    seen = [cell(product, name, release) for release in ("1.6.1", "1.7.2")]
    assert [c["outcome"] for c in seen] == [outcomes[0], outcomes[-1]], [c["failure"] for c in seen]


@pytest.mark.slow
@pytest.mark.parametrize("way", [("--runtime", "local"), ("--isolate",)], ids=["local", "isolated"])
def test_neither_the_runtime_nor_a_warm_start_changes_an_answer(product, way):
    product("run", "s", "t", *TINY, "--fresh", "--out", way[-1][2:], *way)
    for other in product.results(way[-1][2:])["cells"]:
        warm = cell(product, other["scenario"], "1.6.1")
        assert [other[key] for key in ("outcome", "failure")] == [
            warm[key] for key in ("outcome", "failure")
        ]


def test_each_adaptation_is_listed_and_can_be_turned_off(product):
    listed = [cell(product, name)["adaptations"] for name in ("cuda-place", "paddle", "seeded")]
    assert listed == [["cpu-place", "seed"], ["cpu-place", "rename", "seed"], ["seed"]]
    assert "`cpu-place`" in product.report()
    product("run", "s/cuda-place.py", *BOTH, "--no-adapt", "all", "--out", "plain")
    for plain in product.results("plain")["cells"]:
        assert (plain["outcome"], plain["adaptations"]) == ("error", [])
        assert "needs a GPU" in plain["failure"]["foreign"]


def test_how_the_script_ended_is_kept_apart_from_how_the_process_did(product):
    endings = {
        name: (cell(product, name)["script_ending"], cell(product, name)["process_ending"])
        for name in ("crash-at-exit", "abort-after-error", "hang-after-error")
    }
    assert endings == {
        "crash-at-exit": ("finished", "signal SIGABRT"),
        "abort-after-error": ("raised", "signal SIGABRT"),
        "hang-after-error": ("raised", "killed: hung-at-exit"),
    }


@pytest.mark.parametrize(
    ("name", "verdict", "words"),
    [
        ("no-function", "inconclusive", "reduce_summ'). Check it for a typo"),
        ("third-party", "fails-everywhere", "imports pandas, which is not installed"),
        ("name-typo", "fails-everywhere", "a name that it never defines"),
        ("syntax", "fails-everywhere", "not valid for that"),
    ],
)
def test_a_mistake_of_the_scripts_is_reported_as_what_it_is(product, name, verdict, words):
    assert finding(product, name)["verdict"] == verdict
    assert words in finding(product, name)["summary"]


def test_a_comparison_of_devices_is_not_made_on_the_cpu_alone(product):
    assert "compare the CPU with itself" in cell(product, "compares-devices")["reason"]
    assert "both were the CPU" in finding(product, "both-places")["notes"][0]
    assert finding(product, "cuda-place")["notes"] == []


def test_a_pass_with_a_traceback_in_its_log_is_noted(product):
    assert "its log shows a ZeroDivisionError" in finding(product, "prints-traceback")["notes"][0]


def test_a_missing_operator_is_noted(product):
    assert "lack an operator" in " ".join(finding(product, "no-operator")["notes"])


def test_chinese_text_arrives_whole(product):
    failed = cell(product, "中文 脚本")
    assert (failed["failure"]["message"], failed["failure"]["script_line"]) == ("错误", 4)
    assert "你好".encode() in product.log(failed)


def test_a_number_that_moves_is_reported_although_every_cell_passes(product):
    assert "`minor`, 1.6.1 CPU → 1.7.2 CPU: it moved by 1, from 6 to 7" in product.report()
    assert [drift["output"] for drift in finding(product, "outputs")["drifts"]] == ["minor"]
    assert finding(product, "outputs")["verdict"] == "changed"
