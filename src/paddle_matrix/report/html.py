"""report.html: one file that asks for no other. Its script shows text only as text."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import jinja2
from markupsafe import Markup

from paddle_matrix.axes import PADDLE
from paddle_matrix.inputs.bugs.bug_views import bug_views
from paddle_matrix.inputs.suites.showing.suite_views import suite_views
from paddle_matrix.outcomes.signatures import describe_outcome
from paddle_matrix.report import descriptions, differences, html_filters
from paddle_matrix.report.curves import curves_of
from paddle_matrix.report.overview import Overview, Row, label
from paddle_matrix.report.rerun import rerun_command
from paddle_matrix.results.model import Cell
from paddle_matrix.text import printable, size
from paddle_matrix.vocabulary import Outcome, version_key

_ASSETS = Path(__file__).with_name("html_assets")
_LOG_TAIL = 24 << 10
_LOG_BUDGET = 16 << 20
_FIRST_BUGS = 20  # the others are behind a click, so that the grid is within reach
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
}
_SIGNS_OF_TESTS = {"skipped": "–", "xfailed": "x"}


@dataclass(frozen=True)
class Stretch:
    """Neighbouring releases with one state, on a timeline."""

    state: str
    text: str  # the state, with the letter of its output
    releases: list[str]
    boundary: bool  # whether the finding's boundary lies at its start


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    column: str
    distance: float


class _Texts:
    """Each distinct text once. A large matrix repeats few logs and reasons many times."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {"": 0}

    def number(self, text: str) -> int:
        return self.numbers.setdefault(text, len(self.numbers))


def render(overview: Overview) -> str:
    """The whole page, with its style, script and logs inside it."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["with_code"] = _with_code
    scenarios = overview.scenarios
    if len(overview.rows) > _PAGE_ROWS:  # the first page must not hide what matters
        scenarios = sorted(scenarios, key=lambda scenario: scenario.priority)
    bugs = bug_views(overview)
    if len(bugs) > _FIRST_BUGS:
        bugs.sort(key=lambda bug: bug.scenario.priority)
    script = (_ASSETS / "report.js").read_text("utf-8")
    page = environment.get_template("report.html").render(
        overview=overview,
        descriptions=descriptions,
        label=label,
        bugs=bugs,
        first_bugs=_FIRST_BUGS,
        suites=suite_views(overview),
        scenarios=scenarios,
        anchors={each.name: f"scenario-{number}" for number, each in enumerate(scenarios, 1)},
        page_rows=_PAGE_ROWS,
        filters=html_filters,
        differences=differences,
        signs=SIGNS | _SIGNS_OF_TESTS,
        states={label(cell) for row in overview.rows for cell in _shown(row, overview)},
        setups=[
            (parts, list(c)) for parts, c in groupby(overview.columns, overview.labels.setup_parts)
        ],
        names=[overview.labels.name(column) for column in overview.columns],
        timelines=partial(_timelines, overview),
        plot=_plot,
        curves_of=curves_of,
        data=_cell_data(overview, [row for scenario in scenarios for row in scenario.rows]),
        style=(_ASSETS / "report.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return printable(page)


def _with_code(text: str) -> Markup:
    """Escaped text, in which each span between backticks is set as code."""
    parts = re.split(r"`([^`]{1,200})`", text)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(p) if number % 2 else p for number, p in enumerate(parts))


def _shown(row: Row, overview: Overview) -> list[Cell]:
    return [row.cells[column] for column in overview.columns if column in row.cells]


def _cell_data(overview: Overview, rows: Sequence[Row]) -> dict[str, object]:
    """What the page shows when a cell is opened, by row and column."""
    texts, budget = _Texts(), _LOG_BUDGET
    positions = {column: number for number, column in enumerate(overview.columns)}
    cells = {}
    for number, row in enumerate(rows):
        for cell in _shown(row, overview):
            log = cell.log and f"Left out for size. It is in {cell.log}."
            if cell.log and budget > 0:
                log = printable(overview.folder.read_log(cell, _LOG_TAIL))
                budget -= len(log) * (log not in texts.numbers)
            parts = (_summary(cell), log or "", rerun_command(row.script, [cell]))
            cells[f"{number},{positions[cell.column]}"] = [texts.number(part) for part in parts]
    shared = [printable(text) for text in texts.numbers]
    return {"cells": cells, "texts": shared, "pageRows": _PAGE_ROWS}


def _summary(cell: Cell) -> str:
    lines = [
        describe_outcome(cell.outcome, cell.failure),
        cell.reason,
        *descriptions.excerpt([cell]),
    ]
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


def _timelines(overview: Overview, row: Row) -> Iterator[tuple[str, list[Stretch]]]:
    """A strip of releases for each setup, such as `CPU`, in which the script ran."""
    labels = overview.labels
    after = row.finding.after if row.finding.axis == PADDLE.name else None
    for setup, group in groupby(_shown(row, overview), lambda cell: labels.setup(cell.column)):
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


def _plot(distances: dict[str, float]) -> Sequence[Point]:
    """Points in a box of 100 by 100, from the first column at the lower left."""
    highest = max(distances.values()) or 1
    steps = max(1, len(distances) - 1)
    return [
        Point(
            round(100 * number / steps, 1),
            round(100 - 100 * (distance / highest), 1),
            column,
            distance,
        )
        for number, (column, distance) in enumerate(distances.items())
    ]
