"""Indents code that has lost some or all of its indentation.

Where a body starts is known from its colon. Where it ends is inferred from the keywords, from the
names that later statements read, and from any indentation that is left.
"""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from paddle_matrix.inputs.bugs.reading.extraction.logical_lines import (
    bracket_balance,
    mask_strings,
    read_statement,
)
from paddle_matrix.inputs.bugs.reading.extraction.names import Usage, usage_in
from paddle_matrix.inputs.bugs.reading.extraction.regions import NumberedLine, indentation

_MAX_DEPTH = 12
_JUMPS = ("return", "raise", "break", "continue")
_DEFINITIONS = ("def", "class", "@")
# For each clause, the headers that it can continue.
_CLAUSES = {
    "elif": ("if", "elif"),
    "else": ("if", "elif", "except"),
    "except": ("try", "except"),
    "finally": ("try", "except", "else"),
}
# The start of a string over several lines, in which spaces count.
_MAY_SPAN_LINES = re.compile(r"'{3}|\"{3}|\\\n")
_METHOD = re.compile(r"def \w+ ?\(\s*(?:self|cls)\b|@(?:staticmethod|classmethod|property)")


@dataclass
class _Statement:
    number: int  # of its first line
    text: str
    margin: int | None  # its indentation as pasted. None if it was cut out of another line
    follows_gap: bool
    opens_body: bool = False
    usage: Usage = field(default_factory=Usage)

    @cached_property
    def keyword(self) -> str:
        return re.split(r"(?<=^@)|\W", self.text, maxsplit=1)[0] or self.text[:1]


@dataclass
class _Body:
    header: _Statement
    last_needed: int  # the index of the last statement that surely belongs to it
    margin: int | None = None  # as pasted
    names: set[str] = field(default_factory=set)  # that it binds


def indented(
    lines: Sequence[NumberedLine], cut_out: Container[int], long_bodies: bool
) -> Iterator[NumberedLine]:
    """Yield the lines of each statement of a block, newly indented.

    `cut_out` has the numbers of the lines whose indentation says nothing. A body whose end nothing
    shows ends as early as it can, or with `long_bodies` as late.
    """
    statements = list(_statements(lines, cut_out))
    bodies: list[_Body] = []
    for index, statement in enumerate(statements):
        if index and not statements[index - 1].opens_body:
            _close_bodies(bodies, statements, index, long_bodies)
        if bodies and bodies[-1].margin is None:
            bodies[-1].margin = statement.margin
        for body in bodies:
            body.names |= statement.usage.binds
        first, *others = statement.text.split("\n")
        margin = "    " * len(bodies)
        yield statement.number, margin + first
        if not _MAY_SPAN_LINES.search(statement.text):
            yield from enumerate(
                (f"{margin}    {each.strip()}" for each in others), statement.number + 1
            )
        if len(bodies) > _MAX_DEPTH:  # which is no guess worth having
            return
        if statement.opens_body:
            bodies.append(_Body(statement, _last_needed(statements, index)))


def _statements(lines: Sequence[NumberedLine], cut_out: Container[int]) -> Iterator[_Statement]:
    current, depth, quote, follows_gap = None, 0, "", False
    for number, line in lines:
        code, quote = mask_strings(line, quote)
        if current:
            current.text += f"\n{line}"
        elif code.strip():
            margin = None if number in cut_out else len(indentation(line))
            current, follows_gap = _Statement(number, line.strip(), margin, follows_gap), False
        else:
            follows_gap |= not line.strip()
        depth += bracket_balance(code)
        if current and depth <= 0 and not quote and not code.rstrip().endswith("\\"):
            current.opens_body = code.rstrip().endswith(":")
            if parsed := read_statement(current.text):
                current.usage = usage_in(parsed.tree)
            yield current
            current, depth = None, 0


def _last_needed(statements: Sequence[_Statement], start: int) -> int:
    """The last statement that has to be in the body of the header at `start`."""
    header, last = statements[start], start + 1
    own = header.usage.binds - header.usage.definitions  # its parameters, or its loop's variables
    for index, later in enumerate(statements[last:], last):
        calls_it = header.usage.definitions & later.usage.reads
        if later.keyword in _DEFINITIONS or calls_it:
            break
        if header.keyword in _CLAUSES.get(later.keyword, ()):
            return index - 1
        if later.keyword == header.keyword != "for" and index > start + 1:
            break  # a later clause is that one's
        is_of_header = {"def": ("return", "yield"), "for": _JUMPS[2:], "while": _JUMPS[2:]}
        if later.keyword in is_of_header.get(header.keyword, ()):
            last = index
        own -= later.usage.binds if later.keyword == "for" else set()
        if header.keyword != "with" and own & later.usage.reads:
            last = index
    return last


def _close_bodies(
    bodies: list[_Body], statements: Sequence[_Statement], index: int, long_bodies: bool
) -> None:
    """Take off the bodies that end before the statement at `index`."""
    statement, previous = statements[index], statements[index - 1]
    keywords = [body.header.keyword for body in bodies]
    if continued := [n for n, k in enumerate(keywords) if k in _CLAUSES.get(statement.keyword, ())]:
        del bodies[continued[-1] :]
        return
    if previous.keyword in _JUMPS:
        del bodies[-1:], keywords[-1:]
    if previous.keyword == "@":
        return
    defined = next((each for each in statements[index:] if each.keyword != "@"), statement)
    if "class" in keywords and any(_METHOD.match(each.text) for each in (statement, defined)):
        del bodies[len(keywords) - keywords[::-1].index("class") :]
    elif defined.keyword == "def" and long_bodies and keywords[-1:] == ["def"]:
        pass  # a function within a function that has not returned yet
    elif defined.keyword in _DEFINITIONS or "__name__" in statement.usage.reads:
        bodies.clear()
    else:
        called = [n for n, b in enumerate(bodies) if _is_first_use(b, statement, index)]
        del bodies[min(called, default=len(bodies)) :]
        while bodies and not _goes_on(bodies[-1], statement, index, long_bodies):
            bodies.pop()


def _is_first_use(body: _Body, statement: _Statement, index: int) -> bool:
    """Whether the statement calls the function or class that the body defines, from outside."""
    is_named = body.header.usage.definitions & statement.usage.reads
    return bool(is_named) and "self" not in statement.usage.reads and index > body.last_needed


def _goes_on(body: _Body, statement: _Statement, index: int, long_bodies: bool) -> bool:
    header = body.header
    if statement.margin is not None and body.margin is not None:
        if statement.margin < body.margin:
            return False
        if header.margin is not None and body.margin > header.margin:  # it is as it was written
            return True
    if header.keyword == "class":
        return False
    if index <= body.last_needed or header.keyword == "with" or "__name__" in header.usage.reads:
        return True
    if header.keyword == "def":
        return long_bodies or bool(body.names & statement.usage.reads)
    return long_bodies and not statement.follows_gap
