"""The CUDA of each GPU build, as gpu.toml gives it."""

import tomllib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.catalog.locks import File
from paddle_matrix.vocabulary import version_key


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


@cache
def cuda_versions() -> dict[str, Cuda]:
    data = _read()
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


def gpu_entries(kind: str, release: str) -> list[dict[str, Any]]:
    """What gpu.toml says of a release's `hosted` wheels, or of the one that is `listed`."""
    entries, final = _read()[kind], version_key(release).base_version
    return [entry for entry in entries if parse_selector(entry["releases"]).covers(final)]


def cuda_of(entry: dict[str, Any]) -> Cuda:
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
def _read() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("gpu.toml").read_text("utf-8"))
