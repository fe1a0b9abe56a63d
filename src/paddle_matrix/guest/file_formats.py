"""Reads a file that a script has written as values. Its content says which format it has."""

import csv
import json
import pickle
import zipfile
from contextlib import suppress
from typing import IO, Any, Dict, List, Optional

from . import binary_formats
from .printout import MAX_TEXT_BYTES
from .values import Entries

# The parts of an exported program that are text or a pickle. They differ in each release.
_EXPORTED = (".pdmodel", ".pdiparams.info", ".pbtxt")
_PROGRAM_AS_JSON = b'{"base_code":{"magic":"pir"'
_PARAMETER_NAMES = "StructuredToParameterName@@"  # which `paddle.save` adds to a checkpoint
_PICTURES = (".svg", ".eps", ".pdf")
_MAX_COLUMNS = 200


def read_file(path: str, name: str, entries: Entries) -> bool:
    """Send what a file holds. False if it is none of the formats that are compared."""
    with open(path, "rb") as stream:
        start = stream.read(8192)
        stream.seek(0)
        if name.endswith(_EXPORTED + _PICTURES) or start.startswith(_PROGRAM_AS_JSON):
            return False
        data = _structured(stream, start, name)
        if data is not None:
            entries.data("file", name, data)
            return True
        stream.seek(0)
        tensors = binary_formats.read_tensors(stream) if start.startswith(bytes(4)) else None
        if tensors:
            entries.data("tensor-file", name, tensors)
        elif b"\0" not in start:
            for chunk in iter(lambda: stream.read(1 << 20), b"") if start else [b""]:
                entries.text(("file", "", name, ""), chunk)
        return bool(tensors) or b"\0" not in start


def _structured(stream: IO[bytes], start: bytes, name: str) -> Any:
    """Give the content as mappings, sequences and arrays, or None if it is not of that kind."""
    if start.startswith(b"\x93NUMPY"):
        return _read_npy(stream)
    if start.startswith(b"PK\3\4"):
        with zipfile.ZipFile(stream) as archive:
            names = [each for each in archive.namelist() if each.endswith(".npy")]
            return {each[:-4]: _read_npy(archive.open(each)) for each in names} or None
    if start[:1] == b"\x80" and start[1:2] in (b"\2", b"\3", b"\4", b"\5"):
        with suppress(pickle.UnpicklingError):  # other files may start so by chance
            return _read_pickles(stream)
    if "tfevents" in name.rpartition("/")[2]:
        return binary_formats.read_tensorboard(stream)
    if "vdlrecords" in name.rpartition("/")[2]:
        return binary_formats.read_visualdl(stream)
    with suppress(ValueError, csv.Error):  # then it is compared as text
        if name.endswith(".json"):
            return json.loads(_read_text(stream))
        if name.endswith((".csv", ".tsv")):
            return _read_columns(_read_text(stream), "," if name.endswith(".csv") else "\t")
    return None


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


def _read_npy(stream: IO[bytes]) -> Any:
    import io

    import numpy

    file, formats = io.BytesIO(stream.read()), vars(numpy.lib.format)
    with suppress(ValueError):
        return formats["read_array"](file, allow_pickle=False)
    file.seek(0)  # it holds objects, as after `np.save` of a dict
    formats["read_array_header_{}_0".format(min(2, formats["read_magic"](file)[0]))](file)
    return _Unpickler(file).load()


def _read_pickles(stream: Any) -> Any:
    found = [_Unpickler(stream).load()]
    while stream.peek(1)[:1] == b"\x80":
        found.append(_Unpickler(stream).load())
    return _without_names(found if found[1:] else found[0]) if found != [None] else "None"


def _without_names(value: Any, depth: int = 0) -> Any:
    """Drop the names that Paddle generates for tensors, and saves beside them."""
    if depth > 30:
        return value
    if isinstance(value, dict):
        kept = (key for key in value if key != _PARAMETER_NAMES)
        return {key: _without_names(value[key], depth + 1) for key in kept}
    if isinstance(value, tuple) and list(map(_class_name, value[:3])) == ["str", "ndarray"]:
        return value[1]
    if isinstance(value, (list, tuple)):
        return [_without_names(item, depth + 1) for item in value]
    return value


def _class_name(value: Any) -> str:
    return type(value).__name__


class _Unpickler(pickle.Unpickler):
    """Makes arrays and containers. Any other object becomes a dict of what it would be made of."""

    def find_class(self, module: str, name: str) -> Any:
        is_plain = module.partition(".")[0] in ("numpy", "collections", "_codecs", "copyreg")
        is_builtin = module in ("builtins", "__builtin__") and name in _PLAIN_BUILTINS
        return super().find_class(module, name) if is_plain or is_builtin else _Object


_PLAIN_BUILTINS = {"tuple", "list", "dict", "set", "frozenset", "complex", "bytes", "object"}
_PLAIN_BUILTINS |= {"int", "float"}


class _Object(dict):  # type: ignore[type-arg]
    def __new__(cls, *arguments: Any, **_: Any) -> "_Object":
        made = super().__new__(cls)
        made.update({"arguments": arguments} if arguments else {})
        return made

    def __init__(self, *_: Any, **__: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.update(state if isinstance(state, dict) else {"state": state})

    def __call__(self, *arguments: Any) -> "_Object":
        return _Object(self, *arguments)

    def append(self, item: Any) -> None:
        self.setdefault("items", []).append(item)
