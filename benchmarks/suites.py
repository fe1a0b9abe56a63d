"""A first pass of `test` over tensorly's suite, beside bare pytest in the same images."""

import json
import re
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.measuring import JOBS, Figure, medians, product
from paddle_matrix.execution.jobs import variables_for

SUITE = {
    "args": "--pyargs tensorly.tests",
    "dependencies": ["tensorly==0.10.0"],
    "environment": {"env": {"TENSORLY_BACKEND": "paddle"}},
}
MATRIX = {"paddle": ["2.6.2", "3.3.1"], "devices": "cpu", "python": "3.12", "suites": [SUITE]}
MOST = 1.3


def first_pass(folder: Path) -> Iterator[Figure]:
    config, out = folder / "suite.yaml", folder / "suite"
    config.write_text(json.dumps(MATRIX))
    images = re.findall(r"paddle-matrix:\S+", product("build", "--config", config).output)[-2:]
    printed: list[str] = []

    def bare() -> None:
        with ThreadPoolExecutor(JOBS) as pool:
            printed[:] = pool.map(_bare_pytest, images)

    def ours() -> None:
        """Each column as a command of its own, which has no boundary to confirm."""

        def column(release: str) -> object:
            return product("test", "--config", config, "--paddle", release, "--fresh", "--out", out)

        with ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(column, MATRIX["paddle"]))

    theirs, own = medians(bare, ours, times=3)
    columns = json.loads((out / "results.json").read_text("utf-8"))["suites"][0]["columns"]
    counts = [
        {word: int(n) for n, word in re.findall(r"(\d+) (passed|failed|skipped|error)", line)}
        for line in printed
    ]
    is_equal = counts == [column["counts"] for column in columns]
    yield Figure(
        "`test`: tensorly's 91 tests x 2.6.2 and 3.3.1, each once",
        f"{own:.0f} s; bare pytest {theirs:.0f} s: {own / theirs:.2f}x, with "
        f"{'equal' if is_equal else 'other'} counts",
        f"within {MOST}x",
        is_equal and own <= MOST * theirs,
    )


def _bare_pytest(image: str) -> str:
    """pytest's last line. It has one thread, as a cell has."""
    variables = variables_for("cpu") | {"TENSORLY_BACKEND": "paddle"}
    options = [word for pair in variables.items() for word in ("--env", "=".join(pair))]
    command = ["docker", "run", "--rm", "--workdir", "/tmp", *options, image]
    command += ["python", "-m", "pytest", "-q", "--pyargs", "tensorly.tests"]
    return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[-1]
