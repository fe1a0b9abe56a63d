"""The triage of one report, step by step, inside a session."""

from contextlib import suppress
from functools import cached_property

from paddle_matrix.axes import Column
from paddle_matrix.errors import Interrupted, PaddleMatrixError, Unavailable
from paddle_matrix.inputs.bugs.judging.reproduction import closest_pair
from paddle_matrix.inputs.bugs.report_script import from_reports
from paddle_matrix.planning.cells import plan_cell, required_python
from paddle_matrix.results.bug_reports import Reproduction
from paddle_matrix.results.tool_answers import ShortScript, TriageNotes
from paddle_matrix.session.session import Session
from paddle_matrix.tools.diff.tracing import first_difference
from paddle_matrix.tools.reduce.command import shorten
from paddle_matrix.tools.reduce.edits.rendering import count_lines
from paddle_matrix.tools.reduce.question import question_about
from paddle_matrix.tools.triage.search.allowance import Budget
from paddle_matrix.tools.triage.search.candidates import Columns
from paddle_matrix.tools.triage.search.investigation import investigate
from paddle_matrix.tools.triage.search.needs import package_threshold
from paddle_matrix.tools.triage.search.report_runs import ReportRuns
from paddle_matrix.vocabulary import Outcome, version_key

_LONG_SCRIPT = 20  # lines of code; a shorter one is shown as it is
_KINDS_WITHOUT_SYMPTOM = ("no-error", "warning", "speed")  # that `diff` or `reduce` could follow
_SECONDS_TO_CONFIRM = 30  # kept back from a reduction, for the runs that confirm its result


class Inquiry:
    """Its runs go into the session's ledger, and what else it finds into `notes`."""

    def __init__(self, session: Session, budget: Budget, issue: str | None) -> None:
        request = session.request
        self.session, self._budget = session, budget
        self.columns = Columns(
            request.planner, session.machine, required_python(request.scripts[0])
        )
        arguments = request.resolver.secrets.in_arguments(request.options.axes_as_arguments())
        self.notes = TriageNotes(
            issue=issue,
            arguments=(*arguments, "--no-controls") if request.options.no_controls else arguments,
            newest=self.columns.newest,
            unavailable=self.columns.unavailable,
        )

    @cached_property
    def runs(self) -> ReportRuns:
        reports = from_reports(self.session.request.found)
        return ReportRuns(self.session.executor, self.columns, reports, self._budget)

    def reserve_newest(self) -> None:
        self.runs.reserve(self.columns.plain(self.columns.newest, "cpu"))

    def conduct(self, with_details: bool) -> None:
        """Search the environments. The details are the first wrong value and a short script."""
        runs = self.runs
        try:
            with suppress(Interrupted):
                investigate(runs)
                self.notes = self.notes.revised(threshold=package_threshold(runs))
                self.session.confirm(with_controls=False)  # they have run
                if with_details:
                    self.notes = _diff_and_reduce(runs, self.session, self.notes)
            _explain_if_nothing_ran(runs)
        finally:
            stopped_by = self.notes.stopped_by or self._budget.shortfall
            self.notes = self.notes.revised(stopped_by=stopped_by, untried=tuple(runs.untried))


def _explain_if_nothing_ran(runs: ReportRuns) -> None:
    """If not one environment could be tried, store a cell that says why."""
    ledger, planner = runs.executor.ledger, runs.columns.planner
    if ledger.cells():
        return
    environment = planner.environments(runs.columns.releases[-1:], None, needs_gpu=True)[0]
    no_room = Unavailable("No environment fits the budget. Raise `--disk` or `--budget`.")
    for cell in (plan_cell(script, environment, planner.resolver) for script in runs.scripts):
        ledger.expect(cell)
        ledger.refuse(cell, 0, cell.obstacle or no_room)


def _diff_and_reduce(runs: ReportRuns, session: Session, notes: TriageNotes) -> TriageNotes:
    """Add to `notes` what `diff` and `reduce` find, where they apply."""
    answer = runs.answer()
    bad, good = _sides(runs, answer)
    if not bad or answer.kind in _KINDS_WITHOUT_SYMPTOM:
        return notes
    cell, subject = runs.judged[bad].cell, runs.planned(bad)
    if answer.is_flaky or cell.outcome is Outcome.OUT_OF_MEMORY:
        return notes
    control = runs.planned(good, like=bad) if good else None
    if control and runs.executor.ledger.cell(control).outcome is not Outcome.PASS:
        control = None
    if control and (answer.kind == "value" or cell.outcome is Outcome.WRONG_RESULT):
        pair = sorted((control, subject), key=lambda c: version_key(c.environment.column.paddle))
        notes = notes.revised(diff=first_difference(runs.executor, pair))
    if count_lines(subject.script.code) <= _LONG_SCRIPT:
        return notes
    seconds = runs.budget.seconds_left - _SECONDS_TO_CONFIRM
    if seconds <= 0:
        return notes.revised(stopped_by="time")
    try:
        question = question_about(subject, control, session, answer.kind == "value")
        found = shorten(question, runs.executor.host(), seconds)
    except PaddleMatrixError as problem:  # the rest of the reply stands without it
        runs.budget.note(f"The script is not reduced. {problem}")
        return notes
    if not found.confirmed or found.lines >= found.original_lines:
        return notes
    short = ShortScript(text=found.text, lines=found.lines, original_lines=found.original_lines)
    return notes.revised(reduced=short)


def _sides(runs: ReportRuns, answer: Reproduction) -> tuple[Column | None, Column | None]:
    """A column with the bug, and the most alike one without it, if the answer rests on one."""
    judged = list(runs.judged.values())
    across = (each for each in judged if each.cell.paddle in (answer.before, answer.after))
    if pair := closest_pair(across) or (answer.needs and closest_pair(judged)):
        return pair
    return runs.plainest_showing(), None
