"""Removes from a log what terminals, Markdown and input methods add, and what varies by run."""

import html
import re

from paddle_matrix.text import printable

_MAX_LINE = 20_000
# What quoting and tools put before each line of a log.
_DECORATION = re.compile(
    r"""
    ^(?: [ \t]{0,16}
         (?: >(?!>>[ ])               # a Markdown quote, but not the prompt `>>> `
           | \#{1,3}(?![0-9#]) | //   # a comment sign, but not the stack frame `#0`
           | E(?=[ ][ ][ ]|$)         # pytest's label
           | \[rank[0-9]{1,4}\]:      # a launcher's label: `[rank0]:`
         )
    ){1,6} [ ]?
    """,
    re.VERBOSE,
)
# An HTML entity, such as `&gt;`.
HTML_ENTITY = re.compile(r"&(?:gt|lt|quot|amp|nbsp|#39);")
# Tables for `str.translate`, from full-width forms, odd spaces and curly quotes to ASCII.
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
PLAIN_PUNCTUATION = _FULL_WIDTH | {0xA0: 32, 0x3000: 32, 0x200B: None, 0xFEFF: None}
PLAIN_PUNCTUATION |= {0x201C: 34, 0x201D: 34, 0x2018: 39, 0x2019: 39}
# A colour code whose escape character was lost or spelled out: `[31m` or `^[[1;31m`.
_LOST_ESCAPE = re.compile(r"(?:\^\[|\\x1b|\\033|\\u001b|\ufffd)?\[[0-9]{1,2}(?:;[0-9]{1,3}){0,5}m")
_VOLATILE = re.compile(
    r"""
    \b0x[0-9a-f]{6,16}\b                # an address
    | (?<=/)tmp[a-z0-9_]{8}(?![a-z0-9])  # a name from `tempfile`
    | (?<![\w.])-?[0-9]{9,20}\b         # an integer read from memory that was never written
    | (?<![\w.])-?[0-9.]{1,20}e[-+](?:[2-9][0-9]|[1-3][0-9]{2})\b  # or such a float
    """,
    re.VERBOSE,
)


def plain_lines(text: str) -> list[str]:
    """Split a log into lines, in the plain form that the other readers expect.

    Colours, quoting, comment signs and indentation are removed, and full-width punctuation becomes
    ASCII.
    """
    text = HTML_ENTITY.sub(lambda match: html.unescape(match[0]), printable(text))
    cleaned = _LOST_ESCAPE.sub("", text).translate(PLAIN_PUNCTUATION)
    return [_undecorated(line[:_MAX_LINE]) for line in cleaned.split("\n")]


def _undecorated(line: str) -> str:
    """Strip a line of its prefixes, and of the backticks or asterisks around it."""
    line = _DECORATION.sub("", line).strip()
    if line.count("`") == 1:  # one end of a quotation that runs over several lines
        return line.strip("` ") or line
    inner = line.strip("`*")
    return inner if inner and line[0] == line[-1] and inner.count("`") % 2 == 0 else line


def mask_volatile(text: str) -> str:
    """Replace addresses, garbage numbers and temporary names by `…`, so that failures compare."""
    return _VOLATILE.sub("…", text)
