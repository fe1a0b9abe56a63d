"""Writes docs/releases.md from the catalogue."""

from pathlib import Path

from tabulate import tabulate

from paddle_matrix.axes.ranges import describe_releases
from paddle_matrix.catalog.builds import Build, shipped_catalog
from paddle_matrix.vocabulary import BUILD_KINDS

OPENING = """\
# Releases

Generated from the catalogue by `python docs/releases.py`.

Each CPU build has passed the self-check on its own Python, unless it is marked as never run.
Those are kept only on Paddle's own host, which could not be reached; their dependencies are locked
from their tags. No Linux wheel of 1.6.0 is known.
**No GPU column has run on a GPU.** Each GPU build is listed by its CUDA, with its own cuDNN in
brackets, in the order in which a run tries them on a card. Those marked \\* are kept only on
Paddle's hosts, and have never been fetched. [GPU runners](gpu.md) says which cards each can use.

Where the index has no CPU wheel, the GPU wheel runs on the CPU, in Docker
[without its GPU code](disk.md#gpu-code-in-cpu-columns). The tiny build is Paddle's own
small one: CPU only, with no AVX or MKL. Releases 2.0 to 2.3 do not load on a recent glibc such as
2.36, so they need Docker there. OpenCV is its headless build, and a dependency that had no wheel
at the time is its first version that has one.

"""


def marked(build: Build, text: str) -> str:
    return f"{text} (**never run**)" if build.archived else text


def describe_gpu_build(build: Build) -> str:
    assert build.cuda
    return f"{build.cuda.version} ({build.cuda.default_cudnn})" + "\\*" * build.needs_vendor


def page() -> str:
    catalog, rows = shipped_catalog(), []
    for release in catalog.releases:
        cpu = catalog.build_for(release, "cpu")
        assert cpu
        on_gpu = ", ".join(map(describe_gpu_build, catalog.gpu_builds(release)))
        pythons = describe_releases(cpu.pythons, catalog.system.pythons)
        on_cpu = marked(cpu, BUILD_KINDS[cpu.kind])
        rows.append([release, on_cpu, on_gpu, cpu.python, pythons, str(cpu.date)])
    headers = [
        "Release",
        "CPU column",
        "GPU builds",
        "Own Python",
        "Pythons",
        "Dependencies as of",
    ]
    return OPENING + tabulate(rows, headers, "github", disable_numparse=True) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), "utf-8")
