"""Fits a project's requirements and its environments to each other."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from packaging.specifiers import SpecifierSet

from paddle_matrix.axes import PYTHON, Axis, Package
from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.cells import extras_of, plan_cell, required_python
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.packages import PADDLE_PROJECTS, Query, Unsolvable
from paddle_matrix.planning.resolver import by_nearness
from paddle_matrix.planning.tailoring import with_values
from paddle_matrix.scripts.script import Script


def suited_to(environment: Environment, project: Script, planner: ColumnPlanner) -> Environment:
    """The environment, with as few changes as the project's requirements force.

    As under pip, a package of the release's lock may get another version. Failing that, another
    Python is taken. What an option or matrix.yaml has chosen stays. If nothing helps, the
    environment is as it was, and its cell will say why it cannot run.
    """
    if environment.obstacle or planner.is_excluded(environment.column):
        return environment
    requires = required_python(project) or SpecifierSet()
    others = (p for p in by_nearness(environment.build) if planner.resolver.satisfies(p, requires))
    pythons = dict.fromkeys([environment.python, *(() if planner.is_given(PYTHON) else others)])
    with suppress(Unavailable):  # the index does not answer
        for python in pythons:
            on_python = with_values(environment, {PYTHON: python}, planner)
            if found := on_python and _with_moved_packages(on_python, project, planner):
                return found
    return environment


def _with_moved_packages(
    environment: Environment, project: Script, planner: ColumnPlanner
) -> Environment | None:
    """The environment, with the versions changed that the project needs. None if none will do."""
    index, installed = planner.resolver.index, environment.packages
    with suppress(Unsolvable):
        extras_of(environment, [project], index)
        return environment
    kept = (file.pin if file.package in environment.changes else file.package for file in installed)
    query = Query((*project.header.dependencies, *kept), environment.python)
    left_out, pins = (*environment.left_out, *PADDLE_PROJECTS), tuple(f.pin for f in installed)
    with suppress(Unsolvable):
        solved = index.solve(replace(query, preferred=pins, left_out=left_out))
        names = {file.package for file in installed}
        moved: dict[Axis, str] = {
            Package(file.package): file.version
            for file in solved
            if file.package in names and file.pin not in pins
        }
        return with_values(environment, {PYTHON: environment.python} | moved, planner)
    return None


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
