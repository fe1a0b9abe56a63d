"""Control runs: columns that nobody asked for, which test whether some axis is to blame."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from paddle_matrix.axes import CUDA, CUDNN, PYTHON, Axis, Column
from paddle_matrix.errors import InputError
from paddle_matrix.planning.cells import PlannedCell, plan_cell
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.environments import Environment
from paddle_matrix.verdicts.contrasts import Contrast, can_be_equalised

logger = logging.getLogger(__name__)


def available(column: Column, planner: ColumnPlanner) -> Environment | None:
    """The environment of a column, if there is one and matrix.yaml does not exclude it."""
    try:
        environment = planner.resolver.resolve(column)
    except InputError as problem:  # such as a version that has left the index
        logger.info("%s is not available: %s", column, problem)
        return None
    return None if environment.obstacle or planner.is_excluded(environment.column) else environment


def with_values_of(column: Column, axes: Iterable[Axis], other: Column | None) -> Column:
    """`column`, with what `other` has on these axes. With no other, it has the release's own."""
    names = {name for axis in axes for name in axis.parts}
    kept = {name: value for name, value in column.chosen if name not in names}
    given = {name: value for name, value in other.values.items() if name in names} if other else {}
    return Column.of(kept | given)


def exchanges(old: Column, new: Column, axes: Sequence[Axis]) -> Iterator[tuple[Column, Column]]:
    """Each of two columns, and what it becomes with the other's values. The likelier comes first.

    A new Paddle works with an old package more often than an old Paddle with a new one.
    """
    for side, model in ((new, old), (old, new)):
        yield side, with_values_of(side, axes, model)


def next_controls(
    contrast: Contrast, cells: Sequence[PlannedCell], planner: ColumnPlanner
) -> list[PlannedCell]:
    """The cells to run next to remove one confounder from a contrast. Empty if none can be."""
    script, tried = cells[0].script, {planned.environment.column for planned in cells}
    for axis in contrast.confounders:
        for columns in _ways_to_equalise(contrast, axis, planner):
            environments = filter(None, (available(column, planner) for column in columns))
            planned = (plan_cell(script, each, planner.resolver) for each in environments)
            controls = [control for control in planned if not control.obstacle]
            new = [control for control in controls if control.environment.column not in tried]
            if new and len(controls) == len(columns):
                return [replace(control, is_control=True) for control in new]
    return []


def _ways_to_equalise(
    contrast: Contrast, axis: Axis, planner: ColumnPlanner
) -> Iterator[Sequence[Column]]:
    """Each set of columns that would make both sides equal on `axis`, the likeliest first."""
    if not can_be_equalised(axis, contrast.before.column, contrast.after.column):
        return
    old, new = sorted(
        (contrast.before.column, contrast.after.column), key=lambda c: axis.sort_key(c.value(axis))
    )
    if axis == CUDA:  # few versions of cuDNN suit two of CUDA, so it has to go along
        yield from ([column] for _, column in exchanges(old, new, [CUDA, CUDNN]))
    yield from ([column] for _, column in exchanges(old, new, [axis]))
    if axis == PYTHON:  # the releases may share one that is neither's own
        ours, theirs = (planner.resolver.build_of(column).pythons for column in (old, new))
        for python in [python for python in ours if python in theirs][-1:]:
            yield [old.replacing(axis, python), new.replacing(axis, python)]
