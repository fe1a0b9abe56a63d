"""What `triage` finds out beyond the cells, and stores with a report's scripts."""

from typing import Literal

from pydantic import Field

from paddle_matrix.results.diff import Diff
from paddle_matrix.results.record import Record

# What `triage` may use up.
DEFAULT_SECONDS = 900.0
DEFAULT_DISK = 10 << 30

Shortfall = Literal["time", "disk", "interrupt"]


class Threshold(Record):
    """Two versions of a package that follow each other on the index. Only `fails` has the bug."""

    package: str
    fine: str
    fails: str


class ShortScript(Record):
    """What `reduce` has made of a report's code."""

    text: str
    lines: int
    original_lines: int


class TriageNotes(Record):
    """The parts of a triage's reply that do not follow from the stored runs."""

    issue: str | None = Field(default=None, description="Its URL, if the report was read from one")
    arguments: tuple[str, ...] = Field(
        default=(), description="The options that choose environments"
    )
    newest: str | None = Field(default=None, description="The last release within its bounds")
    stopped_by: Shortfall | None = Field(default=None, description="What cut the work short")
    threshold: Threshold | None = None
    diff: Diff | None = Field(default=None, description="Between a good and a bad environment")
    reduced: ShortScript | None = None
