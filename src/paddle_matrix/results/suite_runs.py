"""Lets the latest run of a suite in an environment say which tests there are."""

import datetime
from collections.abc import Sequence

from paddle_matrix.axes import Column
from paddle_matrix.results.model import Cell, Results

SuitePlace = tuple[str, Column]  # a suite in an environment


def without_former_tests(sources: Sequence[Results], newest: int | None) -> list[Results]:
    """`sources`, less the tests that the latest run in their environment no longer has.

    `newest` is the position of the source that has just been made, if there is one.
    """
    tests = [_tests_in(results) for results in sources]
    latest: dict[SuitePlace, tuple[tuple[bool, float], set[str]]] = {}
    for position, by_place in enumerate(tests):
        for place, cells in by_place.items():
            age = position == newest, max(_timestamp(cell.finished) for cell in cells)
            if place not in latest or age >= latest[place][0]:
                latest[place] = age, {cell.variant for cell in cells}

    def exists(cell: Cell) -> bool:
        found = latest.get((cell.scenario, cell.column)) if _is_test(cell) else None
        return not found or cell.variant in found[1]

    return [
        results.model_copy(update={"cells": tuple(filter(exists, results.cells))})
        if own
        else results
        for results, own in zip(sources, tests, strict=True)
    ]


def _tests_in(results: Results) -> dict[SuitePlace, list[Cell]]:
    """The cells of tests, from runs of whole suites. One that was not reached has a cell too."""
    whole = {s.scenario for s in results.scripts if s.suite and not s.suite.is_for_one_test}
    found: dict[SuitePlace, list[Cell]] = {}
    for cell in (c for c in results.cells if c.scenario in whole and _is_test(c)):
        found.setdefault((cell.scenario, cell.column), []).append(cell)
    return found


def _is_test(cell: Cell) -> bool:
    return bool(cell.test) and not cell.is_collector


def _timestamp(moment: datetime.datetime | None) -> float:
    return moment.timestamp() if moment else 0
