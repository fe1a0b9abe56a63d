"""Markdown in which a script's text stays text: no tags, links, mentions or broken tables."""

import re
from collections.abc import Iterable, Sequence

from tabulate import tabulate

from paddle_matrix.text import one_line, printable

_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[-+#=>]|(?<=^\d)[.)](?= )")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# GitHub makes mentions, issue links and links of these after it has read the escapes.
_ACTIVE = re.compile(r"(@(?=\w)|#(?=\d)|:(?=//)|\bwww(?=\.)|\bGH(?=-\d))", re.IGNORECASE)
_PLAIN_URL = re.compile(r"https://[\w./#?=&%+~-]{1,300}", re.ASCII)
_PADDED_ROWS = 40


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
