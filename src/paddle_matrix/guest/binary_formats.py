"""Reads the binary files of training curves, of tensors and of pickled objects.

Most are protocol buffers. The numbers of the fields are those in event.proto and summary.proto of
TensorBoard, record.proto of VisualDL, and framework.proto of Paddle. Pickles, checkpoints and
NumPy's files are read without making the objects in them.
"""

import hashlib
import io
import json
import pickle
import struct
from contextlib import suppress
from typing import IO, Any, Dict, Iterator, List, Optional, Tuple

Fields = Dict[int, List[Any]]  # the values of each field: integers, or else bytes
Curves = Dict[str, List[str]]  # for each tag, a line for each step

_FIXED_SIZES = {1: 8, 5: 4}  # by the wire type
_PADDLE_DTYPES = dict(enumerate(["?", "<i2", "<i4", "<i8", "<f2", "<f4", "<f8"]))
_PADDLE_DTYPES.update({20: "u1", 21: "i1", 22: "<u2", 23: "<c8", 24: "<c16"})
_TENSORBOARD_NUMBERS = {1: "f", 2: "d"}  # by a tensor's dtype
_STRING = 7
_SAFETENSORS_DTYPES = {"BOOL": "?", "BF16": "<u2"}  # the others are named by kind and bits
_PARAMETER_NAMES = "StructuredToParameterName@@"  # which `paddle.save` adds to a checkpoint
_PLAIN_MODULES = ("numpy", "collections", "_codecs", "copyreg")
_PLAIN_BUILTINS = {"tuple", "list", "dict", "set", "frozenset", "bytes", "object"}
_PLAIN_BUILTINS |= {"int", "float", "complex"}


def read_tensorboard(stream: IO[bytes]) -> Curves:
    """Read the scalars and texts of an event file, and the mean of each histogram."""
    curves: Curves = {}
    for event in _records(stream, checksum_bytes=4):
        summaries = map(_fields, event.get(5, ()))
        for value in (_fields(each) for summary in summaries for each in summary.get(1, ())):
            numbers = _floats(value.get(2, ()), "f") + _means(value.get(5, ()), count=3, total=4)
            tensors = list(map(_fields, value.get(8, ())))
            texts = [
                text
                for tensor in tensors
                if tensor.get(1) == [_STRING]
                for text in tensor.get(8, ())
            ]
            for tensor in tensors:
                code = _TENSORBOARD_NUMBERS.get(tensor.get(1, [0])[0])
                content = tensor.get(4) or tensor.get(5) or tensor.get(6) or []
                numbers += _floats(content, code) if code else []
            _add_point(curves, value.get(1, [b""])[0], event.get(2, [0])[0], numbers, texts)
    return curves


def read_visualdl(stream: IO[bytes]) -> Curves:
    """Read the scalars and texts of a record file."""
    curves: Curves = {}
    for record in _records(stream, checksum_bytes=0):
        for value in map(_fields, record.get(1, ())):
            tag, numbers = value.get(2, [b""])[0], _floats(value.get(4, ()), "f")
            for tagged in map(_fields, value.get(14, ())):
                tag += b"/" + tagged.get(1, [b""])[0]
                numbers += _floats(tagged.get(2, [bytes(4)]), "f")
            texts = [text for each in value.get(12, ()) for text in _fields(each).get(1, ())]
            _add_point(curves, tag, value.get(1, [0])[0], numbers, texts)
    return curves


def read_safetensors(stream: IO[bytes]) -> Dict[str, Any]:
    import numpy

    table = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
    table.pop("__metadata__", None)
    start, arrays = stream.tell(), {}
    for name, entry in table.items():
        kind, (first, last) = entry["dtype"], entry["data_offsets"]
        dtype = _SAFETENSORS_DTYPES.get(kind) or f"<{kind[0].lower()}{int(kind[1:]) // 8}"
        stream.seek(start + first)
        arrays[name] = numpy.frombuffer(stream.read(last - first), dtype).reshape(entry["shape"])
    return arrays


def read_tensors(stream: IO[bytes]) -> Optional[Dict[str, Any]]:
    """Read a .pdiparams file, or one of `save_persistables`. None if it is neither.

    The tensors have no names, and their order is the release's choice. So they are sorted, and
    each key stands for one place in one set of shapes.
    """
    try:
        arrays = list(_tensors(stream))
    except (struct.error, ValueError, LookupError, OverflowError, TypeError, OSError):
        return None
    if len(arrays) == 1:
        return {"": arrays[0]}
    arrays.sort(key=lambda array: (array.shape, abs(array.astype("complex128")).sum()))
    shapes = hashlib.sha256(str([array.shape for array in arrays]).encode()).hexdigest()[:6]
    return {f"tensor {n} of set {shapes}": array for n, array in enumerate(arrays, 1)}


def _tensors(stream: Any) -> Iterator[Any]:
    import numpy

    while stream.peek(1):
        version, levels = struct.unpack("<IQ", stream.read(12))
        for _ in range(min(levels, 10)):
            stream.seek(struct.unpack("<q", stream.read(8))[0], 1)
        inner_version, size = struct.unpack("<II", stream.read(8))
        if version or inner_version or size > 1000:
            raise ValueError("it is no tensor")
        description = _fields(stream.read(size))
        dtype, shape = numpy.dtype(_PADDLE_DTYPES[description[1][0]]), description.get(2, [])
        data = stream.read(int(numpy.prod(shape)) * dtype.itemsize)
        yield numpy.frombuffer(data, dtype).reshape(shape or [1])


def _add_point(
    curves: Curves, tag: bytes, step: int, numbers: List[float], texts: List[bytes]
) -> None:
    words = [f"{number:#.8g}" for number in numbers]
    words += (
        text.decode(errors="replace") for text in texts if b"\0" not in text
    )  # which a picture would have
    if words:
        line = " ".join([f"step {step}:", *words])
        curves.setdefault(tag.decode(errors="replace"), []).append(line)


def _floats(contents: Any, code: str) -> List[float]:
    return [number for data in contents for (number,) in struct.iter_unpack("<" + code, data)]


def _means(histograms: Any, count: int, total: int) -> List[float]:
    sums = (
        [sum(_floats(h.get(n, ()), "d")) for n in (total, count)] for h in map(_fields, histograms)
    )
    return [added / number for added, number in sums if number]


def _records(stream: IO[bytes], checksum_bytes: int) -> Iterator[Fields]:
    """Yield each message. It follows its length, and a checksum may follow each of the two."""
    while True:
        heading = stream.read(8 + checksum_bytes)
        size = int.from_bytes(heading[:8], "little")
        data = stream.read(size + checksum_bytes)
        if not heading or len(data) < size:  # a writer that was not closed may leave half of one
            return
        yield _fields(data[:size])


def _fields(data: bytes) -> Fields:
    fields: Fields = {}
    position = 0
    while position < len(data):
        tag, position = _varint(data, position)
        value: Any
        if tag & 7 == 0:
            value, position = _varint(data, position)
        else:
            is_sized = tag & 7 == 2
            size, start = _varint(data, position) if is_sized else (_FIXED_SIZES[tag & 7], position)
            value, position = data[start : start + size], start + size
        fields.setdefault(tag >> 3, []).append(value)
    return fields


def _varint(data: bytes, position: int) -> Tuple[int, int]:
    number = 0
    for index, byte in enumerate(data[position : position + 10]):
        number |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return number, position + index + 1
    raise ValueError("a number has no end")


def read_npy(stream: IO[bytes]) -> Any:
    import numpy

    file, formats = io.BytesIO(stream.read()), vars(numpy.lib.format)
    with suppress(ValueError):
        return formats["read_array"](file, allow_pickle=False)
    file.seek(0)  # it holds objects, as after `np.save` of a dict
    formats["read_array_header_{}_0".format(min(2, formats["read_magic"](file)[0]))](file)
    return _Unpickler(file).load()


def read_pickles(stream: Any) -> Any:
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
        is_plain = module.partition(".")[0] in _PLAIN_MODULES
        is_builtin = module in ("builtins", "__builtin__") and name in _PLAIN_BUILTINS
        return super().find_class(module, name) if is_plain or is_builtin else _Object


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
