"""Failures that a fork, a thread, one seed or an adaptation could hide. On real Paddle."""

import json

import pytest

from paddle_matrix.session.request import MOST_SCRIPTS_UNFORKED
from tests.support.product import TINY, Product

NEWEST = ("--paddle", "3.3.1", "--device", "cpu")
OUT_OF_RANGE = "import paddle\nx = paddle.zeros([4])\nx[paddle.to_tensor([14, 15])] = 1.0\n"
# It breaks the size of a chunk that nothing ever frees, so only a check of the heap can notice.
BREAKS_THE_HEAP = """
    import ctypes, os
    import paddle.fluid
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    blocks = [libc.malloc(5000) for _ in range(3)]
    if b"warm" in open("/proc/self/cmdline", "rb").read().split(b"\\0"):
        ctypes.c_size_t.from_address(blocks[1] - 8).value = 1 << 40 | 1
    else:
        os.abort()
"""
IN_THREAD = "import threading\n{}\nworker = threading.Thread(target=work)\nworker.start()\n"
IN_PROCESS = IN_THREAD.replace("threading", "multiprocessing").replace("Thread", "Process")
WORKERS = {
    "thread-asserts": (IN_THREAD.format("def work(): assert 1 > 2, 'no'"), "wrong-result"),
    "thread-raises": (IN_THREAD.format("def work(): int('x')") + "worker.join()", "error"),
    "thread-fails-late": (
        IN_THREAD.format("import time\ndef work(): time.sleep(0.5); assert 1 > 2"),
        "wrong-result",
    ),
    "thread-exits": (IN_THREAD.format("def work(): raise SystemExit(1)"), "pass"),
    "thread-catches": (
        IN_THREAD.format("def work():\n    try: int('x')\n    except ValueError: pass"),
        "pass",
    ),
    "future-is-checked": (
        "from concurrent.futures import ThreadPoolExecutor\n"
        "assert ThreadPoolExecutor().submit(int, 'x').exception()",
        "pass",
    ),
    "process-is-checked": (
        IN_PROCESS.format("def work(): assert 0") + "worker.join()\nassert worker.exitcode",
        "pass",
    ),
    "process-asserts": (IN_PROCESS.format("def work(): assert 1 > 2, 'no'"), "wrong-result"),
}
# Each check holds under the first seed.
BY_CHANCE = {
    "by-numpy": ("import numpy as np\nassert np.random.rand() < 0.5", True),
    "by-random": ("import random\nassert random.random() < 0.5", True),
    "by-paddle": ("assert paddle.rand([1]) < 0.5", True),
    "seeded": ("import random\nrandom.seed(1)\nassert random.random() < 0.5", False),
    "seeded-paddle": ("paddle.seed(1)\nassert paddle.rand([1]) < 1", False),
    "no-draw": ("assert paddle.ones([1]) == 1", False),
}
X = "x = paddle.to_tensor([0.5, 1.5])\n"
DEVICES = {
    "both": (X + "a, b = x.cpu().round(), x.cuda().round()\nassert (a == b).all()", "not-run"),
    "both-by-to": (X + "a, b = x.to('cpu') * 2, x.to('gpu') * 2", "not-run"),
    "both-by-place": (
        "x = paddle.to_tensor([1.0], place='cpu')\nassert x * 2 == x.cuda() * 2",
        "not-run",
    ),
    "moved-and-unmoved": (X + "print(paddle.cumsum(x), paddle.cumsum(x.cuda()))", "not-run"),
    "feeds-from-cpu": ("x = paddle.to_tensor([1.0], place='cpu') / 2\nprint(x.cuda() * 2)", "pass"),
    "reads-back": (X + "print(x.cuda().round().cpu().numpy())", "pass"),
    "both-of-one-tensor": (X + "on_gpu = x.cuda() * 2\non_cpu = x.cpu() * 2", "not-run"),
    "both-by-one-function": (
        "paddle.set_device('gpu')\n" + X + "a = paddle.round(x)\nb = paddle.round(x.cpu())",
        "not-run",
    ),
    "reads-in-other-ways": (
        X + "import numpy as np\nx = x.cuda()\ny, kept = x * 2, []\nprint(x.cpu())\n"
        "float(y.sum().cpu())\nnp.array(x.cpu())\nx.cpu()[0].numpy()\n"
        "kept.append(y.detach().cpu())\nkept.append(x.cpu())\nz = y.cpu()\n"
        "paddle.save({k: v.cpu() for k, v in {'y': y}.items()}, 'm.pdparams')",
        "pass",
    ),
    "accuracy": (X + "x = x.cuda()\nhits = ((x * 1).cpu() == x.cpu()).sum()\nassert hits", "pass"),
    "whole-graph": (
        X + "def f(x):\n    return x.cuda() * 2\npaddle.jit.to_static(f, full_graph=True)(x)",
        "pass",
    ),
    "cpu-alone": (X + "y = x.cpu()\nprint(y * 2)", "pass"),
}


def run_each(folder, scripts, where, opening="import paddle\n", copies=1):
    product = Product(folder)
    for name, text in scripts.items():
        product.write(f"s/{name}.py", opening + text)
    for number in range(copies - 1):
        product.write(f"s/filler{number}.py", opening)
    product("run", "s", *where, "--fresh")
    return product.cells()


@pytest.fixture(scope="module")
def newest_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("newest")


@pytest.fixture(scope="module")
def newest(newest_folder, engine):
    """A batch that is large enough to be forked."""
    scripts = {name: text for name, (text, _) in (WORKERS | BY_CHANCE | DEVICES).items()}
    return run_each(newest_folder, scripts, NEWEST, copies=5)


@pytest.mark.slow
def test_a_write_out_of_range_is_no_pass(docker_product):
    """Plain Python survives it at times, so this has more runs than the default."""
    docker_product.write("bug.py", OUT_OF_RANGE)
    docker_product("run", "bug.py", *NEWEST, "--fresh", "--timeout", "10", "--repeat", "8")
    assert docker_product.finding()["verdict"] in ("fails-everywhere", "flaky")


def test_a_forked_script_that_damages_the_heap_runs_again_in_a_new_process(docker_product):
    docker_product.write("s/bug.py", BREAKS_THE_HEAP)
    cells = run_each(
        docker_product.folder, {}, TINY, "import paddle.fluid", MOST_SCRIPTS_UNFORKED + 1
    )
    assert cells.pop("bug")["outcome"] == "crash"
    assert {(cell["outcome"], *cell["notes"]) for cell in cells.values()} == {("pass",)}


@pytest.mark.parametrize("name", WORKERS)
def test_an_exception_that_ends_a_worker_is_a_failure(newest, name):
    assert newest[name]["outcome"] == WORKERS[name][1]


def test_so_it_is_on_a_python_without_a_hook_for_that(docker_product):
    scripts = {name: text for name, (text, _) in WORKERS.items()}
    cells = run_each(docker_product.folder, scripts, TINY, opening="")
    assert {n: c["outcome"] for n, c in cells.items()} == {n: w[1] for n, w in WORKERS.items()}
    for name in ("thread-asserts", "process-asserts"):
        failure = cells[name]["failure"]
        assert (failure["script_line"], failure["message"]) == (2, "no")


@pytest.mark.parametrize("name", BY_CHANCE)
def test_a_check_of_unseeded_numbers_gets_other_seeds(newest, name):
    is_random = BY_CHANCE[name][1]
    runs = ["pass", "wrong-result"] if is_random else ["pass"]
    assert newest[name]["runs"] == runs
    assert is_random or not newest[name]["draws_unseeded"]


@pytest.mark.slow
@pytest.mark.parametrize("release", ["2.0.0", "2.2.0", "2.6.2"])
def test_a_draw_is_noticed_on_older_releases(docker_product, release):
    scripts = {name: f"assert paddle.{name}([1]).numpy()[0] < 2" for name in ("rand", "ones")}
    cells = run_each(docker_product.folder, scripts, ("--paddle", release, "--device", "cpu"))
    assert [cells[name]["draws_unseeded"] for name in scripts] == [True, False]


def test_watching_for_draws_does_not_prevent_a_quick_exit(newest, newest_folder):
    evidence = (newest_folder / "reports" / newest["no-draw"]["log"]).with_suffix(".json")
    assert json.loads(evidence.read_text("utf-8"))["quick_exit"]


def test_a_script_that_asks_the_system_for_a_seed_gets_other_seeds(docker_product):
    draws = {"none": "np.random.seed(None) or np.random", "state": "np.random.RandomState()"}
    draws["generator"] = "np.random.default_rng()"
    scripts = {name: f"assert ({each}).random() < 0.5" for name, each in draws.items()}
    scripts["distinct"] = "assert len({np.random.default_rng().random() for _ in range(3)}) == 3"
    cells = run_each(docker_product.folder, scripts, TINY, opening="import numpy as np\n")
    assert cells.pop("distinct")["runs"] == ["pass"]
    assert {len(set(cell["runs"])) for cell in cells.values()} == {2}


@pytest.mark.parametrize("name", DEVICES)
def test_the_cpu_is_not_compared_with_itself(newest, name):
    assert newest[name]["outcome"] == DEVICES[name][1]
