"""Finds the comments in TOML text, so that they can be carried over when a list is rewritten."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"""
      "{3} (?:\\.|[^\\])*? "{3,5} | '{3} .*? '{3,5} | " (?:\\.|[^"\\])* " | ' [^']* '
    | \# [^\n]*
    | [{}\n]
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass
class Comments:
    """The comments that belong to one entry of a list, each with its `#`."""

    above: list[str] = field(default_factory=list)
    beside: list[str] = field(default_factory=list)


def comments_in(toml: str) -> list[str]:
    return [token.rstrip() for token in _TOKEN.findall(toml) if token.startswith("#")]


def comments_by_entry(array: str) -> dict[int, Comments]:
    """The comments in an array of inline tables, by the index of the table that they are about.

    Those after the last line of tables have the index that one more table would have.
    """
    found: dict[int, Comments] = defaultdict(Comments)
    depth, index, has_just_closed = 0, 0, False
    for token in _TOKEN.findall(array):
        if token.startswith("#") and has_just_closed:
            found[index - 1].beside.append(token.rstrip())
        elif token.startswith("#"):
            found[index].above.append(token.rstrip())
        depth += (token == "{") - (token == "}")
        has_just_closed = token == "}" and not depth
        index += has_just_closed
    return dict(found)
