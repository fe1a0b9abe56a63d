"""Makes damage that a forked script does to the C heap show, as far as that is cheap.

Importing Paddle leaves thousands of free gaps between objects that a quick exit never frees. A
write past the end of a tensor in such a gap would go unseen. With the gaps filled, all that a
script allocates lies together at the top of the heap, where it is checked and freed.
"""

import ctypes
from typing import Optional

_WORD = 8
_BLOCK, _GARBAGE = 1 << 16, 4 << 20
# One request for each of glibc's small bins, after a few that use up the large gaps.
_SIZES = (1 << 16, 1 << 12, *range(1016, 8, -16))


class _Mallinfo(ctypes.Structure):
    _fields_ = (("others", ctypes.c_int * 9), ("keepcost", ctypes.c_int))  # the free top's size


class Heap:
    """glibc's main heap, from the point that it has reached when this is made."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self._libc.malloc.restype = self._libc.sbrk.restype = ctypes.c_void_p
        self._libc.mallinfo.restype = _Mallinfo
        self._start = self._fill_gaps()
        self._leave_garbage()

    def is_sound(self) -> bool:
        """Whether the sizes of the chunks since then lead exactly to the end of the heap."""
        if self._start is None:
            return True
        count = (self._end() - self._start) // _WORD
        words = memoryview((ctypes.c_char * (count * _WORD)).from_address(self._start)).cast("B")
        sizes, position = words.cast("Q"), 0
        while position < count and sizes[position] >= 4 * _WORD:
            position += (sizes[position] & ~0xF) // _WORD
        return position == count + 1

    def _end(self) -> int:
        return int(self._libc.sbrk(ctypes.c_long(0)))

    def _fill_gaps(self) -> Optional[int]:
        """Allocate until no gap is left, and give the address of the last chunk's size."""
        self._libc.malloc_trim(0)  # which joins neighbouring gaps
        chunk = None
        for size in _SIZES:
            top = self._end() - self._libc.mallinfo().keepcost
            chunk = self._libc.malloc(size)
            while chunk and chunk < top:
                chunk = self._libc.malloc(size)
        return chunk - _WORD if chunk and chunk < self._end() else None

    def _leave_garbage(self) -> None:
        """Free one large stretch of used memory. Fresh zeros would hide an uninitialised read."""
        blocks = [ctypes.c_void_p(self._libc.malloc(_BLOCK)) for _ in range(_GARBAGE // _BLOCK)]
        for block in filter(None, blocks[:-1]):  # the last keeps the others from being given back
            ctypes.memset(block, 0x55, _BLOCK)
            self._libc.free(block)
