"""Python's part of a log: its frames and exceptions, however they were printed and pasted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paddle_matrix.text import printable

_MAX_LINE = 20_000
# Markdown quotes, comment signs, and the labels that launchers and notebooks put before each line.
_DECORATION = re.compile(r"^(?:[ \t]{0,8}(?:>(?!>> )|#(?![0-9#])|//)){1,6} ?")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
PLAIN_PUNCTUATION = _FULL_WIDTH | {0xA0: 32, 0x3000: 32, 0x200B: None, 0xFEFF: None}
PLAIN_PUNCTUATION |= {0x201C: 34, 0x201D: 34, 0x2018: 39, 0x2019: 39}
_LOST_ESCAPE = re.compile(r"(?:\^\[|\\x1b|\\033|\\u001b|\ufffd)?\[[0-9]{1,2}(?:;[0-9]{1,3}){0,5}m")

_FRAME = re.compile(r'File "([^"]{1,500})", line ([0-9]{1,9})')
_NOTEBOOK_FRAME = re.compile(
    r"(?:(?P<cell>Cell In ?\[|Input In ?\[|<ipython-input)|File (?P<new>\S{1,500}):[0-9]{1,9}(?:, in|$)"
    r"|(?P<old>\S[^\n]{0,500}?\.pyc?) in [\w<])"
)
_ARROW = re.compile(r"-{1,6}> {0,6}([0-9]{1,9}) ?(.*)")
_EXCEPTION = re.compile(
    r"(?:[a-z_][\w.]{0,120}\.)?"
    r"((?:[A-Z]\w{0,60})?(?:Error|Exception)|EnforceNotMet|KeyboardInterrupt|StopIteration|BadAlloc)"
    r"(?::(.*)|$)"
)
_ANY_EXCEPTION = re.compile(r"(?:[A-Za-z_][\w.]{0,120}\.)?([A-Za-z_]\w{0,80})(?::(.*)|$)")
_LIBRARY = re.compile(
    r"(site|dist)-packages|[/\\]lib[/\\]python|[/\\][Ll]ib[/\\]|decorator-gen|^<frozen|^<string>"
    r"|[/\\]paddle[/\\](fluid|base|nn|tensor)[/\\]"
)


@dataclass(frozen=True)
class LoggedFrame:
    file: str
    line: int
    code: str

    @property
    def is_own(self) -> bool:
        return not _LIBRARY.search(self.file)


@dataclass(frozen=True)
class Traceback:
    frames: list[LoggedFrame]
    exception: str
    text: list[str]  # the exception's message, and all that follows up to the next traceback
    in_thread: bool


def plain_lines(text: str) -> list[str]:
    """A log without colours, quoting, comment signs, indentation or full-width punctuation."""
    cleaned = _LOST_ESCAPE.sub("", printable(text)).translate(PLAIN_PUNCTUATION)
    lines = (line[:_MAX_LINE] for line in cleaned.split("\n"))
    return [_DECORATION.sub("", line).strip() for line in lines]


def frames_in(lines: Sequence[str]) -> list[LoggedFrame]:
    frames = []
    notebook_file = "<cell>"
    for number, line in enumerate(lines):
        if match := _FRAME.match(line):
            code = lines[number + 1] if number + 1 < len(lines) else ""
            no_code = _FRAME.match(code) or _EXCEPTION.match(code)
            frames.append(LoggedFrame(match[1], int(match[2]), "" if no_code else code))
        elif match := _NOTEBOOK_FRAME.match(line):
            notebook_file = match["new"] or match["old"] or "<cell>"
        elif match := _ARROW.match(line):
            frames.append(LoggedFrame(notebook_file, int(match[1]), match[2].strip()))
    return frames


def tracebacks_in(lines: Sequence[str]) -> Iterator[Traceback]:
    """Each traceback in turn. A log that was pasted from its middle counts as one."""
    starts = [n for n, line in enumerate(lines) if "Traceback (most recent call last)" in line]
    for start, end in zip([0, *starts], [*starts, len(lines)], strict=True):
        part = lines[start:end]
        if found := _exception_in(part):
            number, match = found
            in_thread = start > 0 and lines[start - 1].startswith("Exception in thread")
            text = [(match[2] or "").strip(), *part[number + 1 :]]
            yield Traceback(frames_in(part[:number]), match[1], text, in_thread)


def _exception_in(lines: Sequence[str]) -> tuple[int, re.Match[str]] | None:
    for number, line in enumerate(lines):
        if line.startswith("Error Message Summary"):
            return None  # from here on `Error:` is a label of Paddle's, not a Python class
        match = _EXCEPTION.match(line)
        if not match and number >= 2 and _FRAME.match(lines[number - 2]):
            match = _ANY_EXCEPTION.match(line)  # a class of any name, straight after the last frame
        if match and match[1] != "Error":
            return number, match
    return None
