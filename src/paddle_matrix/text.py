"""Decodes the files that people save, and formats text for messages."""

import difflib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from paddle_matrix.errors import InputError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030")
_TERMINAL_ESCAPE = re.compile(
    r"""
    \x1b (?:
        \[ [0-?]{0,64} [ -/]{0,8} [@-~]                 # a colour or a cursor movement
      | \] [^\x07\x1b\n]{0,2000} (?: \x07 | \x1b\\ )    # a window title or a link, to its end
      | [@-Z\\^_c]                                      # a command of one character
    )
    """,
    re.VERBOSE,
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Control characters, those that reorder or break a line, and those that XML forbids.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def read_limited(path: Path, limit: int) -> bytes:
    """Read a file of at most `limit` bytes. Raises `InputError` if it is larger or unreadable."""
    try:
        with path.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {size(limit)}. Shorten it.")
    return data


def read_text(path: Path, limit: int) -> str:
    """Read a UTF-8, UTF-16 or GBK file of at most `limit` bytes, with plain newlines."""
    data = read_limited(path, limit)
    encoding = encoding_of(data)
    try:
        return decode(data, encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"{path} is not UTF-8, UTF-16 or GBK text: byte 0x{error.object[error.start]:02x} "
            f"on line {line} cannot be read. Remove that byte, or save the file as UTF-8."
        ) from error


def encoding_of(data: bytes) -> str:
    """Name the encoding of `data`. Bytes that fit none are called UTF-8, and may fail to decode."""
    import chardet  # slow to load, and `--help` must stay quick

    found = chardet.detect(
        data,
        include_encodings=_ENCODINGS,
        no_match_encoding=None,
        max_bytes=len(data) + 1,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def decode(data: bytes, encoding: str) -> str:
    """Turn bytes into text with plain newlines. Raises `UnicodeError` if one does not fit."""
    return _plain_newlines(data.decode(encoding))


def decode_leniently(data: bytes) -> str:
    """Turn a log into text, with U+FFFD for each byte that does not fit.

    A log may be cut inside a character or hold binary output, which must not cost the rest.
    """
    return _plain_newlines(data.decode(encoding_of(data), "replace")).removeprefix("\ufeff")


def _plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """Remove terminal escapes, and replace other control characters with U+FFFD."""
    return _UNPRINTABLE.sub("\ufffd", _plain_newlines(_TERMINAL_ESCAPE.sub("", text)))


def printable_name(name: str) -> str:
    """A file's name as printable text."""
    return printable(spelled_out(name))


def spelled_out(path: str) -> str:
    """A path with each byte that is not UTF-8 written as an escape, such as `\\xd6`."""
    return os.fsencode(path).decode(errors="backslashreplace")


def one_line(text: str, limit: int = 300) -> str:
    """Make `text` one printable line of at most `limit` characters, for use in a message."""
    line = " ".join(printable(text[: limit * 20]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def listed(items: Iterable[object], last: str = "and") -> str:
    """Join items as a sentence does: `a`, `a and b`, `a, b and c`."""
    words = [str(item) for item in items]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def first_few(items: Sequence[object]) -> str:
    """List five items at most, and say so if there are more."""
    return f"{listed(items[:5])} among others" if len(items) > 5 else listed(items)


def counted(number: int, noun: str) -> str:
    """Write a number with its noun: `1 file`, `2,000 files`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(amount: float) -> str:
    """Write a number of bytes in the largest unit that fits: `1.5 MiB`."""
    for unit, scale in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if amount >= scale:
            return f"{amount / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{amount:.0f} bytes"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Suggest the choice nearest to a mistyped word, or list them all if none is near."""
    known = list(choices)
    close = difflib.get_close_matches(word[:100].lower(), known, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from {listed(known)}."


def without_colours(text: str) -> str:
    """The text without the codes that colour it in a terminal."""
    return _COLOUR.sub("", text)
