"""The verdicts that blame the device, CUDA, cuDNN, Python, a package or a variable."""

from collections.abc import Iterable, Sequence
from itertools import chain, combinations

from paddle_matrix.axes import CUDA, DEVICE, PADDLE, Axis
from paddle_matrix.axes.column import in_order
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.logs.explanation import CUDNN_WARNING
from paddle_matrix.results.cell import Cell
from paddle_matrix.text import listed
from paddle_matrix.verdicts import caveats
from paddle_matrix.verdicts.case import Assessment, Case
from paddle_matrix.verdicts.contrasts import (
    Contrast,
    closest_disagreement,
    consecutive_groups,
    disagreeing_groups,
    failing_among,
    passes,
    release_changes,
)
from paddle_matrix.vocabulary import Verdict

_MAX_OTHER_CAUSES = 3
_NOT_ALL = "That does not explain every result"


def blame_environment(case: Case) -> Assessment | None:
    """`environment`, for the first axis on which otherwise equal cells disagree."""
    for axis in _chosen_axes(case):
        if axis in (PADDLE, DEVICE):
            continue
        # A syntax error or a missing module is just what another Python or package may cause.
        cells = case.ran if axis.is_software else _on_gpu(case.conclusive)
        if groups := disagreeing_groups(cells, axis):
            return (_blame_software if axis.is_software else _blame_hardware)(case, axis, groups)
        if groups := disagreeing_groups(_on_gpu(cells), axis, same_gpu=False):
            gpus = listed(sorted({str(cell.gpu) for group in groups for cell in group}))
            return case.inconclusive(
                f"The result changes with {axis.title}, but the runs also had different GPUs or "
                f"drivers ({gpus}). Run them on the same GPU."
            )
    return None


def blame_device(case: Case) -> Assessment | None:
    """`device-specific`, if CPU and GPU cells that are otherwise equal disagree."""
    if not _on_gpu(case.conclusive):
        return None
    groups = disagreeing_groups(case.conclusive, DEVICE, same_gpu=False)
    if not groups:
        return None
    # GPU cells that disagree here differ in both CUDA and cuDNN, so the device is not the cause.
    disagreements = (closest_disagreement(_on_gpu(group)) for group in groups)
    if contrast := next(filter(None, disagreements), None):
        return _several_causes(case, contrast)
    split = [cell for group in groups for cell in group]
    notes = []
    cudnns = {cell.cudnn for cell in split if cell.cudnn}
    if len(cudnns) == 1 and not all(map(passes, _on_gpu(split))):
        notes.append(
            f"Only cuDNN {cudnns.pop()} gave an answer on {case.releases_of(split)}, so cuDNN is "
            "not ruled out as the cause."
        )
    notes += caveats.other_builds(case, Contrast(DEVICE, groups[0][0], groups[0][-1]))
    histories = (
        f"{DEVICE.phrase(device)} it "
        + case.history([cell for cell in case.conclusive if cell.device == device])
        for device in ("cpu", "gpu")
    )
    summary = f"It depends on the device: {'; '.join(histories)}."
    fields = _finding_fields(DEVICE, split)
    return Assessment(case.finding(Verdict.DEVICE_SPECIFIC, summary, notes=notes, **fields), split)


def blame_several(case: Case) -> Assessment | None:
    """`inconclusive`, if cells of one release disagree but differ in more than one axis."""
    contrast = closest_disagreement(case.ran) if len(_chosen_axes(case)) > 2 else None
    return _several_causes(case, contrast) if contrast else None


def _several_causes(case: Case, contrast: Contrast) -> Assessment:
    failing = contrast.failing
    passing = contrast.before if failing is contrast.after else contrast.after
    axes = [contrast.axis, *contrast.confounders]
    summary = (
        f"It fails on {case.where([failing])} and passes on {case.where([passing])}, but these "
        f"environments differ in {caveats.describe_differences(contrast, axes)}. Change one thing "
        "at a time to find the cause."
    )
    return case.inconclusive(summary, [contrast], also_differ=[axis.name for axis in axes])


def _blame_hardware(case: Case, axis: Axis, groups: Sequence[Sequence[Cell]]) -> Assessment:
    split = [cell for group in groups for cell in group]
    failing, passing = failing_among(split), list(filter(passes, split))
    warnings = [hint for cell in failing for hint in cell.hints if hint.id == CUDNN_WARNING]
    notes = [f"Paddle itself warned: {hint.evidence}" for hint in warnings[:1]]
    if axis == CUDA:
        notes.append(
            "Each version of CUDA has its own build of Paddle, so the fault may lie in that build."
        )
    notes += caveats.unconfirmed(split)
    summary = (
        f"It depends on {axis.title}: it fails on {case.where(failing)} and passes on "
        f"{case.where(passing)}."
    )
    details = _finding_fields(axis, split)
    bad, good = _values(axis, failing), _values(axis, passing)
    if set(bad).isdisjoint(good):
        others, sentence = _other_causes(case, axis, _on_gpu(case.conclusive), bad, good)
        summary += sentence
        details["also_depends_on"] = [other.name for other in others]
    return Assessment(case.finding(Verdict.ENVIRONMENT, summary, notes=notes, **details), split)


def _blame_software(case: Case, axis: Axis, groups: Sequence[Sequence[Cell]]) -> Assessment:
    split = [cell for group in groups for cell in group]
    failing, passing = failing_among(split), list(filter(passes, split))
    bad, good = _values(axis, failing), _values(axis, passing)
    details = _finding_fields(axis, split)
    changes: list[Contrast] = []
    if set(bad) & set(good):  # the same value fails in one place and passes in another
        summary = (
            f"It depends on {axis.title}, but not in the same way everywhere: it fails on "
            f"{case.where(failing)} and passes on {case.where(passing)}."
        )
    else:
        shown = {c.column for c in (*split, *(c for c in case.conclusive if not c.foreign))}
        cells = [cell for cell in case.ran if cell.column in shown]
        others, sentence = _other_causes(case, axis, cells, bad, good)
        summary = (
            f"It depends on {axis.title}: on {case.releases_of(split)} it fails "
            f"{_phrase(axis, bad)} and passes {_phrase(axis, good)}.{sentence}"
        )
        details |= _threshold_fields(axis, bad, good)
        details["also_depends_on"] = [other.name for other in others]
        if others == [PADDLE]:
            with_bad = [cell for cell in cells if cell.column.value(axis) in bad]
            changes = list(filter(None, release_changes(with_bad)))
    before, after = consecutive_groups(groups[0])[:2]
    decisive = [*split, *(cell for change in changes for cell in change.cells)]
    notes = [
        *caveats.changed_along(case, Contrast(axis, before[-1], after[0])),
        *caveats.confounded(*changes),
        *caveats.unconfirmed(decisive),
    ]
    finding = case.finding(Verdict.ENVIRONMENT, summary, notes=notes, **details)
    return Assessment(finding, decisive, changes)


def _other_causes(
    case: Case, axis: Axis, cells: Sequence[Cell], bad: Sequence[str], good: Sequence[str]
) -> tuple[list[Axis], str]:
    """Find the other axes that are needed to explain all cells, and a sentence that says so.

    `bad` and `good` are the values of `axis` with which the script fails and passes.
    """
    passing_anyway = [cell for cell in cells if passes(cell) and cell.column.value(axis) in bad]
    failing = failing_among(cells)
    if unexplained := [cell for cell in failing if cell.column.value(axis) in good]:
        return [], f" {_NOT_ALL}: it also fails on {case.where(unexplained)}."
    if not passing_anyway:
        return [], ""
    candidates = [other for other in _chosen_axes(case) if other != axis]
    seen = {other: _values(other, failing) for other in candidates}
    subsets = (combinations(candidates, size) for size in range(1, _MAX_OTHER_CAUSES + 1))
    for others in map(list, chain.from_iterable(subsets)):
        if all(any(c.column.value(a) not in seen[a] for a in others) for c in passing_anyway):
            conditions = [_only(case, other, failing, cells) for other in (*others, axis)]
            lead = "Both matter" if len(others) == 1 else "Several things matter"
            return others, f" {lead}: in these runs, it fails {', and '.join(conditions)}."
    return [], f" {_NOT_ALL}: it also passes on {case.where(passing_anyway)}."


def _only(case: Case, axis: Axis, failing: Sequence[Cell], cells: Sequence[Cell]) -> str:
    """`only with NumPy 2.4.6`, or `only on 3.0.0 and later`."""
    values = _values(axis, failing)
    if axis != PADDLE:
        return f"only {_phrase(axis, values)}"
    ran = ordered(cell.paddle for cell in cells)
    is_tail = len(values) > 1 and ran[-len(values) :] == values
    return f"only on {values[0]} and later" if is_tail else f"only on {case.releases_of(failing)}"


def _threshold_fields(axis: Axis, bad: Sequence[str], good: Sequence[str]) -> dict[str, object]:
    """A finding's `before` and `after`, if the outcome changes only once along the axis."""
    low, high = sorted((bad, good), key=lambda values: axis.sort_key(values[0]))
    is_single = axis.sort_key(low[-1]) < axis.sort_key(high[0])
    return {"before": low[-1], "after": high[0]} if is_single else {}


def _finding_fields(axis: Axis, cells: Sequence[Cell]) -> dict[str, object]:
    """A finding's fields for the blamed axis, and for its values that fail and pass."""
    return {
        "axis": axis.name,
        "fails_with": _values(axis, failing_among(cells)),
        "passes_with": _values(axis, filter(passes, cells)),
    }


def _phrase(axis: Axis, values: Sequence[str]) -> str:
    """`with NumPy 2.3.0 and 2.3.5`, or `without setuptools and with setuptools 40.0`."""
    versions = [value for value in values if axis.is_version(value)]
    words = [axis.phrase(value) for value in values if value not in versions]
    if versions:
        words.append(axis.phrase(listed(versions)))
    return listed(words)


def _values(axis: Axis, cells: Iterable[Cell]) -> list[str]:
    return sorted({cell.column.value(axis) for cell in cells}, key=axis.sort_key)


def _on_gpu(cells: Iterable[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell.device == "gpu"]


def _chosen_axes(case: Case) -> list[Axis]:
    columns = {cell.column for cell in case.ran}
    return in_order(axis for column in columns for axis in column.chosen_axes)
