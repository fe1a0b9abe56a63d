"""The language in which releases are named (`1.7.2`, `1.7`, `>=1.7,<2.3`, `all`) and described."""

import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from paddle_matrix.text import listed, one_line
from paddle_matrix.vocabulary import is_release, is_wheel, version_key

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
# `3.0.0rc1`, in any spelling that pip takes, or the dated version of a nightly.
_PRE_RELEASE = re.compile(
    r"={0,2}v?([0-9]{1,4}(?:\.[0-9]{1,4}){1,2})[.-]?((?:a|alpha|b|beta|rc|dev)[.-]?[0-9]{0,14})"
)
# The name of a build, alone or after a version: `pr-76033` or `3.3.1+pr.76033`. One that starts
# like a version with dots is more likely a mistake.
_BUILD_NAME = re.compile(
    r"(?:[0-9][0-9a-z.]{0,29}\+|(?!v?[0-9]+\.))((?=.{1,40}$)[a-z0-9]+(?:[._-][a-z0-9]+)*)"
)
_MAX_LENGTH = 20_000


@dataclass(frozen=True)
class VersionSelector:
    """A union of versions, series and named builds, with at most one range."""

    versions: tuple[VersionNumbers, ...] = ()
    names: tuple[str, ...] = ()
    bounds: tuple[tuple[str, VersionNumbers], ...] = ()
    everything: bool = False
    without: tuple[VersionNumbers, ...] = ()  # `!=` takes a release or series out of all the rest
    pre_releases: tuple[str, ...] = ()

    @property
    def series(self) -> list[str]:
        """The series that it names one by one, and not through a range: 7.6 for `7.6.5`."""
        return [dotted(numbers[:2]) for numbers in self.versions]

    def covers(self, release: str) -> bool:
        """Whether `release` is named, or lies in a named series or in the range."""
        if self.leaves_out(release):
            return False
        if self.everything or release in self.pre_releases:
            return True
        if is_wheel(release):
            return release.partition("+")[2] in self.names
        # 3.0.0rc1 is of the series 3.0, and is not 3.0.0.
        prefixes = (each for each in self.versions if len(each) < 3 or is_release(release))
        return any(starts_with(release, prefix) for prefix in prefixes) or self.spans(release)

    def reaches_beyond(self, release: str) -> bool:
        """Whether a series or the range leaves room for a version that is newer than `release`."""
        numbers = version_key(release).release
        following = dotted((*numbers[:-1], numbers[-1] + 1))
        upper = tuple(bound for bound in self.bounds if bound[0].startswith("<"))
        has_room = not upper or VersionSelector(bounds=upper).spans(following)
        series = (each for each in self.versions if len(each) < len(numbers))
        is_open = self.everything or (bool(self.bounds) and has_room)
        return is_open or any(each >= numbers[: len(each)] for each in series)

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
    if len(terms) == 3 > len(set(terms)) and all(map(str.isdecimal, terms)):
        raise ValueError(f"`{one_line(text, 40)}` lists series. Did you mean `{'.'.join(terms)}`?")
    versions, names, bounds, without, early = [], [], [], [], []
    for term in terms:
        if match := _TERM.fullmatch(term):
            numbers = tuple(int(part) for part in match["numbers"].split("."))
            if match["comparison"] in _COMPARISONS:
                bounds.append((match["comparison"], numbers))
            elif match["comparison"] == "!=":
                without.append(numbers)
            else:
                versions.append(numbers)
        elif match := _PRE_RELEASE.fullmatch(term):
            three = (*match[1].split("."), "0")[:3]
            early.append(str(version_key(".".join(three) + match[2])))
        elif _PRE_RELEASE.fullmatch(term.lstrip("<>!=")):
            raise ValueError(
                f"`{term}`: a range takes in no pre-release. Name each, as in `3.0.0rc1,>=3.0`."
            )
        elif match := _BUILD_NAME.fullmatch(term):
            names.append(re.sub("[_-]", ".", match[1]))
        else:
            raise ValueError(
                f"`{one_line(term, 40)}` is not a version. Write a release (1.7.2), "
                "a series (1.7), a range (>=1.7,<2.3) or `all`."
            )
    named = tuple(name for name in names if name != "all")
    everything = "all" in names or len(without) == len(terms)
    return VersionSelector(
        tuple(versions), named, tuple(bounds), everything, tuple(without), tuple(early)
    )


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


def lying_between(before: str, after: str, among: Sequence[str]) -> list[str]:
    """Those of `among` in which a change may lie. Between two releases, only releases count."""
    between = among[among.index(before) + 1 : among.index(after)]
    return [each for each in between if is_release(each) or not is_release(after)]


def are_adjacent(before: str, after: str, among: Sequence[str]) -> bool:
    """Whether a change between the two is in `after`. Others may come before a pre-release."""
    is_pre_release = not (is_release(after) or is_wheel(after))
    return not (is_pre_release or lying_between(before, after, among))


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
