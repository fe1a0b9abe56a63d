"""Whether cells ran under conditions that allow them to be compared."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from paddle_matrix.results.cell import Cell, Conditions
from paddle_matrix.results.migration import conditions_of
from paddle_matrix.vocabulary import Outcome

# These differ wherever CI jobs or the runs of several weeks are merged. They are named in a note,
# and do not prevent a verdict.
_TOLERATED = ("machine", "guest")
# A limit can only make a script fail, so it matters where the side that fails had the lower one.
_LIMITS = ("timeout", "memory", "processes", "open_files")


def obstacle_to_blame(passing: Sequence[Cell], failing: Sequence[Cell]) -> str | None:
    """Name a setting or file that differs between these cells and could explain the failures."""
    timed_out = [cell for cell in failing if cell.outcome is Outcome.TIMEOUT]
    longest = max((min(cell.seconds or 0, cell.timeout or 0) for cell in passing), default=0)
    for name in _differing([*passing, *failing]):
        if name == "timeout":
            is_obstacle = any(limit < longest for limit in _values(name, timed_out))
        elif name in _LIMITS:
            most = max(_values(name, passing), default=0)
            is_obstacle = any(limit < most for limit in _values(name, failing))
        else:
            is_obstacle = name not in _TOLERATED
        if is_obstacle:
            return _title(name)
    return _changed_file([*passing, *failing])


def obstacle_to_comparison(cells: Sequence[Cell]) -> str | None:
    """The title of a condition in which these cells differ, if it could change their numbers."""
    names = (name for name in _differing(cells) if name not in (*_TOLERATED, *_LIMITS))
    return next(map(_title, names), None)


def tolerated_differences(cells: Sequence[Cell]) -> list[str]:
    """The titles of the conditions in which these cells differ without preventing a verdict."""
    return [_title(name) for name in _differing(cells) if name in _TOLERATED]


def ran_alike(one: Cell, other: Cell) -> bool:
    """Whether two cells ran the same script with the same settings."""
    differing = set(_differing([one, other])).difference(_TOLERATED)
    return one.script_digest == other.script_digest and not differing


def _changed_file(cells: Iterable[Cell]) -> str | None:
    """Name a file that the script's own hash does not cover, and that changed between the runs."""
    seen: dict[str, str] = {}
    files = (pair for cell in cells for pair in cell.further_files.items())
    return next((name for name, state in files if seen.setdefault(name, state) != state), None)


def _differing(cells: Iterable[Cell]) -> Iterator[str]:
    distinct = {conditions_of(cell) for cell in cells}
    for name in Conditions.model_fields if len(distinct) > 1 else ():
        if len({getattr(conditions, name) for conditions in distinct} - {None}) > 1:
            yield name


def _values(name: str, cells: Iterable[Cell]) -> set[Any]:
    return {getattr(conditions_of(cell), name) for cell in cells} - {None}


def _title(name: str) -> str:
    return Conditions.model_fields[name].title or name
