"""Fits text into the width of a terminal, where a Chinese character takes two columns."""

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from paddle_matrix.cli.console import paint
from paddle_matrix.text import one_line

WIDTH = 80
_HANGING_INDENT = 2
_ELLIPSIS = "..."
_LONGEST_PARAGRAPH = 1200

_console = Console(width=WIDTH)  # only measures; nothing is printed through it


def paragraph(text: str, indent: int = 0, colour: str | None = None) -> list[str]:
    """Lines that are safe to print. Those after the first are indented further."""
    room = WIDTH - indent - _HANGING_INDENT
    lines = Text(one_line(text, _LONGEST_PARAGRAPH)).wrap(_console, room)
    indents = [indent, *[indent + _HANGING_INDENT] * (len(lines) - 1)]
    return [
        paint(" " * spaces + line.plain.rstrip(), colour)
        for spaces, line in zip(indents, lines, strict=True)
    ]


def verbatim(line: str, indent: int = 0) -> list[str]:
    """A line whose spacing matters, such as one of a table. It is wrapped only if it must be."""
    fits = indent + cell_len(line) <= WIDTH
    return [paint(" " * indent + line, None)] if fits else paragraph(line, indent)


def shortened(text: str, width: int) -> str:
    """`text` with its middle left out if it is too wide. Names differ most at their ends."""
    if cell_len(text) <= width:
        return text
    half = (width - len(_ELLIPSIS)) // 2
    return chop_cells(text, half)[0] + _ELLIPSIS + chop_cells(text[::-1], half)[0][::-1]
