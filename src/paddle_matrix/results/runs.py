"""Several runs of one script in one environment, joined into the one cell that is stored."""

from collections.abc import Sequence

from paddle_matrix.results.model import Cell
from paddle_matrix.text import one_line

_MAX_OTHER_FAILURES = 3


def joined_runs(runs: Sequence[Cell]) -> Cell:
    """The first run that failed, since that has the evidence, with the outcomes of all.

    A failure that may be Paddle's outranks one that is not.
    """
    shown = min(runs, key=lambda run: (not run.outcome.fails, bool(run.foreign)))
    others = [other for run in runs for other in run.other_failures]
    others += (_describe(run) for run in runs if run.failure and _kind(run) != _kind(shown))
    update = {
        "runs": tuple(outcome for run in runs for outcome in run.runs or [run.outcome]),
        "other_failures": tuple(dict.fromkeys(others))[:_MAX_OTHER_FAILURES],
        "cached": all(run.cached for run in runs),
    }
    return shown.model_copy(update=update)


def _kind(run: Cell) -> tuple[object, ...]:
    """How a run failed, without its message, which may quote values that vary."""
    failure = run.failure
    return run.outcome, failure and (failure.exception, failure.location, failure.script_line)


def _describe(run: Cell) -> str:
    """`error at line 7 (ValueError: Shape mismatch)`."""
    assert run.failure
    where = f" at line {run.failure.script_line}" if run.failure.script_line else ""
    said = ": ".join(filter(None, [run.failure.exception, one_line(run.failure.message, 150)]))
    return f"{run.outcome}{where} ({said})" if said else f"{run.outcome}{where}"
