"""Two kinds of download that the cache takes care to keep.

An unfinished one stays so that a later run can continue it. An irreplaceable one (a user's wheel, a
nightly, or a vendor's file) may not be there tomorrow, so nothing frees it unless the user asks for
everything.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from paddle_matrix.catalog.locks import SHIPPED_LOCKS, File, read_lock
from paddle_matrix.errors import InputError
from paddle_matrix.provision.download.sources import Source
from paddle_matrix.storage import Cache, digest, write_file

_PART, _VALIDATOR = ".part", ".validator"
_ORIGINS = ("user", "vendor")
_PADDLE_OR_CUDNN = re.compile(r"paddlepaddle.*\.whl|cudnn-.*\.(?:tgz|tar\.[gx]z)", re.IGNORECASE)


def key_of_download(path: Path) -> str:
    """The name under which a download is leased, whether or not it is finished."""
    return str(path).removesuffix(_PART).removesuffix(_VALIDATOR)


@dataclass(frozen=True)
class PartialFile:
    """The start of a file, and the server's mark for the version that it is the start of."""

    path: Path

    @classmethod
    def of(cls, file: File, source: Source, cache: Cache) -> Self:
        """All sources share one if a hash will judge the whole. Otherwise each has its own."""
        owner = file.sha256 or digest(source.public_address, file.name)
        return cls(cache.downloads / owner[:16] / f"{file.name}{_PART}")

    @property
    def size(self) -> int:
        return self.path.stat().st_size if self.path.exists() else 0

    @property
    def validator(self) -> str:
        path = self._validator_path
        return path.read_text("latin-1") if path.exists() else ""

    def remember(self, validator: str) -> None:
        write_file(self._validator_path, validator.encode("latin-1"))

    def move_to(self, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        self.path.replace(target)
        self.discard()

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
        self._validator_path.unlink(missing_ok=True)
        with suppress(OSError):
            self.path.parent.rmdir()

    @property
    def _validator_path(self) -> Path:
        return self.path.with_suffix(_VALIDATOR)


def mark_if_irreplaceable(file: File, download: Path, cache: Cache) -> None:
    if file.origin in _ORIGINS:
        write_file(mark_of(download, cache), file.origin)


def is_irreplaceable(download: Path, cache: Cache) -> bool:
    """Whether it is marked so, or is a Paddle or cuDNN that no registry is known to keep."""
    if mark_of(download, cache).exists():
        return True
    may_be = _PADDLE_OR_CUDNN.fullmatch(download.name)
    if not may_be or download.parent.name in _folders_of_releases():
        return False
    first_used = cache.first_seen.glob("paddlepaddle*.toml")
    return download.parent.name not in _folders_on_registry(first_used)


def mark_of(download: Path, cache: Cache) -> Path:
    return cache.irreplaceable / f"{download.parent.name}-{download.name}"


@cache
def _folders_of_releases() -> frozenset[str]:
    return _folders_on_registry(SHIPPED_LOCKS.glob("paddle*.toml"))


def _folders_on_registry(paths: Iterable[Path]) -> frozenset[str]:
    """The folders in the cache of those wheels in these locks that a package registry has."""
    locks = []
    for path in paths:
        with suppress(InputError):  # then its wheel is kept
            locks.append(read_lock(path))
    wheels = (wheel for lock in locks for wheel in (lock.wheel, *lock.other_pythons.values()))
    return frozenset(w.sha256[:16] for w in wheels if w and w.sha256 and w.origin not in _ORIGINS)
