"""Finds the fenced code blocks of a bug report, with markdown-it.

Reporters break CommonMark's rules: they open a fence at the end of a sentence, close it at the end
of a line of code, or put it directly after `<details>`. So the parser is given an outline of the
report, in which each line is reduced to its fence marker. Lists, quotes and HTML then cannot hide a
fence, and their nesting cannot slow the parser down.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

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
