"""Sets of releases, put into few words."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from paddle_matrix.text import listed
from paddle_matrix.vocabulary import version_key


def ordered(releases: Iterable[str]) -> list[str]:
    return sorted(set(releases), key=version_key)


def spans(chosen: Iterable[str], among: Sequence[str], to: str = " to ") -> list[str]:
    """The chosen releases in order, with three or more in a row of `among` as one span."""
    wanted = set(chosen)
    parts = []
    for inside, group in groupby(among, key=wanted.__contains__):
        run = list(group)
        if inside:
            parts += [f"{run[0]}{to}{run[-1]}"] if len(run) > 2 else run
    return parts


def describe_releases(chosen: Iterable[str], among: Sequence[str]) -> str:
    """`1.6.1 and 1.7.0 to 1.7.2`. A span takes in no release of `among` that is not chosen."""
    return listed(spans(chosen, among))
