"""Whether two printed values differ by more than their form and their rounding."""

import cmath
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from paddle_matrix.config.header import Tolerance
from paddle_matrix.output.printed_values import Number, Value

# Two units in the last place. The tolerance is meant for float32 and finer.
LEAST_RTOL = {"float16": 2e-3, "bfloat16": 1.6e-2}
_FLOAT_PREFIXES = ("float", "bfloat", "complex")
_WHOLE = ("int", "bool")


class NumberPair(NamedTuple):
    """Two numbers that differ, and the tolerance that holds for them."""

    position: int
    before: Number
    after: Number
    rtol: float
    atol: float


def describe_layout_change(before: Value, after: Value) -> str | None:
    """Say how the dtype, `stop_gradient` or the shape differs, as far as both sides show it."""
    if before.dtype and after.dtype and before.dtype != after.dtype:
        return f"the dtype changed from {before.dtype} to {after.dtype}"
    if before.stop_gradient and after.stop_gradient not in (None, before.stop_gradient):
        return f"stop_gradient changed from {before.stop_gradient} to {after.stop_gradient}"
    if before.shape is not None and after.shape is not None:
        if not is_same_shape(before.shape, after.shape):
            # A list such as [3, 1] may itself be a printed shape, so its own is called its length.
            if not (before.dtype or after.dtype) and len(before.shape) == len(after.shape) == 1:
                return f"the length changed from {before.shape[0]} to {after.shape[0]}"
            return f"the shape changed from {list(before.shape)} to {list(after.shape)}"
    elif before.lengths != after.lengths:
        return "the lengths of the lists changed"
    return None


def is_same_shape(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Whether they are equal. Before 2.5 a scalar had the shape [1], so that counts as []."""
    return (one or (1,)) == (other or (1,))


def describe_number_change(before: Value, after: Value, tolerance: Tolerance) -> str | None:
    """Say how the numbers differ in two values of the same layout."""
    pairs = list(corresponding(before, after))
    moved = [pairs[each.position] for each in differing_numbers(before, after, tolerance)]
    if moved:
        step = "from {} to {}".format(*map(_written, moved[0]))
        if len(pairs) == 1:
            return f"the value changed {step}"
        return f"{len(moved):,} of {len(pairs):,} values changed, the first {step}"
    # With no dtype printed, `[1 2]` against `[1. 2.]` shows it. Under `%g`, 3 may be a float too.
    kinds = {(one.kind, other.kind) for one, other in pairs}
    are_equal = all(one.value == other.value for one, other in pairs)
    if are_equal and len(kinds) == 1 and not (before.dtype or after.dtype):
        old, new = kinds.pop()
        return f"the type changed from {old} to {new}" if old != new else None
    return None


def corresponding(before: Value, after: Value) -> Iterable[tuple[Number, Number]]:
    """The numbers that both show. If they are shortened differently, those are the two ends."""
    ours, theirs = before.numbers or (), after.numbers or ()
    if before.gaps == after.gaps:
        return zip(ours, theirs, strict=False)
    shortened = [value for value in (before, after) if value.gaps]
    head = min(value.gaps[0] for value in shortened)
    tail = min(len(value.numbers or ()) - value.gaps[-1] for value in shortened)
    starts = zip(ours[:head], theirs, strict=False)
    return [*starts, *zip(ours[::-1][:tail], reversed(theirs), strict=False)]


def differing_numbers(before: Value, after: Value, tolerance: Tolerance) -> Iterator[NumberPair]:
    """Yield those of the `corresponding` numbers that differ by more than is allowed."""
    dtypes = [dtype for dtype in (before.dtype, after.dtype) if dtype]
    rtol = max([tolerance.rtol, *(LEAST_RTOL.get(dtype, 0) for dtype in dtypes)])
    are_floats = any(dtype.startswith(_FLOAT_PREFIXES) for dtype in dtypes)
    for index, (one, other) in enumerate(corresponding(before, after)):
        if one.value == other.value or (cmath.isnan(one.value) and cmath.isnan(other.value)):
            continue
        if not are_floats and one.kind in _WHOLE and other.kind in _WHOLE:
            yield NumberPair(index, one, other, 0, 0)
            continue
        atol, gap = tolerance.atol + _rounding(one, other), abs(one.value - other.value)
        if not math.isfinite(gap) or gap > atol + rtol * max(abs(one.value), abs(other.value)):
            yield NumberPair(index, one, other, rtol, atol)


def _rounding(one: Number, other: Number) -> float:
    """How far apart printing alone can have put two numbers.

    A short number such as 2.5 or 0.25 is taken as exact, since trailing zeros are often dropped.
    """
    coarser = max(one, other, key=lambda number: number.step)
    if one.step != other.step:
        return coarser.step / 2 if coarser.digits >= 3 and coarser.decimals >= 2 else 0
    # The least difference can tip the last digit.
    return coarser.step * 1.001 if coarser.digits >= 3 and coarser.decimals >= 3 else 0


def _written(number: Number) -> str:
    return str(number.value) if number.kind in ("int", "bool") else f"{number.value:.9g}"
