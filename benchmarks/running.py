"""How long runs take: the first, warm ones, repeated ones, and a single script."""

import shutil
import statistics
import subprocess
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.baseline import Baseline
from benchmarks.docstrings import write_examples
from benchmarks.measuring import JOBS, Figure, measure, medians, product, timed, write_scripts
from paddle_matrix.storage import shipped

RELEASES = ["1.6.1", "1.7.2", "1.8.5"]


def _axes(releases: list[str]) -> list[str]:
    return ["--paddle", ",".join(releases), "--device", "cpu", "--runtime", "docker"]


def first_run(folder: Path, baseline: Baseline) -> Iterator[Figure]:
    """A copy of the product whose Dockerfile has one more comment finds no image of its own."""
    copy, releases = folder / "copy", RELEASES[:2]
    for name in ("src", "docker"):
        shutil.copytree(shipped(name), copy / name)
    with (copy / "docker/Dockerfile").open("a") as dockerfile:
        dockerfile.write(f"# {uuid.uuid4()}\n")
    scripts = write_scripts(folder / "first", 13)
    variables = {"PYTHONPATH": str(copy / "src"), "PADDLE_MATRIX_CACHE": str(copy / "cache")}
    try:
        ours = product("run", *scripts, *_axes(releases), "--out", copy / "out", **variables)
    finally:
        keys = tuple(path.name for path in (copy / "cache/last-used").glob("*"))
        tags = measure(["docker", "images", "--format", "{{.Repository}}:{{.Tag}}"]).output.split()
        for tag in (tag for tag in tags if tag.endswith(keys)):
            measure(["docker", "rmi", tag])
    shutil.rmtree(copy)
    theirs = timed(lambda: (baseline.build(releases), baseline.run(releases, scripts)))
    yield Figure(
        "First run, empty cache: 13 scripts x 2 releases",
        f"{ours.seconds:.0f} s; baseline {theirs:.0f} s",
        "no slower",
        ours.seconds <= theirs,
    )
    yield Figure(
        "Host process during that run",
        f"{ours.megabytes:.0f} MB",
        "under 300 MB",
        ours.megabytes < 300,
    )


def warm_runs(folder: Path, baseline: Baseline) -> Iterator[Figure]:
    scripts = write_scripts(folder / "warm", 40)
    baseline.build(RELEASES)
    product("build", *_axes(RELEASES))
    run = ["run", *scripts, *_axes(RELEASES), "--jobs", JOBS, "--out", folder / "out"]
    (ours,) = medians(partial(product, *run, "--fresh"), times=3)
    theirs = timed(lambda: baseline.run(RELEASES, scripts))
    yield Figure(
        "40 scripts x 3 releases, images built",
        f"{ours:.1f} s; baseline {theirs:.0f} s: {theirs / ours:.1f}x",
        "10x faster",
        theirs >= 10 * ours,
    )

    again, helping = medians(partial(product, *run), partial(product, "--help"), times=9)
    limit = 1.5 * helping + 1
    yield Figure(
        "The same again, nothing changed", f"{again:.2f} s", f"under {limit:.2f} s", again < limit
    )

    one, bare = medians(
        partial(product, "run", scripts[0], *_axes(["1.7.2"]), "--fresh", "--out", folder / "one"),
        partial(baseline.run, ["1.7.2"], scripts[:1]),
        times=9,
    )
    yield _one_script("1.7.2", one, bare)


def many_examples(folder: Path) -> Iterator[Figure]:
    """Docstring examples one at a time, against `docker run` of the product's own image."""
    scripts = write_examples(folder / "many", "3.3.1")[:200]
    axes = _axes(["3.3.1"])
    image = product("build", *axes).output.split()[-1]
    run = ["run", *scripts, *axes, "--jobs", 1, "--fresh", "--out", folder / "many-out"]

    def run_plainly(script: Path) -> None:
        command = ["docker", "run", "--rm", "-v", f"{script}:/script.py:ro", image]
        subprocess.run([*command, "python", "/script.py"], capture_output=True)  # a few fail

    rounds = [
        (product(*run).seconds, sum(timed(partial(run_plainly, s)) for s in scripts[start::10]))
        for start in range(3)
    ]
    ours, tenth = map(statistics.median, zip(*rounds, strict=True))
    yield Figure(
        "200 docstring examples on 3.3.1, one at a time",
        f"{ours:.0f} s; docker run {10 * tenth:.0f} s: {10 * tenth / ours:.1f}x",
        "15x faster",
        10 * tenth >= 15 * ours,
    )
    one, bare = medians(
        partial(product, "run", scripts[0], *axes, "--fresh", "--out", folder / "one"),
        partial(run_plainly, scripts[0]),
        times=9,
    )
    yield _one_script("3.3.1", one, bare)


def _one_script(release: str, ours: float, bare: float) -> Figure:
    measured = f"{ours:.1f} s; docker run {bare:.1f} s"
    return Figure(f"One new script on {release}", measured, "at most 1 s more", ours <= bare + 1)
