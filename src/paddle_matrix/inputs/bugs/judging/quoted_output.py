"""Lines up the output that a report quotes with what its script prints, and compares the values."""

import cmath
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

from paddle_matrix.grouping import grouped
from paddle_matrix.output.closeness import are_close, corresponding, layout_change
from paddle_matrix.output.expected_text import varying_tokens
from paddle_matrix.output.lines import Line
from paddle_matrix.output.printed_values import Number, Value
from paddle_matrix.output.tokens import Token, is_value, lines_of
from paddle_matrix.results.bug_reports import Quote
from paddle_matrix.results.printouts import Printout

DISTINCTIVE_DIGITS = 3  # a number with as many is not printed by chance
_NEARLY = 1e-4  # relative; another processor or device moves the last digits
# A label or a name for the value that Paddle's is held against. `x.numpy()` is none.
_REFERENCE = re.compile(
    r"(?<![.a-z])(?:numpy|scipy|expect|ref(?:erence)?(?![a-z])|want|correct)|期望|预期|正确", re.I
)
_NUMPYS_RESULT = re.compile(r"^print\(np\.|_np\b|\bnp_")
_USES_PADDLE = re.compile(r"paddle|\.numpy\(\)|equal\(|close\(|==", re.I)  # or compares with it
_MAX_LINES = 2000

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
        is_telling = not cmath.isfinite(said[0].value) or said[0].digits >= DISTINCTIVE_DIGITS
        return max(each) if is_telling else min(each)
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
    are_whole = {quoted.kind, printed.kind} <= {"int", "bool"}
    step = max((number.step for number in (quoted, printed) if number.may_be_rounded), default=0)
    real = _of_reals(quoted.value.real, printed.value.real, step, are_whole)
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
    def _tokens(self) -> list[Token]:
        return [token for line in lines_of(self.quote.text) for token in line]


@dataclass(frozen=True, eq=False)
class Printed:
    """A line that a script printed, which has at least one value."""

    line: Line
    values: Sequence[Token]
    random: Sequence[Token]  # those of the values that are others with another seed

    @cached_property
    def words(self) -> Words:
        return _words(self.line.tokens)

    @property
    def is_labelled_as_reference(self) -> bool:
        return self.is_reference and bool(_REFERENCE.search(" ".join(self.words)))

    @cached_property
    def is_reference(self) -> bool:
        """Whether it shows what NumPy or the reporter says that the value should be."""
        source = f"{self.line.origin.code.partition('#')[0]} {' '.join(self.words)}"
        is_named = _REFERENCE.search(source) or _NUMPYS_RESULT.search(source)
        return bool(is_named) and len(self.values) == 1 and not _USES_PADDLE.search(source)


@dataclass
class LinedUp:
    pairs: list[tuple[Quoted, Printed]] = field(default_factory=list)
    not_run: list[Quoted] = field(default_factory=list)  # printed by statements that are left out
    is_ambiguous: bool = False  # it quotes several runs, and nothing says which is the complaint


def printed_lines(runs: Sequence[Printout]) -> list[Printed]:
    """The last lines of the first run that have values. The other runs show which are random."""
    found = []
    for line, varying in varying_tokens(runs)[-_MAX_LINES:]:
        tokens = line.tokens
        if values := list(filter(is_value, tokens)):
            found.append(Printed(line, values, [tokens[index] for index in varying]))
    return found


def printed_by(lines: Sequence[Printed], script_line: int | None) -> list[Printed]:
    """The lines of one statement, or all if none is named."""
    return [each for each in lines if script_line in (None, each.line.origin.line)]


def line_up(quotes: Sequence[Quoted], lines: Sequence[Printed], left_out: Sequence[int]) -> LinedUp:
    """Pair quoted lines with printed ones that have the same words, in their order.

    `left_out` are the script's lines that printed for the reporter, and are commented out here.
    """
    groups = grouped(quotes, lambda quoted: (quoted.words, quoted.quote.script_line))
    found = LinedUp()
    for (words, script_line), own in groups.items():
        alike = [each for each in printed_by(lines, script_line) if each.words == words]
        if len(own) <= len(alike):
            found.pairs += _best_fit(own, alike)
        elif alike and not script_line and len(own) == len(alike) + len(left_out):
            for quoted, printed in zip(own, _with_gaps(alike, left_out), strict=True):
                if printed:
                    found.pairs.append((quoted, printed))
                else:
                    found.not_run.append(quoted)
        elif alike and len({quoted.text for quoted in own}) == 1:
            found.pairs.append((own[0], alike[-1]))
        elif alike:
            found.is_ambiguous = True
    found.pairs.sort(key=lambda pair: lines.index(pair[1]))
    return found


def _with_gaps(lines: Sequence[Printed], left_out: Sequence[int]) -> list[Printed | None]:
    """The lines in the order of their statements, with None for each one that is left out."""
    places: list[tuple[int, Printed | None]] = [(n.line.origin.line or 0, n) for n in lines]
    places += ((number, None) for number in left_out)
    return [printed for _, printed in sorted(places, key=lambda place: place[0])]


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


def _words(tokens: Sequence[Token]) -> Words:
    """A line without its punctuation, and with "" for each value."""
    words = ("" if is_value(token) else token.word for token in tokens)
    return tuple(word.lower() for word in words if not word or word[0].isalnum())
