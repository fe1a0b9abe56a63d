"""report.md: it stands alone in an issue, and equal outcomes give equal bytes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from paddle_matrix.inputs.bugs.bug_views import BugView, bug_views
from paddle_matrix.inputs.suites.showing.markdown_suite import suite_blocks
from paddle_matrix.inputs.suites.showing.suite_views import suite_views
from paddle_matrix.report.descriptions import (
    describe_adaptation,
    describe_build,
    describe_group,
    describe_hint,
    describe_self_check,
    describe_surprise,
    excerpt,
    locations,
)
from paddle_matrix.report.differences import side_by_side
from paddle_matrix.report.markdown_table import MatrixTable
from paddle_matrix.report.markup import bullets, bytes_of, code, code_block, link, prose, table
from paddle_matrix.report.overview import Overview, Row, Scenario
from paddle_matrix.report.rerun import rerun_command
from paddle_matrix.results.failure import Hint
from paddle_matrix.results.model import Cell
from paddle_matrix.text import counted, listed

T = TypeVar("T")

COMMENT_LIMIT = 65_000  # GitHub takes 65,536 characters in a comment
SUMMARY_LIMIT = 1_000_000  # and 1 MiB in the summary of a job
_LIST_ITEMS = 20
_ROOM_FOR_NOTICES = 600
_ELSEWHERE = "results.json and `--format html` hold everything"


def render(overview: Overview, limit: int = COMMENT_LIMIT) -> str:
    """The report, in at most `limit` bytes. What matters least is left out first, and counted."""
    bugs = _bugs(bug_views(overview), limit // 5)
    opening = [*_title(overview), *bugs, *_fitting(_warnings(overview), limit // 5)]
    closing = _fitting(_closing(overview), limit // 6)
    room = limit - bytes_of(*opening, *closing) - _ROOM_FOR_NOTICES
    views = suite_views(overview)
    if views:
        overview = overview.without_suites
    share = room // (len(views) + bool(overview.rows) or 1)
    suites = [block for view in views for block in suite_blocks(view, share)]
    room -= bytes_of(*suites)
    matrix = _matrix(overview, room // 2)
    details = _details(overview, room - bytes_of(*matrix))
    heading = ["## Results by environment"] * bool(matrix)
    return "\n\n".join([*opening, *suites, *heading, *matrix, *details, *closing]) + "\n"


def _title(overview: Overview) -> Iterator[str]:
    yield "# paddle-matrix report"
    yield f"**{overview.headline}**"
    if overview.shared:
        yield prose(overview.shared)


def _bugs(bugs: Sequence[BugView], room: int) -> list[str]:
    """The table of reported bugs."""

    def cells(bug: BugView) -> list[str]:
        name = prose(bug.scenario.name, 100) + (f": {prose(bug.title, 200)}" if bug.title else "")
        workarounds = " ".join(bug.workarounds) or "No workaround is given."
        return [name, f"**{bug.answer}**", prose(bug.where, 600), prose(workarounds, 600)]

    if not bugs:
        return []
    rows = _render_what_fits(bugs, lambda bug: bug.scenario.priority, cells, room)
    grid = table(["Bug", "Answer", "Where", "Workaround"], rows, padded=False)
    return ["## Reported bugs", grid, *_left_out(len(bugs) - len(rows), "bug")]


def _warnings(overview: Overview) -> Iterator[str]:
    """What a reader should know before the results."""
    if overview.results.notes:
        yield from ("## Problems", _capped(map(prose, overview.results.notes)))
    if overview.unexpected:
        yield "## Unexpected results"
        yield _capped(
            (
                prose(f"{c.name} on {overview.name(c)}: {describe_surprise(c)}")
                for c in overview.unexpected
            ),
            len(overview.unexpected),
        )
    if overview.not_run:
        yield "## Not run"
        yield _capped(
            f"{prose(overview.describe_unrun(cells))}: {prose(reason)}"
            for reason, cells in overview.not_run.items()
        )
    if overview.changes is not None:
        yield "## Changes since the other run"
        said = (prose(f"{c.script}, {c.subject}: {c.before} → {c.after}") for c in overview.changes)
        yield _capped(said, len(overview.changes), 50) or "Nothing changed."


def _matrix(overview: Overview, room: int) -> list[str]:
    if not (overview.rows and overview.columns):
        return []
    matrix = MatrixTable(overview)
    room -= 3 * bytes_of(*matrix.headers)
    rows = _render_what_fits(overview.rows, lambda row: row.priority, matrix.cells, room)
    return [table(matrix.headers, rows), *_left_out(len(overview.rows) - len(rows), "row")]


def _details(overview: Overview, room: int) -> list[str]:
    def section(scenario: Scenario) -> list[str]:
        return list(_scenario(scenario, overview))

    sections = _render_what_fits(overview.scenarios, lambda each: each.priority, section, room)
    notice = _left_out(len(overview.scenarios) - len(sections), "scenario", "the details of ")
    return [*(block for blocks in sections for block in blocks), *notice]


def _render_what_fits(
    items: Sequence[T],
    priority: Callable[[T], tuple[bool, ...]],
    render: Callable[[T], list[str]],
    room: int,
) -> list[list[str]]:
    """Render as many items as fit in `room` bytes, chosen by priority and kept in their order."""
    kept: dict[int, list[str]] = {}
    for position, item in sorted(enumerate(items), key=lambda pair: priority(pair[1])):
        texts = render(item)
        room -= bytes_of(*texts) + len(texts)
        if room < 0:
            break
        kept[position] = texts
    return [kept[position] for position in sorted(kept)]


def _left_out(number: int, noun: str, part: str = "") -> list[str]:
    return [f"_Left out for size: {part}{counted(number, noun)}; {_ELSEWHERE}._"] if number else []


def _scenario(scenario: Scenario, overview: Overview) -> Iterator[str]:
    lead = scenario.lead
    yield f"## {prose(scenario.name)}"
    if about := [
        *filter(None, [lead.title and prose(lead.title), lead.source and link(lead.source)])
    ]:
        yield " · ".join(about)
    first, *variants = scenario.rows
    if lead.variant != "repro":
        yield f"### {prose(lead.variant)}"
    yield from _row(first, overview)
    yield from _about_all_variants(scenario, overview)
    for row in variants:
        yield "### " + ": ".join(map(prose, filter(None, [row.script.variant, row.script.title])))
        yield from _row(row, overview)


def _about_all_variants(scenario: Scenario, overview: Overview) -> Iterator[str]:
    for row, cells in scenario.workarounds:
        yield (
            f"**Workaround:** {code(row.script.variant)} passed where the failure occurs, "
            f"on {prose(overview.where(cells))}."
        )
    for name, cells in scenario.adaptations.items():
        if name != "seed":
            variants = dict.fromkeys(cell.variant for cell in cells)
            which = f" in {listed(map(code, variants))}" * (len(variants) < len(scenario.rows))
            where = prose(overview.where(cells))
            yield f"To let it run{which} on {where}, {prose(describe_adaptation(name))}."
    paths = {row.script.path: row.script for row in scenario.rows}
    every_cell = [cell for row in scenario.rows for cell in row.cells.values()]
    yield code_block((rerun_command(script, every_cell) for script in paths.values()), "sh")


def _row(row: Row, overview: Overview) -> Iterator[str]:
    script, finding = row.script, row.finding
    yield f"**{row.conclusion}**: {prose(finding.summary)}"
    if finding.notes:
        yield bullets(map(prose, finding.notes))
    for cells in row.failures[:_LIST_ITEMS]:
        yield from _failure(cells, overview)
    if finding.differences:
        yield code_block(side_by_side(finding.differences))
    if finding.drifts:
        yield "Numbers that moved:"
        yield _capped(
            f"{code(d.output)}, {prose(f'{d.before} → {d.after}: {d.change}')}"
            for d in finding.drifts
        )
    if script.diagnosis:
        yield f"**The author's diagnosis** (not measured): {prose(script.diagnosis)}"
    yield from (_hint(hint) for hint in row.hints if hint.scenario != script.scenario)
    if script.pasted and script.pasted.added:
        yield f"Added to the reporter's code: {', '.join(map(code, script.pasted.added))}."


def _failure(cells: Sequence[Cell], overview: Overview) -> Iterator[str]:
    yield f"{prose(overview.where(cells))}: {prose(describe_group(cells))}"
    if len(places := locations(cells)) > 1:
        yield _capped(
            f"at {code(place)} on {prose(overview.where(own))}" for place, own in places.items()
        )
    if lines := excerpt(cells):
        yield code_block(lines)


def _hint(hint: Hint) -> str:
    return (
        f"**Hint** (from the log, not measured): {prose(describe_hint(hint))} "
        f"Evidence: {code(hint.evidence)}. Source: {link(hint.source)}"
    )


def _closing(overview: Overview) -> Iterator[str]:
    yield "## Environments"
    if seeded := overview.seeded:
        yield (
            f"In {counted(seeded, 'run')}, {describe_adaptation('seed')}. "
            "`--no-adapt` turns off this and every other such change to a run."
        )
    if overview.results.environments:
        rows = [
            [prose(name), prose(describe_build(e)), prose(describe_self_check(e))]
            for name, e in overview.environments
        ]
        yield table(["Environment", "Build", "Found in it before the runs"], rows)
    yield f"Made by paddle-matrix {prose(overview.results.tool or '')}."


def _capped(items: Iterable[str], total: int | None = None, most: int = _LIST_ITEMS) -> str:
    remaining = iter(items)
    shown = list(islice(remaining, most))
    more = sum(1 for _ in remaining) if total is None else total - len(shown)
    return bullets([*shown, f"_and {more:,} more; {_ELSEWHERE}_"] if more else shown)


def _fitting(blocks: Iterable[str], room: int) -> list[str]:
    """The blocks that fit in `room` bytes. The last one kept may lose its last lines."""
    kept = []
    for block in blocks:
        lines = block.split("\n")
        fit = 0
        while fit < len(lines) and (room := room - bytes_of(lines[fit])) > 0:
            fit += 1
        kept += ["\n".join(lines[:fit])] if fit else []
        if fit < len(lines):
            return [*kept, f"_For size, the rest of this part is left out; {_ELSEWHERE}._"]
    return kept
