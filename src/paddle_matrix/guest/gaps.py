"""Notices a read of the addresses at which a library's GPU code would be, had it not been cut out.

The loader leaves an unreadable gap there, and a read would look like a crash of Paddle's. So each
gap is covered with a sparse file. A container's scratch folder is a tmpfs, which gives a file a
page of memory as soon as that page is read. So the file shows the read, even if the process
then dies. A write still crashes, as it would in the whole library.
"""

import ctypes
import mmap
import os
import re
from contextlib import suppress
from functools import partial
from typing import List, Tuple

from .patching import around_import

_ALIGNMENT = 2 << 20  # a gap up to this long only aligns the segments of a library
_COVER = ".gaps"
_MAP_FIXED, _SEEK_DATA = 0x10, 3  # which not every build of Python names
# A line of /proc/self/maps for an unreadable part of one of Paddle's files.
_UNREADABLE = re.compile(rb"\n(\w+)-(\w+) ---p [^\n]*/site-packages/paddle/")

_map = ctypes.CDLL(None).mmap
_map.argtypes = (ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long)


def watch(scratch: str) -> None:
    """Cover the gaps in this process as soon as Paddle has been imported."""
    for name in ("paddle", "paddle.fluid"):
        around_import(name, lambda: None, partial(_cover, os.path.join(scratch, _COVER)))


def was_read(scratch: str) -> bool:
    """Whether a gap has been read since the scratch folder was emptied.

    Its first page does not count. From 2.5 on, Paddle's handler of a crash looks at the start of
    everything that is mapped, in search of libraries.
    """
    path = os.path.join(scratch, _COVER)
    if os.path.isfile(path):  # a script may have put anything in its place
        with suppress(OSError), open(path, "rb") as cover:  # the seek fails if it finds no data
            return bool(os.lseek(cover.fileno(), mmap.PAGESIZE, _SEEK_DATA))
    return False


def _cover(path: str) -> None:
    gaps = _find_gaps()
    if gaps:
        with suppress(OSError), open(path, "a+b") as cover:
            cover.truncate(max(os.path.getsize(path), *(length for _, length in gaps)))
            for start, length in gaps:
                _map(start, length, mmap.PROT_READ, mmap.MAP_SHARED | _MAP_FIXED, cover.fileno(), 0)


def _find_gaps() -> List[Tuple[int, int]]:
    """Give the address and the length of each gap that is not covered yet."""
    with open("/proc/self/maps", "rb") as stream:
        ends = [(int(a, 16), int(b, 16)) for a, b in _UNREADABLE.findall(stream.read())]
    return [(start, end - start) for start, end in ends if end - start > _ALIGNMENT]
