"""Cuts a report into regions of numbered lines: its fenced blocks, and the text between them.

Reporters break CommonMark's rules: they open a fence at the end of a sentence, close it at the end
of a line of code, or put it directly after `<details>`. So markdown-it is given an outline of the
report, in which each line is reduced to its fence marker. Lists, quotes and HTML then cannot hide a
fence, and their nesting cannot slow the parser down.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from paddle_matrix.text import printable

# The end of a line that can open a fence: "```python", "Run this: ```" or "~~~".
_OPENING = re.compile(
    r"""
    (?: (?<![\w`)\]"']) (?P<backticks>`{3,20})  # directly after code, backticks only close
      | ^[ ]{0,3} (?P<tildes>~{3,20})           # further in, tildes underline code in a traceback
    )
    [ ]? (?P<language>[\w+-]{0,20}) $
    """,
    re.ASCII | re.VERBOSE,
)
_MAX_OPENING_LENGTH = 50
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
# An import that ends on its own line: `from a import b`, but not `from a import (`.
IMPORT_LINE = re.compile(r"\s*+(?:import|from) [^(\\]*+$")

NumberedLine = tuple[int, str]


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


@dataclass(frozen=True)
class Fence:
    """A fenced block. `lines[start:end]` are its lines, with those that open and close it."""

    start: int
    end: int
    marker: str
    language: str  # in lower case, and "" if the fence names none
    is_closed: bool


def find_fences(lines: Sequence[str]) -> Iterator[Fence]:
    """Yield the fenced blocks in order.

    A fence that names a language opens a block even if the last one was left open, so the parser
    starts afresh at each of those.
    """
    parser = MarkdownIt("zero").enable("fence")
    parser.block.ruler.before("fence", "skip_unless_opening", _skip_unless_opening)
    openings = [_opening(line) for line in lines]
    outline = [opening or _closing(line) for opening, line in zip(openings, lines, strict=True)]
    restarts = [index for index, opening in enumerate(openings) if opening.strip("`~")]
    for offset, limit in pairwise([0, *restarts, len(lines)]):
        source = "\n".join(outline[offset:limit]) + "\n"
        for token in parser.parse(source, {"openings": openings[offset:limit]}):
            assert token.map is not None  # every token is a fence, and has its lines
            start, end = (offset + line for line in token.map)
            is_closed = end - start > 1 and outline[end - 1].endswith(token.markup)
            yield Fence(start, end, token.markup, token.info.lower(), is_closed)


def _opening(line: str) -> str:
    """Return the marker and language with which the line can open a fence, or ""."""
    line = line.rstrip()
    match = _OPENING.search(line, max(0, len(line) - _MAX_OPENING_LENGTH))
    if not match:
        return ""
    marker = match["backticks"] or match["tildes"]
    # A line that has the marker twice holds inline code.
    return marker + match["language"] if line.count(marker) == 1 else ""


def _closing(line: str) -> str:
    """Return the backticks or tildes that end the line, which may close a fence."""
    line = line.rstrip()
    return line[len(line.rstrip(line[-1])) :] if line.endswith(("```", "~~~")) else ""


def _skip_unless_opening(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """Skip a line outside fences that cannot open one, such as "f(x)```". This is a parser rule."""
    if state.env["openings"][line]:
        return False
    state.line = line + 1
    return True


def indentation(line: str) -> str:
    """Return the whitespace that starts the line."""
    return line[: len(line) - len(line.lstrip())]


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
