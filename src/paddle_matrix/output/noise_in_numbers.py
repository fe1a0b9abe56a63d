"""Rules on numbers that differ: whether they follow the clock, scatter, or have changed."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from paddle_matrix.guest.clock import DATE_AND_TIME
from paddle_matrix.output.closeness import are_close, corresponding
from paddle_matrix.output.lines import NUMBER, WORD, Line
from paddle_matrix.output.mismatches import Mismatch, Spot, partner
from paddle_matrix.output.noise import (
    DOES_NOT_REPEAT,
    MOVED_RUNS_FOR_A_COIN,
    MOVED_RUNS_FOR_A_SPREAD,
    OTHER_DRAWS,
    Rerun,
    Reruns,
    Ruling,
    Sides,
    lacks,
)
from paddle_matrix.output.stored_arrays import StoredArray
from paddle_matrix.results.arrays import Array
from paddle_matrix.text import counted

_CLOCK_FACTOR = 30  # a moved run's clock changes a duration or a rate by far more than this
_SPEED_FACTOR = 1000  # the same work takes no longer than this on one side, against the other
_FEWEST_ZEROS = 5  # durations that were short already, and that all become zero
_LEAST_ID = 10**5
_PROCESS_IDS = 100  # a script's processes and threads have ids this close to its own
_TELLING_DIGITS, _TELLING_COUNT = 3, 10  # a number with these, or so many, cannot repeat by luck
_SPREADS = 10  # how many times as far apart as its own runs a side has to be from the other
_SLIGHT = 0.002  # the most spread, for a number's size, that leaves it comparable


def rule_on_numbers(mismatches: Sequence[Mismatch], sides: Sides, draws_differ: bool) -> Ruling:
    """The ruling on the numbers of one slot, in every line in which they differ."""
    with np.errstate(all="ignore"):
        return _Slot(mismatches, sides).ruling(draws_differ)


class _Slot:
    """The numbers in a row. `first[0]` are those of the side before, and so on."""

    def __init__(self, mismatches: Sequence[Mismatch], sides: Sides) -> None:
        self._mismatches, self._sides = mismatches, sides
        numbers = [each.numbers for each in mismatches if each.numbers]
        _, *self.first, self.rtol, self.atol, self.step = map(_joined, zip(*numbers, strict=True))
        self.owner = np.repeat(np.arange(len(numbers)), [len(n.positions) for n in numbers])
        self.is_reworded = np.zeros(len(numbers), bool)  # as when `2ms` becomes `5us`
        self.moved = [[self._in_run(n, run) for run in side.moved] for n, side in enumerate(sides)]

    def ruling(self, draws_differ: bool) -> Ruling:
        left = ~(self.is_reworded[self.owner] | self._follows(0) | self._follows(1))
        if left.any() and lacks(self._sides, 1):
            return Ruling(self._having(left), moved_runs=1)
        if left.any():
            left &= ~self._agree_when_moved()
        if not left.any():
            return Ruling()
        runs = [[self.first[n], *self.moved[n]] for n in (0, 1)]
        if all(self._close(own[0], run)[left].all() for own in runs for run in own[1:]):
            if not self._is_telling(left) and lacks(self._sides, MOVED_RUNS_FOR_A_COIN):
                return Ruling(self._having(left), moved_runs=MOVED_RUNS_FOR_A_COIN)
        else:
            wanted = MOVED_RUNS_FOR_A_SPREAD if self._is_telling(left) else MOVED_RUNS_FOR_A_COIN
            if lacks(self._sides, wanted):
                return Ruling(moved_runs=wanted)
            is_beyond, is_slight = self._against_spread(runs, left)
            if not (left & is_beyond).any():
                return Ruling() if is_slight[left].all() else Ruling(not_compared=DOES_NOT_REPEAT)
            left &= is_beyond
        return self._unless_drawn(left) if draws_differ else Ruling(self._having(left))

    def _follows(self, place: int) -> Array:
        """Which numbers of a side move as only a time, a rate or an id does."""
        side, ours, theirs = self._sides[place], self.first[place], self.first[1 - place]
        if not side.moved:
            return np.zeros(len(ours), bool)
        again, size, other_size = self.moved[place][0], abs(ours), abs(theirs)
        is_whole = (self.step == 1) & (self.rtol == 0) & (again != ours)
        found = is_whole & (np.minimum(size, other_size) >= _LEAST_ID)
        ids = [run.printout.process or 0 for run in (side.first, side.moved[0])]
        if abs(ids[0] - ids[1]) > 2 * _PROCESS_IDS:
            found |= is_whole & (np.maximum(abs(ours - ids[0]), abs(again - ids[1])) < _PROCESS_IDS)
        if side.read_clock and not side.ran_longer:
            found |= is_whole & np.isin(abs(again), DATE_AND_TIME)
            factor = size / np.maximum(abs(again), self.step / 2)
            is_far = (size > 0) & ((factor >= _CLOCK_FACTOR) | (factor <= 1 / _CLOCK_FACTOR))
            is_alike = (other_size == 0) | (abs(np.log(size / other_size)) < np.log(_SPEED_FACTOR))
            found |= is_far & is_alike
            if not again.any() and (is_far.any() or np.count_nonzero(size) >= _FEWEST_ZEROS):
                found |= np.isfinite(size + other_size)
        return np.asarray(found)

    def _agree_when_moved(self) -> Array:
        """Which numbers are equal on both sides once the incidentals are.

        Without a clock, both have to have moved: stray memory may hit the right value by luck.
        """
        (ours, *_), (theirs, *_) = self.moved
        both_move = (ours != self.first[0]) & (theirs != self.first[1])
        has_cause = both_move | any(side.read_clock for side in self._sides)
        return np.asarray(self._close(ours, theirs) & has_cause)

    def _against_spread(self, runs: Sequence[Sequence[Array]], left: Array) -> tuple[Array, Array]:
        """Which numbers differ by far more than they scatter, and which scatter only slightly.

        Few runs may agree by luck, so a line's spread is also that of all lines before it.
        """
        distances = (abs(one - other) for own in runs for one in own for other in own)
        spreads = np.zeros(len(left))
        for distance in distances:
            spreads = np.maximum(spreads, np.nan_to_num(distance, nan=np.inf, posinf=np.inf))
        of_lines, sizes = np.zeros((2, len(self._mismatches)))
        np.maximum.at(of_lines, self.owner[left], spreads[left])
        np.maximum.at(sizes, self.owner[left], np.maximum(*map(abs, self.first))[left])
        allowed = self.atol + _SPREADS * np.maximum.accumulate(of_lines)[self.owner]
        finite = [np.isfinite(own) for own in runs]
        is_beyond = (finite[0].all(0) & ~finite[1].any(0)) | (finite[1].all(0) & ~finite[0].any(0))
        is_beyond |= abs(self.first[0] - self.first[1]) > allowed
        return is_beyond, (np.isfinite(of_lines) & (of_lines <= _SLIGHT * sizes))[self.owner]

    def _unless_drawn(self, changed: Array) -> Ruling:
        """Where the two sides draw other numbers, only what does not depend on those counts."""
        if not all(side.reseeded for side in self._sides):
            return Ruling(self._having(changed), wants_reseeded=True)
        again = [self._in_run(n, side.reseeded[0]) for n, side in enumerate(self._sides)]
        if all(self._close(*pair)[changed].all() for pair in zip(self.first, again, strict=True)):
            return Ruling(self._having(changed))
        finite = [np.isfinite(each) for each in (*self.first, *again)]
        is_steady = (finite[0] == finite[2]) & (finite[1] == finite[3])
        changed = changed & (finite[0] != finite[1]) & is_steady
        return Ruling(self._having(changed)) if changed.any() else Ruling(not_compared=OTHER_DRAWS)

    def _is_telling(self, left: Array) -> bool:
        size = np.maximum(*map(abs, self.first))
        has_digits = (self.rtol + self.atol > 0) & (size >= self.step * 10 ** (_TELLING_DIGITS - 1))
        return bool((has_digits & left).any() or np.count_nonzero(left) >= _TELLING_COUNT)

    def _close(self, one: Array, other: Array) -> Array:
        return np.asarray(are_close(one, other, self.rtol, self.atol))

    def _having(self, chosen: Array) -> list[Mismatch]:
        """The first mismatch with any of these numbers, described without its others."""
        index = int(np.argmax(chosen))
        first, own = self._mismatches[self.owner[index]], self.owner == self.owner[index]
        if chosen[own].all():
            return [first]
        count, step = np.count_nonzero(chosen[own]), (f"{side[index]:.7g}" for side in self.first)
        text = "{} changed beside noise, the first from {} to {}"
        return [first._replace(description=text.format(counted(int(count), "value"), *step))]

    def _in_run(self, place: int, run: Rerun) -> Array:
        """A side's numbers in another run. They are NaN where that has none."""
        side, found = self._sides[place], []
        for number, mismatch in enumerate(self._mismatches):
            assert mismatch.numbers
            spot = mismatch.spots[place]
            again = run.line_of(spot)
            numbers = again and _numbers_in(again, mismatch, place, side)
            self.is_reworded[number] |= bool(again and _is_reworded(spot, again, side))
            found.append([np.nan] * len(mismatch.numbers.positions) if numbers is None else numbers)
        return _joined(found)


def _numbers_in(again: Line, mismatch: Mismatch, place: int, side: Reruns) -> Any:
    """The numbers that another run's line has in the place of a side's, or None."""
    numbers, spot, rival = mismatch.numbers, mismatch.spots[place], mismatch.spots[1 - place]
    assert numbers
    if spot.line.origin.holds_arrays:
        arrays = [StoredArray.read(line.raw, side.arrays) for line in (spot.line, again)]
        if arrays[0].layout != arrays[1].layout or arrays[0].numbers is None:
            return None
        kept = arrays[1].thinned_to(mismatch.compared)
        return None if kept is None else kept[numbers.positions]
    index = partner(spot.line, spot.tokens[0], again)
    if index is None:
        return None
    is_single = spot.line.layout.kinds[spot.tokens[0]] == NUMBER
    if is_single and again.layout.kinds[index] == NUMBER:
        with suppress(ValueError):  # the quick way, for all but truth values and complex numbers
            return [float(again.raw[slice(*again.layout.spans[index])])]
    value = again.token(index).value
    if value is None or not value.numbers:
        return None
    own = value.numbers
    if not is_single:
        other = rival.line.token(rival.tokens[0]).value
        own = tuple(number for number, _ in corresponding(value, other or value))
    has_all = numbers.positions[-1] < len(own)
    return [own[position].value for position in numbers.positions] if has_all else None


def _is_reworded(spot: Spot, again: Line, side: Reruns) -> bool:
    """Whether a moved run has a word in the place of a number, or gives it in another unit."""
    line, index = spot.line, spot.tokens[0]
    if line.layout.kinds[index] != NUMBER or line.layout is again.layout:
        return False
    other = partner(line, index, again)
    if other is None or again.layout.kinds[other] == WORD:
        return True
    units = (each.layout.words[n + 1 : n + 2] for each, n in ((line, index), (again, other)))
    return side.read_clock and len(set(units)) > 1 and line.text_at(index) != again.text_at(other)


def _joined(parts: Sequence[Any]) -> Array:
    if isinstance(parts[0], np.ndarray):
        joined = np.concatenate(parts) if parts[1:] else parts[0]
    else:
        joined = np.array(list(chain.from_iterable(parts)))
    return np.asarray(joined, complex if joined.dtype.kind == "c" else float)
