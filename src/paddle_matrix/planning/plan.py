"""Scripts and axes in, cells out. Mistakes in the axes are found here, before anything is built."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

from packaging.specifiers import SpecifierSet

from paddle_matrix.axes import Axis
from paddle_matrix.axes.selectors import ordered, parse_selector
from paddle_matrix.catalog.selection import nearest_releases, newest_series
from paddle_matrix.config.matrix import Project
from paddle_matrix.config.options import Options
from paddle_matrix.errors import InputError
from paddle_matrix.grouping import grouped
from paddle_matrix.planning.cells import PlannedCell, plan_cell, required_python
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.hardware import Machine
from paddle_matrix.planning.notes import notes_on
from paddle_matrix.planning.packages import Conflict
from paddle_matrix.planning.resolver import Resolver
from paddle_matrix.planning.supply import Supply
from paddle_matrix.planning.tailoring import (
    as_reported,
    checkable_on_a_cpu,
    expected_environment,
    resolved_versions,
    suited_to,
)
from paddle_matrix.scripts.script import Script
from paddle_matrix.text import first_few, one_line, suggestion
from paddle_matrix.vocabulary import is_release, is_wheel, version_key

MAX_CELLS = 100_000
_RECENT_SERIES = 3


@dataclass(frozen=True)
class Plan:
    environments: list[Environment]  # those asked for, whether or not a script is meant for them
    cells: list[PlannedCell]
    notes: list[str]  # what was decided for the user


class _Needs(NamedTuple):
    """What decides a script's environments. Scripts with equal needs are planned together."""

    recent_among: str | None = None  # its `releases`, if it runs on the newest few of them
    python: SpecifierSet | None = None
    gpu: bool = False  # it runs only on a GPU
    # The Python, packages and variables that its bug report or its header names.
    values: tuple[tuple[Axis, str], ...] = ()
    releases: str | None = None  # `environment.paddle` in its header; these run as well
    project: Script | None = None  # whose requirements may call for other packages

    @classmethod
    def of(cls, script: Script, planner: ColumnPlanner) -> Self:
        is_recent = _takes_recent_releases(script, planner)
        adds_packages = script.header.dependencies and planner.may_look_up(script)
        return cls(
            recent_among=script.header.releases if is_recent else None,
            python=required_python(script),
            gpu="cpu" not in script.header.devices,
            values=tuple(script.own_values.items()),
            releases=None if planner.options.paddle else script.header.environment.paddle,
            project=script if script.has_requirements or adds_packages else None,
        )


class _Placement:
    """Which scripts go into which environments, before any is excluded."""

    def __init__(self, scripts: Sequence[Script], planner: ColumnPlanner) -> None:
        self._planner, options = planner, planner.options
        said = (script.reported_release for script in scripts if not options.paddle)
        supply = self._supply = planner.resolver.supply
        self._reported = [r for v in filter(None, said) for r in _releases_near(v, supply)]
        self._may_add = set() if options.paddle or options.column else checkable_on_a_cpu(scripts)
        self.pairs: list[tuple[Environment, list[Script]]] = []
        self.asked: set[str] = set()  # the releases, without those that a script adds
        self.notes: list[str] = []

    def add(self, needs: _Needs, group: list[Script]) -> None:
        planner = self._planner
        releases = planner.releases()
        if needs.recent_among:
            releases = _recent_releases(needs.recent_among, planner) or releases
        self.asked.update(releases)
        own = _header_releases(needs.releases, self._supply, group[0]) if needs.releases else []
        usual = _environments([*releases, *self._reported, *own], needs, planner)
        if project := needs.project:
            group = [project.with_common_versions(resolved_versions(project, usual, planner))]
        self.pairs += ((environment, group) for environment in usual)
        for script in filter(self._may_add.__contains__, group):
            among = partial(_environments, needs=needs, planner=planner)
            if further := expected_environment(script, usual, planner, among):
                self.pairs.append((further, [script]))
                self.notes.append(
                    f"{script.name} also runs on {further.column}, since none of its expectations "
                    "is for the other environments."
                )


def make_plan(
    scripts: Sequence[Script],
    project: Project,
    options: Options,
    resolver: Resolver,
    machine: Machine | None = None,
) -> Plan:
    """Plan a run. `machine` is the one that will do it, if that is known."""
    planner = ColumnPlanner(project, options, resolver, machine)
    groups = grouped(scripts, lambda script: _Needs.of(script, planner))
    placement = _Placement(scripts, planner)
    for needs, group in (groups or {_Needs(): []}).items():
        placement.add(needs, group)

    environments = list(dict.fromkeys(environment for environment, _ in placement.pairs))
    _refuse_mistakes(environments, scripts)
    kept = _selected(environments, planner)
    pairs = [(environment, group) for environment, group in placement.pairs if environment in kept]
    refuse_too_many_cells(sum(len(group) for _, group in pairs))
    cells = [
        plan_cell(script, environment, resolver)
        for environment, group in pairs
        for script in group
        if script.header.is_meant_for(environment.column)
    ]
    notes = notes_on(list(kept), scripts, ordered(placement.asked), planner)
    return Plan(list(kept), cells, [*placement.notes, *notes])


def _environments(
    releases: Sequence[str], needs: _Needs, planner: ColumnPlanner
) -> list[Environment]:
    """The environments of these releases, for scripts with these needs."""
    usual = planner.environments(releases, needs.python, needs.gpu)
    nearest = [as_reported(each, dict(needs.values), planner) for each in usual]
    if needs.project:
        nearest = [suited_to(each, needs.project, planner) for each in nearest]
    return list(dict.fromkeys(nearest))


def _takes_recent_releases(script: Script, planner: ColumnPlanner) -> bool:
    """Whether a script runs on the newest releases, since nothing says that it needs old ones."""
    options = planner.options
    # cuDNN 7 is for the old releases alone.
    old_cudnn = options.cudnn and all(series.startswith("7.") for series in planner.hardware.cudnn)
    needs_old = script.header.releases == "all" and (script.uses_fluid or old_cudnn)
    matrix = planner.project.matrix
    only_adds_builds = matrix.builds and "paddle" not in matrix.model_fields_set
    is_open = not planner.project.document or only_adds_builds
    return bool(is_open) and not (options.paddle or needs_old)


def _recent_releases(among: str, planner: ColumnPlanner) -> list[str]:
    """The last of each recent series that can be had, and the project's own builds.

    Only releases that have the CUDA and cuDNN asked for count.
    """
    supply = planner.resolver.supply
    supply.look_for(among)
    known = planner.catalog.releases
    releases = [each for each in known if is_release(each) and parse_selector(among).covers(each)]
    if planner.options.cuda or planner.options.cudnn:
        releases = list(filter(planner.hardware.columns, releases)) or releases
    recent = newest_series(supply.up_to_newest_at_hand(releases), _RECENT_SERIES)
    return [*recent, *filter(is_wheel, known)]


def _header_releases(selector: str, supply: Supply, script: Script) -> list[str]:
    try:
        return supply.select(selector)
    except ValueError as error:
        raise InputError(f"{script.path}: environment.paddle: {error}") from error


def _releases_near(release: str, supply: Supply) -> list[str]:
    """The release nearest to a reported one, and the nearest that needs no vendor's host."""
    if version_key(release) > version_key(supply.catalog.newest):
        supply.look_for("all")
    builds = [build for build in supply.catalog.builds if is_release(build.release)]
    every = {build.release for build in builds}
    on_index = {build.release for build in builds if not build.needs_vendor}
    return [nearest_releases(release, sorted(among))[0] for among in (every, on_index)]


def _selected(environments: list[Environment], planner: ColumnPlanner) -> dict[Environment, None]:
    """The environments that `exclude` and `--column` leave, as an ordered set."""
    kept = [e for e in environments if not any(map(planner.is_excluded, e.columns))]
    if not kept:
        problem = "This excludes every environment asked for. Narrow it."
        raise planner.project.error(("exclude",), problem)
    only = planner.options.column
    ids = [column.id for environment in kept for column in environment.columns]
    if only and only not in ids:
        raise InputError(
            f"--column: No environment has the id `{one_line(only, 100)}`. `plan --json` lists "
            f"them: {first_few(ids)}."
        )
    return dict.fromkeys(e for e in kept if not only or only in (c.id for c in e.columns))


def refuse_too_many_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(
            f"This asks for {count:,} runs, and the limit is {MAX_CELLS:,}. Choose fewer scripts "
            "with `-k`, or fewer releases with `--paddle`."
        )


def _refuse_mistakes(environments: Sequence[Environment], scripts: Sequence[Script]) -> None:
    """Refuse requirements that conflict in every column, and leaving out what is never there."""
    existing = [environment for environment in environments if not environment.obstacle]
    conflicts = [e.obstacle for e in environments if isinstance(e.obstacle, Conflict)]
    if conflicts and not existing:
        raise InputError(str(conflicts[0])) from conflicts[0]
    # Another package may bring along one that no lock has, and then leaving it out has a point.
    installed = {file.package for environment in existing for file in environment.locked}
    adds = any(file.package not in installed for e in existing for file in e.packages)
    if not existing or adds or any(script.header.dependencies for script in scripts):
        return
    for name in {name for e in existing for name in e.left_out} - installed:
        raise InputError(
            f"`{name}` cannot be left out, since none of these environments has it. "
            + suggestion(name, sorted(installed))
        )
