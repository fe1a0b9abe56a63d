"""The language in which releases are named (`1.7.2`, `1.7`, `>=1.7,<2.3`, `all`) and described."""

import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from paddle_matrix.text import listed, one_line
from paddle_matrix.vocabulary import version_key

VersionNumbers = tuple[int, ...]

_COMPARISONS: dict[str, Callable[[VersionNumbers, VersionNumbers], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
# One term of a selector, such as `1.7.2`, `>=1.7` or `v2.6.x`. A suffix such as `.post107` names
# the CUDA build, not the release, so it is read and dropped.
_TERM = re.compile(
    r"(?P<comparison>[<>!=]=|[<>=])?v?(?P<numbers>[0-9]{1,4}(?:\.[0-9]{1,4}){0,3})"
    r"(?:\.[*x]|[.-]?post[0-9]{1,4})?"
)
# The name of a user's own build, alone or after a version: `nightly` or `3.3.1+nightly`.
_BUILD_NAME = re.compile(r"(?:[0-9.]{1,20}\+)?([a-z][a-z0-9]{0,39})")
_MAX_LENGTH = 2000


@dataclass(frozen=True)
class VersionSelector:
    """A union of versions, series and named builds, with at most one range."""

    versions: tuple[VersionNumbers, ...] = ()
    names: tuple[str, ...] = ()
    bounds: tuple[tuple[str, VersionNumbers], ...] = ()
    everything: bool = False
    without: tuple[VersionNumbers, ...] = ()  # `!=` takes a release or series out of all the rest

    @property
    def series(self) -> list[str]:
        """The series that it names one by one, and not through a range: 7.6 for `7.6.5`."""
        return [dotted(numbers[:2]) for numbers in self.versions]

    def covers(self, release: str) -> bool:
        """Whether `release` is named, or lies in a named series or in the range."""
        version = version_key(release)
        if self.leaves_out(release):
            return False
        if self.everything or version.local in self.names:
            return True
        return version.local is None and (
            any(starts_with(release, prefix) for prefix in self.versions) or self.spans(release)
        )

    def starts_before(self, release: str) -> bool:
        """Whether it covers some version, released or not, that is older than `release`."""
        lower_bounds = [bound for comparison, bound in self.bounds if comparison.startswith(">")]
        starts = [*self.versions, *([max(lower_bounds, default=())] if self.bounds else [])]
        return self.everything or any(start < version_key(release).release for start in starts)

    def leaves_out(self, release: str) -> bool:
        return any(starts_with(release, prefix) for prefix in self.without)

    def spans(self, release: str) -> bool:
        """Whether `release` lies in the range. A series counts whole: `<=1.7` takes in 1.7.2."""
        numbers = (*version_key(release).release, 0, 0, 0)
        return bool(self.bounds) and all(
            _COMPARISONS[comparison](numbers[: len(bound)], bound)
            for comparison, bound in self.bounds
        )


def starts_with(version: str, prefix: VersionNumbers) -> bool:
    return version_key(version).release[: len(prefix)] == prefix


def dotted(numbers: VersionNumbers) -> str:
    return ".".join(map(str, numbers))


@lru_cache(maxsize=1024)
def parse_selector(text: str) -> VersionSelector:
    """Parse a list such as `1.6.1,>=2.0`. Raises `ValueError` for text that names no version."""
    terms = _terms(text)
    versions, names, bounds, without = [], [], [], []
    for term in terms:
        if match := _TERM.fullmatch(term):
            numbers = tuple(int(part) for part in match["numbers"].split("."))
            if match["comparison"] in _COMPARISONS:
                bounds.append((match["comparison"], numbers))
            elif match["comparison"] == "!=":
                without.append(numbers)
            else:
                versions.append(numbers)
        elif match := _BUILD_NAME.fullmatch(term):
            names.append(match[1])
        else:
            raise ValueError(
                f"`{one_line(term, 40)}` is not a version. Write a release (1.7.2), "
                "a series (1.7), a range (>=1.7,<2.3) or `all`."
            )
    named = tuple(name for name in names if name != "all")
    everything = "all" in names or len(without) == len(terms)
    return VersionSelector(tuple(versions), named, tuple(bounds), everything, tuple(without))


def _terms(text: str) -> list[str]:
    """Split a list at commas, semicolons and spaces, Chinese ones too. `>= 1.7` is one term."""
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"The list is longer than {_MAX_LENGTH} characters. Use a range.")
    plain = " ".join(unicodedata.normalize("NFKC", text).lower().replace("、", ",").split())
    terms = [term for term in re.split(r"[,; ]", re.sub(r"(?<=[<>=]) ", "", plain)) if term]
    if not terms:
        raise ValueError("No version is given. Write one, such as 1.7.2.")
    return terms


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
