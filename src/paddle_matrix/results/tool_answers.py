"""What `diff`, `reduce` and `triage` find out beyond the cells."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from paddle_matrix.results.cell import Cell
from paddle_matrix.results.record import Record
from paddle_matrix.scripts.notebook_cells import InCell

DEFAULT_BUDGET = 600.0  # seconds, for `reduce`
DEFAULT_SECONDS, DEFAULT_DISK = 900.0, 10 << 30  # what `triage` may use up

Stop = Literal["budget", "interrupt", "environment"]  # what can end a reduction early
Shortfall = Literal["time", "disk", "interrupt"]  # and a triage


class TracedValue(Record):
    """An input or a result of an expression."""

    kind: str = Field(description="tensor, array, number, sequence, none, layer or variable")
    name: str | None = Field(default=None, description="A keyword, or a part such as `weight`")
    dtype: str | None = None
    shape: tuple[int, ...] | None = None
    text: str | None = Field(default=None, description="Its numbers, shortened if there are many")


class DiffSide(Record):
    """The expression in one of the two environments."""

    environment: str
    outcome: str
    inputs: tuple[TracedValue, ...] = ()
    value: TracedValue | None = None


class Diff(Record):
    """The first expression whose value differs between two environments."""

    answer: Literal["differs", "none-found", "unknown"]
    summary: str
    file: str | None = None
    line: int | None = None
    cell: InCell | None = Field(default=None, description="Where that line is, in a notebook")
    call: str | None = Field(default=None, description="A name, an operator, or `subscript`")
    code: str | None = None
    evaluation: int | None = Field(default=None, description="Counted from 1, as in a loop")
    change: str | None = None
    sides: tuple[DiffSide, ...] = ()
    notes: tuple[str, ...] = ()


class Reduction(Record):
    """A short script that fails in the same way as the original."""

    script: Path
    lines: int = Field(description="Of code, without blank lines and comments")
    original_lines: int = Field(description="With the script's own modules")
    runs: int
    seconds: float
    summary: str
    outcome: str
    environment: str
    control: str | None
    confirmed: bool = Field(description="The finished text has been run in a new process")
    stopped_by: Stop | None = Field(description="What ended the search before it was done")
    files: tuple[str, ...] = Field(description="What it still needs beside it")
    notes: tuple[str, ...]
    text: str
    cells: tuple[Cell, ...] = Field(exclude=True, description="The runs of the original, as stored")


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
    arguments: tuple[str, ...] = Field(default=(), description="The options that choose its runs")
    newest: str | None = Field(
        default=None, description="The last release within its bounds that could be had"
    )
    unavailable: tuple[str, ...] = Field(
        default=(), description="Newer releases within its bounds, which could not be had"
    )
    stopped_by: Shortfall | None = Field(default=None, description="What cut the work short")
    untried: tuple[str, ...] = Field(
        default=(), description="Older releases that may be the reporter's, and were not reached"
    )
    threshold: Threshold | None = None
    diff: Diff | None = Field(default=None, description="Between a good and a bad environment")
    reduced: ShortScript | None = None

    @property
    def is_cut_short(self) -> bool:
        """Whether runs are missing that could change the answer, and another command would make."""
        return self.stopped_by in ("time", "interrupt")
