"""Writes expectations into a script's header, and leaves the rest of the file as it is."""

import ast
import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit

from paddle_matrix.config.axes import ColumnFilter
from paddle_matrix.config.fields import normal_key
from paddle_matrix.config.header import CLOSING, OPENING, TOOL, Header, find_block
from paddle_matrix.errors import InputError
from paddle_matrix.scripts.notebook_cells import NOTEBOOK
from paddle_matrix.scripts.script import Script
from paddle_matrix.scripts.source import (
    MAX_SCRIPT_BYTES,
    decode_source,
    parse_or_empty,
    python_encoding,
)
from paddle_matrix.text import encoding_of, read_limited

Expectations = Sequence[ColumnFilter]

_CODING = re.compile(r"[ \t]*#.*coding[:=]")  # the encoding line of PEP 263
_COMMENT_OR_BLANK = re.compile(r"[ \t\f]*(#|$)")
# A line with its ending. `splitlines` also splits at form feeds, and Python does not.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+")
# The parts of TOML text that tell where its comments are: strings, comments, braces and newlines.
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


def write_expectations(script: Script, expectations: Expectations, key: str = "expect") -> None:
    """Set `key` in a script's header, adding a header if it has none.

    All else about the file stays. Raises `InputError`, and changes nothing, if that cannot be.
    """
    path = script.path
    if path.suffix.lower() == NOTEBOOK:
        raise InputError(
            f"{path} is a notebook, which is never written to. Put a header with `{key}` into one "
            "of its cells yourself."
        )
    data = read_limited(path, MAX_SCRIPT_BYTES)
    source, text = decode_source(data, path)
    if source != script.source:
        raise InputError(f"{path} changed during the run, so it is left as it is. Run again.")
    encoding = python_encoding(data) or encoding_of(data)
    edited = _edited(data.decode(encoding), expectations, key, script, encoding).encode(encoding)
    _, new_text = decode_source(edited, path)
    if ast.dump(parse_or_empty(new_text)) != ast.dump(parse_or_empty(text)):
        raise InputError(
            f"Writing the header of {path} would change its code. Put the header at the top of "
            "the file and not inside a string, and save the file as UTF-8."
        )
    try:
        _overwrite(path, edited)
    except OSError as error:
        raise InputError(f"Cannot write the header of {path}: {error.strerror}.") from error


def header_text(
    standard: Header,
    settings: Mapping[str, object],
    expectations: Expectations,
    reported: Expectations,
) -> str:
    """A new header, with the `dependencies` and `requires-python` of `standard`."""
    own = tomlkit.table()
    own.update({k: _inline(v) if isinstance(v, dict) else v for k, v in settings.items() if v})
    if reported:
        own["reported"] = _rules(reported)
    keys = {"requires-python": standard.requires_python, "dependencies": standard.dependencies}
    toml = tomlkit.dumps({key: v for key, v in keys.items() if v} | {"tool": {TOOL: own}})
    return "\n".join(_as_block(_with_expectations(toml.strip(), expectations)))


def _as_block(toml: str) -> list[str]:
    return [OPENING, *(f"# {line}".rstrip() for line in toml.strip().split("\n")), CLOSING]


def _edited(text: str, expectations: Expectations, key: str, script: Script, encoding: str) -> str:
    newline = next((ending for ending in ("\r\n", "\n", "\r") if ending in text), "\n")
    lines = _LINE.findall(text)
    bare = [line.rstrip("\r\n") for line in lines]
    if block := find_block(bare, script.path):
        start, end, toml = block.start, block.end + 1, block.toml
    else:
        start = end = _lines_that_stay_on_top(bare)
        toml = ""
    settings = _escaped(
        _with_expectations(toml, expectations, getattr(script.header, key), key), encoding
    )
    gap = [""] if not end and text.startswith("#") else []
    above = "".join(lines[:start])
    if above and not above.endswith(("\r", "\n")):
        above += newline
    return above + newline.join([*_as_block(settings), *gap, "".join(lines[end:])])


def _lines_that_stay_on_top(lines: Sequence[str]) -> int:
    """How many lines a header has to follow: a shebang, and a coding line as PEP 263 places it."""
    first, second = (*lines, "", "")[:2]
    if _CODING.match(second) and _COMMENT_OR_BLANK.match(first):
        return 2
    return int(first.startswith("#!") or bool(_CODING.match(first)))


def _escaped(toml: str, encoding: str) -> str:
    """`toml` with an escape for each character that the encoding lacks.

    Only a new string can hold one, since all else was read in that encoding.
    """
    return "".join(
        char if char.encode(encoding, "ignore") else f"\\U{ord(char):08x}" for char in toml
    )


def _overwrite(path: Path, data: bytes) -> None:
    """Write into the file itself, so that it keeps its owner, its permissions and its links."""
    with path.open("r+b", buffering=0) as stream:
        length = stream.seek(0, os.SEEK_END)
        try:  # grow the file first, so that a full disk leaves the script whole
            while stream.tell() < len(data):
                stream.write(b"\n" * (len(data) - stream.tell()))
        except OSError:
            stream.truncate(length)
            raise
        os.pwrite(stream.fileno(), data, 0)
        stream.truncate(len(data))


def _with_expectations(
    toml: str, expectations: Expectations, old: Expectations = (), wanted: str = "expect"
) -> str:
    """Replace the rules `old` in a header's TOML, keeping its other keys and all its comments."""
    document = tomlkit.parse(toml + "\n")
    tools = document.setdefault("tool", tomlkit.table(is_super_table=True))
    name = next((name for name in tools if normal_key(name) == normal_key(TOOL)), TOOL)
    settings = tools.setdefault(name, tomlkit.table())
    key = next((key for key in settings if normal_key(key) == wanted), wanted)
    comments: dict[int, Comments] = {}
    if isinstance(settings.get(key), tomlkit.items.Array):
        for index, own in _comments_by_entry(settings[key].as_string()).items():
            place = _successor(old[index], expectations) if index < len(old) else len(expectations)
            comments.setdefault(place, Comments()).above += own.above
            comments[place].beside += own.beside
    elif key in settings:  # as `[[tool.paddle-matrix.expect]]`
        del settings[key]
    settings[key] = _commented_rules(expectations, comments)
    if lost := Counter(_comments_in(toml)) - Counter(_comments_in(tomlkit.dumps(document))):
        comments.setdefault(0, Comments()).above[:0] = lost.elements()
        settings[key] = _commented_rules(expectations, comments)
    return tomlkit.dumps(document)


def _successor(rule: ColumnFilter, new: Expectations) -> int:
    """The index of the new rule that is the same, or else is about the same releases, or 0."""

    def likeness(index: int) -> tuple[bool, bool, bool]:
        ours, theirs = (set((each.paddle or "").split(",")) for each in (rule, new[index]))
        return rule == new[index], rule.patterns == new[index].patterns, bool(ours & theirs)

    return max(range(len(new)), key=likeness, default=0)


def _commented_rules(
    expectations: Expectations, comments: Mapping[int, Comments]
) -> tomlkit.items.Array:
    if not comments:
        return _rules(expectations)
    lines = []
    for index, rule in enumerate(_rules(expectations)):
        own = comments.get(index, Comments())
        lines += [
            *own.above,
            *own.beside[:-1],
            "  ".join([f"{rule.as_string()},", *own.beside[-1:]]),
        ]
    last = comments.get(len(expectations), Comments())
    lines += [*last.above, *last.beside]
    return tomlkit.array("\n    ".join(["[", *lines]) + "\n]")


def _rules(expectations: Expectations) -> tomlkit.items.Array:
    rules = tomlkit.array().multiline(True)
    for expectation in expectations:
        rules.append(_inline(expectation.model_dump(mode="json", exclude_none=True)))
    return rules


def _inline(values: dict[str, object]) -> tomlkit.items.InlineTable:
    table = tomlkit.inline_table()
    given = {key: value for key, value in values.items() if value is not None}
    table.update({k: _inline(v) if isinstance(v, dict) else v for k, v in given.items()})
    return table


def _comments_in(toml: str) -> list[str]:
    return [token.rstrip() for token in _TOKEN.findall(toml) if token.startswith("#")]


def _comments_by_entry(array: str) -> dict[int, Comments]:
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
