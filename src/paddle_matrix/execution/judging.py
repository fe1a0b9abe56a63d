"""Turns one attempt into a cell: classifies it, and masks hidden values in what it quotes."""

from paddle_matrix.errors import describe_fault
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.placeholders import unrun_cell
from paddle_matrix.inputs.suites.judging.suite_outcomes import classify_run
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.results.model import Cell

_QUOTING_FIELDS = ("failure", "reason", "hints", "notes")


def judged(planned: PlannedCell, attempt: Attempt) -> Cell:
    """Classify one attempt, and give it as a `Cell` that holds no hidden value."""
    cell, mask = _classified(planned, attempt), planned.environment.secrets.mask
    if (masked := attempt.masked(mask)) is attempt:
        return cell
    # A message is cut and tidied, after which a value in it may no longer be recognised.
    shown = _classified(planned, masked)
    if (shown.outcome, bool(shown.foreign)) == (cell.outcome, bool(cell.foreign)):
        return shown
    return cell.model_copy(update={name: mask(getattr(cell, name)) for name in _QUOTING_FIELDS})


def _classified(planned: PlannedCell, attempt: Attempt) -> Cell:
    """A fault in classifying makes the cell `not-run`."""
    log = attempt.log.decode(errors="replace")
    try:
        return classify_run(unrun_cell(planned, ""), attempt.evidence, log)
    except Exception as error:
        reason = f"The run ended, but its outcome could not be determined. {describe_fault(error)}"
        return unrun_cell(planned, reason)
