"""Defines a block of code from a report, and the error for code that cannot be recovered."""

from dataclasses import dataclass, field

from paddle_matrix.inputs.bugs.reading.extraction.names import Usage
from paddle_matrix.inputs.bugs.reading.extraction.regions import NumberedLine, code_lines

LEFT_OUT = "part of the code is left out there"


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
