"""Environments for one script: a reporter's own, one for its expectations, or one for a project."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from paddle_matrix.axes import PYTHON, Axis, Column, Package
from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.planning.cells import extras_of, plan_cell, query_for, required_python
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.packages import (
    PADDLE_PROJECTS,
    Unsolvable,
    breaks_on_numpy_2,
    script_extras,
    solve_in_time,
)
from paddle_matrix.planning.resolver import by_nearness
from paddle_matrix.scripts.script import Script
from paddle_matrix.vocabulary import is_release

logger = logging.getLogger(__name__)
_TRIES_PER_RULE = 2  # a rule that also needs a package would match no release, however many


def as_reported(
    environment: Environment, values: Mapping[Axis, str], planner: ColumnPlanner
) -> Environment:
    """The environment with the reporter's `values`, on each axis that the user has left open.

    What is not available with this release is dropped: first the Python, then the packages.
    """
    if environment.obstacle:
        return environment
    values = {axis: value for axis, value in values.items() if not planner.is_given(axis)}
    nearest = (with_values(environment, own, planner) for own in _in_order_of_nearness(values))
    return next(filter(None, nearest), environment)


def with_values(
    environment: Environment, values: Mapping[Axis, str], planner: ColumnPlanner
) -> Environment | None:
    """The environment with all these `values`, on a Python that suits them. None if none exists."""
    column = Column.of(dict(environment.column.chosen) | {a.name: v for a, v in values.items()})
    try:
        if PYTHON in column.chosen_axes or planner.is_given(PYTHON):
            found = planner.resolver.resolve(column)
        else:
            (found,) = planner.resolver.resolve_on_one_python([column], SpecifierSet())
    except InputError as problem:  # such as a version that was never published
        logger.info("The reporter's environment is not available: %s", problem)
        return None
    if found.obstacle or planner.is_excluded(found.column):
        return None
    return replace(found, instead_of=environment.instead_of) if environment.instead_of else found


def _in_order_of_nearness(values: Mapping[Axis, str]) -> Iterator[dict[Axis, str]]:
    packages = {axis for axis in values if isinstance(axis, Package)}
    for given_up in (set(), {PYTHON}, packages, {PYTHON, *packages}):
        if chosen := {axis: value for axis, value in values.items() if axis not in given_up}:
            yield chosen


def checkable_on_a_cpu(scripts: Sequence[Script]) -> set[Script]:
    """Those with expectations, unless their scenario stands for a bug that needs a GPU."""
    on_gpu = {
        script.name.scenario
        for script in scripts
        for rule in script.header.reported or (r for r in script.header.expect if r.outcome.fails)
        if rule.needs_a_gpu
    }
    return {s for s in scripts if s.header.expect and s.name.scenario not in on_gpu}


def expected_environment(
    script: Script,
    planned: Sequence[Environment],
    planner: ColumnPlanner,
    environments_of: Callable[[Sequence[str]], list[Environment]],
) -> Environment | None:
    """A CPU environment that an expectation is for, unless one is for a `planned` one already."""

    def is_expected(environment: Environment) -> bool:
        column = environment.column
        is_wanted = script.header.is_meant_for(column) and not planner.is_excluded(column)
        return is_wanted and any(rule.covers(column) for rule in script.header.expect)

    if "cpu" not in planner.devices or any(map(is_expected, planned)):
        return None
    candidates = (
        each
        for release in _named_releases(script, planner)
        for each in environments_of([release])
        if each.column.device == "cpu" and not each.obstacle
    )
    return next(filter(is_expected, candidates), None)


def _named_releases(script: Script, planner: ColumnPlanner) -> Iterator[str]:
    """The newest releases of each rule for a CPU: first those that need no vendor's host."""
    catalog, header = planner.catalog, script.header
    is_meant = parse_selector(header.releases).covers

    def is_hard_to_get(release: str) -> bool:
        build = catalog.build_for(release, "cpu")
        return build is None or build.needs_vendor or not is_release(release)

    for rule in (rule for rule in header.expect if not rule.needs_a_gpu):
        named = filter(parse_selector(rule.paddle or "all").covers, reversed(catalog.releases))
        yield from sorted(filter(is_meant, named), key=is_hard_to_get)[:_TRIES_PER_RULE]


def suited_to(environment: Environment, project: Script, planner: ColumnPlanner) -> Environment:
    """The environment, with as few changes as the requirements of a project or a script force.

    As under pip, a package of the release's lock may get another version. Failing that, a project
    takes another Python. What an option or matrix.yaml has chosen stays. If nothing helps, the
    environment is as it was, and its cell will say why it cannot run.
    """
    if environment.obstacle or planner.is_excluded(environment.column):
        return environment
    requires = required_python(project) or SpecifierSet()
    others = (p for p in by_nearness(environment.build) if planner.resolver.satisfies(p, requires))
    may_change = project.has_requirements and not planner.is_given(PYTHON)
    pythons = dict.fromkeys([environment.python, *(others if may_change else ())])
    with suppress(Unavailable):  # the index does not answer, or an archive does not build
        for python in pythons:
            is_own = python == environment.python
            on_python = (
                environment if is_own else with_values(environment, {PYTHON: python}, planner)
            )
            if found := on_python and _with_moved_packages(on_python, project, planner):
                return found
    return environment


def _with_moved_packages(
    environment: Environment, project: Script, planner: ColumnPlanner
) -> Environment | None:
    """The environment, with the versions changed that the project needs. None if none will do."""
    index, installed = planner.resolver.index, environment.packages
    query, own = query_for(environment, [project]), {f.package: f.version for f in installed}
    kept = (file.pin if file.package in environment.changes else file.package for file in installed)
    loose = replace(
        query,
        requirements=(*query.requirements, *kept),
        undated=tuple(sorted(own.keys() - environment.changes.keys())),
        preferred=tuple(file.pin for file in installed),
        left_out=(*query.left_out, *PADDLE_PROJECTS),
    )
    try:
        solved = solve_in_time(loose, index)
    except Unsolvable:
        return None
    moved = {f.package: f.version for f in solved if own.get(f.package, f.version) != f.version}
    if not moved:
        return environment
    # A kit that caps NumPy must not give way to an ancient version of itself that did not yet.
    if any(Version(version) < Version(own[name]) for name, version in moved.items()):
        named = {canonicalize_name(Requirement(text).name) for text in query.requirements}
        newest = (file.pin for file in solved if file.package in named - own.keys())
        query = replace(query, requirements=(*query.requirements, *newest))
    with suppress(Unsolvable):
        if not breaks_on_numpy_2((*installed, *script_extras(query, installed, index, ""))):
            return environment
    values: dict[Axis, str] = {Package(name): version for name, version in moved.items()}
    return with_values(environment, {PYTHON: environment.python} | values, planner)


def resolved_versions(
    project: Script, environments: Iterable[Environment], planner: ColumnPlanner
) -> Iterator[dict[str, str]]:
    """The versions that its requirements resolve to, in each environment in which it can run."""
    for environment in environments:
        column = environment.column
        if planner.is_excluded(column) or not project.header.is_meant_for(column):
            continue
        if plan_cell(project, environment, planner.resolver).obstacle:
            continue
        with suppress(Unavailable):  # its cell will say why it cannot run
            files = extras_of(environment, [project], planner.resolver.index)
            yield {file.package: file.version for file in files}
