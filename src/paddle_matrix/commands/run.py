"""`run` and `test`: scripts or a suite in, results and a report out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from paddle_matrix.axes import Column
from paddle_matrix.ci.unused import Coverage
from paddle_matrix.commands.update_expectations import update_headers, update_loads
from paddle_matrix.config.options import Options
from paddle_matrix.config.projects import Invocation
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.bugs.report_script import from_reports
from paddle_matrix.planning.cells import PlannedCell, plan_cell
from paddle_matrix.progress import Monitor
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.scripts.script import REPRO
from paddle_matrix.session.inputs import INPUTS
from paddle_matrix.session.replaced_wheels import successors
from paddle_matrix.session.request import Request
from paddle_matrix.session.session import Session
from paddle_matrix.session.storing import Run


def run(
    paths: Sequence[Path] = (),
    options: Options | None = None,
    monitor: Monitor | None = None,
    *,
    args: Sequence[str] = (),
    name: str | None = None,
    extras: Sequence[str] = (),
    groups: Sequence[str] = (),
    requirements: Sequence[str] = (),
) -> Run:
    """Run scripts, scenario folders or bug reports; with no path, all that matrix.yaml names.

    `args` are a script's arguments. With no path they are a command, which runs in a copy of the
    current folder. `name` names its row.
    """
    asked = Invocation.of(name, args=args, extras=extras, groups=groups, requirements=requirements)
    return run_matrix(Session.start(paths, options or Options(), monitor or Monitor(), asked=asked))


def test(
    project: Path | None = None,
    options: Options | None = None,
    monitor: Monitor | None = None,
    *,
    args: Sequence[str] = (),
    extras: Sequence[str] = (),
    groups: Sequence[str] = (),
    requirements: Sequence[str] = (),
) -> Run:
    """Run a project's tests, with `args` for pytest, and give a row to each.

    With no `project` it is the installed package that follows `--pyargs`, or else each suite of
    matrix.yaml, or else the current folder. `requirements` are files in the project.
    """
    from paddle_matrix.inputs.suites.suite_choice import suite_settings  # slow to import

    asked = suite_settings(
        project, args=args, extras=extras, groups=groups, requirements=requirements
    )
    return run_matrix(Session.start((), options or Options(), monitor or Monitor(), asked))


vars(test)["__test__"] = False  # or pytest would collect it from a module that imports it


def run_matrix(session: Session) -> Run:
    """Run all the cells of a request, confirm its verdicts, and store the results."""
    request, options, monitor = session.request, session.request.options, session.monitor
    if options.update_expectations and (reports := from_reports(request.found)):
        for kind in INPUTS:
            kind.prepare(reports, options.out, monitor)
        raise InputError(
            "A bug report has no header to update. Run its script instead, which is saved as "
            f"{reports[0].path}."
        )
    earlier = ResultFolder(options.out).read_if_there()
    if options.failed:
        planned = _failed_before(request, earlier, monitor)
        session.request = replace(request, options=replace(options, fresh=True))
    else:
        planned = _whole_matrix(session)
    _note_namesakes(request, earlier, monitor)

    problems: list[str] = []
    with session:
        session.run([cell for cell in planned if not cell.script.chooses_its_runs])
        session.follow_up()
        session.confirm(among_passes=True)
        if options.update_expectations:
            session.request, problems = update_headers(session.request, session.executor)
        session.run_own([cell for cell in planned if cell.script.chooses_its_runs])
        if options.update_expectations:
            session.request, more = update_loads(session.request, session.executor)
            problems += more
    if problems:
        raise InputError("\n".join([*problems, f"The results are stored in {options.out}."]))
    return session.stored


def _whole_matrix(session: Session) -> list[PlannedCell]:
    """Plan all the cells, and tell the session how to find what they leave out."""
    request, plan = session.request, session.plan()
    if not plan.cells:
        raise InputError(
            "The scripts' `devices` and `releases` leave nothing to run. Change `--device` or "
            "`--paddle`."
        )
    matrix = request.project.matrix
    session.gaps_in = Coverage(request.scripts, plan, request.planner, matrix, request.options).gaps
    return plan.cells


def _note_namesakes(request: Request, stored: Results, monitor: Monitor) -> None:
    earlier = {script.name: script for script in stored.scripts}
    for script in request.describe_scripts():
        other = earlier.get(script.name, script)
        if _scenario_path(other) != _scenario_path(script) and other.digest != script.digest:
            old, new = (
                each.command.line if each.command else each.path for each in (other, script)
            )
            monitor.note(
                f"The stored results of `{script.name}` are of {old}. Those of "
                f"{new} replace them; to keep both, stop now and choose another `--out`."
            )


def _scenario_path(script: ScriptInfo) -> str | None:
    """Its path, spelled alike whether a scenario was given by its folder or by its repro.py."""
    return script.path and script.path.removesuffix(f"/{REPRO}")


def _failed_before(request: Request, stored: Results, monitor: Monitor) -> list[PlannedCell]:
    """The cells that failed or were unexpected, in any stored column that the options allow.

    What failed on a wheel that this run replaces is planned on the new one.
    """
    options, resolver = request.options, request.resolver
    if not stored.cells:
        raise InputError(
            f"--failed needs the results of an earlier run in {options.out}. Run without it."
        )
    if not options.paddle:
        ran = {cell.paddle for cell in stored.cells}
        for release in ran.difference(resolver.catalog.releases):
            with suppress(InputError):  # such as a wheel that another machine has run
                resolver.supply.look_for(resolver.supply.name_wheels(release))
        releases = ran.intersection(resolver.catalog.releases)
        request = replace(request, options=replace(options, paddle=",".join(releases) or None))
    every = request.plan(monitor).cells
    heirs = successors(stored, (cell.environment.column.paddle for cell in every))
    # A suite runs again as a whole, since a test may fail only after others.
    failed = {
        (cell.described_as, cell.revised(paddle=paddle).column): None
        for cell in stored.cells
        if cell.is_to_run_again
        for paddle in heirs.get(cell.paddle, [cell.paddle])
    }
    names = {name for name, _ in failed}
    # So does what chooses its own runs, since one of them may need another environment.
    whole = [c for c in every if c.script.chooses_its_runs and c.script.name in names]
    planned = [cell for cell in every if not cell.script.chooses_its_runs]
    if options.python or options.wanted or options.column:
        return whole + [c for c in planned if (c.script.name, c.environment.column) in failed]

    def place(column: Column) -> object:
        return column.place if options.cuda or options.cudnn else (column.paddle, column.device)

    scripts = {(c.script.name, place(c.environment.column)): c.script for c in planned}
    return whole + [
        plan_cell(scripts[name, place(column)], resolver.resolve(column), resolver)
        for name, column in failed
        if (name, place(column)) in scripts and not request.planner.is_excluded(column)
    ]
