"""Cuts the GPU code, which a CPU never reads, out of the libraries of Paddle's GPU wheels."""

import base64
import csv
import hashlib
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from paddle_matrix.catalog.locks import Cut
from paddle_matrix.errors import Unavailable
from paddle_matrix.provision.layers import elf
from paddle_matrix.provision.layers.archives import Entry, read_archive
from paddle_matrix.provision.layers.layout import Layout, paddle_layout
from paddle_matrix.storage import CHUNK

_SECTION = ".nv_fatbin"
_MIN_CUT_BYTES = 16 << 20


@dataclass(frozen=True)
class WithoutGpuCode:
    """A `Layout` that cuts the locked ranges out of libraries, then places files as `whole`."""

    whole: Layout
    cuts: tuple[Cut, ...]
    version: int = 2  # of what it does. Like every field, it is part of the layer's key

    def place(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        return self.whole.place(map(self._changed, entries))

    def _changed(self, entry: Entry) -> Entry:
        if entry.path.endswith(".dist-info/RECORD"):
            record = _record_after(self.cuts, b"".join(entry.content()))
            return replace(entry, size=len(record), content=lambda: [record])
        for cut in self.cuts:
            if cut.path == entry.path:
                content = partial(_checked_content, entry, cut)
                return replace(entry, size=entry.size - cut.length, content=content)
        return entry


def _record_after(cuts: Iterable[Cut], record: bytes) -> bytes:
    """A wheel's list of its files, with the hash and size that each library has after its cut."""
    by_path = {cut.path: cut for cut in cuts}
    changed = io.StringIO()
    writer = csv.writer(changed, lineterminator="\n")
    for row in csv.reader(record.decode().splitlines()):
        if row and (cut := by_path.get(row[0])):
            hashed = base64.urlsafe_b64encode(bytes.fromhex(cut.sha256)).decode().rstrip("=")
            row[1:] = f"sha256={hashed}", str(int(row[2]) - cut.length)
        writer.writerow(row)
    return changed.getvalue().encode()


def find_cuts(wheel: Path, python: str) -> Iterator[Cut]:
    """Find the range of GPU code to cut out of each large library of a wheel, for its lock."""
    unused = paddle_layout(python, avx=True).without
    for entry in read_archive(wheel):
        if entry.size > _MIN_CUT_BYTES and not any(path in entry.path for path in unused):
            with TemporaryFile() as whole:
                whole.writelines(entry.content())
                if cut := _cut_of(entry.path, whole):
                    yield cut


def _cut_of(path: str, whole: IO[bytes]) -> Cut | None:
    whole.seek(0)
    section = whole.read(len(elf.MAGIC)) == elf.MAGIC and elf.find_section(whole, _SECTION)
    offset, length = elf.removable_range(whole, section) if section else (0, 0)
    if length < _MIN_CUT_BYTES:
        return None
    with TemporaryFile() as shorter:
        shorter.writelines(_without_range(_chunks(whole), offset, length))
        elf.rewrite_headers(shorter, offset, length)
        return Cut(path=path, offset=offset, length=length, sha256=_hash(shorter))


def _checked_content(entry: Entry, cut: Cut) -> Iterator[bytes]:
    """Yield the bytes of a library after its cut, but only once they have matched the hash."""
    with TemporaryFile() as shorter:
        for chunk in _without_range(entry.content(), cut.offset, cut.length):
            shorter.write(chunk)
            yield b""  # lets the reader notice a request to stop
        elf.rewrite_headers(shorter, cut.offset, cut.length)
        if _hash(shorter) != cut.sha256:
            raise Unavailable(
                f"{cut.path} does not have the expected hash after its GPU code was removed. "
                "Reinstall paddle-matrix, or pass `--whole-wheels`."
            )
        yield from _chunks(shorter)


def _without_range(chunks: Iterable[bytes], offset: int, length: int) -> Iterator[bytes]:
    """Yield a stream with the `length` bytes at `offset` left out."""
    position = 0
    for chunk in chunks:
        yield chunk[: max(0, offset - position)] + chunk[max(0, offset + length - position) :]
        position += len(chunk)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, CHUNK), b"")


def _hash(file: io.BufferedRandom) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()
