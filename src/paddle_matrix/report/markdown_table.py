"""The scenario x environment table, folded where it would be too wide to read."""

from collections.abc import Sequence
from itertools import groupby

from paddle_matrix.axes import Column
from paddle_matrix.report.folding import fold_equal_releases, release_spans
from paddle_matrix.report.markup import prose
from paddle_matrix.report.overview import Overview, Row, label

MAX_COLUMNS = 12
_NONE = "–"  # the script has no cell in that column


class MatrixTable:
    """The table, with a column for each environment in which something ran.

    If those are too many, neighbouring releases with equal results share one. If that is not
    enough, each setup, such as `CPU`, has one that holds the script's history over the releases.
    """

    def __init__(self, overview: Overview) -> None:
        self._overview = overview
        self._groups = [[column] for column in overview.columns]
        if len(self._groups) > MAX_COLUMNS:
            self._groups = fold_equal_releases(overview, overview.rows, overview.columns)
        self._histories = len(self._groups) > MAX_COLUMNS
        if self._histories:
            self._groups = [list(g) for _, g in groupby(overview.columns, self._setup)]

    @property
    def headers(self) -> list[str]:
        names = (
            self._setup(group[0])
            if self._histories
            else f"{self._span(group)} {self._setup(group[0])}"
            for group in self._groups
        )
        return ["Script", "Verdict", *names]

    def cells(self, row: Row) -> list[str]:
        entries = (
            self._history(row, group) if self._histories else _entry(row, group[0])
            for group in self._groups
        )
        return [prose(str(row.script.name), 100), row.conclusion, *entries]

    def _setup(self, column: Column) -> str:
        return prose(self._overview.labels.setup(column))

    def _history(self, row: Row, columns: Sequence[Column]) -> str:
        stretches = groupby(columns, lambda column: _entry(row, column))
        parts = (f"{self._span(list(run))}: {entry}" for entry, run in stretches if entry != _NONE)
        return " · ".join(parts) or _NONE

    def _span(self, columns: Sequence[Column]) -> str:
        return ", ".join(release_spans(self._overview, columns, "–"))


def _entry(row: Row, column: Column) -> str:
    cell = row.cells.get(column)
    if cell is None:
        return _NONE
    if cell.unexpected:
        return f"**{row.state(cell)} (unexpected)**"
    return f"**{label(cell)}**" if cell.outcome.fails and not cell.stale else row.state(cell)
