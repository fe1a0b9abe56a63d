"""The predictor's time for one call, and its peak memory, with the environments taking turns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.compat.inside.loaders import ANSWER, ONEDNN, PREDICTOR
from paddle_matrix.inputs.compat.judging.values import Got
from paddle_matrix.inputs.compat.running.loads import FORKED, Load, Loads
from paddle_matrix.inputs.compat.running.models import answer_in

_TURNS = 2


class Usage(NamedTuple):
    seconds_per_call: float
    peak_memory: int


def measure(asked: Sequence[Load], loads: Loads) -> dict[Load, Usage]:
    """The least of each in all turns. Nothing else runs meanwhile."""
    timed = {
        loads.plan(load.using(replace(load.way, is_timed=True))): load
        for load in _one_for_each_place(asked, loads)
    }
    found: dict[Load, Usage] = {}
    for turn in range(_TURNS):
        mode = replace(FORKED, occasion=f"turn {turn}")
        runs = loads.executor.run_aside([(cell, mode) for cell in timed], "Timing", alone=True)
        for (cell, _), attempt in runs.items():
            text, end = answer_in(attempt.printout, ANSWER), attempt.evidence.script
            seconds = Got.model_validate_json(text).seconds if text else None
            if seconds and end and end.peak_memory is not None:
                least = found.get(timed[cell], (seconds, end.peak_memory))
                found[timed[cell]] = Usage(min(seconds, least[0]), min(end.peak_memory, least[1]))
    return found


def _one_for_each_place(asked: Sequence[Load], loads: Loads) -> list[Load]:
    """Of each model, the files that load in the most environments, so that like meets like."""
    working = [
        each for each in asked if each.way.loader in (PREDICTOR, ONEDNN) and loads.works(each)
    ]
    reach = Counter(load.way for load in working)

    def place(load: Load) -> object:
        return load.way.model and load.way.model.name, load.way.loader, load.environment

    return [max(own, key=lambda load: reach[load.way]) for own in grouped(working, place).values()]
