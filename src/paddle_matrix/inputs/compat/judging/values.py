"""Compares what two of our own loads have got: a checkpoint's entries, or a model's outputs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field

from paddle_matrix.config.header import Tolerance
from paddle_matrix.inputs.compat.inside.loaders import ANSWER
from paddle_matrix.inputs.compat.running.models import answer_in
from paddle_matrix.output.closeness import compare_arrays, dtype_change, rtol_for, shape_change
from paddle_matrix.results.arrays import Array, load_npz
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.folder import ARRAYS, ResultFolder
from paddle_matrix.results.record import Record
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import LoadAnswer

# Rounding adds up over a model's layers, and releases order their sums differently.
_RTOL = 1e-4


class Answer(NamedTuple):
    """The fields of a `Pair` that a comparison decides."""

    answer: LoadAnswer
    detail: str = ""
    output: str | None = None
    largest: float | None = None


class Value(Record):
    """An output of a model, or an entry of a checkpoint."""

    dtype: str | None = None
    shape: tuple[int, ...] = ()
    is_random: bool = False  # a second call gave other numbers
    hash: str = ""
    text: str = ""


class Got(Record):
    """What `inside.loaders` prints."""

    outputs: tuple[Value, ...] = ()
    entries: dict[str, Value] = Field(default_factory=dict)
    seconds: float | None = None


class Loaded(NamedTuple):
    got: Got
    arrays: Sequence[Array]  # for each output

    @classmethod
    def of(cls, cell: Cell, folder: ResultFolder) -> Self | None:
        """None if any of it was not kept."""
        texts = (answer_in(printout, ANSWER) for printout in folder.read_printouts(cell))
        if not (text := next(texts, "")):
            return None
        got, path = Got.model_validate_json(text), folder.cell_file(cell, ARRAYS)
        arrays = list(((path and load_npz(path)) or {}).values())
        return cls(got, arrays) if len(arrays) == len(got.outputs) else None

    def as_random_as(self, others: Iterable["Loaded | None"]) -> "Loaded":
        """The same, in which an output is random if it is so in any of the `others`."""
        seen = (enumerate(each.got.outputs) for each in (self, *others) if each)
        random = {number for own in seen for number, value in own if value.is_random}
        outputs = (v.revised(is_random=n in random) for n, v in enumerate(self.got.outputs))
        return self._replace(got=self.got.revised(outputs=tuple(outputs)))

    def has_numbers(self, besides_zero: bool) -> bool:
        """Whether a change in the model could show in its outputs."""
        finite = (array[np.isfinite(array)] for array in self.arrays)
        return any(each.any() if besides_zero else each.size for each in finite)


def compare_entries(before: Mapping[str, Value], after: Mapping[str, Value]) -> Answer:
    """Loading a checkpoint computes nothing, so its numbers have to be the very same."""
    changes = {key: text for key in {**before, **after} if (text := _change(key, before, after))}
    for key, text in changes.items():
        count = f"{len(changes):,} of {len(before):,} entries differ"
        return Answer("differs", f"{count}. The first is `{one_line(key, 80)}`: {text}", key)
    return Answer("same")


def _change(key: str, before: Mapping[str, Value], after: Mapping[str, Value]) -> str | None:
    if key not in before or key not in after:
        return "it is gone" if key in before else "it is new"
    one, other = before[key], after[key]
    if layout := dtype_change(one.dtype, other.dtype) or shape_change(one.shape, other.shape):
        return layout.description
    return None if one.hash == other.hash else f"{other.text}, in place of {one.text}"


def compare_outputs(
    before: Loaded, after: Loaded, names: Sequence[str], tolerance: Tolerance | None
) -> Answer:
    """The output that differs most, if any does."""
    counts = len(before.arrays), len(after.arrays)
    if counts[0] != counts[1]:
        return Answer("differs", "The number of outputs changed from {} to {}".format(*counts))
    labels = [
        f"output {number}" + (f" (`{one_line(names[number], 60)}`)" if names[number:] else "")
        for number in range(counts[0])
    ]
    if found := list(_differences(before, after, labels, tolerance)):
        return max(found, key=lambda each: np.inf if each.largest is None else each.largest)
    for label, value in zip(labels, before.got.outputs, strict=True):
        if value.is_random:
            return Answer(
                "not-run",
                f"It loads, but {label} has other numbers at each call, so it cannot be compared. "
                "If that is dropout, call `eval()` before you export.",
            )
    return Answer("same")


def _differences(
    before: Loaded, after: Loaded, labels: Sequence[str], tolerance: Tolerance | None
) -> Iterator[Answer]:
    values = zip(before.got.outputs, after.got.outputs, before.arrays, after.arrays, strict=True)
    for label, (one, other, ours, theirs) in zip(labels, values, strict=True):
        if one.is_random:
            continue
        if layout := dtype_change(one.dtype, other.dtype) or shape_change(one.shape, other.shape):
            yield Answer("differs", f"In {label}, {layout.description}", label)
            continue
        allowed = tolerance or _tolerance_for(ours, one.dtype)
        if moved := compare_arrays(ours, theirs.reshape(ours.shape), allowed):
            is_whole = ours.size == np.prod(one.shape)
            where = (
                label if is_whole else f"the least, greatest and mean of each stretch of {label}"
            )
            yield Answer("differs", f"In {where}, {moved[0]}", label, moved[1])


def _tolerance_for(array: Array, dtype: str | None) -> Tolerance:
    """A number near zero is as inexact as the output's others, whatever their scale is.

    The lower quartile stands for those, so that a mask of huge numbers hides no difference.
    """
    rtol = rtol_for(Tolerance(rtol=_RTOL), dtype)
    sizes = np.abs(array[np.isfinite(array) & (array != 0)]).astype(np.float64)
    if not sizes.size:
        return Tolerance(rtol=rtol)
    least = min(Tolerance().atol, rtol * sizes.max())
    return Tolerance(rtol=rtol, atol=max(least, rtol * float(np.quantile(sizes, 0.25))))
