"""`triage`: runs a bug report's code in environments that it chooses, and writes a reply."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from paddle_matrix.axes import Column
from paddle_matrix.config.options import Options
from paddle_matrix.errors import InputError, Interrupted, PaddleMatrixError, Unavailable
from paddle_matrix.inputs.bugs.judging.reproduction import closest_pair
from paddle_matrix.inputs.bugs.reading.reports import NoCode
from paddle_matrix.inputs.bugs.reply.addressee import Addressee
from paddle_matrix.inputs.bugs.reply.triage_reply import request_for_code
from paddle_matrix.inputs.bugs.reply.writing import write_reply
from paddle_matrix.inputs.bugs.report_script import from_reports
from paddle_matrix.ownership import own_files
from paddle_matrix.planning.cells import plan_cell, required_python
from paddle_matrix.progress import Monitor
from paddle_matrix.results.bug_reports import Reproduction
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.model import Results
from paddle_matrix.results.tool_answers import (
    DEFAULT_DISK,
    DEFAULT_SECONDS,
    ShortScript,
    TriageNotes,
)
from paddle_matrix.session.request import Request
from paddle_matrix.session.session import Session, prepare_output
from paddle_matrix.text import printable_name
from paddle_matrix.tools.diff.tracing import first_difference
from paddle_matrix.tools.reduce.command import shorten
from paddle_matrix.tools.reduce.edits.rendering import count_lines
from paddle_matrix.tools.reduce.question import question_about
from paddle_matrix.tools.triage.github.issues import Posted
from paddle_matrix.tools.triage.given_script import find_script, write_draft
from paddle_matrix.tools.triage.post import post_text
from paddle_matrix.tools.triage.scenario import require_free, save_scenario
from paddle_matrix.tools.triage.search.allowance import Budget
from paddle_matrix.tools.triage.search.candidates import Columns
from paddle_matrix.tools.triage.search.investigation import investigate
from paddle_matrix.tools.triage.search.needs import package_threshold
from paddle_matrix.tools.triage.search.report_runs import ReportRuns
from paddle_matrix.tools.triage.source import ReportSource, read_source, read_triage_request
from paddle_matrix.vocabulary import Outcome, version_key

_LONG_SCRIPT = 20  # lines of code; a shorter one is shown as it is
_KINDS_WITHOUT_SYMPTOM = ("no-error", "warning", "speed")  # that `diff` or `reduce` could follow
_SECONDS_TO_CONFIRM = 30  # kept back from a reduction, for the runs that confirm its result


@dataclass(frozen=True)
class Triage:
    """What `triage` found."""

    reply: str  # as it stands in reply.md; its first line is the answer
    reproduction: Reproduction
    notes: TriageNotes
    cells: list[Cell]  # those of this triage
    results: Results  # all that the output folder now holds
    files: list[Path]
    scenario: Path | None = None  # the script that was saved
    posted: Posted | None = None
    draft: Path | None = None  # the script to finish, if it is unclear what the code should do


def triage(
    source: str | Path,
    options: Options | None = None,
    monitor: Monitor | None = None,
    *,
    budget: float = DEFAULT_SECONDS,
    disk: int = DEFAULT_DISK,
    save: Path | None = None,
    post: bool = False,
    script: str | Path | None = None,
) -> Triage:
    """Answer the bug report at `source`: an issue's URL, a file, or `-` for standard input.

    It takes about `budget` seconds and `disk` new bytes at most. `save` is a folder in which to put
    the case as a scenario. With `post` the reply becomes a comment on the issue. A report without
    usable code raises `InputError`, after a reply that asks for it has been written.

    `script` is a file whose failure is the bug, or the URL of a collaborator's comment that has
    one. It runs in the place of the report's code.
    """
    options, monitor = options or Options(), monitor or Monitor()
    prepare_output(options.out, monitor, [source])
    if save:
        require_free(save)
    read = read_source(source, options.out, monitor, will_post=post)
    given = find_script(script, read.issue, options.out, monitor) if script else None
    limits = Budget(monitor, budget, disk)
    try:
        request = read_triage_request(read.path, given, options, limits)
    except NoCode as problem:
        raise _ask_for_code(problem, read, options, monitor, post) from problem
    found = _answer(request, read, limits, save, post)
    if post and read.issue and not monitor.stopped:
        return replace(found, posted=post_text(read.issue, found.reply, monitor))
    return found


def _answer(
    request: Request, source: ReportSource, budget: Budget, save: Path | None, will_post: bool
) -> Triage:
    session, script = Session(request, budget), request.scripts[0]
    if will_post:  # with no engine this raises, so that no empty answer replaces an earlier one
        session.machine.host()
    columns = Columns(session.request.planner, session.machine, required_python(script))
    arguments = request.resolver.secrets.in_arguments(request.options.axes_as_arguments())
    notes = TriageNotes(
        issue=source.url,
        arguments=arguments,
        newest=columns.newest,
        unavailable=columns.unavailable,
    )
    with session:
        runs = ReportRuns(session.executor, columns, from_reports(request.found), budget)
        try:
            with suppress(Interrupted):
                investigate(runs)
                notes = notes.revised(threshold=package_threshold(runs))
                session.confirm(with_controls=False)  # they have run
                notes = _diff_and_reduce(runs, session, notes)
            _explain_if_nothing_ran(runs)
        finally:  # whatever went wrong, the notes are stored with the cells
            notes = notes.revised(
                stopped_by=notes.stopped_by or budget.shortfall, untried=tuple(runs.untried)
            )
            stored = session.store(triage=notes)
        scenario = save_scenario(save, runs, source.url) if save else None
    name = script.name.scenario
    answer = next(each for each in stored.results.reproductions if each.scenario == name)
    reply = stored.replies[name].text
    found = Triage(reply, answer, notes, stored.cells, stored.results, stored.files, scenario)
    own = next((each for each in runs.scripts if each.name.variant in answer.variants), None)
    has_run = any(cell.has_result for cell in stored.cells)
    draft = (
        write_draft(own.report, answer, request.options.out, budget) if own and has_run else None
    )
    return replace(found, draft=draft)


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


def _ask_for_code(
    problem: NoCode, source: ReportSource, options: Options, monitor: Monitor, post: bool
) -> InputError:
    """Write the reply to a report without usable code, and give the error to end with."""
    language = (problem.report.language or "en") if options.lang == "auto" else options.lang
    reply = request_for_code(problem.report, problem.is_damaged, language, source.url)
    addressee = Addressee(printable_name(source.path.stem), issue=source.url or "")
    with own_files(options.out, monitor) as files:
        written = write_reply(files, addressee, reply, is_latest=True)
    if post and source.issue:
        post_text(source.issue, reply, monitor)
    return InputError(
        f"{problem}\n{written.path} tells the reporter so. If you can write a script that fails on "
        "the bug, give it with `--script FILE`."
    )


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
