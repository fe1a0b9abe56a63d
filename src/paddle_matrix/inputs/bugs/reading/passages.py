"""Cuts all of a report that is not code into passages: prose, comments and pasted output."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from paddle_matrix.inputs.bugs.reading.extraction.logical_lines import (
    comment_in,
    has_prompt,
    starts_statement,
)
from paddle_matrix.inputs.bugs.reading.extraction.regions import Region, regions

PassageKind = Literal["prose", "comment", "output"]

# The label of a notebook's output: `Out[3]: `.
_OUT_LABEL = re.compile(r"^\s*Out ?\[\d{1,5}\]: ?")
# A heading: `## Output`, or a line in bold.
_HEADING = re.compile(r"#{1,6} |\*\*[^*]{1,60}\*\*:?$")
_MAX_TEXT = 60_000  # characters; what a reporter claims stands near the top
_MAX_HEADING = 50  # a longer one is a sentence, which does not speak for its whole section
_TRIPLE_QUOTES = ("'''", '"""')


@dataclass
class Passage:
    """Neighbouring lines of one kind. Line numbers are the report's."""

    kind: PassageKind
    first: int
    under: int | None  # the line of code that it stands beside or directly beneath
    heading: str  # of its section
    lead: str  # the line of prose that introduces it, if any
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def passages_in(report: Sequence[str], code: Container[int]) -> list[Passage]:
    """The passages in their order. `code` has the numbers of the lines that are code."""
    passages: list[Passage] = []
    heading = lead = ""
    title = next((number for number, line in enumerate(report, 1) if line.strip()), 0)
    room = _MAX_TEXT
    for region in regions(report):
        for number, kind, line, under in _labelled(region, code):
            if kind is None:
                lead = ""
                continue
            room -= len(line) + 1
            if room < 0:
                return passages
            last = passages[-1] if passages else None
            follows = last and (last.kind, last.first + len(last.lines)) == (kind, number)
            if not follows or under == number:
                passages.append(Passage(kind, number, under, heading, lead))
            passages[-1].lines.append(line)
            if kind == "prose" and line.strip():
                lead = "" if number == title else line
                if _HEADING.match(line.strip()):
                    heading = lead if len(line) <= _MAX_HEADING else ""
        lead = lead if region.language is None else ""
    return passages


def _labelled(
    region: Region, code: Container[int]
) -> Iterator[tuple[int, PassageKind | None, str, int | None]]:
    """Yield each line's number, kind (None for code), text, and the line of code above it."""
    under, in_session, in_string = None, False, False
    is_fenced = region.language is not None
    has_code = is_fenced and any(number in code for number, _ in region.lines)
    for number, line in region.lines:
        stripped = line.strip()
        if line.rstrip() in _TRIPLE_QUOTES and (in_string or number in code):
            in_string = not in_string  # people paste output into a string, to keep the code valid
        elif in_string:
            yield number, "output", line, None
        elif number in code or has_prompt(line):
            under, in_session = number, _is_typed_at_prompt(line, in_session)
            yield number, None, line, None
            if comment := comment_in(line):
                yield number, "comment", comment[1:], number
        elif not stripped:
            if is_fenced and (in_session or not has_code):
                yield number, "output", line, under
            else:
                under, in_session = None, False
        elif _is_comment(stripped, has_code or number + 1 in code, under):
            yield number, "comment", stripped[1:], under
        elif is_fenced or in_session or _OUT_LABEL.match(line):
            yield number, "output", _OUT_LABEL.sub("", line), under if in_session else None
        else:
            under = None
            yield number, "prose", line, None


def _is_typed_at_prompt(line: str, in_session: bool) -> bool:
    return has_prompt(line) or (in_session and "..." in line[:12])


def _is_comment(line: str, amid_code: bool, under: int | None) -> bool:
    """Whether a line is a comment on code, and not a heading."""
    if line[0] not in "#＃":
        return False
    is_beside_code = bool(under) and not line.startswith("##")
    return amid_code or is_beside_code or starts_statement(line[1:])
