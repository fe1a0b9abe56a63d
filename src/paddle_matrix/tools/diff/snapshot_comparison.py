"""Whether two recorded values differ by more than rounding, and how."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_matrix.config.header import Tolerance
from paddle_matrix.output.closeness import compare_arrays, dtype_change, rtol_for, shape_change
from paddle_matrix.tools.diff.traces import Snapshot

Parts = Sequence[Snapshot]  # of one value


@dataclass(frozen=True)
class ValueChange:
    """How one part of a value differs."""

    before: Snapshot | None
    after: Snapshot | None
    description: str
    is_of_layout: bool = False  # the dtype, the shape or the number of parts, and not the numbers

    @property
    def name(self) -> str:
        return next(part.name for part in (self.before, self.after) if part)


def changes(before: Parts, after: Parts, tolerance: Tolerance) -> Iterator[ValueChange]:
    """Yield the parts that differ. A value of which nothing was recorded equals any other."""
    if not (before and after):
        return
    names = [[part.name for part in value if not part.optional] for value in (before, after)]
    if all(names) and names[0] != names[1]:
        forms = (_describe_parts(each) for each in names)
        yield ValueChange(before[0], after[0], "it changed from {} to {}".format(*forms), True)
        return
    for ours, theirs in paired(before, after):
        if layout := _layout_change(ours, theirs):
            yield ValueChange(ours, theirs, layout, is_of_layout=True)
        elif numbers := _number_change(ours, theirs, tolerance):
            yield ValueChange(ours, theirs, numbers)


def paired(before: Parts, after: Parts) -> Iterator[tuple[Snapshot, Snapshot]]:
    """The parts of equal name. Where a name repeats, they are paired in their order."""
    waiting: dict[str, list[Snapshot]] = {}
    for part in reversed(after):
        waiting.setdefault(part.name, []).append(part)
    return ((part, waiting[part.name].pop()) for part in before if waiting.get(part.name))


def are_identical(before: Parts, after: Parts) -> bool:
    """Whether the parts that both have are equal in every bit."""
    return all(ours.checksum == theirs.checksum for ours, theirs in paired(before, after))


def _describe_parts(names: Sequence[str]) -> str:
    return "a single value" if names == [""] else f"a sequence of {len(names)}"


def _layout_change(before: Snapshot, after: Snapshot) -> str | None:
    if (before.kind == "none") != (after.kind == "none"):
        return "it is None in only one environment"
    if before.shape is None or after.shape is None:
        return None
    change = shape_change(before.shape, after.shape) or dtype_change(before.dtype, after.dtype)
    return change.description if change else None


def _number_change(before: Snapshot, after: Snapshot, tolerance: Tolerance) -> str | None:
    if None in (before.checksum, after.checksum) or before.checksum == after.checksum:
        return None
    rtol = rtol_for(tolerance, before.dtype, after.dtype)
    size, is_whole = math.prod(before.shape or ()), bool(before.whole and after.whole)
    ours, theirs = before.numbers(is_whole), after.numbers(is_whole)
    if ours is not None and theirs is not None and ours.size == theirs.size:
        if ours.size == size:
            ours, theirs = (numbers.reshape(before.shape or ()) for numbers in (ours, theirs))
        atol = tolerance.atol + rtol * min(_typical_size(ours), _typical_size(theirs))
        found = compare_arrays(ours, theirs, Tolerance(rtol=rtol, atol=atol))
        if ours.size == size:
            return found[0] if found else None
        if found:
            return f"among {ours.size} evenly spread samples, {found[0]}"
    totals, atol = (before.magnitude, after.magnitude), tolerance.atol * size
    if not math.isclose(*totals, rel_tol=2 * rtol, abs_tol=atol):
        return "the sum of its absolute values moved from {:.7g} to {:.7g}".format(*totals)
    return None


def _typical_size(numbers: NDArray[Any]) -> float:
    """The lower quartile of the absolute values, which a mask of huge numbers leaves alone.

    A number near zero often comes from larger ones that cancel, and has their rounding error.
    """
    sizes = np.abs(numbers[np.isfinite(numbers)].astype(np.result_type(numbers, np.float64)))
    return float(np.quantile(sizes, 0.25, method="lower")) if sizes.size else 0
