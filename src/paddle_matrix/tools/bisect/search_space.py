"""Chooses what `bisect` searches: the axis, and the *line*, which is its values in order."""

from collections.abc import Mapping, Sequence
from functools import partial

from packaging.specifiers import SpecifierSet

from paddle_matrix.axes import CUDA, CUDNN, DEFAULT, PADDLE, PYTHON, Axis, Column, Package
from paddle_matrix.axes.selectors import dotted, ordered, parse_selector
from paddle_matrix.errors import InputError
from paddle_matrix.planning.cells import PlannedCell, plan_cell, required_python
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.packages import matching_versions
from paddle_matrix.planning.resolver import by_nearness
from paddle_matrix.progress import Monitor
from paddle_matrix.scripts.script import Script
from paddle_matrix.text import counted, listed, suggestion
from paddle_matrix.tools.bisect.halving import SearchLine


def choose_axis(planner: ColumnPlanner, along: str | None) -> Axis:
    """The axis to search. Raises `InputError` if any other varies.

    That is the one named by `along`; else the release, if there are several; else the Python or the
    one package that has a range of versions.
    """
    packages = [axis for axis in planner.wanted if isinstance(axis, Package)]
    varying = _varying_axes(planner)
    ranges = [axis for axis in packages if planner.wanted[axis][0][0] in "<>!~"]
    candidates = [_named(along, packages)] if along else varying[:1] or ranges or packages
    if len(candidates) > 1:
        names = listed((axis.name for axis in candidates), "or")
        raise InputError(f"bisect could search along {names}. Choose one with `--along`.")
    axis = candidates[0] if candidates else PADDLE
    if axis not in (PADDLE, PYTHON, *packages):
        raise InputError(
            f"The values of {axis.title} have no order, so bisect cannot search them. Use `run` "
            "to try them all."
        )
    if others := [other for other in varying if other != axis]:
        raise InputError(
            f"bisect varies one thing at a time, and both {axis.title} and {others[0].title} "
            f"vary. Give one of them a single value, with `{axis.options[0].flag}` or "
            f"`{others[0].options[0].flag}`."
        )
    return axis


def _varying_axes(planner: ColumnPlanner) -> list[Axis]:
    """The axes that have several values. Raises `InputError` if CUDA or cuDNN is among them."""
    columns = planner.fixed_columns(planner.releases())
    releases = {column.paddle for column in columns}

    def varies_in_a_release(axis: Axis) -> bool:
        return len({(column.paddle, column.value(axis)) for column in columns}) > len(releases)

    for library in filter(varies_in_a_release, (CUDA, CUDNN)):
        raise InputError(
            f"bisect varies one thing at a time. Choose one {library.title} with "
            f"`{library.options[0].flag}`, or each release's own with `default`."
        )
    varying: list[Axis] = [PADDLE] if len(releases) > 1 else []
    if varies_in_a_release(PYTHON):
        varying.append(PYTHON)
    return varying + [axis for axis, values in planner.wanted.items() if len(values) > 1]


def pythons_between(planner: ColumnPlanner, asked: str | None) -> str:
    """The Pythons to search: all from the oldest to the newest that is `asked` for."""
    columns = planner.fixed_columns(planner.releases())
    own = planner.resolver.build_of(columns[0]).python
    named = ordered(own if c.value(PYTHON) == DEFAULT else c.value(PYTHON) for c in columns)
    if len(named) < 2:
        raise InputError("bisect needs two Pythons or more. Give `--python all`, or a range.")
    left_out = (f"!={dotted(numbers)}" for numbers in parse_selector(asked or "all").without)
    return ",".join([f">={named[0]}", f"<={named[-1]}", *left_out])


def line_of_cells(axis: Axis, cells: Sequence[PlannedCell]) -> SearchLine:
    """The line through cells that are planned already."""
    by_value = {cell.environment.column.value(axis): cell for cell in cells}
    if len(by_value) < 2:
        raise InputError(
            "bisect needs two releases or more on which the script may run. Give a range, "
            "such as `--paddle '>=1.7,<2.6'`, and a `--device` that its header allows. On one "
            "release it searches a package instead, as in `--with 'numpy>=2'`."
        )
    return {value: partial(by_value.__getitem__, value) for value in ordered(by_value)}


def line_of_versions(
    package: Package, script: Script, planner: ColumnPlanner, monitor: Monitor
) -> SearchLine:
    """The line through a package's versions, on one release. Each is resolved only if it runs."""
    resolver = planner.resolver
    (column,) = planner.fixed_columns(planner.releases())
    for axis, values in planner.wanted.items():
        column = column.replacing(axis, values[0])
    versions = _versions(package, planner, column)
    python = _python_for(column, versions, script, planner)
    column = column.replacing(PYTHON, python)
    steps = {v: column.replacing(package, v) for v in ordered(versions) if python in versions[v]}
    steps = {version: step for version, step in steps.items() if not planner.is_excluded(step)}
    if len(steps) < 2:
        raise InputError(
            f"bisect needs two versions or more, and {package.title} has {len(steps)} that fit on "
            f"Python {python}. Give a wider range, such as `--with '{package.name}>=0'`, "
            "or another `--python`."
        )
    first, *_, last = steps
    note = f"Searching {package.title} {first} to {last} on {column.paddle}, with Python {python}."
    if lacking := len(versions) - len(steps):
        note += f" That leaves out {counted(lacking, 'version')}, which cannot be used there."
    monitor.note(note)

    def plan(step: Column) -> PlannedCell:
        return plan_cell(script, resolver.resolve(step), resolver)

    return {version: partial(plan, step) for version, step in steps.items()}


def _named(along: str, packages: Sequence[Axis]) -> Axis:
    known = {axis.name: axis for axis in (PADDLE, PYTHON, *packages)}
    name = along.strip().lower().replace("_", "-")
    if name not in known:
        raise InputError(
            f"--along: `{along}` is not the release, Python or a package of `--with`. "
            + suggestion(name, known)
        )
    return known[name]


def _versions(package: Package, planner: ColumnPlanner, column: Column) -> dict[str, Sequence[str]]:
    """The versions in a range, or all from the oldest to the newest that several values name."""
    index, wanted = planner.resolver.index, planner.wanted[package]
    if Package.NONE in wanted:
        raise InputError(
            f"bisect cannot include a run without {package.title}. Use `run` for that."
        )
    lock = planner.resolver.build_of(column).lock
    own = "".join(f"=={file.version}" for file in lock.files if file.package == package.name)
    specifiers = [{Package.ANY: "", DEFAULT: own}.get(value, value) for value in wanted]
    if len(specifiers) > 1:
        named = ordered(v for text in specifiers for v in matching_versions(package, text, index))
        specifiers = [f">={named[0]},<={named[-1]}"]
    return matching_versions(package, specifiers[0], index)


def _python_for(
    column: Column, versions: Mapping[str, Sequence[str]], script: Script, planner: ColumnPlanner
) -> str:
    """The Python asked for, or else the nearest that has the newest version and most others."""
    resolver, asked = planner.resolver, column.value(PYTHON)
    build = resolver.build_of(column)
    if PYTHON in column.chosen_axes:
        return build.python if asked == DEFAULT else asked
    requires = required_python(script) or SpecifierSet()
    fitting = [python for python in by_nearness(build) if resolver.satisfies(python, requires)]

    def coverage(python: str) -> tuple[int, int]:
        positions = [n for n, each in enumerate(ordered(versions)) if python in versions[each]]
        return max(positions, default=-1), len(positions)

    return max(fitting or [build.python], key=coverage)
