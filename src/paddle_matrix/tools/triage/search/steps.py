"""Which version to try next, to find where a bug comes and goes. It runs nothing.

Unlike `bisect`, it starts from a version that has the bug and works outwards, because most bugs are
young and each old release costs gigabytes.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise

from paddle_matrix.results.bug_reports import Status
from paddle_matrix.session.bisection import Statuses, nearest_built
from paddle_matrix.vocabulary import version_key


def next_version(
    line: Sequence[str], statuses: Statuses, built: Collection[str] = ()
) -> str | None:
    """The version of `line` to try next, or None if there is no more to learn.

    `line` runs from old to new. The newest comes first, and then the latest change. One that is
    `built` is preferred.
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
            target = _middle(gap, line) if before else _further_back(gap, line, statuses)
            return nearest_built(gap, gap.index(target), built)
    # One version that cannot tell is stepped over. Two suggest that no older one can either.
    gap = line[: line.index(tried[0])]
    oldest = [statuses[version] for version in tried[:2]]
    if gap and (oldest[0] == "present" or oldest == ["unknown", "present"]):
        return nearest_built(gap, gap.index(_further_back(gap, line, statuses, gap[0])), built)
    return None


def _first_known(versions: Iterator[str], statuses: Statuses) -> Status | None:
    return next((statuses[v] for v in versions if statuses[v] != "unknown"), None)


def _middle(gap: Sequence[str], line: Sequence[str]) -> str:
    """The version nearest to the middle. The ends of a series go first: most changes lie there."""
    edges = {version for series in _by_series(line) for version in (series[0], series[-1])}
    centre = (len(gap) - 1) / 2
    return min(gap, key=lambda version: (version not in edges, abs(gap.index(version) - centre)))


def _further_back(
    gap: Sequence[str], line: Sequence[str], statuses: Statuses, otherwise: str | None = None
) -> str:
    """The last version of the series that lies 1, 2, 4, … series before the oldest with the bug.

    If that is not in the gap, it is `otherwise`, or else the middle.
    """
    series = _by_series(line)
    showing = [n for n, own in enumerate(series) if "present" in map(statuses.get, own)]
    stride = 2 ** (len(showing) - 1)
    earlier = (own[-1] for own in reversed(series[: max(showing[0] - stride + 1, 0)]))
    return next((version for version in earlier if version in gap), otherwise or _middle(gap, line))


def _by_series(line: Sequence[str]) -> list[list[str]]:
    return [list(own) for _, own in groupby(line, key=lambda v: version_key(v).release[:2])]
