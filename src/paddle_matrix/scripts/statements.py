"""The statements of a program by file and line, for what the guest reports by number."""

import ast
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import decode_source

from paddle_matrix.scripts.data_flow import (
    CLOCKS,
    ENVIRONMENT_CHECKS,
    UNINITIALISED,
    functions_among,
    lines_depending_on,
)
from paddle_matrix.scripts.program import Program
from paddle_matrix.scripts.source import parse_or_empty


@dataclass(frozen=True)
class Statement:
    line: int  # its first, since Pythons disagree on which line of a long statement is running
    code: str  # the text of that line
    reads_clock: bool
    checks_environment: bool
    is_uninitialised: bool  # it uses an array that may hold whatever its memory held


class SourceFile:
    """One Python file of the user's."""

    def __init__(self, source: bytes) -> None:
        self._text = decode_source(source)
        self._lines = self._text.split("\n")

    def code_at(self, line: int) -> str:
        return self._lines[line - 1].strip()[:300] if 0 < line <= len(self._lines) else ""

    def statement_at(self, line: int) -> Statement:
        """The innermost statement that this line is part of."""
        first = self._first_lines.get(line, line)
        flags = (first in lines for lines in self._dependent_lines)
        return Statement(first, self.code_at(first), *flags)

    @cached_property
    def _tree(self) -> ast.Module:
        return parse_or_empty(self._text)

    @cached_property
    def _dependent_lines(self) -> list[set[int]]:
        """The lines for each of a `Statement`'s flags, in their order."""
        clocks, empty = (functions_among(self._tree, each) for each in (CLOCKS, UNINITIALISED))
        sources = (clocks, ENVIRONMENT_CHECKS, empty)
        return [lines_depending_on(self._tree, names) for names in sources]

    @cached_property
    def _first_lines(self) -> dict[int, int]:
        statements = (node for node in ast.walk(self._tree) if isinstance(node, ast.stmt))
        return {  # the walk meets inner statements later
            line: node.lineno
            for node in statements
            for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
        }


@lru_cache(maxsize=64)
def source_file(program: Program, name: str) -> SourceFile:
    """The file of this name in a program's folder. It is empty if its text is not known."""
    renamed = program.file_name.removesuffix(".py") + "-script.py"  # by the `rename` adaptation
    if name in (program.file_name, renamed):
        return SourceFile(program.source)
    sources = (file.converted for file in program.companions if file.name == name)
    return SourceFile((name.endswith(".py") and next(sources, None)) or b"")
