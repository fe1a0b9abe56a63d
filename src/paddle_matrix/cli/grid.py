"""The terminal's grid of scripts by environment. It stays narrow and short at any size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len

from paddle_matrix.axes import Column
from paddle_matrix.cli.console import paint
from paddle_matrix.cli.layout import WIDTH, padded, paragraph, shortened
from paddle_matrix.report.folding import fold_equal_releases, release_spans
from paddle_matrix.report.overview import Overview, Row
from paddle_matrix.results.model import Cell
from paddle_matrix.text import counted, one_line
from paddle_matrix.vocabulary import REPORT

_MAX_ROWS = 20
_MAX_ROWS_AS_LISTS = 5
_MAX_LINES_OF_A_LIST = 8
_NARROWEST_NAMES = 20
_SHORTEST_RANGE = 3  # fewer equal releases are folded only for want of room
_GAP = "  "
_NO_CELL = "-"

_GOOD = ("pass", "passes", "fixed", "not reproduced")
_UNDECIDED = ("not-run", "stale", "incompatible", "api-change", "inconclusive", "not checked")


@dataclass(frozen=True)
class _Line:
    """A row of the grid, which may stand for further scripts with the same results."""

    row: Row
    others: int = 0

    def name(self, width: int = WIDTH) -> str:
        more = f" and {self.others:,} more" if self.others else ""
        return shortened(one_line(str(self.row.script.name)), width - len(more)) + more


def grid_lines(overview: Overview) -> Iterator[str]:
    """The grid, or a list for each script if the environments do not fit side by side."""
    if not (overview.rows and overview.columns):
        return
    lines = _most_important(_distinct_lines(overview), _MAX_ROWS)
    tables = (_table(overview, lines, groups) for groups in _foldings(overview, lines))
    if table := next(filter(None, tables), None):
        yield from table
    else:
        lines = _most_important(lines, _MAX_ROWS_AS_LISTS)
        yield from (text for line in lines for text in _as_list(overview, line))
    if hidden := len(overview.rows) - sum(1 + line.others for line in lines):
        yield f"And {counted(hidden, 'more script')}: see {REPORT}."
    yield from _legend([line.row for line in lines])


def _distinct_lines(overview: Overview) -> list[_Line]:
    """A line for each script or, if those are too many, for each pattern of results."""
    if len(overview.rows) <= _MAX_ROWS:
        return [_Line(row) for row in overview.rows]
    alike: dict[object, list[Row]] = {}
    for row in overview.rows:
        alike.setdefault((row.conclusion, *map(row.entry, overview.columns)), []).append(row)
    return [_Line(first, len(others)) for first, *others in alike.values()]


def _most_important(lines: Sequence[_Line], most: int) -> list[_Line]:
    ranked = sorted(lines, key=lambda line: (line.row.priority, -line.others))
    return sorted(ranked[:most], key=lambda line: line.row.script.name.order)


def _foldings(overview: Overview, lines: Sequence[_Line]) -> Iterator[list[list[Column]]]:
    """Ways to group the columns, from the easiest to read to the narrowest."""
    rows = [line.row for line in lines]
    used = [column for column in overview.columns if any(column in row.cells for row in rows)]
    folded = fold_equal_releases(overview, rows, used)
    yield [
        part
        for group in folded
        for part in ([group] if len(group) >= _SHORTEST_RANGE else [[each] for each in group])
    ]
    yield folded


def _table(
    overview: Overview, lines: Sequence[_Line], groups: Sequence[Sequence[Column]]
) -> list[str] | None:
    """The grid with a column for each group, or None if that is too wide."""
    headers = [_header(overview, group) for group in groups] + [["Verdict"]]
    body = [[*(_entry(line.row, g[0]) for g in groups), line.row.conclusion] for line in lines]
    widths = [
        max(map(cell_len, [*header, *(entries[position] for entries in body)]))
        for position, header in enumerate(headers)
    ]
    room = WIDTH - sum(width + len(_GAP) for width in widths)
    longest = max(cell_len(name) for name in ["Script", *(line.name() for line in lines)])
    if room < min(longest, _NARROWEST_NAMES + 10 * any(line.others for line in lines)):
        return None
    widths.insert(0, min(longest, room))
    # Headers of several lines end on the same one.
    upside_down = zip_longest(["Script"], *map(reversed, headers), fillvalue="")
    top = [_joined(texts, widths, coloured=False) for texts in upside_down][::-1]
    named = zip((line.name(room) for line in lines), body, strict=True)
    return [*top, *(_joined([name, *entries], widths, coloured=True) for name, entries in named)]


def _header(overview: Overview, group: Sequence[Column]) -> list[str]:
    parts = [*overview.labels.setup_parts(group[0]), *release_spans(overview, group, "-")]
    return [one_line(part) for part in parts]


def _entry(row: Row, column: Column) -> str:
    cell = row.cells.get(column)
    return row.state(cell) + "!" * bool(cell.unexpected) if cell else _NO_CELL


def _joined(texts: Sequence[str], widths: Sequence[int], coloured: bool) -> str:
    cells = [padded(text, width) for text, width in zip(texts[:-1], widths, strict=False)]
    name, *entries = *cells, texts[-1]
    painted = (paint(entry, _colour_of(entry) if coloured else None) for entry in entries)
    return _GAP.join([paint(name, None), *painted]).rstrip()


def _colour_of(entry: str) -> str | None:
    word = entry.strip().partition(" (")[0]
    if word == _NO_CELL:
        return None
    if entry.strip().endswith("!"):
        return "red"
    return "green" if word in _GOOD else "yellow" if word in _UNDECIDED else "red"


def _as_list(overview: Overview, line: _Line) -> Iterator[str]:
    """One script's results, as a line for each outcome with the environments that have it."""
    yield from paragraph(f"{line.name()}: {line.row.conclusion}")
    by_entry: dict[str, list[Cell]] = {}
    for column in (column for column in overview.columns if column in line.row.cells):
        by_entry.setdefault(_entry(line.row, column), []).append(line.row.cells[column])
    for entry, cells in list(by_entry.items())[:_MAX_LINES_OF_A_LIST]:
        yield from paragraph(one_line(f"{entry} on {overview.where(cells)}", 3 * WIDTH), indent=2)


def _legend(rows: Sequence[Row]) -> Iterator[str]:
    if any(row.unexpected for row in rows):
        yield "! marks a result that the script's header does not expect."
    if any(row.letters for row in rows):
        yield "In each row, runs with the same letter gave the same output."
