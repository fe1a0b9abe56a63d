"""The part of `compat` in the reports."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from paddle_matrix.config.axes import ColumnFilter
from paddle_matrix.inputs.compat.judging.compat_rules import pair_of
from paddle_matrix.inputs.compat.showing.view import (
    CompatView,
    Entry,
    Table,
    compat_command,
    compat_views,
)
from paddle_matrix.report.descriptions import describe_surprise, excerpt
from paddle_matrix.report.input_parts import ReportPart, ReportSection
from paddle_matrix.report.markup import (
    beginning_of,
    bullets,
    bytes_of,
    code_block,
    prose,
    table,
)
from paddle_matrix.report.overview import Overview, Row
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.compat import Pair
from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.text import counted, printable

_COUNTED = {"same": "same", "differs": "with other results", "fails": "failed"}


class CompatPart(ReportPart):
    lays_out_its_rows = True

    def owns(self, script: ScriptInfo) -> bool:
        return script.compat is not None

    def hides(self, row: Row) -> bool:
        """Its section has the grid. A row is listed again only for what is unexpected in it."""
        return not row.unexpected

    def tally(self, rows: Sequence[Row]) -> str:
        pairs = (pair_of(cell) for row in rows for cell in row.current if cell.pair)
        counts = Counter[str]("loads" if pair.only_loads else pair.answer for pair in pairs)
        if counts.total() == counts["not-run"]:
            return "No saved file was compared"
        words = _COUNTED | {"loads": "only loaded", "not-run": "not compared"}
        parts = ", ".join(f"{counts[key]:,} {word}" for key, word in words.items() if counts[key])
        return f"{counted(counts.total(), 'load')} of saved files: {parts}"

    def expectations(self, row: Row) -> Sequence[ColumnFilter]:
        assert row.script.compat
        rules = (*row.script.compat.settings.expect, *row.script.expect)
        return () if row.is_unchecked else rules

    def rerun_command(self, script: ScriptInfo, cells: Sequence[Cell]) -> str:
        return compat_command(script, cells)

    def sections(self, overview: Overview) -> list[ReportSection]:
        return [CompatSection(view) for view in compat_views(overview)]

    def junit_elements(self, overview: Overview) -> Iterator[Element]:
        """As for a script, a case fails only if it is not as expected."""
        for view in compat_views(overview):
            suite = Element("testsuite", name=printable(view.script.scenario))
            properties = SubElement(suite, "properties")
            for name, said in zip(("upgrade", "go-back"), view.statements, strict=True):
                SubElement(properties, "property", name=name, value=printable(said.answer))
            suite.extend(_case(cell, None) for cell in view.cells if not cell.pair)
            suite.extend(_case(cell, pair) for cell, pair in view.loads)
            yield suite


@dataclass(frozen=True)
class CompatSection(ReportSection):
    view: CompatView

    template = Path(__file__).with_name("section.html")

    @property
    def scenarios(self) -> list[str]:
        return [self.view.script.scenario]

    def markdown(self, room: int) -> list[str]:
        view = self.view
        answers = [f"**{said.question}** {prose(said.answer)}" for said in view.statements]
        closing = [code_block([view.command], "sh")]
        room -= bytes_of(*answers, *closing)
        grids = beginning_of((text for grid in view.grids for text in _table(grid)), room // 3)
        usage = beginning_of(_table(view.usage), room // 6) if view.usage else []
        notes = beginning_of([bullets(map(prose, view.notes))], room // 6) if view.notes else []
        problems = (
            text
            for problem in view.problems
            for text in (f"**{prose(problem.heading)}**", bullets(map(prose, problem.lines)))
        )
        details = beginning_of(problems, room - bytes_of(*grids, *usage, *notes) - 400)
        heading = f"## {prose(view.script.scenario)}"
        return [heading, *grids, *answers, *details, *usage, *notes, *closing]


def _table(shown: Table) -> list[str]:
    def text(entry: Entry) -> str:
        is_bad = entry.answer in ("differs", "fails")
        return f"**{prose(entry.text)}**" if is_bad else prose(entry.text)

    rows = [list(map(text, row)) for row in shown.rows]
    return [f"{prose(shown.title)}:", table(list(map(prose, shown.headers)), rows)]


def _case(cell: Cell, pair: Pair | None) -> Element:
    """For a load, or with no `pair` for the run that saves."""
    name, time = printable(f"{cell.variant} on {cell.column}"), f"{cell.seconds or 0:.3f}"
    case = Element("testcase", classname=printable(cell.scenario), name=name, time=time)
    said = [f"{pair.answer}: {pair.detail}", pair.cause or "", *pair.remedies] if pair else []
    details = printable("\n".join(filter(None, said or excerpt([cell]))))
    if cell.unexpected:
        message = printable(describe_surprise(cell))
        SubElement(case, "failure", type="unexpected", message=message).text = details
    elif not cell.has_result or cell.stale or (pair and pair.answer == "not-run"):
        SubElement(case, "skipped", message=printable(pair.detail if pair else cell.reason or ""))
    elif pair.answer != "same" if pair else cell.failure:
        SubElement(case, "system-out").text = details
    return case
