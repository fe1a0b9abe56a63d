"""The values that a script's expressions had in one run, as the guest's tracer wrote them down."""

import base64
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, TypeAdapter, ValidationError

from paddle_matrix.guest.tracer import Address
from paddle_matrix.results.record import Record

# Why the tracer did not record some values.
TraceGap = Literal["static", "compiled", "threads", "loops", "length", "unreadable"]


class Snapshot(Record):
    """One array or number. A value that holds several, such as a tuple, has one for each."""

    kind: Literal["tensor", "array", "number", "sequence", "none", "layer", "variable"]
    name: str = ""  # within the value, such as `[0]` or `weight`
    optional: bool = False  # a release may well lack it, as it may an entry of a dict
    dtype: str | None = None
    shape: tuple[NonNegativeInt, ...] | None = None
    checksum: int | None = None
    magnitude: float = 0  # the sum of the absolute values that are finite
    # Base64 of numbers of the type `encoding`: some that are evenly spread, and if asked for, all.
    encoding: str = Field(default="<f8", pattern=r"^[<|](b1|[iu][1248]|f(2|4|8|16)|c(8|16|32))$")
    samples: str | None = None
    whole: str | None = None

    def numbers(self, whole: bool) -> NDArray[Any] | None:
        """The samples or all its numbers, in one row. None if they were not recorded."""
        text = self.whole if whole else self.samples
        with suppress(ValueError):
            return None if text is None else np.frombuffer(base64.b64decode(text), self.encoding)
        return None


class TracedStep(Record):
    """One evaluation of one expression."""

    file: str
    number: int
    evaluation: int
    line: int
    call: str
    inputs: tuple[Snapshot, ...]
    values: tuple[Snapshot, ...]
    inside: tuple[Snapshot, ...]  # if it calls a Layer of Paddle's, what each sublayer gave

    @property
    def address(self) -> Address:
        return self.file, self.number, self.evaluation


class _GapNotice(Record):
    gap: TraceGap


@dataclass(frozen=True)
class Trace:
    steps: dict[Address, TracedStep]  # in the order in which they ended
    gaps: frozenset[TraceGap]  # the kinds of thing that happened and were not recorded

    @classmethod
    def parse(cls, data: bytes) -> Self:
        """Read lines of JSON. The script can write among them, so others are left out."""
        adapter, records = TypeAdapter[TracedStep | _GapNotice](TracedStep | _GapNotice), []
        for line in data.splitlines():
            with suppress(ValidationError):
                records.append(adapter.validate_json(line))
        return cls(
            {record.address: record for record in records if isinstance(record, TracedStep)},
            frozenset(record.gap for record in records if isinstance(record, _GapNotice)),
        )
