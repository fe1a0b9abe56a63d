"""The shapes of the HTML page's figures. Points lie in a box of 100 by 100, from its upper left."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from paddle_matrix.axes import PADDLE
from paddle_matrix.report.overview import Overview, Row, label
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.finding import Series
from paddle_matrix.vocabulary import Outcome, version_key

Points = list[tuple[float, float]]


class SeriesChart(NamedTuple):
    before: list[Points]  # a value that is not finite breaks the line
    after: list[Points]
    parting: float  # where the two part, from the left
    lowest: float
    highest: float


class Stretch(NamedTuple):
    """Neighbouring releases with one state, on a timeline."""

    state: str
    text: str  # the state, with the letter of its output
    releases: list[str]
    boundary: bool  # whether the finding's boundary lies at its start


class Point(NamedTuple):
    x: float
    y: float
    column: str
    distance: float


def series_chart(series: Series) -> SeriesChart:
    values = [value for value in (*series.before, *series.after) if value is not None]
    lowest, highest = min(values, default=0), max(values, default=0)

    def from_left(step: int) -> float:
        return round(100 * (step - series.steps[0]) / (series.steps[-1] - series.steps[0] or 1), 2)

    def from_top(value: float) -> float:
        return round(100 * (highest / 2 - value / 2) / (highest / 2 - lowest / 2 or 1), 2)

    def lines(own: tuple[float | None, ...]) -> list[Points]:
        stretches = groupby(zip(series.steps, own, strict=False), lambda point: point[1] is None)
        return [
            [(from_left(step), from_top(value or 0)) for step, value in points]
            for is_gap, points in stretches
            if not is_gap
        ]

    parting = from_left(series.parts_at)
    return SeriesChart(lines(series.before), lines(series.after), parting, lowest, highest)


def timelines(overview: Overview, row: Row) -> Iterator[tuple[str, list[Stretch]]]:
    """A strip of releases for each setup, such as `CPU`, in which the script ran."""
    labels = overview.labels
    after = row.finding.after if row.finding.axis == PADDLE.name else None
    for setup, group in groupby(overview.shown_of(row), lambda cell: labels.setup(cell.column)):
        cells = list(group)
        if any(cell.outcome is not Outcome.NOT_RUN for cell in cells):
            yield setup, list(_stretches(row, cells, after))


def _stretches(row: Row, cells: Sequence[Cell], after: str | None) -> Iterator[Stretch]:
    def key(cell: Cell) -> tuple[str, str, bool]:
        is_later = after is not None and version_key(cell.paddle) >= version_key(after)
        return label(cell), row.state(cell), is_later

    for (state, text, _), run in groupby(cells, key):
        releases = [cell.paddle for cell in run]
        yield Stretch(state, text, releases, releases[0] == after)


def distance_chart(distances: dict[str, float]) -> list[Point]:
    """A point for each column, from the first at the lower left."""
    highest = max(distances.values()) or 1
    steps = max(1, len(distances) - 1)
    return [
        Point(round(100 * number / steps, 1), round(100 - 100 * (far / highest), 1), column, far)
        for number, (column, far) in enumerate(distances.items())
    ]
