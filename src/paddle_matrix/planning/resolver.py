"""From the values that were asked for to an environment: its build, its Python, its packages."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet

from paddle_matrix.axes import CUDA, DEFAULT, NUMPY, PYTHON, Column, Package, Variable
from paddle_matrix.axes.selectors import describe_releases
from paddle_matrix.catalog.builds import Build, Catalog
from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.hardware import describe_choices
from paddle_matrix.planning.packages import (
    Changes,
    Conflict,
    NotBuilt,
    PackageIndex,
    Wheels,
    built_here,
    locked_dependencies,
    with_changes,
)
from paddle_matrix.planning.supply import Supply
from paddle_matrix.secrets.hiding import NO_SECRETS, Secrets
from paddle_matrix.vocabulary import version_key

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recorded:
    """The packages that an earlier run resolved a request to."""

    build: str
    python: str
    changes: Changes
    packages: Wheels

    def answers(self, build: Build, python: str, changes: Changes, locked: Wheels) -> bool:
        """Whether this record can be reused: `changes` repeat it, or name the versions it got."""
        got = {file.package: f"=={file.version}" for file in self.packages}
        own = {file.package: f"=={file.version}" for file in locked}
        moved = {
            name for name, wanted in self.changes.items() if got.get(name, wanted) != own.get(name)
        }
        return (
            (self.build, self.python) == (str(build), python)
            and moved <= changes.keys()
            and all(w in (self.changes.get(name), got.get(name)) for name, w in changes.items())
        )


class Resolver:
    """Turns a column into an environment: finds the build, the Python and the packages."""

    def __init__(
        self,
        supply: Supply | Catalog,
        index: PackageIndex,
        recorded: Callable[[], Sequence[Recorded]] = tuple,
        secrets: Secrets = NO_SECRETS,
    ) -> None:
        """`recorded` gives earlier resolutions, which outrank the index."""
        self.supply = Supply(supply) if isinstance(supply, Catalog) else supply
        self.index, self.secrets = index, secrets
        self._recorded = recorded
        self._resolved: dict[Column, Environment] = {}

    @property
    def catalog(self) -> Catalog:
        return self.supply.catalog

    def build_of(self, column: Column) -> Build:
        """The build for a column, or the CPU's where the release has no such build for a GPU."""
        build = self.catalog.build_for(column.paddle, column.device, column.cuda)
        build = build or self.catalog.build_for(column.paddle, "cpu")
        assert build, "columns are planned only for releases of the catalogue"
        return build

    def resolve(self, wanted: Column) -> Environment:
        """The environment for a column whose packages may be specifiers.

        A combination that does not exist gets an `obstacle`. A mistake raises `InputError`.
        """
        if wanted not in self._resolved:
            environment = self._resolved[wanted] = self._resolve(wanted)
            logger.debug("%s: %s", environment.column, environment.obstacle or environment.build)
        return self._resolved[wanted]

    def resolve_on_one_python(
        self, wanted: Sequence[Column], requires: SpecifierSet
    ) -> list[Environment]:
        """Resolve columns of one build that name no Python, on the same Python if possible.

        That is the build's default if it suits them all, or else the nearest that does, so that
        they differ only in what was asked for. If none suits all, each gets the nearest that suits
        it.
        """
        build = self.build_of(wanted[0])
        pythons = [p for p in by_nearness(build) if self.satisfies(p, requires)] or [build.python]

        def on(python: str, column: Column) -> Environment:
            return self.resolve(column.replacing(PYTHON, python))

        for python in pythons:
            obstacles = (on(python, column).obstacle for column in wanted)
            # A source archive that does not build is not tried on one Python after another.
            if all(each is None or isinstance(each, NotBuilt) for each in obstacles):
                return [on(python, column) for column in wanted]
        return [_first_that_exists(on(python, column) for python in pythons) for column in wanted]

    def satisfies(self, python: str, requires: SpecifierSet) -> bool:
        """Whether a Python meets a `requires-python`. `<=3.12` includes every 3.12.x."""
        by_series = all(clause.version.count(".") < 2 for clause in requires)
        if by_series and not any(clause.operator == ">" for clause in requires):
            return requires.contains(python)
        return requires.contains(self.catalog.system.full_version(python))

    def _resolve(self, wanted: Column) -> Environment:
        build = self.build_of(wanted)
        python = build.python if wanted.value(PYTHON) == DEFAULT else wanted.value(PYTHON)
        if python in build.pythons and (obstacle := self.supply.obstacle_to(build)):
            column = self._column(wanted, python, {}, {})
            return Environment(column, build, python, obstacle=obstacle)
        own = locked_dependencies(build.python, build, self.catalog.dependencies, self.index)
        changes = _changes(wanted, own)
        try:
            self._require_hardware(wanted)
            self._require_values(wanted)
            self._require_python(build, python)
            locked = locked_dependencies(python, build, self.catalog.dependencies, self.index)
            recorded = self._recorded() if changes or python != build.python else ()
            earlier = (r.packages for r in recorded if r.answers(build, python, changes, locked))
            packages = built_here(next(earlier, ()), changes, python, self.index)
            packages = packages or with_changes(locked, changes, python, self.index)
        except Unavailable as problem:
            unmet = {name: value.removeprefix("==") for name, value in changes.items()}
            column = self._column(wanted, python, unmet, {})
            return Environment(column, build, python, changes=changes, obstacle=problem)
        versions = {file.package: file.version for file in packages}
        named = [NUMPY, *(axis for axis in wanted.chosen_axes if isinstance(axis, Package))]
        # A package that is neither installed nor left out gets no value: a header may still add it.
        got = {
            axis.name: versions.get(axis.name, Package.NONE)
            for axis in named
            if axis.name in versions or axis.name in changes
        }
        defaults = {file.package: file.version for file in locked}
        column = self._column(wanted, python, got, defaults)
        return Environment(column, build, python, locked, packages, changes, secrets=self.secrets)

    def _column(self, wanted: Column, python: str, packages: Changes, locked: Changes) -> Column:
        """The resolved column. Values that the release has anyway are recorded as defaults."""
        axes = wanted.chosen_axes
        others = (axis for axis in axes if not isinstance(axis, Package))
        values = {axis.name: self.secrets.concealed(axis, wanted.value(axis)) for axis in others}
        values |= {PYTHON.name: python, **packages}
        usual = {axis.name: Variable.UNSET for axis in axes if isinstance(axis, Variable)}
        usual |= {PYTHON.name: self.build_of(wanted).python, **locked}
        if wanted.cudnn and (cudas := self.catalog.cudas_of(wanted.paddle)):
            usual[CUDA.name] = cudas[0].version
            values.setdefault(CUDA.name, usual[CUDA.name])
        defaults = {name: value for name, value in values.items() if usual.get(name) == value}
        return Column.of({name: v for name, v in values.items() if name not in defaults}, defaults)

    def _require_hardware(self, column: Column) -> None:
        build = self.catalog.build_for(column.paddle, "gpu", column.cuda)
        is_built = build and build.cuda and column.cudnn in build.cuda.cudnn
        if column.device == "gpu" and not is_built:
            raise Unavailable(
                f"Paddle {column.paddle} has no GPU build with the CUDA and cuDNN asked for. "
                f"{describe_choices(self.catalog, column.paddle)} Choose with `--cuda` and "
                "`--cudnn`, or use `--device cpu`."
            )

    def _require_values(self, column: Column) -> None:
        """A placeholder that was stored or saved says nothing of its value."""
        for axis in column.chosen_axes:
            if Variable.is_hidden(self.secrets.revealed(column.value(axis))):
                raise Unavailable(
                    f"The value of {axis.title} is hidden, and was not stored. Give it again with "
                    f"`--env {axis.title}=VALUE`."
                )

    def _require_python(self, build: Build, python: str) -> None:
        known = self.catalog.system.pythons
        if python in build.pythons:
            return
        cause = f"Paddle {build.release} has no wheel for Python {python}"
        if version_key(python) < version_key(known[0]):
            cause = f"Scripts cannot be run on Python {python}, which is older than {known[0]}"
        raise Unavailable(
            f"{cause}. It runs on Python {describe_releases(build.pythons, known)}. "
            "Use `--python all` to run each release on the Pythons that it supports."
        )


def by_nearness(build: Build) -> list[str]:
    """A build's Pythons: its own, then the newer ones, then the older ones."""
    own = build.pythons.index(build.python)
    return [*build.pythons[own:], *reversed(build.pythons[:own])]


def _first_that_exists(environments: Iterable[Environment]) -> Environment:
    tried = []
    for environment in environments:
        if not environment.obstacle:
            return environment
        tried.append(environment)
    # A conflict is found only where each package exists, so it says the most.
    return next((e for e in tried if isinstance(e.obstacle, Conflict)), tried[0])


def _changes(wanted: Column, locked: Wheels) -> dict[str, str]:
    """What a column asks to have changed in a lock: a specifier or `none` for each package."""
    names = {file.package for file in locked}
    changes = {}
    for axis in (axis for axis in wanted.chosen_axes if isinstance(axis, Package)):
        value = wanted.value(axis)
        if value == Package.ANY and axis.name not in names:
            changes[axis.name] = ">=0"
        elif value not in (Package.ANY, DEFAULT):
            changes[axis.name] = Package.specifier(value)
    return changes
