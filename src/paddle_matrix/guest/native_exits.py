"""Notices C or Fortran code that ends the process in the middle of a script.

LAPACK does so on a bad argument, and with status 0, which would pass for success.
"""

import ctypes
import os
from functools import partial
from typing import Callable

_MARK = ".exited-natively"
# Made once, since new objects in a script's process move the moments of its garbage collections.
_LIBC = ctypes.CDLL(None)
_LIBC.strdup.restype = ctypes.c_void_p
_AT_EXIT, _CREATE = _LIBC.__cxa_atexit, _LIBC.creat


def mark_native_exit(folder: str) -> Callable[[], object]:
    """Have C's `exit` leave a file in `folder`, until the function that this gives is called.

    `os._exit` and `os.execv` leave none.
    """
    path = ctypes.c_void_p(_LIBC.strdup(os.fsencode(os.path.join(folder, _MARK))))
    # A function of C's, since Python may be gone by then. It cannot be taken off the list again,
    # but it can be given the empty name.
    _AT_EXIT(_CREATE, path, None)
    return partial(ctypes.memset, path, 0, 1)


def has_exited_natively(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, _MARK))
