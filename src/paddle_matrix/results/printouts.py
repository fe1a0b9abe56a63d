"""All that the runs of a cell produced. It is stored beside the log, a run a line."""

from functools import cached_property
from typing import Literal, NamedTuple, Self

from pydantic import Field, NonNegativeInt, model_validator

from paddle_matrix.config.fields import FrozenMap, Table
from paddle_matrix.results.record import Record
from paddle_matrix.scripts.notebook_cells import InCell
from paddle_matrix.storage import digest

MAX_RUNS = 8  # of a cell, whose printouts are kept. Its experiments come on top of these

Stream = Literal[
    "stdout",
    "stderr",
    "log",  # the messages that were sent to `logging`
    "log-handler",  # what its handlers made of them on the two streams
    "warning",
    "shortened",  # the whole of each array that was printed with `...`
    "outputs",
    "file",
    "tensor-file",  # tensors without names, as in an exported model
    "binary-file",  # a picture, or of an unknown format, so that only a hash is kept
    "other-file",  # likewise, of a plot, an exported program or a cache
    "unread",  # a file or `OUTPUTS` that could not be read
]


class Origin(Record):
    """Where a piece of output comes from."""

    stream: Stream = "stdout"
    # The statement that wrote it. Native code, other programs and files have none.
    file: str | None = None
    line: int | None = None
    code: str = ""
    cell: InCell | None = None
    callers: tuple[int, ...] = ()  # the user's lines through which it was reached
    path: str = ""  # of a file that the script wrote
    key: str = ""  # within that file, or within `OUTPUTS`; of a statement, the worker that ran it
    holds_arrays: bool = False  # each line is an array's checksum, dtype and shape
    is_cut: bool = False  # it wrote more than was kept
    rest: str | None = None  # a hash of what was not kept

    @cached_property
    def identity(self) -> tuple[object, ...]:
        """What stands for it in every run."""
        statement = self.file, self.line, self.callers
        others = self.stream, self.path, self.key, self.holds_arrays
        return statement if self.stream == "stdout" and not self.key else (*statement, *others)


class Experiment(NamedTuple):
    """A further run with the first run's seed, which shows what the output depends on.

    `moved` has another clock, process id and so on. In `reseeded`, Paddle draws other numbers.
    """

    kind: Literal["moved", "reseeded"]
    number: int = 0


class Printout(Record):
    """What one run printed, logged, wrote and left in `OUTPUTS`."""

    origins: tuple[Origin, ...] = ()
    pieces: tuple[tuple[NonNegativeInt, str], ...] = ()  # each after the index of its origin
    process: int | None = None  # its id. Only paddle-matrix 0.2.0 stored none
    seconds: float = 0  # that the script itself took
    read_clock: bool = False  # the program asked for the time. Known only of a `moved` run
    experiment: Experiment | None = None
    has_failed: bool = False  # the experiment did not end as the first run did
    outputs: Table[str] = Field(default_factory=FrozenMap)  # of 0.2.0: see `migrate_printout`

    @model_validator(mode="after")
    def _has_each_origin(self) -> Self:
        if any(index >= len(self.origins) for index, _ in self.pieces):
            raise ValueError("a piece has no origin")
        return self

    @cached_property
    def digest(self) -> str:
        identities = [(*o.identity, o.rest) if o.rest else o.identity for o in self.origins]
        return digest(self.pieces, identities, dict(self.outputs))

    @property
    def is_empty(self) -> bool:
        return not self.origins

    def of(self, experiment: Experiment, has_failed: bool) -> Self:
        """The same, marked as what an experiment gave."""
        return self.revised(experiment=experiment, has_failed=has_failed)

    def __hash__(self) -> int:
        return hash(self.digest)


NOTHING_PRINTED = Printout(process=0)
