"""Merges the runs of one command into its output folder."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from paddle_matrix.ci.unrun import Gap
from paddle_matrix.execution.ledger import Ledger
from paddle_matrix.inputs.bugs.reply.writing import WrittenReply
from paddle_matrix.inputs.bugs.report_script import from_reports
from paddle_matrix.progress import Monitor
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.merge import ResultSet, without_scripts
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.session.publishing import Published, Rendering, publish
from paddle_matrix.session.replaced_wheels import further_releases, without_replaced_wheels
from paddle_matrix.session.request import Request
from paddle_matrix.session.stored_scripts import deleted_scripts
from paddle_matrix.storage import DISK_FULL
from paddle_matrix.text import counted, first_few, one_line
from paddle_matrix.vocabulary import RESULTS, ScriptName


@dataclass(frozen=True)
class Run:
    """What `run` gives back."""

    cells: list[Cell]  # those of this run
    results: Results  # all that the output folder now holds
    files: list[Path]
    unused: Sequence[Gap] = ()  # what was asked for and no cell accounts for
    replies: Mapping[str, WrittenReply] = field(default_factory=dict)  # by the report's name


def results_of(
    request: Request, ledger: Ledger, unused: Sequence[Gap], about_scripts: Mapping[str, object]
) -> ResultSet:
    """What the ledger holds, ready to be merged."""
    asked, controls = ledger.cells(), ledger.cells(controls=True)
    cells = list(asked.values())
    ran = {cell.described_as for cell in cells}
    scripts = (script for script in request.describe_scripts() if script.name in ran)
    fresh = Results(
        notes=tuple(map(str, unused)),
        cells=tuple(cells),
        scripts=tuple(script.revised(**about_scripts) for script in scripts),
        environments=ledger.environments(asked),
        controls=tuple(controls.values()),
        control_environments=ledger.environments(controls),
        releases=further_releases(request.resolver.catalog),
    )
    return ResultSet(ledger.folder, fresh, just_made=True)


def store(
    request: Request, fresh: ResultSet, ledger: Ledger, monitor: Monitor, unused: Sequence[Gap]
) -> Run:
    """Merge a run's results into the output folder, and render the reports."""
    published = _publish(request, fresh, ledger, monitor)
    cells, results = fresh.results.cells, published.results
    _note_earlier_results(cells, results, monitor)
    return Run(_as_stored(cells, results), results, published.files, unused, published.replies)


def _note_earlier_results(cells: Sequence[Cell], results: Results, monitor: Monitor) -> None:
    own = {(cell.name, cell.column) for cell in cells if cell.has_result}
    every = (cell for cell in results.cells if cell.has_result and not cell.is_collector)
    kept = [cell for cell in every if (cell.name, cell.column) not in own]
    if kept:
        monitor.note(f"The report also holds {counted(len(kept), 'result')} of earlier runs.")
    if stale := sum(bool(cell.stale and cell.test) for cell in kept):
        monitor.note(
            f"{stale:,} of them are left out, since the project's files or pytest's arguments have "
            "changed. Run those environments again, and have git ignore any output files."
        )


def _as_stored(cells: Sequence[Cell], results: Results) -> list[Cell]:
    """A run's cells as they have been concluded. A suite's collectors have a row only at times."""
    stored = {(cell.name, cell.column): cell for cell in results.cells}
    rows = {name for name, _ in stored}

    def has_a_place(cell: Cell) -> bool:
        is_idle = cell.is_collector and cell.has_result
        return (cell.name, cell.column) in stored or (cell.name in rows and not is_idle)

    kept = filter(has_a_place, cells)
    return [stored.get((c.name, c.column), c) if c.has_result else c for c in kept]


def _publish(request: Request, source: ResultSet, ledger: Ledger, monitor: Monitor) -> Published:
    out, lang = request.options.out, request.options.lang
    rendering = Rendering(
        formats=("md", *request.options.formats),
        lang=None if lang == "auto" else lang,
        just_run={script.name.scenario for script in from_reports(request.scripts)},
        keep_replies=bool(from_reports(request.found)) or lang == "auto",
    )

    def revise(stored: Results) -> Results:
        gone = deleted_scripts(stored.scripts, request.paths, request.found)
        if names := sorted(map(str, gone)):
            monitor.note(f"Dropped the results of what no longer exists: {first_few(names)}.")
        stored = without_replaced_wheels(stored, source.results, monitor)
        _note_other_commands(stored, source.results, monitor)
        ran = {cell.described_as for cell in source.results.cells}
        return _with_scripts_not_run(without_scripts(stored, gone), request, ran)

    attempt = partial(publish, out, [source], rendering, monitor, revise=revise)
    return making_room(attempt, out, [ledger], monitor)


def making_room(
    attempt: Callable[[], Published], out: Path, ledgers: Iterable[Ledger], monitor: Monitor
) -> Published:
    """Publish into `out`. If the disk is too full for the results, the ledgers' logs make room."""
    try:
        return attempt()
    except OSError as error:
        if error.errno not in DISK_FULL or error.filename != str(out / RESULTS):
            raise
    monitor.note("The disk is full, so this run's logs are left out. They stay in the cache.")
    for ledger in ledgers:
        ledger.discard_files()
    return attempt()


def _note_other_commands(stored: Results, fresh: Results, monitor: Monitor) -> None:
    """Two commands that differ only in their arguments get one name, and so one row."""
    lines = {script.name: script.command.line for script in fresh.scripts if script.command}
    for script in stored.scripts:
        if script.command and lines.get(script.name) not in (None, script.command.line):
            monitor.note(
                f"This replaces the results of `{one_line(script.command.line, 100)}`. To keep "
                "both, give each command a `--name`."
            )


def _with_scripts_not_run(
    stored: Results, request: Request, ran: Collection[ScriptName]
) -> Results:
    """`stored`, with the new variants of the scenarios that ran."""
    known = {*ran, *(script.name for script in stored.scripts)}
    scenarios = {name.scenario for name in ran}
    new = [s for s in request.found if s.name.scenario in scenarios and s.name not in known]
    added = filter(_bears_on_the_bug, request.describe_scripts(new))
    return stored.revised(scripts=(*stored.scripts, *added))


def _bears_on_the_bug(script: ScriptInfo) -> bool:
    """Whether the answer about its scenario's bug has to say that this script was not checked."""
    return bool(script.reported or script.expect or script.source or script.is_workaround)
