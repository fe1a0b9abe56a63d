"""Markdown in which a script's text stays text, and which fits into a number of bytes."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import TypeVar

from tabulate import tabulate

from paddle_matrix.text import counted, one_line, printable

_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=>]|(?<=^\d)[.)](?= )")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# GitHub makes mentions, issue links and links of these after it has read the escapes.
_ACTIVE = re.compile(r"(@(?=\w)|#(?=\d)|:(?=//)|\bwww(?=\.)|\bGH(?=-\d))", re.IGNORECASE)
_PLAIN_URL = re.compile(r"https://[\w./#?=&%+~-]{1,300}", re.ASCII)
_PADDED_ROWS = 40
T = TypeVar("T")

ELSEWHERE = "results.json and `--format html` hold everything"
LIST_ITEMS = 20


def prose(text: str, limit: int = 2000) -> str:
    """Escape text for use in one line. Spans in backticks stay code, where nothing has effect."""
    parts = re.split(r"`([^`|]{1,200})`", one_line(text, limit))
    return "".join(
        code(part) if number % 2 else _escaped(part) for number, part in enumerate(parts)
    )


def _escaped(text: str) -> str:
    escaped = _SPECIAL.sub(r"\\\g<0>", text.translate(_ENTITIES))
    return _ACTIVE.sub(r"\1&#8203;", escaped)


def code(text: str) -> str:
    line = one_line(text) or " "
    fence = "`" * (_longest_backticks(line) + 1)
    pad = " " if "`" in line else ""
    return f"{fence}{pad}{line}{pad}{fence}"


def code_block(lines: Iterable[str], language: str = "text") -> str:
    body = printable("\n".join(lines))
    fence = "`" * max(3, _longest_backticks(body) + 1)
    return f"{fence}{language}\n{body}\n{fence}"


def plain_text(markdown: str) -> str:
    """One line of Markdown without its emphasis and escapes. Code keeps its backticks."""
    from markdown_it import MarkdownIt  # slow to load, and seldom needed

    tokens = MarkdownIt().parseInline(markdown)[0].children or []
    parts = (f"`{t.content}`" if t.type == "code_inline" else t.content for t in tokens)
    return "".join(parts).replace("\u200b", "")


def link(source: str) -> str:
    return f"<{source}>" if _PLAIN_URL.fullmatch(source) else prose(source)


def table(headers: Sequence[str], rows: Sequence[Sequence[str]], padded: bool = True) -> str:
    """A table of cells that are Markdown already. A long one is not padded, to halve its size."""
    align = "left" if padded and len(rows) <= _PADDED_ROWS else None
    return tabulate(rows, headers, "github", disable_numparse=True, stralign=align)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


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
