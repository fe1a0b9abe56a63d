"""Chooses the wheels beside Paddle: those of its lock, with as few changes as possible."""

import datetime
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Protocol

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from paddle_matrix.axes import NUMPY, Package
from paddle_matrix.axes.selectors import describe_releases, ordered
from paddle_matrix.catalog.builds import PROJECT_KINDS, Build, DependencyRules, shipped_catalog
from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.text import first_few, listed

Wheels = tuple[File, ...]
Changes = Mapping[str, str]  # for each package, a version specifier or `none`

# The solver never installs these, even if a package requires one: the matrix chooses Paddle.
PADDLE_PROJECTS = tuple(sorted(PROJECT_KINDS))


class Unsolvable(Unavailable):
    """The index has answered, and no set of its wheels meets the requirements."""


class Conflict(Unsolvable):
    """Each requirement can be met, but not all of them together."""


class NotBuilt(Unavailable):
    """A wheel had to be built from a source archive, and was not."""


@dataclass(frozen=True)
class Query:
    """Requirements for the solver to resolve. Its fields, in order, are part of a cache key."""

    requirements: tuple[str, ...]
    python: str
    date: datetime.date | None = None  # nothing newer is taken, except of `undated` packages
    undated: tuple[str, ...] = ()
    pinned: tuple[str, ...] = ()  # versions that must hold
    preferred: tuple[str, ...] = ()  # versions that are kept unless they conflict
    left_out: tuple[str, ...] = ()
    from_source: bool = False  # whether a package that has no wheel may be built


class PackageIndex(Protocol):
    """What planning needs to know of the index. Its methods raise `Unavailable` without it."""

    def solve(self, *queries: Query) -> Wheels:
        """The answer to the first query that has one. Raises `Unsolvable` if none has.

        Raises `NotBuilt` if a source archive stands in the way.
        """

    def has_built(self, wheel: File) -> bool:
        """Whether this machine has a wheel that was built from a source archive."""

    def versions(self, package: str) -> Mapping[str, Sequence[str]]:
        """Each version of a package, with the Pythons that it has a wheel for or is built on."""


def locked_dependencies(
    python: str, build: Build, rules: DependencyRules, index: PackageIndex
) -> Wheels:
    """A build's dependencies on a Python. Versions stay as locked wherever they have a wheel."""
    locked = build.lock.files if build.expected or build.lock_path.exists() else ()
    if python == build.python:
        return locked
    names = tuple(file.package for file in locked)
    undated = tuple(name for name in rules.first_wheels if name in names)
    query = Query(names, python, build.date, undated, preferred=_pins(locked))
    return index.solve(query, replace(query, date=None))


def with_changes(locked: Wheels, changes: Changes, python: str, index: PackageIndex) -> Wheels:
    """`locked`, with the newest version of each changed package that suits the others.

    The other packages move only if no version does.
    """
    left_out = {name for name, wanted in changes.items() if wanted == Package.NONE}
    kept = tuple(file for file in locked if file.package not in left_out)
    requirements = [name + wanted for name, wanted in changes.items() if name not in left_out]
    if set(requirements) <= set(_pins(kept)):
        return kept
    others = [file for file in kept if file.package not in changes]
    query = Query(
        (*sorted(requirements), *(file.package for file in others)),
        python,
        left_out=(*sorted(left_out), *PADDLE_PROJECTS),
        from_source=True,
    )
    try:
        solved = _solve(
            index,
            replace(query, pinned=_pins(others)),
            replace(query, preferred=_pins(others)),
            numpy_is_chosen=NUMPY.name in changes,
        )
    except Unsolvable as problem:
        for name in changes.keys() - left_out:
            _require_wheel(Package(name), changes[name], python, index)
        installed = "installed together" if len(requirements) > 1 else "installed"
        raise Conflict(
            f"{listed(requirements)} cannot be {installed} "
            f"on Python {python}: {problem} Loosen a version, or choose another `--python`."
        ) from problem
    same = {file.pin: file for file in kept}
    return tuple(same.get(file.pin, file) for file in solved)


def built_here(recorded: Wheels, changes: Changes, python: str, index: PackageIndex) -> Wheels:
    """The packages of earlier results, with this machine's wheels of their source archives."""
    pins = _pins(file for file in recorded if file.archive and not index.has_built(file))
    if not pins:
        return recorded
    left_out = (*(name for name in changes if changes[name] == Package.NONE), *PADDLE_PROJECTS)
    query = Query(pins, python, pinned=_pins(recorded), left_out=left_out, from_source=True)
    own = {file.pin: file for file in index.solve(query) if file.pin in pins}
    for file in recorded:
        then, now = file.archive, own.get(file.pin, file).archive
        if then and now and now.sha256 and then.sha256 not in (None, now.sha256):
            raise Unavailable(
                f"{now.name} on the package index is not the file that the stored results name. "
                "Use `--upgrade` to take it all the same."
            )
    return tuple(own.get(file.pin, file) for file in recorded)


def solve_in_time(query: Query, index: PackageIndex) -> Wheels:
    """The answer as of the query's date, or else with the newest versions.

    A version that is named may be younger than the date. It then gets the packages of the first
    series of Paddle that it is old enough for, since the newest may have left it behind.
    """
    dates = [query.date]
    if query.date and any(Requirement(text).specifier for text in query.requirements):
        builds = shipped_catalog().builds
        dates += sorted({b.date for b in builds if b.date and b.date > query.date})
    queries = (replace(query, date=date) for date in dict.fromkeys([*dates, None]))
    is_pinned = any(pin.startswith(f"{NUMPY.name}==") for pin in query.pinned)
    return _solve(index, *queries, numpy_is_chosen=is_pinned)


def _solve(index: PackageIndex, *queries: Query, numpy_is_chosen: bool) -> Wheels:
    """The first answer, corrected where possible for what packages do not declare."""
    solved = index.solve(*queries)
    installed = {*queries[0].pinned, *queries[0].preferred}
    corrections: list[Callable[[Wheels], tuple[str, ...]]]
    corrections = [_undeclared, partial(_one_opencv, installed)]
    for correction in corrections if numpy_is_chosen else [*corrections, _older_numpy]:
        if further := correction(solved):
            with suppress(Unsolvable):
                stricter = tuple(replace(q, requirements=q.requirements + further) for q in queries)
                solved, queries = index.solve(*stricter), stricter
    return solved


def _undeclared(solved: Wheels) -> tuple[str, ...]:
    """What the catalogue knows these packages to need, as far as it is not met."""
    rules, versions = shipped_catalog().dependencies, {f.package: f.version for f in solved}
    needs = (Requirement(text) for name in versions for text in rules.undeclared.get(name, ()))

    def is_met(need: Requirement) -> bool:
        version = versions.get(need.name)
        return need.specifier.contains(version) if version else bool(need.specifier)

    return tuple(str(need) for need in needs if not is_met(need))


def _one_opencv(installed: Container[str], solved: Wheels) -> tuple[str, ...]:
    """Pins that give one version to the added packages that hold OpenCV, as one takes effect."""
    opencv = shipped_catalog().dependencies.opencv
    rivals = [file for file in solved if file.package in opencv and file.pin not in installed]
    versions = ordered({file.version for file in rivals})
    return tuple(f"{file.package}=={versions[0]}" for file in rivals if versions[1:])


def _older_numpy(solved: Wheels) -> tuple[str, ...]:
    return ("numpy<2",) if breaks_on_numpy_2(solved) else ()


def breaks_on_numpy_2(wheels: Wheels) -> bool:
    """Whether they hold NumPy 2 or later, and a wheel that was compiled for NumPy 1."""
    has_numpy_2 = any(f.package == NUMPY.name and not f.version.startswith("1.") for f in wheels)
    return has_numpy_2 and any(file.needs_numpy_1 for file in wheels)


def script_extras(query: Query, installed: Wheels, index: PackageIndex, remedy: str) -> Wheels:
    """The wheels to add for a script or a project. Nothing that is installed changes."""
    left_out = (*query.left_out, *PADDLE_PROJECTS)
    query = replace(query, pinned=_pins(installed), left_out=left_out, from_source=True)
    try:
        solved = solve_in_time(query, index)
    except Unsolvable as problem:
        raise Unsolvable(
            f"No set of wheels satisfies {first_few(query.requirements)} on Python "
            f"{query.python}: {problem} {remedy}"
        ) from problem
    return tuple(file for file in solved if file.pin not in query.pinned)


def matching_versions(
    package: Package, specifier: str, index: PackageIndex
) -> dict[str, Sequence[str]]:
    """The versions that fit and have a wheel, with their Pythons. Raises `InputError` if none."""
    published = index.versions(package.name)
    if not published:
        raise InputError(
            f"The package index has no package called `{package.name}`. Check its spelling: it is "
            "the name that pip installs, which may differ from the one that is imported."
        )
    usable = ordered(version for version, pythons in published.items() if pythons)
    if not usable:
        raise InputError(
            f"{package.name} has no wheel for Linux on x86-64, and no source archive that does "
            "without a compiler. Build its wheel yourself, and put it on an index in UV_INDEX."
        )
    if fitting := list(SpecifierSet(specifier).filter(usable)):
        return {version: published[version] for version in fitting}
    raise InputError(
        f"No wheel of {package.name} has a version that fits `{specifier}`. "
        f"There are wheels of {_span(usable)}."
    )


def _require_wheel(package: Package, specifier: str, python: str, index: PackageIndex) -> None:
    """Raise `Unsolvable`, saying what does exist, unless a fitting wheel exists for this Python."""
    fitting = matching_versions(package, specifier, index)
    pythons = ordered(chain.from_iterable(fitting.values()))
    if python in pythons:
        return
    published = index.versions(package.name)
    known = ordered(chain.from_iterable(published.values()))
    usable = ordered(version for version in published if python in published[version])
    raise Unsolvable(
        f"{package.name}{specifier} has no wheel for Python {python}, only for "
        f"{describe_releases(pythons, known)}."
        + (f" Python {python} has {package.label(_span(usable))}." if usable else "")
    )


def _span(versions: Sequence[str]) -> str:
    final = list(SpecifierSet().filter(versions))  # without pre-releases, unless there is no other
    return final[0] if len(final) == 1 else f"{final[0]} to {final[-1]}"


def _pins(files: Iterable[File]) -> tuple[str, ...]:
    return tuple(sorted(file.pin for file in files))
