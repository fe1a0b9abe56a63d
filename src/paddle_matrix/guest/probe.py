"""Takes the calls that `reduce` puts into a script, and reports what ran and what values it had.

Each call has the tag of a node of the script's syntax tree. Each report is one line of JSON.
"""

import ast
import json
import os
import threading
import zlib
from collections import Counter
from contextlib import suppress
from typing import Any, Callable, Dict, Optional

from .operations import Operations, form_of, size_of
from .snapshots import SHAPED_KINDS, as_array, kind_of

PROBE = "__paddle_matrix_probe__"  # a built-in; Python does not mangle such a name in a class

MAX_NUMBERS = 1000  # of an array that is reported whole
_MAX_LITERAL = 8000  # characters
_MAX_ITEMS = 8  # of a tuple or a list of arrays
_MAX_SAMPLES = 300  # of one expression, so that a long loop is hardly slowed
_PLAIN_TYPES = (type(None), bool, int, float, complex, str, bytes, list, tuple, dict)

Description = Dict[str, Any]


class Probe:
    """Each method hands its value on unchanged, and reports only what differs from last time."""

    def __init__(self, send: Callable[..., None]) -> None:
        self.operations = Operations(send)
        self._send = send
        self._samples: Dict[int, int] = Counter()
        self._last: Dict[int, Optional[Description]] = {}
        self._lock = threading.RLock()

    def reach(self, tag: int, value: Any = None) -> Any:
        """Report that a statement or an expression was reached."""
        self._report(tag, None)
        return value

    def sample(self, tag: int, value: Any) -> Any:
        """Report enough of a value to write a constant in its place."""
        self._samples[tag] += 1
        if self._samples[tag] <= _MAX_SAMPLES:
            self._report(tag, _quietly(_describe, value))
        return value

    def watch(self, tag: int, value: Any) -> Any:
        """Report a checksum of a value."""
        self._report(tag, _quietly(_summarise, value))
        return value

    def _report(self, tag: int, description: Optional[Description]) -> None:
        with self._lock:
            if tag not in self._last or self._last[tag] != description:
                self._last[tag] = description
                self._send("traced", json.dumps([tag, description]).encode() + b"\n")


def _quietly(describe: Callable[[Any], Description], value: Any) -> Description:
    with suppress(Exception):
        return describe(value)
    return {"kind": "other"}


def _describe(value: Any, is_item: bool = False) -> Description:
    kind = kind_of(value)
    if kind in SHAPED_KINDS:
        return _describe_array(value, kind)
    literal = _literal(value.item() if kind == "number" and hasattr(value, "item") else value)
    if literal:
        return {"kind": "plain", "literal": literal}
    if kind == "sequence" and len(value) <= _MAX_ITEMS and not is_item:
        return {"kind": "sequence", "items": [_describe(item, True) for item in value]}
    if type(value).__module__ == "argparse" and type(value).__name__ == "Namespace":
        return {"kind": "arguments"}
    return {"kind": "layer" if kind == "layer" else "other"}


def _describe_array(value: Any, kind: str) -> Description:
    shape, dtype = form_of(value)
    described: Description = {"kind": kind, "shape": shape, "dtype": dtype}
    described["needs_gradient"] = not getattr(value, "stop_gradient", True)
    is_listed = kind != "variable" and size_of(shape) <= MAX_NUMBERS
    array = as_array(value, kind)[0] if is_listed else None
    if array is not None:
        described["numbers"] = [str(number) for number in array.reshape(-1)]
    return described


def _literal(value: Any) -> Optional[str]:
    """Write a value as Python source, if it is made of numbers, text, lists and dicts alone."""
    if not _is_plain(value):
        return None
    text = repr(value)
    if os.path.dirname(os.getcwd()) + os.sep in text:  # a path that exists only in this run
        return None
    with suppress(ValueError):  # as for `nan`
        if len(text) <= _MAX_LITERAL and ast.literal_eval(text) == value:
            return text
    return None


def _is_plain(value: Any) -> bool:
    if isinstance(value, (list, tuple, dict)) and type(value) in _PLAIN_TYPES:
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return len(value) <= MAX_NUMBERS and all(map(_is_plain, items))
    return type(value) in _PLAIN_TYPES


def _summarise(value: Any) -> Description:
    return {"kind": "other", "checksum": _checksum(value)}


def _checksum(value: Any) -> Optional[int]:
    """Give a checksum of an array or a plain value, or of a list or dict of those."""
    kind = kind_of(value)
    if kind in ("tensor", "array", "number"):
        array, dtype = as_array(value, kind)
        if array is not None:
            return zlib.crc32(repr((dtype, array.shape)).encode() + array.tobytes())
    if kind in ("sequence", "mapping"):
        items = value.items() if kind == "mapping" else value
        return zlib.crc32(repr([_checksum(item) for item in items]).encode())
    return zlib.crc32(repr(value).encode()) if type(value) in _PLAIN_TYPES else None
