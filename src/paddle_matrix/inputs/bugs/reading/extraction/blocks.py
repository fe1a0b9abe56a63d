"""Defines a block of code from a report, and the error for code that cannot be recovered."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from paddle_matrix.inputs.bugs.reading.extraction.names import Usage
from paddle_matrix.inputs.bugs.reading.extraction.regions import NumberedLine, indentation

LEFT_OUT = "part of the code is left out there"
# An import that ends on its own line: `from a import b`, but not `from a import (`.
IMPORT_LINE = re.compile(r"\s*+(?:import|from) [^(\\]*+$")


class Unrecoverable(Exception):
    """The code cannot be recovered without guessing. `line` is the report's line at fault."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(eq=False)
class CodeBlock:
    """Lines of code with no prose between them, and the names that they use.

    `repaired` holds the numbers of the lines that had to be corrected.
    """

    lines: list[NumberedLine] = field(default_factory=list)
    repaired: set[int] = field(default_factory=set)
    usage: Usage = field(default_factory=Usage)

    @property
    def code(self) -> list[NumberedLine]:
        """The lines that are neither blank nor comments."""
        return code_lines(self.lines)


def text_of(lines: Sequence[NumberedLine]) -> str:
    """Join numbered lines into text."""
    return "\n".join(line for _, line in lines)


def code_lines(lines: Sequence[NumberedLine]) -> list[NumberedLine]:
    """Return the lines that are neither blank nor comments."""
    return [(number, line) for number, line in lines if line.lstrip()[:1] not in ("", "#", "＃")]


def dedented(lines: Sequence[NumberedLine]) -> list[NumberedLine]:
    """Remove the indentation that all statements share, if there is any."""
    code = code_lines(lines)
    # A selection often starts within its first line's margin, which for an import means nothing.
    loose = code.pop(0) if len(code) > 1 and IMPORT_LINE.match(code[0][1]) else None
    margin = indentation(code[0][1]) if code else ""
    if not all(line.startswith(margin) for _, line in code):
        return list(lines)
    return [
        (number, line.lstrip() if (number, line) == loose else line.removeprefix(margin))
        for number, line in lines
    ]
