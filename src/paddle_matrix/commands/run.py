"""`run`: scripts in, results and a report out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from paddle_matrix.axes import Column
from paddle_matrix.ci.unrun import Gap
from paddle_matrix.ci.unused import Coverage, unplanned_bugs
from paddle_matrix.commands.update_expectations import update_headers
from paddle_matrix.config.options import Options
from paddle_matrix.confirmation.confirm import confirm
from paddle_matrix.errors import InputError
from paddle_matrix.execution.executor import Executor
from paddle_matrix.execution.ledger import Ledger
from paddle_matrix.execution.machine import ThisMachine
from paddle_matrix.inputs.bugs.follow_up import follow_up_reports
from paddle_matrix.inputs.bugs.reply.writing import WrittenReply
from paddle_matrix.planning.cells import PlannedCell, plan_cell
from paddle_matrix.progress import Monitor
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.merge import ResultSet, without_scripts
from paddle_matrix.results.model import Cell, Results, ScriptInfo
from paddle_matrix.scripts.script import REPRO
from paddle_matrix.session.deleted_scripts import deleted_scripts
from paddle_matrix.session.output_folder import prepare_output
from paddle_matrix.session.publishing import Published, Rendering, publish
from paddle_matrix.session.request import Request, read_request
from paddle_matrix.session.scripts_not_run import with_scripts_not_run
from paddle_matrix.storage import DISK_FULL
from paddle_matrix.text import counted, first_few
from paddle_matrix.vocabulary import RESULTS


@dataclass(frozen=True)
class Run:
    """What `run` gives back."""

    cells: list[Cell]  # those of this run
    results: Results  # all that the output folder now holds
    files: list[Path]
    unused: Sequence[Gap] = ()  # what was asked for and no cell accounts for
    replies: Mapping[str, WrittenReply] = field(default_factory=dict)  # by the report's name


def run(
    paths: Sequence[Path] = (), options: Options | None = None, monitor: Monitor | None = None
) -> Run:
    """Run scripts, scenario folders or bug reports; with no path, all that matrix.yaml names."""
    options, monitor = options or Options(), monitor or Monitor()
    prepare_output(options.out, monitor, paths)
    return run_request(read_request(paths, options, monitor), monitor)


def run_request(request: Request, monitor: Monitor) -> Run:
    """Run all the cells of a request, confirm its verdicts, and store the results."""
    options = request.options
    machine = ThisMachine(options, request.project.matrix, monitor)
    request = replace(request, machine=machine)
    stored = ResultFolder(options.out).read_if_there()  # damage is found before anything runs
    request.save_extracted(monitor)
    if options.update_expectations and request.pasted:
        raise InputError(
            "A bug report has no header to update. Run its script instead, which is saved as "
            f"{next(iter(request.pasted)).path}."
        )
    coverage = None
    unplanned: list[Gap] = []
    if options.failed:
        planned = _failed_before(request, stored, monitor)
        request = replace(request, options=replace(options, fresh=True))
    else:
        plan = request.plan(monitor)
        if not (planned := plan.cells):
            raise InputError(
                "The scripts' `devices` and `releases` leave nothing to run. Change `--device` or "
                "`--paddle`."
            )
        unplanned = unplanned_bugs(request.scripts, planned)
        if options.strict_axes:
            coverage = Coverage(plan, request.planner, request.project, options)
    _note_namesakes(request, stored, monitor)
    problems: list[str] = []
    with Ledger(options.out) as ledger:
        executor = Executor(request.options, machine.host, monitor, ledger)
        try:
            executor.run(planned)
            if not (options.failed or options.column):
                follow_up_reports(executor, request.planner, request.pasted)
            confirm(executor, request.planner)
            if options.update_expectations:
                request, problems = update_headers(request, executor)
        finally:  # whatever went wrong, the cells that ran are kept
            finished = store(request, ledger, monitor, coverage, unplanned)
    if problems:
        raise InputError("\n".join([*problems, f"The results are stored in {options.out}."]))
    return finished


def store(
    request: Request,
    ledger: Ledger,
    monitor: Monitor,
    coverage: Coverage | None = None,
    unplanned: Sequence[Gap] = (),
) -> Run:
    """Merge what the ledger holds into the output folder, and render the reports."""
    asked, controls = ledger.cells(), ledger.cells(controls=True)
    scripts = {script.name: script for script in request.describe_scripts()}
    cells = list(asked.values())
    ran = {cell.described_as for cell in cells}
    unused = [*(coverage.gaps(request.scripts, cells) if coverage else ()), *unplanned]
    fresh = Results(
        notes=tuple(map(str, unused)),
        cells=tuple(cells),
        scripts=tuple(script for script in scripts.values() if script.name in ran),
        environments=ledger.environments(asked),
        controls=tuple(controls.values()),
        control_environments=ledger.environments(controls),
    )
    source = ResultSet(ledger.folder, fresh, just_made=True)
    published = _publish(request, source, ledger, monitor)
    own = {(cell.name, cell.column) for cell in cells if cell.has_result}
    kept = [
        c
        for c in published.results.cells
        if c.has_result and (c.name, c.column) not in own and not c.is_collector
    ]
    if kept:
        monitor.note(f"The report also holds {counted(len(kept), 'result')} of earlier runs.")
    if stale := sum(bool(cell.stale and cell.test) for cell in kept):
        monitor.note(
            f"{stale:,} of them are left out, since the project's files or pytest's arguments have "
            "changed. Run those environments again, and have git ignore any output files."
        )
    results = published.results
    return Run(_as_stored(cells, results), results, published.files, unused, published.replies)


def _as_stored(cells: Sequence[Cell], results: Results) -> list[Cell]:
    """A run's cells as they have been concluded. A suite's collectors have a row only at times."""
    stored = {(cell.name, cell.column): cell for cell in results.cells}
    rows = {name for name, _ in stored}
    kept = (
        c
        for c in cells
        if (c.name, c.column) in stored
        or (c.name in rows and not (c.is_collector and c.has_result))
    )
    return [stored.get((c.name, c.column), c) if c.has_result else c for c in kept]


def _publish(request: Request, source: ResultSet, ledger: Ledger, monitor: Monitor) -> Published:
    """Publish a run's results. If the disk is too full for them, their logs make room."""
    out, lang = request.options.out, request.options.lang
    rendering = Rendering(
        formats=("md", *request.options.formats),
        lang=None if lang == "auto" or (lang == "en" and not request.pasted) else lang,
        just_run={script.name.scenario for script in request.scripts if script in request.pasted},
        keep_replies=bool(request.pasted) or lang != "zh",
    )

    def revise(stored: Results) -> Results:
        gone = deleted_scripts(stored.scripts, request.paths, request.found)
        if names := sorted(map(str, gone)):
            monitor.note(f"Dropped the results of what no longer exists: {first_few(names)}.")
        ran = {cell.described_as for cell in source.results.cells}
        return with_scripts_not_run(without_scripts(stored, gone), request, ran)

    try:
        return publish(out, [source], rendering, monitor, revise=revise)
    except OSError as error:
        if error.errno not in DISK_FULL or error.filename != str(out / RESULTS):
            raise
    monitor.note("The disk is full, so this run's logs are left out. They stay in the cache.")
    ledger.discard_files()
    return publish(out, [source], rendering, monitor, revise=revise)


def _note_namesakes(request: Request, stored: Results, monitor: Monitor) -> None:
    earlier = {script.name: script for script in stored.scripts}
    for script in request.describe_scripts():
        other = earlier.get(script.name)
        if (
            other
            and _scenario_path(other) != _scenario_path(script)
            and other.digest != script.digest
        ):
            monitor.note(
                f"The stored results of `{script.name}` are of {other.path}. Those of "
                f"{script.path} replace them; to keep both, stop now and choose another `--out`."
            )


def _scenario_path(script: ScriptInfo) -> str | None:
    """Its path, spelled alike whether a scenario was given by its folder or by its repro.py."""
    return script.path and script.path.removesuffix(f"/{REPRO}")


def _failed_before(request: Request, stored: Results, monitor: Monitor) -> list[PlannedCell]:
    """The cells that failed or were unexpected, in any stored column that the options allow."""
    options, resolver = request.options, request.resolver
    if not stored.cells:
        raise InputError(
            f"--failed needs the results of an earlier run in {options.out}. Run without it."
        )
    if not options.paddle:
        releases = {cell.paddle for cell in stored.cells}.intersection(resolver.catalog.releases)
        request = replace(request, options=replace(options, paddle=",".join(releases) or None))
    # A suite runs again as a whole, since a test may fail only after others.
    failed = {
        (c.described_as, c.column): None for c in stored.cells if c.outcome.fails or c.unexpected
    }
    planned = request.plan(monitor).cells
    if options.python or options.wanted or options.column:
        return [cell for cell in planned if (cell.script.name, cell.environment.column) in failed]

    def place(column: Column) -> object:
        return column.place if options.cuda or options.cudnn else (column.paddle, column.device)

    scripts = {(c.script.name, place(c.environment.column)): c.script for c in planned}
    return [
        plan_cell(scripts[name, place(column)], resolver.resolve(column), resolver)
        for name, column in failed
        if (name, place(column)) in scripts and not request.planner.is_excluded(column)
    ]
