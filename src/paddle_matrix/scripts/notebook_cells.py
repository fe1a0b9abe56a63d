"""Where the lines of a notebook's cells are in the one Python file that was made of them.

That file has the notebook's name, and says so itself in a comment on its last line.
"""

import json
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Self

from paddle_matrix.scripts.program import Program

NOTEBOOK = ".ipynb"
_COMMENT = "# The cells: "


@dataclass(frozen=True)
class InCell:
    """A place in a notebook. Both count from 1, and Markdown cells count too."""

    number: int
    line: int


@dataclass(frozen=True)
class CellMap:
    file: str = ""
    cells: tuple[tuple[int, int, int], ...] = ()  # each one's number, first line and last line
    as_written: tuple[tuple[int, str], ...] = ()  # the lines that had to be put otherwise

    def as_comment(self) -> str:
        return _COMMENT + json.dumps(asdict(self))

    @classmethod
    def from_comment(cls, comment: str) -> Self:
        found = json.loads(comment.removeprefix(_COMMENT))
        cells, as_written = (tuple(map(tuple, found[key])) for key in ("cells", "as_written"))
        return cls(found["file"], cells, as_written)

    def locate(self, file: str | None, line: int | None) -> InCell | None:
        """The cell of a line, if that is one of the notebook's."""
        if not line or file != self.file:
            return None
        around = (InCell(n, line - a + 1) for n, a, b in self.cells if a <= line <= b)
        return next(around, None)

    def code_at(self, file: str | None, line: int | None) -> str | None:
        """A line as the notebook has it, if the Python file has it otherwise."""
        return dict(self.as_written).get(line or 0) if file == self.file else None

    def describe(self, file: str | None, line: int | None) -> str:
        return describe_place(file, line, self.locate(file, line))


@lru_cache(maxsize=64)
def cells_of(program: Program) -> CellMap:
    """The map of a notebook, or of the one that a command runs. Otherwise it is empty."""
    files = {file.name: file.converted or b"" for file in program.companions if program.is_project}
    for name, source in ({program.file_name: program.source} | files).items():
        last = source.rstrip().rpartition(b"\n")[2] if name.lower().endswith(NOTEBOOK) else b""
        if last.startswith(_COMMENT.encode()):
            return replace(CellMap.from_comment(last.decode()), file=name)
    return CellMap()


def describe_place(file: str | None, line: int | None, cell: InCell | None = None) -> str:
    """`bug.py:4`, or `eval.ipynb, cell 2, line 4`."""
    return f"{file}, cell {cell.number}, line {cell.line}" if cell else f"{file or 'line'}:{line}"


def describe_line(line: int | None, cell: InCell | None = None) -> str:
    """`line 4`, or `line 4 of cell 2`."""
    return f"line {cell.line} of cell {cell.number}" if cell else f"line {line}"
