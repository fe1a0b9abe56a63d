"""The verdict `slower`, and the note on time and memory, for a script that passes.

A single time proves little. So two cells that seem to differ are timed again in several *rounds*,
each of which runs one and then the other with nothing else running.
"""

from collections.abc import Sequence
from dataclasses import replace

from paddle_matrix.axes import PADDLE, Variable
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.finding import Slowdown
from paddle_matrix.text import size
from paddle_matrix.verdicts import caveats
from paddle_matrix.verdicts.case import Assessment, Case
from paddle_matrix.verdicts.contrasts import Contrast, clearest_contrasts
from paddle_matrix.vocabulary import Device, Verdict

_FACTOR = 3  # how many times as long the slower cell has to take, in its best round
# The least time that counts. On a GPU, a script's own time includes setting up the card.
_LEAST_SECONDS: dict[Device, float] = {"cpu": 1, "gpu": 10}
_ROUNDS = 4
_FACTOR_IN_EACH_ROUND = 2
_NEARLY = 0.8  # a first run that comes this close to the thresholds is worth timing
# For the note on time and memory, which needs less than the verdict does.
_NOISE = 1.25  # runs of one script in one environment stay within this factor
_NOTABLE_SECONDS, _NOTABLE_MEMORY = 0.5, 32 << 20  # of the difference
_ROUNDS_FOR_A_NOTE = 2
_STEADY_SECONDS = 10  # a run of this length evens out the machine's moods, and is not repeated
_MAX_SIDES = 4


def with_slowdown(found: Assessment, case: Case, cells: Sequence[Cell]) -> Assessment:
    """Add to `found` what these passing cells show of time.

    Pairs that need more rounds go into `to_time`. The CPU is not compared with a GPU.
    """
    for device, least in _LEAST_SECONDS.items():
        own = [cell for cell in cells if cell.device == device]
        for pair in _pairs_far_apart(own, _NEARLY * _FACTOR, _NEARLY * least):
            found = _with_pair(found, case, pair)
    return found


def _with_pair(found: Assessment, case: Case, pair: Contrast) -> Assessment:
    """Add to `found` what the rounds of one pair show: nothing, a note, or `slower`."""
    fast, slow = sorted(pair.cells, key=_seconds)
    fast_times, slow_times = _times_against(fast, slow), _times_against(slow, fast)
    rounds = list(zip(fast_times, slow_times, strict=False))
    if any(
        quick is None or long is None or long < _FACTOR_IN_EACH_ROUND * quick
        for quick, long in rounds
    ):
        return found
    # The values of a variable have no order.
    became_faster = slow is pair.before and not isinstance(pair.axis, Variable)
    if len(rounds) < _ROUNDS:
        note = (
            f"It seems to take longer on {case.where([slow])} than on {case.where([fast])}, but "
            "the two were not timed alternately on one machine. Run them again with one command."
        )
        suspected = {} if became_faster else {Verdict.SLOWER: Contrast(pair.axis, fast, slow)}
        return replace(
            found.noting(note),
            to_time=[*found.to_time, pair],
            suspected={**suspected, **found.suspected},
        )
    short, long = (min(time or 0 for time in times) for times in (fast_times, slow_times))
    if long < max(_FACTOR * short, _LEAST_SECONDS[slow.device]):
        return found
    slowly = f"{_in_seconds(long)} on {case.where([slow])}"
    quickly = f"{_in_seconds(short)} on {case.where([fast])}"
    method = f"as the best of {len(rounds)} runs each"
    if became_faster:
        return found.noting(f"It became faster: it takes {quickly}, against {slowly}, {method}.")
    times = f"{slowly}, against {quickly}, {method}"
    if found.finding.slowdown:
        return found.noting(f"It also takes {times}.")
    names = {"before": case.labels.name(fast.column), "after": case.labels.name(slow.column)}
    slowdown = Slowdown(**names, before_seconds=short, after_seconds=long)
    return _slower(found, case, Contrast(pair.axis, fast, slow), slowdown, times)


def _slower(
    found: Assessment, case: Case, pair: Contrast, slowdown: Slowdown, times: str
) -> Assessment:
    found = replace(found, shown_by={**found.shown_by, Verdict.SLOWER: pair})
    if found.finding.verdict is Verdict.CHANGED:
        return found.revised(slowdown=slowdown).noting(f"It is slower too: {times}.")
    blame = caveats.blame(case, [pair])
    finding = case.finding(
        Verdict.SLOWER,
        f"It slows down {blame.phrase}: it takes {times}.",
        slowdown=slowdown,
        notes=[*blame.notes, *caveats.lacking_api(case), *found.finding.notes],
        **blame.fields,
    )
    return replace(found, finding=finding, contrasts=[pair])


def _pairs_far_apart(cells: Sequence[Cell], factor: float, least: float) -> list[Contrast]:
    """The closest pairs in which one cell takes at least `least`, and `factor` times the other."""
    costs = {cell.column: value for cell in cells if (value := _best_seconds(cell)) is not None}
    threshold = max(least, factor * min(costs.values(), default=0))
    high = {column for column, value in costs.items() if value >= threshold}
    if not high:
        return []
    ceiling = min(costs[column] for column in high) / factor
    low = {column for column, value in costs.items() if value <= ceiling}
    clear = [cell for cell in cells if cell.column in high or cell.column in low]
    return clearest_contrasts(clear, lambda cell: cell.column in high)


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
            rounds = [_times_against(fast, slow), _times_against(slow, fast)]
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
        f"{_in_seconds(_seconds(cell))} and {size(_memory(cell))} on {case.where([cell])}"
        for cell in cells
    )
    return f"Time and peak memory, without imports: {'; '.join(costs)}."


def _best_seconds(cell: Cell) -> float | None:
    """The least time that a cell has taken. Whatever disturbs a run can only add to it."""
    times = [cell.script_seconds, *(time for series in cell.timings.values() for time in series)]
    return min((time for time in times if time is not None), default=None)


def _times_against(cell: Cell, other: Cell) -> Sequence[float | None]:
    """The seconds that `cell` took in each round with `other`. None stands for a failed run."""
    return cell.timings.get(other.column.id, ())


def _in_seconds(seconds: float) -> str:
    return "under 0.01 s" if seconds < 0.01 else f"{float(f'{seconds:.2g}'):g} s"


def _seconds(cell: Cell) -> float:
    return _best_seconds(cell) or 0


def _memory(cell: Cell) -> int:
    return cell.peak_memory or 0
