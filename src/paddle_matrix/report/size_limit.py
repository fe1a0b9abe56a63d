"""Fits Markdown into a number of bytes, and says what is left out for that."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import TypeVar

from paddle_matrix.report.markup import bullets
from paddle_matrix.text import counted

T = TypeVar("T")

ELSEWHERE = "results.json and `--format html` hold everything"
LIST_ITEMS = 20


def bytes_of(*blocks: str) -> int:
    """How much room these blocks take, each with an empty line after it."""
    return sum(len(block.encode()) + 2 for block in blocks)


def first_that_fit(items: Iterable[T], size: Callable[[T], int], room: int) -> list[T]:
    """The items before the first for which there is no room. Later ones are not looked at."""
    kept = []
    for item in items:
        room -= size(item)
        if room < 0:
            break
        kept.append(item)
    return kept


def most_important(
    items: Sequence[T],
    priority: Callable[[T], tuple[bool, ...]],
    render: Callable[[T], list[str]],
    room: int,
) -> list[list[str]]:
    """Render as many items as fit, chosen by priority and kept in their order."""
    ranked = sorted(enumerate(items), key=lambda pair: priority(pair[1]))
    rendered = ((position, render(item)) for position, item in ranked)
    kept = first_that_fit(rendered, lambda pair: bytes_of(*pair[1]) + len(pair[1]), room)
    return [texts for _, texts in sorted(kept)]


def beginning_of(blocks: Iterable[str], room: int) -> list[str]:
    """The blocks that take less than `room`. The last one kept may lose its last lines."""
    lines = [(number, line) for number, block in enumerate(blocks) for line in block.split("\n")]
    kept = first_that_fit(lines, lambda pair: bytes_of(pair[1]), room - 1)
    cut = ["\n".join(line for _, line in own) for _, own in groupby(kept, lambda pair: pair[0])]
    if len(kept) < len(lines):
        cut.append(f"_For size, the rest of this part is left out; {ELSEWHERE}._")
    return cut


def capped(items: Sequence[T], render: Callable[[T], str], most: int = LIST_ITEMS) -> str:
    """A list of the first items, which ends with a count of the others."""
    shown, more = [render(item) for item in items[:most]], len(items) - most
    return bullets([*shown, f"_and {more:,} more; {ELSEWHERE}_"] if more > 0 else shown)


def left_out(number: int, noun: str, part: str = "") -> list[str]:
    return [f"_Left out for size: {part}{counted(number, noun)}; {ELSEWHERE}._"] if number else []
