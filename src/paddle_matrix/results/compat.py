"""What `compat` stores: for each load its answer, and what it was asked."""

from pydantic import Field

from paddle_matrix.config.compat import CompatSettings
from paddle_matrix.config.header import Expectation
from paddle_matrix.results.project_records import ProjectInfo
from paddle_matrix.results.record import Record, VersionText
from paddle_matrix.vocabulary import LoadAnswer


class Pair(Record):
    """One saved file, loaded in one way in one environment."""

    saved_on: VersionText | None = Field(default=None, description="Null for existing files")
    loaded_on: VersionText
    environment: str = Field(description="The id of the environment that loaded it")
    file: str | None = Field(
        default=None, description="Of an exported model without the ending. Null for all files"
    )
    loader: str | None = Field(default=None, description="Null if nothing could be loaded")
    answer: LoadAnswer = "not-run"
    compared_with: VersionText | None = Field(default=None, description="The reference's release")
    detail: str = Field(default="", description="The difference, the error, or why it did not run")
    output: str | None = Field(default=None, description="The output or key that differs")
    largest: float | None = Field(default=None, description="Its largest absolute difference")
    cause: str | None = None
    axis: str | None = Field(default=None, description="What is to blame, if not the release")
    fails_where_saved: bool = Field(default=False, description="Existing files: everywhere")
    remedies: tuple[str, ...] = Field(default=(), description="What was tried, and worked")
    only_loads: tuple[str, ...] = Field(default=(), description="Models whose weights do not show")
    note: str | None = None
    unread: tuple[str, ...] = Field(default=(), description="Models that `load` does not use")
    inputs: str | None = Field(default=None, description="What an exported model was called with")
    seconds_per_call: float | None = None
    peak_memory: int | None = Field(default=None, description="Bytes, beyond the imports")


class CompatInfo(ProjectInfo):
    settings: CompatSettings = Field(description="With its paths from the current folder")
    folder: str = Field(default=".", description="Where its `save` and `load` start instead")
    expect_of_save: tuple[Expectation, ...] = ()
