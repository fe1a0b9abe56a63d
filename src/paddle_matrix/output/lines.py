"""Cuts output into lines. A long log has few kinds of line, and each kind is read only once."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from paddle_matrix.output.printed_values import Value, read_value
from paddle_matrix.output.tokens import VALUE, Token, read_line, token_at
from paddle_matrix.results.printouts import Origin, Printout, Stream

NUMBER, ARRAY, WORD = "n", "a", "w"  # the kinds of token
SHOWN: tuple[Stream, ...] = ("stdout", "stderr", "log-handler")  # what a terminal would have had

_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_FIRST_LINE = re.compile(r"[^\r\n]+")
_DIGITS = re.compile("[0-9]+")
_MAX_SHAPES = 8  # that are remembered for lines which start alike
# What Python and Paddle say of themselves, in text that nothing has labelled.
_FRAME = re.compile(r'^  File "[^"\n]*", line [0-9]+.*(?:\n    .*)*', re.MULTILINE)
_DIAGNOSTIC = re.compile(
    r"""
    ^(?: \S+\.py:[0-9]+:[ ]\w*Warning:.* (?:\n[ ][ ].*)?                  # with its line of code
       | [IWE][0-9]{4}[ ][0-9:.]{15}[ ]+[0-9]+[ ](?!\S+\.py:).*           # glog's, from C++
       | (?:\x1b\[[0-9]{1,2}m)+---.*\x1b\[0m                               # a predictor's passes
       | which:[ ]no[ ]\S+[ ]in[ ]\(.*                                     # Paddle 3 seeks ccache
    )
    """,
    re.VERBOSE | re.MULTILINE,
)


class Slot(NamedTuple):
    """Where a token stands in its line."""

    label: str  # the last word before it
    occurrence: int  # of that word
    distance: int  # from that word


@dataclass(frozen=True, eq=False)
class LineLayout:
    """The tokens of all lines that differ only in their digits."""

    spans: tuple[tuple[int, int], ...]
    kinds: str
    words: tuple[str, ...]  # with `0` for any digits

    @classmethod
    def of(cls, tokens: list[Token], text: str, start: int) -> "LineLayout":
        spans = tuple((token.start - start, token.end - start) for token in tokens)
        words = tuple(_DIGITS.sub("0", token.word) for token in tokens)
        return cls(spans, "".join(_kind(token, text) for token in tokens), words)

    @cached_property
    def slots(self) -> list[Slot]:
        """A name for each token that holds in lines which are only similar."""
        slots, seen = [], Counter[str]()
        label, start = "", 0
        for index, word in enumerate(self.words):
            slots.append(Slot(label, seen[label], index - start))
            if word[:1].isalpha():
                label, start = word, index
                seen[word] += 1
        return slots

    @cached_property
    def indexes(self) -> dict[Slot, int]:
        return {slot: index for index, slot in enumerate(self.slots)}


class Line(NamedTuple):
    """One line of output. An array in it may take several lines of text."""

    raw: str
    layout: LineLayout
    origin: Origin

    @property
    def size(self) -> int:
        """How many tokens it has."""
        return len(self.layout.spans)

    @property
    def tokens(self) -> list[Token]:
        return [self.token(index) for index in range(self.size)]

    def token(self, index: int) -> Token:
        start, end = self.layout.spans[index]
        if self.layout.kinds[index] == NUMBER:
            return Token(start, end, VALUE, _number(self.raw[start:end]))
        return token_at(self.raw, start)

    def text(self, start: int = 0, stop: int | None = None) -> str:
        """The text of its tokens, or of a slice of them."""
        last = self.size if stop is None else min(stop, self.size)
        spans = self.layout.spans
        return self.raw[spans[start][0] : spans[last - 1][1]].rstrip() if start < last else ""

    def text_at(self, index: int) -> str:
        return self.text(index, index + 1)


def read_lines(text: str) -> Iterator[tuple[int, str, LineLayout]]:
    """Yield the position, the text and the layout of each line that has a token."""
    shapes = text.encode(errors="replace").translate(_ZEROS).decode()
    # By the shape of the first line of text: the whole shape, its length and its layout.
    known: dict[str, list[tuple[str, int, LineLayout]]] = {}
    position = 0
    while position < len(text):
        first_line = _FIRST_LINE.match(shapes, position)
        alike = known.setdefault(first_line[0] if first_line else "", [])
        found = next((each for each in alike if shapes.startswith(each[0], position)), None)
        if found is None:
            tokens, end = read_line(text, position)
            layout = LineLayout.of(tokens, text, position)
            found = shapes[position : end + 1], end - position, layout
            # An open bracket starts an array or does not, depending on the lines that follow.
            if all(found[0].count(a) <= found[0].count(b) for a, b in ("[]", "()")):
                alike[:] = [found, *alike[: _MAX_SHAPES - 1]]
        _, length, layout = found
        if layout.spans:
            yield position, text[position : position + length], layout
        position += length + 1


@lru_cache(maxsize=64)
def lines_in(printout: Printout, streams: tuple[Stream, ...] = SHOWN) -> list[Line]:
    """The lines of some streams, in the order of their writing."""
    pieces = [(printout.origins[number], text) for number, text in printout.pieces]
    pieces = [(o, readable(text, o)) for o, text in pieces if o.stream in streams]
    ends = list(accumulate(len(text) for _, text in pieces))
    return [
        Line(raw, layout, pieces[bisect_right(ends, start + layout.spans[-1][0])][0])
        for start, raw, layout in read_lines("".join(text for _, text in pieces))
    ]


def readable(text: str, origin: Origin) -> str:
    """An origin's text. That of native code, of other programs and of files has no labels."""
    return text if origin.file else without_diagnostics(text)


@lru_cache(maxsize=1 << 14)
def _number(text: str) -> Value | None:
    found = read_value(text, 0)
    return found and found[0]


def _kind(token: Token, text: str) -> str:
    if token.value is None:
        return WORD
    is_bare = token.value.shape == () and not token.value.dtype and token.value.numbers
    return NUMBER if is_bare and read_value(text, token.start) else ARRAY


def without_frames(text: str) -> str:
    """Text without the frames of its tracebacks, which each Python and each release write anew."""
    return _FRAME.sub("", text) if '  File "' in text else text


def without_diagnostics(text: str) -> str:
    """Text with spaces in the place of warnings and of the log of Paddle's C++."""
    return _DIAGNOSTIC.sub(lambda match: re.sub(".", " ", match[0]), text)
