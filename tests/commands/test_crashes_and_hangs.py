"""A crash and a timeout each say where the script stood, on real Paddle."""

import pytest

from tests.support.product import Product

SCRIPTS = {
    "1.6.1": {
        "gather": """\
            import numpy as np, paddle.fluid as fluid
            with fluid.dygraph.guard(fluid.CPUPlace()):
                rows = fluid.dygraph.to_variable(np.ones((4, 1), "float32"))
                fluid.layers.gather(rows, fluid.dygraph.to_variable(np.array([2**30], "int32")))
            """,
        "thread": """\
            import ctypes, threading
            def read():
                ctypes.string_at(0)
            threading.Thread(target=read).start()
            """,
        "own_handler": "import faulthandler, os\nfaulthandler.enable()\nos.abort()",
        "deadlock": """\
            # /// script
            # tool.paddle-matrix.timeout = 1
            # ///
            import queue, threading
            def feed():
                queue.Queue().get()
            feeder = threading.Thread(target=feed)
            feeder.start()
            feeder.join()
            """,
    },
    "3.3.1": {"strides": "import paddle\npaddle.ones([4]).as_strided([4], [2**40]).contiguous()"},
}


@pytest.fixture(scope="module")
def cells(tmp_path_factory, engine):
    product = Product(tmp_path_factory.mktemp("crashes"))
    for release, scripts in SCRIPTS.items():
        paths = [product.write(f"{name}.py", text) for name, text in scripts.items()]
        product("run", *paths, "--paddle", release, "--device", "cpu")
    return {name: cell | {"log": product.log(cell)} for name, cell in product.cells().items()}


@pytest.mark.parametrize(
    ("name", "line", "function"),
    [
        ("gather", 4, "paddle::operators::CPUGather"),
        ("strides", 2, "phi::ContiguousKernel"),
        ("thread", 3, None),
        ("own_handler", 3, None),
    ],
)
def test_a_crash_has_its_line_and_function(cells, name, line, function):
    failure = cells[name]["failure"]
    assert (cells[name]["outcome"], failure["script_line"]) == ("crash", line)
    # The kernel runs in several threads. If a worker crashes first, the stack does not name it.
    is_unnamed = name == "strides" and b"ContiguousKernel" not in cells[name]["log"]
    assert failure["function"] == (None if is_unnamed else function)
    assert (b"Fatal Python error" in cells[name]["log"]) == (name == "own_handler")


def test_a_timeout_has_every_thread(cells):
    failure = cells["deadlock"]["failure"]
    assert (failure["script_line"], failure["script_code"]) == (9, "feeder.join()")
    assert [thread.partition(" (")[0] for thread in failure["threads"]] == [
        "main thread: deadlock.py:9 in <module>, inside _wait_for_tstate_lock",
        "thread 2: deadlock.py:6 in feed, inside wait",
    ]
