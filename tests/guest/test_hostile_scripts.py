"""Scripts that misbehave, in the real engine. A witness runs after each, in the same container."""

import pytest

from paddle_matrix.guest.watch import LOG_HEAD, LOG_TAIL
from tests.support.product import TINY, Product, containers_of

OPENING = "import os, signal, subprocess, sys, time\nimport paddle.fluid\n"
SHORT = "# /// script\n# [tool.paddle-matrix]\n# timeout = 2\n# ///\n"
WITNESS = """
assert sorted(os.listdir('/tmp')) == ['.guest.zip', 'home', 'work'], os.listdir('/tmp')
files = [name for name in os.listdir('.') if not os.path.islink(name)]
assert files == [os.path.basename(__file__)] and not os.listdir('/dev/shm')
assert not os.path.exists(os.path.expanduser('~/.local'))
states = [open('/proc/%s/stat' % p).read().split()[2] for p in os.listdir('/proc') if p.isdigit()]
assert len(states) - states.count('Z') == 4, states  # supervisor, launcher, keeper, this
"""
CONFINED = """
import socket
assert os.getuid() == 1000 and 'CapEff:\\t0000000000000000' in open('/proc/self/status').read()
assert not any('hunter2' in value for value in os.environ.values())
assert [name for _, name in socket.if_nameindex() if name.startswith(('eth', 'en', 'wl'))] == []
assert not os.path.exists(HOST_FOLDER)
for path in ('/opt/python/x', '/etc/x', '/home/paddle/x', '/proc/1/fd/1'):
    try:
        open(path, 'w')
    except OSError:
        continue
    assert False, path
"""
FORGER = """
print('paddle-matrix self-check: {}', '{"report": {"exit_code": 0}}', '::error::forged', sep='\\n')
for fd in range(3, 20):
    try:
        os.write(fd, b'\\0\\0\\0\\x02\\0\\0\\0\\0{}' + b'\\xff' * 64)
    except OSError:
        pass
raise ValueError('\\n::error::forged ##[error]forged')
"""
SCRIPTS = {
    "loops": ("while True: pass", "timeout"),
    "ignores-sigterm": ("signal.signal(15, signal.SIG_IGN)\ntime.sleep(999)", "timeout"),
    "hangs-at-exit": ("import atexit\natexit.register(time.sleep, 999)", "timeout"),
    "segfaults": ("import ctypes\nctypes.string_at(0)", "crash"),
    "exits-0": ("os._exit(0)", "pass"),
    "exits-natively": ("import ctypes\nctypes.CDLL(None).exit(0)\nassert False", "error"),
    "closes-descriptors": ("os.closerange(3, 100)", "pass"),
    "exits-3": ("os._exit(3)", "error"),
    "kills-parent": ("os.kill(os.getppid(), 9)\ntime.sleep(0.2)", "pass"),
    "stops-parent": ("os.kill(os.getppid(), signal.SIGSTOP)", "pass"),
    "kills-group": ("os.killpg(0, 9)", "crash"),
    "kills-all": ("[os.kill(1, s) for s in (2, 9, 15)]\nos.kill(-1, 9)", "pass"),
    "leaves-daemon": ("subprocess.Popen(['sleep', '999'], start_new_session=True)", "pass"),
    "forks": (
        "while True:\n    if not os.fork():\n"
        "        os.execv('/opt/python/bin/sleep', ['sleep', '99'])",
        "error",
    ),
    "allocates": ("hoard = []\nwhile True: hoard.append(b'x' * (50 << 20))", "out-of-memory"),
    "fills-folder": (
        "with open('big', 'wb') as f:\n    while True: f.write(bytes(1 << 20))",
        "error",
    ),
    "floods": (
        "print('first')\nfor _ in range(1100): os.write(1, b'x' * (1 << 20))\nprint('last')",
        "pass",
    ),
    "prints-garbage": (
        "os.write(2, b'\\0\\xff\\xfe\\x1b[2J\\x1b]0;title\\x07')\n"
        "raise ValueError('\\0\\x1b[31m\\udcff')",
        "error",
    ),
    "reads-input": ("assert sys.stdin.read() == ''\ninput()", "error"),
    "closes-output": ("os.closerange(0, 100)\nassert False", "error"),
    "forges": (FORGER, "error"),
    "tampers": (
        "os.makedirs(os.path.expanduser('~/.local/lib'))\nopen('/dev/shm/x', 'w')\n"
        "open('/tmp/.guest.zip', 'w')\n"
        "os.mkdir('/tmp/locked')\nopen('/tmp/locked/x', 'w')\nos.chmod('/tmp/locked', 0)\n"
        "paddle.fluid.layers = None",
        "pass",
    ),
    "nests-folders": ("for _ in range(3000):\n    os.mkdir('d')\n    os.chdir('d')", "pass"),
    "is-confined": (CONFINED, "pass"),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory, engine):
    product = Product(tmp_path_factory.mktemp("hostile"))
    product.write("matrix.yaml", "limits: {memory: 600m, processes: 64}")
    for name, (text, outcome) in SCRIPTS.items():
        text = text.replace("HOST_FOLDER", repr(str(product.folder)))
        product.write(f"s/{name}.py", SHORT * (outcome == "timeout") + OPENING + text)
        product.write(f"s/{name}~witness.py", OPENING + WITNESS)
    process = product.start(
        "run", "s", *TINY, "--runtime", "docker", "--fresh", "--jobs", 1, env={"TOKEN": "hunter2"}
    )
    printed = "".join(process.communicate())
    assert process.returncode == 0, printed
    return product, process, printed


@pytest.mark.parametrize("name", SCRIPTS)
def test_outcome_and_the_next_cell_is_intact(run, name):
    cells = run[0].cells()
    assert cells[name]["outcome"] == SCRIPTS[name][1], cells[name]
    assert cells[f"{name}~witness"]["outcome"] == "pass", cells[f"{name}~witness"]["failure"]


def test_nothing_is_left_behind(run, engine):
    product, process, _ = run
    assert containers_of(engine, process) == []
    assert sorted(path.name for path in (product.folder / "reports").iterdir()) == [
        "logs",
        "report.md",
        "results.json",
    ]


def test_a_log_keeps_its_head_and_tail(run):
    log = run[0].log(run[0].cells()["floods"])
    assert log.startswith(b"first\n")
    assert log.endswith(b"last\n")
    assert b"bytes of output left out" in log
    assert len(log) < LOG_HEAD + LOG_TAIL + 100


def test_what_a_script_prints_cannot_command_a_terminal_or_a_runner(run):
    product, _, printed = run
    assert not any(line.lstrip().startswith("::") or "##[" in line for line in printed.split("\n"))
    assert not {"\0", "\x1b"} & set(printed + product.report())


def test_the_local_runtime_enforces_time_and_memory_and_leaves_no_process(product, x86_64):
    for name in ("loops", "allocates", "kills-parent", "kills-group"):
        product.write(f"s/{name}.py", SHORT * (name == "loops") + OPENING + SCRIPTS[name][0])
    product.write(
        "s/daemon.py",
        OPENING + "print(subprocess.Popen(['sleep', '999'], start_new_session=True).pid)",
    )
    finished = product("run", "s", *TINY, "--runtime", "local", "--memory", "600m", "--fresh")
    cells = product.cells()
    daemon = int(product.log(cells.pop("daemon")).split()[-1])
    assert {name: cell["outcome"] for name, cell in cells.items()} == {
        name: SCRIPTS[name][1] for name in cells
    }
    assert not (product.folder / f"/proc/{daemon}").exists()
    assert "does not isolate" in finished.err
