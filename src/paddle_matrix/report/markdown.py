"""report.md: it stands alone in an issue, and equal outcomes give equal bytes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from paddle_matrix.axes import Column
from paddle_matrix.report.descriptions import (
    describe_adaptation,
    describe_build,
    describe_self_check,
)
from paddle_matrix.report.differences import side_by_side
from paddle_matrix.report.markup import (
    LIST_ITEMS,
    beginning_of,
    bullets,
    bytes_of,
    capped,
    code,
    code_block,
    left_out,
    link,
    most_important,
    prose,
    table,
)
from paddle_matrix.report.overview import Overview, Row, Scenario, label
from paddle_matrix.report.script_section import (
    Block,
    Code,
    CodeSpan,
    Figure,
    Items,
    Link,
    Paragraph,
    Phrase,
    adaptation_blocks,
    row_blocks,
    workaround_blocks,
)
from paddle_matrix.text import counted

COMMENT_LIMIT = 65_000  # GitHub takes 65,536 characters in a comment
SUMMARY_LIMIT = 1_000_000  # and 1 MiB in the summary of a job
_ROOM_FOR_NOTICES = 600
_MAX_COLUMNS = 12
_NONE = "–"  # the script has no cell in that column


def render(overview: Overview, limit: int = COMMENT_LIMIT) -> str:
    """The report, in at most `limit` bytes. What matters least is left out first, and counted."""
    leading = [text for section in overview.openings for text in section.markdown(limit // 5)]
    opening = [*_title(overview), *leading, *beginning_of(_warnings(overview), limit // 5)]
    closing = beginning_of(_closing(overview), limit // 6)
    room = limit - bytes_of(*opening, *closing) - _ROOM_FOR_NOTICES
    scripts = overview.outside_sections
    share = room // (len(overview.sections) + bool(scripts.rows) or 1)
    sections = [text for section in overview.sections for text in section.markdown(share)]
    room -= bytes_of(*sections)
    matrix = _matrix(scripts, room // 2)
    details = _details(scripts, room - bytes_of(*matrix))
    heading = ["## Results by environment"] if matrix else []
    return "\n\n".join([*opening, *sections, *heading, *matrix, *details, *closing]) + "\n"


def _title(overview: Overview) -> Iterator[str]:
    yield "# paddle-matrix report"
    yield f"**{overview.headline}**"
    if overview.shared:
        yield prose(overview.shared)


def _warnings(overview: Overview) -> Iterator[str]:
    """What a reader should know before the results."""
    if overview.results.notes:
        yield "## Problems"
        yield capped(overview.results.notes, prose)
    if overview.unexpected:
        yield "## Unexpected results"
        yield capped(overview.unexpected, lambda cell: prose(overview.describe_unexpected(cell)))
    if unrun := overview.not_run:
        yield "## Not run"
        yield capped(
            list(unrun), lambda why: f"{prose(overview.describe_unrun(unrun[why]))}: {prose(why)}"
        )
    if overview.changes is not None:
        yield "## Changes since the other run"
        yield capped(overview.changes, lambda c: prose(c.describe()), 50) or "Nothing changed."


def _matrix(overview: Overview, room: int) -> list[str]:
    if not (overview.rows and overview.columns):
        return []
    matrix = _MatrixTable(overview)
    room -= 3 * bytes_of(*matrix.headers)
    rows = most_important(overview.rows, lambda row: row.priority, matrix.cells, room)
    return [table(matrix.headers, rows), *left_out(len(overview.rows) - len(rows), "row")]


def _details(overview: Overview, room: int) -> list[str]:
    def section(scenario: Scenario) -> list[str]:
        return list(_scenario(scenario, overview))

    sections = most_important(overview.scenarios, lambda each: each.priority, section, room)
    notice = left_out(len(overview.scenarios) - len(sections), "scenario", "the details of ")
    return [*(block for blocks in sections for block in blocks), *notice]


def _scenario(scenario: Scenario, overview: Overview) -> Iterator[str]:
    lead = scenario.lead
    yield f"## {prose(scenario.name)}"
    about = [lead.title and prose(lead.title), lead.source and link(lead.source)]
    if any(about):
        yield " · ".join(filter(None, about))
    first, *variants = scenario.rows
    if lead.variant != "repro":
        yield f"### {prose(lead.variant)}"
    yield from _drawn(row_blocks(first, overview, LIST_ITEMS))
    yield from _drawn(workaround_blocks(scenario, overview))
    yield from _drawn(adaptation_blocks(scenario, overview))
    by_path = {row.script.path: row for row in scenario.rows}
    every_cell = [cell for row in scenario.rows for cell in row.cells.values()]
    yield code_block((r.part.rerun_command(r.script, every_cell) for r in by_path.values()), "sh")
    for row in variants:
        yield "### " + ": ".join(map(prose, filter(None, [row.script.variant, row.script.title])))
        yield from _drawn(row_blocks(row, overview, LIST_ITEMS))


def _drawn(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Paragraph(line, small_print=small_print):
                yield " ".join(map(_inline, filter(None, [line, small_print])))
            case Items(lines) if lines:
                yield capped(lines, _inline) if block.may_be_cut else bullets(map(_inline, lines))
            case Code(lines):
                yield code_block(lines)
            case Figure("differences", row) if row.finding.differences:
                yield code_block(side_by_side(row.finding.differences))


def _inline(text: str | Phrase) -> str:
    match text:
        case Phrase():
            return text.template.format(*map(_inline, text.values))
        case CodeSpan():
            return code(text)
        case Link():
            return link(text)
    return prose(text)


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


class _MatrixTable:
    """The table, with a column for each environment in which something ran.

    If those are too many, neighbouring releases with equal results share one. If that is not
    enough, each setup, such as `CPU`, has one that holds the script's history over the releases.
    """

    def __init__(self, overview: Overview) -> None:
        self._overview = overview
        self._groups = [[column] for column in overview.columns]
        if len(self._groups) > _MAX_COLUMNS:
            self._groups = overview.fold(overview.rows, overview.columns)
        self._histories = len(self._groups) > _MAX_COLUMNS
        if self._histories:
            self._groups = [list(g) for _, g in groupby(overview.columns, self._setup)]

    @property
    def headers(self) -> list[str]:
        return ["Script", "Verdict", *map(self._header, self._groups)]

    def cells(self, row: Row) -> list[str]:
        entries = (
            self._history(row, group) if self._histories else _entry(row, group[0])
            for group in self._groups
        )
        return [prose(str(row.script.name), 100), row.conclusion, *entries]

    def _header(self, group: Sequence[Column]) -> str:
        setup = self._setup(group[0])
        return setup if self._histories else f"{self._span(group)} {setup}"

    def _setup(self, column: Column) -> str:
        return prose(self._overview.labels.setup(column))

    def _history(self, row: Row, columns: Sequence[Column]) -> str:
        stretches = groupby(columns, lambda column: _entry(row, column))
        parts = (f"{self._span(list(run))}: {entry}" for entry, run in stretches if entry != _NONE)
        return " · ".join(parts) or _NONE

    def _span(self, columns: Sequence[Column]) -> str:
        return ", ".join(self._overview.release_spans(columns, "–"))


def _entry(row: Row, column: Column) -> str:
    cell = row.cells.get(column)
    if cell is None:
        return _NONE
    if cell.unexpected:
        return f"**{row.state(cell)} (unexpected)**"
    return f"**{label(cell)}**" if cell.outcome.fails and not cell.stale else row.state(cell)
