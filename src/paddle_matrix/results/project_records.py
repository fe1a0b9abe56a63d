"""What is stored of a command, and of a suite as a whole."""

from typing import Literal

from pydantic import Field

from paddle_matrix.config.fields import FrozenMap, Table
from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.results.record import Record


class ProjectInfo(Record):
    """What of a project was not taken as it is."""

    set_aside: tuple[str, ...] = Field(default=(), description="Its own requirements on Paddle")
    not_installed: tuple[str, ...] = Field(default=(), description="URLs, paths and pip's options")
    not_copied: tuple[str, ...] = Field(default=(), description="Some ignored and hidden files")
    transcripts: tuple[str, ...] = Field(
        default=(), description="The files of the project that took the command's own output"
    )


class CommandInfo(ProjectInfo):
    line: str = Field(description="The command, as a shell takes it")
    origin: Literal["command line", "matrix", "file"] = Field(description="What has named it")


class SuiteInfo(ProjectInfo):
    settings: SuiteSettings
    is_for_one_test: bool = Field(default=False, description="It was run only for a bisection")


class SuiteColumn(Record):
    """A suite's results in one environment."""

    column: str = Field(description="The environment's id")
    counts: Table[int] = Field(
        default_factory=FrozenMap, description="The number of tests with each `test_status`"
    )
    all_pass: bool = Field(
        default=False, description="Some test passed, and none failed or is missing"
    )
    reason: str | None = Field(default=None, description="Why nothing ran there")


class SuiteSummary(Record):
    """What the rows of a suite say together."""

    scenario: str
    columns: tuple[SuiteColumn, ...]
    passes_on: tuple[str, ...] = Field(description="The releases on which all that ran passes")
