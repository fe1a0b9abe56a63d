"""Bisects on whether the reported bug shows, along the releases or a package's versions."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from paddle_matrix.axes import DEVICE, PADDLE, Axis, Column, Variable
from paddle_matrix.results.bug_reports import Status
from paddle_matrix.session.bisection import Statuses, bisect_line, nearest_built
from paddle_matrix.tools.triage.search.candidates import AxisValues
from paddle_matrix.tools.triage.search.report_runs import ReportRuns
from paddle_matrix.vocabulary import Outcome, version_key

Boundary = tuple[Column, Column]  # a column with the bug, and the next one without it

_MAX_FAULTS = 3  # columns that could not be built or run, after which the rest will fail too


def search_releases(
    runs: ReportRuns, seen: Column, needed: AxisValues, looks_back: bool
) -> list[Boundary]:
    """Find the releases in which the bug comes and goes, in the environment of `seen`.

    Releases before that of `seen` are searched only with `looks_back`.
    """
    columns = runs.columns
    values = {a: value for a, value in needed.items() if a != DEVICE} | columns.added_values(seen)

    def column_of(release: str) -> Column | None:
        return columns.with_values(release, seen.device, values)

    position = columns.releases.index(seen.paddle)
    older, later = columns.releases[:position] if looks_back else [], columns.releases[position:]
    # Resolving a release with other packages takes seconds, so only those with an image are asked.
    at_hand = runs.built([*older, *later], lambda release: columns.plain(release, seen.device))
    built = runs.built(at_hand, column_of)
    if any(map(_is_installed, needed)) and not runs.executor.options.paddle:
        # The environment is to blame, so the age of Paddle's part in it is not worth a download.
        older = [release for release in older if release in built]
    known = {c.paddle: c for c in [*runs.judged] if c == column_of(c.paddle)} | {seen.paddle: seen}
    boundaries = bisect(runs, PADDLE, [*older, *later], column_of, known, built)
    if later[-1] not in {column.paddle for column in runs.judged}:  # it cannot have those values
        runs.run(columns.as_reported(later[-1], runs.report))
    return boundaries


def bisect(
    runs: ReportRuns,
    axis: Axis,
    line: Sequence[str],
    column_of: Callable[[str], Column | None],
    known: Mapping[str, Column],
    built: Collection[str],
) -> list[Boundary]:
    """Run versions of `line` until each change lies between neighbours, and repeat both sides.

    `known` has the columns of those that have run already.
    """
    tried = dict(known)

    def try_version(version: str) -> bool:
        if column := runs.run(column_of(version)):
            tried[version] = column
        return column is not None

    def statuses() -> Statuses:
        return {version: runs.judged[column].status for version, column in tried.items()}

    def next_step(left: Sequence[str], so_far: Statuses) -> str | None:
        if axis == PADDLE:
            left = _since_the_code_runs(left, tried, runs)
        return next_version(left, so_far, built) if runs.faults < _MAX_FAULTS else None

    bisect_line(line, try_version, statuses, next_step)
    ordered = [tried[version] for version in line if version in tried]
    sides = [side for boundary in _boundaries(ordered, runs) for side in boundary]
    runs.repeat(sides)
    return _boundaries(ordered, runs)


def _since_the_code_runs(
    line: Sequence[str], tried: Mapping[str, Column], runs: ReportRuns
) -> Sequence[str]:
    """`line`, less the releases before one that lacks a name which later ones have."""
    start = 0
    for position, release in enumerate(line):
        judged = runs.judged[tried[release]] if release in tried else None
        if judged and judged.status != "unknown":
            break
        if judged and judged.cell.outcome is Outcome.INCOMPATIBLE:
            start = position
    return line[start:]


def _boundaries(ordered: Sequence[Column], runs: ReportRuns) -> list[Boundary]:
    def status(column: Column) -> Status:
        return runs.judged[column].status

    turns = pairwise(column for column in ordered if status(column) != "unknown")
    return [
        (a, b) if status(a) == "present" else (b, a) for a, b in turns if status(a) != status(b)
    ]


def _is_installed(axis: Axis) -> bool:
    return axis.is_software and not isinstance(axis, Variable)


def next_version(
    line: Sequence[str], statuses: Statuses, built: Collection[str] = ()
) -> str | None:
    """The version of `line` to try next, or None if there is no more to learn.

    `line` runs from old to new. The newest comes first, and then the latest change. A bug can come
    and go, so no series is skipped between two versions that have it. One that is `built` is
    preferred.
    """
    tried = [version for version in line if version in statuses]
    if "present" not in (statuses[version] for version in tried):
        return None
    if line[-1] not in statuses:
        return line[-1]
    for older, newer in reversed(list(pairwise(tried))):
        gap = line[line.index(older) + 1 : line.index(newer)]
        before = _first_known(reversed(tried[: tried.index(newer)]), statuses)
        after = _first_known(iter(tried[tried.index(newer) :]), statuses)
        is_blind = statuses[older] == statuses[newer] == "unknown"
        if gap and not is_blind and before != after and "present" in (before, after):
            target = _middle(gap, line) if before else _end_of_series_before(newer, gap)
            return nearest_built(gap, gap.index(target), built)
        skipped = [own for own in by_series(line) if set(own) <= set(gap)]
        if skipped and before == after == "present":
            return nearest_built(skipped[-1], len(skipped[-1]), built)
    # One version that cannot tell is stepped over. Two suggest that no older one can either.
    gap = line[: line.index(tried[0])]
    oldest = [statuses[version] for version in tried[:2]]
    if gap and (oldest[0] == "present" or oldest == ["unknown", "present"]):
        return nearest_built(gap, gap.index(_end_of_series_before(tried[0], gap)), built)
    return None


def _first_known(versions: Iterator[str], statuses: Statuses) -> Status | None:
    return next((statuses[v] for v in versions if statuses[v] != "unknown"), None)


def _middle(gap: Sequence[str], line: Sequence[str]) -> str:
    """The version nearest to the middle. The ends of a series go first: most changes lie there."""
    edges = {version for series in by_series(line) for version in (series[0], series[-1])}
    centre = (len(gap) - 1) / 2
    return min(gap, key=lambda version: (version not in edges, abs(gap.index(version) - centre)))


def _end_of_series_before(version: str, gap: Sequence[str]) -> str:
    """The last version in the gap that is of an earlier series, or else the first of all."""
    own = by_series([*gap, version])[-1]
    return next((each for each in reversed(gap) if each not in own), gap[0])


def by_series(line: Sequence[str]) -> list[list[str]]:
    return [list(own) for _, own in groupby(line, key=lambda v: version_key(v).release[:2])]
