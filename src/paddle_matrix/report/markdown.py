"""report.md: it stands alone in an issue, and equal outcomes give equal bytes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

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
from paddle_matrix.report.markdown_suite import suite_blocks
from paddle_matrix.report.markdown_table import MatrixTable
from paddle_matrix.report.markup import bullets, bytes_of, code, code_block, link, prose, table
from paddle_matrix.report.overview import Overview, Row, Scenario
from paddle_matrix.report.rerun import rerun_command
from paddle_matrix.report.suites import suite_views
from paddle_matrix.results.failure import Hint
from paddle_matrix.results.model import Cell
from paddle_matrix.text import counted, listed

COMMENT_LIMIT = 65_000  # GitHub takes 65,536 characters in a comment
SUMMARY_LIMIT = 1_000_000  # and 1 MiB in the summary of a job
_LIST_ITEMS = 20
_ROOM_FOR_NOTICES = 600
_ELSEWHERE = "results.json and `--format html` hold everything"


def render(overview: Overview, limit: int = COMMENT_LIMIT) -> str:
    """The report, in at most `limit` bytes. What matters least is left out first, and counted."""
    opening = _fitting(_opening(overview), limit // 4)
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
    heading = ["## Scripts"] * bool(views and matrix)
    return "\n\n".join([*opening, *suites, *heading, *matrix, *details, *closing]) + "\n"


def _opening(overview: Overview) -> Iterator[str]:
    yield "# paddle-matrix report"
    yield f"**{overview.headline}**"
    if overview.shared:
        yield prose(overview.shared)
    if overview.results.notes:
        yield from ("Problems while merging:", _capped(map(prose, overview.results.notes)))
    if overview.unexpected:
        yield "Unexpected:"
        yield _capped(
            (
                prose(f"{c.name} on {overview.name(c)}: {describe_surprise(c)}")
                for c in overview.unexpected
            ),
            len(overview.unexpected),
        )
    if overview.not_run:
        yield "Not run:"
        yield _capped(
            f"{counted(len(cells), 'cell')} on {prose(overview.where(cells))}: {prose(reason)}"
            for reason, cells in overview.not_run.items()
        )
    if overview.changes is not None:
        yield "## Changes since the other run"
        said = (prose(f"{c.script}, {c.subject}: {c.before} → {c.after}") for c in overview.changes)
        yield _capped(said, len(overview.changes), 50) or "Nothing changed."


def _matrix(overview: Overview, room: int) -> list[str]:
    if not overview.rows:
        return []
    matrix = MatrixTable(overview)
    room -= 3 * bytes_of(*matrix.headers)
    kept: dict[int, list[str]] = {}
    for position, row in sorted(enumerate(overview.rows), key=lambda pair: _rank([pair[1]])):
        cells = matrix.cells(row)
        room -= bytes_of(*cells) + len(cells)
        if room < 0:
            break
        kept[position] = cells
    blocks = [table(matrix.headers, [kept[position] for position in sorted(kept)])]
    if omitted := len(overview.rows) - len(kept):
        blocks.append(f"_For size, {counted(omitted, 'row')} are left out; {_ELSEWHERE}._")
    return blocks


def _details(overview: Overview, room: int) -> list[str]:
    kept: dict[int, str] = {}
    for position, scenario in sorted(enumerate(overview.scenarios), key=lambda p: _rank(p[1].rows)):
        section = "\n\n".join(_scenario(scenario, overview))
        room -= bytes_of(section)
        if room < 0:
            break
        kept[position] = section
    blocks = [kept[position] for position in sorted(kept)]
    if omitted := len(overview.scenarios) - len(kept):
        blocks.append(
            f"_For size, the details of {counted(omitted, 'scenario')} are left out; {_ELSEWHERE}._"
        )
    return blocks


def _rank(rows: Sequence[Row]) -> tuple[bool, ...]:
    return (
        not any(row.unexpected for row in rows),
        not any(row.differs for row in rows),
        not any(cell.outcome.fails for row in rows for cell in row.current),
    )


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
            yield f"Adapted{which} on {where}: {prose(describe_adaptation(name))}."
    paths = {row.script.path: row.script for row in scenario.rows}
    every_cell = [cell for row in scenario.rows for cell in row.cells.values()]
    yield code_block((rerun_command(script, every_cell) for script in paths.values()), "sh")


def _row(row: Row, overview: Overview) -> Iterator[str]:
    script, finding = row.script, row.finding
    yield f"**{finding.verdict}**: {prose(finding.summary)}"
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
            f"Adapted in {counted(seeded, 'cell')}: {describe_adaptation('seed')}. "
            "`--no-adapt` turns adaptations off."
        )
    if overview.results.environments:
        rows = [
            [prose(name), prose(describe_build(e)), prose(describe_self_check(e))]
            for name, e in overview.environments
        ]
        yield table(["Environment", "Build", "Self-check"], rows)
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
