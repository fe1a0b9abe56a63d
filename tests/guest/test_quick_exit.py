"""A quick exit is taken only where it hides nothing. These run on real Paddle."""

from dataclasses import replace

import pytest

from paddle_matrix.execution.jobs import PLAIN, RunMode, job_for
from paddle_matrix.results.cell import Conditions
from tests.support.programs import program_from
from tests.support.records import environment

FLUID = "import numpy as np\nimport paddle.fluid as fluid\n"
LOUD = "class Loud:\n    def __del__(self, print=print): print('gone')\n"
# Only a whole shutdown frees what one of the preloaded modules holds.
KEEP = "fluid.layers.kept = "

LEAVES_NOTHING = {
    "static-graph": "y = fluid.layers.fc(fluid.layers.data('x', [2]), 1)\n"
    "exe = fluid.Executor(fluid.CPUPlace())\nexe.run(fluid.default_startup_program())\n"
    "print(exe.run(feed={'x': np.ones((1, 2), 'f4')}, fetch_list=[y])[0].shape)",
    "closed-file": "with open('a.txt', 'w') as f: f.write('x')",
    "joined-child": "import subprocess\nsubprocess.run(['sh', '-c', 'echo child'])",
    "prints-at-exit": "import atexit\natexit.register(print, 'last')",
    "prints-from-c": "import ctypes\nctypes.CDLL(None).puts(b'buffered')",
    "crashes-in-a-c-destructor": "import ctypes\nc = ctypes.CDLL(None)\n"
    "c.__cxa_atexit(c.abort, None, None)",
}
LEAVES_SOMETHING = {
    "finalizer": LOUD + KEEP + "Loud()",
    "finalizer-in-a-cycle": LOUD + "x = Loud()\nx.me = x\ndel x",
    "finalizer-from-atexit": LOUD + "import atexit\n"
    "atexit.register(lambda: setattr(fluid.layers, 'kept', Loud()))",
    "crashing-finalizer": "import os\nclass Fatal:\n"
    f"    def __del__(self, abort=os.abort): abort()\n{KEEP}Fatal()",
    "generator": "def g(print=print):\n    try: yield\n    finally: print('closed')\n"
    f"{KEEP}g()\nnext(fluid.layers.kept)",
    "unflushed-file": f"import os\n{KEEP}open(os.dup(1), 'w')\nfluid.layers.kept.write('late')",
    "unflushed-stream": f"{KEEP}open(1, 'w', closefd=False)\nfluid.layers.kept.write('late')",
    "descriptor": "import os\nos.pipe()",
    "other-stdout": "import sys\nsys.stdout = sys.stderr",
    "thread": "import threading, time\n"
    "threading.Thread(target=time.sleep, args=[99], daemon=True).start()",
    "child": "import os\nos.spawnlp(os.P_NOWAIT, 'sleep', 'sleep', '99')",
    "timer": "import signal\nsignal.alarm(99)",
    "reader": "r = fluid.layers.py_reader(capacity=2, shapes=[(-1, 3)], dtypes=['float32'])",
    "crashes-in-atexit": "import atexit, os\natexit.register(os.abort)",
    "exits": "raise SystemExit(3)",
}


@pytest.mark.parametrize("name", LEAVES_NOTHING | LEAVES_SOMETHING)
def test_it_ends_as_it_does_with_a_whole_shutdown(run_script, name):
    text = FLUID + (LEAVES_NOTHING | LEAVES_SOMETHING)[name]
    quick, whole = run_script(text, may_exit_quickly=True), run_script(text)
    assert quick.visible[0] == whole.visible[0]
    assert quick.printed == whole.printed
    assert quick.report.get("quick_exit", False) == (name in LEAVES_NOTHING)
    assert "quick_exit" not in whole.report


def test_a_hang_at_exit_is_a_timeout(run_script):
    text = FLUID + "import time\nclass Stuck:\n    def __del__(self, sleep=time.sleep): sleep(99)\n"
    ran = run_script(f"{text}{KEEP}Stuck()", may_exit_quickly=True, own_timeout=1.5)
    assert ran.report["killed"] == "timeout"


def may_exit_quickly(text="", files=None, number=0, mode=PLAIN, cudnn=None):
    program, conditions = (
        replace(program_from(FLUID + text, files), may_fork=True),
        Conditions(timeout=60),
    )
    job = job_for(program, environment("1.7.2", cudnn), number, conditions, mode)
    return job.may_exit_quickly


def test_only_the_first_run_of_a_lone_script_on_the_cpu_may():
    assert may_exit_quickly()
    assert not may_exit_quickly(number=1)
    assert not may_exit_quickly(number=1, mode=RunMode(always_warm=True))
    assert not may_exit_quickly(mode=RunMode(trace=()))
    assert not may_exit_quickly(files={"helper.py": b""})
    assert not may_exit_quickly(cudnn="7.6")


@pytest.mark.parametrize("text", ["import gc", "import ctypes", "from weakref import ref"])
def test_a_script_that_could_watch_the_shutdown_gets_a_whole_one(text):
    assert not may_exit_quickly(text)


@pytest.mark.parametrize(
    ("text", "may"),
    [
        ("fluid.table = np.ones(3)", False),
        ("fluid.default_main_program().table: object = np.ones(3)", False),
        ("count, program.table = 3, np.ones(3)", False),
        ("setattr(fluid, name, np.ones(3))", False),
        ("from _weakref import ref", False),
        ("x.stop_gradient = False", True),
        ("x[y.size] = np.ones(3)", True),
        ("class Net:\n    def __init__(self): self.weight = np.ones(3)", True),
    ],
)
def test_so_does_one_that_leaves_an_object_with_another(text, may):
    assert may_exit_quickly(text) == may


def test_damage_to_a_global_shows_though_paddle_holds_a_function_of_the_script(run_script):
    text = FLUID + (
        "import ctypes\nrows = np.ones(300)\nctypes.memset(rows.ctypes.data - 16, 255, 16)\n"
        f"{KEEP}lambda: rows"
    )
    quick, whole = run_script(text, may_exit_quickly=True), run_script(text)
    assert quick.report["quick_exit"]
    assert quick.report["exit_code"] == whole.report["exit_code"] != 0
