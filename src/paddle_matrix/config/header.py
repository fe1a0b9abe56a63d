"""A script's settings: the PEP 723 block at its top."""

import re
import shlex
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, get_args

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from pydantic import Field, ValidationError, field_validator

from paddle_matrix.axes import Column
from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.config.axes import ColumnFilter, OwnEnvironment
from paddle_matrix.config.fields import (
    CommandLine,
    Devices,
    KeyProblem,
    Seconds,
    Settings,
    Texts,
    VersionList,
    first_problem,
    normal_key,
    one_or_more,
)
from paddle_matrix.errors import InputError
from paddle_matrix.text import one_line, suggestion
from paddle_matrix.vocabulary import Adaptation, FailOn, LoadAnswer, Outcome

TOOL = "paddle-matrix"
OPENING, CLOSING = "# /// script", "# ///"
_OPENING = re.compile(r"#\s{0,4}///\s{0,4}script\s*", re.IGNORECASE)
_CLOSING = re.compile(r"#\s{0,4}///\s*")
MAX_LINES = 2000
_STANDARD_KEYS = ("dependencies", "requires-python", "tool")


class Expectation(ColumnFilter):
    """What should happen in some columns. The parts of the failure that are named must match."""

    outcome: Outcome
    exception: str | None = None
    operator: str | None = None
    location: str | None = Field(default=None, description="A C++ file, with or without `:line`")
    message: str | None = Field(default=None, description="Text that the message contains")
    prints: str | None = Field(default=None, description="Words and values that it prints")

    @property
    def names_a_failure(self) -> bool:
        """Whether it says more of a failure than its outcome."""
        return bool(self.exception or self.operator or self.location or self.message)

    @property
    def needs_a_gpu(self) -> bool:
        return self.device == "gpu" or bool(self.cuda or self.cudnn)

    @field_validator("outcome", mode="before")
    @classmethod
    def _is_no_verdict(cls, outcome: object) -> object:
        if outcome in get_args(FailOn):
            raise ValueError(
                f"`{outcome}` is a verdict on several runs, whose outcome is `pass`. To fail on "
                f'it, write `fail_on = ["{outcome}"]`; to expect some output, use `prints`.'
            )
        return outcome

    @field_validator("outcome")
    @classmethod
    def _can_happen(cls, outcome: Outcome) -> Outcome:
        if outcome is Outcome.NOT_RUN:
            raise ValueError(
                "`not-run` is no result. Use `devices` or `releases` to skip an environment."
            )
        return outcome


class LoadExpectation(ColumnFilter):
    """What `compat` should answer, for some loads. The keys of the axes mean the loading side."""

    saved_on: VersionList | None = None
    file: str | None = Field(default=None, description="Its name in the report, or a pattern")
    loader: str | None = Field(default=None, description="Its name in the report, or a pattern")
    answer: LoadAnswer

    @field_validator("answer")
    @classmethod
    def _can_happen(cls, answer: LoadAnswer) -> LoadAnswer:
        if answer == "not-run":
            raise ValueError("`not-run` is no result. Expect `same`, `differs` or `fails`.")
        return answer


class Tolerance(Settings):
    """How far a value of `OUTPUTS` may move unreported, as in `numpy.isclose`."""

    rtol: float = Field(default=1e-5, ge=0, allow_inf_nan=False)
    atol: float = Field(default=1e-6, ge=0, allow_inf_nan=False)


class Header(Settings):
    """`[tool.paddle-matrix]`, and the block's own `dependencies` and `requires-python`."""

    dependencies: Texts = ()
    requires_python: str | None = None
    title: str | None = None
    source: str | None = None
    diagnosis: str | None = None
    devices: Devices = ("cpu", "gpu")
    releases: VersionList = "all"
    environment: OwnEnvironment = Field(default_factory=OwnEnvironment)
    timeout: Seconds | None = None
    pytorch: bool = False
    files: Texts = ()
    arguments: Texts = ()
    command: CommandLine | None = None
    no_adapt: Annotated[tuple[Adaptation, ...], one_or_more(Adaptation)] = ()
    tolerance: Tolerance = Field(default_factory=Tolerance)
    expect: Annotated[tuple[Expectation, ...], one_or_more(Expectation)] = ()
    expect_loads: Annotated[tuple[LoadExpectation, ...], one_or_more(LoadExpectation)] = ()
    reported: Annotated[tuple[Expectation, ...], one_or_more(Expectation)] = ()
    fail_on: Annotated[tuple[FailOn, ...], one_or_more(FailOn)] = ()

    def is_meant_for(self, column: Column) -> bool:
        """Whether the script runs there. An own build counts as the release that it follows."""
        covers = parse_selector(self.releases).covers
        release = covers(column.paddle) or covers(column.paddle.partition("+")[0])
        return release and column.device in self.devices

    @field_validator("requires_python", mode="before")
    @classmethod
    def _as_a_specifier(cls, value: object) -> str:
        """Read a bare `3.12` as that series. Planning warns of what is no specifier at all."""
        text = str(value).strip()
        return f"=={text}.*" if text[:1].isdigit() else text

    @field_validator("arguments", mode="before")
    @classmethod
    def _as_typed_in_a_shell(cls, value: object) -> object:
        if isinstance(value, list):
            return [str(word) if type(word) is int else word for word in value]
        return shlex.split(value) if isinstance(value, str) else value

    @field_validator("dependencies")
    @classmethod
    def _without_paddle(cls, texts: tuple[str, ...]) -> tuple[str, ...]:
        """Drop Paddle from the list. A script that runs alone needs it; here the matrix chooses."""
        requirements = [_requirement(text) for text in texts]
        wanted = (
            r for r in requirements if not canonicalize_name(r.name).startswith("paddlepaddle")
        )
        return tuple(sorted(map(str, wanted)))


def _requirement(text: str) -> Requirement:
    try:
        requirement = Requirement(text)
    except (InvalidRequirement, RecursionError) as error:
        raise ValueError(
            f'`{one_line(text, 60)}` is not a requirement. Write it like "pandas>=1.0".'
        ) from error
    if requirement.url:
        raise ValueError(f"`{requirement.name}` comes from a URL. Name a package on your index.")
    return requirement


@dataclass(frozen=True)
class HeaderBlock:
    """The lines from `# /// script` to `# ///`, counted from 0, and the TOML between them."""

    start: int
    end: int
    toml: str


def find_block(lines: list[str], path: Path) -> HeaderBlock | None:
    """Find the PEP 723 block among a script's lines. Raises `InputError` for a broken one."""
    starts = [number for number, line in enumerate(lines) if _OPENING.fullmatch(line)]
    if not starts:
        return None
    if len(starts) > 1:
        raise InputError(f"{path}:{starts[1] + 1}: A second `{OPENING}` block. Join the two.")
    start = starts[0]
    for end, line in enumerate(lines[start + 1 : start + MAX_LINES], start + 1):
        if _CLOSING.fullmatch(line):
            content = (re.sub("^#[ \t\u00a0]?", "", line) for line in lines[start + 1 : end])
            return HeaderBlock(start, end, "\n".join(content))
        if line.strip() and not line.startswith("#"):
            break
    raise InputError(
        f"{path}:{start + 1}: This block is not closed. Start each of its lines with `#`, "
        f"and end it with `{CLOSING}` within {MAX_LINES} lines."
    )


def parse_header(text: str, path: Path) -> Header:
    """The header of a script. Raises `InputError`, with the line, if it is wrong."""
    block = find_block(text.split("\n"), path)
    if block is None:
        return Header()

    def problem_at(line: int, message: str) -> InputError:
        return InputError(f"{path}:{block.start + 1 + line}: {message}")

    try:
        # Numbers are kept as text, so that `paddle = 1.10` does not become 1.1.
        return Header.model_validate(_settings(tomllib.loads(block.toml + "\n", parse_float=str)))
    except ValidationError as error:
        where, message = first_problem(error)
        raise problem_at(_line_of(block.toml, where), message) from error
    except KeyProblem as error:
        raise problem_at(_line_of(block.toml, (error.key,)), str(error)) from error
    except (ValueError, RecursionError) as error:
        problem, _, position = str(error).partition(" (at line ")
        raise problem_at(
            int(position.partition(",")[0] or 1),
            f"This is not valid TOML ({one_line(problem, 80)}). Give each key once, "
            'and put text and versions in quotes: "1.7.2".',
        ) from error


def _misplaced(key: str, remedy: str) -> KeyProblem:
    return KeyProblem(key, f"`{one_line(key, 40)}` does not belong here. {remedy}")


def _settings(table: dict[str, Any]) -> object:
    for key in table:
        if key not in _STANDARD_KEYS:
            ours = normal_key(key) in Header.model_fields
            remedy = f"Put it under [tool.{TOOL}]." if ours else suggestion(key, _STANDARD_KEYS)
            raise _misplaced(key, remedy)
    tools = table.get("tool", {})
    if not isinstance(tools, dict):
        raise _misplaced("tool", f"Write [tool.{TOOL}].")
    ours_by_name = [name for name in tools if name.lower().startswith("pad")]
    for name in ours_by_name:
        if normal_key(name) != normal_key(TOOL) or len(ours_by_name) > 1:
            raise _misplaced(name, f"Write one [tool.{TOOL}].")
    settings = tools[ours_by_name[0]] if ours_by_name else {}
    standard = {key: value for key, value in table.items() if key != "tool"}
    return standard | settings if isinstance(settings, dict) else settings


def _line_of(toml: str, where: tuple[str | int, ...]) -> int:
    """The line of a key, found by searching for each key on the way. tomllib keeps no lines."""
    lines = [normal_key(line) for line in toml.split("\n")]
    found, key = 0, None
    for part in where:
        if isinstance(part, str):
            key = re.compile(rf"(?<!\w){re.escape(normal_key(part))}[\"']? ?(=|\]|$)")
        matches = [n for n in range(found, len(lines)) if key and key.search(lines[n])]
        skip = part if isinstance(part, int) else 0
        found = matches[skip] if skip < len(matches) else found
    return found + 1
