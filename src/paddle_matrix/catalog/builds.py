"""The builds of Paddle, as catalog.toml and gpu.toml give them."""

import datetime
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from packaging.version import Version

from paddle_matrix.catalog.cuda import Cuda, cuda_of, cuda_versions, gpu_entries
from paddle_matrix.catalog.hosts import Hosted, PaddleHost, wheel_file_name
from paddle_matrix.catalog.locks import SHIPPED_LOCKS, File, Lock, read_lock, shipped_lock
from paddle_matrix.catalog.selection import nearest_releases
from paddle_matrix.grouping import grouped
from paddle_matrix.vocabulary import BuildKind, Device, is_release, version_key

# The only CUDA that results of format 1, and an own build whose lock names none, can have.
ORIGINAL_CUDA = "10.0"
# In the order in which a CPU column prefers them.
PROJECT_KINDS: dict[str, BuildKind] = {
    "paddlepaddle": "cpu",
    "paddlepaddle-tiny": "tiny",
    "paddlepaddle-gpu": "gpu",
}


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
    given_as: str | None = None  # how `--paddle` named that wheel, without any secret
    # For a build that is locked on first use, what is assumed until then.
    expected: Lock | None = None

    @property
    def kind(self) -> BuildKind:
        return PROJECT_KINDS.get(self.project, "cpu")

    @property
    def needs_vendor(self) -> bool:
        """Whether its wheel has to come from Paddle's hosts, or from a mirror of them."""
        wheel = self.expected and self.expected.wheel
        return bool(self.archived or self.hosted or (wheel and wheel.origin == "vendor"))

    @property
    def awaits_lock(self) -> bool:
        return self.expected is not None and not self.lock_path.exists()

    @property
    def lock(self) -> Lock:
        return self.expected if self.expected and self.awaits_lock else self._written_lock

    @cached_property
    def _written_lock(self) -> Lock:
        return read_lock(self.lock_path)

    @property
    def pythons(self) -> list[str]:
        """Every Python that it has a wheel for, from old to new."""
        others = () if self.address else self.lock.other_pythons
        return sorted([self.python, *others], key=version_key)

    @property
    def own_hash(self) -> str | None:
        """The SHA-256 of a user's wheel, which alone tells it from others."""
        wheel = self.lock.wheel if self.address and self.lock_path.exists() else None
        return wheel.sha256 if wheel else None

    def wheels(self, python: str) -> tuple[File, ...]:
        """The alternatives for Paddle's wheel on a Python, in the order in which to try them."""
        if self.hosted:
            return (self.hosted.wheel(self.version, python),)
        if python != self.python:
            return (self.lock.other_pythons[python],)
        wheel = self.lock.wheel
        if wheel and self.address and wheel.origin != "vendor":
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


@dataclass(frozen=True, eq=False)
class Catalog:
    """Every known build of Paddle, with the CUDA versions and the system that builds run on."""

    builds: tuple[Build, ...]
    cuda: dict[str, Cuda]
    dependencies: DependencyRules
    system: System
    host: PaddleHost

    @cached_property
    def releases(self) -> list[str]:
        """Every value that the Paddle axis can have, so also pre-releases and wheels."""
        return sorted({build.release for build in self.builds}, key=version_key)

    @property
    def newest(self) -> str:
        return [*filter(is_release, self.releases)][-1]

    @cached_property
    def settled_releases(self) -> list[str]:
        """The releases that were locked for the catalogue, and not on first use."""
        builds = (build for build in self.builds if not (build.expected or build.address))
        return sorted({build.release for build in builds}, key=version_key)

    def nearest_settled(self, version: str) -> Build:
        """The CPU build from which a version that the catalogue has not locked starts."""
        build = self.build_for(nearest_releases(version, self.settled_releases)[0], "cpu")
        assert build
        return build

    def with_builds(self, builds: Iterable[Build]) -> Self:
        """The same, with these builds in the place of any that their releases had."""
        added = tuple(builds)
        replaced = {build.release for build in added}
        kept = (build for build in self.builds if build.release not in replaced)
        cuda = {b.cuda.version: b.cuda for b in added if b.address and b.cuda}
        return replace(self, builds=(*kept, *added), cuda=self.cuda | cuda)

    def first_use_builds(self, wheels: Mapping[str, File]) -> list[Build]:
        """The builds of a release that has these wheels, by their Pythons, and has no lock yet."""
        some = next(iter(wheels.values()))
        like = self.nearest_settled(some.version)
        python = preferred_python(wheels, like.python)
        listed = gpu_entries("listed", some.version) if some.package == "paddlepaddle-gpu" else []
        build = Build(
            release=some.version,
            project=some.package,
            version=some.version,
            python=python,
            date=like.date,
            lock_path=SHIPPED_LOCKS / f"{some.package}-{some.version}.toml",
            cuda=cuda_of(*listed) if listed else None,
            libraries=like.libraries,
            expected=Lock(
                wheel=wheels[python],
                unpacked=like.lock.unpacked,
                files=like.lock.files,
                other_pythons={each: wheel for each, wheel in wheels.items() if each != python},
            ),
        )
        return [build, *_hosted_builds([build])]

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
    data = tomllib.loads(Path(__file__).with_name("catalog.toml").read_text("utf-8"))
    listed = list(_builds(data))
    host = PaddleHost(**data["host"])
    catalog = Catalog(
        builds=(*listed, *_hosted_builds(listed)),
        cuda=cuda_versions(),
        dependencies=DependencyRules(**data["dependencies"]),
        system=System(**data["system"]),
        host=host,
    )
    for release, pythons in host.releases.items():
        wheels = {p: host.wheel(wheel_file_name("paddlepaddle", release, p)) for p in pythons}
        catalog = catalog.with_builds(catalog.first_use_builds(wheels))
    return catalog


def preferred_python(pythons: Iterable[str], usual: str) -> str:
    """`usual`, or else the next newer one, or else the newest."""
    ordered = sorted(pythons, key=version_key)
    return next((each for each in ordered if version_key(each) >= version_key(usual)), ordered[-1])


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
                cuda=cuda_of(*gpu_entries("listed", release)) if is_for_gpu else None,
                libraries=tuple(libraries[name] for name in series.get("libraries", ())),
                archived=_archived_wheels(archive, project, version) if archived else (),
                requirements=(*requirements["common"], *requirements[release]) if archived else (),
            )


def _hosted_builds(listed: list[Build]) -> Iterator[Build]:
    """The builds on Paddle's hosts. Each shares the lock of its release's CPU column."""
    for release in dict.fromkeys(build.release for build in listed):
        cpu_build = min((build for build in listed if build.release == release), key=_rank_for_cpu)
        for entry in gpu_entries("hosted", release):
            urls = tuple(url.format(release=release) for url in entry["urls"])
            yield replace(
                cpu_build,
                project="paddlepaddle-gpu",
                version=release + entry.get("suffix", ""),
                cuda=cuda_of(entry),
                hosted=Hosted(urls, entry.get("folder")),
            )


def _archived_wheels(archive: dict[str, Any], project: str, version: str) -> tuple[File, ...]:
    """The wheel on Paddle's host, then its former name on the index, which a mirror may keep."""
    stem = f"{project.replace('-', '_')}-{version}-cp37-cp37m"
    name = f"{stem}-linux_x86_64.whl"
    folders = (f.format(release=Version(version).base_version) for f in archive["folders"][project])
    urls = tuple(f"{archive['host']}/{folder}/{name}" for folder in folders)
    return File(name=name, origin="vendor", urls=urls), File(name=f"{stem}-manylinux1_x86_64.whl")
