"""Reads from a GPU wheel of Paddle which CUDA and which cards it was compiled for."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from paddle_matrix.progress import Monitor
from paddle_matrix.provision.layers.archives import read_archive

# `paddle/version.py` or `paddle/version/__init__.py`, perhaps under the wheel's `.data` folder.
# The next three patterns read variables that it assigns.
_VERSION_FILE = re.compile(r"(?:[^/]+\.data/\w+/)?paddle/version(?:/__init__)?\.py")
_RELEASE = re.compile(r"""^full_version\s*=\s*['"](\d+\.\d+\.\d+)""", re.MULTILINE)
_CUDA_VERSION = re.compile(r"""^cuda_version\s*=\s*['"](\d+\.\d+|False)""", re.MULTILINE)
_ARCHITECTURES = re.compile(r"^compiled_cuda_archs\s*=\s*(\[[^]]*\]|.*)", re.MULTILINE)
# The header of one piece of machine code in the `.nv_fatbin` section of a library.
_MACHINE_CODE = re.compile(
    rb"""
    \x02\x00 \x01\x01      # its kind (1 would be PTX) and the format's version
    .\x00\x00\x00          # the size of the header
    .{4} \x00{4}           # the size of the code
    .{12}
    (.) \x00\x00\x00       # the architecture, such as 86
    """,
    re.VERBOSE | re.DOTALL,
)
# A library that is linked in may bring a few kernels for a card on which Paddle's own do not run.
_MIN_SHARE_OF_KERNELS = 0.25


@dataclass(frozen=True)
class GpuWheelFacts:
    """What a wheel was compiled for. A field is empty if the wheel does not show it."""

    cuda: str  # `False` in a CPU wheel
    capabilities: tuple[str, ...]  # NVIDIA's compute capabilities, such as 8.6
    release: str = ""


def read_gpu_wheel(wheel: Path, monitor: Monitor) -> GpuWheelFacts:
    """Read a wheel's CUDA version, compute capabilities and release.

    Paddle 3 lists its GPU architectures in its version file. In an older wheel they are found by
    counting the pieces of machine code in its libraries.
    """
    files = (entry for entry in read_archive(wheel) if _VERSION_FILE.fullmatch(entry.path))
    text = next((b"".join(file.content()).decode(errors="replace") for file in files), "")
    numbers = {int(number) for number in re.findall(r"\d+", _find(_ARCHITECTURES, text))}
    architectures = sorted(numbers or _architectures_in_code(wheel, monitor))
    capabilities = tuple(f"{number // 10}.{number % 10}" for number in architectures)
    return GpuWheelFacts(_find(_CUDA_VERSION, text), capabilities, _find(_RELEASE, text))


def _find(pattern: re.Pattern[str], text: str) -> str:
    return match[1] if (match := pattern.search(text)) else ""


def _architectures_in_code(wheel: Path, monitor: Monitor) -> set[int]:
    counts: Counter[int] = Counter()
    for library in (entry for entry in read_archive(wheel) if entry.path.endswith(".so")):
        # A header that lies across two chunks is missed, which is one in thousands.
        for chunk in library.content():
            monitor.pause()
            counts.update(map(ord, _MACHINE_CODE.findall(chunk)))
    enough = max(counts.values(), default=0) * _MIN_SHARE_OF_KERNELS
    return {architecture for architecture, count in counts.items() if count >= enough}
