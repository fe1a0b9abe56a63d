"""Paths and options, read and checked: all that can be wrong with a request is found here."""

import errno
import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Self

from paddle_matrix.axes import PYTHON, Axis
from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.catalog.locks import LOCKS
from paddle_matrix.catalog.own_builds import project_catalog, require_current_lock
from paddle_matrix.config.axes import Wanted
from paddle_matrix.config.compat import CompatSettings
from paddle_matrix.config.matrix import Project, load_project
from paddle_matrix.config.options import Options
from paddle_matrix.config.projects import Invocation
from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.hardware import Machine
from paddle_matrix.planning.notes import warnings_about
from paddle_matrix.planning.plan import Plan, make_plan
from paddle_matrix.planning.resolver import Recorded, Resolver
from paddle_matrix.planning.supply import Supply
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.releases.supply import HostedSupply
from paddle_matrix.provision.solve.package_index import CachedIndex
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.runtimes.sandbox import run_in_container
from paddle_matrix.scripts.data import read_data
from paddle_matrix.scripts.script import Script, select_scripts
from paddle_matrix.secrets.hiding import Secrets, find_secrets
from paddle_matrix.session.reading import read_as_invoked, read_configured_commands, read_paths
from paddle_matrix.storage import Cache, describe_os_error, digest
from paddle_matrix.text import first_few

logger = logging.getLogger(__name__)

MOST_SCRIPTS_UNFORKED = 20


@dataclass(frozen=True)
class Request:
    """What a command was given: its options, its project and its scripts."""

    options: Options
    project: Project
    scripts: list[Script]
    resolver: Resolver
    paths: Sequence[Path]  # all that was read
    found: Sequence[Script]  # all that is there, before `-k` chose
    machine: Machine | None = None  # that will do the run, if that is known

    @property
    def planner(self) -> ColumnPlanner:
        return ColumnPlanner(self.project, self.options, self.resolver, self.machine)

    def for_one_script(self, command: str) -> Self:
        """The request with one script: of a scenario, the failure itself unless `-k` chose."""
        if len({script.name.scenario for script in self.scripts}) > 1:
            names = first_few([script.name for script in self.scripts])
            raise InputError(
                f"{command} takes one script, and there are several: {names}. Give one of them."
            )
        return replace(self, scripts=self.scripts[:1])

    def plan(self, monitor: Monitor) -> Plan:
        """The environments and cells that are asked for."""
        plan = make_plan(self.scripts, self.project, self.options, self.resolver, self.machine)
        for build in {environment.build for environment in plan.environments}:
            require_current_lock(build)
        for note in plan.notes:
            monitor.note(note)
        logger.info("Planned %d runs in %d environments", len(plan.cells), len(plan.environments))
        return plan

    def describe_scripts(self, scripts: Sequence[Script] | None = None) -> tuple[ScriptInfo, ...]:
        """Its scripts, or the given ones, as results.json stores them."""
        axes: list[Axis] = [PYTHON] if self.options.python or self.project.matrix.python else []
        axes += self.planner.wanted
        secrets = self.resolver.secrets
        return tuple(
            ScriptInfo(
                **script.stored_fields(secrets.mask),
                path=script.typed_path,
                location=location_of(script.given_as),
                invocation=secrets.mask(script.invocation),
                options=self.options.as_arguments(),
                axes=tuple(axis.name for axis in axes),
                digest=script.digest,
                title=script.header.title,
                source=script.header.source,
                diagnosis=script.header.diagnosis,
                expect=tuple(map(secrets.in_rule, script.header.expect)),
                reported=tuple(map(secrets.in_rule, script.header.reported)),
                fail_on=script.header.fail_on,
                tolerance=script.header.tolerance,
            )
            for script in (self.scripts if scripts is None else scripts)
        )


def read_request(
    paths: Sequence[Path],
    options: Options,
    monitor: Monitor,
    *,
    need_scripts: bool = True,
    may_build: bool = True,
    may_lock: bool = True,
    suite: SuiteSettings | None = None,
    asked: Invocation | None = None,
    compat: Sequence[CompatSettings] | None = None,
    already_read: Sequence[Script] = (),
) -> Request:
    """Read the scripts at `paths`, a `suite` or a command, or else all that matrix.yaml names.

    Only a command that can run commands gives `asked`, even if that is empty. An empty `compat`
    stands for the entries of matrix.yaml. `already_read` takes the place of what is at `paths`.
    Without `may_lock`, a release that has no lock yet is planned as it is expected to be.
    """
    try:
        project = _load_matrix(options.config, is_beside_a_program=bool(asked and paths))
        around = Surroundings(options.out, project, monitor, read_data(options.data, options.out))
        is_whole = compat is None and not (paths or suite or (asked and asked.args))
        has_projects = any([project.matrix.suites, project.matrix.commands, project.matrix.compat])
        chosen = _default_paths(project, need_scripts and not has_projects) if is_whole else paths
        data = Invocation.of(data=options.data)
        given = asked.revised(data=data.data) if asked else data
        found = list(already_read) or (
            read_as_invoked(chosen, given, around) if asked else read_paths(chosen, around)
        )
        found += read_configured_commands(given, around) if is_whole else []
        found = _invoked_with(given, found)
        if suite or (is_whole and project.matrix.suites):
            from paddle_matrix.inputs.suites.suite_choice import read_suites  # slow to import

            found += _invoked_with(data, read_suites(suite, found, around))
        if compat is not None or (is_whole and project.matrix.compat):
            from paddle_matrix.inputs.compat.compat_reader import read_subjects  # slow to import

            found += read_subjects(compat or (), given, around)
        _refuse_namesakes(found)
    except OSError as error:
        if error.errno == errno.ENOSPC:
            raise
        raise InputError(describe_os_error(error)) from error
    secrets = _secrets_of(options, project, found)
    found = [script.masked(secrets.mask) for script in found]  # as their runs will be
    scripts = _forking_if_many(select_scripts(found, options.select))
    exclude = tuple(map(secrets.in_rule, project.matrix.exclude))
    if exclude != project.matrix.exclude:
        project = replace(project, matrix=project.matrix.revised(exclude=exclude))
    catalog, locks = project_catalog(project), project.folder / LOCKS
    supply = HostedSupply(catalog, locks, monitor, may_lock=may_lock, renew=options.upgrade)
    options, project = _with_wheels_named(options, project, supply)
    shown = replace(options, env=secrets.in_arguments(options.env))
    logger.info("Read %d scripts, with %r and %r", len(scripts), project.matrix.limits, shown)
    for warning in warnings_about(scripts, project.matrix, supply.catalog):
        monitor.note(secrets.mask(warning))
    sandbox = partial(run_in_container, monitor, options.budget()) if may_build else None
    index = CachedIndex(Cache.from_environment(), monitor, options.upgrade, sandbox)
    resolver = Resolver(supply, index, cache(partial(_recorded, options)), secrets)
    return Request(options, project, scripts, resolver, chosen, found)


def _with_wheels_named(
    options: Options, project: Project, supply: Supply
) -> tuple[Options, Project]:
    """From here on a wheel has only its name, so no later step sees a URL's password."""
    pythons = parse_selector(options.python or project.matrix.python or "all").series
    python = pythons[0] if len(pythons) == 1 else None
    try:
        if options.paddle:
            named = supply.name_wheels(options.paddle, python=python)
            return replace(options, paddle=named), project
        named = supply.name_wheels(project.matrix.paddle, project.folder, python)
    except ValueError as error:
        if options.paddle:
            raise InputError(f"--paddle: {error}") from error
        raise project.error(("paddle",), f"paddle: {error}") from error
    if named == project.matrix.paddle:
        return options, project
    return options, replace(project, matrix=project.matrix.revised(paddle=named))


def _invoked_with(given: Invocation, scripts: Sequence[Script]) -> list[Script]:
    is_empty = given == Invocation()
    return [script if is_empty else replace(script, invocation=given) for script in scripts]


def _refuse_namesakes(scripts: Sequence[Script]) -> None:
    if twice := [name for name, count in Counter(s.name for s in scripts).items() if count > 1]:
        raise InputError(
            f"Two things would be called `{twice[0]}` in the results. Give each entry of "
            "matrix.yaml a `name`, or run them with different `--out` folders."
        )


def _secrets_of(options: Options, project: Project, scripts: Sequence[Script]) -> Secrets:
    own = (script.header.environment.values for script in scripts)
    declared: Iterator[Wanted] = (
        {axis: (value,) for axis, value in values.items()} for values in own if values
    )

    def written() -> Iterator[str]:
        yield project.matrix.model_dump_json(exclude_defaults=True)
        for script in scripts:
            yield from script.public_texts()

    typed = (word for script in scripts if script.invocation for word in script.invocation.args)
    of_suites = (word for s in scripts if s.is_project for word in s.header.arguments)
    arguments = [*typed, *of_suites]
    return find_secrets(options.wanted, [project.matrix.wanted, *declared], written(), arguments)


def _forking_if_many(scripts: list[Script]) -> list[Script]:
    """Let a large batch be forked, except what stands for a bug: a fork can hide memory damage."""
    plain = {script for script in scripts if not script.is_project}
    if len(plain) <= MOST_SCRIPTS_UNFORKED:
        return scripts
    bugs = {script.name.scenario for script in plain if script.stands_for_a_bug}
    return [
        replace(s, may_fork=True) if s in plain and s.name.scenario not in bugs else s
        for s in scripts
    ]


def _recorded(options: Options) -> list[Recorded]:
    """How the results in the output folder had their packages resolved. They serve as a lock."""
    if options.upgrade:
        return []
    try:
        stored = ResultFolder(options.out).read_if_there()
    except InputError:  # a command that writes there says so
        return []
    return [
        Recorded(
            e.build, e.column.value(PYTHON), e.requested, tuple(w.as_file() for w in e.packages)
        )
        for e in (*stored.environments, *stored.control_environments)
        if e.build and e.packages
    ]


def _default_paths(project: Project, required: bool) -> list[Path]:
    paths = [project.folder / name for name in project.matrix.scenarios]
    if missing := [path for path in paths if not path.exists()]:
        if not required and "scenarios" not in project.matrix.model_fields_set:
            return []
        raise project.error(
            ("scenarios",),
            f"There is nothing to run: {missing[0]} does not exist. Give a script, as in "
            "`paddle-matrix run bug.py`, or start a project with `paddle-matrix init`.",
        )
    return paths


def location_of(path: Path) -> str:
    """A hash of where a file is, which gives nothing of this machine away."""
    return digest(os.path.abspath(path))


def _load_matrix(path: Path | None, is_beside_a_program: bool) -> Project:
    """Many a train.py takes `--config` too, so the file may not be meant for us."""
    try:
        return load_project(path)
    except InputError as problem:
        if not (path and is_beside_a_program):
            raise
        advice = "If `--config` is your program's, put `--` before it."
        raise InputError(f"{problem} {advice}") from problem
