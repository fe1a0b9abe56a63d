"""An environment's own versions and commit. That a program prints them is no change."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.output.printed_values import Value
from paddle_matrix.results.cell import Wheel, versions_of
from paddle_matrix.results.model import EnvironmentInfo
from paddle_matrix.results.printouts import Origin
from paddle_matrix.results.record import version_series

Facts = FrozenMap[str]  # each version by the name of its package, and `commit`

# Those whose versions people shorten, as in `Paddle 2.6`.
_WELL_KNOWN = ("paddle", "python", "numpy", "cuda", "cudnn")
_VERSION_WORD = re.compile("version|版本|飞桨")
_CONDITION = re.compile(r"\bif\b|[<>]|[=!]=|startswith")
# What `pip freeze` writes
_FROZEN = re.compile(r"(?:^[\w.-]+(?:==[0-9][\w.+!]*| @ file:\S+)(?:\n|\Z)){10,}", re.MULTILINE)
_BUILD_OF_PYTHON = r"(?: [|(][^\[]{1,200}\[GCC [0-9.]+\])?"  # what `sys.version` adds


def facts_of(environment: EnvironmentInfo | None, dependencies: Iterable[Wheel] = ()) -> Facts:
    if environment is None:
        return FrozenMap()
    facts = versions_of([*environment.packages, *dependencies]) | {"paddle": environment.paddle}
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
        text = _FROZEN.sub("", text) if "==" in text else text
        present = [pattern for start, pattern in self._patterns if start in text]
        return re.sub("|".join(present), "‹version›", text) if present else text

    def are_versions(self, before: Value, after: Value, line: str, origin: Origin) -> bool:
        """Whether two values are the same part of one package's version, such as 2.6 and 3.3.

        Any metric may have such values, so the line has to name the package or a version. For whole
        numbers, the statement has to print a version.
        """
        is_read = "version" in origin.code.lower() and not _CONDITION.search(origin.code)
        numbers = before.numbers or ()
        if not (is_read or (len(numbers) == 1 and numbers[0].decimals in (1, 2))):
            return False
        ours, theirs = _parts(before), _parts(after)
        words = f"{origin.key} {line}".lower()
        return any(
            one[start : start + len(ours)] == ours and other[start : start + len(ours)] == theirs
            for name, one, other in self._versions
            if is_read or name in words or _VERSION_WORD.search(words)
            for start in range(3 if is_read else 1)
        )

    @cached_property
    def _versions(self) -> list[tuple[str, list[str], list[str]]]:
        names = (name for name in _WELL_KNOWN if name in self.before and name in self.after)
        return [(name, self.before[name].split("."), self.after[name].split(".")) for name in names]

    @cached_property
    def _patterns(self) -> list[tuple[str, str]]:
        """Each pattern, the longest first, after a text that all its matches have."""
        differing = self.before.items() ^ self.after.items()
        found = {each for name, value in differing for each in _patterns_of(name, value)}
        return sorted(found, key=lambda each: (-len(each[0]), each))


def _parts(value: Value) -> list[str]:
    return ".".join(f"{n.value:.{n.decimals}f}" for n in value.numbers or ()).split(".")


def _patterns_of(name: str, value: str) -> Iterator[tuple[str, str]]:
    if name == "commit":
        if len(value) >= 7:
            yield value[:7], rf"{re.escape(value[:7])}[0-9a-f]*"
    elif value.count(".") > 1:
        yield value, rf"(?<![0-9])(?<![0-9]\.){re.escape(value)}(?![0-9]){_BUILD_OF_PYTHON}"
    if name in _WELL_KNOWN:  # within a word, as in `py3.10` or `paddle-2.6`
        series = re.escape(version_series(value))
        after_letter = rf"(?:(?<=[A-Za-z_]{series})|(?<=[A-Za-z]-{series}))"
        yield version_series(value), rf"{series}{after_letter}(?!\.?[0-9])"
