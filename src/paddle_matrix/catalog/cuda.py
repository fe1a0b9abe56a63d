"""gpu.toml as typed values: the CUDA versions, and which release is built for which."""

import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.catalog.locks import File
from paddle_matrix.vocabulary import version_key

# The only CUDA that results of format 1, and an own build whose lock names none, can have.
ORIGINAL_CUDA = "10.0"


@dataclass(frozen=True, eq=False)
class Cuda:
    """A CUDA version as a build of Paddle uses it: the cards that it runs on, and its libraries."""

    version: str
    minimum_driver: str
    capabilities: tuple[str, ...]  # the compute capabilities that the build has machine code for
    libraries: tuple[str, ...]  # what is kept of the toolkit
    toolkit: tuple[File, ...]
    cudnn: dict[str, tuple[File, ...]]  # for each series, the alternatives that supply it
    default_cudnn: str


@dataclass(frozen=True)
class Hosted:
    """The location of a GPU build's wheels on Paddle's download hosts. No index has them."""

    urls: tuple[str, ...]  # of folders, tried in order
    folder: str | None  # its place in a mirror, where a file's name does not tell the CUDA

    def wheel(self, version: str, python: str) -> File:
        tag = f"cp{python.replace('.', '')}"
        abi = f"{tag}m" if python in ("3.6", "3.7") else tag
        name = f"paddlepaddle_gpu-{version}-{tag}-{abi}-linux_x86_64.whl"
        urls = tuple(f"{url}/{name}" for url in self.urls)
        return File(name=name, origin="vendor", urls=urls, folder=self.folder)


@cache
def cuda_versions() -> dict[str, Cuda]:
    data = _data()
    return {
        version: Cuda(
            version=version,
            minimum_driver=table["minimum_driver"],
            capabilities=tuple(table["capabilities"]),
            libraries=tuple(table.get("libraries", data["toolkit"]["libraries"])),
            toolkit=tuple(File(**file) for file in table.get("toolkit", ())),
            cudnn={
                series: tuple(File(**file) for file in files)
                for name in table["cudnn"]
                for series, files in data["cudnn"][name].items()
            },
            default_cudnn=table["default_cudnn"],
        )
        for version, table in data["cuda"].items()
    }


def unlisted_cuda(version: str, pins: Sequence[File]) -> Cuda:
    """A CUDA that gpu.toml lacks, for a wheel whose `pins` supply it and its cuDNN.

    It is otherwise taken to be like the last listed one before it: NVIDIA's drivers run every minor
    version of a CUDA that they support.
    """
    listed = sorted(cuda_versions().values(), key=lambda cuda: version_key(cuda.version))
    earlier = [cuda for cuda in listed if version_key(cuda.version) < version_key(version)]
    nearest = earlier[-1] if earlier else listed[0]
    same_major = version_key(nearest.version).major == version_key(version).major
    pinned = {".".join(f.version.split(".")[:2]): (f,) for f in pins if f.is_cudnn}
    return replace(
        nearest,
        version=version,
        toolkit=(),
        cudnn=(nearest.cudnn if same_major or not pinned else {}) | pinned,
        default_cudnn=next(iter(pinned), nearest.default_cudnn),
    )


def cuda_of_listed_wheel(release: str) -> Cuda:
    """The CUDA of the GPU wheel that catalog.toml lists for a release."""
    (entry,) = _entries("listed", release)
    return _cuda_of(entry)


def hosted_wheels(release: str) -> Iterator[tuple[str, Cuda, Hosted]]:
    """The version, CUDA and address of each build of a release on Paddle's hosts."""
    for entry in _entries("hosted", release):
        urls = tuple(url.format(release=release) for url in entry["urls"])
        yield release + entry.get("suffix", ""), _cuda_of(entry), Hosted(urls, entry.get("folder"))


def _entries(kind: str, release: str) -> list[dict[str, Any]]:
    return [entry for entry in _data()[kind] if parse_selector(entry["releases"]).covers(release)]


def _cuda_of(entry: dict[str, Any]) -> Cuda:
    """The CUDA that an entry of gpu.toml names, with the entry's overrides applied."""
    cuda = cuda_versions()[entry["cuda"]]
    usable = parse_selector(entry.get("cudnn_versions", "all"))
    return replace(
        cuda,
        capabilities=tuple(entry.get("capabilities", cuda.capabilities)),
        cudnn={series: files for series, files in cuda.cudnn.items() if usable.covers(series)},
        default_cudnn=entry.get("default_cudnn", cuda.default_cudnn),
    )


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("gpu.toml").read_text("utf-8"))
