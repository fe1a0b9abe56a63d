"""Downloads that may not be there tomorrow: a user's wheel, a nightly, or a vendor's file.

The cache may hold the only copy, so nothing frees one unless the user asks for everything.
"""

import re
from functools import cache
from pathlib import Path

from paddle_matrix.catalog.locks import SHIPPED_LOCKS, File, shipped_lock
from paddle_matrix.storage import Cache, write_file

_ORIGINS = ("user", "vendor")
_PADDLE_OR_CUDNN = re.compile(r"paddlepaddle.*\.whl|cudnn-.*\.(?:tgz|tar\.[gx]z)", re.IGNORECASE)


def mark_if_irreplaceable(file: File, download: Path, cache: Cache) -> None:
    if file.origin in _ORIGINS:
        write_file(mark_of(download, cache), file.origin)


def is_irreplaceable(download: Path, cache: Cache) -> bool:
    """Whether it is marked so, or is a Paddle or cuDNN that no registry is known to keep."""
    if mark_of(download, cache).exists():
        return True
    may_be = _PADDLE_OR_CUDNN.fullmatch(download.name)
    return bool(may_be) and download.parent.name not in _folders_of_releases()


def mark_of(download: Path, cache: Cache) -> Path:
    return cache.irreplaceable / f"{download.parent.name}-{download.name}"


@cache
def _folders_of_releases() -> frozenset[str]:
    """The folders in the cache of those wheels of Paddle's that a package registry has."""
    locks = (shipped_lock(path.stem) for path in SHIPPED_LOCKS.glob("paddle*.toml"))
    wheels = (wheel for lock in locks for wheel in (lock.wheel, *lock.other_pythons.values()))
    return frozenset(w.sha256[:16] for w in wheels if w and w.sha256 and w.origin not in _ORIGINS)
