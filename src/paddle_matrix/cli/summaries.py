"""What a run, a merge, a bisection and a reduction print when they end."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from paddle_matrix.axes import Column, axis_named
from paddle_matrix.cli.console import echo, say
from paddle_matrix.cli.findings import evidence_lines, finding_lines
from paddle_matrix.cli.fitting import paragraph
from paddle_matrix.cli.grid import grid_lines
from paddle_matrix.cli.suite_summaries import suite_lines
from paddle_matrix.inputs.bugs.bug_views import bug_views
from paddle_matrix.inputs.bugs.reply.writing import WrittenReply
from paddle_matrix.inputs.suites.showing.suite_views import suite_views
from paddle_matrix.outcomes.signatures import describe_outcome
from paddle_matrix.progress import Monitor
from paddle_matrix.report.descriptions import describe_surprise
from paddle_matrix.report.fallback import render_safely
from paddle_matrix.report.markup import plain_text
from paddle_matrix.report.overview import Overview
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.results.model import Cell
from paddle_matrix.results.reduction import Reduction
from paddle_matrix.session.publishing import Published
from paddle_matrix.text import counted, first_few
from paddle_matrix.vocabulary import REPLIES, REPORT, Outcome

if TYPE_CHECKING:
    from paddle_matrix.session.storing import Run
    from paddle_matrix.tools.bisect.command import Bisection

_MAX_REASONS, _MAX_UNEXPECTED, _MAX_CHANGES = 5, 10, 50


def show_run(run: "Run", out: Path, monitor: Monitor) -> None:
    if not run.cells:
        say("Nothing ran: none of the results that you asked for had failed.")
        return
    stored = Overview(run.results, ResultFolder(out))
    own = stored.narrowed_to(run.cells)
    reused = sum(cell.cached for cell in run.cells)
    cached = f"{reused:,} came from the cache; --fresh runs them again." if reused else ""
    _show_results(own, stored, cached)
    _point_to_replies(own, run.replies)
    monitor.note(f"Wrote {first_few(run.files)}.")


def _point_to_replies(shown: Overview, replies: Mapping[str, WrittenReply]) -> None:
    reports = [(replies[s.name], s.lead.pasted) for s in shown.scenarios if s.name in replies]
    if len(reports) > 1:
        folder = shown.folder.path / REPLIES
        _say_wrapped(f"{folder} has a reply to each of the {len(reports)} reports.")
    elif reports:
        ((reply, report),) = reports
        if report and (shown.results.lang or report.language) == "zh":  # findings are in English
            _say_wrapped(plain_text(reply.text.partition("\n")[0]))
        _say_wrapped(f"The reply to post is in {reply.path}.")


def show_report(published: Published, out: Path, monitor: Monitor) -> None:
    for note in published.results.notes:
        if not any(problem in note for problem in published.unreadable):
            monitor.note(note)
    overview = Overview(published.results, ResultFolder(out))
    _show_results(overview, overview)
    if published.changes is not None:
        say(f"{counted(len(published.changes), 'change')} since the other run.")
        for c in published.changes[:_MAX_CHANGES]:
            _say_wrapped(f"{c.script}, {c.subject}: {c.before} -> {c.after}", indent=2)
    monitor.note(f"Wrote {first_few(published.files)}.")


def _show_results(shown: Overview, stored: Overview, remark: str = "") -> None:
    """Print the grid, findings and totals of `shown`, which is part of what is `stored`."""
    echo(render_safely(partial(_results, stored=stored, remark=remark), shown))


def _results(overview: Overview, stored: Overview, remark: str) -> str:
    blocks = [suite_lines(view) for view in suite_views(overview)]
    scripts = overview.without_suites
    blocks += [
        chain(grid_lines(scripts), _earlier_results(scripts, stored)),
        finding_lines(scripts, bug_views(stored)),
        _totals(overview, remark),
    ]
    return "\n\n".join(filter(None, map("\n".join, blocks)))


def _earlier_results(shown: Overview, stored: Overview) -> Iterator[str]:
    """Say so if the verdicts rest on more than the grid shows."""
    own = {row.script.name: row.cells for row in shown.rows}
    of_these = (c for c in stored.results.cells if c.name in own and c.has_result and not c.stale)
    if earlier := sum(cell.column not in own[cell.name] for cell in of_these):
        yield from paragraph(
            f"Verdicts also use {counted(earlier, 'result')} of earlier runs in "
            f"{stored.folder.path}. To start afresh, give another --out."
        )


def _totals(overview: Overview, remark: str) -> Iterator[str]:
    """What did not run, what was unexpected, and the count of outcomes."""
    if overview.shared:
        yield from paragraph(overview.shared)
    for reason, cells in list(overview.not_run.items())[:_MAX_REASONS]:
        yield from paragraph(f"Not run on {overview.describe_unrun(cells)}: {reason}", 0, "yellow")
    if (more := len(overview.not_run) - _MAX_REASONS) > 0:
        yield f"And {counted(more, 'more reason')} for not running: see {REPORT}."
    for cell in overview.unexpected[:_MAX_UNEXPECTED]:
        surprise = f"{cell.name} on {overview.name(cell)}: {describe_surprise(cell)}"
        yield from paragraph(f"Unexpected: {surprise}", colour="red")
    if (more := len(overview.unexpected) - _MAX_UNEXPECTED) > 0:
        yield f"And {counted(more, 'more unexpected result')}: see {REPORT}."
    yield from paragraph(f"{overview.headline} {remark}")


def show_unrun(cells: Iterable[Cell], monitor: Monitor) -> None:
    """Say why cells did not run. A reply leaves that out, since it is about this machine."""
    by_reason: dict[str | None, list[Column]] = {}
    for cell in (cell for cell in cells if cell.outcome is Outcome.NOT_RUN):
        by_reason.setdefault(cell.reason, []).append(cell.column)
    for reason, columns in by_reason.items():
        monitor.note(f"Not run on {first_few(list(dict.fromkeys(columns)))}: {reason}")


def show_bisection(found: "Bisection") -> None:
    for cell in found.cells:
        said = (
            cell.reason
            if cell.outcome is Outcome.NOT_RUN
            else describe_outcome(cell.outcome, cell.failure)
        )
        value = cell.column.value(axis_named(found.axis))
        _say_wrapped(f"{value}: {'flaky' if cell.flaky else said}")
    finding = found.finding
    say()
    _say_wrapped(f"{finding.name} ({finding.verdict}): {finding.summary}")
    for line in evidence_lines(finding):
        echo(line)
    if finding.before:
        blamed = axis_named(finding.axis or found.axis)
        title = f"{blamed.title} " * blamed.is_software
        say(f"Boundary: {title}{finding.before} -> {finding.after}")
    # An address and a command stay on one line each, to be copied.
    if found.changes:
        say(f"Changes:  {found.changes}")
    say(f"Repeat:   {found.command}")


def show_reduction(found: Reduction) -> None:
    say(found.text)
    effort = f"{counted(found.runs, 'run')} and {found.seconds:.0f} s"
    say(f"{found.original_lines} lines became {found.lines}, in {effort}: {found.script}", "green")
    for note in found.notes:
        _say_wrapped(note)


def _say_wrapped(text: str, indent: int = 0) -> None:
    echo("\n".join(paragraph(text, indent)))
