"""Timing commands, and the small scripts that they run."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

JOBS = len(os.sched_getaffinity(0))
_OPERATORS = ("relu", "sigmoid", "tanh", "square", "exp", "abs", "softmax", "reduce_sum")
_SCRIPT = """\
import numpy as np
import paddle.fluid as fluid

x = fluid.layers.data("x", [{width}])
y = fluid.layers.{operator}(fluid.layers.fc(x, 4))
executor = fluid.Executor(fluid.CPUPlace())
executor.run(fluid.default_startup_program())
(result,) = executor.run(feed={{"x": np.ones((2, {width}), "float32")}}, fetch_list=[y])
assert np.isfinite(result).all()
"""


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float
    output: str


@dataclass(frozen=True)
class Figure:
    work: str
    measured: str
    target: str
    met: bool


def write_scripts(folder: Path, count: int) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"small_{number:02}.py" for number in range(count)]
    for number, path in enumerate(paths):
        path.write_text(
            _SCRIPT.format(width=number + 2, operator=_OPERATORS[number % len(_OPERATORS)])
        )
    return paths


def measure(command: Sequence[object], **variables: str) -> Usage:
    """Wall time and peak resident memory. A command that fails ends the benchmark."""
    started = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)),
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert process.stdout
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{output[-3000:]}")
    return Usage(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6, output)


def product(*arguments: object, **variables: str) -> Usage:
    return measure([sys.executable, "-m", "paddle_matrix", *arguments], **variables)


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def medians(*works: Callable[[], object], times: int) -> list[float]:
    """They take turns, so that a change in the machine's speed meets them all alike."""
    rounds = [[timed(work) for work in works] for _ in range(times)]
    return [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]
