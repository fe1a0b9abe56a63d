"""Whether two arrays differ by more than the tolerance, and how."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_matrix.config.header import Tolerance

Array = NDArray[Any]


def compare(before: Array, after: Array, tolerance: Tolerance) -> tuple[str, float | None] | None:
    """How `after` differs, and the largest finite difference. Integers have to be equal."""
    if before.shape != after.shape:
        return f"the shape changed from {list(before.shape)} to {list(after.shape)}", None
    moved = differing(before, after, tolerance)
    if not moved.any():
        return None
    gaps = gaps_between(before, after)
    # A number that became NaN or infinite is the largest change of all.
    ranked = np.where(moved, np.nan_to_num(gaps, nan=np.inf, posinf=np.inf), -1)
    index = tuple(int(i) for i in np.unravel_index(ranked.argmax(), ranked.shape))
    largest = float(gaps[index]) if np.isfinite(gaps[index]) else None
    step = f"from {_number(before[index])} to {_number(after[index])}"
    amount = f" by {largest:.3g}," if largest is not None else ""
    if before.size == 1:
        return f"it moved{amount} {step}", largest
    count = f"{int(moved.sum()):,} of {moved.size:,} values moved"
    return f"{count}; the furthest, at {list(index)},{amount} {step}", largest


def differing(before: Array, after: Array, tolerance: Tolerance) -> Array:
    """Which numbers of two arrays of one shape differ."""
    if before.dtype.kind in "biu" and after.dtype.kind in "biu":
        return np.asarray(before != after)
    with np.errstate(all="ignore"):
        return ~np.asarray(np.isclose(after, before, tolerance.rtol, tolerance.atol, True))


def gaps_between(before: Array, after: Array) -> Array:
    with np.errstate(all="ignore"):
        wide = np.result_type(before, after, np.float64)
        return np.asarray(np.abs(after.astype(wide) - before.astype(wide)))


def _number(value: Any) -> str:
    return f"{value:.7g}" if value.dtype.kind in "fc" else str(value)
