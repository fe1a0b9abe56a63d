"""A note on each side's time and peak memory, where those differ by more than noise."""

from collections.abc import Sequence
from dataclasses import replace

from paddle_matrix.axes import PADDLE
from paddle_matrix.results.model import Cell
from paddle_matrix.text import size
from paddle_matrix.verdicts.case import Assessment, Case
from paddle_matrix.verdicts.contrasts import Contrast
from paddle_matrix.verdicts.slowdowns import best_seconds, in_seconds, times_against

# For the note on time and memory, which needs less than the verdict does.
_NOISE = 1.25  # runs of one script in one environment stay within this factor
_NOTABLE_SECONDS, _NOTABLE_MEMORY = 0.5, 32 << 20  # of the difference
_ROUNDS_FOR_A_NOTE = 2
_STEADY_SECONDS = 10  # a run of this length evens out the machine's moods, and is not repeated
_MAX_SIDES = 4


def with_costs(found: Assessment, case: Case, cells: Sequence[Cell]) -> Assessment:
    """Add a note on each device's time and peak memory, or the pair that has to be timed for it."""
    for device in ("cpu", "gpu"):
        own = [c for c in cells if c.device == device and c.script_seconds is not None]
        own = [cell for cell in own if cell not in case.controls]
        if len(own) < 2:
            continue
        fast, slow = (choose(own, key=_seconds) for choose in (min, max))
        low, high = (choose(own, key=_memory) for choose in (min, max))
        differs_in_time = _are_apart(_seconds(fast), _seconds(slow), _NOTABLE_SECONDS)
        if differs_in_time and _seconds(fast) < _STEADY_SECONDS:
            rounds = [times_against(fast, slow), times_against(slow, fast)]
            if len(rounds[0]) < _ROUNDS_FOR_A_NOTE and not found.to_time:
                found = replace(found, to_time=[Contrast(PADDLE, fast, slow)])
            differs_in_time = _differ_in_each(*rounds)
        differs_in_memory = _are_apart(_memory(low), _memory(high), _NOTABLE_MEMORY)
        if differs_in_memory or (differs_in_time and not found.finding.slowdown):
            extremes = [cell for cell in own if cell in (fast, slow, low, high)]
            found = found.noting(_describe_costs(case, own if len(own) <= _MAX_SIDES else extremes))
    return found


def _differ_in_each(fast: Sequence[float | None], slow: Sequence[float | None]) -> bool:
    """Whether enough rounds are done, and the slowest of one side beats the best of the other."""
    if min(len(fast), len(slow)) < _ROUNDS_FOR_A_NOTE or None in (*fast, *slow):
        return False
    return max(time or 0 for time in fast) < min(time or 0 for time in slow)


def _are_apart(low: float, high: float, least: float) -> bool:
    return high >= max(_NOISE * low, low + least)


def _describe_costs(case: Case, cells: Sequence[Cell]) -> str:
    costs = (
        f"{in_seconds(_seconds(cell))} and {size(_memory(cell))} on {case.where([cell])}"
        for cell in cells
    )
    return f"Time and peak memory, without imports: {'; '.join(costs)}."


def _seconds(cell: Cell) -> float:
    return best_seconds(cell) or 0


def _memory(cell: Cell) -> int:
    return cell.peak_memory or 0
