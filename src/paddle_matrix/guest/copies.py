"""Recognises the output of a redirected program where it turns up again, as in a log file."""

from collections import Counter
from typing import Dict, Hashable, List, Tuple

from .printout import MAX_TEXT_BYTES

_SHARE = 0.9  # of a program's lines. Native code may have written into the midst of the others


class Copies:
    """What each program has written to each file or pipe."""

    def __init__(self) -> None:
        self._written: Dict[Hashable, bytearray] = {}
        self._compared: Dict[Hashable, bytearray] = {}  # which, unlike warnings, every release has
        self._room = MAX_TEXT_BYTES
        self._lines: List[Tuple[Dict[bytes, int], Dict[bytes, int]]] = []

    def __bool__(self) -> bool:
        return bool(self._written)

    def add(self, source: Hashable, data: bytes, is_compared: bool = True) -> None:
        kept = data[: max(0, self._room)]
        self._written.setdefault(source, bytearray()).extend(kept)
        self._compared.setdefault(source, bytearray()).extend(kept if is_compared else b"")
        self._room -= len(data)

    def removed_from(self, text: bytes) -> bytes:
        """The text without the output of each program that it holds as a whole."""
        self._lines = self._lines or [
            (_counted(written), _counted(self._compared[source]) or _counted(written))
            for source, written in self._written.items()
        ]
        lines = text.split(b"\n")
        left = Counter(lines)
        for own, telling in self._lines:
            found = sum(min(count, left[line]) for line, count in telling.items())
            if found >= _SHARE * sum(telling.values()):
                left.subtract({line: min(count, left[line]) for line, count in own.items()})
        kept = []
        for line in reversed(lines):
            left[line] -= 1
            if left[line] >= 0:
                kept.append(line)
        return b"\n".join(reversed(kept))


def _counted(text: bytearray) -> Dict[bytes, int]:
    return Counter(filter(None, bytes(text).split(b"\n")))
