"""What `reduce` gives back."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from paddle_matrix.results.model import Cell
from paddle_matrix.results.record import Record

DEFAULT_BUDGET = 600.0  # seconds, for `reduce`

Stop = Literal["budget", "interrupt", "environment"]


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
