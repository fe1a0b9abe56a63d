"""Prints the table of docs/performance.md. Name parts to measure only those."""

import os
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

from benchmarks import (
    comparing,
    cutting,
    footprint,
    reducing,
    running,
    saved_models,
    suites,
    triaging,
)
from benchmarks.baseline import Baseline
from benchmarks.measuring import JOBS
from paddle_matrix.provision.layers.assemble import processor_model

os.environ["PADDLE_MATRIX_RELEASE_LISTS"] = "off"  # or a new release would change the work
with tempfile.TemporaryDirectory(prefix="paddle-matrix-bench") as name:
    folder = Path(name).resolve()
    baseline = Baseline(folder / "baseline")
    parts = {
        "first": lambda: running.first_run(folder, baseline),
        "warm": lambda: running.warm_runs(folder, baseline),
        "many": lambda: running.many_examples(folder),
        "start": footprint.start_up,
        "merge": lambda: footprint.merging(folder),
        "change": footprint.changing_a_package,
        "examples": lambda: comparing.docstring_examples(folder),
        "logs": lambda: comparing.long_logs(folder),
        "slower": lambda: comparing.slowdowns_under_load(folder),
        "reduce": lambda: reducing.reductions(folder),
        "triage": lambda: triaging.triages(folder),
        "backlog": lambda: triaging.backlog(folder),
        "compat": lambda: saved_models.resnet(folder),
        "suite": lambda: suites.first_pass(folder),
        "disk": lambda: footprint.disk(baseline),
        "cut": cutting.one_release,
        "all": cutting.all_releases,
    }
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"There is no part {unknown.pop()}. Choose from {', '.join(parts)}.")
    # Always in this order: the first run must find the baseline unbuilt.
    chosen = [part for name, part in parts.items() if name in (sys.argv[1:] or parts)]
    rows = []
    try:
        for figure in (figure for part in chosen for figure in part()):
            rows.append(
                [figure.work, figure.measured, figure.target, "met" if figure.met else "**missed**"]
            )
            print(*rows[-1], sep=" | ", file=sys.stderr)
    finally:
        baseline.remove_images()

print(tabulate(rows, ["Work", "Measured", "Target", ""], "github", stralign=None))
print(f"\n{JOBS} cores of {processor_model()}")
