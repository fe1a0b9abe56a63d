"""Lines up two channels, and finds what differs by more than its form, whatever the cause."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile, zip_longest
from typing import Any, Literal, NamedTuple

from paddle_matrix.config.header import Tolerance
from paddle_matrix.output.channels import FILE_NAME
from paddle_matrix.output.closeness import (
    LayoutChange,
    NumberPair,
    describe_number_change,
    differing_numbers,
    layout_change,
    type_change,
)
from paddle_matrix.output.facts import FactPair
from paddle_matrix.output.lines import WORD, Line, LineLayout
from paddle_matrix.output.tokens import SPELLED_FORMS, Token
from paddle_matrix.results.arrays import Array, ArrayStore

_MAX_SEARCHED = 300  # tokens. The search takes quadratic time
# A line of `print(layer)`, and an argument in it. Each release shows a few more of those.
_LAYER = re.compile(r"\s*(?:\([\w.]+\): )?[A-Z]\w*\(\w+=.*\)")
_ARGUMENTS = re.compile(r"(?:\w+=[^=,]+(?:, |$))+")
_FAR_APART = Tolerance(rtol=0.1, atol=math.ulp(0))
_OTHER_TEXT = "the text changed"


class Alignment(NamedTuple):
    partners: dict[int, int]  # for each token of the first line that has one, its index
    gaps: list[tuple[range, range]]  # the tokens of each line between those


def aligned_lines(
    ours: Sequence[Line], theirs: Sequence[Line]
) -> Iterator[tuple[int | None, int | None]]:
    """Pair the numbers of the lines. Those after an insertion stay in step."""
    end = 0
    if len(ours) != len(theirs):
        _, end = _common_ends(*([line.layout.words for line in side] for side in (ours, theirs)))
    yield from zip_longest(range(len(ours) - end), range(len(theirs) - end))
    yield from zip(*(range(len(side) - end, len(side)) for side in (ours, theirs)), strict=True)


@lru_cache(maxsize=4096)
def aligned_tokens(one: LineLayout, other: LineLayout) -> Alignment:
    found = Alignment({}, [])
    for ours, theirs in _blocks(one, other):
        if len(ours) == len(theirs):
            found.partners.update(zip(ours, theirs, strict=True))
        else:
            found.gaps.append((ours, theirs))
    return found


def _blocks(one: LineLayout, other: LineLayout) -> Iterator[tuple[range, range]]:
    ours, theirs = range(len(one.words)), range(len(other.words))
    if one.kinds == other.kinds:
        yield ours, theirs
        return
    start, end = _common_ends(one.words, other.words)
    yield ours[:start], theirs[:start]
    yield ours[len(ours) - end :], theirs[len(theirs) - end :]
    ours, theirs = ours[start : len(ours) - end], theirs[start : len(theirs) - end]
    if max(len(ours), len(theirs)) > _MAX_SEARCHED:
        yield ours, theirs
        return
    words = one.words[start : ours.stop], other.words[start : theirs.stop]
    matcher = SequenceMatcher(None, *words, autojunk=False)
    for _, first, last, other_first, other_last in matcher.get_opcodes():
        yield ours[first:last], theirs[other_first:other_last]


def _common_ends(ours: Sequence[object], theirs: Sequence[object]) -> tuple[int, int]:
    """How many items are equal at the start, and how many of the others at the end."""

    def agreeing(one: Sequence[object], other: Sequence[object]) -> int:
        return sum(1 for _ in takewhile(lambda p: p[0] == p[1], zip(one, other, strict=False)))

    start = agreeing(ours, theirs)
    return start, agreeing(ours[start:][::-1], theirs[start:][::-1])


class Spot(NamedTuple):
    """Some tokens of a line. It has none where only the other side has."""

    number: int  # of the line in its channel
    line: Line
    tokens: range

    @property
    def text(self) -> str:
        return self.line.text(self.tokens.start, self.tokens.stop)


class Numbers(NamedTuple):
    """Those numbers of two values that differ. The fields are as long as each other."""

    positions: Sequence[int] | Array
    before: Sequence[Any] | Array
    after: Sequence[Any] | Array
    rtol: Sequence[float] | Array
    atol: Sequence[float] | Array
    step: Sequence[float] | Array  # what the last printed digit is worth

    @classmethod
    def of(cls, pairs: Sequence[NumberPair]) -> "Numbers":
        rows = [
            (position, one.value, other.value, rtol, atol, max(one.step, other.step))
            for position, one, other, rtol, atol in pairs
        ]
        return cls(*zip(*rows, strict=True))


class Mismatch(NamedTuple):
    """What differs at one place. A side has no spot if it lacks the whole line."""

    kind: Literal["line", "text", "layout", "numbers", "unknown"]
    before: Spot | None
    after: Spot | None
    description: str = ""  # empty for printed numbers, of which `Matcher.describe` makes one
    numbers: Numbers | None = None
    compared: int = 0  # how many numbers it looked at. Of a stored array, they may be samples
    layout: LayoutChange | None = None  # what the description is of, if it is of one value's

    @property
    def spot(self) -> Spot:
        spot = self.before or self.after
        assert spot
        return spot

    @property
    def spots(self) -> tuple[Spot, Spot]:
        """Those of both sides, of a mismatch within a line."""
        assert self.before
        assert self.after
        return self.before, self.after


@dataclass
class Matcher:
    """Compares the lines of two sides. `arrays` has each side's stored ones."""

    tolerance: Tolerance
    facts: FactPair
    arrays: tuple[ArrayStore, ArrayStore]
    # The first printed numbers that are far apart for their size, but too small to count.
    tiny: Mismatch | None = None

    def mismatches(self, ours: Sequence[Line], theirs: Sequence[Line]) -> Iterator[Mismatch]:
        for n, m in aligned_lines(ours, theirs):
            if n is not None and m is not None:
                if ours[n].raw != theirs[m].raw:
                    yield from filter(None, self._in_lines(n, ours[n], m, theirs[m]))
            elif n is not None:
                yield Mismatch("line", _whole(n, ours[n]), None, f"{_noun(ours[n])} is gone")
            elif m is not None:
                yield Mismatch("line", None, _whole(m, theirs[m]), f"{_noun(theirs[m])} is new")

    def describe(self, mismatch: Mismatch) -> str:
        if mismatch.description:
            return mismatch.description
        before, after = (spot.line.token(spot.tokens[0]).value for spot in mismatch.spots)
        return describe_number_change(before, after, self.tolerance) if before and after else ""

    def _in_lines(self, n: int, one: Line, m: int, other: Line) -> Iterator[Mismatch | None]:
        if one.origin.holds_arrays:
            from paddle_matrix.output.stored_arrays import array_mismatch  # NumPy is slow to import

            yield array_mismatch(_whole(n, one), _whole(m, other), self.arrays, self.tolerance)
            return
        partners, gaps = aligned_tokens(one.layout, other.layout)
        our_spans, their_spans = one.layout.spans, other.layout.spans
        for i, j in partners.items():
            (start, end), (other_start, other_end) = our_spans[i], their_spans[j]
            if one.raw[start:end] != other.raw[other_start:other_end]:
                spots = Spot(n, one, range(i, i + 1)), Spot(m, other, range(j, j + 1))
                yield self._in_tokens(*spots)
        for ours, theirs in gaps:
            before, after = Spot(n, one, ours), Spot(m, other, theirs)
            if not _is_added_argument(before, after):
                yield Mismatch("text", before, after, _OTHER_TEXT)

    def _in_tokens(self, before: Spot, after: Spot) -> Mismatch | None:
        if before.line.layout.words[before.tokens[0]] in SPELLED_FORMS:
            return Mismatch("text", before, after, _OTHER_TEXT)
        one, other = before.line.token(before.tokens[0]), after.line.token(after.tokens[0])
        if not (one.value and other.value):
            is_same = one.word == other.word
            return None if is_same else Mismatch("text", before, after, _OTHER_TEXT)
        if layout := layout_change(one.value, other.value):
            if before.line.size != after.line.size:
                return Mismatch("layout", before, after, _OTHER_TEXT)
            return Mismatch("layout", before, after, layout.description, layout=layout)
        if pairs := list(differing_numbers(one.value, other.value, self.tolerance)):
            if self.facts.are_versions(one.value, other.value, before.line.raw, before.line.origin):
                return None
            return Mismatch(
                "numbers", before, after, "", Numbers.of(pairs), len(one.value.numbers or ())
            )
        if change := type_change(one.value, other.value):
            return Mismatch("layout", before, after, change.description, layout=change)
        if not self.tiny and any(differing_numbers(one.value, other.value, _FAR_APART)):
            self.tiny = Mismatch("numbers", before, after)
        return None


def tokens_differ(before: Token, after: Token, tolerance: Tolerance) -> bool:
    """Any time is like any other here, and so is any id or version."""
    one, other = before.value, after.value
    if not (one and other):
        return before.word != after.word
    is_other_kind = layout_change(one, other) or type_change(one, other)
    return bool(is_other_kind) or any(differing_numbers(one, other, tolerance))


def partner(line: Line, index: int, other: Line | None) -> int | None:
    """The index of the token that stands in another run's line where this one does."""
    return aligned_tokens(line.layout, other.layout).partners.get(index) if other else None


def has_float(line: Line) -> bool:
    """Whether it shows a number with a fraction, or an array that is stored."""
    if line.origin.holds_arrays:
        return True
    values = (line.token(n).value for n, kind in enumerate(line.layout.kinds) if kind != WORD)
    return any(n.kind == "float" for value in values if value for n in value.numbers or ())


def _noun(line: Line) -> str:
    if line.origin.key == FILE_NAME:
        return "the file"
    return "the array" if line.origin.holds_arrays else "the line"


def _whole(number: int, line: Line) -> Spot:
    return Spot(number, line, range(line.size))


def _is_added_argument(before: Spot, after: Spot) -> bool:
    added = before.text or after.text
    is_in_layer = _LAYER.fullmatch(before.line.raw) and _LAYER.fullmatch(after.line.raw)
    is_one_sided = not (before.tokens and after.tokens)
    return bool(is_one_sided and is_in_layer and _ARGUMENTS.fullmatch(added))
