"""How an input other than a script adds to the reports."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from paddle_matrix.config.axes import ColumnFilter
from paddle_matrix.report.descriptions import rerun_command
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.model import ScriptInfo

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from paddle_matrix.report.overview import Overview, Row
    from paddle_matrix.report.script_section import Block


class ReportSection(ABC):
    """A stretch of a report that a part lays out itself."""

    template: ClassVar[Path]  # draws it on the HTML page, where it is called `section`

    @property
    def scenarios(self) -> Sequence[str]:
        """Those of which it says everything, so that Markdown and the terminal list no rows."""
        return ()

    @abstractmethod
    def markdown(self, room: int) -> list[str]:
        """Its paragraphs, in about `room` bytes."""


class ReportPart:
    """What one kind of input adds. The defaults are those of a plain script."""

    lays_out_its_rows = False  # then they get no script's section, and no script's JUnit suite

    def owns(self, script: ScriptInfo) -> bool:
        """Whether this part is the one to ask about the rows of that script."""
        return False

    def hides(self, row: "Row") -> bool:
        """Whether grids leave the row out."""
        return False

    def tally(self, rows: Sequence["Row"]) -> str | None:
        """What the headline says of its rows, if it is not to count them as scripts."""
        return None

    def headline(self, overview: "Overview") -> str | None:
        """What the report is to start with, if it holds nothing but this part's input."""
        return None

    def expectations(self, row: "Row") -> Sequence[ColumnFilter]:
        """The rules that the row's results were held to."""
        return row.script.expect

    def remarks(self, row: "Row") -> Iterable["Block"]:
        """What follows all else that is said of the row."""
        return ()

    def rerun_command(self, script: ScriptInfo, cells: Sequence[Cell]) -> str:
        return rerun_command(script, cells)

    def openings(self, overview: "Overview") -> Sequence[ReportSection]:
        """What comes right after the report's headline."""
        return ()

    def sections(self, overview: "Overview") -> Sequence[ReportSection]:
        """What comes between the warnings and the grid."""
        return ()

    def junit_elements(self, overview: "Overview") -> Iterable["Element"]:
        """Further `testsuite` elements. Their cases are counted afterwards."""
        return ()


_PLAIN = ReportPart()


def part_for(script: ScriptInfo, parts: Iterable[ReportPart]) -> ReportPart:
    return next((part for part in parts if part.owns(script)), _PLAIN)
