"""Whether what a script printed is the output that a reporter complains of.

Quoted lines are held against the printed lines in their place. Where there are none, a value from a
sentence is looked for among those printed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain
from typing import Literal

from paddle_matrix.inputs.bugs.judging.quoted_output import (
    DISTINCTIVE_DIGITS,
    Agreement,
    Printed,
    Quoted,
    agreement,
    agreement_with_random,
    could_replace,
    line_up,
    loose_agreement,
    printed_by,
    printed_lines,
)
from paddle_matrix.output.tokens import Token
from paddle_matrix.results.bug_reports import PastedReport, Quote
from paddle_matrix.results.printouts import Printout

_SHOWN_LINES = 3

_Pairs = Sequence[tuple[Quoted, Printed]]  # each quoted line, and the printed one in its place


class Match(Enum):
    """How a run's output stands to the report's."""

    SAME = auto()
    NEARLY = auto()  # but for the last digits
    EXPECTED = auto()  # it has what the reporter expected instead
    OTHER = auto()  # it has something else in that place, and the report does not say what is right
    NEITHER = auto()  # it has something else than what the reporter expected, too
    BOTH = auto()  # what they got, and further on what they expected; the first may be an input
    CONFLICT = auto()  # it differs from a quoted line, and is what their words say that they got
    UNCLEAR = auto()

    @property
    def agrees(self) -> bool:
        """Whether it is the output that the reporter got."""
        return self in (Match.SAME, Match.NEARLY)


@dataclass(frozen=True)
class Reading:
    """How one run's output compares with a report's, and the lines that show it."""

    match: Match
    quotes: Sequence[Quoted] = ()  # that it was held against
    lines: Sequence[Printed] = ()  # its own, in their place
    values: Sequence[Token] = ()  # all that it printed, if the report does not say which is meant


def read_output(report: PastedReport, runs: Sequence[Printout]) -> Reading:
    """Hold a cell's output against a report's quotes. `runs` show what varies by itself."""
    lines = printed_lines(runs) if runs else []
    got = _quotes_of(report, "got")
    lined_up = line_up([q for q in got if q.quote.is_line], lines, report.left_out_prints)
    loose = [each for each in got if not each.quote.is_line]
    if lined_up.is_ambiguous:
        return Reading(Match.UNCLEAR, loose)
    expected = _quotes_of(report, "expected") + lined_up.not_run
    apart = [each for each in loose if all(each.text not in q.text for q, _ in lined_up.pairs)]
    if pairs := [pair for pair in lined_up.pairs if not pair[1].is_reference]:
        return _read_lines_and_prose(pairs, apart, expected, lines)
    return _read_prose(list(filter(_is_array, apart)) or loose, expected, lines)


def _quotes_of(report: PastedReport, role: Literal["got", "expected"]) -> list[Quoted]:
    quotes = (Quoted(quote) for quote in report.claim.quotes if quote.role == role)
    return [each for each in quotes if each.values]


def _read_prose(got: list[Quoted], expected: list[Quoted], lines: Sequence[Printed]) -> Reading:
    """Judge by the values in the report's sentences, where no quoted line was printed."""
    references = [each for each in lines if each.is_labelled_as_reference]
    reading = _read_values(got, expected or _as_quotes(references[-1:]), lines)
    steady = [token for each in lines for token in each.values if token not in each.random]
    return replace(reading, values=steady)


def _read_lines_and_prose(
    pairs: _Pairs, apart: list[Quoted], expected: list[Quoted], lines: Sequence[Printed]
) -> Reading:
    """Judge by the quoted lines, unless the values that stand `apart` from them say otherwise."""
    reading = _read_lines(pairs, expected + _as_quotes([n for n in lines if n.is_reference]))
    differs = reading.match in (Match.OTHER, Match.NEITHER)
    if differs and apart and _read_values(apart, (), reading.lines).match is Match.SAME:
        return replace(reading, match=Match.CONFLICT)
    # An array that the prose singles out is the complaint, so lines that agree without it prove
    # nothing.
    arrays = list(filter(_is_array, apart))
    if arrays and reading.match.agrees:
        other = _read_values(arrays, expected, lines)
        return reading if other.match.agrees else other
    return reading


def _read_lines(pairs: _Pairs, expected: Sequence[Quoted]) -> Reading:
    agreements = {pair: list(_agreements(*pair)) for pair in pairs}
    worst = min((a for own in agreements.values() for a, *_ in own), default=Agreement.EXACTLY)
    moved = {
        pair: differing
        for pair, own in agreements.items()
        if (differing := [tokens for a, *tokens in own if a == worst < Agreement.EXACTLY])
    }
    match = _match_of(list(chain.from_iterable(moved.values())), worst, expected)
    # The last line is as a rule the result. It has to bear out what the others say.
    if match in (Match.OTHER, Match.NEITHER) and pairs[-1] not in moved:
        match = Match.UNCLEAR
    if match.agrees and not agreements[pairs[-1]]:  # it is random
        match = Match.UNCLEAR
    shown = list(moved if moved and match is not Match.UNCLEAR else pairs)[-_SHOWN_LINES:]
    return Reading(match, [quoted for quoted, _ in shown], [printed for _, printed in shown])


def _match_of(moved: Sequence[list[Token]], worst: Agreement, expected: Sequence[Quoted]) -> Match:
    """What the values that agree `worst` mean. Each is given as quoted, and as printed."""
    comparisons = [  # an expected value that the reporter got as well tells nothing
        (wanted, theirs)
        for wanted in (value for quoted in expected for value in quoted.values)
        for ours, theirs in moved
        if loose_agreement(wanted, ours) is not Agreement.EXACTLY
    ]
    if any(loose_agreement(wanted, token) > worst for wanted, token in comparisons):
        return Match.EXPECTED
    if worst is Agreement.DIFFERS:
        return Match.NEITHER if any(could_replace(*pair) for pair in comparisons) else Match.OTHER
    return Match.NEARLY if moved else Match.SAME


def _agreements(quoted: Quoted, printed: Printed) -> Iterator[tuple[Agreement, Token, Token]]:
    """Yield how each quoted value that can be judged agrees with the printed one, and the two."""
    for ours, theirs in zip(quoted.values, printed.values, strict=True):
        compare = agreement_with_random if theirs in printed.random else agreement
        if (found := compare(ours, theirs)) is not None:
            yield found, ours, theirs


def _read_values(
    got: Sequence[Quoted], expected: Sequence[Quoted], lines: Sequence[Printed]
) -> Reading:
    """Go back from the last line printed, to the first that has what they got or expected."""
    expected = [each for each in expected if len(each.values) == 1]
    statements = {each.quote.script_line for each in got or expected}
    wanted = {each for statement in statements for each in printed_by(lines, statement)}
    candidates = [each for each in lines if each in wanted and not each.is_reference]
    for printed in reversed(candidates):
        is_last = printed is candidates[-1]
        with_got, with_expected = (_best(quotes, printed, is_last) for quotes in (got, expected))
        if with_got > with_expected:
            match = Match.SAME if with_got is Agreement.EXACTLY else Match.NEARLY
            return Reading(match, got, [printed])
        if with_expected > with_got:
            return _read_earlier(got, expected, candidates[: candidates.index(printed) + 1])
        if with_got:  # it cannot be told from the right value
            return Reading(Match.UNCLEAR, got, [printed])
    match = _match_by_place(got, expected, candidates[-1]) if candidates else Match.UNCLEAR
    return Reading(match, got, candidates[-1:])


def _match_by_place(got: Sequence[Quoted], expected: Sequence[Quoted], last: Printed) -> Match:
    """What the last line means, where no line has what they got or what they expected."""
    is_like_expected = _fits_place(expected, last)
    if _fits_place(got, last):
        return Match.NEITHER if is_like_expected else Match.OTHER
    # A report that gives only the right value complains of any other.
    return Match.SAME if is_like_expected and not got else Match.UNCLEAR


def _read_earlier(
    got: Sequence[Quoted], expected: Sequence[Quoted], lines: Sequence[Printed]
) -> Reading:
    """Judge lines of which the last has the right value. It may be that of a workaround."""
    for printed in reversed(lines[:-1]):
        with_got, with_expected = (_best(quotes, printed, True) for quotes in (got, expected))
        if with_got > with_expected or not (got or with_expected):
            return Reading(Match.BOTH, got, [printed, lines[-1]])
    return Reading(Match.EXPECTED, got, lines[-1:])


def _best(quotes: Sequence[Quoted], printed: Printed, is_last: bool) -> Agreement:
    """How well any of the quotes agrees with a value of this line."""
    found = [Agreement.DIFFERS]
    # A plain 0 or True could be anything, unless it is the last thing that is printed.
    for quoted in (q for q in quotes if is_last or q.quote.script_line or _is_distinctive(q)):
        ours = quoted.values[-1]
        for theirs in printed.values:
            is_of_layout = quoted.quote.is_shape or not ours.value
            if is_of_layout or theirs not in printed.random or agreement_with_random(ours, theirs):
                found.append(loose_agreement(ours, theirs, quoted.quote.is_shape))
    return max(found)


def _fits_place(quotes: Sequence[Quoted], printed: Printed) -> bool:
    """Whether the last value of a line may be what one of these quotes is about."""
    token = printed.values[-1]
    return any(
        could_replace(quoted.values[-1], token, quoted.quote.is_shape)
        for quoted in quotes
        if quoted.quote.is_shape or token not in printed.random
    )


def _as_quotes(lines: Sequence[Printed]) -> list[Quoted]:
    return [
        Quoted(Quote(text=each.line.text(), role="expected")) for each in lines if not each.random
    ]


def _is_array(quoted: Quoted) -> bool:
    value = quoted.values[-1].value
    return bool(value and (value.shape != () or value.dtype)) and not quoted.quote.is_shape


def _is_distinctive(quoted: Quoted) -> bool:
    value = quoted.values[-1].value
    numbers = (value and value.numbers) or ()
    return len(numbers) > 1 or any(number.digits >= DISTINCTIVE_DIGITS for number in numbers)
