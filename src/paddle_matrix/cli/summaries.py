"""What a run, a merge and a bisection print when they end."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tabulate import tabulate

from paddle_matrix.analysis.signatures import describe_outcome
from paddle_matrix.axes import Column, axis_named
from paddle_matrix.cli.console import echo, inert, paint, say
from paddle_matrix.commands.report import Published
from paddle_matrix.progress import Monitor
from paddle_matrix.report.descriptions import describe_group, describe_surprise, locations
from paddle_matrix.report.differences import side_by_side
from paddle_matrix.report.fallback import render_safely
from paddle_matrix.report.overview import Overview, Row
from paddle_matrix.report.suites import FIXED, SuiteView, size_of, suite_views
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Cell, Finding
from paddle_matrix.results.reduction import Reduction
from paddle_matrix.text import counted, first_few, listed, one_line
from paddle_matrix.vocabulary import REPLY, REPORT, Outcome, Verdict

if TYPE_CHECKING:
    from paddle_matrix.commands.bisect import Bisection
    from paddle_matrix.commands.run import Run

_GROUPS_SHOWN, _TESTS_SHOWN, _UNEXPECTED_SHOWN = 5, 3, 100
_COLOURS = {
    Verdict.PASSES: "green",
    Verdict.FIXED: "green",
    Verdict.API_CHANGE: "cyan",
    Verdict.INCONCLUSIVE: "yellow",
    Verdict.FLAKY: "yellow",
}


def show_run(run: "Run", out: Path, monitor: Monitor) -> None:
    if not run.cells:
        say("Of the scripts and columns asked for, none has a stored failure, so nothing ran.")
        return
    cells = sorted(run.cells, key=lambda cell: (cell.name.order, cell.column.order))
    overview = Overview(run.results.model_copy(update={"cells": tuple(cells)}), ResultFolder(out))
    echo(render_safely(lambda overview: "\n".join(_run_lines(overview)), overview))
    if any(row.script.pasted for row in overview.rows) and out / REPLY in run.files:
        say(f"\n{(out / REPLY).read_text('utf-8')}")
    monitor.note(f"Wrote {listed(run.files)}.")


def show_unrun(cells: Iterable[Cell], monitor: Monitor) -> None:
    """Say why cells did not run. A reply leaves that out, since it is about this machine."""
    by_reason: dict[str | None, list[Column]] = {}
    for cell in (cell for cell in cells if cell.outcome is Outcome.NOT_RUN):
        by_reason.setdefault(cell.reason, []).append(cell.column)
    for reason, columns in by_reason.items():
        monitor.note(f"Not run on {first_few(list(dict.fromkeys(columns)))}: {reason}")


def show_report(published: Published, out: Path, monitor: Monitor) -> None:
    for note in published.results.notes:
        if not any(problem in note for problem in published.unreadable):
            monitor.note(note)
    say(Overview(published.results, ResultFolder(out)).headline)
    if published.changes is not None:
        say(f"{counted(len(published.changes), 'change')} since the other run.")
        for change in published.changes[:50]:
            say(f"  {change.script}, {change.subject}: {change.before} -> {change.after}")
    monitor.note(f"Wrote {listed(published.files)}.")


def show_bisection(found: "Bisection") -> None:
    for cell in found.cells:
        said = (
            cell.reason
            if cell.outcome is Outcome.NOT_RUN
            else describe_outcome(cell.outcome, cell.failure)
        )
        say(f"{cell.column.value(axis_named(found.axis)):<8} {'flaky' if cell.flaky else said}")
    say()
    echo("\n".join(_finding_lines(found.finding)))
    if found.finding.before:
        blamed = axis_named(found.finding.axis or found.axis)
        title = f"{blamed.title} " * blamed.is_software
        say(f"Boundary: {title}{found.finding.before} -> {found.finding.after}")
    if found.changes:
        say(f"Changes:  {found.changes}")
    say(f"Repeat:   {found.command}")


def _run_lines(overview: Overview) -> Iterator[str]:
    for view in suite_views(overview):
        yield from _suite_lines(view)
    for row in (row for row in overview.rows if not row.script.suite):
        yield from _finding_lines(row.finding)
        yield from map(inert, _row_details(row, overview))
    yield ""
    if overview.shared:
        yield inert(overview.shared)
    for reason, unrun in overview.not_run.items():
        yield paint(f"Not run on {overview.where(unrun)}: {reason}", "yellow")
    for cell in overview.unexpected[:_UNEXPECTED_SHOWN]:
        surprise = describe_surprise(cell)
        yield paint(f"Unexpected: {cell.name} on {overview.name(cell)}: {surprise}", "red")
    reused = sum(cell.cached for cell in overview.results.cells)
    cached = f" {reused:,} came from the cache; --fresh runs them again."
    yield overview.headline + cached * bool(reused)


def _suite_lines(view: SuiteView) -> Iterator[str]:
    yield inert(f"{view.name}: {view.headline}")
    said: set[str] = set()
    for title, groups in view.sections.items():
        yield from ("", paint(title, "green" if title == FIXED else "red"))
        for group in groups[:_GROUPS_SHOWN]:
            notes = [note for note in group.notes if note not in said][:1]
            said.update(notes)
            details = [*group.first_tests(_TESTS_SHOWN), *group.excerpt[-1:], *notes]
            yield inert(f"  {group.heading}")
            yield from (inert(f"    {one_line(line, 200)}") for line in details)
        if rest := groups[_GROUPS_SHOWN:]:
            yield f"  And {counted(size_of(rest), 'more test')}: see {REPORT}."
    headers, rows = view.counts
    if rows:
        yield from ("", inert(tabulate(rows, headers, "plain", disable_numparse=True)))
    yield from (paint(warning, "yellow") for warning in view.warnings)


def _row_details(row: Row, overview: Overview) -> Iterator[str]:
    for group in row.failures[:5]:
        yield f"  {overview.where(group)}: {describe_group(group)}"
        failure = group[0].failure
        if group[0].outcome in (Outcome.CRASH, Outcome.TIMEOUT) and failure and failure.script_line:
            yield f"    at {failure.script_file}:{failure.script_line}: {failure.script_code}"
        if len(places := locations(group)) > 1:
            yield from (f"    {place} on {overview.where(own)}" for place, own in places.items())
    for drift in row.finding.drifts[:5]:
        yield f"  {drift.output}, {drift.before} to {drift.after}: {drift.change}"


def _finding_lines(finding: Finding) -> Iterator[str]:
    verdict = paint(finding.verdict, _COLOURS.get(finding.verdict, "red"))
    yield f"{inert(one_line(str(finding.name)))}: {verdict}"
    yield from (
        inert(f"  {line}")
        for line in (finding.summary, *side_by_side(finding.differences), *finding.notes)
    )


def show_reduction(found: Reduction) -> None:
    say(found.text)
    effort = f"{counted(found.runs, 'run')} and {found.seconds:.0f} s"
    say(f"{found.original_lines} lines became {found.lines}, in {effort}: {found.script}", "green")
    for note in found.notes:
        say(note)
