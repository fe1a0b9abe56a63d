"""What further runs say of a difference of words, layout or lines: change, noise, or not known."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from paddle_matrix.guest.clock import DATE_AND_TIME
from paddle_matrix.output.closeness import layout_change
from paddle_matrix.output.lines import WORD, Line
from paddle_matrix.output.mismatches import Matcher, Mismatch, Spot, has_float, partner
from paddle_matrix.output.tokens import SPELLED_FORMS
from paddle_matrix.results.arrays import ArrayStore
from paddle_matrix.results.printouts import Printout

# A number with several digits that comes out twice is no accident. A coin needs more: with five
# runs on each side, it looks like a change once in 512 times.
MOVED_RUNS_FOR_A_COIN = 4
MOVED_RUNS_FOR_A_SPREAD = 2

DOES_NOT_REPEAT = "it differs from run to run, even with the same seed"
OTHER_DRAWS = "it depends on Paddle's random numbers, and the same seed gives others on each side"
_UNKNOWN_FORMAT = "it differs, and is of a kind that is not read as values"
_WORDS_IN_A_NAME = 3
_IN_PATH_OR_UNIT = re.compile(r"(?:/\S*|[0-9?])\Z")  # what stands before such a word
_DATE = re.compile(r"([0-9]{4})[-/]([0-9]{2})[-/]([0-9]{2})")
_FRACTION_OF_SECOND = re.compile(r"(?<=:[0-9]{2})[.,][0-9]+")
_PACED = "the clock decides when it is written"


class Rerun(NamedTuple):
    """One channel in one experiment."""

    printout: Printout
    lines: Sequence[Line]

    def line_of(self, spot: Spot) -> Line | None:
        return self.lines[spot.number] if spot.number < len(self.lines) else None


class Reruns(NamedTuple):
    """One channel in the first run of a side, and in that side's experiments."""

    first: Rerun
    moved: Sequence[Rerun]
    reseeded: Sequence[Rerun]
    arrays: ArrayStore

    @property
    def read_clock(self) -> bool:
        return any(run.printout.read_clock for run in self.moved)

    @property
    def ran_longer(self) -> bool:
        """Whether the first moved run did more work, as one that trains for a set time would."""
        return self.moved[0].printout.seconds > 1.5 * self.first.printout.seconds + 0.5


Sides = tuple[Reruns, Reruns]


@dataclass(frozen=True)
class Ruling:
    """The default says that the difference is noise."""

    changed: Sequence[Mismatch] = ()  # as far as the runs show; it is sure if none are wanted
    not_compared: str | None = None  # why
    moved_runs: int = 0  # how many each side should have, if one has fewer
    wants_reseeded: bool = False

    @property
    def is_open(self) -> bool:
        return bool(self.moved_runs or self.wants_reseeded)


def lacks(sides: Sides, moved_runs: int) -> bool:
    return any(len(side.moved) < moved_runs for side in sides)


def in_steady_order(sides: Sides) -> Sides:
    """The same with sorted lines, if a moved run has a side's lines in another order."""

    def texts(run: Rerun) -> list[str]:
        return [line.raw for line in run.lines]

    def in_order(run: Rerun) -> Rerun:
        return run._replace(lines=sorted(run.lines, key=lambda line: line.raw))

    pairs = ((texts(side.first), texts(run)) for side in sides for run in side.moved)
    if not any(one != other and Counter(one) == Counter(other) for one, other in pairs):
        return sides
    before, after = (
        Reruns(in_order(s.first), [*map(in_order, s.moved)], [*map(in_order, s.reseeded)], s.arrays)
        for s in sides
    )
    return before, after


def rule_on_hashes(sides: Sides) -> Ruling:
    """The ruling on a file of an unknown format. If its bytes repeat, they may be a result."""
    for side in sides:
        if any(run.lines[0].raw != side.first.lines[0].raw for run in side.moved if run.lines):
            return Ruling()
    return Ruling(moved_runs=1) if lacks(sides, 1) else Ruling(not_compared=_UNKNOWN_FORMAT)


def rule_on_line_counts(sides: Sides, is_overwritten: bool, matcher: Matcher) -> Ruling | None:
    """The ruling on a whole channel, if its lines come and go from run to run."""
    reruns = [(side.first.lines, run.lines) for side in sides for run in side.moved]
    if all(len(first) == len(again) for first, again in reruns):
        return None
    texts = [{line.raw for line in side.first.lines} for side in sides]
    if texts[0] == texts[1] and len(texts[0]) == 1:  # such as a sign of life from a thread
        return Ruling()
    if is_overwritten:
        if not any(has_float(line) for _, again in reruns for line in again):
            return Ruling()
    elif not any(side.read_clock for side in sides):
        return Ruling(not_compared=DOES_NOT_REPEAT)
    elif any(map(has_float, chain(*(_lost(*pair) for pair in reruns)))):
        return Ruling(not_compared=_PACED)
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
    return all(
        spot and len(spot.tokens) == 1 and spot.line.layout.words[spot.tokens[0]] in SPELLED_FORMS
        for spot in (mismatch.before, mismatch.after)
    )


def rule_on_text(mismatches: Sequence[Mismatch], sides: Sides, draws_differ: bool) -> Ruling:
    """The ruling on the mismatches of one slot that are not of numbers."""
    left = [each for each in mismatches if not (each.kind == "text" and _is_noise(each, sides))]
    if not left:
        return Ruling()
    if lacks(sides, 1):
        return Ruling(left, moved_runs=1)
    is_steady = not _any_moves(left, [side.moved for side in sides])
    if lacks(sides, MOVED_RUNS_FOR_A_COIN):
        return Ruling(left if is_steady else (), moved_runs=MOVED_RUNS_FOR_A_COIN)
    if not is_steady:
        return Ruling(not_compared=DOES_NOT_REPEAT)
    if draws_differ:
        if not all(side.reseeded for side in sides):
            return Ruling(left, wants_reseeded=True)
        counts = ({len(run.lines) for run in (side.first, *side.reseeded)} for side in sides)
        if any(len(own) > 1 for own in counts) or _any_moves(left, [s.reseeded for s in sides]):
            return Ruling(not_compared=OTHER_DRAWS)
    return Ruling(left)


def _is_noise(mismatch: Mismatch, sides: Sides) -> bool:
    """Whether it is a date, a name or an id: text that a moved run spells otherwise."""
    places = list(zip(mismatch.spots, sides, strict=True))
    if not lacks(sides, 1) and (_agree_when_moved(places) or _are_random_names(places)):
        return True
    tokens = [(spot, n, side) for spot, side in places for n in spot.tokens]
    if all(len(spot.tokens) == 1 for spot, _ in places):
        return any(_follows(*each) for each in tokens)
    worded = [each for each in tokens if any(map(str.isalnum, each[0].line.text_at(each[1])))]
    return all(_follows(*each) for each in worded or tokens)


def _agree_when_moved(places: Sequence[tuple[Spot, Reruns]]) -> bool:
    """Whether the two sides have the same text there once they have the same clock."""
    lines = [side.moved[0].line_of(spot) for spot, side in places]
    if not (lines[0] and lines[1] and any(side.read_clock for _, side in places)):
        return False
    texts = (" ".join(_in_run(spot, side.moved[0])) for spot, side in places)
    ours, theirs = (_FRACTION_OF_SECOND.sub("", text) for text in texts)
    return lines[0].raw == lines[1].raw or ours == theirs


def _are_random_names(places: Sequence[tuple[Spot, Reruns]]) -> bool:
    """Whether each run has another word there, in a line that is otherwise much the same."""
    spellings = []
    for spot, side in places:
        whole = spot._replace(tokens=range(spot.line.size))
        own = Counter(spot.line.text_at(n) for n in whole.tokens)
        others = own - Counter(_in_run(whole, side.moved[0]))
        if sum(map(str.isalpha, others.elements())) > _WORDS_IN_A_NAME:
            return False
        spellings += [spot.text, *(" ".join(_in_run(spot, run)) for run in side.moved)]
    return len(spellings) > 2 * MOVED_RUNS_FOR_A_COIN and len(set(spellings)) == len(spellings)


def _in_run(spot: Spot, run: Rerun) -> list[str]:
    """The tokens that another run has in the place of a spot's."""
    again = run.line_of(spot)
    indexes = (partner(spot.line, index, again) for index in spot.tokens)
    return [again.text_at(index) for index in indexes if again and index is not None]


def _follows(spot: Spot, index: int, side: Reruns) -> bool:
    """Whether a token moves, and is no ordinary word, which could be a label or a judgement."""
    start, end = spot.line.layout.spans[index]
    before, word = spot.line.raw[max(0, start - 200) : start], spot.line.raw[start:end]
    if word.isalpha() and not (_IN_PATH_OR_UNIT.search(before) or word.startswith("tmp")):
        return False
    for run in side.moved:
        again = run.line_of(spot)
        other = partner(spot.line, index, again)
        if again is None or other is None:
            return again is not None
        has_word = WORD in (spot.line.layout.kinds[index], again.layout.kinds[other])
        if (has_word or side.read_clock) and spot.line.text_at(index) != again.text_at(other):
            return not _is_counted_from_today(word, again.text_at(other))
    return False


def _is_counted_from_today(first: str, moved: str) -> bool:
    """Whether a date moves with the clock, at a distance from it that may be a result."""
    dates = [_DATE.match(text) for text in (first, moved)]
    if not (dates[0] and dates[1]):
        return False
    is_today = tuple(map(int, dates[1].groups())) == DATE_AND_TIME[:3]
    return not is_today and abs(int(dates[0][1]) - int(dates[1][1])) > 1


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
            return not (ours and theirs) or bool(layout_change(ours, theirs))
        if line.layout.words[index] != again.layout.words[other]:
            return True
    return False
