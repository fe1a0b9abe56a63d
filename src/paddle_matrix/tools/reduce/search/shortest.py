"""Shortens a script as far as it goes, and makes sure of the result."""

import time
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from paddle_matrix.errors import InputError, Interrupted, Unavailable
from paddle_matrix.results.tool_answers import Stop
from paddle_matrix.tools.reduce.edits.drafts import Draft
from paddle_matrix.tools.reduce.edits.passes import EVERY_PASS, FOR_A_HANG, KEEPING_VALUES
from paddle_matrix.tools.reduce.edits.rendering import DraftSource
from paddle_matrix.tools.reduce.search.baseline import Baseline
from paddle_matrix.tools.reduce.search.loop import OutOfTime, Reducer
from paddle_matrix.tools.reduce.search.symptoms import SameHang
from paddle_matrix.vocabulary import version_key

_COLD_RUNS = 2
_FURTHER_SEEDS = range(2, 7)
_CAREFUL_SEEDS = 6
_LAST_WITH_FLUID = version_key("2.4.2")


@dataclass(frozen=True)
class Shortest:
    draft: Draft
    is_confirmed: bool  # its finished text has been run in a new process
    stopped_by: Stop | None


def shortest(
    baseline: Baseline, finished: Callable[[Draft], DraftSource], budget: float
) -> Shortest:
    """The shortest draft whose `finished` text shows the symptom, within `budget` seconds."""
    judge, deadline = baseline.judge, time.monotonic() + budget
    is_hang = isinstance(judge.symptom, SameHang)
    passes = KEEPING_VALUES if judge.required else FOR_A_HANG if is_hang else EVERY_PASS
    has_fluid = version_key(judge.subject.environment.column.paddle) <= _LAST_WITH_FLUID
    uses_fluid = has_fluid and judge.original.script.uses_fluid
    reducer = Reducer(judge, baseline.draft, passes, uses_fluid)

    def is_confirmed(draft: Draft) -> bool:
        source, trials = finished(draft), judge.trials
        seeds, numbers = ((), [1]) if is_hang else (_FURTHER_SEEDS, range(1, _COLD_RUNS + 1))
        return all(trials.map(lambda seed: judge.accepts(draft, seed), seeds)) and all(
            trials.map(lambda number: judge.confirms(draft, source, number), numbers)
        )

    try:
        stop = _shorten(reducer, deadline)
        if not _go_back_to_confirmed(reducer.history, is_confirmed) and not (stop or is_hang):
            reducer.seeds = _CAREFUL_SEEDS  # an edit had left the failure to chance
            stop = _shorten(reducer, deadline)
            _go_back_to_confirmed(reducer.history, is_confirmed)
    except Interrupted:
        return Shortest(reducer.best, False, "interrupt")
    except Unavailable as problem:
        judge.trials.host.monitor.note(str(problem))
        return Shortest(reducer.best, False, "environment")
    return Shortest(reducer.best, True, stop)


def _shorten(reducer: Reducer, deadline: float) -> Stop | None:
    try:
        reducer.shorten(deadline)
    except OutOfTime:
        reducer.finish_early()
        return "budget"
    return None


def _go_back_to_confirmed(history: list[Draft], is_confirmed: Callable[[Draft], bool]) -> bool:
    """Drop the drafts after the last that is confirmed. Returns whether the very last one was."""
    if is_confirmed(history[-1]):
        return True

    count = bisect_left(history[:-1], True, key=lambda draft: not is_confirmed(draft))
    if not count:
        raise InputError(
            "The script does not fail in the same way in a new process with unseeded random "
            "numbers, so it may fail only sometimes. Seed them in the script."
        )
    del history[count:]
    return False
