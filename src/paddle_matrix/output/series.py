"""A number that one line gives again and again, as two curves."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from paddle_matrix.output.lines import NUMBER, WORD, Line, Slot
from paddle_matrix.output.mismatches import Mismatch
from paddle_matrix.results.finding import Series

_FEWEST_STEPS = 3
_MAX_POINTS = 200
_ROUNDING = 1e-4  # a difference of this share of a number can come from float32 alone
_LAST_DIGIT = 1e-2  # and one of this share from rounding in print


def series_of(first: Mismatch, ours: Sequence[Line], theirs: Sequence[Line]) -> Series | None:
    """The series in the slot of a mismatch, which is the first of that slot."""
    spot = first.spot
    if first.kind != "numbers" or spot.line.origin.holds_arrays:
        return None
    slot = spot.line.layout.slots[spot.tokens[0]]
    # Without a word before it, only the form of its line says what a number is.
    kinds = None if slot.label else spot.line.layout.kinds
    before, after = list(_points(ours, slot, kinds)), list(_points(theirs, slot, kinds))
    length, numbers = min(len(before), len(after)), [number for number, _ in before]
    texts = [(ours[n].raw, theirs[m].raw) for (n, _), (m, _) in zip(before, after, strict=False)]
    parted = tuple(each.line.raw for each in first.spots)
    if length < _FEWEST_STEPS or parted not in texts:
        return None
    values = [[value for _, value in side[:length]] for side in (before, after)]
    counter, steps = _counter([ours[number] for number in numbers[:length]], slot)
    parting = texts.index(parted)
    onset = next((n for n in range(parting) if abs(values[0][n] - values[1][n]) > 0), parting)
    most = _LAST_DIGIT if onset < parting else _ROUNDING
    is_rounding = math.isclose(*(side[onset] for side in values), rel_tol=most)
    shown = sorted({*range(0, length, math.ceil(length / (_MAX_POINTS - 2))), parting, length - 1})
    label = _label(spot.line, spot.tokens[0], slot)
    return Series(
        name=" ".join(filter(None, [spot.line.origin.key, label])),
        length=length,
        counter=counter,
        parts_at=steps[parting],
        rounding_from=steps[onset] if is_rounding else None,
        steps=tuple(steps[n] for n in shown),
        before=_curve(values[0], shown),
        after=_curve(values[1], shown),
    )


def _curve(values: Sequence[float], shown: Sequence[int]) -> tuple[float | None, ...]:
    return tuple(values[n] if math.isfinite(values[n]) else None for n in shown)


def _points(lines: Sequence[Line], slot: Slot, kinds: str | None) -> Iterator[tuple[int, float]]:
    """The number of each line that has a single real number in the slot, and that number."""
    for number, line in enumerate(lines):
        index = line.layout.indexes.get(slot) if kinds in (None, line.layout.kinds) else None
        if index is not None and line.layout.kinds[index] != WORD:
            value = line.token(index).value
            if value and value.numbers and len(value.numbers) == 1:
                yield number, value.numbers[0].value.real


def _counter(lines: Sequence[Line], measured: Slot) -> tuple[str, Sequence[int]]:
    """The name and values of the first whole number that rises from each line to the next."""
    first = lines[0].layout
    for index, slot in enumerate(first.slots[: first.indexes[measured]]):
        if first.kinds[index] == NUMBER and lines[0].text_at(index).isdecimal():
            indexes = (line.layout.indexes.get(slot, line.size) for line in lines)
            texts = [line.text_at(n) for line, n in zip(lines, indexes, strict=True)]
            steps = [int(text) for text in texts if text.isdecimal() and len(text) < 10]
            if len(steps) == len(lines) and all(one < other for one, other in pairwise(steps)):
                name = _label(lines[0], index, slot)
                return name if name.isascii() and name.isalpha() else "step", steps
    return "value", range(1, len(lines) + 1)


def _label(line: Line, index: int, slot: Slot) -> str:
    """The word before a number, unless it is the name or the unit of another number."""
    start = index - slot.distance
    kinds, words, spans = line.layout.kinds, line.layout.words, line.layout.spans
    is_own = set(kinds[start:index]) == {WORD} and not {"]", "|"} & set(words[start:index])
    is_unit = start and kinds[start - 1] != WORD and spans[start - 1][1] == spans[start][0]
    return line.text_at(start) if slot.label and is_own and not is_unit else ""
