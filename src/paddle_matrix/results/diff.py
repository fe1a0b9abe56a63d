"""What `diff` answers."""

from typing import Literal

from pydantic import Field

from paddle_matrix.results.record import Record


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
    call: str | None = Field(default=None, description="A name, an operator, or `subscript`")
    code: str | None = None
    evaluation: int | None = Field(default=None, description="Counted from 1, as in a loop")
    change: str | None = None
    sides: tuple[DiffSide, ...] = ()
    notes: tuple[str, ...] = ()
