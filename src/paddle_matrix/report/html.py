"""report.html: one file that asks for no other. Its script shows text only as text."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from paddle_matrix.axes import DEVICE, PADDLE, Axis, Column, axis_named
from paddle_matrix.axes.column import in_order
from paddle_matrix.outcomes.signatures import describe_outcome
from paddle_matrix.report import descriptions, differences, script_section
from paddle_matrix.report.overview import Overview, Row, label
from paddle_matrix.report.script_section import CodeSpan, Link, Phrase
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.finding import Series
from paddle_matrix.text import printable, size
from paddle_matrix.vocabulary import Outcome, version_key

_ASSETS = Path(__file__).with_name("html_assets")
_LOG_TAIL = 24 << 10
_LOG_BUDGET = 16 << 20
_PAGE_ROWS = 200  # shown at first; a browser takes seconds to lay out thousands

# Each state has a sign of its own, so that the grid does not rely on colour.
SIGNS = {
    "pass": "✓",
    "error": "✕",
    "wrong-result": "≠",
    "crash": "‼",
    "timeout": "T",
    "out-of-memory": "M",
    "flaky": "?",
    "incompatible": "∅",
    "not-run": "·",
    "stale": "s",
    "skipped": "–",
    "xfailed": "x",
}


@dataclass(frozen=True)
class _Filter:
    """A drop-down list. One that would offer no choice is left out."""

    key: str
    title: str
    choices: dict[str, str]  # each value, and its text


def render(overview: Overview) -> str:
    """The whole page, with its style, script and logs inside it."""
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda path: (_ASSETS / path).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["inline"] = _inline
    scenarios = overview.scenarios
    if len(overview.rows) > _PAGE_ROWS:  # the first page must not hide what matters
        scenarios = sorted(scenarios, key=lambda scenario: scenario.priority)
    setups = groupby(overview.columns, overview.labels.setup_parts)
    script = (_ASSETS / "report.js").read_text("utf-8")
    page = environment.get_template("report.html").render(
        overview=overview,
        descriptions=descriptions,
        label=label,
        script_section=script_section,
        scenarios=scenarios,
        anchors={each.name: f"scenario-{number}" for number, each in enumerate(scenarios, 1)},
        page_rows=_PAGE_ROWS,
        row_filters=_row_filters(overview),
        column_filters=_column_filters(overview),
        values_of=_values_of,
        differences=differences,
        signs=SIGNS,
        states={label(cell) for row in overview.rows for cell in overview.shown_of(row)},
        setups=[(parts, list(columns)) for parts, columns in setups],
        names=[overview.labels.name(column) for column in overview.columns],
        timelines_of=_timelines,
        series_chart=_series_chart,
        distance_chart=_distance_chart,
        data=_cell_data(overview, [row for scenario in scenarios for row in scenario.rows]),
        style=(_ASSETS / "report.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return printable(page)


def _inline(text: str | Phrase) -> Markup:
    """Escaped text, in which each span between backticks is set as code."""
    match text:
        case Phrase():
            template = re.sub(r"\*\*(.+?)\*\*", r"<b>\1</b>", str(escape(text.template)))
            return Markup(template).format(*map(_inline, text.values))
        case CodeSpan():
            return Markup("<code>{}</code>").format(text)
        case Link():
            return escape(text)
    parts = enumerate(re.split(r"`([^`]{1,200})`", text))
    return Markup().join(_inline(CodeSpan(part)) if number % 2 else part for number, part in parts)


def _cell_data(overview: Overview, rows: Sequence[Row]) -> dict[str, object]:
    """What the page shows when a cell is opened, by row and column."""
    # Each distinct text is stored once, since a large matrix repeats few logs many times.
    texts, budget = {"": 0}, _LOG_BUDGET
    positions = {column: number for number, column in enumerate(overview.columns)}
    cells = {}
    for number, row in enumerate(rows):
        for cell in overview.shown_of(row):
            log = cell.log and f"Left out for size. It is in {cell.log}."
            if cell.log and budget > 0:
                log = printable(overview.folder.read_log(cell, _LOG_TAIL))
                if log not in texts:
                    budget -= len(log)
            parts = (_summary(cell), log or "", row.part.rerun_command(row.script, [cell]))
            numbers = [texts.setdefault(part, len(texts)) for part in parts]
            cells[f"{number},{positions[cell.column]}"] = numbers
    return {"cells": cells, "texts": list(map(printable, texts)), "pageRows": _PAGE_ROWS}


def _summary(cell: Cell) -> str:
    lines = [describe_outcome(cell.outcome, cell.failure), cell.reason]
    lines += descriptions.excerpt([cell])
    if cell.unexpected:
        lines.append(f"Unexpected: {descriptions.describe_surprise(cell)}")
    if cell.varies:
        lines.append(f"Repeats: {', '.join(cell.runs)}")
    if cell.stale:
        lines.append("The script has changed since this ran.")
    if cell.outcome is not Outcome.NOT_RUN and cell.script_ending:
        lines.append(f"Script: {cell.script_ending}. Process: {cell.process_ending}.")
    if cell.script_seconds is not None and cell.peak_memory is not None:
        usage = f"{cell.script_seconds:.2f} s and {size(cell.peak_memory)}"
        lines.append(f"Without its imports, the script took {usage}.")
    if cell.adaptations:
        lines.append(f"Changes made to let it run: {', '.join(cell.adaptations)}.")
    return "\n".join(filter(None, lines))


def _row_filters(overview: Overview) -> list[_Filter]:
    """Filters of scripts: by their verdict, and by the axis that the verdict blames."""
    verdicts = Counter((row.ruling, row.conclusion) for row in overview.rows)
    causes = Counter(row.finding.axis for row in overview.rows if row.finding.axis)
    by_verdict = {str(key): f"{words} ({n:,})" for (key, words), n in verdicts.most_common()}
    by_cause = {name: f"{_title(axis_named(name))} ({n:,})" for name, n in causes.most_common()}
    filters = [_Filter("verdict", "Verdict", by_verdict), _Filter("axis", "Depends on", by_cause)]
    return [each for each in filters if each.choices]


def _column_filters(overview: Overview) -> list[_Filter]:
    """Filters of environments: one for each axis in which they differ."""
    filters = []
    for axis in in_order(axis for column in overview.columns for axis in column.chosen_axes):
        values = {column.value(axis) for column in overview.columns if column.has(axis)}
        if len(values) > 1:
            choices = {value: value for value in sorted(values, key=axis.sort_key)}
            filters.append(_Filter(axis.name, _title(axis), choices))
    return filters


def _values_of(column: Column, filters: list[_Filter]) -> dict[str, str]:
    """The column's value for each of those filters."""
    return {each.key: column.value(axis_named(each.key)) for each in filters}


def _title(axis: Axis) -> str:
    return "Device" if axis == DEVICE else axis.title


_Points = list[tuple[float, float]]


class _SeriesChart(NamedTuple):
    before: list[_Points]  # a value that is not finite breaks the line
    after: list[_Points]
    parting: float  # where the two part, from the left
    lowest: float
    highest: float


def _series_chart(series: Series) -> _SeriesChart:
    """Both sides of a series, in percent of the chart's width and height."""
    values = [value for value in (*series.before, *series.after) if value is not None]
    lowest, highest = min(values, default=0), max(values, default=0)

    def from_left(step: int) -> float:
        return round(100 * (step - series.steps[0]) / (series.steps[-1] - series.steps[0] or 1), 2)

    def from_top(value: float) -> float:
        return round(100 * (highest / 2 - value / 2) / (highest / 2 - lowest / 2 or 1), 2)

    def lines(own: tuple[float | None, ...]) -> list[_Points]:
        stretches = groupby(zip(series.steps, own, strict=False), lambda point: point[1] is None)
        return [
            [(from_left(step), from_top(value or 0)) for step, value in points]
            for is_gap, points in stretches
            if not is_gap
        ]

    parting = from_left(series.parts_at)
    return _SeriesChart(lines(series.before), lines(series.after), parting, lowest, highest)


class _Stretch(NamedTuple):
    """Neighbouring releases with one state, on a timeline."""

    state: str
    text: str  # the state, with the letter of its output
    releases: list[str]
    boundary: bool  # whether the finding's boundary lies at its start


def _timelines(overview: Overview, row: Row) -> Iterator[tuple[str, list[_Stretch]]]:
    """A strip of releases for each setup, such as `CPU`, in which the script ran."""
    labels = overview.labels
    after = row.finding.after if row.finding.axis == PADDLE.name else None
    for setup, group in groupby(overview.shown_of(row), lambda cell: labels.setup(cell.column)):
        cells = list(group)
        if any(cell.outcome is not Outcome.NOT_RUN for cell in cells):
            yield setup, list(_stretches(row, cells, after))


def _stretches(row: Row, cells: Sequence[Cell], after: str | None) -> Iterator[_Stretch]:
    def key(cell: Cell) -> tuple[str, str, bool]:
        is_later = after is not None and version_key(cell.paddle) >= version_key(after)
        return label(cell), row.state(cell), is_later

    for (state, text, _), run in groupby(cells, key):
        releases = [cell.paddle for cell in run]
        yield _Stretch(state, text, releases, releases[0] == after)


class _Point(NamedTuple):
    x: float
    y: float
    column: str
    distance: float


def _distance_chart(distances: dict[str, float]) -> list[_Point]:
    """A point for each column, from the first at the lower left."""
    highest = max(distances.values()) or 1
    steps = max(1, len(distances) - 1)
    return [
        _Point(round(100 * number / steps, 1), round(100 - 100 * (far / highest), 1), column, far)
        for number, (column, far) in enumerate(distances.items())
    ]
