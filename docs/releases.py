"""Writes docs/reference/releases.md from the catalogue."""

from pathlib import Path

from tabulate import tabulate

from paddle_matrix.axes.selectors import describe_releases
from paddle_matrix.catalog.builds import Build, shipped_catalog
from paddle_matrix.vocabulary import BUILD_KINDS

OPENING = """\
# Releases

These are the Paddle releases that paddle-matrix knows without asking a host. It also runs
[newer releases, pre-releases and wheels](wheels.md). 1.6.0 is missing, because no Linux wheel of it
is known. `python docs/releases.py` generates this page.

**None of the GPU builds has run on a GPU.** On the CPU, each release has passed the
[self-check](glossary.md#self-check), a short test of the installation, with its own Python. The
exceptions are marked **never run**. Those wheels are kept only on Paddle's own server, which could
not be reached. For 1.x, their dependencies were taken from Paddle's source at the release's tag.
3.4.0 is [locked on first use](wheels.md#locked-on-first-use), and its Pythons and GPU builds are
expected to be those of 3.3.1.

## How to read the table

- **On the CPU** is the wheel that runs on the CPU. If the package index has no CPU wheel, the GPU
  wheel is used, in Docker [without its GPU code](disk.md#gpu-code-in-cpu-environments). The tiny
  build is Paddle's own small CPU wheel, which has no AVX or MKL.
- **GPU builds** lists the CUDA version of each build, followed by the cuDNN version that it was
  built with. A run takes the first that [suits your GPU](gpu.md#which-gpu-runs-which-release).
  Builds marked \\* are kept only on Paddle's servers, and this project has never downloaded them.
- **Own Python** is the default Python of the release. **Pythons** are those that `--python` can
  choose.
- **Dependencies as of** is the date for which the versions of Paddle's dependencies were chosen. If
  a dependency had no wheel then, its first version with a wheel is used. OpenCV is installed as its
  headless build.

Releases 2.0 to 2.3 do not load with a recent glibc, such as 2.36. On such a system they run only in
Docker, and not with `--runtime local`.

## The releases

"""


def marked(build: Build, text: str) -> str:
    return f"{text} (**never run**)" if build.needs_vendor else text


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
        date = "first use" if cpu.expected else str(cpu.date)
        rows.append([release, on_cpu, on_gpu, cpu.python, pythons, date])
    headers = [
        "Release",
        "On the CPU",
        "GPU builds",
        "Own Python",
        "Pythons",
        "Dependencies as of",
    ]
    return OPENING + tabulate(rows, headers, "github", disable_numparse=True) + "\n"


if __name__ == "__main__":
    (Path(__file__).parent / "reference/releases.md").write_text(page(), "utf-8")
