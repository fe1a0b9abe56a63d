"""Reads a file that a script has written as values. Its content says which format it has."""

import csv
import hashlib
import io
import json
import pickle
import re
import zipfile
from contextlib import closing, suppress
from fnmatch import fnmatch
from importlib import import_module
from typing import IO, Any, Callable, Dict, Iterator, List, Optional, Tuple

from . import binary_formats
from .pickles import read_npy, read_pickles
from .printout import MAX_TEXT_BYTES
from .values import Entries

# Each release, and each version of a plotting library, writes other bytes for the same thing.
_PROGRAMS = (".pdmodel", ".pdiparams.info", "__model__", ".pbtxt", ".onnx", ".nb", ".so", ".o")
_PLOTS = (".svg", ".eps", ".pdf")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff")
_PROGRAM_AS_JSON = b'{"base_code":{"magic":"pir"'
_CACHE = re.compile(r"^(~|/tmp)/\.|(^|/)(\.cache|__pycache__)/|^/tmp/.*\.cache$")
_WEIGHTS = (".pdparams", ".pdopt", ".npy", ".npz")  # which count even in a cache
_NO_TEXT = re.compile(b"[\0-\6\16-\32\34-\37]")  # control characters that no terminal gets
_COMPRESSORS = {b"\x1f\x8b\x08": "gzip", b"BZh": "bz2", b"\xfd7z": "lzma"}
_MAX_UNPACKED = 512 << 20
_MAX_COLUMNS = 200


def read_file(stream: Any, name: str, entries: Entries) -> None:
    """Send what a file holds, or else a hash of it."""
    start = stream.read(8192)
    stream.seek(0)
    if _does_not_count(name, start):
        entries.text(("other-file", "", name, ""), _checksum(stream))
        return
    if name.lower().endswith(_PICTURES):  # which may be a result, such as a predicted mask
        entries.text(("binary-file", "", name, ""), _checksum(_pixels(stream)))
        return
    members = _members(stream, start, name)
    if members is not None:
        for member, data in members:
            read_file(io.BufferedReader(io.BytesIO(data)), member, entries)
    else:
        _read_plain_file(stream, start, name, entries)


def is_cache(name: str) -> bool:
    return bool(_CACHE.search(name)) and not name.endswith(_WEIGHTS)


def _does_not_count(name: str, start: bytes) -> bool:
    is_program = name.endswith(_PROGRAMS) or start.startswith(_PROGRAM_AS_JSON)
    is_plot = name.lower().endswith(_PLOTS) or b"software\0matplotlib" in start.lower()
    return is_cache(name) or is_program or is_plot


def _pixels(stream: IO[bytes]) -> IO[bytes]:
    """Give a picture without its compression, if Pillow can read it."""
    with suppress(Exception):
        picture = import_module("PIL.Image").open(stream)
        return io.BytesIO(str(picture.size).encode() + picture.tobytes())
    stream.seek(0)
    return stream


def _read_plain_file(stream: Any, start: bytes, name: str, entries: Entries) -> None:
    data = _structured(stream, start, name)
    stream.seek(0)
    tensors = binary_formats.read_tensors(stream) if start.startswith(bytes(4)) else None
    stream.seek(0)
    if data is not None:
        entries.data("file", name, data)
    elif tensors:
        entries.data("tensor-file", name, tensors)
    elif start.startswith((b"\xff\xfe", b"\xfe\xff")):
        entries.text(("file", "", name, ""), stream.read().decode("utf-16", "replace").encode())
    elif _NO_TEXT.search(start):
        entries.text(("binary-file", "", name, ""), _checksum(stream))
    else:
        for chunk in _chunks(stream) if start else [b""]:
            entries.text(("file", "", name, ""), chunk)


def _members(stream: Any, start: bytes, name: str) -> Optional[Iterator[Tuple[str, bytes]]]:
    """Give the name and content of each file in an archive. None if it is no archive."""
    if start[:3] in _COMPRESSORS:
        data = _unpacked(import_module(_COMPRESSORS[start[:3]]).open(stream))
        return iter([(name.rpartition(".")[0] or name, data)])
    if start.startswith(b"PK\3\4") and not name.endswith(".npz"):
        archive = zipfile.ZipFile(stream)
        names = (each for each in sorted(archive.namelist()) if not each.endswith("/"))
        return ((f"{name}/{each}", _unpacked(archive.open(each))) for each in names)
    if start[257:262] == b"ustar":
        tar = import_module("tarfile").open(fileobj=stream)
        return ((f"{name}/{m.name}", _unpacked(tar.extractfile(m))) for m in tar if m.isfile())
    return None


def _structured(stream: Any, start: bytes, name: str) -> Any:
    """Give the content as mappings, sequences and arrays, or None if it is not of that kind."""
    if start.startswith(b"\x93NUMPY"):
        return read_npy(stream)
    if start.startswith(b"PK"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(stream) as archive:
            return {each[:-4]: read_npy(archive.open(each)) for each in archive.namelist()}
    if start[:1] == b"\x80" and start[1:2] in (b"\2", b"\3", b"\4", b"\5"):
        with suppress(pickle.UnpicklingError):  # other files may start so by chance
            return read_pickles(stream)
    if start.startswith(b"SQLite format 3\0"):
        return _read_tables(stream.name)
    readers = (read for pattern, read in _BY_NAME if fnmatch(name.rpartition("/")[2], pattern))
    stream.seek(0)
    with suppress(ValueError, csv.Error):  # then it is compared as text
        return next((read(stream) for read in readers), None)
    return None


def _read_tables(path: str) -> Dict[str, Dict[str, List[Any]]]:
    tables = {}
    with closing(import_module("sqlite3").connect(path)) as database:
        for (table,) in list(database.execute("SELECT name FROM sqlite_master WHERE type='table'")):
            cursor = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
            rows, columns = list(cursor), enumerate(cursor.description)
            tables[table] = {column[0]: [row[n] for row in rows] for n, column in columns}
    return tables


def _read_text(stream: IO[bytes]) -> str:
    data = stream.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise ValueError("it is too long to be read at once")
    return data.decode("utf-8-sig")


def _read_columns(text: str, delimiter: str) -> Optional[Dict[str, List[str]]]:
    """Give the columns of a table by their headings. None if it has no row of distinct names."""
    headings, *rows = filter(None, csv.reader(text.splitlines(True), delimiter=delimiter))
    is_table = len(set(headings)) == len(headings) <= _MAX_COLUMNS and bool(rows)
    are_names = all(heading.strip()[:1].isalpha() or not heading for heading in headings)
    if not (is_table and are_names and all(len(row) == len(headings) for row in rows)):
        return None
    return {name: [row[n] or "-" for row in rows] for n, name in enumerate(headings)}


def _unpacked(stream: IO[bytes]) -> bytes:
    data = stream.read(_MAX_UNPACKED + 1)
    if len(data) > _MAX_UNPACKED:
        raise ValueError("it is too large to be unpacked")
    return data


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: stream.read(1 << 20), b"")


def _checksum(stream: IO[bytes]) -> bytes:
    content = hashlib.sha256()
    for chunk in _chunks(stream):
        content.update(chunk)
    return content.hexdigest().encode()


# The formats that only a file's name tells.
_BY_NAME: List[Tuple[str, Callable[[IO[bytes]], Any]]] = [
    ("*tfevents*", binary_formats.read_tensorboard),
    ("*vdlrecords*", binary_formats.read_visualdl),
    ("*.safetensors", binary_formats.read_safetensors),
    ("*.json", lambda stream: json.loads(_read_text(stream))),
    ("*.csv", lambda stream: _read_columns(_read_text(stream), ",")),
    ("*.tsv", lambda stream: _read_columns(_read_text(stream), "\t")),
]
