"""An environment's own versions and commit. That a program prints them is no change."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.output.values import Value
from paddle_matrix.results.model import EnvironmentInfo, Wheel

Facts = FrozenMap[str]  # each version by the name of its package, and `commit`

# Those whose versions people shorten, as in `Paddle 2.6`.
_WELL_KNOWN = ("paddle", "python", "numpy", "cuda", "cudnn")
_BUILD_OF_PYTHON = r"(?: [|(][^\[]{1,200}\[GCC [0-9.]+\])?"  # what `sys.version` adds


def facts_of(environment: EnvironmentInfo | None, dependencies: Iterable[Wheel] = ()) -> Facts:
    if environment is None:
        return FrozenMap()
    files = (wheel.as_file() for wheel in (*environment.packages, *dependencies))
    facts = {file.package: file.version for file in files} | {"paddle": environment.paddle}
    for name in (*_WELL_KNOWN, "commit"):
        if seen := getattr(environment.self_check, name, None):
            facts[name] = seen
    return FrozenMap(facts)


@dataclass(frozen=True)
class FactPair:
    """The facts of the two sides of a comparison."""

    before: Facts
    after: Facts

    def replaced(self, text: str) -> str:
        """Text with one word for the facts of either side, which a script may also spell out."""
        present = [pattern for start, pattern in self._patterns if start in text]
        return re.sub("|".join(present), "VERSION", text) if present else text

    def are_versions(self, before: Value, after: Value, code: str) -> bool:
        """Whether two values are parts of the same version on each side, such as 2.6 and 3.3.

        Whole numbers are so only if the statement's `code` speaks of a version.
        """
        if "version" in code.lower():
            ours, theirs = _spelled(before), _spelled(after)
            return any(
                f".{ours}." in f".{one}." and f".{theirs}." in f".{other}."
                for one, other in self._versions
            )
        is_number = before.shape == () and before.numbers and before.numbers[0].decimals in (1, 2)
        return bool(is_number) and (_spelled(before), _spelled(after)) in self._series

    @cached_property
    def _versions(self) -> list[tuple[str, str]]:
        names = (name for name in _WELL_KNOWN if name in self.before and name in self.after)
        return [(self.before[name], self.after[name]) for name in names]

    @cached_property
    def _series(self) -> set[tuple[str, str]]:
        return {(_series_of(one), _series_of(other)) for one, other in self._versions}

    @cached_property
    def _patterns(self) -> list[tuple[str, str]]:
        """Each pattern, the longest first, after a text that all its matches have."""
        differing = self.before.items() ^ self.after.items()
        found = {each for name, value in differing for each in _patterns_of(name, value)}
        return sorted(found, key=lambda each: (-len(each[0]), each))


def _spelled(value: Value) -> str:
    return ".".join(f"{number.value:.{number.decimals}f}" for number in value.numbers or ())


def _series_of(version: str) -> str:
    return ".".join(version.split(".")[:2])


def _patterns_of(name: str, value: str) -> Iterator[tuple[str, str]]:
    if name == "commit":
        yield from [(value[:7], rf"{re.escape(value[:7])}[0-9a-f]*")] * (len(value) >= 7)
    elif value.count(".") > 1:
        yield value, rf"(?<![0-9])(?<![0-9]\.){re.escape(value)}(?![0-9]){_BUILD_OF_PYTHON}"
    if name in _WELL_KNOWN:  # within a word, as in `py3.10` or `paddle-2.6`
        series = re.escape(_series_of(value))
        after_letter = rf"(?:(?<=[A-Za-z_]{series})|(?<=[A-Za-z]-{series}))"
        yield _series_of(value), rf"{series}{after_letter}(?!\.?[0-9])"
