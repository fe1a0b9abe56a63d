"""A last line with a checksum, by which a text shows that it is as paddle-matrix wrote it."""

import hashlib
import re

_COMMENTS = {".toml": "# {}"} | dict.fromkeys([".md", ".html", ".xml"], "<!-- {} -->")
_SEAL = re.compile(rb"^(?:#|<!--) paddle-matrix checksum ([0-9a-f]{16})(?: -->)?\r?$\n?", re.M)

SUFFIXES = frozenset(_COMMENTS)  # of the files that can have a seal


def sealed(text: str, suffix: str) -> bytes:
    """The content of a file with this suffix: `text`, and a comment with its checksum."""
    body = text.removesuffix("\n").encode(errors="replace") + b"\n"
    comment = _COMMENTS[suffix].format(f"paddle-matrix checksum {_checksum(body)}")
    return body + f"{comment}\n".encode()


def is_intact(content: bytes) -> bool | None:
    """Whether the content fits its seal. None if it has none."""
    body, checksum = _split(content)
    return None if checksum is None else checksum == _checksum(body)


def without_seal(content: bytes) -> bytes:
    return _split(content)[0]


def _split(content: bytes) -> tuple[bytes, str | None]:
    """An earlier seal is part of the text, such as of a log that a report quotes."""
    if not (seals := list(_SEAL.finditer(content))):
        return content, None
    last = seals[-1]
    return content[: last.start()] + content[last.end() :], last[1].decode()


def _checksum(body: bytes) -> str:
    """git may change the line endings of a file that it checks out, and that is no edit."""
    return hashlib.sha256(body.replace(b"\r\n", b"\n")).hexdigest()[:16]
