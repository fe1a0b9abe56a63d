"""What a run and a merge print when they end, and their exit status."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from paddle_matrix.ci.unrun import Gap, idle_results, unrun_cells
from paddle_matrix.ci.workflow import annotations, is_in_github_actions
from paddle_matrix.cli.compat import compat_lines
from paddle_matrix.cli.console import echo, paragraph, say, say_wrapped
from paddle_matrix.cli.findings import finding_lines, hint_lines, missing_lines
from paddle_matrix.cli.grid import grid_lines
from paddle_matrix.cli.test import suite_lines
from paddle_matrix.errors import ExitStatus, Obstacle
from paddle_matrix.inputs.bugs.reply import headline
from paddle_matrix.inputs.bugs.reply.writing import WrittenReply
from paddle_matrix.inputs.bugs.showing import bug_views
from paddle_matrix.inputs.compat.showing.view import compat_views
from paddle_matrix.inputs.suites.showing.suite_views import suite_views
from paddle_matrix.inputs.upgrades.alike import alike_in
from paddle_matrix.inputs.upgrades.showing import PinView
from paddle_matrix.inputs.wheels.effects import wheel_effects
from paddle_matrix.inputs.wheels.showing import EffectView
from paddle_matrix.progress import Monitor
from paddle_matrix.report.fallback import render_safely
from paddle_matrix.report.markup import plain_text
from paddle_matrix.report.overview import Overview
from paddle_matrix.results.cell import Cell, exit_status
from paddle_matrix.results.folder import ResultFolder
from paddle_matrix.session.publishing import Published, make_overview
from paddle_matrix.text import counted, first_few
from paddle_matrix.vocabulary import REPLIES, REPORT

if TYPE_CHECKING:
    from paddle_matrix.session.storing import Run

_MAX_REASONS, _MAX_UNEXPECTED, _MAX_CHANGES = 5, 10, 50


def show_run(run: "Run", out: Path, monitor: Monitor) -> None:
    if not run.cells:
        say("Nothing ran: none of the results that you asked for had failed.")
        return
    stored = make_overview(run.results, ResultFolder(out))
    own = stored.narrowed_to(run.cells)
    reused = sum(cell.cached for cell in run.cells)
    cached = f"{reused:,} came from the cache; --fresh runs them again." if reused else ""
    _show_results(own, stored, cached)
    _point_to_replies(own, stored, run.replies)
    monitor.note(f"Wrote {first_few(run.files)}.")


def _point_to_replies(
    shown: Overview, stored: Overview, replies: Mapping[str, WrittenReply]
) -> None:
    reports = [scenario for scenario in shown.scenarios if scenario.name in replies]
    if len(reports) > 1:
        folder = shown.folder.path / REPLIES
        say_wrapped(f"{folder} has a reply to each of the {len(reports)} reports.")
    elif reports:
        name, report = reports[0].name, reports[0].lead.pasted
        if report and (shown.results.lang or report.language) == "zh":  # findings are in English
            say_wrapped(plain_text(headline(stored, name)))
        say_wrapped(f"The reply to post is in {replies[name].path}.")


def show_report(published: Published, out: Path, monitor: Monitor) -> None:
    for note in published.notes:
        monitor.note(note)
    overview = make_overview(published.results, ResultFolder(out))
    _show_results(overview, overview)
    if published.changes is not None:
        say(f"{counted(len(published.changes), 'change')} since the other run.")
        for change in published.changes[:_MAX_CHANGES]:
            say_wrapped(change.describe("->"), indent=2)
    monitor.note(f"Wrote {first_few(published.files)}.")


def _show_results(shown: Overview, stored: Overview, remark: str = "") -> None:
    """Print the grid, findings and totals of `shown`, which is part of what is `stored`."""
    echo(render_safely(partial(_results, stored=stored, remark=remark), shown))


def _results(overview: Overview, stored: Overview, remark: str) -> str:
    blocks = [suite_lines(view) for view in suite_views(overview)]
    is_alone = len({cell.scenario for cell in overview.results.cells}) == 1
    blocks += (compat_lines(view, is_alone) for view in compat_views(overview))
    scripts = overview.outside_sections
    blocks += [
        chain(grid_lines(scripts), _earlier_results(scripts, stored)),
        finding_lines(scripts, bug_views(stored)),
        missing_lines(overview),
        hint_lines(overview),
        chain(_totals(overview, remark), _releases_to_pin(overview, stored)),
        _what_wheels_do(overview, stored),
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


def _releases_to_pin(shown: Overview, stored: Overview) -> Iterator[str]:
    """Earlier results count too: another script may fail on one of these releases."""
    if len({cell.paddle for cell in shown.results.cells}) < 2:
        return
    names = {cell.described_as for cell in shown.results.cells}
    own = [row for row in stored.all_rows if row.script.described_as in names]
    if alike := alike_in(stored.all_rows):
        yield from paragraph(PinView(alike, stored).sentences)
    elif stale := sorted({c.described_as for c in stored.results.cells if c.stale} - names):
        if alike_in(own):
            what = first_few(stale)
            yield from paragraph(f"For a requirement to pin, run again what is now stale: {what}.")
    elif alike := alike_in(own):
        scope = f"That covers only {first_few(sorted(names))}, and not all that {REPORT} holds."
        yield from paragraph(f"{PinView(alike, stored).sentences} {scope}")
    if alike:
        yield f"To pin: {alike.requirement}"


def _what_wheels_do(shown: Overview, stored: Overview) -> Iterator[str]:
    """Of the scripts and wheels that are shown. The release's results may be earlier ones."""
    names = {cell.described_as for cell in shown.results.cells}
    rows = [row for row in stored.all_rows if row.script.described_as in names]
    for effect in wheel_effects(rows, stored):
        if any(cell.paddle == effect.wheel for cell in shown.results.cells):
            view = EffectView(effect)
            yield from paragraph(view.title)
            for line in view.lines:
                yield from paragraph(line, 2)


def _totals(overview: Overview, remark: str) -> Iterator[str]:
    """What did not run, what was unexpected, and the count of outcomes."""
    if overview.shared:
        yield from paragraph(overview.shared)
    for reason, cells in list(overview.not_run.items())[:_MAX_REASONS]:
        yield from paragraph(f"Not run on {overview.describe_unrun(cells)}: {reason}", 0, "yellow")
    if (more := len(overview.not_run) - _MAX_REASONS) > 0:
        yield f"And {counted(more, 'more reason')} for not running: see {REPORT}."
    for cell in overview.unexpected[:_MAX_UNEXPECTED]:
        yield from paragraph(f"Unexpected: {overview.describe_unexpected(cell)}", colour="red")
    if (more := len(overview.unexpected) - _MAX_UNEXPECTED) > 0:
        yield f"And {counted(more, 'more unexpected result')}: see {REPORT}."
    yield from paragraph(f"{overview.headline} {remark}")


def finish(
    cells: Sequence[Cell], strict: bool, tolerate: Collection[Obstacle], unused: Sequence[Gap] = ()
) -> ExitStatus:
    """Name the gaps, and give the exit status. `unused` was asked for, and has no cell."""
    idle = list(idle_results(cells, tolerate))
    if strict:
        for gap in [*unused, *idle]:
            say_wrapped(str(gap), colour="yellow")
    status = exit_status(cells, strict, tolerate)
    if strict and status is ExitStatus.OK and any(gap.fails_despite(tolerate) for gap in unused):
        status = ExitStatus.NOT_RUN
    if is_in_github_actions():
        gaps = [*unrun_cells(cells), *unused, *idle]
        is_fatal = strict or status is ExitStatus.NOT_RUN
        errors = [gap for gap in gaps if is_fatal and gap.fails_despite(tolerate)]
        warnings = [gap for gap in gaps if gap not in errors]
        for line in (*annotations("error", errors), *annotations("warning", warnings)):
            echo(line)
    return status
