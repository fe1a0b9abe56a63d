"""Tells a script's standard output from its standard error, and notes which line printed what.

Two pipes would lose the order between the streams. So what Python writes to `sys.stdout` is sent
down the pipe of standard error, in labelled pieces. The pipe of standard output carries only what
native code and other programs write.
"""

import fcntl
import json
import os
import re
import select
import sys
import termios
import time
from types import FrameType
from typing import Any, Dict, Iterator, List, Optional, Tuple

MAX_BYTES = 512 << 10
MAX_BYTES_PER_ORIGIN = 64 << 10  # so that a long loop leaves room for what is printed after it
_MAX_ORIGINS = 2000
_MAX_CALLERS = 5
# With its label, a piece stays within PIPE_BUF. It is then written whole, and read whole.
_PIECE_BYTES = 3000
_LABEL = b"\0\x1eout %d %s\0"  # the size of the piece, and its origin
_LABEL_PATTERN = re.compile(b"\0\x1eout ([0-9]{1,4}) ([^\0]{0,1000})\0")
_NO_UNREAD_BYTES = bytes(4)
_PATIENCE_SECONDS = 0.5


def label_python_output(folder: str) -> None:
    """Make this process label what it writes to `sys.stdout`. The user's files are in `folder`."""
    stream = sys.stdout.buffer
    raw: Any = getattr(stream, "raw", stream)
    write_plainly, fstat, ioctl, write = raw.write, os.fstat, fcntl.ioctl, os.write
    pipes = (fstat(1).st_ino, fstat(2).st_ino)

    def write_labelled(data: bytes) -> Any:
        try:
            is_redirected = (fstat(1).st_ino, fstat(2).st_ino) != pipes
        except OSError:
            is_redirected = True
        if is_redirected:
            return write_plainly(data)
        if ioctl(1, termios.FIONREAD, _NO_UNREAD_BYTES) != _NO_UNREAD_BYTES:
            wait_until_read(1)  # so that what native code has printed stays ahead
        data, origin = bytes(memoryview(data)), _origin(sys._getframe(), folder)
        for start in range(0, len(data), _PIECE_BYTES):
            piece = data[start : start + _PIECE_BYTES]
            write(2, _LABEL % (len(piece), origin) + piece)
        return len(data)

    raw.write = write_labelled


def wait_until_read(descriptor: int) -> None:
    """Wait a moment for the supervisor to take all that has been written to a pipe."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if fcntl.ioctl(descriptor, termios.FIONREAD, _NO_UNREAD_BYTES) == _NO_UNREAD_BYTES:
            return
        select.select([], [], [], 0.0001)


def _origin(frame: Optional[FrameType], folder: str) -> bytes:
    """List the user's lines on the stack, innermost first: `model.py:7|script.py:20`."""
    lines: List[str] = []
    while frame and len(lines) <= _MAX_CALLERS:
        path = frame.f_code.co_filename
        if path.startswith(folder):
            lines.append(f"{path[len(folder) + 1 :]}:{frame.f_lineno}")
        frame = frame.f_back
    return "|".join(lines).encode("utf-8", "surrogateescape")[:1000]


def split_labelled(data: bytes) -> Iterator[Tuple[Optional[bytes], bytes]]:
    """Cut what was read from standard error into pieces, each with its origin or else None."""
    position = 0
    while position < len(data):
        label = _LABEL_PATTERN.search(data, position)
        yield None, data[position : label.start() if label else None]
        if not label:
            return
        position = label.end() + int(label[1])
        yield label[2], data[label.end() : position]


class Printed:
    """Keeps standard output, in pieces that each have one origin, as far as the limits allow."""

    def __init__(self) -> None:
        self._pieces: List[Tuple[bytes, bytearray]] = []
        self._written: Dict[bytes, int] = {}
        self._kept: Dict[bytes, int] = {}
        self._room = MAX_BYTES

    def add(self, origin: bytes, data: bytes) -> None:
        if origin not in self._written and len(self._written) >= _MAX_ORIGINS:
            origin = b""
        self._written[origin] = self._written.get(origin, 0) + len(data)
        kept = self._kept.setdefault(origin, 0)
        was_whole = self._written[origin] - len(data) == kept
        data = data[: min(self._room, MAX_BYTES_PER_ORIGIN - kept)]
        self._kept[origin] += len(data)
        self._room -= len(data)
        if was_whole and 0 < self._kept[origin] < self._written[origin]:
            data += b"\n"  # or the next statement's output would continue the line that was cut
        if self._pieces and self._pieces[-1][0] == origin:
            self._pieces[-1][1].extend(data)
        elif data:
            self._pieces.append((origin, bytearray(data)))

    def content(self) -> bytes:
        """Give JSON with each origin and whether it was cut, and each piece with its origin."""
        numbers = {origin: number for number, origin in enumerate(self._written)}
        origins = [
            (o.decode(errors="replace"), n > self._kept[o]) for o, n in self._written.items()
        ]
        pieces = [(numbers[origin], data.decode(errors="replace")) for origin, data in self._pieces]
        return json.dumps({"origins": origins, "pieces": pieces}).encode()
