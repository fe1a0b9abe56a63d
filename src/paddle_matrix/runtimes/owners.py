"""Marks on containers and folders that tell whether the run that made them is still alive."""

import os
import socket
from contextlib import suppress
from functools import cache

from paddle_matrix.storage import digest


@cache
def _machine() -> str:
    """A name for this host and namespace, the only place where its process numbers hold."""
    namespace = ""
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return digest(socket.gethostname(), namespace)[:10]


def owner_mark() -> str:
    """Identify this process as `MACHINE.PID`, for a container's label or a folder's name."""
    return f"{_machine()}.{os.getpid()}"


def owner_is_dead(mark: str) -> bool:
    """Whether the run behind a mark has ended. False where that cannot be known."""
    machine, _, pid = mark.partition(".")
    if machine != _machine() or not pid.isdecimal():
        return False
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except (PermissionError, OverflowError):
        pass
    return False
