"""Recognises the output of a redirected program where it turns up again, as in a log file."""

from collections import Counter
from typing import Dict, Hashable, List

from .printout import MAX_TEXT_BYTES

_SHARE = 0.9  # of a program's lines. Native code may have written into the midst of the others


class Copies:
    """What each program has written to each file or pipe."""

    def __init__(self) -> None:
        self._written: Dict[Hashable, bytearray] = {}
        self._room = MAX_TEXT_BYTES
        self._lines: List[Dict[bytes, int]] = []

    def __bool__(self) -> bool:
        return bool(self._written)

    def add(self, source: Hashable, data: bytes) -> None:
        self._written.setdefault(source, bytearray()).extend(data[: max(0, self._room)])
        self._room -= len(data)

    def removed_from(self, text: bytes) -> bytes:
        """The text without the output of each program that it holds as a whole."""
        self._lines = self._lines or [
            Counter(filter(None, bytes(each).split(b"\n"))) for each in self._written.values()
        ]
        lines = text.split(b"\n")
        left = Counter(lines)
        for own in self._lines:
            found = {line: min(count, left[line]) for line, count in own.items() if left[line]}
            if sum(found.values()) >= _SHARE * sum(own.values()):
                left.subtract(found)
        kept = []
        for line in reversed(lines):
            left[line] -= 1
            if left[line] >= 0:
                kept.append(line)
        return b"\n".join(reversed(kept))
