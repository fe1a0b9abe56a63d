"""Compares what two cells printed, ignoring whatever also differs between runs of one cell.

A line's *origin* is the statement of the script that printed it.
"""

import cmath
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, takewhile, zip_longest

from paddle_matrix.analysis.value_comparison import describe_layout_change, describe_number_change
from paddle_matrix.config.header import Tolerance
from paddle_matrix.logs.printed_values import VALUE, Token, lines_of
from paddle_matrix.results.printouts import Origin, Printout

# A rounded duration or rate often comes out the same in every run, so it is known by its words.
_TIME_LABEL = re.compile(
    r"(\w*_)?(time|elapsed|took|duration|latency|eta|ips|fps|(batch|reader|time)_cost)|.*[耗用]时",
    re.IGNORECASE,
)
# A unit of time or of a rate after a number: ` ms`, ` seconds`, ` samples/s` or `秒`.
_TIME_UNIT = re.compile(r" ?([mnuµ]?s|secs?|(milli)?seconds|mins|minutes|\w+/s(ec)?)\b| ?毫?秒")
_ROUNDED_DIGITS = 3
# A statement whose output is not compared: an import, or one that only prints versions.
_INCIDENTAL_STATEMENT = re.compile(
    r"""
    (?:import|from)[ ][^;]*
    | (?:print\()?paddle\.version\.show\(\)\)?
    | print\( (?:"[^"]*",[ ]?|'[^']*',[ ]?)?                    # print("python", sys.version_info)
      (?: (?:sys\.version\w*|paddle\.version\.\w+(?:\(\))?|\w+\.__version__)
          (?:\[[0-9:]+\])? (?:,[ ]?)? ){1,9} \)
    """,
    re.VERBOSE,
)

OriginKey = tuple[object, ...]
Slot = tuple[OriginKey, int, str]  # a token's origin, its index in the line, and the word before it


@dataclass(frozen=True, eq=False)
class Line:
    """One line of output. An array in it may take several lines of text."""

    tokens: Sequence[Token]
    slots: Sequence[Slot]
    origin: Origin
    output: str  # the whole text, which the tokens point into

    def text(self, start: int = 0, stop: int | None = None) -> str:
        """The text of its tokens, or of a slice of them."""
        tokens = self.tokens[start:stop]
        return self.output[tokens[0].start : tokens[-1].end].rstrip()

    def is_duration(self, index: int) -> bool:
        """Whether a token looks like a time, a rate or the unit of one."""
        token = self.tokens[index]
        if token.value is None:
            return bool(index and self.tokens[index - 1].value and self._has_unit(token.start))
        if self._is_named_as_time(index):
            return True
        # Where a statement reads the clock and names no time, any short number may be one.
        numbers = (token.value.shape == () and token.value.numbers) or ()
        is_short = any(n.step and n.digits <= _ROUNDED_DIGITS for n in numbers)
        names = map(self._is_named_as_time, range(len(self.tokens)))
        return self.origin.reads_clock and is_short and not any(names)

    def _is_named_as_time(self, index: int) -> bool:
        token = self.tokens[index]
        if token.value is None or token.value.shape != ():
            return False
        words = takewhile(lambda earlier: not earlier.value, reversed(self.tokens[:index][-2:]))
        is_labelled = any(_TIME_LABEL.fullmatch(earlier.word) for earlier in words)
        return is_labelled or self._has_unit(token.end)

    def _has_unit(self, position: int) -> bool:
        return _TIME_UNIT.match(self.output, position) is not None


@dataclass(frozen=True)
class Mismatch:
    """Two lines that stand in the same place and differ. One of them may be missing."""

    before: Line | None
    after: Line | None
    change: str
    index: int = 0  # of the first token that differs


@lru_cache(maxsize=64)
def lines_in(printout: Printout) -> list[Line]:
    """The lines of a printout, less those of an import and those that only give a version."""
    ends = list(accumulate(len(text) for _, text in printout.pieces))
    lines = []
    for tokens in lines_of(printout.text):
        origin = printout.origins[printout.pieces[bisect_right(ends, tokens[-1].start)][0]]
        if not _INCIDENTAL_STATEMENT.fullmatch(origin.code):
            lines.append(Line(tokens, list(_slots(tokens, origin)), origin, printout.text))
    return lines


def _slots(tokens: Sequence[Token], origin: Origin) -> Iterator[Slot]:
    label = ""
    for index, token in enumerate(tokens):
        yield origin.key, index, label
        label = token.word if token.word[0].isalpha() else label


class Comparison:
    """Compares printouts of one script, and leaves out what the repeats of any cell disagree on.

    What varies in one round of a loop is left out of every round, since a random number that is
    printed a hundred times will now and then repeat itself.
    """

    def __init__(self, repeats: Iterable[Sequence[Printout]], tolerance: Tolerance) -> None:
        """`repeats` has the printouts of each cell's runs."""
        self._tolerance = tolerance
        self._varying_numbers: set[Slot] = set()  # their shape and dtype still count
        self._finite_by_chance: set[Slot] = set()  # of the others, a NaN counts too
        self._varying_tokens: set[Slot] = set()
        self._varying_tails: set[Slot] = set()  # from there to the end of the line
        self._line_limits: dict[OriginKey, int] = {}
        self._order_varies = False
        self.varying_origins: dict[OriginKey, Origin] = {}
        self.timed_origins: dict[OriginKey, Origin] = {}  # with a difference that looks like a time
        for first, *others in repeats:
            self._note_cuts(first)
            for other in others:
                if other.digest != first.digest:
                    self._note_variation(lines_in(first), lines_in(other))

    def mismatches(self, before: Printout, after: Printout) -> Iterator[Mismatch]:
        """Yield the lines that differ, in their order."""
        if before.digest == after.digest:
            return
        ours, theirs = self._comparable(before), self._comparable(after)
        if len(ours) != len(theirs):  # keep the lines that follow an insertion in step
            start = self._agreeing(ours, theirs)
            ours, theirs = ours[start:], theirs[start:]
            end = self._agreeing(ours[::-1], theirs[::-1])
            ours, theirs = ours[: len(ours) - end], theirs[: len(theirs) - end]
        yield from filter(None, (self._compare(*pair) for pair in zip_longest(ours, theirs)))

    def varies(self, line: Line, index: int) -> bool:
        """Whether a token differs from run to run, or is a duration."""
        slot = line.slots[index]
        return (
            slot in self._varying_tokens or slot in self._varying_numbers or line.is_duration(index)
        )

    def steady_text(self, line: Line, index: int) -> str | None:
        """The token at `index`, with those before it as far back as they are alike in every run."""
        back = range(min(index, len(line.tokens) - 1), -1, -1)
        lasting = takewhile(lambda each: line.tokens[each].word not in ("<time>", "<path>"), back)
        steady = list(takewhile(lambda each: not self.varies(line, each), lasting))
        return line.text(steady[-1], steady[0] + 1) if steady else None

    def _note_cuts(self, printout: Printout) -> None:
        """Limit an origin whose output was cut to the lines that are surely whole."""
        for origin in (origin for origin in printout.origins if origin.is_cut):
            own = [line for line in lines_in(printout) if line.origin.key == origin.key]
            # The rows of an array that lost its end are read as lines of their own.
            whole = takewhile(lambda line: not _is_open(line), own[:-1])
            self._limit(origin, len(list(whole)))

    def _limit(self, origin: Origin, count: int) -> None:
        self._line_limits[origin.key] = min(count, self._line_limits.get(origin.key, count))

    def _note_variation(self, one: Sequence[Line], other: Sequence[Line]) -> None:
        """Record which lines and tokens differ between two runs of one cell."""
        ours, theirs = _by_origin(one), _by_origin(other)
        for key in ours.keys() | theirs.keys():
            lines, repeated = ours.get(key, []), theirs.get(key, [])
            origin = (lines or repeated)[0].origin
            if len(lines) != len(repeated) and not origin.is_cut:
                self._limit(origin, 0)
                self.varying_origins[key] = origin
            for pair in zip(lines, repeated, strict=False):
                self._note_varying_tokens(*pair)
        order, repeated_order = (
            [line.origin.key for line in self._kept(run)] for run in (one, other)
        )
        self._order_varies |= order != repeated_order

    def _note_varying_tokens(self, one: Line, other: Line) -> None:
        for index, (ours, theirs) in enumerate(zip_longest(one.tokens, other.tokens)):
            if (
                ours
                and theirs
                and ours.word == theirs.word
                and not self._layout_change(ours, theirs)
            ):
                may_be_time = one.origin.reads_clock and ours.value != theirs.value
                if not (may_be_time or self._number_change(ours, theirs)):
                    continue
                varying = self._varying_numbers
                if _is_finite(ours) != _is_finite(theirs):
                    self._finite_by_chance.update((one.slots[index], other.slots[index]))
            elif len(one.tokens) == len(other.tokens):
                varying = self._varying_tokens
            else:
                varying = self._varying_tails
            varying.update(slot for line in (one, other) for slot in line.slots[index : index + 1])
            self.varying_origins[one.origin.key] = one.origin

    def _kept(self, lines: Iterable[Line]) -> Iterator[Line]:
        """Yield the lines, but of each origin no more than its limit."""
        seen: Counter[OriginKey] = Counter()
        for line in lines:
            seen[key := line.origin.key] += 1
            if seen[key] <= self._line_limits.get(key, seen[key]):
                yield line

    def _comparable(self, printout: Printout) -> list[Line]:
        lines = list(self._kept(lines_in(printout)))
        return (
            sorted(lines, key=lambda line: repr(line.origin.key)) if self._order_varies else lines
        )

    def _agreeing(self, ours: Sequence[Line], theirs: Sequence[Line]) -> int:
        """How many lines agree before the first that do not."""
        pairs = zip(ours, theirs, strict=False)
        return sum(1 for _ in takewhile(lambda pair: not self._compare(*pair), pairs))

    def _compare(self, before: Line | None, after: Line | None) -> Mismatch | None:
        if not (before and after):
            return Mismatch(before, after, "the line is new" if after else "the line is gone")
        for index, (ours, theirs) in enumerate(zip_longest(before.tokens, after.tokens)):
            slots = {slot for line in (before, after) for slot in line.slots[index : index + 1]}
            if slots & self._varying_tails:
                break
            if slots & self._varying_tokens:
                continue
            if not (ours and theirs):
                return Mismatch(before, after, "the text changed", index)
            is_random = bool(slots & self._varying_numbers) and (
                _is_finite(ours) == _is_finite(theirs) or bool(slots & self._finite_by_chance)
            )
            is_arbitrary = is_random or before.origin.is_uninitialised
            change = self.describe_change(ours, theirs, numbers=not is_arbitrary)
            if change and not (before.is_duration(index) and after.is_duration(index)):
                return Mismatch(before, after, change, index)
            if change:
                self.timed_origins[before.origin.key] = before.origin
        return None

    def describe_change(self, before: Token, after: Token, numbers: bool = True) -> str | None:
        """Say how two tokens differ, with or without regard to their `numbers`."""
        if before.word != after.word:
            return "the text changed"
        layout = self._layout_change(before, after)
        return layout or (self._number_change(before, after) if numbers else None)

    @staticmethod
    def _layout_change(before: Token, after: Token) -> str | None:
        return (
            describe_layout_change(before.value, after.value)
            if before.value and after.value
            else None
        )

    def _number_change(self, before: Token, after: Token) -> str | None:
        if not (before.value and after.value):
            return None
        return describe_number_change(before.value, after.value, self._tolerance)


def contains(printout: Printout, text: str, tolerance: Tolerance) -> bool:
    """Whether the words and values of `text` were printed, one directly after another."""
    wanted = [token for line in lines_of(text) for token in line]
    printed = [token for line in lines_in(printout) for token in line.tokens]
    differ = Comparison((), tolerance).describe_change
    starts = range(len(printed) - len(wanted) + 1)
    return any(not any(map(differ, wanted, printed[n : n + len(wanted)])) for n in starts)


def _is_finite(token: Token) -> bool:
    numbers = (token.value and token.value.numbers) or ()
    return all(cmath.isfinite(number.value) for number in numbers)


def _by_origin(lines: Iterable[Line]) -> dict[OriginKey, list[Line]]:
    found: dict[OriginKey, list[Line]] = {}
    for line in lines:
        found.setdefault(line.origin.key, []).append(line)
    return found


def _is_open(line: Line) -> bool:
    """Whether a line opens more brackets than it closes."""
    words = Counter(token.word for token in line.tokens if token.word != VALUE)
    return words["["] > words["]"] or any(t.value and t.value.numbers is None for t in line.tokens)
