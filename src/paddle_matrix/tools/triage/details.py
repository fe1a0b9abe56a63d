"""The last step of a triage: the first value that differs, and a short script."""

from paddle_matrix.axes import Column
from paddle_matrix.errors import PaddleMatrixError
from paddle_matrix.inputs.bugs.judging.reproduction import closest_pair
from paddle_matrix.results.bug_reports import Reproduction
from paddle_matrix.results.tool_answers import ShortScript, TriageNotes
from paddle_matrix.session.session import Session
from paddle_matrix.tools.diff.tracing import first_difference
from paddle_matrix.tools.reduce.command import shorten
from paddle_matrix.tools.reduce.edits.rendering import count_lines
from paddle_matrix.tools.reduce.question import question_about
from paddle_matrix.tools.triage.search.report_runs import ReportRuns
from paddle_matrix.vocabulary import Outcome, version_key

_LONG_SCRIPT = 20  # lines of code; a shorter one is shown as it is
_SECONDS_TO_CONFIRM = 30  # kept back from a reduction, for the runs that confirm its result


def diff_and_reduce(runs: ReportRuns, session: Session, notes: TriageNotes) -> TriageNotes:
    """Add to `notes` what `diff` and `reduce` find, where they apply."""
    answer = runs.answer()
    bad, good = _sides(runs, answer)
    if not bad or answer.kind == "no-error":  # an empty script would raise no error either
        return notes
    cell, subject = runs.judged[bad].cell, runs.planned(bad)
    if answer.is_flaky or cell.outcome is Outcome.OUT_OF_MEMORY:
        return notes
    control = runs.planned(good, like=bad) if good else None
    if control and runs.executor.ledger.cell(control).outcome is not Outcome.PASS:
        control = None
    if control and (answer.kind == "value" or cell.outcome is Outcome.WRONG_RESULT):
        pair = sorted((control, subject), key=lambda c: version_key(c.environment.column.paddle))
        notes = notes.model_copy(update={"diff": first_difference(runs.executor, pair)})
    if count_lines(subject.script.code) <= _LONG_SCRIPT:
        return notes
    seconds = runs.budget.seconds_left - _SECONDS_TO_CONFIRM
    if seconds <= 0:
        return notes.model_copy(update={"stopped_by": "time"})
    try:
        question = question_about(subject, control, session, answer.kind == "value")
        found = shorten(question, runs.executor.host(), seconds)
    except PaddleMatrixError as problem:  # the rest of the reply stands without it
        runs.budget.note(f"The script is not reduced. {problem}")
        return notes
    if not found.confirmed or found.lines >= found.original_lines:
        return notes
    short = ShortScript(text=found.text, lines=found.lines, original_lines=found.original_lines)
    return notes.model_copy(update={"reduced": short})


def _sides(runs: ReportRuns, answer: Reproduction) -> tuple[Column | None, Column | None]:
    """A column with the bug, and the most alike one without it, if the answer rests on one."""
    judged = list(runs.judged.values())
    across = (each for each in judged if each.cell.paddle in (answer.before, answer.after))
    if pair := closest_pair(across) or (answer.needs and closest_pair(judged)):
        return pair
    return runs.plainest_showing(), None
