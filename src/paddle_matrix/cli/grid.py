"""The terminal's grid of scripts by environment. It stays narrow and short at any size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

from paddle_matrix.axes import Column
from paddle_matrix.cli.console import WIDTH, paint, paragraph
from paddle_matrix.grouping import grouped
from paddle_matrix.report.overview import Overview, Row, label
from paddle_matrix.text import counted, one_line
from paddle_matrix.vocabulary import REPORT

_MAX_ROWS = 20
_MAX_ROWS_AS_LISTS = 5
_MAX_LINES_OF_A_LIST = 8
_NARROWEST_NAMES = 26
_SHORTEST_RANGE = 3  # fewer equal releases are folded only for want of room
_GAP = "  "
_NO_CELL = "-"
_ELLIPSIS = "..."

_GOOD = ("pass", "passes", "fixed")
_UNDECIDED = ("not-run", "stale", "incompatible", "api-change", "inconclusive", "not-checked")

# For a grid that is too wide for words. Capital letters are kept for equal outputs.
_SIGNS = {
    "pass": ".",
    "error": "e",
    "wrong-result": "w",
    "crash": "c",
    "timeout": "t",
    "out-of-memory": "m",
    "flaky": "f",
    "incompatible": "i",
    "not-run": "n",
    "stale": "s",
}


class _Text(NamedTuple):
    text: str
    colour: str | None = None


@dataclass(frozen=True)
class _Line:
    """A row of the grid, which may stand for further scripts with the same results."""

    row: Row
    others: int = 0

    def name(self, width: int = WIDTH) -> str:
        more = f" and {self.others:,} more" if self.others else ""
        return _shortened(one_line(str(self.row.script.name)), width - len(more)) + more


def _shortened(text: str, width: int) -> str:
    """`text` with its middle left out if it is too wide. Names differ most at their ends."""
    if cell_len(text) <= width:
        return text
    half = (width - len(_ELLIPSIS)) // 2
    return chop_cells(text, half)[0] + _ELLIPSIS + chop_cells(text[::-1], half)[0][::-1]


def grid_lines(overview: Overview) -> Iterator[str]:
    """The grid, or a list for each script if the environments do not fit side by side."""
    if not (overview.rows and overview.columns):
        return
    lines = _most_important(_distinct_lines(overview), _MAX_ROWS)
    if table := next(filter(None, _tables(overview, lines)), None):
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
        key = row.ruling, row.script.is_workaround, *map(row.entry, overview.columns)
        alike.setdefault(key, []).append(row)
    return [_Line(first, len(others)) for first, *others in alike.values()]


def _most_important(lines: Sequence[_Line], most: int) -> list[_Line]:
    ranked = sorted(lines, key=lambda line: (line.row.priority, -line.others))
    return sorted(ranked[:most], key=lambda line: line.row.script.name.order)


def _tables(overview: Overview, lines: Sequence[_Line]) -> Iterator[list[str] | None]:
    """The grid in each of its forms, from the easiest to read to the narrowest."""
    rows = [line.row for line in lines]
    used = [column for column in overview.columns if any(column in row.cells for row in rows)]
    folded = overview.fold(rows, used)
    only_ranges = [
        part
        for group in folded
        for part in ([group] if len(group) >= _SHORTEST_RANGE else [[each] for each in group])
    ]
    for groups in (only_ranges, folded):
        headers = [_header(overview, group) for group in groups]
        yield _table(lines, headers, [[_entry(row, g[0]) for g in groups] for row in rows])
    if len(lines) > 1:  # a list says the same of one script, and needs no key
        yield _table_of_signs(overview, lines, folded)


def _table_of_signs(
    overview: Overview, lines: Sequence[_Line], groups: Sequence[Sequence[Column]]
) -> list[str] | None:
    """The grid with a number for each group of columns and a sign for each result, and its key."""
    numbers = [[str(number)] for number in range(1, len(groups) + 1)]
    body = [[_sign(line.row, group[0]) for group in groups] for line in lines]
    table = _table(lines, numbers, body)
    if table is None:
        return None
    places = (overview.labels.describe(group, overview.releases) for group in groups)
    columns = (f"[{number}] {place}" for number, place in enumerate(places, 1))
    states = {label(cell) for line in lines for cell in line.row.cells.values()}
    signs = (f"{sign} {state}" for state, sign in _SIGNS.items() if state in states)
    return [*table, *paragraph("; ".join(columns)), *paragraph(", ".join(signs))]


def _table(
    lines: Sequence[_Line], headers: Sequence[Sequence[str]], body: Sequence[Sequence[_Text]]
) -> list[str] | None:
    """The body between the scripts' names and their verdicts, or None if that is too wide."""
    headers = [*headers, ["Verdict"]]
    body = [[*entries, _verdict(line.row)] for line, entries in zip(lines, body, strict=True)]
    widths = [
        max(map(cell_len, [*header, *(entries[position].text for entries in body)]))
        for position, header in enumerate(headers)
    ]
    room = WIDTH - sum(width + len(_GAP) for width in widths)
    longest = max(cell_len(name) for name in ["Script", *(line.name() for line in lines)])
    if room < min(longest, _NARROWEST_NAMES):
        return None
    widths.insert(0, min(longest, room))
    # Headers of several lines end on the same one.
    upside_down = zip_longest(["Script"], *map(reversed, headers), fillvalue="")
    top = [[_Text(text) for text in texts] for texts in upside_down][::-1]
    named = ([_Text(line.name(room)), *entries] for line, entries in zip(lines, body, strict=True))
    return [_joined(texts, widths) for texts in (*top, *named)]


def _joined(texts: Sequence[_Text], widths: Sequence[int]) -> str:
    cells = (
        paint(text, colour) + " " * (width - cell_len(text))
        for (text, colour), width in zip(texts, widths, strict=True)
    )
    return _GAP.join(cells).rstrip()


def _header(overview: Overview, group: Sequence[Column]) -> list[str]:
    parts = [*overview.labels.setup_parts(group[0]), *overview.release_spans(group, "-")]
    return [one_line(part) for part in parts]


def _verdict(row: Row) -> _Text:
    return _Text(row.conclusion, _colour_of(row.ruling))


def _entry(row: Row, column: Column) -> _Text:
    cell = row.cells.get(column)
    if cell is None:
        return _Text(_NO_CELL)
    if cell.unexpected:
        return _Text(row.state(cell) + "!", "red")
    proves_nothing = row.ruling == "not-checked"
    return _Text(row.state(cell), None if proves_nothing else _colour_of(label(cell)))


def _sign(row: Row, column: Column) -> _Text:
    cell, entry = row.cells.get(column), _entry(row, column)
    if cell is None:
        return entry
    sign = row.letters.get(column.id) or _SIGNS[label(cell)]
    return entry._replace(text=f"{sign}!" if cell.unexpected else sign)


def _colour_of(word: str) -> str:
    if word in _GOOD:
        return "green"
    return "yellow" if word in _UNDECIDED else "red"


def _as_list(overview: Overview, line: _Line) -> Iterator[str]:
    """One script's results, as a line for each outcome with the environments that have it."""
    yield from paragraph(f"{line.name()}: {line.row.conclusion}")
    by_entry = grouped(overview.shown_of(line.row), lambda cell: _entry(line.row, cell.column).text)
    for entry, cells in list(by_entry.items())[:_MAX_LINES_OF_A_LIST]:
        yield from paragraph(one_line(f"{entry} on {overview.where(cells)}", 3 * WIDTH), indent=2)


def _legend(rows: Sequence[Row]) -> Iterator[str]:
    if any(row.unexpected for row in rows):
        yield "! marks a result that the script's header does not expect."
    if any(row.letters for row in rows):
        yield "In each row, runs with the same letter gave the same output."
