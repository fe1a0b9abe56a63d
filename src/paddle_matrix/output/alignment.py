"""Lines up the lines of two channels, and the tokens of two lines."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile, zip_longest
from typing import NamedTuple

from paddle_matrix.output.lines import Line, LineLayout

_MAX_SEARCHED = 300  # tokens. The search takes quadratic time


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
