"""matrix.yaml: the axes of the matrix and the limits on each cell."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints, ValidationError, WithJsonSchema

from paddle_matrix.axes.selectors import parse_selector
from paddle_matrix.axes.wheel_terms import split_wheels
from paddle_matrix.config.axes import AxisKeys, ColumnFilter
from paddle_matrix.config.compat import CompatSettings
from paddle_matrix.config.fields import Memory, Seconds, Settings, Texts, first_problem, one_or_more
from paddle_matrix.config.projects import CommandSettings
from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.config.yaml_document import Document, Location, read_yaml
from paddle_matrix.errors import InputError
from paddle_matrix.text import one_line

DEFAULT_NAME = "matrix.yaml"


class Limits(Settings):
    """The time, memory, processes and files that one run may use."""

    timeout: Seconds = Field(
        default=60, description="Seconds for a script or test, not counting Paddle's import"
    )
    memory: Memory = Field(default=4 << 30, description="Memory for one run, such as 512m or 4g")
    processes: int = Field(
        default=512, ge=32, le=1 << 20, description="Processes and threads, in Docker"
    )
    # An engine's own default is anything from 1,024 to over a million.
    open_files: int = Field(
        default=16384, ge=256, le=1 << 20, description="Open files of each process, in Docker"
    )


def _build_name(value: object) -> str:
    """A name that `--paddle` takes for nothing else."""
    name = str(value)
    with suppress(ValueError):
        is_plain = isinstance(value, str | int) and re.fullmatch(r"[\w.-]+", name, re.ASCII)
        if is_plain and parse_selector(name).names and not split_wheels(name)[1]:
            return name
    raise ValueError(
        f"`{one_line(name, 50)}` cannot name a build. Use up to 40 letters and digits, with single "
        "`-`, `_` or `.` between them, that do not read as a version or as `all`: pr-76033."
    )


class OwnBuild(Settings):
    """A wheel that the catalogue lacks, such as a nightly or the build of a pull request."""

    name: Annotated[str, BeforeValidator(_build_name, json_schema_input_type=str | int)] = Field(
        description="Letters, digits, `-`, `_` and `.`; `--paddle` selects the build by it"
    )
    wheel: str = Field(description="A URL, or a path from the folder of matrix.yaml")
    after: Annotated[str, StringConstraints(pattern=r"^[0-9]{1,4}(\.[0-9]{1,4}){2}$")] | None = (
        Field(default=None, description="The release that it follows in the order of releases")
    )
    cuda: Annotated[str, WithJsonSchema({"type": ["string", "number"]})] | None = Field(
        default=None, description="The CUDA version of a GPU wheel, for runs on a GPU"
    )


class Matrix(AxisKeys):
    """The contents of matrix.yaml. Every key is optional."""

    exclude: Annotated[tuple[ColumnFilter, ...], one_or_more(ColumnFilter)] = Field(
        default=(), description="Environments to leave out"
    )
    scenarios: Texts = Field(
        default=("scenarios",), description="What `run` runs when given no path"
    )
    suites: Annotated[tuple[SuiteSettings, ...], one_or_more(SuiteSettings)] = Field(
        default=(), description="pytest suites, which `run` and `test` run when given no path"
    )
    commands: Annotated[tuple[CommandSettings, ...], one_or_more(CommandSettings)] = Field(
        default=(), description="Commands, which `run` runs when given no path"
    )
    compat: Annotated[tuple[CompatSettings, ...], one_or_more(CompatSettings)] = Field(
        default=(), description="Saved files, which `run` and `compat` try when given no path"
    )
    limits: Limits = Field(default_factory=Limits)
    builds: Annotated[tuple[OwnBuild, ...], one_or_more(OwnBuild)] = ()
    base_image: str | None = Field(
        default=None, description="An image to build on instead of `scratch`"
    )


@dataclass(frozen=True)
class Project:
    """A matrix and the file that it came from, if any."""

    matrix: Matrix
    document: Document | None = None

    @property
    def folder(self) -> Path:
        return self.document.path.parent if self.document else Path()

    def error(self, where: Location, message: str) -> InputError:
        return self.document.error(where, message) if self.document else InputError(message)


def load_project(path: Path | None = None) -> Project:
    """Read `path`, or else matrix.yaml in the current folder, or else take the defaults."""
    if path is None:
        path = next((p for p in (Path(DEFAULT_NAME), Path("matrix.yml")) if p.exists()), None)
    if path is None:
        return Project(Matrix())
    document = read_yaml(path)
    try:
        return Project(Matrix.model_validate(document.data or {}), document)
    except ValidationError as error:
        raise document.error(*first_problem(error)) from error
