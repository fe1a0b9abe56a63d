"""Compares the arrays of files, of `OUTPUTS` and behind `...`, for which a line only stands."""

import math
from typing import NamedTuple

import numpy as np

from paddle_matrix.config.header import Tolerance
from paddle_matrix.guest.values import sampling_step
from paddle_matrix.output.closeness import (
    compare_arrays,
    differing_elements,
    layout_change,
    rtol_for,
)
from paddle_matrix.output.mismatches import Mismatch, Numbers, Spot
from paddle_matrix.output.printed_values import Value
from paddle_matrix.results.arrays import Array, ArrayStore


class StoredArray(NamedTuple):
    """An array's layout, and its numbers in a row or else evenly spaced samples of them."""

    checksum: str
    layout: Value
    numbers: Array | None

    @classmethod
    def read(cls, line: str, store: ArrayStore) -> "StoredArray":
        checksum, *described = line.split() or [""]
        numbers = store.load(checksum)
        if described and all(size.isdecimal() and len(size) < 20 for size in described[1:]):
            layout = Value(shape=tuple(map(int, described[1:])), dtype=described[0])
        else:
            layout = Value(shape=None if numbers is None else numbers.shape)
        return cls(checksum, layout, None if numbers is None else numbers.reshape(-1))

    def thinned_to(self, count: int) -> Array | None:
        """Its numbers, sampled as another's were, of which `count` are kept."""
        if self.numbers is None or self.numbers.size < count:
            return None
        if self.numbers.size == count:
            return self.numbers
        return self.numbers[:: sampling_step(self.numbers.size)]


def array_mismatch(
    before: Spot, after: Spot, stores: tuple[ArrayStore, ArrayStore], tolerance: Tolerance
) -> Mismatch | None:
    one, other = map(StoredArray.read, (before.line.raw, after.line.raw), stores)
    if layout := layout_change(one.layout, other.layout):
        return Mismatch("layout", before, after, layout.description, layout=layout)
    if one.checksum == other.checksum:
        return None
    count = min(0 if each.numbers is None else each.numbers.size for each in (one, other))
    ours, theirs = one.thinned_to(count), other.thinned_to(count)
    if ours is None or theirs is None or ours.size != theirs.size:
        return Mismatch("unknown", before, after, "it differs, and its numbers are not stored")
    rtol = rtol_for(tolerance, one.layout.dtype)
    tolerance = Tolerance(rtol=rtol, atol=tolerance.atol)
    is_whole = count == math.prod(one.layout.shape or ())
    shape = (one.layout.shape or ()) if is_whole else (count,)
    change = compare_arrays(ours.reshape(shape), theirs.reshape(shape), tolerance)
    if change is None:
        too_large = "it differs somewhere, and is too large to have been kept whole"
        return None if is_whole else Mismatch("unknown", before, after, too_large)
    positions = np.flatnonzero(differing_elements(ours, theirs, tolerance))
    is_exact = ours.dtype.kind in "biu"
    constants = (0, 0, 1) if is_exact else (rtol, tolerance.atol, 0)
    allowed = (np.broadcast_to(np.float32(each), positions.shape) for each in constants)
    numbers = Numbers(positions, ours[positions], theirs[positions], *allowed)
    description = change[0] if is_whole else f"among {count} samples, {change[0]}"
    return Mismatch("numbers", before, after, description, numbers, count)
