"""The versions of a package that have no wheel for a Python, but a source archive."""

import datetime
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from paddle_matrix.axes.selectors import ordered
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.catalog.locks import File
from paddle_matrix.provision.solve.wheel_solver import pythons_of

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage

_SUFFIXES = (".tar.gz", ".tgz", ".zip", ".tar.bz2", ".tar.xz")


@dataclass(frozen=True)
class Candidate:
    """One version's source archive."""

    package: str
    version: str
    archive: File
    uploaded: datetime.datetime | None
    pythons: tuple[str, ...]  # those that it allows, and has no wheel for
    # The Pythons that it has wheels for, if it has machine code for Linux. Otherwise None.
    compiled_for: tuple[str, ...] | None

    @property
    def unbuilt(self) -> File:
        """What stands for its wheel until that is built."""
        name = f"{self.package.replace('-', '_')}-{self.version}-py3-none-any.whl"
        return File(
            name=name, origin="built", size=self.archive.size or 1 << 20, archive=self.archive
        )


def is_pure(files: Sequence["DistributionPackage"]) -> bool:
    """Whether no version of a package has had a wheel with machine code, for any system."""
    return all(file.filename.endswith("-any.whl") for file in files if _is_wheel(file))


def candidates_among(package: str, files: Sequence["DistributionPackage"]) -> Iterator[Candidate]:
    versions: dict[Version, list[DistributionPackage]] = {}
    for file in files:
        with suppress(ValueError):
            versions.setdefault(Version(file.version or ""), []).append(file)
    for version, own in versions.items():
        archives = (f for suffix in _SUFFIXES for f in own if _is_source(f, suffix))
        if source := next(archives, None):
            with suppress(ValueError):  # a name or a `Requires-Python` that cannot be read
                yield _candidate(package, version, source, list(filter(_is_wheel, own)))


def _candidate(
    package: str,
    version: Version,
    source: "DistributionPackage",
    wheels: Sequence["DistributionPackage"],
) -> Candidate:
    served = tuple(ordered({python for wheel in wheels for python in pythons_of(wheel)}))
    required = SpecifierSet(source.requires_python or "")
    allowed = (p for p in shipped_catalog().system.pythons if required.contains(f"{p}.99"))
    is_compiled = any("linux" in wheel.filename.rpartition("-")[2] for wheel in wheels)
    return Candidate(
        package,
        str(version),
        File(name=source.filename, size=source.size, sha256=source.digests.get("sha256")),
        source.upload_time,
        tuple(python for python in allowed if python not in served),
        served if is_compiled else None,
    )


def _is_wheel(file: "DistributionPackage") -> bool:
    return file.filename.endswith(".whl")


def _is_source(file: "DistributionPackage", suffix: str) -> bool:
    return file.package_type == "sdist" and file.filename.endswith(suffix)
