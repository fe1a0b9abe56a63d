"""What it costs to compare output, and whether `slower` is right on a busy machine."""

import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from benchmarks.docstrings import write_examples
from benchmarks.measuring import JOBS, Figure, product
from paddle_matrix import api
from paddle_matrix.progress import Advance, Monitor

RELEASES = "2.6.2,3.3.1"
# Picking rows by a tensor of indices takes some sixty times as long on 3.3.1 as on 2.6.2.
_SLOWER = """\
import paddle

x, rows = paddle.ones([1000, 1000]), paddle.arange(1000)
for _ in range(150):
    x[rows]
"""
# The same work on both releases, for between nothing and about two seconds.
_STEADY = """\
import paddle

total = sum(n * n for n in range({count}))
"""
# Takes a core for a while and leaves it for a while, which is worse for a timer than even load.
_LOAD = """\
import random, time
while True:
    end = time.time() + random.uniform(0.5, 6)
    while time.time() < end:
        pass
    time.sleep(random.uniform(0.5, 6))
"""
# A log in which every line has a date, a duration and a rate. The loss differs from 3/4 of it on.
_LONG_LOG = """\
import datetime, time
import paddle

logits, labels = paddle.to_tensor([[1.0, 2.0, 3.0], [3.0, 1.0, 0.0]]), paddle.to_tensor([2, -100])
late = float(paddle.nn.functional.cross_entropy(logits, labels))
for step in range({steps}):
    start = time.perf_counter()
    loss = (late if step >= {steps} * 3 // 4 else 1) + sum(range(5000)) / (1e7 + step * 1e3)
    cost = time.perf_counter() - start
    print(f"[{{datetime.datetime.now()}}] step {{step}} loss: {{loss:.5f}} "
          f"batch_cost: {{cost:.6f}} s, ips: {{32 / cost:.1f}}")
"""
_MEASURED = """\
import resource, sys
from pathlib import Path
from paddle_matrix import api

script, out = Path(sys.argv[1]), Path(sys.argv[1]).with_suffix("")
options = api.Options(paddle=sys.argv[2], device="cpu", fresh=True, no_controls=True, out=out)
(finding,) = api.run([script], options).results.findings
usage = resource.getrusage(resource.RUSAGE_SELF)
print(finding.differences[0].series.parts_at, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class _Stopwatch(Monitor):
    """Notes when every cell has run once, which is when the comparing starts."""

    first_runs_ended = 0.0

    @contextmanager
    def activity(self, label: str, *more: Any, **named: Any) -> Iterator[Advance]:
        with super().activity(label, *more, **named) as advance:
            yield advance
        if label == "Running":
            self.first_runs_ended = time.monotonic()


def docstring_examples(folder: Path) -> Iterator[Figure]:
    """Both times come from one run, since the machine's speed drifts from one to the next."""
    scripts = write_examples(folder / "examples")
    product("build", "--paddle", RELEASES, "--device", "cpu")
    options = api.Options(paddle=RELEASES, device="cpu", fresh=True, out=folder / "compared")
    stopwatch, started = _Stopwatch(), time.monotonic()
    api.run(scripts, options, stopwatch)
    whole, once = time.monotonic() - started, stopwatch.first_runs_ended - started
    yield Figure(
        f"{len(scripts)} docstring examples x 2 releases, with repeats and control runs",
        f"{whole:.0f} s; each cell once {once:.0f} s: {whole / once:.2f}x",
        "within 1.5x",
        whole <= 1.5 * once,
    )


def long_logs(folder: Path) -> Iterator[Figure]:
    """The processor time and memory of the command itself, without those of the containers."""
    costs = []
    for steps in (20_000, 200_000):
        script = folder / f"log_{steps}.py"
        script.write_text(_LONG_LOG.format(steps=steps))
        command = [sys.executable, "-c", _MEASURED, str(script), RELEASES]
        parting, seconds, kibibytes = map(float, subprocess.check_output(command).split())
        assert parting == steps * 3 // 4
        costs.append((seconds, kibibytes / 1024))
    (short, small), (long, large) = costs
    yield Figure(
        "Comparing a training log of 200,000 timed lines on 2.6.2 and 3.3.1",
        f"{long:.0f} s and {large:.0f} MiB; 20,000 lines take {short:.1f} s and {small:.0f} MiB",
        "linear",
        long <= 12 * short and large <= 12 * small,
    )


def slowdowns_under_load(folder: Path) -> Iterator[Figure]:
    sources = {f"steady_{n}": _STEADY.format(count=n * 250_000) for n in range(100)}
    (folder / "timed").mkdir()
    for name, source in (sources | {"slower": _SLOWER}).items():
        (folder / "timed" / f"{name}.py").write_text(source)
    options = api.Options(paddle=RELEASES, device="cpu", fresh=True, out=folder / "times")
    with ExitStack() as loads:
        for _ in range(3 * JOBS):
            load = loads.enter_context(subprocess.Popen([sys.executable, "-c", _LOAD]))
            loads.callback(load.kill)
        findings = api.run(sorted((folder / "timed").iterdir()), options).results.findings
    slower = Counter(f.scenario.partition("_")[0] for f in findings if f.verdict == "slower")
    yield Figure(
        "`slower` under load: 100 steady scripts, and one that is slower",
        f"{slower['steady']} false alarms; {slower['slower']} found",
        "0; 1",
        slower == {"slower": 1},
    )
