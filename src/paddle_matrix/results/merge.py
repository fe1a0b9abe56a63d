"""Joining results, so that no cell that ran is lost without a word."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Cell, EnvironmentInfo, Results, ScriptInfo
from paddle_matrix.text import counted
from paddle_matrix.vocabulary import Column, Outcome, ScriptName

_NEVER = datetime.datetime.min.replace(tzinfo=datetime.UTC)
_MAX_NOTES = 20

Key = tuple[ScriptName, Column]


@dataclass(frozen=True)
class Source:
    folder: ResultFolder
    results: Results


Placed = tuple[Cell, Source]


def merge(stored: Source, incoming: Sequence[Source]) -> Results:
    """`incoming` on top of what is `stored`, with the logs brought into the stored folder.

    A new result replaces a stored one. A cell that did not run replaces none. Incoming results
    that disagree are runs of equal standing, which makes their cell flaky.
    """
    notes: list[str] = []
    arrivals: dict[Key, Placed] = {}
    for source in incoming:
        for cell in source.results.cells:
            key = (cell.name, cell.column)
            rival = arrivals.get(key)
            arrivals[key] = _settle(rival, (cell, source), notes) if rival else (cell, source)
    placed = {(cell.name, cell.column): (cell, stored) for cell in stored.results.cells}
    for key, (cell, source) in arrivals.items():
        if cell.outcome is Outcome.NOT_RUN and key in placed and _ran(placed[key][0]):
            placed[key] = placed[key][0].model_copy(update={"cached": True}), stored
        else:
            placed[key] = cell, source
    scripts = _scripts(stored, incoming)
    cells = (
        stored.folder.adopt(_with_staleness(cell, scripts.get(cell.name)), source.folder)
        for cell, source in placed.values()
    )
    if len(notes) > _MAX_NOTES:
        notes[_MAX_NOTES:] = [f"And {counted(len(notes) - _MAX_NOTES, 'more conflict')}."]
    inherited = [note for source in incoming or [stored] for note in source.results.notes]
    return Results(
        cells=tuple(sorted(cells, key=lambda cell: (cell.name.order, cell.column.order))),
        scripts=tuple(sorted(scripts.values(), key=lambda script: script.name.order)),
        environments=_environments([stored, *incoming]),
        notes=tuple(dict.fromkeys([*inherited, *notes])),
    )


def _ran(cell: Cell) -> bool:
    return cell.outcome is not Outcome.NOT_RUN


def _settle(first: Placed, second: Placed, notes: list[str]) -> Placed:
    loser, winner = sorted((first, second), key=lambda p: (_ran(p[0]), p[0].finished or _NEVER))
    (old, old_source), (new, new_source) = loser, winner
    if not _ran(old) or (old.outcome, old.script_digest) == (new.outcome, new.script_digest):
        return winner if not old.flaky or new.flaky else loser
    files = f"{old_source.folder.file} and {new_source.folder.file}"
    conflict = f"{files} conflict on {new.name} at {new.column}"
    if old.script_digest != new.script_digest:
        notes.append(f"{conflict}: they ran different versions of it. The later one is shown.")
        return winner
    notes.append(f"{conflict}: {old.outcome} against {new.outcome}. It counts as flaky.")
    runs = (*(old.runs or [old.outcome]), *(new.runs or [new.outcome]))
    shown, source = winner if new.outcome.fails else loser
    return shown.model_copy(update={"runs": runs}), source


def _scripts(stored: Source, incoming: Sequence[Source]) -> dict[ScriptName, ScriptInfo]:
    """The latest description of each script."""

    def latest(source: Source) -> datetime.datetime:
        return max((cell.finished or _NEVER for cell in source.results.cells), default=_NEVER)

    sources = [stored, *sorted(incoming, key=latest)]
    return {script.name: script for source in sources for script in source.results.scripts}


def _with_staleness(cell: Cell, script: ScriptInfo | None) -> Cell:
    known = _ran(cell) and script and script.digest and cell.script_digest
    stale = bool(script and known and script.digest != cell.script_digest)
    return cell if stale == cell.stale else cell.model_copy(update={"stale": stale})


def _environments(sources: Sequence[Source]) -> tuple[EnvironmentInfo, ...]:
    every = [environment for source in sources for environment in source.results.environments]
    checked_last = sorted(every, key=lambda environment: environment.self_check is not None)
    by_column = {environment.column: environment for environment in checked_last}
    return tuple(by_column[column] for column in sorted(by_column, key=lambda c: c.order))
