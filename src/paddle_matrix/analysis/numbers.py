"""Compares the arrays of `OUTPUTS` between cells: where they change, and by how much."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_matrix.axes import DEVICE, FIXED_AXES, Axis, Column, ColumnLabels
from paddle_matrix.config.header import Tolerance
from paddle_matrix.results.model import Cell, Drift
from paddle_matrix.text import one_line

Array = NDArray[Any]
Load = Callable[[Cell], dict[str, Array] | None]


def find_drifts(
    cells: Sequence[Cell], load: Load, tolerance: Tolerance, labels: ColumnLabels
) -> Iterator[Drift]:
    """The outputs that move between cells, which are in the order of `labels`.

    A cell is compared with one of its own release that differs in one axis, if there is any. The
    others are compared along the releases, with the value at which each output last moved, so that
    a slow creep shows too. Two cells are loaded at a time.
    """
    baselines: dict[str, dict[str, tuple[Cell, Array]]] = {}
    for cell, reference in _with_references(cells, labels):
        if reference:
            baseline = {name: (reference, array) for name, array in (load(reference) or {}).items()}
        else:
            baseline = baselines.setdefault(cell.column.hardware, {})
        if (arrays := load(cell)) is None:
            continue
        yield from _added_or_removed(baseline, cell, arrays, labels)
        for name in baseline.keys() - arrays.keys():
            del baseline[name]
        for name, array in arrays.items():
            earlier, before = baseline.setdefault(name, (cell, array))
            if difference := compare(before, array, tolerance):
                change, largest = difference
                yield Drift(
                    output=one_line(name),
                    before=labels.name(earlier.column),
                    after=labels.name(cell.column),
                    change=change,
                    largest=largest,
                )
            # A drift names the last cell that still had the old value.
            baseline[name] = (cell, array if difference else before)


def _with_references(
    cells: Sequence[Cell], labels: ColumnLabels
) -> Iterator[tuple[Cell, Cell | None]]:
    """Pair each cell with the one of its release that it is compared with, or with None.

    That is its CPU cell, or else the last before it that differs in one other axis.
    """
    latest: dict[tuple[Axis, object], Cell] = {}
    for cell in cells:
        keys = [
            (axis, _other_values(axis, cell.column, labels)) for axis in (DEVICE, *labels.varying)
        ]
        yield cell, next((latest[key] for key in keys if key in latest), None)
        # Along the device, only a CPU cell serves as a reference.
        latest |= dict.fromkeys(keys if cell.device == "cpu" else keys[1:], cell)


def _other_values(axis: Axis, column: Column, labels: ColumnLabels) -> tuple[str, ...]:
    others = (other for other in (*FIXED_AXES, *labels.varying) if other.name not in axis.parts)
    return tuple(column.value(other) for other in others)


def _added_or_removed(
    baseline: dict[str, tuple[Cell, Array]],
    cell: Cell,
    arrays: dict[str, Array],
    labels: ColumnLabels,
) -> Iterator[Drift]:
    """Outputs that only one side has."""
    if not baseline:
        return
    before, after = (labels.name(c.column) for c in (next(iter(baseline.values()))[0], cell))
    for name in sorted(baseline.keys() ^ arrays.keys()):
        change = "it is gone" if name in baseline else "it is new"
        yield Drift(output=one_line(name), before=before, after=after, change=change)


def distances(
    cells: Sequence[Cell], load: Load, names: set[str], labels: ColumnLabels
) -> dict[str, dict[str, float]]:
    """For each named output, how far each column lies from the first that has it."""
    first: dict[str, Array] = {}
    found: dict[str, dict[str, float]] = {}
    for cell in cells:
        for name, array in (load(cell) or {}).items():
            if one_line(name) in names and first.setdefault(name, array).shape == array.shape:
                gap = _gaps(first[name], array)
                largest = float(gap[np.isfinite(gap)].max(initial=0))
                found.setdefault(one_line(name), {})[labels.name(cell.column)] = largest
    return found


def compare(before: Array, after: Array, tolerance: Tolerance) -> tuple[str, float | None] | None:
    """How `after` differs, and the largest finite difference. Integers have to be equal."""
    if before.shape != after.shape:
        return f"the shape changed from {list(before.shape)} to {list(after.shape)}", None
    with np.errstate(all="ignore"):
        if before.dtype.kind in "biu" and after.dtype.kind in "biu":
            moved = np.asarray(before != after)
        else:
            moved = ~np.asarray(np.isclose(after, before, tolerance.rtol, tolerance.atol, True))
    if not moved.any():
        return None
    gaps = _gaps(before, after)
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


def _gaps(before: Array, after: Array) -> Array:
    with np.errstate(all="ignore"):
        wide = np.result_type(before, after, np.float64)
        return np.asarray(np.abs(after.astype(wide) - before.astype(wide)))


def _number(value: Any) -> str:
    return f"{value:.7g}" if value.dtype.kind in "fc" else str(value)
