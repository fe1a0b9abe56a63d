"""How closely a value that a script printed agrees with one that a reporter wrote down."""

import cmath
import math
from dataclasses import replace
from enum import IntEnum

from paddle_matrix.output.closeness import are_close, corresponding, layout_change
from paddle_matrix.output.printed_values import Number, Value
from paddle_matrix.output.tokens import Token

DISTINCTIVE_DIGITS = 3  # a number with as many is not printed by chance
_NEARLY = 1e-4  # relative; another processor or device moves the last digits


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
