"""What the runs of a cell printed on standard output. It is stored beside the log, a run a line."""

from functools import cached_property

from pydantic import NonNegativeInt

from paddle_matrix.results.model import Record
from paddle_matrix.storage import digest

MAX_RUNS = 8  # of a cell, whose printouts are kept


class Origin(Record):
    """The statement that printed something. Native code and other programs have no file."""

    file: str | None = None
    line: int | None = None
    code: str = ""
    callers: tuple[int, ...] = ()  # the user's lines through which it was reached
    reads_clock: bool = False  # something in it depends on the time
    is_cut: bool = False  # it printed more than was kept

    @cached_property
    def key(self) -> tuple[object, ...]:
        """What stands for it in every run."""
        return self.file, self.line, self.callers


class Printout(Record):
    """The standard output of one run, and a hash of each array of its `OUTPUTS`."""

    origins: tuple[Origin, ...] = ()
    pieces: tuple[tuple[NonNegativeInt, str], ...] = ()  # each after the index of its origin
    outputs: dict[str, str] = {}

    @cached_property
    def text(self) -> str:
        return "".join(text for _, text in self.pieces)

    @cached_property
    def digest(self) -> str:
        return digest(self.pieces, [origin.key for origin in self.origins], self.outputs)

    def __hash__(self) -> int:
        return hash(self.digest)
