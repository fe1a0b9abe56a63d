"""Rules on differences of words, of layout and of whole lines."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from paddle_matrix.output.lines import WORD, Line
from paddle_matrix.output.mismatches import Matcher, Mismatch, Spot, has_float, partner
from paddle_matrix.output.rulings import (
    DOES_NOT_REPEAT,
    MOVED_RUNS_FOR_A_COIN,
    OTHER_DRAWS,
    Rerun,
    Reruns,
    Ruling,
    Sides,
    lacks,
)
from paddle_matrix.output.tokens import SPELLED_FORMS
from paddle_matrix.output.value_comparison import describe_layout_change

_PACED = "the clock decides when it is written"


def rule_on_line_counts(sides: Sides, is_overwritten: bool, matcher: Matcher) -> Ruling | None:
    """The ruling on a whole channel whose lines come, go or change places from run to run."""
    reruns = [(side.first.lines, run.lines) for side in sides for run in side.moved]
    if all(len(first) == len(again) for first, again in reruns):
        texts = [[line.raw for line in side.first.lines] for side in sides]
        is_shuffled = Counter(texts[0]) == Counter(texts[1]) and any(
            one.raw != other.raw for pair in reruns for one, other in zip(*pair, strict=True)
        )
        return Ruling() if is_shuffled else None
    if not (is_overwritten or any(side.read_clock for side in sides)):
        return Ruling(not_compared=DOES_NOT_REPEAT)
    if not is_overwritten and any(map(has_float, chain(*(_lost(*pair) for pair in reruns)))):
        return Ruling(not_compared=_PACED)
    if is_overwritten and not any(has_float(line) for _, again in reruns for line in again):
        return Ruling()
    if lacks(sides, 1):
        return Ruling(moved_runs=1)
    # Under the clock of a moved run, both sides write at the same steps.
    found = matcher.mismatches(*(side.moved[0].lines for side in sides))
    return Ruling() if all(map(_is_spelling, found)) else Ruling(not_compared=_PACED)


def _lost(first: Sequence[Line], again: Sequence[Line]) -> list[Line]:
    """The lines of the kinds that the second run has fewer of."""
    fewer = Counter(n.layout.words for n in first) - Counter(n.layout.words for n in again)
    return [line for line in first if line.layout.words in fewer]


def _is_spelling(mismatch: Mismatch) -> bool:
    spots = (mismatch.before, mismatch.after)
    return all(
        spot and len(spot.tokens) == 1 and spot.line.layout.words[spot.tokens[0]] in SPELLED_FORMS
        for spot in spots
    )


def rule_on_text(mismatches: Sequence[Mismatch], sides: Sides, draws_differ: bool) -> Ruling:
    """The ruling on the mismatches of one slot that are not of numbers."""
    left = [each for each in mismatches if not (each.kind == "text" and _is_noise(each, sides))]
    if not left:
        return Ruling()
    if lacks(sides, 1):
        return Ruling(left, moved_runs=1)
    if _any_moves(left, [side.moved for side in sides]):
        return Ruling(not_compared=DOES_NOT_REPEAT)
    if lacks(sides, MOVED_RUNS_FOR_A_COIN):
        return Ruling(left, moved_runs=MOVED_RUNS_FOR_A_COIN)
    if draws_differ:
        if not all(side.reseeded for side in sides):
            return Ruling(left, wants_reseeded=True)
        counts = ({len(run.lines) for run in (side.first, *side.reseeded)} for side in sides)
        if any(len(own) > 1 for own in counts) or _any_moves(left, [s.reseeded for s in sides]):
            return Ruling(not_compared=OTHER_DRAWS)
    return Ruling(left)


def _is_noise(mismatch: Mismatch, sides: Sides) -> bool:
    """Whether it is a date, a name or an id: text that a moved run spells otherwise."""
    spots = mismatch.spots
    if all(len(spot.tokens) == 1 for spot in spots):
        return any(
            _follows(spot, spot.tokens[0], side) for spot, side in zip(spots, sides, strict=True)
        )
    tokens = [(spot, n, side) for spot, side in zip(spots, sides, strict=True) for n in spot.tokens]
    worded = [each for each in tokens if any(map(str.isalnum, _text(each[0].line, each[1])))]
    return all(_follows(*each) for each in worded or tokens)


def _follows(spot: Spot, index: int, side: Reruns) -> bool:
    for run in side.moved:
        again = run.line_of(spot)
        other = partner(spot.line, index, again)
        if again is None or other is None:
            return again is not None
        has_word = WORD in (spot.line.layout.kinds[index], again.layout.kinds[other])
        if (has_word or side.read_clock) and _text(spot.line, index) != _text(again, other):
            return True
    return False


def _any_moves(mismatches: Sequence[Mismatch], runs: Sequence[Sequence[Rerun]]) -> bool:
    """Whether any of each side's `runs` has something else in the place of a mismatch."""
    return any(
        _moves(spot, mismatch.kind == "layout", run)
        for mismatch in mismatches
        for spot, own in zip((mismatch.before, mismatch.after), runs, strict=True)
        for run in own
        if spot and mismatch.kind != "line"
    )


def _moves(spot: Spot, only_layout: bool, run: Rerun) -> bool:
    line, again = spot.line, run.line_of(spot)
    if again is None or line.origin.holds_arrays:  # whose layout follows its checksum
        return again is None or line.raw.split()[1:] != again.raw.split()[1:]
    for index in spot.tokens:
        if (other := partner(line, index, again)) is None:
            return True
        if only_layout:
            ours, theirs = line.token(index).value, again.token(other).value
            return not (ours and theirs) or bool(describe_layout_change(ours, theirs))
        if line.layout.words[index] != again.layout.words[other]:
            return True
    return False


def _text(line: Line, index: int) -> str:
    return line.text(index, index + 1)
