"""The cells of a run: each script in each environment that it is meant for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from paddle_matrix.axes.ranges import describe_releases
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.inputs.suites.suite_script import Suite
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.packages import PackageIndex, Query, Unsolvable, Wheels, script_extras
from paddle_matrix.planning.resolver import Resolver
from paddle_matrix.scripts.program import Program
from paddle_matrix.scripts.script import Script
from paddle_matrix.vocabulary import version_key

MAX_CELLS = 100_000
# The remedies for dependencies that cannot be resolved.
_FOR_A_SCRIPT = (
    "Check the names and loosen the versions in the script's `dependencies`, or use `--with`, "
    "which can change a version that the release comes with."
)
_FOR_A_SUITE = (
    "Use `--without NAME` to leave out a package that the tests do not need, or choose what is "
    "installed with `--extra`, `--group` or `--requirement`."
)
# Older versions of pytest can be installed on these Pythons, but do not work there.
_OLDEST_PYTEST = {"3.10": "6.2.5", "3.12": "7.3.2"}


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
    kind = "project" if script.is_suite else "script"
    reason = (
        f'The {kind} has `requires-python = "{requires}"`, which Python {environment.python} '
        f"does not meet. Paddle {build.release} runs on Python {pythons}."
    )
    return PlannedCell(script, environment, Unavailable(reason))


def extras_of(environment: Environment, programs: Sequence[Program], index: PackageIndex) -> Wheels:
    """The wheels that the `dependencies` of these programs add to an environment.

    A script gets the versions of its release's time. A suite gets the newest, as it would from pip,
    apart from the `shared_pins` that can be met.
    """
    wanted = tuple(sorted({text for program in programs for text in program.header.dependencies}))
    if not wanted:
        return ()
    is_suite = any(program.is_suite for program in programs)
    date = None if is_suite else environment.build.date
    query = Query(wanted, environment.python, date, left_out=environment.left_out)
    remedy = _FOR_A_SUITE if is_suite else _FOR_A_SCRIPT
    newest = script_extras(query, environment.packages, index, remedy)
    for pins in _pins_to_try(programs, environment.python, newest):
        with suppress(Unsolvable):
            pinned = replace(query, requirements=(*wanted, *pins))
            return script_extras(pinned, environment.packages, index, remedy)
    return newest


def _pins_to_try(programs: Sequence[Program], python: str, newest: Wheels) -> Iterator[list[str]]:
    """A suite's pins on those of the `newest` packages that it shares, and then on pytest alone."""
    shared = (pin for each in programs if isinstance(each, Suite) for pin in each.shared_pins)
    versions = {name: version for name, _, version in (pin.partition("==") for pin in shared)}
    own = [file for file in newest if file.package in versions]
    if all(file.version == versions[file.package] for file in own) or "pytest" not in versions:
        return
    floors = (v for first, v in _OLDEST_PYTEST.items() if version_key(python) >= version_key(first))
    if all(version_key(versions["pytest"]) >= version_key(floor) for floor in floors):
        yield [f"{file.package}=={versions[file.package]}" for file in own]
        yield [f"pytest=={versions['pytest']}"]


def required_python(script: Script) -> SpecifierSet | None:
    """The `requires-python` of a script, or None if it has none that can be read."""
    try:
        return SpecifierSet(script.header.requires_python or "") or None
    except InvalidSpecifier:
        return None


def refuse_too_many_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(
            f"This asks for {count:,} runs, and the limit is {MAX_CELLS:,}. Choose fewer scripts "
            "with `-k`, or fewer releases with `--paddle`."
        )
