"""Sets of releases and columns, put into few words."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from paddle_matrix.text import listed
from paddle_matrix.vocabulary import Column, version_key


def ordered(releases: Iterable[str]) -> list[str]:
    return sorted(set(releases), key=version_key)


def spans(chosen: Iterable[str], among: Sequence[str], to: str = " to ") -> list[str]:
    """Three or more neighbours in `among` become one span."""
    wanted = set(chosen)
    parts = []
    for inside, group in groupby(among, key=wanted.__contains__):
        run = list(group)
        if inside:
            parts += [f"{run[0]}{to}{run[-1]}"] if len(run) > 2 else run
    return parts


def describe_releases(chosen: Iterable[str], among: Sequence[str]) -> str:
    """A span names no release that lies in `among` and is not chosen."""
    return listed(spans(chosen, among))


def describe_columns(columns: Iterable[Column], among: Sequence[str]) -> str:
    """`1.6.1 and 1.7.2 (CPU); 1.7.2 (cuDNN 7.3 and cuDNN 7.6)`."""
    hardware: dict[str, list[str]] = {}
    by_hardware = groupby(sorted(columns, key=lambda c: c.order), key=lambda c: c.hardware)
    for name, group in by_hardware:
        releases = describe_releases((column.paddle for column in group), among)
        hardware.setdefault(releases, []).append(name)
    return "; ".join(f"{releases} ({', '.join(names)})" for releases, names in hardware.items())
