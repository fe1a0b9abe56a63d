"""Runs a cell again with the same seed, to learn what its output depends on."""

from collections.abc import Collection, Mapping

from paddle_matrix.execution.executor import Executor
from paddle_matrix.execution.jobs import RunMode, patience_after
from paddle_matrix.grouping import grouped
from paddle_matrix.output.noise import MOVED_RUNS_FOR_A_COIN
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.results.printouts import NOTHING_PRINTED, Experiment
from paddle_matrix.vocabulary import Outcome

FIRST = Experiment("moved")


def experiment(executor: Executor, wanted: Mapping[PlannedCell, Collection[Experiment]]) -> bool:
    """Make those experiments that have not been made. False if none could be."""
    ledger = executor.ledger
    runs = [
        (planned, mode_of(each, ledger.cell(planned).seconds))
        for planned, own in wanted.items()
        for each in sorted(set(own) - ledger.experiments_of(planned))
    ]
    attempts = executor.run_aside(runs, "Telling noise from change")
    for (planned, mode), attempt in attempts.items():
        assert mode.experiment
        ledger.add_experiment(planned, mode.experiment, attempt)
    return bool(attempts)


def prepare_for_merging(executor: Executor) -> None:
    """With `--repeat`, give a script that runs in only one environment its moved runs.

    Its output may be compared with that of another command, when nothing can be run any more.
    """
    count = min(executor.options.repeat - 1, MOVED_RUNS_FOR_A_COIN)
    cells = executor.ledger.cells() if count else {}
    by_script = grouped(cells, lambda planned: planned.script)
    lone = (planned for planned, *others in by_script.values() if not others)
    wanted = {
        planned: [Experiment("moved", number) for number in range(count)]
        for planned in lone
        if cells[planned].outcome is Outcome.PASS
        if cells[planned].printed not in (None, NOTHING_PRINTED.digest)
    }
    experiment(executor, wanted)


def mode_of(experiment: Experiment, seconds: float | None) -> RunMode:
    """How to run it after a first run of `seconds`. Only a new process has other addresses."""
    return RunMode(
        cold=experiment == FIRST, experiment=experiment, patience=patience_after(seconds)
    )
