"""Finds pairs of cells that disagree, and the axes in which they differ.

An axis may be named as the cause only if the two cells are equal in everything else.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby, islice, pairwise, product

from paddle_matrix.axes import DEVICE, PADDLE, Axis, Column
from paddle_matrix.grouping import grouped
from paddle_matrix.results.cell import Cell
from paddle_matrix.vocabulary import Outcome

_MAX_PAIRS = 2000  # looked at in one release, in which a thousand columns could make 250,000

GroupKey = Callable[[Cell], object]  # gives equal values for cells that agree


@dataclass(frozen=True)
class Contrast:
    """Two cells that disagree, in their order along the axis that is suspected."""

    axis: Axis
    before: Cell
    after: Cell

    @property
    def cells(self) -> tuple[Cell, Cell]:
        return self.before, self.after

    @property
    def confounders(self) -> list[Axis]:
        """The other axes on which the two differ, each of which could be the cause instead."""
        return [a for a in self.before.column.differences(self.after.column) if a != self.axis]

    @property
    def chosen_confounders(self) -> list[Axis]:
        """The confounders that the user chose, as opposed to those that come with the release."""
        chosen = (*self.before.column.chosen_axes, *self.after.column.chosen_axes)
        return [axis for axis in self.confounders if axis in chosen]

    @property
    def has_same_gpu(self) -> bool:
        """Whether the model of GPU is ruled out, or is part of what is suspected."""
        return self.axis == DEVICE or self.before.gpu == self.after.gpu

    @property
    def is_clear(self) -> bool:
        """Whether its axis may be blamed: all else is equal, or merely comes with the release."""
        others = self.chosen_confounders if self.axis == PADDLE else self.confounders
        return self.has_same_gpu and not others

    @property
    def failing(self) -> Cell:
        return self.after if passes(self.before) else self.before


def passes(cell: Cell) -> bool:
    return cell.outcome is Outcome.PASS


def failing_among(cells: Iterable[Cell]) -> list[Cell]:
    return [cell for cell in cells if not passes(cell)]


def disagreeing_groups(
    cells: Iterable[Cell], axis: Axis, same_gpu: bool = True
) -> list[list[Cell]]:
    """The groups of cells that differ in `axis` alone and disagree, each in the axis's order."""
    groups = grouped(cells, lambda cell: (cell.column.without(axis), same_gpu and cell.gpu))
    return [
        sorted(group, key=lambda cell: axis.sort_key(cell.column.value(axis)))
        for group in groups.values()
        if len(set(map(passes, group))) > 1
    ]


def consecutive_groups(cells: Iterable[Cell], key: GroupKey = passes) -> list[list[Cell]]:
    """Split `cells` wherever `key` changes: by default, between passing and failing."""
    return [list(run) for _, run in groupby(cells, key=key)]


def clearest_contrasts(cells: Sequence[Cell], key: GroupKey) -> list[Contrast]:
    """The pairs of cells that best show what makes `key` differ.

    `cells` are in the order of their releases. If cells of one release disagree, the result has the
    most similar pair for each axis, the clearest first. Otherwise it has a pair for each change
    along the releases that comparable cells show.
    """
    pairs = (
        _along_first_axis(one, other)
        for release in _by_release(cells)
        for one, other in islice(combinations(release, 2), _MAX_PAIRS)
        if key(one) != key(other) and one.column.differences(other.column)
    )
    closest: dict[Axis, Contrast] = {}
    for pair in sorted(pairs, key=lambda p: (len(p.confounders), _values_between(p, cells))):
        closest.setdefault(pair.axis, pair)
    return list(closest.values()) or list(filter(None, release_changes(cells, key)))


def _values_between(pair: Contrast, cells: Iterable[Cell]) -> int:
    """How many values of its axis lie between the two cells of a pair."""
    low, high = (pair.axis.sort_key(cell.column.value(pair.axis)) for cell in pair.cells)
    values = {cell.column.value(pair.axis) for cell in cells}
    return sum(low < pair.axis.sort_key(value) < high for value in values)


def release_changes(cells: Sequence[Cell], key: GroupKey = passes) -> list[Contrast | None]:
    """For each change along the releases, the closest two comparable cells across it, or None.

    `cells` are in the order of their releases, and those of one release agree.
    """
    return [_closest_comparable(*sides) for sides in pairwise(consecutive_groups(cells, key))]


def closest_disagreement(cells: Sequence[Cell]) -> Contrast | None:
    """Two cells of one release that disagree and differ in as few axes as any two do."""
    candidates = (
        _comparable_contrast(one, other)
        for release in _by_release(cells)
        for one, other in islice(
            product(filter(passes, release), failing_among(release)), _MAX_PAIRS
        )
    )
    return min(filter(None, candidates), key=lambda found: len(found.confounders), default=None)


def can_be_equalised(axis: Axis, one: Column, other: Column) -> bool:
    """Whether a control run could give one column the other's value of `axis`.

    That needs both values to be versions, of something other than Paddle.
    """
    return axis != PADDLE and all(axis.is_version(c.value(axis)) for c in (one, other))


def _closest_comparable(earlier: Sequence[Cell], later: Sequence[Cell]) -> Contrast | None:
    """The nearest pair that differs only in what comes with a release, or else in versions."""
    fallback = None
    for befores, afters in product(reversed(_by_release(earlier)), _by_release(later)):
        pairs = (Contrast(PADDLE, *pair) for pair in islice(product(befores, afters), _MAX_PAIRS))
        comparable = [pair for pair in pairs if _differs_in_versions_alone(pair)]
        best = min(
            comparable, key=lambda c: (len(c.chosen_confounders), len(c.confounders)), default=None
        )
        if best and not best.chosen_confounders:
            return best
        fallback = fallback or best
    return fallback


def _differs_in_versions_alone(pair: Contrast) -> bool:
    columns = (pair.before.column, pair.after.column)
    return pair.has_same_gpu and all(can_be_equalised(axis, *columns) for axis in pair.confounders)


def _by_release(cells: Iterable[Cell]) -> list[list[Cell]]:
    return consecutive_groups(cells, lambda cell: cell.paddle)


def _comparable_contrast(one: Cell, other: Cell) -> Contrast | None:
    """The contrast of a passing cell and another, or None if that says nothing of the bug."""
    axes = one.column.differences(other.column)
    # Needing a GPU or another API is no verdict on hardware.
    about_the_bug = other.outcome.fails and not other.foreign
    if not axes or not (about_the_bug or all(axis.is_software for axis in axes)):
        return None
    return _along_first_axis(one, other)


def _along_first_axis(one: Cell, other: Cell) -> Contrast:
    axis = one.column.differences(other.column)[0]
    return Contrast(axis, *sorted((one, other), key=lambda c: axis.sort_key(c.column.value(axis))))
