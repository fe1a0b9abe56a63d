"""Whether what a script printed is the output that a reporter complains of.

Quoted lines are held against the printed lines in their place. Where there are none, a value from a
sentence is looked for among those printed.
"""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain

from paddle_matrix.inputs.bugs.judging.quoted_output import (
    Agreement,
    Output,
    Printed,
    Quoted,
    agreement,
    agreement_with_random,
    could_replace,
    ends_of,
    line_up,
    loose_agreement,
    printed_by,
)
from paddle_matrix.output.tokens import Token, is_distinctive
from paddle_matrix.results.bug_reports import PastedReport, Quote, QuoteRole

_SHOWN_LINES = 3
_LEAST_LABEL = 3  # bytes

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
    is_checked: bool = False  # the script's own comparison with another library has decided
    expected: Sequence[Quote] = ()
    unchanged: Sequence[Printed] = ()  # further results that are as with the bug

    @property
    def has_right_value(self) -> bool:
        return self.is_checked or bool(self.expected)


def read_output(report: PastedReport, output: Output) -> Reading:
    """Hold a cell's output against those of a report's quotes that have a role."""
    lines, got, expected = output.lines, _quotes_of(report, "got"), _quotes_of(report, "expected")
    lined_up = line_up([each for each in got if each.quote.is_line and each.values], output)
    loose = [each for each in got if not each.quote.is_line and each.values]
    if lined_up is None:
        return Reading(Match.UNCLEAR, loose)
    apart = [each for each in loose if all(each.text not in q.text for q, _ in lined_up)]
    with_values = [each for each in expected if each.values]
    texts = [each for each in got if not each.values]
    if pairs := [pair for pair in lined_up if not pair[1].is_reference]:
        reading = _read_lines_and_prose(pairs, apart, with_values, lines, report.claim.words)
        lacks_a_text = reading.match.agrees and not all(map(output.like, texts))
        return _read_texts(texts, expected, output) if lacks_a_text else reading
    if texts:
        return _read_texts(texts, expected, output)
    reading = _read_values(list(filter(_is_array, apart)) or loose, with_values, lines)
    if all(each.quote.script_line for each in loose or with_values):
        return reading
    steady = [token for each in lines for token in each.values if token not in each.random]
    return replace(reading, values=steady)


def _quotes_of(report: PastedReport, role: QuoteRole) -> list[Quoted]:
    return [Quoted(quote) for quote in report.claim.quotes if quote.role == role]


def _read_texts(got: Sequence[Quoted], expected: Sequence[Quoted], output: Output) -> Reading:
    """Judge by lines without a value, which the script prints only when something is so."""
    if all(map(output.like, got)):
        return Reading(Match.SAME, got, [output.like(each)[-1] for each in got])
    wanted = [each for each in expected if each.quote.is_line]
    pairs = line_up(wanted, output) or []
    agreements = (found for pair in pairs for found, *_ in _agreements(*pair))
    is_right = wanted and len(pairs) == len(wanted) and all(agreements)
    match = Match.EXPECTED if is_right else Match.NEITHER if wanted else Match.OTHER
    return Reading(match, got, output.every[-_SHOWN_LINES:])


def _read_lines_and_prose(
    pairs: _Pairs, apart: list[Quoted], expected: list[Quoted], lines: Sequence[Printed], words: str
) -> Reading:
    """Judge by the quoted lines, unless the values that stand `apart` from them say otherwise."""
    reading = _read_lines(pairs, expected + _as_quotes([n for n in lines if n.is_reference]), words)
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


def _read_lines(pairs: _Pairs, expected: Sequence[Quoted], words: str) -> Reading:
    """`words` are the report's own, which may say which line is the complaint."""
    agreements = {pair: list(_agreements(*pair)) for pair in pairs}
    worst = min((a for own in agreements.values() for a, *_ in own), default=Agreement.EXACTLY)
    moved = {
        pair: differing
        for pair, own in agreements.items()
        if (differing := [tokens for a, *tokens in own if a == worst < Agreement.EXACTLY])
    }
    match = _match_of(list(chain.from_iterable(moved.values())), worst, expected)
    if not match.agrees:
        match = _if_all_results_moved(match, pairs, moved.keys(), expected, words)
    if match.agrees and not agreements[pairs[-1]]:  # it is random
        match = Match.UNCLEAR
    shown = list(moved if moved and match is not Match.UNCLEAR else pairs)[-_SHOWN_LINES:]
    return Reading(match, [quoted for quoted, _ in shown], [printed for _, printed in shown])


def _if_all_results_moved(
    match: Match,
    pairs: _Pairs,
    moved: Container[tuple[Quoted, Printed]],
    expected: Sequence[Quoted],
    words: str,
) -> Match:
    """`match`, unless a line that may be the complaint is as it was.

    Those are the lines whose label the report names, or else the last.
    """
    steady = [pair[0] for pair in pairs if pair not in moved]
    right_lines = [each for each in expected if each.quote.is_line and any(each.words)]
    if any(
        q.form == each.form and not q.is_same_line(each) for q in steady for each in right_lines
    ):
        return Match.SAME
    if any(is_named(line, words) for line in steady):
        return Match.UNCLEAR
    has_result = pairs[-1] in moved or any(is_named(quoted, words) for quoted, _ in pairs)
    return match if has_result or match is Match.EXPECTED else Match.UNCLEAR


def is_named(line: Quoted, words: str) -> bool:
    """Whether a report's `words` have the label of a line."""
    labels = (word for word in line.words if len(word.encode()) >= _LEAST_LABEL)
    others = words.lower().replace(line.text.lower(), "")  # the line itself may stand amid prose
    return any(re.search(rf"(?<![a-z]){re.escape(label)}(?![a-z])", others) for label in labels)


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
    candidates = ends_of([each for each in lines if each in wanted and not each.is_reference])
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
    for quoted in (
        q for q in quotes if is_last or q.quote.script_line or is_distinctive(q.values[-1])
    ):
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
