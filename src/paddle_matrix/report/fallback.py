"""Renders results even if one cell makes a renderer fail."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from paddle_matrix.errors import describe_fault
from paddle_matrix.report.input_parts import ReportPart
from paddle_matrix.report.overview import Overview, Row
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.finding import Finding
from paddle_matrix.results.model import ScriptInfo

Renderer = Callable[[Overview], str]


def render_safely(render: Renderer, overview: Overview) -> str:
    """What `render` gives. What it fails on is shown by its outcome or verdict alone."""
    try:
        return render(overview)
    except Exception as error:
        note = (
            f"Some details cannot be shown here, and are in results.json. {describe_fault(error)}"
        )
    rows = [_renderable(row, render, overview, note) for row in overview.all_rows]
    return render(_only(overview, rows))


def _renderable(row: Row, render: Renderer, overview: Overview, note: str) -> Row:
    """The fullest form of a row that can be rendered."""

    def renders(candidate: Row) -> bool:
        try:
            render(_only(overview, [candidate]))
        except Exception:
            return False
        return True

    if renders(row):
        return row
    noted = row.finding.revised(notes=(*row.finding.notes, note))
    cells = {
        column: cell if renders(replace(row, cells={column: cell})) else _bare(cell)
        for column, cell in row.cells.items()
    }
    if renders(partial := replace(row, finding=noted, cells=cells)):
        return partial
    name = row.script.name._asdict()
    finding = Finding(**name, verdict=row.finding.verdict, summary=note)
    cells = {column: _bare(cell) for column, cell in row.cells.items()}
    return Row(ScriptInfo(**name), finding, cells, ReportPart())


def _bare(cell: Cell) -> Cell:
    return cell.revised(failure=None, hints=(), notes=(), log=None, adaptations=())


def _only(overview: Overview, rows: Sequence[Row]) -> Overview:
    results = overview.results.revised(
        cells=tuple(cell for row in rows for cell in row.cells.values()),
        findings=tuple(row.finding for row in rows),
        scripts=(*overview.results.scripts, *(row.script for row in rows)),  # the last counts
    )
    return replace(overview, results=results)
