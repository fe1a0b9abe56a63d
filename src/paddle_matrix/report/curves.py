"""The two curves of a series, as points in a box of 100 by 100 that starts at the upper left."""

from itertools import groupby
from typing import NamedTuple

from paddle_matrix.results.model import Series

Points = list[tuple[float, float]]


class Curves(NamedTuple):
    before: list[Points]  # a value that is not finite breaks the line
    after: list[Points]
    parting: float  # where the two part, from the left
    lowest: float
    highest: float


def curves_of(series: Series) -> Curves:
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
    return Curves(lines(series.before), lines(series.after), parting, lowest, highest)
