"""Reads a script's own comparison of Paddle with NumPy, SciPy or PyTorch.

It may print both results, their difference, or whether they are equal.
"""

import cmath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from paddle_matrix.inputs.bugs.judging.claimed_values import Match, Reading
from paddle_matrix.inputs.bugs.judging.quoted_output import Output, Printed, agreement
from paddle_matrix.inputs.bugs.judging.sources import Source
from paddle_matrix.output.closeness import are_close, corresponding, shape_change
from paddle_matrix.output.printed_values import Number
from paddle_matrix.output.tokens import Token

_BEYOND_ROUNDING, _WITHIN_ROUNDING = 1e-3, 1e-5  # of a difference; between them, it cannot be told
_LAST_DIGIT_OF_PYTORCH = 1e-4

Finding = Literal["same", "close", "unclear", "shape", "numbers"]  # the last two say what differs


@dataclass(frozen=True)
class _Check:
    finding: Finding
    lines: Sequence[Printed]


def read_checks(outputs: Sequence[Output]) -> list[Reading]:
    """For each output, `SAME` if a check fails as it does for the reporter, or else `EXPECTED`.

    The checks that count are those that fail on the reporter's release, or without that on any.
    """
    checks = [dict(_checks_in(output.lines)) for output in outputs]
    theirs = [own for own, output in zip(checks, outputs, strict=True) if output.order == "same"]
    counting = theirs if any(theirs) else checks
    found = [(key, check.finding) for own in counting for key, check in own.items()]
    # Random numbers differ by themselves, so a wrong shape is the likelier complaint.
    wanted: dict[object, Finding] = {key: each for key, each in found if each == "numbers"}
    wanted |= {key: each for key, each in found if each == "shape"}
    if not wanted:
        return [_without_a_failure(own, out) for own, out in zip(checks, outputs, strict=True)]
    return [_reading(own, wanted) for own in checks]


def _reading(checks: dict[object, _Check], wanted: dict[object, Finding]) -> Reading:
    own = {key: checks[key] for key in wanted if key in checks}
    if failed := [check for key, check in own.items() if check.finding == wanted[key]]:
        return Reading(Match.SAME, lines=failed[-1].lines, is_checked=True)
    agrees = len(own) == len(wanted) and {c.finding for c in own.values()} <= {"same", "close"}
    lines = [line for check in own.values() for line in check.lines]
    return Reading(Match.EXPECTED if agrees else Match.UNCLEAR, lines=lines, is_checked=bool(own))


def _without_a_failure(checks: dict[object, _Check], output: Output) -> Reading:
    """The complaint may be of the last digits, or of something else that their release prints."""
    is_its_verdict = all(Source.EQUALITY in c.lines[0].sources for c in checks.values())
    is_exact = {check.finding for check in checks.values()} == {"same"}
    is_right = is_exact and (is_its_verdict or output.order == "later")
    lines = [line for check in checks.values() for line in check.lines]
    return Reading(
        Match.EXPECTED if is_right else Match.UNCLEAR, lines=lines, is_checked=bool(checks)
    )


def _checks_in(lines: Sequence[Printed]) -> Iterator[tuple[object, _Check]]:
    """Yield each check, after a key that it has on every release."""
    found: dict[Source, list[tuple[Printed, Token]]] = {source: [] for source in Source}
    for line in lines:
        for token, source in zip(line.values, line.sources, strict=True):
            found[source].append((line, token))
    for source, judge in ((Source.DIFFERENCE, _of_difference), (Source.EQUALITY, _of_equality)):
        for number, (line, token) in enumerate(found[source]):
            yield (source, number), _Check(judge(token), [line])
    ours, theirs = found[Source.PADDLE], found[Source.REFERENCE]
    if not ours and not found[Source.CLOCK]:  # only a label names the reference
        ours = found[Source.UNKNOWN][-1:] if any(n.is_labelled for n, _ in theirs) else []
    if len(ours) != len(theirs):
        ours, theirs = ours[-1:], theirs[-1:]
    for number, ((line, one), (other_line, other)) in enumerate(zip(ours, theirs, strict=False)):
        yield number, _Check(_of_results(one, other), list(dict.fromkeys([line, other_line])))


def _of_difference(token: Token) -> Finding:
    sizes = [abs(number.value) for number in token.numbers]
    if any(size > _BEYOND_ROUNDING for size in sizes):
        return "numbers"
    if not (sizes and all(size <= _WITHIN_ROUNDING for size in sizes)):  # NaN is neither
        return "unclear"
    return "close" if any(sizes) else "same"


def _of_equality(token: Token) -> Finding:
    if {number.kind for number in token.numbers} != {"bool"}:
        return "unclear"
    return "same" if all(number.value for number in token.numbers) else "numbers"


def _of_results(ours: Token, theirs: Token) -> Finding:
    if not (ours.value and theirs.value):  # two dtypes, or nothing that can be compared
        if ours.value or theirs.value:
            return "unclear"
        return "same" if ours.word == theirs.word else "numbers"
    shapes = ours.value.shape, theirs.value.shape
    if shapes[0] is None or shapes[1] is None or not ours.numbers:
        return "same" if agreement(ours, theirs) else "unclear"
    if shape_change(shapes[0], shapes[1]):
        return "shape"
    findings = {_of_numbers(*pair) for pair in corresponding(ours.value, theirs.value)}
    worst_first: Sequence[Finding] = ("numbers", "unclear", "close", "same")
    return next((finding for finding in worst_first if finding in findings), "unclear")


def _of_numbers(ours: Number, theirs: Number) -> Finding:
    if ours.value == theirs.value or (cmath.isnan(ours.value) and cmath.isnan(theirs.value)):
        return "same"
    if "float" not in (ours.kind, theirs.kind) and "complex" not in (ours.kind, theirs.kind):
        return "numbers"
    step = max((n.step for n in (ours, theirs) if 0 < n.step <= _LAST_DIGIT_OF_PYTORCH), default=0)
    if are_close(ours.value, theirs.value, _WITHIN_ROUNDING, step):
        return "close"
    is_near = are_close(ours.value, theirs.value, _BEYOND_ROUNDING, step + _WITHIN_ROUNDING)
    return "unclear" if is_near else "numbers"
