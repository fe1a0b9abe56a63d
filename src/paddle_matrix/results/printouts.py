"""What the runs of a cell printed on standard output. It is stored beside the log, a run a line."""

from functools import cached_property
from typing import Self

from pydantic import Field, NonNegativeInt, model_validator

from paddle_matrix.config.fields import FrozenMap, Table
from paddle_matrix.results.record import Record
from paddle_matrix.storage import digest

MAX_RUNS = 8  # of a cell, whose printouts are kept


class Origin(Record):
    """The statement that printed something. Native code and other programs have no file."""

    file: str | None = None
    line: int | None = None
    code: str = ""
    callers: tuple[int, ...] = ()  # the user's lines through which it was reached
    reads_clock: bool = False  # something in it depends on the time
    is_uninitialised: bool = False  # it may show what an array's memory happened to hold
    is_cut: bool = False  # it printed more than was kept

    @cached_property
    def key(self) -> tuple[object, ...]:
        """What stands for it in every run."""
        return self.file, self.line, self.callers


class Printout(Record):
    """The standard output of one run, and a hash of each array of its `OUTPUTS`."""

    origins: tuple[Origin, ...] = ()
    pieces: tuple[tuple[NonNegativeInt, str], ...] = ()  # each after the index of its origin
    outputs: Table[str] = Field(default_factory=FrozenMap)

    @model_validator(mode="after")
    def _has_each_origin(self) -> Self:
        if any(index >= len(self.origins) for index, _ in self.pieces):
            raise ValueError("a piece has no origin")
        return self

    @cached_property
    def text(self) -> str:
        return "".join(text for _, text in self.pieces)

    @cached_property
    def digest(self) -> str:
        return digest(self.pieces, [origin.key for origin in self.origins], dict(self.outputs))

    @property
    def is_empty(self) -> bool:
        return not (self.pieces or self.outputs)

    def __hash__(self) -> int:
        return hash(self.digest)


NOTHING_PRINTED = Printout()
