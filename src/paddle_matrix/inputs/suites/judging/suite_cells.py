"""The cells that stand for a suite, once those of several runs have been merged.

Besides its tests, a suite has *collectors*: the folders, files and classes that hold them, and the
suite itself. One gets a row only if it fails somewhere, as a file does that cannot be imported.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from paddle_matrix.axes import Column
from paddle_matrix.config.suites import holds
from paddle_matrix.inputs.suites.judging.suite_ids import Sighting, renamed, shared_names
from paddle_matrix.results.merge import NEVER
from paddle_matrix.results.model import Cell, Results, Wheel
from paddle_matrix.vocabulary import Outcome


def with_tidy_suites(results: Results) -> Results:
    """`results` without what a later run of a suite has outdated, and without idle collectors."""
    suites = {script.scenario for script in results.scripts if script.suite}
    if not suites:
        return results
    # The cells of the latest run keep their names.
    by_age = sorted(results.cells, key=lambda cell: cell.finished or NEVER)
    tests = (cell for cell in by_age if cell.test and not cell.stale)
    shared = shared_names(Sighting(cell, cell.column) for cell in tests)
    cells: list[Cell] = []
    for name, group in groupby(results.cells, lambda cell: cell.scenario):
        own = [cell if cell.stale else renamed(cell, shared) for cell in group]
        cells += _tidied(own) if name in suites else own
    names = {cell.name for cell in cells}
    every_control = (renamed(control, shared) for control in results.controls)
    controls = tuple(control for control in every_control if control.name in names)
    return results.model_copy(update={"cells": tuple(cells), "controls": controls})


def _tidied(cells: Sequence[Cell]) -> list[Cell]:
    by_column: dict[Column, list[Cell]] = {}
    for cell in cells:
        by_column.setdefault(cell.column, []).append(cell)
    by_column = {column: _current(own) for column, own in by_column.items()}
    failing = {c.name: c for own in by_column.values() for c in own if _has_failed(c)}
    kept = [c for own in by_column.values() for c in own if c.name in failing or not _is_idle(c)]
    for own in by_column.values():
        there = {cell.name for cell in own}
        lacking = (c for c in failing.values() if c.is_collector and c.name not in there)
        kept += (cell for collector in lacking for cell in _implied_pass(collector, own))
    # The wheels are alike throughout a column. They stay where a verdict may name them.
    wheels = {c.column: c.dependencies for own in by_column.values() for c in own if c.dependencies}
    firsts = set(map(id, {c.column: c for c in reversed(kept) if c.dependencies}.values()))
    slim = (
        _with_wheels(c, wheels.get(c.column, ()) if c.name in failing or id(c) in firsts else ())
        for c in kept
    )
    return sorted(slim, key=lambda cell: (cell.name.order, cell.column.order))


def _current(cells: Sequence[Cell]) -> list[Cell]:
    """The cells of one column, less those that a later run there has done away with."""
    if not any(cell.test_status and not cell.stale for cell in cells):
        return list(cells)
    # A test may have been renamed, and a suite that could not run there has run after all.
    cells = [cell for cell in cells if not cell.stale and (cell.test or cell.test_status)]
    for collector in [cell for cell in cells if cell.is_collector and not _is_idle(cell)]:
        within = [cell for cell in cells if holds(collector.test or "", cell.test or "")]
        # The tests that it kept from running are not from its own run, unless it died at exit.
        other_runs = [cell for cell in within if cell.run != collector.run]
        if any((cell.finished or NEVER) > (collector.finished or NEVER) for cell in other_runs):
            other_runs = [collector]
        outdated = set(map(id, other_runs))
        cells = [cell for cell in cells if id(cell) not in outdated]
    return list(cells)


def _implied_pass(collector: Cell, column: Sequence[Cell]) -> Iterator[Cell]:
    """Yield a collector's pass in a column, which it must have had if what it holds is there."""
    within = (c for c in column if c.test_status and holds(collector.test or "", c.test or ""))
    if sample := next(within, None):
        place = sample.column.record | {"conditions": sample.conditions, "stale": sample.stale}
        name = collector.model_dump(include={"scenario", "variant", "test", "is_collector"})
        yield Cell.model_validate(place | name | {"outcome": Outcome.PASS, "test_status": "passed"})


def _has_failed(cell: Cell) -> bool:
    return cell.outcome not in (Outcome.PASS, Outcome.NOT_RUN)


def _is_idle(cell: Cell) -> bool:
    """Whether it is a collector that passed, and so needs no row."""
    return cell.is_collector and cell.outcome is Outcome.PASS


def _with_wheels(cell: Cell, wheels: tuple[Wheel, ...]) -> Cell:
    is_settled = bool(cell.dependencies) == bool(wheels)
    return cell if is_settled else cell.model_copy(update={"dependencies": wheels})
