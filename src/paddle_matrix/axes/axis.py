"""The base class of every axis. Its defaults suit an axis whose values are versions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from packaging.version import InvalidVersion

from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.vocabulary import version_key

DEFAULT = "default"  # stands for whatever the release comes with

SortKey = tuple[int, Any]


@dataclass(frozen=True)
class Option:
    """A command-line option that sets an axis."""

    flag: str
    field: str  # of `Options`
    metavar: str
    help: str
    repeatable: bool = False
    choices: tuple[str, ...] = ()  # offered by a shell's completion


@dataclass(frozen=True)
class Axis:
    """One thing that can vary, such as the release or a package. Its values are always text."""

    name: str  # as it stands in results.json

    options: ClassVar[tuple[Option, ...]] = ()
    # Software is what a user installs or sets beside Paddle. Every column shows its release and
    # hardware, and its software only where that varies.
    is_software: ClassVar[bool] = True
    unspecified: ClassVar[str] = DEFAULT  # the value in a column that says nothing of this axis

    @property
    def title(self) -> str:
        """Its name in a sentence."""
        return self.name

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of the axes that cannot stay equal when this one changes, and its own."""
        return (self.name,)

    def label(self, value: str) -> str:
        """A value for people to read: `cuDNN 7.6`."""
        return f"default {self.title}" if value == DEFAULT else f"{self.title} {value}"

    def phrase(self, value: str) -> str:
        """A value as it follows "it fails": `with cuDNN 7.6`."""
        return f"with {self.label(value)}"

    def slug(self, value: str) -> str:
        """A value as part of a column's id."""
        return f"{self.name}{value}"

    def sort_key(self, value: str) -> SortKey:
        """Words such as `none` come first, then versions from old to new."""
        try:
            return 1, version_key(value)
        except InvalidVersion:
            return 0, value

    def is_version(self, value: str) -> bool:
        return self.sort_key(value)[0] == 1

    def covers(self, pattern: str, value: str) -> bool:
        """Whether `value` fits a pattern from `exclude` or from an expectation."""
        return self.is_version(value) and parse_selector(pattern).covers(value)

    def arguments(self, values: Sequence[str]) -> list[str]:
        """The words of a command line that ask for these values."""
        return [self.options[0].flag, ",".join(values)]


class SeriesAxis(Axis):
    """An axis whose values name a series, so that `7.6.5` means the value `7.6`."""

    def covers(self, pattern: str, value: str) -> bool:
        return super().covers(pattern, value) or value in parse_selector(pattern).series
