"""The cells of a run: each script in each environment that it is meant for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from paddle_matrix.axes.selectors import describe_releases
from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.packages import PackageIndex, Query, Unsolvable, Wheels, script_extras
from paddle_matrix.planning.resolver import Resolver
from paddle_matrix.scripts.program import Program
from paddle_matrix.scripts.script import Script

# The remedies for dependencies that cannot be resolved.
_FOR_A_SCRIPT = (
    "Check the names and loosen the versions in the script's `dependencies`, or choose another "
    "`--python`."
)
_FOR_A_PROJECT = (
    "Use `--without NAME` to leave out a package that the tests do not need, or choose what is "
    "installed with `--extra`, `--group` or `--requirement`."
)


@dataclass(frozen=True)
class PlannedCell:
    script: Script
    environment: Environment
    obstacle: Unavailable | None = field(default=None, compare=False)  # why it cannot run anywhere
    is_control: bool = False  # nobody asked for it: it only tests what a verdict may blame


def plan_cell(script: Script, environment: Environment, resolver: Resolver) -> PlannedCell:
    """A script in an environment, with the reason if the two cannot go together."""
    requires, build = required_python(script), environment.build
    if environment.obstacle or not requires or resolver.satisfies(environment.python, requires):
        return PlannedCell(script, environment, environment.obstacle)
    pythons = describe_releases(build.pythons, resolver.catalog.system.pythons)
    kind = "project" if script.is_project else "script"
    reason = (
        f'The {kind} has `requires-python = "{requires}"`, which Python {environment.python} '
        f"does not meet. Paddle {build.release} runs on Python {pythons}."
    )
    return PlannedCell(script, environment, Unavailable(reason))


def extras_of(environment: Environment, programs: Sequence[Program], index: PackageIndex) -> Wheels:
    """The wheels that the `dependencies` of these programs add to an environment.

    A script gets the versions of its release's time. A project gets the newest, as it would from
    pip, apart from the `preferred_pins` that can be met.
    """
    query = query_for(environment, programs)
    if not (wanted := query.requirements):
        return ()
    is_project = any(program.has_requirements for program in programs)
    remedy = _FOR_A_PROJECT if is_project else _FOR_A_SCRIPT
    newest = script_extras(query, environment.packages, index, remedy)
    versions = {file.package: file.version for file in newest}
    for pins in (p for each in programs for p in each.preferred_pins(environment.python, versions)):
        with suppress(Unsolvable):
            pinned = replace(query, requirements=(*wanted, *pins))
            return script_extras(pinned, environment.packages, index, remedy)
    return newest


def query_for(environment: Environment, programs: Sequence[Program]) -> Query:
    """What these programs ask of the solver, before the environment's own packages are added."""
    wanted = tuple(sorted({text for program in programs for text in program.header.dependencies}))
    date = None if any(each.has_requirements for each in programs) else environment.build.date
    return Query(wanted, environment.python, date, left_out=environment.left_out, from_source=True)


def required_python(script: Script) -> SpecifierSet | None:
    """The `requires-python` of a script, or None if it has none that can be read."""
    try:
        return SpecifierSet(script.header.requires_python or "") or None
    except InvalidSpecifier:
        return None
