"""Reads printed numbers and arrays of numbers, as Python, NumPy and Paddle write them."""

import cmath
import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal["bool", "int", "float", "complex"]

_UNSIGNED = (
    r"(?:(?:[0-9]{1,300}(?:\.[0-9]{0,400})?|\.[0-9]{1,300})(?:[eE][-+]?[0-9]{1,3})?|(?:nan|inf)\.?)"
)
_REAL = rf"[-+]?{_UNSIGNED}"
# Paddle 3 writes a negative zero as in `(1.0+-0.0j)`, and NumPy pads as in `1. +0.j`.
_COMPLEX = rf"(?:(?P<real>{_REAL})[ ]{{0,20}}(?=[-+])(?:\+(?=-))?)?(?P<imaginary>{_REAL})j\b"
# One number or truth value, bare or wrapped: `-1.5e3`, `nan`, `(1+2j)` or `np.float32(0.5)`.
_SCALAR = re.compile(
    rf"""
    (?: (?:np|numpy)\.(?P<dtype>[a-z]{{3,7}}[0-9]{{1,3}})(?P<wrapped>\()   # np.float32(0.5)
      | (?P<parenthesis>\((?=[^()]{{1,100}}j\)))                          # (1+2j)
    )?
    (?: {_COMPLEX} | (?P<plain>{_REAL}(?<![fn])|[-+]?(?:nan|inf)\b\.?)
      | (?:np\.)?(?P<truth>True|False)_?\b
    )
    (?(wrapped)\)) (?(parenthesis)\))
    """,
    re.VERBOSE,
)
_SEPARATORS = re.compile(r"[\s,]+")
_MAX_DEPTH = 32


class Number(NamedTuple):
    """A number, and how precisely it was written."""

    value: complex
    kind: Kind
    digits: int  # significant ones
    decimals: int  # after the point, whatever the exponent
    step: float  # what its last digit is worth

    @property
    def may_be_rounded(self) -> bool:
        """A short number such as 2.5 or 0.25 is exact, since trailing zeros are often dropped."""
        return self.digits >= 3 and self.decimals >= 2

    @property
    def is_distinctive(self) -> bool:
        """Whether it is unlikely to be printed by chance."""
        return self.digits >= 3 or not cmath.isfinite(self.value)


@dataclass(frozen=True)
class Value:
    """A number, or an array of them in row order. What the text does not show is None."""

    numbers: tuple[Number, ...] | None = None
    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    # In a ragged list, the length of each list in it. It stands in for the shape.
    lengths: tuple[int, ...] | None = None
    # In an array that was shortened, how many numbers precede each `...`.
    gaps: tuple[int, ...] = ()
    stop_gradient: str | None = None


def read_value(text: str, start: int) -> tuple[Value, int] | None:
    """Read a number or a nested list of them at `start`. Gives it and where it ends, or None."""
    if scalar := _SCALAR.match(text, start):
        return Value((_number(scalar),), (), scalar["dtype"]), scalar.end()
    return _read_list(text, start) if text.startswith(("[", "("), start) else None


def _read_list(text: str, position: int) -> tuple[Value, int] | None:
    numbers: list[Number] = []
    gaps: list[int] = []
    dtypes: set[str | None] = set()
    open_lengths: list[int] = []  # of the lists that have not ended yet
    lengths: dict[int, list[int]] = {}  # of those that have, by their depth
    while len(open_lengths) <= _MAX_DEPTH:
        if scalar := _SCALAR.match(text, position):
            numbers.append(_number(scalar))
            dtypes.add(scalar["dtype"])
            open_lengths[-1] += 1
            position = scalar.end()
        elif text.startswith("...", position):
            gaps.append(len(numbers))
            position += 3
        elif text.startswith(("[", "("), position):
            open_lengths.append(0)
            position += 1
        elif text.startswith(("]", ")"), position):
            length, position = open_lengths.pop(), position + 1
            lengths.setdefault(len(open_lengths), []).append(length)
            if not open_lengths:
                dtype = dtypes.pop() if len(dtypes) == 1 else None
                return _array(numbers, dtype, [lengths[d] for d in sorted(lengths)], gaps), position
            open_lengths[-1] += 1
        else:
            break
        if separators := _SEPARATORS.match(text, position):
            position = separators.end()
    return None


def _array(
    numbers: list[Number], dtype: str | None, levels: list[list[int]], gaps: list[int]
) -> Value:
    """An array from the lengths of its lists at each depth."""
    if gaps:
        return Value(tuple(numbers), None, dtype, gaps=tuple(gaps))
    if any(len(set(level)) > 1 for level in levels):
        return Value(tuple(numbers), None, dtype, tuple(n for level in levels for n in level))
    return Value(tuple(numbers), tuple(level[0] for level in levels), dtype)


def _number(match: re.Match[str]) -> Number:
    if match["truth"]:
        return Number(match["truth"] == "True", "bool", 1, 0, 1)
    if match["plain"]:
        return _real(match["plain"])
    real, imaginary = _real(match["real"] or "0"), _real(match["imaginary"])
    finer = min(real, imaginary, key=lambda part: part.step)
    return finer._replace(value=complex(real.value, imaginary.value), kind="complex")


def _real(text: str) -> Number:
    mantissa, _, exponent = text.lower().partition("e")
    whole, point, fraction = mantissa.lstrip("+-").partition(".")
    if not (whole + fraction).isdigit():
        return Number(float(text.rstrip(".")), "float", 0, 0, 0)
    digits = len((whole + fraction).lstrip("0"))
    if not (point or exponent):
        return Number(int(text), "int", digits, 0, 1)
    step = float(f"1e{int(exponent or 0) - len(fraction)}")
    return Number(float(text), "float", digits, len(fraction), step)
