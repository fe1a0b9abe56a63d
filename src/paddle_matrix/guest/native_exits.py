"""Notices C or Fortran code that ends the process in the middle of a script.

LAPACK does so on a bad argument, and with status 0, which would pass for success.
"""

import ctypes
import os
from functools import partial
from typing import Callable

_MARK = ".exited-natively"


def mark_native_exit(folder: str) -> Callable[[], object]:
    """Have C's `exit` leave a file in `folder`, until the function that this gives is called.

    `os._exit` and `os.execv` leave none.
    """
    libc = ctypes.CDLL(None)
    libc.strdup.restype = ctypes.c_void_p
    path = ctypes.c_void_p(libc.strdup(os.fsencode(os.path.join(folder, _MARK))))
    # A function of C's, since Python may be gone by then. It cannot be taken off the list again,
    # but it can be given the empty name.
    libc.__cxa_atexit(libc.creat, path, None)
    return partial(ctypes.memset, path, 0, 1)


def has_exited_natively(folder: str) -> bool:
    return os.path.lexists(os.path.join(folder, _MARK))
