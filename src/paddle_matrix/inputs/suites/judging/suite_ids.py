"""Recognizes a test whose id is not the same in every environment, or in every run.

An id that is made from a parameter, such as `test_a[paddle.Size([2, 3])]`, changes with the
parameter's text. The test's *slot* stays: its function, and the position of its parameters.
"""

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from paddle_matrix.results.cell import Cell
from paddle_matrix.vocabulary import ScriptName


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
    return cell.model_copy(
        update={"variant": test, "test": test, "own_id": own if own != test else None}
    )
