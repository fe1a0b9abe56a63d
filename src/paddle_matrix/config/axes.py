"""Where a user writes an axis down: in matrix.yaml, in an option, or in a rule about columns.

A fixed axis has a field of its name in each of the three classes. What its values mean is
declared in `paddle_matrix.axes`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, PlainSerializer
from pydantic.dataclasses import dataclass

from paddle_matrix.axes import AXIS_OPTIONS, FIXED_AXES, PYTHON, Axis, Column, Package, Variable
from paddle_matrix.axes.selectors import VersionSelector, parse_selector
from paddle_matrix.config.fields import (
    DeviceName,
    Devices,
    FrozenMap,
    KeyProblem,
    PaddleList,
    Settings,
    Table,
    Texts,
    VersionList,
)
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import Device

Family = type[Package] | type[Variable]  # the two kinds of axis that the user names
Wanted = dict[Axis, tuple[str, ...]]  # the values asked for, of each package and variable
_Scalar = str | int | float | bool | None


def _table_of(family: Family, table: object) -> object:
    """Check a table of packages or variables. One value may stand for a list."""
    if not isinstance(table, Mapping):
        return table
    checked: dict[str, tuple[str, ...]] = {}
    seen: set[Axis] = set()
    for name, values in table.items():
        try:
            if (axis := family.named(str(name))) in seen:
                raise ValueError("It is given twice. List all its values under one key.")
            checked[name] = _texts(values, family)
        except ValueError as error:
            raise _problem_with(name, str(error)) from error
        seen.add(axis)
    return checked


def _problem_with(key: str, message: str) -> KeyProblem:
    return KeyProblem(key, f"{one_line(str(key), 40)}: {message}")


def _texts(values: object, family: Family) -> tuple[str, ...]:
    """The values of one key as text, checked."""
    items = values if isinstance(values, list | tuple) else [values]
    if not items or not all(isinstance(item, _Scalar) for item in items):
        raise ValueError("Give one value, or a list of values such as [0, 1].")
    if family is Package and None in items:
        raise ValueError("A value is missing. Write a version, `latest`, `default` or `none`.")
    if any(isinstance(item, float) for item in items):  # only from Python, where 2.10 is 2.1
        raise ValueError("Write each value as a string.")
    texts = tuple(_as_text(item) for item in items)
    for text in texts:
        family.parse_value(text)
    return texts


def _as_text(item: object) -> str:
    if item is None:
        return Variable.UNSET
    return str(item).lower() if isinstance(item, bool) else str(item)


def _option_of(family: Family) -> BeforeValidator:
    """A validator for a repeatable option. From Python it may be a table, as in matrix.yaml."""

    def validate(given: object) -> object:
        table = _table_of(family, given)
        if not isinstance(table, Mapping):
            return given
        return [axis.typed(value) for axis, value in _entries(table, family)]

    return BeforeValidator(validate)


def _each(check: Callable[[str], object]) -> AfterValidator:
    def validate(texts: tuple[str, ...]) -> tuple[str, ...]:
        for text in texts:
            check(text)
        return texts

    return AfterValidator(validate)


def _entries(
    table: Mapping[str, Iterable[str]], family: Family
) -> Iterator[tuple[Package | Variable, str]]:
    for name, values in table.items():
        yield from ((family.named(name), family.parse_value(value)) for value in values)


def _grouped(entries: Iterable[tuple[Axis, str]]) -> Wanted:
    wanted: dict[Axis, dict[str, None]] = {}
    for axis, value in entries:
        wanted.setdefault(axis, {})[value] = None
    return {axis: tuple(values) for axis, values in wanted.items()}


def _unwrap_single_values(table: Mapping[str, tuple[str, ...]]) -> dict[str, str | tuple[str, ...]]:
    return {name: values[0] if len(values) == 1 else values for name, values in table.items()}


def _refuse_latest(table: Mapping[str, tuple[str, ...]]) -> Mapping[str, tuple[str, ...]]:
    for name, values in table.items():
        if Package.LATEST in (value.strip().lower() for value in values):
            cause = f"A rule cannot say `{Package.LATEST}`, since that changes."
            raise _problem_with(name, f'{cause} Write a version or a range, such as ">=2.4".')
    return table


def _require_one_value_each(table: Mapping[str, tuple[str, ...]]) -> Mapping[str, tuple[str, ...]]:
    for name, values in table.items():
        if len(values) > 1:
            raise _problem_with(name, "Give one value. matrix.yaml takes several.")
    return table


def _one_python(text: str) -> str:
    selector = parse_selector(text)
    if len(selector.versions) != 1 or selector != VersionSelector(selector.versions):
        raise ValueError('Give one version, such as "3.12". `requires-python` takes a range.')
    return selector.series[0]


_TableInput = dict[str, _Scalar | list[_Scalar]]
Pythons = Annotated[VersionList, AfterValidator(PYTHON.check)]
Packages = Annotated[
    Table[tuple[str, ...]],
    BeforeValidator(partial(_table_of, Package), json_schema_input_type=_TableInput),
    PlainSerializer(_unwrap_single_values),
]
Variables = Annotated[
    Table[tuple[str, ...]],
    BeforeValidator(partial(_table_of, Variable), json_schema_input_type=_TableInput),
    PlainSerializer(_unwrap_single_values),
]


class AxisKeys(Settings):
    """The keys of matrix.yaml that say which environments to run in."""

    paddle: PaddleList = Field(
        default="1.5.2,1.6.1,1.7.2", description="Releases, series, a range or wheels"
    )
    cuda: VersionList | None = Field(default=None, description="By default what fits the GPU")
    cudnn: VersionList = Field(
        default="7.3,7.6", description="A build that has none of these takes its own"
    )
    devices: Devices = ("cpu", "gpu")
    python: Pythons | None = Field(default=None, description="By default each release's own")
    packages: Packages = Field(
        default_factory=FrozenMap, description="For each package: versions, latest, default or none"
    )
    env: Variables = Field(
        default_factory=FrozenMap, description="The values of environment variables"
    )

    @property
    def wanted(self) -> Wanted:
        return _grouped([*_entries(self.packages, Package), *_entries(self.env, Variable)])


def _devices(value: object) -> object:
    """A list of devices in its one spelling."""
    if not isinstance(value, str):
        return value
    return ",".join(sorted(set(value.lower().replace(",", " ").split())))


@dataclass(frozen=True, kw_only=True, config=ConfigDict(defer_build=True))
class AxisOptions:
    """The options that set axes. Each replaces what matrix.yaml says of the same axis."""

    paddle: PaddleList | None = None
    cuda: VersionList | None = None
    cudnn: VersionList | None = None
    device: Annotated[Literal[Device, "cpu,gpu"], BeforeValidator(_devices)] | None = None
    python: Pythons | None = None
    packages: Annotated[Texts, _option_of(Package), _each(Package.parse)] = ()
    without: Annotated[Texts, _each(Package.named)] = ()
    env: Annotated[Texts, _option_of(Variable), _each(Variable.parse)] = ()

    @property
    def devices(self) -> tuple[Device, ...]:
        """The devices that `device` names. Empty if it is not given."""
        if self.device is None:
            return ()
        return ("cpu", "gpu") if self.device == "cpu,gpu" else (self.device,)

    @property
    def wanted(self) -> Wanted:
        left_out = ((Package.named(name), Package.NONE) for name in self.without)
        return _grouped(
            [*map(Package.parse, self.packages), *left_out, *map(Variable.parse, self.env)]
        )

    def axes_as_arguments(self) -> tuple[str, ...]:
        """These options as the words of a command line."""
        words = []
        for option in AXIS_OPTIONS:
            given = getattr(self, option.field) or ()
            for value in [given] if isinstance(given, str) else given:
                words += [option.flag, value]
        return tuple(words)


class OwnEnvironment(Settings):
    """The environment that a script or suite asks for. Only `paddle` may have several values."""

    paddle: VersionList | None = Field(default=None, description="Releases to add to the matrix")
    python: Annotated[Pythons, AfterValidator(_one_python)] | None = None
    packages: Annotated[Packages, AfterValidator(_require_one_value_each)] = Field(
        default_factory=FrozenMap
    )
    env: Annotated[Variables, AfterValidator(_require_one_value_each)] = Field(
        default_factory=FrozenMap
    )

    @property
    def values(self) -> dict[Axis, str]:
        python = [(PYTHON, self.python)] if self.python else []
        return dict([*python, *_entries(self.packages, Package), *_entries(self.env, Variable)])


class ColumnFilter(Settings):
    """Selects some of the environments. A key that is left out matches everything."""

    paddle: VersionList | None = None
    device: DeviceName | None = None
    cuda: VersionList | None = None
    cudnn: VersionList | None = None
    python: Pythons | None = None
    packages: Annotated[Packages, AfterValidator(_refuse_latest)] | None = None
    env: Variables | None = None

    @cached_property
    def patterns(self) -> Wanted:
        """For each axis that it names, the patterns of which a value has to fit one."""
        fixed = ((axis, getattr(self, axis.name)) for axis in FIXED_AXES)
        given = [(axis, pattern) for axis, pattern in fixed if pattern]
        packages, variables = self.packages or {}, self.env or {}
        return _grouped([*given, *_entries(packages, Package), *_entries(variables, Variable)])

    def covers(self, column: Column) -> bool:
        return all(
            any(column.fits(axis, pattern) for pattern in patterns)
            for axis, patterns in self.patterns.items()
        )

    @staticmethod
    def keys_for(values: Mapping[Axis, str]) -> dict[str, object]:
        """The keys of a filter that covers these values."""
        keys: dict[str, object] = {a.name: v for a, v in values.items() if a in FIXED_AXES}
        packages = {a.name: v for a, v in values.items() if isinstance(a, Package)}
        variables = {
            axis.title: axis.HIDDEN if axis.is_hidden(value) else value
            for axis, value in values.items()
            if isinstance(axis, Variable)
        }
        return keys | {"packages": packages or None, "env": variables or None}
