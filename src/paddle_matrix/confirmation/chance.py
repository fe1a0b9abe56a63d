"""Further runs of a short script whose outcome may be a matter of chance."""

import re
from collections.abc import Collection

from paddle_matrix.execution.executor import Executor
from paddle_matrix.execution.jobs import PLAIN, RunMode
from paddle_matrix.execution.target import judged
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.results.cell import Cell
from paddle_matrix.scripts.script import Script
from paddle_matrix.scripts.source import writes_by_index
from paddle_matrix.text import counted
from paddle_matrix.vocabulary import Outcome

_SEEDS = 8  # a check that fails in 4 runs of 10 gets past them all once in 60
_RUNS_TO_CRASH = 4  # a write out of range kills about 6 processes in 10
_SHORT_SECONDS = 1.0
_CHECK = re.compile(rb"\b(assert|raise\b|exit\b)")  # by which a script can fail itself


def repeat_possible_crashes(executor: Executor, said_to_crash: Collection[Script] = ()) -> None:
    """Give more new processes to each script that passes, and may have damaged memory."""
    doubtful = [
        planned
        for planned, cell in executor.ledger.cells().items()
        if cell.outcome is Outcome.PASS and (cell.script_seconds or 0) < _SHORT_SECONDS
        if planned.script in said_to_crash or _may_crash(planned.script, cell)
    ]
    executor.confirm(doubtful, _RUNS_TO_CRASH)


def _may_crash(script: Script, cell: Cell) -> bool:
    if cell.crashed_when_forked or any(r.outcome is Outcome.CRASH for r in script.header.reported):
        return True
    return not script.may_fork and writes_by_index(script.code)


def try_other_seeds(executor: Executor) -> None:
    """Give each such cell a real run with a seed that turns its outcome, if trials find one."""
    ledger = executor.ledger
    trials: list[tuple[PlannedCell, RunMode]] = []
    for planned, cell in ledger.cells().items():
        if not _is_left_to_chance(planned, cell):
            continue
        if cell.device == "cpu" and (cell.script_seconds or 0) < _SHORT_SECONDS:
            seeds = range(ledger.runs_of(planned) + 1, _SEEDS + 1)
            trials += ((planned, RunMode(seed=seed)) for seed in seeds)
        elif cell.outcome is Outcome.PASS and len(cell.runs) < _SEEDS:
            ledger.add_note(
                planned,
                f"It draws random numbers without a seed, and passed in "
                f"{counted(len(cell.runs), 'run')}. `--repeat` tries other seeds.",
            )
    attempts = executor.run_aside(trials, "Trying other seeds")
    turning: dict[PlannedCell, int] = {}
    for planned, mode in filter(attempts.__contains__, trials):
        outcomes = {ledger.cell(planned).outcome, judged(planned, attempts[planned, mode]).outcome}
        if mode.seed and Outcome.PASS in outcomes and any(each.fails for each in outcomes):
            turning.setdefault(planned, mode.seed - 1)
    executor.run_again(turning, "Confirming", PLAIN)


def _is_left_to_chance(planned: PlannedCell, cell: Cell) -> bool:
    is_open = cell.draws_unseeded and not cell.flaky
    is_checked = cell.outcome in (Outcome.PASS, Outcome.WRONG_RESULT)
    return is_open and is_checked and planned.script.mentions(_CHECK)
