"""The names and keywords that a program uses, and that a release was seen to lack."""

from typing import Literal

from pydantic import Field

from paddle_matrix.results.record import Record
from paddle_matrix.scripts.notebook_cells import InCell


class NameUse(Record):
    file: str
    line: int
    cell: InCell | None = Field(default=None, description="Where that line is, in a notebook")
    is_guarded: bool = Field(default=False, description="It is behind a `try` or a version test")
    is_involved: bool = Field(default=True, description="The run uses or imports that file")

    @property
    def order(self) -> tuple[bool, bool, str, int]:
        """What is surest to stop the program comes first."""
        return self.is_guarded, not self.is_involved, self.file, self.line


class Replacement(Record):
    """A name that the release has, and that Paddle itself gives for the missing one."""

    name: str
    basis: Literal["deprecation", "same", "message"] = Field(
        description="A deprecation note, another name of the same object, or the error's message"
    )
    release: str = Field(description="The one that says so")


class MissingName(Record):
    name: str
    keyword: str | None = Field(default=None, description="If set, only this keyword is missing")
    uses: tuple[NameUse, ...] = Field(min_length=1, description="The first 200 at most")
    count: int = Field(description="Of all its uses")
    replacement: Replacement | None = None

    @property
    def order(self) -> tuple[object, ...]:
        return *self.uses[0].order, self.name, self.keyword or ""
