"""Takes back the "right value" of a release that mends only some of a report's wrong values."""

import re
from collections.abc import Sequence
from dataclasses import replace

from paddle_matrix.inputs.bugs.judging.claimed_values import Match, Reading, is_named
from paddle_matrix.inputs.bugs.judging.quoted_output import (
    Output,
    Printed,
    Quoted,
    could_replace,
    loose_agreement,
)
from paddle_matrix.results.bug_reports import Claim

_SEVERAL = re.compile(r"\b(?:both|all|each|several)\b|都|均|两个|多个", re.IGNORECASE)
_CALL = re.compile(r"\b(?:paddle|F)\.(?:\w+\.)*(\w+)\(")


def without_partial_fixes(
    claim: Claim, readings: Sequence[Reading], outputs: Sequence[Output]
) -> list[Reading]:
    """Hold each output that has a right value against one that has the bug, line by line."""
    pairs = list(zip(readings, outputs, strict=True))
    with_bug = next((output for reading, output in pairs if reading.match.agrees), None)
    return [
        _checked(claim, reading, output, with_bug)
        if with_bug and reading.match in (Match.EXPECTED, Match.BOTH)
        else reading
        for reading, output in pairs
    ]


def _checked(claim: Claim, reading: Reading, output: Output, with_bug: Output) -> Reading:
    before = {_content(line) for line in with_bug.lines}
    results = [line for line in output.lines if not (line.is_reference or line.random)]
    steady = [line for line in results if _content(line) in before]
    moved = [line for line in results if line not in steady]
    got, wanted = (
        [each for quote in claim.quotes if quote.role == role and (each := Quoted(quote)).values]
        for role in ("got", "expected")
    )
    for wish in wanted:
        own = [line for line in results if line.line.origin.line == wish.quote.script_line]
        if own and own[-1] in steady and not any(_has(line, wish) for line in own):
            return replace(reading, match=Match.SAME, lines=own[-1:])

    def may_be_wrong(wishes: Sequence[Quoted]) -> list[Printed]:
        """The lines that are as the reporter got them, where one of these values could stand."""
        return [
            line
            for line in steady
            if any(_has(line, each) for each in got)
            if any(
                could_replace(w.values[-1], line.values[-1]) and not _has(line, w) for w in wishes
            )
        ]

    quoted = [q for q in got for line in moved if q.words == line.words]
    is_singled_out = results[-1:] == moved[-1:] or any(is_named(q, claim.words) for q in quoted)
    is_one_value = is_singled_out and not _SEVERAL.search(claim.words)
    doubtful = may_be_wrong(_unmet(wanted, results, moved) if is_one_value else wanted)
    named = set(re.findall(r"\w+", claim.words, re.ASCII)).difference(*map(_calls_in, moved))
    pasted = [each for each in got if each.quote.is_line]
    doubtful += (n for n in steady if named & _calls_in(n) and any(_has(n, q) for q in pasted))
    return replace(reading, match=Match.UNCLEAR) if doubtful else reading


def _calls_in(line: Printed) -> set[str]:
    """The functions of Paddle's that the statement which printed it calls."""
    return set(_CALL.findall(line.line.origin.code or "")) - {"to_tensor"}


def _unmet(
    wanted: Sequence[Quoted], results: Sequence[Printed], moved: Sequence[Printed]
) -> list[Quoted]:
    """The expected values that no line has. A sentence may repeat one, but a table does not."""
    left, unmet = list(results), []
    for wish in wanted:
        lines = [line for line in (left if wish.quote.is_line else moved) if _has(line, wish)]
        if not lines:
            unmet.append(wish)
        elif wish.quote.is_line:
            left.remove(lines[0])
    return unmet


def _content(line: Printed) -> object:
    return line.line.origin.identity, line.digits, tuple(token.word for token in line.values)


def _has(line: Printed, quoted: Quoted) -> bool:
    return any(loose_agreement(quoted.values[-1], t, quoted.quote.is_shape) for t in line.values)
