"""What the HTML page can be filtered by. A filter that would offer no choice is left out."""

from collections import Counter
from dataclasses import dataclass

from paddle_matrix.axes import DEVICE, Axis, Column, axis_named
from paddle_matrix.axes.column import in_order
from paddle_matrix.report.overview import Overview


@dataclass(frozen=True)
class Filter:
    """A drop-down list."""

    key: str
    title: str
    choices: dict[str, str]  # each value, and its text


def row_filters(overview: Overview) -> list[Filter]:
    """Filters of scripts: by their verdict, and by the axis that the verdict blames."""
    verdicts = Counter(row.conclusion for row in overview.rows)
    causes = Counter(row.finding.axis for row in overview.rows if row.finding.axis)
    filters = [
        Filter("verdict", "Verdict", {v: f"{v} ({n:,})" for v, n in verdicts.most_common()}),
        Filter(
            "axis",
            "Depends on",
            {name: f"{_title(axis_named(name))} ({n:,})" for name, n in causes.most_common()},
        ),
    ]
    return [each for each in filters if each.choices]


def column_filters(overview: Overview) -> list[Filter]:
    """Filters of environments: one for each axis in which they differ."""
    filters = []
    for axis in _chosen_axes(overview):
        values = {column.value(axis) for column in overview.columns if column.has(axis)}
        if len(values) > 1:
            choices = {value: value for value in sorted(values, key=axis.sort_key)}
            filters.append(Filter(axis.name, _title(axis), choices))
    return filters


def values_of(column: Column, filters: list[Filter]) -> dict[str, str]:
    """The column's value for each of those filters."""
    return {each.key: column.value(axis_named(each.key)) for each in filters}


def _chosen_axes(overview: Overview) -> list[Axis]:
    return in_order(axis for column in overview.columns for axis in column.chosen_axes)


def _title(axis: Axis) -> str:
    return "Device" if axis == DEVICE else axis.title
