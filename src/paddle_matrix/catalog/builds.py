"""The builds of Paddle and their CUDAs, as catalog.toml and gpu.toml give them."""

import datetime
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from packaging.version import Version

from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.catalog.locks import SHIPPED_LOCKS, File, Lock, read_lock, shipped_lock
from paddle_matrix.grouping import grouped
from paddle_matrix.vocabulary import BuildKind, Device, version_key

# The only CUDA that results of format 1, and an own build whose lock names none, can have.
ORIGINAL_CUDA = "10.0"
# In the order in which a CPU column prefers them.
PROJECT_KINDS: dict[str, BuildKind] = {
    "paddlepaddle": "cpu",
    "paddlepaddle-tiny": "tiny",
    "paddlepaddle-gpu": "gpu",
}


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


@dataclass(frozen=True)
class Library:
    """Shared libraries to take out of a larger package."""

    names: tuple[str, ...]
    file: File


@dataclass(frozen=True, eq=False)
class Build:
    """One wheel of Paddle, and the Python and dependencies that go with it."""

    release: str  # a user's own build is `RELEASE+NAME`, and sorts just after that release
    project: str  # its name on the package index, such as paddlepaddle-gpu
    version: str  # the wheel's, which may add a suffix to the release: 1.7.2.post107
    python: str  # the Python that it runs on unless another is asked for
    date: datetime.date | None  # dependencies are those of this day; None for today's
    lock_path: Path
    cuda: Cuda | None = None  # set where the build can fill GPU columns
    libraries: tuple[Library, ...] = ()  # that the wheel is linked to and does not include
    archived: tuple[File, ...] = ()  # where to look for a wheel that has left the index
    requirements: tuple[str, ...] = ()  # those of an archived wheel, from its tag
    hosted: Hosted | None = None  # for a GPU build that only Paddle's own hosts have
    address: str | None = None  # path or URL of a user's own wheel

    @property
    def kind(self) -> BuildKind:
        return PROJECT_KINDS.get(self.project, "cpu")

    @property
    def needs_vendor(self) -> bool:
        """Whether its wheel has to come from Paddle's hosts, or from a mirror of them."""
        return bool(self.archived or self.hosted)

    @cached_property
    def lock(self) -> Lock:
        return read_lock(self.lock_path)

    @property
    def pythons(self) -> list[str]:
        """Every Python that it has a wheel for, from old to new."""
        others = () if self.address else self.lock.other_pythons
        return sorted([self.python, *others], key=version_key)

    def wheels(self, python: str) -> tuple[File, ...]:
        """The alternatives for Paddle's wheel on a Python, in the order in which to try them."""
        if self.hosted:
            return (self.hosted.wheel(self.version, python),)
        if python != self.python:
            return (self.lock.other_pythons[python],)
        wheel = self.lock.wheel
        if wheel and self.address:
            return (wheel.revised(urls=(self.address,)),)
        return (wheel,) if wheel else self.archived

    def __str__(self) -> str:
        folder = self.hosted and self.hosted.folder
        return f"{self.project} {self.version}" + (f" ({folder})" if folder else "")


@dataclass(frozen=True)
class DependencyRules:
    """How to get a set of wheels from requirements that assume source builds."""

    always: list[str]  # installed even if Paddle does not declare them
    omit: list[str]  # never installed
    replace: dict[str, str]  # for a declared package, the one to install instead
    # The version and date of a package's first wheel. Builds from before that date take it.
    first_wheels: dict[str, tuple[str, datetime.date]]
    undeclared: dict[str, list[str]]  # what a package needs and does not declare
    opencv: list[str]  # the packages that hold `cv2`, the most complete first


@dataclass(frozen=True)
class System:
    """What lies beneath Paddle in every environment."""

    pythons: list[str]
    glibc: str
    packages: list[str]  # from conda-forge, installed beside Python
    # Groups of conda-forge's packages, each with the shared libraries for which it is added.
    libraries: dict[str, dict[str, list[str]]]
    opened: dict[str, list[str]]  # for a package, the libraries that it opens as it runs
    pytorch: dict[str, list[str]]  # its `pythons`, its `packages`, and those to `omit`

    def full_version(self, python: str) -> str:
        """The patch release of a Python that is installed, such as 3.12.15."""
        files = shipped_lock(f"python-{python}").files if python in self.pythons else ()
        names = (file.name.split("-") for file in files)
        return next((words[1] for words in names if words[0] == "python"), python)


@dataclass(frozen=True)
class Catalog:
    """Every known build of Paddle, with the CUDA versions and the system that builds run on."""

    builds: tuple[Build, ...]
    cuda: dict[str, Cuda]
    dependencies: DependencyRules
    system: System

    @cached_property
    def releases(self) -> list[str]:
        return sorted({build.release for build in self.builds}, key=version_key)

    @property
    def cudnn_versions(self) -> list[str]:
        cudas = (*self.cuda.values(), *(b.cuda for b in self.builds if b.address and b.cuda))
        return sorted({series for cuda in cudas for series in cuda.cudnn}, key=version_key)

    def gpu_builds(self, release: str) -> list[Build]:
        """The builds that can fill a release's GPU columns. The first is its default."""
        return [build for build in self._by_release.get(release, ()) if build.cuda]

    def cudas_of(self, release: str) -> list[Cuda]:
        """The CUDA of each of those builds, in the same order."""
        return [build.cuda for build in self.gpu_builds(release) if build.cuda]

    def build_for(self, release: str, device: Device, cuda: str | None = None) -> Build | None:
        """The build that fills a release's columns on a device, if there is one."""
        if device == "gpu":
            builds = self.gpu_builds(release)
            return next((b for b in builds if b.cuda and cuda in (None, b.cuda.version)), None)
        return min(self._by_release.get(release, ()), key=_rank_for_cpu, default=None)

    @cached_property
    def _by_release(self) -> dict[str, list[Build]]:
        return grouped(self.builds, lambda build: build.release)


@cache
def shipped_catalog() -> Catalog:
    data = _read("catalog.toml")
    listed = list(_builds(data))
    return Catalog(
        builds=(*listed, *_hosted_builds(listed)),
        cuda=_cuda_versions(),
        dependencies=DependencyRules(**data["dependencies"]),
        system=System(**data["system"]),
    )


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


def _rank_for_cpu(build: Build) -> int:
    return list(PROJECT_KINDS.values()).index(build.kind)


def _builds(data: dict[str, Any]) -> Iterator[Build]:
    libraries = {
        name: Library(tuple(table["names"]), File(**table["file"]))
        for name, table in data["libraries"].items()
    }
    archive = data["archive"]
    requirements = archive["requirements"]
    for series in data["series"]:
        for pin in series["builds"]:
            project, version = pin.split("==")
            release = Version(version).base_version
            archived = release in requirements and project in archive["folders"]
            is_for_gpu = PROJECT_KINDS[project] == "gpu"
            yield Build(
                release=release,
                project=project,
                version=version,
                python=series["python"],
                date=series["date"],
                lock_path=SHIPPED_LOCKS / f"{project}-{version}.toml",
                cuda=_cuda_of(*_gpu_entries("listed", release)) if is_for_gpu else None,
                libraries=tuple(libraries[name] for name in series.get("libraries", ())),
                archived=_archived_wheels(archive, project, version) if archived else (),
                requirements=(*requirements["common"], *requirements[release]) if archived else (),
            )


def _hosted_builds(listed: list[Build]) -> Iterator[Build]:
    """The builds on Paddle's hosts. Each shares the lock of its release's CPU column."""
    for release in dict.fromkeys(build.release for build in listed):
        cpu_build = min((build for build in listed if build.release == release), key=_rank_for_cpu)
        for entry in _gpu_entries("hosted", release):
            urls = tuple(url.format(release=release) for url in entry["urls"])
            yield replace(
                cpu_build,
                project="paddlepaddle-gpu",
                version=release + entry.get("suffix", ""),
                cuda=_cuda_of(entry),
                hosted=Hosted(urls, entry.get("folder")),
            )


def _archived_wheels(archive: dict[str, Any], project: str, version: str) -> tuple[File, ...]:
    """The wheel on Paddle's host, then its former name on the index, which a mirror may keep."""
    stem = f"{project.replace('-', '_')}-{version}-cp37-cp37m"
    name = f"{stem}-linux_x86_64.whl"
    folders = (f.format(release=Version(version).base_version) for f in archive["folders"][project])
    urls = tuple(f"{archive['host']}/{folder}/{name}" for folder in folders)
    return File(name=name, origin="vendor", urls=urls), File(name=f"{stem}-manylinux1_x86_64.whl")


@cache
def _cuda_versions() -> dict[str, Cuda]:
    data = _read("gpu.toml")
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


def _gpu_entries(kind: str, release: str) -> list[dict[str, Any]]:
    """What gpu.toml says of a release's `hosted` wheels, or of the one that is `listed`."""
    entries = _read("gpu.toml")[kind]
    return [entry for entry in entries if parse_selector(entry["releases"]).covers(release)]


def _cuda_of(entry: dict[str, Any]) -> Cuda:
    """The CUDA that an entry of gpu.toml names, with the entry's overrides applied."""
    cuda = _cuda_versions()[entry["cuda"]]
    usable = parse_selector(entry.get("cudnn_versions", "all"))
    return replace(
        cuda,
        capabilities=tuple(entry.get("capabilities", cuda.capabilities)),
        cudnn={series: files for series, files in cuda.cudnn.items() if usable.covers(series)},
        default_cudnn=entry.get("default_cudnn", cuda.default_cudnn),
    )
