"""Takes nested data apart into lines of text and arrays, each under its key."""

import hashlib
import io
import sys
from typing import Any, Callable, Dict, Iterator, List, Set, Tuple

from .printout import MAX_ARRAY_BYTES
from .snapshots import as_array, kind_of

_SAMPLES = 256  # of an array that there is no room for
_MAX_DEPTH = 30
_DIGITS_OF_AN_ID = 8
_CHUNK = 1 << 20

OriginFields = Tuple[str, str, str, str]  # the first four fields of an `Origin`


class Entries:
    """Sends text and arrays for `Printout.add_entry`."""

    def __init__(self, send: Callable[..., None]) -> None:
        self._send, self._room = send, MAX_ARRAY_BYTES
        self._sent: Set[str] = set()

    def text(self, place: OriginFields, data: bytes) -> None:
        for start in range(0, len(data) or 1, _CHUNK):
            self._send("produced", data[start : start + _CHUNK], origin=place)

    def array(self, place: OriginFields, array: Any) -> None:
        """Send the line for an array, and its numbers or else samples of them."""
        import numpy

        flat: Any = numpy.ascontiguousarray(array).reshape(-1)
        line, buffer = line_for(array), io.BytesIO()
        checksum = line.partition(" ")[0]
        is_whole = flat.nbytes <= self._room or flat.size <= _SAMPLES
        if checksum not in self._sent:
            self._sent.add(checksum)
            self._room -= flat.nbytes if is_whole else 0
            kept = flat if is_whole else flat[:: sampling_step(flat.size)]
            numpy.save(buffer, kept, allow_pickle=False)
        self._send("produced", buffer.getvalue(), origin=place, array=line)

    def data(self, stream: str, path: str, value: Any) -> None:
        """Send any mix of mappings, sequences, arrays and plain values."""
        lines: Dict[str, List[str]] = {}
        for key, leaf in _leaves(value, "", 0):
            if isinstance(leaf, str):
                lines.setdefault(key, []).append(leaf + "\n")
            else:
                self.array((stream, "", path, key), leaf)
        for key, own in lines.items():
            self.text((stream, "", path, key), "".join(own).encode(errors="backslashreplace"))


def line_for(array: Any) -> str:
    """Give an array's checksum, dtype and shape."""
    import numpy

    content = hashlib.sha256(numpy.ascontiguousarray(array).reshape(-1).view("uint8").data)
    content.update(array.dtype.str.encode())
    return " ".join([content.hexdigest()[:24], array.dtype.name, *map(str, array.shape)])


def sampling_step(size: int) -> int:
    """Give the distance between the samples of an array of this size."""
    return -(-size // _SAMPLES)


def _leaves(value: Any, key: str, depth: int) -> Iterator[Tuple[str, Any]]:
    """Yield each array, and each other value as text. The items of a list share their key."""
    if depth > _MAX_DEPTH:
        raise ValueError("it is nested too deeply")
    kind = kind_of(value)
    if kind == "mapping":
        for name, item in value.items():
            part = str(name)
            if sum(map(str.isdigit, part)) >= _DIGITS_OF_AN_ID:  # it may be new in each run
                yield f"keys({key})", part
                part = "(any key)"
            yield from _leaves(item, f"{key}.{part}" if key else part, depth + 1)
    elif kind == "sequence":
        sizes = [len(item) if kind_of(item) == "sequence" else 1 for item in value]
        if len(value) != 1 or kind_of(value[0]) != "number":  # as a scalar was before Paddle 2.5
            yield f"len({key})", str(len(value) if set(sizes) <= {1} else sizes)
        for item in value:
            yield from _leaves(item, key, depth + 1)
    elif kind in ("tensor", "array") or _is_like_array(value):
        yield from _array_leaves(value, key, depth)
    elif isinstance(value, (set, frozenset)):
        yield key, " ".join(sorted(map(str, value)))
    else:
        yield key, str(value)


def _is_like_array(value: Any) -> bool:
    return "numpy" in sys.modules and hasattr(type(value), "__array__") and not kind_of(value)


def _array_leaves(value: Any, key: str, depth: int) -> Iterator[Tuple[str, Any]]:
    import numpy

    is_tensor = kind_of(value) == "tensor"
    array, _ = as_array(value, "tensor" if is_tensor else "array")
    if array is not None:
        yield key, array
    elif is_tensor:  # sparse, or without memory
        yield key, str(value)
    else:
        yield from _leaves(numpy.asarray(value).tolist(), key, depth + 1)
