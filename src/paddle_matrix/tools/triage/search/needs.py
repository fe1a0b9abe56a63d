"""Which part of an environment a bug needs: runs that change one axis at a time."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise

from paddle_matrix.axes import DEVICE, PADDLE, PYTHON, Axis, Column, Package
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.confirmation.controls import exchanges, with_values_of
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.inputs.bugs.judging.fold import Judged
from paddle_matrix.inputs.bugs.judging.reproduction import closest_pair, needed_axes, newest_of
from paddle_matrix.planning.packages import matching_versions
from paddle_matrix.results.tool_answers import Threshold
from paddle_matrix.tools.triage.search.history import Boundary, bisect
from paddle_matrix.tools.triage.search.report_runs import ReportRuns


def needed_values(runs: ReportRuns) -> dict[Axis, str]:
    """The values without which, by the runs so far, the bug does not show."""
    return newest_of(needed_axes(runs.judged, runs.report))


def deciding_columns(runs: ReportRuns) -> list[Column]:
    """For each value that the bug needs, two columns that differ in that alone and disagree."""
    return [side for axis in needed_values(runs) for side in _split_by(runs, axis) or ()]


def plainest_with_bug(runs: ReportRuns, seen: Column) -> Column:
    """Find the column with the fewest additions that still has the bug of `seen`.

    It is the cheapest one to search the releases in.
    """
    seen = _move_towards(runs, seen, runs.columns.plain(seen.paddle, seen.device) or seen)
    if seen.device == "gpu" and "cpu" in runs.columns.planner.devices:
        on_cpu = with_values_of(seen, [DEVICE], Column.of({DEVICE.name: "cpu"}))
        return runs.shows_in(on_cpu) or seen
    return seen


def blame_at_boundaries(runs: ReportRuns, boundaries: Sequence[Boundary]) -> Column | None:
    """Give the two releases of each boundary the same Python and packages, and run them.

    If the bug follows those and not Paddle, return a column that has it.
    """
    for present, absent in boundaries:
        if not (others := [axis for axis in present.differences(absent) if axis != PADDLE]):
            continue
        old, new = sorted((present, absent), key=lambda column: PADDLE.sort_key(column.paddle))
        for side, exchanged in exchanges(old, new, others):
            control = runs.run(exchanged)
            status = runs.judged[control].status if control else "unknown"
            if status == runs.judged[side].status:
                break
            if control and status != "unknown":
                pair = (side, control) if side is present else (control, side)
                return _move_towards(runs, *pair)
    return None


def bisect_package(runs: ReportRuns) -> None:
    """Find the version of a package with which the bug appears, if it depends on a package."""
    if not (found := _package_line(runs)):
        return
    package, line, (present, absent) = found
    column_of = partial(present.replacing(PYTHON, present.value(PYTHON)).replacing, package)
    known = {column.value(package): column for column in (present, absent)}
    bisect(runs, package, line, column_of, known, ())


def package_threshold(runs: ReportRuns) -> Threshold | None:
    """The two neighbouring versions of a package between which the bug comes, if they have run."""
    if found := _package_line(runs):
        package, line, (present, _) = found
        statuses = {j.cell.column.value(package): j.status for j in _alike(runs, present, package)}
        for pair in pairwise(line):
            sides = {statuses.get(version): version for version in pair}
            if sides.keys() == {"present", "absent"}:
                return Threshold(package=package.name, fine=sides["absent"], fails=sides["present"])
    return None


def _move_towards(runs: ReportRuns, present: Column, target: Column) -> Column:
    """Give a column the values of `target`, all at once or else one by one, while the bug stays."""
    if shown := runs.shows_in(target):
        return shown
    # Variables and packages go first: they are cheap, and a package may need its Python.
    for axis in reversed(present.differences(target)):
        present = runs.shows_in(with_values_of(present, [axis], target)) or present
    return present


def _package_line(runs: ReportRuns) -> tuple[Package, list[str], Boundary] | None:
    """A package that the bug needs, and its versions from one with the bug to one without."""
    for package in (axis for axis in needed_values(runs) if isinstance(axis, Package)):
        pair = _split_by(runs, package)
        if pair and all(package.is_version(side.value(package)) for side in pair):
            return package, _versions_between(runs, package, pair), pair
    return None


def _split_by(runs: ReportRuns, axis: Axis) -> Boundary | None:
    """A column with the bug and one without that differ in `axis` alone: the last two that ran."""
    groups = (_alike(runs, column, axis)[::-1] for column in runs.judged)
    return next(filter(None, map(closest_pair, groups)), None)


def _alike(runs: ReportRuns, column: Column, axis: Axis) -> list[Judged]:
    """The results that differ from a column in nothing but an axis."""
    return [j for c, j in runs.judged.items() if c.without(axis) == column.without(axis)]


def _versions_between(runs: ReportRuns, package: Package, pair: Boundary) -> list[str]:
    low, high = ends = ordered(side.value(package) for side in pair)
    with suppress(InputError, Unavailable):
        index = runs.columns.planner.resolver.index
        versions = matching_versions(package, f">={low},<={high}", index)
        return ordered([*ends, *(v for v in versions if pair[0].value(PYTHON) in versions[v])])
    return []
