"""Whether two numbers are equal, and how two printed values or two arrays differ.

`are_close` is the test, and each caller gives the tolerance that suits what it compares. NumPy is
slow to import, so only the functions for arrays do that.
"""

import cmath
import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from paddle_matrix.config.header import Tolerance
from paddle_matrix.output.printed_values import Number, Value
from paddle_matrix.results.arrays import Array

# Two units in the last place. The tolerance is meant for float32 and finer.
_LEAST_RTOL = {"float16": 2e-3, "bfloat16": 1.6e-2}
_FLOAT_PREFIXES = ("float", "bfloat", "complex")
_WHOLE = ("int", "bool")


class NumberPair(NamedTuple):
    """Two numbers that differ, and the tolerance that holds for them."""

    position: int
    before: Number
    after: Number
    rtol: float
    atol: float


class LayoutChange(NamedTuple):
    """A difference between two values that is not one of their numbers."""

    gist: str  # what has changed
    step: tuple[object, object] | None = None  # from what, and to what

    @property
    def description(self) -> str:
        return "{} from {} to {}".format(self.gist, *self.step) if self.step else self.gist


def are_close(one: Any, other: Any, rtol: Any = 0, atol: Any = 0) -> Any:
    """Whether two numbers are equal, both NaN, or within the tolerance for the larger of them.

    Given arrays, it answers for each element.
    """
    gap = _size(one - other)
    is_allowed = (gap <= atol + rtol * _size(one)) | (gap <= atol + rtol * _size(other))
    are_nan = (one != one) & (other != other)
    return (one == other) | are_nan | (is_allowed & (gap < math.inf))


def _size(number: Any) -> Any:
    """`abs`, which can raise OverflowError for a complex number that is huge or has a NaN."""
    return math.hypot(number.real, number.imag) if isinstance(number, complex) else abs(number)


def rtol_for(tolerance: Tolerance, *dtypes: str | None) -> float:
    """The relative tolerance, or more if one of these dtypes cannot be that exact."""
    return max([tolerance.rtol, *(_LEAST_RTOL.get(dtype or "", 0) for dtype in dtypes)])


def layout_change(before: Value, after: Value) -> LayoutChange | None:
    """How the dtype, `stop_gradient` or the shape differs, as far as both sides show it."""
    if change := dtype_change(before.dtype, after.dtype):
        return change
    if before.stop_gradient and after.stop_gradient not in (None, before.stop_gradient):
        return LayoutChange("stop_gradient changed", (before.stop_gradient, after.stop_gradient))
    if before.shape is None or after.shape is None:
        is_same = before.lengths == after.lengths
        return None if is_same else LayoutChange("the lengths of the lists changed")
    change = shape_change(before.shape, after.shape)
    # A list such as [3, 1] may itself be a printed shape, so its own is called its length.
    if change and not (before.dtype or after.dtype) and len(before.shape) == len(after.shape) == 1:
        return LayoutChange("the length changed", (before.shape[0], after.shape[0]))
    return change


def dtype_change(before: str | None, after: str | None) -> LayoutChange | None:
    is_same = not (before and after) or before == after
    return None if is_same else LayoutChange("the dtype changed", (before, after))


def shape_change(before: tuple[int, ...], after: tuple[int, ...]) -> LayoutChange | None:
    """Before 2.5 a scalar had the shape [1], so that counts as []."""
    is_same = (before or (1,)) == (after or (1,))
    return None if is_same else LayoutChange("the shape changed", (list(before), list(after)))


def type_change(before: Value, after: Value) -> LayoutChange | None:
    """With no dtype printed, `[1 2]` against `[1. 2.]` shows it. Under `%g`, 3 may be a float."""
    pairs = list(corresponding(before, after))
    kinds = {(one.kind, other.kind) for one, other in pairs}
    are_equal = all(one.value == other.value for one, other in pairs)
    if before.dtype or after.dtype or not are_equal or len(kinds) != 1:
        return None
    old, new = kinds.pop()
    return LayoutChange("the type changed", (old, new)) if old != new else None


def describe_number_change(before: Value, after: Value, tolerance: Tolerance) -> str:
    """Say how the numbers differ, in two values that have `differing_numbers`."""
    count = len(list(corresponding(before, after)))
    moved = list(differing_numbers(before, after, tolerance))
    step = f"from {_written(moved[0].before)} to {_written(moved[0].after)}"
    if count == 1:
        return f"the value changed {step}"
    return f"{len(moved):,} of {count:,} values changed, the first {step}"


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
    rtol = rtol_for(tolerance, *dtypes)
    are_floats = any(dtype.startswith(_FLOAT_PREFIXES) for dtype in dtypes)
    for index, (one, other) in enumerate(corresponding(before, after)):
        if one.value == other.value or (cmath.isnan(one.value) and cmath.isnan(other.value)):
            continue
        is_exact = not are_floats and one.kind in _WHOLE and other.kind in _WHOLE
        allowed = (0, 0) if is_exact else (rtol, tolerance.atol + _rounding(one, other))
        if not are_close(one.value, other.value, *allowed):
            yield NumberPair(index, one, other, *allowed)


def _rounding(one: Number, other: Number) -> float:
    """How far apart printing alone can have put two numbers."""
    coarser = max(one, other, key=lambda number: number.step)
    if one.step != other.step:
        return coarser.step / 2 if coarser.may_be_rounded else 0
    # The least difference can tip the last digit.
    return coarser.step * 1.001 if coarser.may_be_rounded and coarser.decimals >= 3 else 0


def _written(number: Number) -> str:
    return str(number.value) if number.kind in _WHOLE else f"{number.value:.9g}"


def compare_arrays(
    before: Array, after: Array, tolerance: Tolerance
) -> tuple[str, float | None] | None:
    """How `after` differs, and the largest finite difference. Integers have to be equal."""
    import numpy as np

    if before.shape != after.shape:
        return f"the shape changed from {list(before.shape)} to {list(after.shape)}", None
    moved = differing_elements(before, after, tolerance)
    if not moved.any():
        return None
    gaps = _gaps_between(before, after)
    # A number that became NaN or infinite is the largest change of all.
    ranked = np.where(moved, np.nan_to_num(gaps, nan=np.inf, posinf=np.inf), -1)
    index = tuple(int(i) for i in np.unravel_index(ranked.argmax(), ranked.shape))
    largest = float(gaps[index]) if np.isfinite(gaps[index]) else None
    step = f"from {_written_element(before[index])} to {_written_element(after[index])}"
    amount = f" by {largest:.3g}," if largest is not None else ""
    if before.size == 1:
        return f"it moved{amount} {step}", largest
    count = f"{int(moved.sum()):,} of {moved.size:,} values moved"
    return f"{count}; the furthest, at {list(index)},{amount} {step}", largest


def differing_elements(before: Array, after: Array, tolerance: Tolerance) -> Array:
    """Which numbers of two arrays of one shape differ. `rtol` is a share of those `before`."""
    import numpy as np

    if before.dtype.kind in "biu" and after.dtype.kind in "biu":
        return np.asarray(before != after)
    with np.errstate(all="ignore"):
        return ~np.asarray(np.isclose(after, before, tolerance.rtol, tolerance.atol, True))


def largest_gap(before: Array, after: Array) -> float:
    """The largest finite difference between two arrays of one shape."""
    gaps = _gaps_between(before, after)
    return float(gaps[gaps < math.inf].max(initial=0))


def _gaps_between(before: Array, after: Array) -> Array:
    import numpy as np

    with np.errstate(all="ignore"):
        wide = np.result_type(before, after, np.float64)
        return np.asarray(np.abs(after.astype(wide) - before.astype(wide)))


def _written_element(value: Any) -> str:
    return f"{value:.7g}" if value.dtype.kind in "fc" else str(value)
