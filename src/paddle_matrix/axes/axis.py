"""What an axis is, and the five that every matrix has, with their options."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from packaging.version import InvalidVersion

from paddle_matrix.axes.selectors import dotted, parse_selector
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
    """One thing that can vary, such as the release or a package. Its values are always text.

    The defaults here suit an axis whose values are versions.
    """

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


class _SeriesAxis(Axis):
    """An axis whose values name a series, so that `7.6.5` means the value `7.6`."""

    def covers(self, pattern: str, value: str) -> bool:
        return super().covers(pattern, value) or value in parse_selector(pattern).series


class _Paddle(Axis):
    is_software = False
    title = "Paddle"
    options = (
        Option(
            "--paddle",
            "paddle",
            "LIST",
            "Paddle releases: a list (2.6.2,3.3.1), 2.6 for the newest 2.6.x, a range "
            "('>=2.6,<3.1') or all. Also nightly, or the path or URL of a wheel.",
        ),
    )

    def phrase(self, value: str) -> str:
        return f"on {value}"


class _Device(Axis):
    is_software = False
    title = "The device"
    parts = ("device", "cuda", "cudnn")
    options = (
        Option(
            "--device",
            "device",
            "[cpu|gpu|cpu,gpu]",
            "The device, or both.",
            choices=("cpu", "gpu"),
        ),
    )

    def label(self, value: str) -> str:
        return value.upper()

    def phrase(self, value: str) -> str:
        return f"on the {value.upper()}"

    def covers(self, pattern: str, value: str) -> bool:
        return pattern == value

    def arguments(self, values: Sequence[str]) -> list[str]:
        return super().arguments(values) if len(values) == 1 else []  # both is the default


class _Cuda(_SeriesAxis):
    is_software = False
    title = "CUDA"
    options = (
        Option(
            "--cuda",
            "cuda",
            "LIST",
            "CUDA versions for runs on a GPU.  [default: one that suits the GPU]",
            repeatable=True,
        ),
    )


class _Cudnn(_SeriesAxis):
    is_software = False
    title = "cuDNN"
    options = (
        Option(
            "--cudnn",
            "cudnn",
            "LIST",
            "cuDNN versions for runs on a GPU. `default` is the one that a release was built with.",
            repeatable=True,
        ),
    )


class _Python(_SeriesAxis):
    title = "Python"
    options = (
        Option(
            "--python",
            "python",
            "LIST",
            "Python versions: 3.10,3.12, a range or all.  [default: the release's own]",
            repeatable=True,
        ),
    )

    def check(self, text: str) -> str:
        """`text`, if all that it names are versions of Python. Else raises `ValueError`."""
        selector = parse_selector(text)
        wrong = [name for name in (*selector.names, *selector.pre_releases) if name != DEFAULT]
        wrong += [dotted(n) for n in selector.versions if not _is_python(n[:2])]
        if "3.1" in wrong:
            raise ValueError(
                "There is no Paddle for Python 3.1. Write 3.10; where YAML is read as numbers, "
                'as in a GitHub workflow, it needs quotes: "3.10".'
            )
        if wrong:
            raise ValueError(
                f"`{wrong[0]}` is not a version of Python that Paddle could run on. "
                f"Write one such as 3.12, a range (>=3.10), `all` or `{DEFAULT}`."
            )
        return text

    def slug(self, value: str) -> str:
        return f"py{value}"


def _is_python(numbers: tuple[int, ...]) -> bool:
    return numbers == (2, 7) or (3, 5) <= numbers < (3, 100)


PADDLE: Axis = _Paddle("paddle")
DEVICE: Axis = _Device("device")
CUDA: Axis = _Cuda("cuda")
CUDNN: Axis = _Cudnn("cudnn")
PYTHON = _Python("python")
# The axes that every matrix has, in the order in which a column lists them. Packages and
# variables follow.
FIXED_AXES: tuple[Axis, ...] = (PADDLE, DEVICE, CUDA, CUDNN, PYTHON)
