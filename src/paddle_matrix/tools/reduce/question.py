"""The first step of `reduce`: an ordinary run, which shows where the script fails and passes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from paddle_matrix.axes import Column, ColumnLabels
from paddle_matrix.catalog.selection import nearest_releases
from paddle_matrix.errors import InputError, Interrupted, Unavailable
from paddle_matrix.execution.ledger import Ledger
from paddle_matrix.inputs.bugs.judging.wrong_values import judge_values
from paddle_matrix.inputs.bugs.report_script import ReportScript
from paddle_matrix.outcomes.signatures import describe_outcome
from paddle_matrix.planning.cells import PlannedCell, plan_cell, required_python
from paddle_matrix.progress import Monitor
from paddle_matrix.results.bug_reports import PastedReport, Reproduction
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.printouts import Origin
from paddle_matrix.session.request import Request
from paddle_matrix.session.session import Session
from paddle_matrix.tools.reduce.search.baseline import Question
from paddle_matrix.tools.reduce.search.original import Original
from paddle_matrix.tools.reduce.search.trials import Trial
from paddle_matrix.vocabulary import Outcome, version_key

_Cells = dict[PlannedCell, Cell]
_MAX_TRIED = 6


def run_original(session: Session, control: str | None) -> Question:
    """Run and store the original, and give what there is to reduce."""
    asked = session.plan().cells
    if not asked:
        raise InputError(
            "The `devices` and `releases` in the script's header rule out every environment that "
            "you asked for. Change `--device` or `--paddle`."
        )
    controls = _plan_control(session.request, control, asked) if control else []
    with session:
        session.run([*asked, *controls])
        answers = session.store().results.reproductions
        if session.monitor.stopped:
            raise Interrupted
        cells, script = session.executor.ledger.cells(), asked[0].script
        own = (each for each in answers if each.scenario == script.name.scenario)
        answer = next(own, None) if isinstance(script, ReportScript) else None
        subject = _choose_subject({each: cells[each] for each in asked}, answer)
        others = {each: cells[each] for each in controls or asked if each != subject}
        chosen = _choose_control(subject, others, bool(controls))
        cell = cells[subject]
        is_quoted = bool(answer and answer.kind == "value" and _is_reported(cell, answer))
        question = question_about(subject, chosen, session, is_quoted)
    return replace(question, notes=tuple(_caveats(cell, answer)))


def question_about(
    subject: PlannedCell, control: PlannedCell | None, session: Session, is_quoted: bool
) -> Question:
    """What to reduce, given a cell that has run and perhaps another that has passed.

    `is_quoted` says that the cell prints the wrong value of its bug report.
    """
    executor, script = session.executor, subject.script
    folder, cell = executor.ledger.folder, executor.ledger.cell(subject)
    evidence = folder.read_evidence(cell)
    assert evidence, "a cell that ran has its evidence"
    report = script.report if is_quoted and isinstance(script, ReportScript) else None
    return Question(
        Original(executor.script_of(subject)),
        subject,
        Trial(cell, evidence),
        control,
        lambda: list(islice(_built_neighbours(subject, session), _MAX_TRIED)),
        _origins_of_wrong_value(report, subject, executor.ledger) if report else (),
    )


def _plan_control(
    request: Request, control: str, asked: Sequence[PlannedCell]
) -> list[PlannedCell]:
    supply = request.resolver.supply
    try:
        releases = supply.select(supply.name_wheels(control))
    except (InputError, ValueError) as problem:
        raise InputError(f"--control: {problem}") from problem
    if len(releases) != 1 or any(each.environment.column.paddle in releases for each in asked):
        raise InputError(
            "--control takes one release, other than the one that fails. Write, for example, "
            "`--paddle 3.3.1 --control 2.6.2`."
        )
    # The script's header may keep it to the releases that have the bug.
    options = replace(request.options, paddle=releases[0], column=None)
    environments = replace(request, options=options).plan(Monitor()).environments
    return [plan_cell(s, each, request.resolver) for s in request.scripts for each in environments]


def _choose_subject(cells: _Cells, answer: Reproduction | None) -> PlannedCell:
    """The newest cell with the reporter's bug, or else with a failure, or else that ran."""

    def rank(planned: PlannedCell) -> tuple[bool, ...]:
        cell = cells[planned]
        ran = cell.outcome is not Outcome.NOT_RUN
        return ran, _is_reported(cell, answer), cell.outcome.fails, cell.variant == "repro"

    subject = max(reversed(cells), key=rank)
    cell = cells[subject]
    if cell.outcome is Outcome.NOT_RUN:
        raise Unavailable(f"The script could not run on {_name(cell.column)}. {cell.reason}")
    if cell.outcome is Outcome.OUT_OF_MEMORY:
        raise InputError(
            f"The script runs out of memory on {_name(cell.column)}. That cannot be reduced, since "
            "any large array fails in the same way. Raise `--memory` to see how the script ends."
        )
    if cell.varies:
        how = "only sometimes" if cell.flaky else "in more than one way"
        raise InputError(
            f"The script fails {how} on {_name(cell.column)}. Seed its random numbers, or repeat "
            "the failing part in a loop until every run ends alike."
        )
    return subject


def _choose_control(subject: PlannedCell, cells: _Cells, is_named: bool) -> PlannedCell | None:
    """The last of the script's other cells that passed. Raises if `--control` did not pass."""
    own = {planned: cell for planned, cell in cells.items() if planned.script is subject.script}
    passing = [planned for planned, cell in own.items() if cell.outcome is Outcome.PASS]
    if passing or not is_named:
        return passing[-1] if passing else None
    cell = next(iter(own.values()))
    if cell.outcome is Outcome.NOT_RUN:
        raise Unavailable(
            f"--control: The script could not run on {_name(cell.column)}. {cell.reason}"
        )
    raise InputError(
        f"--control: The script does not pass on {_name(cell.column)}, but ends with "
        f"{describe_outcome(cell.outcome, cell.failure)}. Name a release on which it passes, or "
        "leave the option out."
    )


def _is_reported(cell: Cell, answer: Reproduction | None) -> bool:
    """Whether this cell shows the bug that the report describes."""
    shown = (each for each in (answer.details if answer else ()) if each.status == "present")
    return any((each.variant, each.column) == (cell.variant, cell.column.id) for each in shown)


def _origins_of_wrong_value(
    report: PastedReport, subject: PlannedCell, ledger: Ledger
) -> list[Origin]:
    """The statements that print a bug report's wrong value."""
    cells = [cell for planned, cell in ledger.cells().items() if planned.script is subject.script]
    judged = judge_values(report, cells, ledger.folder, speaks_of_error=False)
    readings = (each.reading for each in judged if each.cell == ledger.cell(subject))
    return [line.line.origin for reading in readings if reading for line in reading.lines]


def _caveats(cell: Cell, answer: Reproduction | None) -> Iterator[str]:
    if answer and not _is_reported(cell, answer):
        yield "This is not known to be the reporter's bug: see reply.md."
    if cell.foreign:
        yield f"This failure is not caused by Paddle: {cell.foreign}"


def _name(column: Column) -> str:
    return ColumnLabels([column]).name(column)


def _built_neighbours(subject: PlannedCell, session: Session) -> Iterator[PlannedCell]:
    """Yield the script in built environments near its own. Nothing is downloaded for a guess.

    First comes its release without changed packages and variables, then one release of each series.
    """
    planner, host = session.request.planner, session.executor.host()
    script, own = subject.script, subject.environment
    if own.unchanged != own:
        yield plan_cell(script, own.unchanged, planner.resolver)
    series_seen = set()
    for release in nearest_releases(own.column.paddle, planner.resolver.catalog.releases):
        series = version_key(release).release[:2]
        build = planner.catalog.build_for(release, "cpu")
        if release == own.column.paddle or series in series_seen or (build and build.awaits_lock):
            continue
        with suppress(InputError, Unavailable):  # the options may not suit that release
            for environment in planner.environments([release], required_python(script), False):
                cell = plan_cell(script, environment, planner.resolver)
                is_comparable = environment.column.device == own.column.device and not cell.obstacle
                if is_comparable and not host.space.cost([host.layer(environment)]).store:
                    series_seen.add(series)
                    yield cell
                    break
