"""Reading text as people save it, and wording text for people to read."""

import codecs
import difflib
import re
from collections.abc import Iterable
from pathlib import Path

from paddle_matrix.errors import InputError

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_TERMINAL_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]{0,64}[ -/]{0,8}[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[@-Z\\^_c])"
)
# Control characters, those that reorder or break a line, and those that XML forbids.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def read_limited(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise InputError(f"{path} is larger than the limit of {size(limit)}. Shorten it.")
    return data


def decode(data: bytes, declared: str | None = None) -> str:
    """UTF-8, UTF-16 or GBK as text with plain newlines. Raises `UnicodeError` for other bytes."""
    return _plain_newlines(data.decode(encoding_of(data, declared)))


def encoding_of(data: bytes, declared: str | None = None) -> str:
    encoding = _wide_encoding(data) or declared or "utf-8"
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return "gb18030" if encoding in ("utf-8", "gbk", "gb2312") else encoding
    return encoding


def decode_leniently(data: bytes) -> str:
    """Like `decode`, for logs and reports, in which a stray byte must not cost the rest."""
    try:
        return decode(data)
    except UnicodeError:
        return _plain_newlines(data.decode(_wide_encoding(data) or "utf-8", "replace"))


def read_text(path: Path, limit: int) -> str:
    try:
        return decode(read_limited(path, limit))
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8, UTF-16 or GBK text. Save it as UTF-8.") from None


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[:2000:2], data[1:2000:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 3 and low.count(0) < len(low) / 20:
            return encoding
    return None


def _plain_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """`text` without terminal escapes, and with other control characters made visible."""
    return _UNPRINTABLE.sub("\ufffd", _plain_newlines(_TERMINAL_ESCAPE.sub("", text)))


def one_line(text: str, limit: int = 300) -> str:
    line = " ".join(printable(text[: limit * 20]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def listed(items: Iterable[object], last: str = "and") -> str:
    """`a`, `a and b`, `a, b and c`."""
    words = [str(item) for item in items]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(amount: float) -> str:
    for unit, scale in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if amount >= scale:
            return f"{amount / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{amount:.0f} bytes"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The remedy for a word that is none of `choices`."""
    known = list(choices)
    close = difflib.get_close_matches(word[:100].lower(), known, n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Choose from {listed(known)}."
