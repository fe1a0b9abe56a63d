"""What a run is asked to do beyond its scripts."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic.dataclasses import dataclass

from paddle_matrix.config.axes import AxisOptions
from paddle_matrix.config.fields import (
    Memory,
    Seconds,
    Texts,
    first_problem,
    lower_case,
    one_or_more,
    parse_size,
)
from paddle_matrix.config.matrix import Limits
from paddle_matrix.errors import InputError
from paddle_matrix.text import one_line, suggestion
from paddle_matrix.vocabulary import ADAPTATIONS, Adaptation, Format, Language

# The flags that are not their field's name.
_FLAGS = {"packages": "--with", "select": "-k", "formats": "--format"}
_BUDGET_VARIABLE = "PADDLE_MATRIX_DISK_BUDGET"

RuntimeChoice = Literal["auto", "docker", "local"]


def _adaptations(value: object) -> object:
    """The adaptations that a list or a comma-separated text names. `all` stands for every one."""
    names = value.replace(",", " ").split() if isinstance(value, str) else value
    if not isinstance(names, list | tuple | set | frozenset):
        return value
    for name in names:
        if name not in ("all", *ADAPTATIONS):
            remedy = suggestion(str(name), ["all", *ADAPTATIONS])
            raise ValueError(f"`{one_line(str(name), 40)}` is no adaptation. {remedy}")
    return tuple(name for name in ADAPTATIONS if name in names or "all" in names)


@dataclass(frozen=True, kw_only=True, config=ConfigDict(extra="forbid", defer_build=True))
class Options(AxisOptions):
    """The options of a command, each under its own name. A wrong value raises `InputError`.

    What is left as `None` comes from matrix.yaml, or from the built-in defaults.
    """

    config: Path | None = None
    column: str | None = None
    select: Texts = ()  # -k
    data: tuple[Path, ...] = ()
    runtime: Annotated[RuntimeChoice, BeforeValidator(lower_case)] = "auto"
    out: Path = Path("reports")
    # report.md is written whatever this says.
    formats: Annotated[tuple[Format, ...], one_or_more(Format)] = ("md",)
    jobs: Annotated[int, Field(ge=1, le=512)] | None = None
    gpus: str | None = None
    cdi: bool = False
    no_cdi: bool = False
    whole_wheels: bool = False
    disk_budget: Annotated[int, BeforeValidator(parse_size)] | None = None  # bytes
    timeout: Seconds | None = None
    memory: Memory | None = None  # bytes
    repeat: Annotated[int, Field(ge=1, le=1000)] = 1
    fresh: bool = False
    upgrade: bool = False
    no_controls: bool = False
    isolate: bool = False
    no_adapt: Annotated[tuple[Adaptation, ...], BeforeValidator(_adaptations)] = ()
    failed: bool = False
    strict_axes: bool = False
    update_expectations: bool = False
    # `auto` is what was last asked for in `out`, or else the report's own.
    lang: Annotated[Language | Literal["auto"], BeforeValidator(lower_case)] = "auto"

    @model_validator(mode="wrap")
    @classmethod
    def _name_the_option(cls, given: Any, validate: Callable[[Any], Self]) -> Self:
        try:
            return validate(given)
        except ValidationError as error:
            where, message = first_problem(error)
            flag = _FLAGS.get(str(where[0]), "--" + str(where[0]).replace("_", "-"))
            raise InputError(f"{flag}: {message.removeprefix(f'{where[0]}: ')}") from error

    @property
    def uses_cdi(self) -> bool | None:
        """Whether to ask for GPUs through CDI. None leaves that to the engine."""
        if self.cdi and self.no_cdi:
            raise InputError("--cdi and --no-cdi contradict each other. Give only one.")
        return self.cdi if self.cdi or self.no_cdi else None

    @property
    def project_folder(self) -> Path:
        """The folder that holds matrix.yaml, or would."""
        return self.config.parent if self.config else Path()

    def limits(self, configured: Limits) -> Limits:
        """The limits of matrix.yaml, with those that the options replace."""
        return configured.revised(memory=self.memory or configured.memory)

    def budget(self) -> int | None:
        """The disk budget in bytes, from the option or else the environment, if either has one."""
        if self.disk_budget is not None or not (text := os.environ.get(_BUDGET_VARIABLE)):
            return self.disk_budget
        try:
            return parse_size(text)
        except ValueError as error:
            raise InputError(f"{_BUDGET_VARIABLE}: {error}") from error

    def as_arguments(self) -> tuple[str, ...]:
        """The options that can change an outcome, for the command that repeats a run."""
        given = {
            "--config": self.config,
            "--timeout": self.timeout and f"{self.timeout:g}",
            "--memory": self.memory and f"{self.memory >> 20}m",
            "--no-adapt": ",".join(self.no_adapt),
        }
        words = tuple(str(word) for pair in given.items() if pair[1] for word in pair)
        return (*words, "--whole-wheels") if self.whole_wheels else words

    def on_cpu_by_default(self) -> Self:
        """The same, on the CPU unless a device, a CUDA or a cuDNN is named."""
        return self if self.device or self.cuda or self.cudnn else replace(self, device="cpu")
