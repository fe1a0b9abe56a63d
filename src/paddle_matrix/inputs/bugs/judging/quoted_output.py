"""Lines up the output that a report quotes with what its script prints, and compares the values."""

import cmath
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Literal

from paddle_matrix.grouping import grouped
from paddle_matrix.inputs.bugs.judging.sources import Source, printed_sources
from paddle_matrix.output.closeness import are_close, corresponding, layout_change
from paddle_matrix.output.expected_text import varying_tokens
from paddle_matrix.output.lines import Line
from paddle_matrix.output.printed_values import Number, Value
from paddle_matrix.output.tokens import Token, is_value, lines_of
from paddle_matrix.results.bug_reports import Quote
from paddle_matrix.results.printouts import Printout

_NEARLY = 1e-4  # relative; another processor or device moves the last digits
# A label for the value that Paddle's is held against.
_REFERENCE = re.compile(r"numpy|scipy|torch|expect|\bref(?:erence)?\b|want|期望|预期|正确")
_CALLS_PADDLE = re.compile(r"paddle|^(?!.*\bnp\.).*\.numpy\(\)")
_MAX_LINES, _AT_EACH_END = 2000, 25

Words = tuple[str, ...]


class Agreement(IntEnum):
    DIFFERS = 0
    NEARLY = 1
    EXACTLY = 2  # as far as either is written out


def agreement(quoted: Token, printed: Token) -> Agreement:
    """Compare two values, or two words, that stand in the same place."""
    if not (quoted.value and printed.value):
        dtype = printed.value.dtype if printed.value else printed.word
        return Agreement.EXACTLY if quoted.word == dtype else Agreement.DIFFERS
    if layout_change(quoted.value, printed.value):
        return Agreement.DIFFERS
    pairs = corresponding(quoted.value, printed.value)
    return min((_of_numbers(*pair) for pair in pairs), default=Agreement.EXACTLY)


def loose_agreement(quoted: Token, printed: Token, is_shape: bool = False) -> Agreement:
    """Compare a value from a sentence. A 0 fits only all zeros; NaN or 0.125, any element."""
    if not (quoted.value and quoted.value.numbers is not None and printed.value):
        return agreement(quoted, printed)
    said, value = quoted.value.numbers, printed.value
    if is_shape and value.dtype:
        return (
            Agreement.EXACTLY if tuple(n.value for n in said) == value.shape else Agreement.DIFFERS
        )
    if quoted.value.shape == () and value.numbers:
        each = [_of_numbers(said[0], number) for number in value.numbers]
        return max(each) if said[0].is_distinctive else min(each)
    is_flat = not quoted.value.dtype and len(quoted.value.shape or ()) == 1
    if is_flat and len(said) == len(value.numbers or ()):  # people drop the outer brackets
        printed = printed._replace(value=replace(value, shape=quoted.value.shape))
    return agreement(quoted, printed)


def agreement_with_random(quoted: Token, printed: Token) -> Agreement | None:
    """Compare with random numbers, of which only the layout and a NaN can tell. None if not."""
    if not (quoted.value and printed.value):
        return None
    if quoted.value.shape != () and layout_change(quoted.value, printed.value):
        return Agreement.DIFFERS
    if not _has_non_finite(quoted.value):
        return None
    return Agreement.EXACTLY if _has_non_finite(printed.value) else Agreement.DIFFERS


def could_replace(quoted: Token, printed: Token, is_shape: bool = False) -> bool:
    """Whether two values could stand in one place: two dtypes, two shapes, or as many numbers."""
    if not (quoted.value and printed.value):
        return not quoted.value and (not printed.value or printed.value.dtype is not None)
    numbers = printed.value.numbers or ()
    if is_shape:
        return bool(printed.value.dtype) or all(number.kind == "int" for number in numbers)
    return len(quoted.value.numbers or ()) == len(numbers)


def _has_non_finite(value: Value) -> bool:
    return not all(cmath.isfinite(number.value) for number in value.numbers or ())


def _of_numbers(quoted: Number, printed: Number) -> Agreement:
    if abs(quoted.value - printed.value) > 0.1 * abs(quoted.value) + 1:  # the usual case, quickly
        return Agreement.DIFFERS
    are_whole = {quoted.kind, printed.kind} <= {"int", "bool"}
    step = max((number.step for number in (quoted, printed) if number.may_be_rounded), default=0)
    real = _of_reals(quoted.value.real, printed.value.real, step, are_whole)
    is_short = quoted.digits == 2 <= quoted.decimals < printed.decimals  # as 0.41 is for 0.4076
    if is_short and abs(quoted.value - printed.value) <= quoted.step / 2:
        real = max(real, Agreement.NEARLY)
    return min(real, _of_reals(quoted.value.imag, printed.value.imag, step, are_whole))


def _of_reals(quoted: float, printed: float, step: float, are_whole: bool) -> Agreement:
    if quoted == printed == 0 and math.copysign(1, quoted) != math.copysign(1, printed):
        return Agreement.NEARLY
    if are_close(quoted, printed, atol=step * 0.5001):
        return Agreement.EXACTLY
    is_near = not are_whole and math.isclose(quoted, printed, rel_tol=_NEARLY, abs_tol=step)
    return Agreement.NEARLY if is_near else Agreement.DIFFERS


@dataclass(frozen=True, eq=False)
class Quoted:
    """A quote, read as words and values."""

    quote: Quote

    @cached_property
    def values(self) -> list[Token]:
        return list(filter(is_value, self._tokens))

    @cached_property
    def words(self) -> Words:
        return _words(self._tokens)

    @cached_property
    def text(self) -> str:
        return " ".join(self.quote.text.split())

    @cached_property
    def digits(self) -> str:
        return _digits(self.values)

    @property
    def form(self) -> tuple[Words, int | None]:
        """What it has in common with the lines that could stand in its place."""
        return self.words, self.quote.script_line

    def is_same_line(self, other: "Quoted") -> bool:
        pairs = map(agreement, self.values, other.values)
        return self.form == other.form and all(each is Agreement.EXACTLY for each in pairs)

    @cached_property
    def _tokens(self) -> list[Token]:
        return [token for line in lines_of(self.quote.text) for token in line]


@dataclass(frozen=True, eq=False)
class Printed:
    """A line that a script printed."""

    line: Line
    values: Sequence[Token]
    random: Sequence[Token]  # those of the values that are others in another run
    arguments: Sequence[Source]  # of the `print` that wrote it

    @cached_property
    def words(self) -> Words:
        return _words(self.line.tokens)

    @cached_property
    def digits(self) -> str:
        return _digits(self.values)

    @cached_property
    def is_labelled(self) -> bool:
        """Whether its words call its one value the right one."""
        label = " ".join(self.words)
        return len(self.values) == 1 and bool(_REFERENCE.search(label)) and "paddle" not in label

    @cached_property
    def sources(self) -> list[Source]:
        """Whose result each of its values is."""
        known = set(self.arguments) - {Source.UNKNOWN}
        is_paddles = _CALLS_PADDLE.search(self.line.origin.code) and Source.PADDLE in known
        if self.is_labelled and known <= {Source.REFERENCE, Source.PADDLE} and not is_paddles:
            return [Source.REFERENCE]
        if len(self.arguments) == len(self.values):
            return list(self.arguments)
        # Its text has numbers too, or it is one of several lines.
        last = known.pop() if len(known) == 1 and self.arguments[-1] in known else Source.UNKNOWN
        return [*[Source.UNKNOWN] * len(self.values[1:]), *[last][: len(self.values)]]

    @cached_property
    def is_reference(self) -> bool:
        """Whether it shows what another library or the reporter says that a value should be."""
        return set(self.sources) - {Source.UNKNOWN} == {Source.REFERENCE}


@dataclass(frozen=True, eq=False)
class Output:
    """What a report's script printed in one cell."""

    every: Sequence[Printed]
    order: Literal["earlier", "same", "later"] | None = None  # of its release, to the reporter's
    has_passed: bool = True

    @cached_property
    def lines(self) -> list[Printed]:
        """Those that have a value."""
        return [each for each in self.every if each.values]

    @property
    def has_run(self) -> bool:
        return self.has_passed or bool(self.lines)

    def like(self, quoted: Quoted) -> list[Printed]:
        """The lines that have the same words as a quoted one."""
        return printed_by(self._by_words.get(quoted.words, ()), quoted.quote.script_line)

    @cached_property
    def _by_words(self) -> dict[Words, list[Printed]]:
        return grouped(self.every, lambda each: each.words)


def printed_lines(runs: Sequence[Printout], code: str) -> list[Printed]:
    """The last lines of the first run of `code`. The other runs show which values are random."""
    return _printed_lines(tuple(runs), code) if runs else []


@lru_cache(maxsize=256)  # all cells are judged anew after each run
def _printed_lines(runs: Sequence[Printout], code: str) -> list[Printed]:
    found, sources = [], printed_sources(code)
    for line, varying in varying_tokens(runs)[-_MAX_LINES:]:
        tokens, arguments = line.tokens, sources.get(line.origin.line or 0, ())
        random = [tokens[index] for index in varying if is_value(tokens[index])]
        printed = Printed(line, list(filter(is_value, tokens)), random, arguments)
        sourced = zip(printed.values, printed.sources, strict=True)
        random += (
            each for each, source in sourced if source is Source.CLOCK and each not in random
        )
        found.append(printed)
    return found


def ends_of(lines: Sequence[Printed]) -> Sequence[Printed]:
    """The first and the last lines of a long log, which are those that people quote."""
    return (
        lines if len(lines) <= 2 * _AT_EACH_END else [*lines[:_AT_EACH_END], *lines[-_AT_EACH_END:]]
    )


def printed_by(lines: Sequence[Printed], script_line: int | None) -> list[Printed]:
    """The lines of one statement, or all if none is named."""
    return [each for each in lines if script_line in (None, each.line.origin.line)]


def line_up(quotes: Sequence[Quoted], output: Output) -> list[tuple[Quoted, Printed]] | None:
    """Pair quoted lines with printed ones that have the same words, in their order.

    None if the report quotes several runs, and nothing says which is the complaint.
    """
    pairs: list[tuple[Quoted, Printed]] = []
    for own in grouped(quotes, lambda quoted: quoted.form).values():
        alike = output.like(own[0])
        if len(own) <= len(alike):
            pairs += _best_fit(own, alike)
        elif alike and len({quoted.text for quoted in own}) == 1:
            pairs.append((own[0], alike[-1]))
        elif alike:
            return None
    return sorted(pairs, key=lambda pair: output.every.index(pair[1]))


def _best_fit(quotes: Sequence[Quoted], lines: Sequence[Printed]) -> list[tuple[Quoted, Printed]]:
    """Pair quotes with as many lines or more: with those that agree, or else with the last."""
    own = [each for each in lines if not each.is_reference]
    lines = own if len(own) >= len(quotes) else lines
    remaining, pairs = iter(lines), []
    for quoted in quotes:
        agreeing = (each for each in remaining if all(map(agreement, quoted.values, each.values)))
        if printed := next(agreeing, None):
            pairs.append((quoted, printed))
    last = zip(quotes, lines[-len(quotes) :], strict=True)
    return pairs if len(pairs) == len(quotes) else list(last)


def _digits(values: Sequence[Token]) -> str:
    """The numbers of some values, as a text in which those of fewer values can be looked for."""
    numbers = (n for token in values for n in token.numbers)
    return f" {' '.join(str(number.value) for number in numbers)} "


def _words(tokens: Sequence[Token]) -> Words:
    """A line without its punctuation, and with "" for each value."""
    words = ("" if is_value(token) else token.word for token in tokens)
    return tuple(word.lower() for word in words if not word or word[0].isalnum())
