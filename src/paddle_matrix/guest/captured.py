"""Keeps the output that pytest captures in files which outlive a crash of its process."""

import io
import os
from contextlib import suppress
from itertools import count
from typing import Any, Iterator

_FOLDER = ".captured"
_MAX_BYTES = 512 << 10  # of each stream


def capture_into_files(scratch: str) -> None:
    """Give names to the files into which pytest redirects standard output and standard error."""
    from _pytest import capture

    unnamed, numbers = getattr(capture, "TemporaryFile", None), count()
    folder, open_file = os.path.join(scratch, _FOLDER), io.FileIO
    os.makedirs(folder, exist_ok=True)

    def named(*arguments: Any, **options: Any) -> Any:
        with suppress(OSError):
            return open_file(os.path.join(folder, f"{next(numbers):09}"), "x+")
        return unnamed and unnamed(*arguments, **options)

    vars(capture)["TemporaryFile"] = named


def take_captured(scratch: str) -> Iterator[bytes]:
    """Yield what a process that has ended left in those files, and remove them."""
    folder = os.path.join(scratch, _FOLDER)
    with suppress(OSError):
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.is_file(follow_symlinks=False):
                with open(entry.path, "rb") as stream:
                    stream.seek(max(0, entry.stat().st_size - _MAX_BYTES))
                    yield stream.read(_MAX_BYTES)
            os.unlink(entry.path)
