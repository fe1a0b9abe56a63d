"""The locks that are made when a build is first used, and the builds that lists and locks name."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from packaging.utils import parse_wheel_filename

from paddle_matrix.catalog.builds import PROJECT_KINDS, Build, Catalog
from paddle_matrix.catalog.locks import File, Lock, read_lock
from paddle_matrix.catalog.own_builds import pythons_for
from paddle_matrix.errors import InputError
from paddle_matrix.grouping import grouped
from paddle_matrix.provision.solve.lock_files import LockFiles


class FirstUseLocks(LockFiles):
    """The locks of releases and wheels that the catalogue does not have."""

    def builds_of(self, version: str, catalog: Catalog, listed: Iterable[File] = ()) -> list[Build]:
        """A version's builds as they were locked, or else as its `listed` wheels promise."""
        paths = (self.path(f"{project}-{version}.toml") for project in PROJECT_KINDS)
        path = next(filter(Path.exists, paths), None)
        lock = read_lock(path) if path else Lock()
        locked = [lock.wheel, *lock.other_pythons.values()] if lock.wheel else []
        wheels = by_python(locked or listed)
        if path and not (locked and {wheel.version for wheel in wheels.values()} == {version}):
            raise InputError(f"The lock {path} is not one of Paddle {version}. Delete it.")
        builds = catalog.first_use_builds(wheels) if wheels else []
        return [replace(build, lock_path=self.path(build.lock_path.name)) for build in builds]


def by_version(wheels: Iterable[File]) -> Iterator[tuple[str, list[File]]]:
    """Each version with the wheels of one project: those for the CPU, if there are any."""
    for version, own in grouped(wheels, lambda wheel: wheel.version).items():
        project = min((wheel.package for wheel in own), key=list(PROJECT_KINDS).index)
        yield version, [wheel for wheel in own if wheel.package == project]


def by_python(wheels: Iterable[File]) -> dict[str, File]:
    """The first of these wheels for each Python."""
    found: dict[str, File] = {}
    for wheel in wheels:
        for python in pythons_for(parse_wheel_filename(wheel.name)[3]):
            found.setdefault(python, wheel)
    return found
