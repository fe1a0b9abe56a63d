"""Notices that a program prints an error of Paddle's which it has caught, as with `print(e)`."""

import os
import sys
import traceback
from contextlib import suppress
from typing import Any, Callable

from .os_text import from_os


def watch_caught_errors(work: str, send: Callable[..., None]) -> None:
    """Send `caught` for each. Call it once the standard streams have their own `write`."""

    def watch(raw: Any) -> None:
        real, handled = raw.write, sys.exc_info  # a destructor may print once this module is empty

        def write(data: bytes) -> Any:
            if handled()[1] is not None:
                with suppress(Exception):
                    _report(bytes(data).decode(errors="replace"), work, send)
            return real(data)

        raw.write = write

    for stream in (sys.stdout, sys.stderr):
        watch(getattr(stream.buffer, "raw", stream.buffer))


def _report(text: str, work: str, send: Callable[..., None]) -> None:
    _, error, trace = sys.exc_info()
    if not isinstance(error, Exception) or isinstance(error, ImportError):
        return
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(trace)]
    message = str(error).strip()[:200]
    is_paddles = "paddle" in message or any("site-packages/paddle/" in file for file, _ in places)
    if message and message in text and is_paddles and places[0][0].startswith(work):
        file, line = [place for place in places if place[0].startswith(work)][-1]
        place = f"{from_os(os.path.relpath(file, work))}:{line}"
        send("caught", place=place, exception=type(error).__name__)
