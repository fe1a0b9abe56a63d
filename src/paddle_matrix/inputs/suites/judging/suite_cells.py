"""The cells that stand for a suite, once those of several runs have been merged.

Besides its tests, a suite has *collectors*: the folders, files and classes that hold them, and the
suite itself. One gets a row only if it fails somewhere, as a file does that cannot be imported.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from paddle_matrix.config.suites import holds
from paddle_matrix.grouping import grouped
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.merge import NEVER
from paddle_matrix.results.model import Results
from paddle_matrix.vocabulary import Outcome, ScriptName


class Sighting(NamedTuple):
    cell: Cell
    session: Hashable  # equal for the cells of one run of the suite


def shared_names(sightings: Iterable[Sighting]) -> dict[ScriptName, ScriptName]:
    """For each name of a test that has several, the one that comes last among the `sightings`.

    An id that is found in several slots is steadier than they are, and so stays as it is.
    """
    slots: dict[ScriptName, set[str | None]] = {}
    in_slot: dict[tuple[str, str], list[Sighting]] = {}
    for sighting in sightings:
        cell = sighting.cell
        slots.setdefault(cell.name, set()).add(cell.slot)
        if cell.slot:
            in_slot.setdefault((cell.scenario, cell.slot), []).append(sighting)
    shared: dict[ScriptName, ScriptName] = {}
    for group in in_slot.values():
        own = [(cell.name, session) for cell, session in group if len(slots[cell.name]) == 1]
        if len({session for _, session in own}) == len(own):
            shared |= {name: own[-1][0] for name, _ in own if name != own[-1][0]}
    return shared


def renamed(cell: Cell, names: Mapping[ScriptName, ScriptName]) -> Cell:
    """The cell under its shared name, with pytest's id as its `own_id`."""
    if cell.name not in names:
        return cell
    test, own = names[cell.name].variant, cell.own_id or cell.test
    return cell.revised(variant=test, test=test, own_id=own if own != test else None)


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
    return results.revised(cells=tuple(cells), controls=controls)


def _tidied(cells: Sequence[Cell]) -> list[Cell]:
    by_column = grouped(cells, lambda cell: cell.column)
    by_column = {column: _current(own) for column, own in by_column.items()}
    failing = {c.name: c for own in by_column.values() for c in own if _has_failed(c)}
    kept = [c for own in by_column.values() for c in own if c.name in failing or not _is_idle(c)]
    for own in by_column.values():
        there = {cell.name for cell in own}
        lacking = (c for c in failing.values() if c.is_collector and c.name not in there)
        kept += (cell for collector in lacking for cell in _implied_pass(collector, own))
    slim = _with_fewer_wheels(kept, [cell for own in by_column.values() for cell in own], failing)
    return sorted(slim, key=lambda cell: (cell.name.order, cell.column.order))


def _with_fewer_wheels(
    kept: Sequence[Cell], every: Sequence[Cell], failing: Collection[ScriptName]
) -> Iterator[Cell]:
    """The wheels are alike throughout a column. They stay where a verdict may name them."""
    wheels = {cell.column: cell.dependencies for cell in every if cell.dependencies}
    firsts = set(map(id, {c.column: c for c in reversed(kept) if c.dependencies}.values()))
    for cell in kept:
        own = wheels.get(cell.column, ()) if cell.name in failing or id(cell) in firsts else ()
        is_settled = bool(cell.dependencies) == bool(own)
        yield cell if is_settled else cell.revised(dependencies=own)


def _current(cells: Sequence[Cell]) -> list[Cell]:
    """The cells of one column, less those that a later run there has done away with."""
    if not any(cell.test_status and not cell.stale for cell in cells):
        return list(cells)
    # A test may have been renamed, and a suite that could not run there has run after all.
    kept = [cell for cell in cells if not cell.stale and (cell.test or cell.test_status)]
    for collector in [cell for cell in kept if cell.is_collector and not _is_idle(cell)]:
        outdated = set(map(id, _outdated_around(collector, kept)))
        kept = [cell for cell in kept if id(cell) not in outdated]
    return kept


def _outdated_around(collector: Cell, cells: Sequence[Cell]) -> list[Cell]:
    """A collector that did not pass, if a test in it has run since; or else those tests."""
    within = [cell for cell in cells if holds(collector.test or "", cell.test or "")]
    # The tests that it kept from running are not from its own run, unless it died at exit.
    other_runs = [cell for cell in within if cell.run != collector.run]
    if any((cell.finished or NEVER) > (collector.finished or NEVER) for cell in other_runs):
        return [collector]
    return other_runs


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
