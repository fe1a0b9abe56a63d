"""Compares the arrays of `OUTPUTS` between cells: where they change, and by how much."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from paddle_matrix.axes import DEVICE, FIXED_AXES, Axis, Column, ColumnLabels
from paddle_matrix.config.header import Tolerance
from paddle_matrix.output.closeness import compare_arrays, largest_gap
from paddle_matrix.results.arrays import Array, load_npz
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.comparability import obstacle_to_comparison
from paddle_matrix.results.finding import Drift
from paddle_matrix.results.folder import ARRAYS, ResultFolder
from paddle_matrix.text import listed, one_line
from paddle_matrix.verdicts.case import Assessment
from paddle_matrix.vocabulary import Outcome

_MAX_DRIFTS = 200

Load = Callable[[Cell], dict[str, Array] | None]


def with_drifts(
    found: Assessment, cells: Sequence[Cell], folder: ResultFolder, tolerance: Tolerance
) -> Assessment:
    """`found` with the outputs that move. Its verdict stays as it is."""
    finished = (Outcome.PASS, Outcome.WRONG_RESULT)
    measured = [c for c in cells if c.outputs and not c.stale and c.outcome in finished]
    if len({cell.outputs for cell in measured}) < 2:
        return found
    if condition := obstacle_to_comparison(measured):
        return found.noting(
            f"OUTPUTS are not compared, because the runs did not all have the same {condition}."
        )
    unreadable: dict[str, None] = {}
    labels = ColumnLabels(cell.column for cell in cells)
    measured.sort(key=lambda cell: labels.order(cell.column))

    def load(cell: Cell) -> dict[str, Array] | None:
        path = folder.cell_file(cell, ARRAYS)
        arrays = load_npz(path) if path else None
        if arrays is None:
            unreadable[labels.name(cell.column)] = None
        return arrays

    drifts = tuple(islice(find_drifts(measured, load, tolerance, labels), _MAX_DRIFTS))
    if moved := {drift.output for drift in drifts}:
        others = (
            d for d in found.finding.differences if d.stream != "outputs" or d.key not in moved
        )
        distances = _distances(measured, load, moved, labels)
        found = found.revised(drifts=drifts, distances=distances, differences=tuple(others))
    if unreadable and any(cell.log for cell in measured):  # results may travel without files
        return found.noting(f"The stored OUTPUTS of {listed(unreadable)} are missing or damaged.")
    return found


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
            if difference := compare_arrays(before, array, tolerance):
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
        keys = [(a, _other_values(a, cell.column, labels)) for a in (DEVICE, *labels.varying)]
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


def _distances(
    cells: Sequence[Cell], load: Load, names: set[str], labels: ColumnLabels
) -> dict[str, dict[str, float]]:
    """For each named output, how far each column lies from the first that has it."""
    first: dict[str, Array] = {}
    found: dict[str, dict[str, float]] = {}
    for cell in cells:
        for name, array in (load(cell) or {}).items():
            if one_line(name) in names and first.setdefault(name, array).shape == array.shape:
                largest = largest_gap(first[name], array)
                found.setdefault(one_line(name), {})[labels.name(cell.column)] = largest
    return found
