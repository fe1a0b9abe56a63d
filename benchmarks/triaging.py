"""How long `triage` takes from a report to its reply, once the images are built."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Figure, product

REPORTS = Path(__file__).parents[1] / "tests/bug-reports"
SECONDS = 90
CASES = {"onednn-from-windows": "Regressed in 3.3.0", "numpy-too-new": "Needs NumPy below 2.4"}


def triages(folder: Path) -> Iterator[Figure]:
    for name, answer in CASES.items():
        report, out = REPORTS / f"{name}.md", folder / name
        product("triage", report, "--out", folder / "building")
        usage = product("triage", report, "--out", out, "--fresh")
        cells = json.loads((out / "results.json").read_text("utf-8"))["cells"]
        line = (out / "reply.md").read_text("utf-8").split("**")[1]
        yield Figure(
            f"`triage` {name}.md, with no cached result",
            f'"{line}" {len(cells)} environments, {usage.seconds:.0f} s',
            f"{SECONDS} s",
            answer in line and usage.seconds <= SECONDS,
        )
