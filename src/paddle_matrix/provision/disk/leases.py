"""Tells every run on this machine which layers and downloads are in use, so that none frees them.

A lease is a shared lock on one byte of one file, which a hash of its name chooses. That takes a
single descriptor for thousands of names, and the system ends the leases of a process that dies.
"""

import fcntl
import gc
import logging
import os
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from paddle_matrix.storage import digest

logger = logging.getLogger(__name__)

# Not in the cache or TMPDIR, which differ between the users and runners of one engine.
_FILE = Path("/tmp/paddle-matrix-leases/in-use")
# The locks of a process do not exclude each other, so its own leases are looked up here.
_leases: weakref.WeakSet["Lease"] = weakref.WeakSet()
_guard = threading.RLock()


class Lease:
    """Marks names as in use, until it is released or no longer referred to."""

    def __init__(self, names: Iterable[str]) -> None:
        """Take the lease. Waits if another run is removing one of the named items."""
        self.names = set(names)
        with _guard:
            _leases.add(self)
            for name in self.names:
                _lock(name, fcntl.LOCK_SH)
        self.release = weakref.finalize(self, _release, self.names)
        self.release.atexit = False


def end_abandoned() -> None:
    """Release the leases of finished runs in this process that a reference cycle keeps alive."""
    gc.collect()


def is_leased(name: str) -> bool:
    with reserved(name) as is_free:
        return not is_free


@contextmanager
def reserved(name: str) -> Iterator[bool]:
    """Yield True if no run has leased `name`. Then none can lease it until the block ends."""
    with _guard:
        is_free = not _is_leased_here(name) and _lock(name, fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            yield is_free
        finally:
            if is_free:
                _lock(name, fcntl.LOCK_UN)


def _release(names: set[str]) -> None:
    with _guard:
        while names:
            if not _is_leased_here(name := names.pop()):
                _lock(name, fcntl.LOCK_UN)


def _is_leased_here(name: str) -> bool:
    return any(name in lease.names for lease in _leases)


def _lock(name: str, operation: int) -> bool:
    """Lock or unlock the byte of a name. Where that cannot be done, nothing counts as free."""
    try:
        fcntl.lockf(_descriptor(), operation, 1, int(digest(name)[:15], 16))
    except OSError as error:
        logger.debug("No lock on %s: %s", name, error.strerror)
        return False
    return True


@cache
def _descriptor() -> int:
    """Open the file. It stays open, since closing it would end every lease of this process."""
    with suppress(FileExistsError):
        _FILE.parent.mkdir()
        # No sticky bit: with it, Linux may refuse to open another user's file for writing.
        _FILE.parent.chmod(0o777)
    with suppress(FileExistsError):
        created = os.open(_FILE, os.O_RDWR | os.O_CREAT | os.O_EXCL)
        os.fchmod(created, 0o666)
        return created
    return os.open(_FILE, os.O_RDWR | os.O_NOFOLLOW)
