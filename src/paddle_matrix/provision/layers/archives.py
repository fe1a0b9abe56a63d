"""Reads wheels, conda packages, tarballs and Debian packages as one kind of stream of entries."""

import hashlib
import logging
import lzma
import posixpath
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Self, cast

from packaging.utils import canonicalize_name
from zlib_ng import zlib_ng

from paddle_matrix.catalog.locks import Member
from paddle_matrix.errors import Unavailable
from paddle_matrix.storage import CHUNK

logger = logging.getLogger(__name__)

_DAMAGED_ARCHIVE_ERRORS: tuple[type[Exception], ...] = (
    zipfile.BadZipFile,
    tarfile.TarError,
    lzma.LZMAError,
    zlib.error,
    cast(type[Exception], zlib_ng.error),  # its type stubs wrongly declare an instance
    EOFError,
    ValueError,
)
# Compiled modules record their source's time, so a file gets the same one on every build.
FILE_TIME = 1_600_000_000
_AR_MAGIC = b"!<arch>\n"


@dataclass(frozen=True)
class Entry:
    """A file or a symbolic link. Its content can be read only until the next entry is taken."""

    path: str
    size: int = 0
    executable: bool = False
    link: str | None = None
    content: Callable[[], Iterable[bytes]] = tuple
    time: int = FILE_TIME

    @classmethod
    def of(cls, path: str, data: bytes) -> Self:
        """A file whose content is at hand."""
        return cls(path, len(data), content=lambda: [data])


def read_archive(path: Path, name: str | None = None) -> Iterator[Entry]:
    """Yield the files and links of an archive, whose format is told from its name.

    Raises `Unavailable` if it is damaged or holds a path that leads outside it.
    """
    name = name or path.name
    if name.endswith((".whl", ".zip")):
        entries = _zip_entries(path)
    elif name.endswith((".conda", ".tar.bz2")):
        entries = _conda_entries(path)
    else:
        entries = _tar_entries(path, in_deb=name.endswith(".deb"))
    try:
        for entry in entries:
            if entry.path.startswith("/") or ".." in entry.path.split("/"):
                raise ValueError(f"it holds the path {entry.path!r}")
            yield entry
    except _DAMAGED_ARCHIVE_ERRORS as error:
        raise _damaged(name, error) from error


def read_member(path: Path, member: Member) -> Entry:
    """The entry of one file of an archive. Reading it raises `Unavailable` if its hash is wrong."""

    def content() -> Iterator[bytes]:
        found = hashlib.sha256()
        for entry in read_archive(path):
            for chunk in entry.content() if entry.path == member.path else ():
                found.update(chunk)
                yield chunk
        if found.hexdigest() != member.sha256:
            raise _damaged(path.name, f"it has no {member.path} with the expected hash")

    return Entry(member.path, member.size, executable=True, content=content)


def is_whole_archive(path: Path, name: str, with_checksums: bool = False) -> bool:
    """Whether a file reads to its end as an archive, unlike an error page or a cut download.

    `with_checksums` also unpacks each entry, which exposes a file that was pieced together wrongly.
    """
    try:
        entries = read_archive(path, name)
        sizes = [sum(map(len, e.content())) if with_checksums else e.size for e in entries]
        return bool(sizes)
    except (Unavailable, OSError) as error:
        logger.debug("%s is not a whole archive: %s", name, error)
        return False


def other_package_in(path: Path, name: str) -> str | None:
    """The package and version that a whole wheel holds, if those are not the ones in its `name`."""

    def release(stem: str) -> tuple[str, str]:
        package, version = stem.split("-")[:2]
        return canonicalize_name(package), version.partition(".post")[0]

    folders = (entry.path.partition(".dist-info/") for entry in read_archive(path, name))
    held = [stem for stem, found, _ in folders if found and "-" in stem and "/" not in stem]
    return held[0] if held and release(name) not in map(release, held) else None


def _damaged(name: str, error: Exception | str) -> Unavailable:
    return Unavailable(f"{name} cannot be unpacked: {error}. Supply an undamaged copy.")


def _chunks(name: str, open_member: Callable[[], IO[bytes] | None]) -> Iterator[bytes]:
    try:
        if member := open_member():
            with member:
                yield from iter(lambda: member.read(CHUNK), b"")
    except _DAMAGED_ARCHIVE_ERRORS as error:
        raise _damaged(name, error) from error


def _zip_entries(path: Path) -> Iterator[Entry]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                content = partial(_chunks, path.name, partial(_open_member, archive, member))
                executable = bool(member.external_attr >> 16 & 0o111)  # the Unix mode's x bits
                yield Entry(member.filename, member.file_size, executable, content=content)


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """Open a member with zlib-ng, which inflates a wheel twice as fast. zipfile has no option."""
    stream = archive.open(member)
    if member.compress_type == zipfile.ZIP_DEFLATED:
        vars(stream)["_decompressor"] = zlib_ng.decompressobj(-zlib_ng.MAX_WBITS)
    return stream


def _conda_entries(path: Path) -> Iterator[Entry]:
    from conda_package_streaming.package_streaming import stream_conda_component

    with path.open("rb") as stream:
        for archive, member in stream_conda_component(str(path), stream):
            yield from _tar_entry(path.name, archive, member)


def _tar_entries(path: Path, in_deb: bool) -> Iterator[Entry]:
    with path.open("rb") as stream:
        if in_deb:
            _seek_to_deb_data(stream)
        with tarfile.open(fileobj=stream, mode="r|*") as archive:
            for member in archive:
                yield from _tar_entry(path.name, archive, member)


def _seek_to_deb_data(stream: IO[bytes]) -> None:
    """Move to the start of a .deb's `data.tar` member.

    A .deb is an `ar` archive: 60-byte headers, each before a member padded to an even size.
    """
    if stream.read(len(_AR_MAGIC)) != _AR_MAGIC:
        raise ValueError("it is not a Debian package")
    while not (header := stream.read(60)).startswith(b"data.tar"):
        length = int(header[48:58])  # the member's size, in decimal
        stream.seek(length + length % 2, 1)


def _tar_entry(name: str, archive: tarfile.TarFile, member: tarfile.TarInfo) -> Iterator[Entry]:
    """Yield the entry of a file or a link, if the member is one. Hard links become symbolic."""
    path = posixpath.normpath(member.name)
    if member.issym():
        yield Entry(path, link=member.linkname)
    elif member.islnk():
        yield Entry(path, link=posixpath.relpath(member.linkname, posixpath.dirname(path) or "."))
    elif member.isfile():
        content = partial(_chunks, name, partial(archive.extractfile, member))
        yield Entry(path, member.size, bool(member.mode & 0o111), content=content)
