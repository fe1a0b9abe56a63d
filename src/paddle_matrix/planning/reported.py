"""Brings an environment as near to a reporter's own as its release allows."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace

from packaging.specifiers import SpecifierSet

from paddle_matrix.axes import PYTHON, Axis, Column, Package
from paddle_matrix.errors import InputError
from paddle_matrix.planning.columns import ColumnPlanner
from paddle_matrix.planning.environments import Environment

logger = logging.getLogger(__name__)


def as_reported(
    environment: Environment, values: Mapping[Axis, str], planner: ColumnPlanner
) -> Environment:
    """The environment with the reporter's `values`, on each axis that the user has left open.

    What is not available with this release is dropped: first the Python, then the packages.
    """
    if environment.obstacle:
        return environment
    values = {axis: value for axis, value in values.items() if not planner.is_given(axis)}
    nearest = (with_values(environment, own, planner) for own in _in_order_of_nearness(values))
    return next(filter(None, nearest), environment)


def with_values(
    environment: Environment, values: Mapping[Axis, str], planner: ColumnPlanner
) -> Environment | None:
    """The environment with all these `values`, on a Python that suits them. None if none exists."""
    column = Column.of(dict(environment.column.chosen) | {a.name: v for a, v in values.items()})
    try:
        if PYTHON in column.chosen_axes or planner.is_given(PYTHON):
            found = planner.resolver.resolve(column)
        else:
            (found,) = planner.resolver.resolve_on_one_python([column], SpecifierSet())
    except InputError as problem:  # such as a version that was never published
        logger.info("The reporter's environment is not available: %s", problem)
        return None
    if found.obstacle or planner.is_excluded(found.column):
        return None
    return replace(found, instead_of=environment.instead_of) if environment.instead_of else found


def _in_order_of_nearness(values: Mapping[Axis, str]) -> Iterator[dict[Axis, str]]:
    packages = {axis for axis in values if isinstance(axis, Package)}
    for given_up in (set(), {PYTHON}, packages, {PYTHON, *packages}):
        if chosen := {axis: value for axis, value in values.items() if axis not in given_up}:
            yield chosen
