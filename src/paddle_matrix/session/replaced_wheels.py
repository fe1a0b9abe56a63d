"""Keeps a folder's results to the wheels of its latest run, whose order is known."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from paddle_matrix.axes import PADDLE
from paddle_matrix.axes.selectors import ordered
from paddle_matrix.catalog.builds import Catalog, shipped_catalog
from paddle_matrix.config.fields import FrozenMap
from paddle_matrix.grouping import grouped
from paddle_matrix.progress import Monitor
from paddle_matrix.results.cell import Cell, InColumn
from paddle_matrix.results.model import Results
from paddle_matrix.text import first_few
from paddle_matrix.vocabulary import HASH_IN_NAME, Outcome, is_given_wheel, is_release, is_wheel

_Placed = TypeVar("_Placed", bound=InColumn)
_DROPPED = "It has run only on an earlier wheel, whose results were dropped. Run it again."


def further_releases(catalog: Catalog) -> tuple[str, ...]:
    """What a request knows beyond the shipped catalogue, and a verdict must not step over."""
    further = set(catalog.releases).difference(shipped_catalog().releases)
    return tuple(ordered(each for each in further if is_release(each) or is_given_wheel(each)))


def successors(stored: Results, releases: Iterable[str]) -> dict[str, list[str]]:
    """For each stored wheel that a run of `releases` replaces, the wheels that take its place.

    Wheels of two commands have no order, so a verdict on both would be made up.
    """
    given = ordered(filter(is_given_wheel, releases))
    earlier = set(filter(is_given_wheel, stored.known_releases))
    if earlier.issuperset(given):
        return {}
    new = [each for each in given if each not in earlier]
    return {
        old: [each for each in given if _is_one_file(old, each)] or new
        for old in earlier.difference(given)
    }


def without_replaced_wheels(stored: Results, fresh: Results, monitor: Monitor) -> Results:
    """`stored`, less the results of wheels that those of `fresh` take the place of.

    A wheel that has only got another name keeps its results. What loses them, and has not run
    again, is `not-run` on the new wheel.
    """
    heirs = {old: new[-1] for old, new in successors(stored, fresh.releases).items()}
    names = {old: new for old, new in heirs.items() if _is_one_file(old, new)}
    # A build of matrix.yaml keeps its name when its wheel changes.
    hashes = {each.paddle: each.sha256 for each in fresh.environments if each.sha256}
    for each in stored.environments:
        if each.sha256 not in (None, hashes.get(each.paddle, each.sha256)):
            heirs[each.paddle] = each.paddle
    if not heirs:
        return stored
    stored = _renamed(stored, names)
    dropped = [cell for cell in stored.cells if cell.paddle in heirs]
    if wheels := ordered(cell.paddle for cell in dropped if cell.has_result):
        monitor.note(
            f"Dropped the results of the earlier {first_few(wheels)}. To compare wheels, give "
            "them to one command, from old to new."
        )
    kept = _outside(stored.cells, heirs)
    cells = (*kept, *_left_to_run(dropped, kept, fresh, heirs))
    left_empty = {cell.described_as for cell in stored.cells} - {c.described_as for c in cells}
    return stored.revised(
        cells=cells,
        scripts=tuple(script for script in stored.scripts if script.name not in left_empty),
        controls=_outside(stored.controls, heirs),
        environments=_outside(stored.environments, heirs),
        releases=tuple(each for each in stored.releases if each not in heirs),
    )


def lost_a_wheel(before: Results, after: Results) -> set[str]:
    """The scenarios with a cell on a wheel that has been dropped, or has another name now."""

    def on_wheels(results: Results) -> set[tuple[str, str, bool]]:
        return {(c.scenario, c.paddle, c.has_result) for c in results.cells if is_wheel(c.paddle)}

    return {scenario for scenario, *_ in on_wheels(before) - on_wheels(after)}


def _is_one_file(wheel: str, other: str) -> bool:
    return wheel[-HASH_IN_NAME:] == other[-HASH_IN_NAME:]


def _outside(records: Iterable[_Placed], wheels: Collection[str]) -> tuple[_Placed, ...]:
    return tuple(each for each in records if each.paddle not in wheels)


def _renamed(stored: Results, names: Mapping[str, str]) -> Results:
    """`stored` with new names for wheels. What `triage` has noted has the old ones, so it stays."""
    triaged = {script.scenario for script in stored.scripts if script.triage}

    def moved(record: _Placed) -> _Placed:
        return record.revised(paddle=names[record.paddle]) if record.paddle in names else record

    ids = {cell.column.id: moved(cell).column.id for cell in stored.cells if cell.timings}

    def moved_cell(cell: Cell) -> Cell:
        if cell.scenario in triaged:
            return cell
        timings = FrozenMap({ids.get(rival, rival): own for rival, own in cell.timings.items()})
        return moved(cell.revised(timings=timings) if timings else cell)

    return stored.revised(
        cells=tuple(map(moved_cell, stored.cells)),
        controls=tuple(map(moved_cell, stored.controls)),
        environments=tuple(map(moved, stored.environments)),
        control_environments=tuple(map(moved, stored.control_environments)),
    )


def _left_to_run(
    dropped: Sequence[Cell], kept: Sequence[Cell], fresh: Results, heirs: Mapping[str, str]
) -> Iterator[Cell]:
    """A cell on the new wheel for each script and column that would otherwise have none."""
    if not fresh.cells:  # a backlog, which asks again about all its reports
        return
    triaged = {script.scenario for script in fresh.scripts if script.triage}
    taken = {(cell.described_as, cell.column) for cell in (*kept, *fresh.cells)}
    owed = (cell for cell in dropped if cell.scenario not in triaged)
    places = grouped(owed, lambda c: (c.described_as, c.column.replacing(PADDLE, heirs[c.paddle])))
    for (name, column), own in places.items():
        if (name, column) not in taken:
            yield Cell(
                **name._asdict(),
                **own[0].revised(paddle=column.paddle).column.record,
                outcome=Outcome.NOT_RUN,
                reason=_DROPPED,
                failed_before=any(cell.is_to_run_again for cell in own),
            )
