"""The axes that a user names, packages and variables, and the way from a name to any axis."""

import re
from collections.abc import Sequence
from functools import lru_cache

from paddle_matrix.axes.axis import CUDA, DEFAULT, FIXED_AXES, PADDLE, PYTHON, Axis, Option, SortKey
from paddle_matrix.text import one_line

# A package's name as PEP 503 normalises it.
_PACKAGE_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_BARE_VERSION = re.compile(r"v?([0-9]+(?:\.[0-9]+)*)(?:\.[x*])?")  # 2.3, v2.3, 2.3.x or 2.3.*
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,99}")


class Package(Axis):
    """One package. A column has a version of it, or `none`.

    What is asked for is a version specifier, or one of the words below.
    """

    NONE = "none"  # left out
    ANY = "any"  # the release's own version, or the newest if the release comes without it
    LATEST = "latest"

    options = (
        Option(
            "--with",
            "packages",
            "REQUIREMENT",
            "Add a package or change its version: 'numpy==2.3.*'. Give it twice to compare.",
            repeatable=True,
        ),
        Option("--without", "without", "NAME", "Leave a package out.", repeatable=True),
    )

    @classmethod
    def named(cls, typed: str) -> "Package":
        """The package with this name, normalised. Raises `ValueError` if it cannot be one."""
        name = re.sub(r"[-_.]+", "-", typed.strip()).lower()
        if not _PACKAGE_NAME.fullmatch(name) or len(name) > 100:
            raise ValueError(
                f"`{one_line(typed, 40)}` is not the name of a package. Write a name alone, "
                "such as numpy."
            )
        own = PADDLE.name if name.startswith("paddlepaddle") else name
        if own in _FIXED_BY_NAME:
            raise ValueError(f"`{name}` cannot be set as a package. Use `--{own}`.")
        return cls(name)

    @classmethod
    def parse(cls, text: str) -> tuple["Package", str]:
        """The package of a requirement such as `numpy==2.3.*`, and what is asked of it."""
        from packaging.requirements import InvalidRequirement, Requirement

        name, _, word = (part.strip() for part in text.partition("=="))
        if word.lower() in (DEFAULT, cls.NONE, cls.ANY, cls.LATEST):
            return cls.named(name), cls.parse_value(word)
        try:
            requirement = Requirement(text)
        except (InvalidRequirement, RecursionError) as error:
            raise ValueError(
                f"`{one_line(text, 60)}` is not one requirement. Write it as for pip, in quotes: "
                "'numpy==2.3.*' or 'numpy<2'. Repeat the option for each further one."
            ) from error
        if requirement.url or requirement.extras or requirement.marker:
            raise ValueError(
                f"`{one_line(text, 60)}` has a URL, an extra or a marker. Give the name of a "
                "package on your index and its versions; name what an extra adds separately."
            )
        return cls.named(requirement.name), str(requirement.specifier) or cls.ANY

    @classmethod
    def parse_value(cls, text: str) -> str:
        """What a value in matrix.yaml or a header asks for. `2.3` means the series 2.3.*."""
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        word = text.strip().lower()
        if word in (cls.NONE, cls.ANY, DEFAULT):
            return word
        if word in ("", "*", cls.LATEST):
            return ">=0" if word == cls.LATEST else cls.ANY
        if bare := _BARE_VERSION.fullmatch(word):
            return f"=={bare[1]}.*"
        try:
            return str(SpecifierSet(word if word.startswith(tuple("<>=!~")) else f"=={word}"))
        except InvalidSpecifier as error:
            raise ValueError(
                f"`{one_line(text, 40)}` is not a version. Write 2.3, 2.3.5, a range in quotes "
                f'(">=2,<2.4"), `latest`, `{DEFAULT}` or `{cls.NONE}`.'
            ) from error

    @property
    def title(self) -> str:
        return "NumPy" if self.name == "numpy" else self.name

    def label(self, value: str) -> str:
        return f"no {self.title}" if value == self.NONE else super().label(value)

    def phrase(self, value: str) -> str:
        return f"without {self.title}" if value == self.NONE else super().phrase(value)

    def slug(self, value: str) -> str:
        return f"no-{self.name}" if value == self.NONE else f"{self.name}-{value}"

    def covers(self, pattern: str, value: str) -> bool:
        from packaging.specifiers import SpecifierSet

        if pattern == self.ANY:
            return value not in (self.NONE, DEFAULT)
        version = value.removesuffix(".*")  # an unresolved series counts as its first version
        if pattern in (self.NONE, DEFAULT) or not self.is_version(version):
            return pattern.removeprefix("==") == value
        return SpecifierSet(pattern).contains(version, prereleases=True)

    def arguments(self, values: Sequence[str]) -> list[str]:
        pairs = (
            ("--without", self.name) if value == self.NONE else ("--with", self.typed(value))
            for value in values
        )
        return [word for pair in pairs for word in pair]

    @staticmethod
    def specifier(value: str) -> str:
        """A version or a series as the specifier that asks for it. Anything else stays."""
        return f"=={value}" if value[:1].isdigit() else value

    def typed(self, value: str) -> str:
        """A version, a word or a specifier as `parse` reads it."""
        return f"{self.name}=={value}" if value[:1].isalnum() else f"{self.name}{value}"


class Variable(Axis):
    """One environment variable, which is set before Python starts."""

    UNSET = "<unset>"
    HIDDEN = "<hidden>"  # in a rule, any value that `paddle_matrix.secrets` has hidden
    PLACEHOLDER = re.compile(r"<hidden(?:-[a-z]+)?>")
    MAX_LENGTH = 1000

    unspecified = UNSET
    options = (
        Option(
            "--env",
            "env",
            "NAME=VALUE",
            "Set an environment variable. Give a name twice to compare. A value that may be a "
            "secret is kept out of the results.",
            repeatable=True,
        ),
    )

    @classmethod
    def named(cls, typed: str) -> "Variable":
        """The variable with this name. Raises `ValueError` if a user may not set it."""
        if not _VARIABLE_NAME.fullmatch(typed):
            raise ValueError(
                f"`{one_line(typed, 40)}` is not the name of a variable. "
                "Use letters, digits and underscores, with no space around the `=`."
            )
        if typed in ("HOME", "TMPDIR"):
            raise ValueError(
                f"Each run gets a {typed} of its own. To change it, set it in your code."
            )
        if typed in ("CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES"):
            raise ValueError(f"paddle-matrix sets {typed} itself. Use `--gpus` or `--device`.")
        # results.json keys packages and variables by name, so `debug` is stored as `$debug`.
        return cls(f"${typed}" if _PACKAGE_NAME.fullmatch(typed) else typed)

    @classmethod
    def parse(cls, text: str) -> tuple["Variable", str]:
        """The variable and the value of `NAME=VALUE`."""
        name, equals, value = text.partition("=")
        if not equals:
            raise ValueError("A variable has no value. Write NAME=VALUE, with no space in between.")
        # What follows the first wrong character of a name may be a secret, so no error repeats it.
        return cls.named(re.sub(r"(?s)(\W).+", r"\1…", name)), cls.parse_value(value)

    @classmethod
    def parse_value(cls, text: str) -> str:
        if len(text) > cls.MAX_LENGTH or not text.isprintable():
            raise ValueError(
                "That cannot be the value of a variable. Give one line of at most "
                f"{cls.MAX_LENGTH:,} printable characters."
            )
        return text

    @staticmethod
    def hidden_as(code: str) -> str:
        return f"<hidden-{code}>"

    @classmethod
    def is_hidden(cls, value: str) -> bool:
        return bool(cls.PLACEHOLDER.fullmatch(value))

    @property
    def title(self) -> str:
        return self.name.removeprefix("$")

    def label(self, value: str) -> str:
        return f"{self.title} unset" if value == self.UNSET else f"{self.title}={value}"

    def slug(self, value: str) -> str:
        return f"{self.name}={value}"

    def sort_key(self, value: str) -> SortKey:
        """Unset comes first, then whole numbers, then all other text."""
        if value.isdecimal():
            return 1, (int(value), value)
        return (0 if value == self.UNSET else 2), value

    def is_version(self, value: str) -> bool:
        return False

    def covers(self, pattern: str, value: str) -> bool:
        return pattern == value or (pattern == self.HIDDEN and self.is_hidden(value))

    def arguments(self, values: Sequence[str]) -> list[str]:
        return [word for value in values for word in ("--env", self.typed(value))]

    def typed(self, value: str) -> str:
        """A value as `parse` reads it."""
        return f"{self.title}={value}"


NUMPY = Package("numpy")

# Each release brings its own value of these, and they often matter, so a column records them.
RELEASE_DEPENDENT_AXES: tuple[Axis, ...] = (CUDA, PYTHON, NUMPY)
AXIS_OPTIONS = (
    *(option for axis in FIXED_AXES for option in axis.options),
    *Package.options,
    *Variable.options,
)

_FIXED_BY_NAME = {axis.name: axis for axis in FIXED_AXES}


@lru_cache(maxsize=1024)
def axis_named(name: str) -> Axis:
    """The axis that results.json stores under `name`."""
    if name in _FIXED_BY_NAME:
        return _FIXED_BY_NAME[name]
    return Package(name) if _PACKAGE_NAME.fullmatch(name) else Variable(name)


@lru_cache(maxsize=1024)
def position(name: str) -> tuple[int, str]:
    """The key by which the axes of a column are listed."""
    axis = axis_named(name)
    if axis in FIXED_AXES:
        return FIXED_AXES.index(axis), name
    return len(FIXED_AXES) + isinstance(axis, Variable), name
