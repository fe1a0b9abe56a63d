"""Cuts a report into regions: its fenced blocks, and the unfenced text between them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paddle_matrix.inputs.bugs.reading.extraction.fences import find_fences
from paddle_matrix.text import printable

NumberedLine = tuple[int, str]

# Unusual spaces become plain ones, and those of zero width are dropped.
_BLANKS = dict.fromkeys([0xA0, *range(0x2002, 0x200B)], " ") | {0x3000: "  "}
_BLANKS |= dict.fromkeys([0x200B, 0xFEFF], "")
# The signs of a Markdown quotation, as in `> > text`, but not the prompt `>>>`.
_QUOTE = re.compile(r"^(?: {0,3}>(?!>>) ?){1,6}")
# A fence's label that names another language, such as `bash` or `cpp`.
_OTHER_LANGUAGE = re.compile(
    r"(ba|z)?sh|(power)?shell|console|cmd|bat|c|cc|cpp|c\+\+|cu|cuda|java|go|ya?ml|json|diff"
    r"|dockerfile|cmake|ini|toml|protobuf"
)
# The start of an import: `import os` or `>>> from a.b import c`.
_IMPORT = re.compile(r"(?:>>> )?(?:import \w|from [\w.]{1,80} import )")


@dataclass(frozen=True)
class Region:
    """A fenced block, or the text between two. Its lines keep their numbers in the report."""

    language: str | None  # "" if its fence names none, and None outside fences
    lines: list[NumberedLine]


def report_lines(text: str) -> list[str]:
    """Split a report into lines, without control characters, unusual spaces or `>` quoting."""
    return [_QUOTE.sub("", line) for line in printable(text).translate(_BLANKS).split("\n")]


def python_regions(lines: Sequence[str]) -> Iterator[Region]:
    """Yield the regions that may hold Python.

    A fence labelled as another language is skipped unless it has an import, since labels are often
    wrong.
    """
    for region in regions(lines):
        other = _OTHER_LANGUAGE.fullmatch(region.language or "")
        if not other or any(_IMPORT.match(line) for _, line in region.lines):
            yield region


def regions(lines: Sequence[str]) -> Iterator[Region]:
    """Cut the report into fenced blocks and the text between them."""
    numbered, position = list(enumerate(lines, 1)), 0
    for fence in find_fences(lines):
        yield Region(None, numbered[position : fence.start])
        margin, body = indentation(lines[fence.start]), numbered[fence.start + 1 : fence.end]
        if fence.is_closed:  # code may stand before the closing marker
            number, last = body.pop()
            body.append((number, last.rstrip().rstrip(fence.marker[0])))
        yield Region(fence.language, [(number, line.removeprefix(margin)) for number, line in body])
        position = fence.end
    yield Region(None, numbered[position:])


def indentation(line: str) -> str:
    """Return the whitespace that starts the line."""
    return line[: len(line) - len(line.lstrip())]
