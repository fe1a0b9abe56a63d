"""Resolves what a wheel of Paddle requires to the wheels of its lock."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name, parse_wheel_filename

from paddle_matrix.catalog.builds import Build, DependencyRules
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.planning.packages import Query, Unsolvable, Wheels
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.solve.package_index import NO_DATES_NOTE
from paddle_matrix.provision.solve.wheel_solver import (
    UndatedIndex,
    markers_in_image,
    solve_wheels,
    supported_tags,
)


def dependencies_of(
    declared: Iterable[str], build: Build, rules: DependencyRules, monitor: Monitor
) -> Wheels:
    """Resolve what a build declares to wheels of its date, after applying the catalogue's rules.

    A build that is `expected` to have certain ones keeps them as far as they suit it, so that only
    Paddle differs from the release that they are taken from.
    """
    without_wheel_yet = {
        name: version
        for name, (version, published) in rules.first_wheels.items()
        if build.date and build.date <= published
    }
    requirements = list(rules.always)
    for text in declared:
        requirement = read_requirement(text, build)
        name = canonicalize_name(requirement.name)
        if name not in rules.omit:
            requirement.name = rules.replace.get(name, name)
            requirements.append(name if name in without_wheel_yet else str(requirement))
    usual = build.expected.files if build.expected else ()
    if usual and _satisfy(usual, requirements, build.python):
        return usual
    pins = tuple(f"{name}=={version}" for name, version in without_wheel_yet.items())
    query = Query(tuple(requirements), build.python, build.date, tuple(without_wheel_yet), pins)
    try:
        return _solve(replace(query, preferred=tuple(file.pin for file in usual)), build, monitor)
    except Unsolvable as problem:
        raise Unavailable(
            f"No set of wheels satisfies what {build} requires on Python {build.python}: {problem}"
        ) from problem


def read_requirement(text: str, build: Build) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement as error:
        raise InputError(f"{build} requires `{text}`, which cannot be read. Rebuild it.") from error


def _solve(query: Query, build: Build, monitor: Monitor) -> Wheels:
    try:
        return solve_wheels(query)
    except Unsolvable as problem:
        is_undated = isinstance(problem, UndatedIndex)
        # The catalogue's own locks are always of their time. Other builds may be newer than theirs.
        if not (build.expected or (build.address and is_undated)):
            raise
        if is_undated:
            monitor.note(NO_DATES_NOTE)
        return solve_wheels(replace(query, date=None))


def _satisfy(wheels: Wheels, requirements: Sequence[str], python: str) -> bool:
    versions = {wheel.package: wheel.version for wheel in wheels}
    markers = {name: str(value) for name, value in markers_in_image(python).items()}

    def is_met(wanted: Requirement) -> bool:
        if wanted.marker and not wanted.marker.evaluate(markers):
            return True
        version = versions.get(canonicalize_name(wanted.name))
        is_plain = not (wanted.extras or wanted.url)
        return bool(version and is_plain and wanted.specifier.contains(version, prereleases=True))

    tags = (parse_wheel_filename(wheel.name)[3] for wheel in wheels)
    are_usable = not any(own.isdisjoint(supported_tags(python)) for own in tags)
    return are_usable and all(is_met(Requirement(text)) for text in requirements)
