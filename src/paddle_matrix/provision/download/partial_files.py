"""Unfinished downloads, which stay in the cache so that a later run can continue them."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from paddle_matrix.catalog.locks import File
from paddle_matrix.provision.download.sources import Source
from paddle_matrix.storage import Cache, digest, write_file

_PART, _VALIDATOR = ".part", ".validator"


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
