"""Reads the binary files of training curves and of tensors.

Most are protocol buffers. The numbers of the fields are those in event.proto and summary.proto of
TensorBoard, record.proto of VisualDL, and framework.proto of Paddle.
"""

import hashlib
import json
import struct
from typing import IO, Any, Dict, Iterator, List, Optional, Tuple

Fields = Dict[int, List[Any]]  # the values of each field: integers, or else bytes
LinesByTag = Dict[str, List[str]]  # for each tag, a line for each step

_FIXED_SIZES = {1: 8, 5: 4}  # by the wire type
_PADDLE_DTYPES = dict(enumerate(["?", "<i2", "<i4", "<i8", "<f2", "<f4", "<f8"]))
_PADDLE_DTYPES.update({20: "u1", 21: "i1", 22: "<u2", 23: "<c8", 24: "<c16"})
_TENSORBOARD_NUMBERS = {1: "f", 2: "d"}  # by a tensor's dtype
_STRING = 7
_SAFETENSORS_DTYPES = {"BOOL": "?", "BF16": "<u2"}  # the others are named by kind and bits


def read_tensorboard(stream: IO[bytes]) -> LinesByTag:
    """Read the scalars and texts of an event file, and the mean of each histogram."""
    curves: LinesByTag = {}
    for event in _records(stream, checksum_bytes=4):
        summaries = map(fields_of, event.get(5, ()))
        for value in (fields_of(each) for summary in summaries for each in summary.get(1, ())):
            numbers = [*_floats(value.get(2, ()), "f"), *_means(value.get(5, ()))]
            texts: List[bytes] = []
            for tensor in map(fields_of, value.get(8, ())):
                if tensor.get(1) == [_STRING]:
                    texts += tensor.get(8, ())
                code = _TENSORBOARD_NUMBERS.get(tensor.get(1, [0])[0])
                content = tensor.get(4) or tensor.get(5) or tensor.get(6) or []
                numbers += _floats(content, code) if code else []
            _add_point(curves, value.get(1, [b""])[0], event.get(2, [0])[0], numbers, texts)
    return curves


def read_visualdl(stream: IO[bytes]) -> LinesByTag:
    """Read the scalars and texts of a record file."""
    curves: LinesByTag = {}
    for record in _records(stream, checksum_bytes=0):
        for value in map(fields_of, record.get(1, ())):
            tag, numbers = value.get(2, [b""])[0], _floats(value.get(4, ()), "f")
            for tagged in map(fields_of, value.get(14, ())):
                tag += b"/" + tagged.get(1, [b""])[0]
                numbers += _floats(tagged.get(2, [bytes(4)]), "f")
            texts = [text for each in value.get(12, ()) for text in fields_of(each).get(1, ())]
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

    for dtype, shape, size in tensor_layouts(stream):
        yield numpy.frombuffer(stream.read(size), dtype).reshape(shape or [1])


def tensor_layouts(stream: Any) -> Iterator[Tuple[Any, List[int], int]]:
    """Yield each tensor's dtype, shape and number of bytes. The caller reads or skips those."""
    import numpy

    while stream.peek(1):
        version, levels = struct.unpack("<IQ", stream.read(12))
        for _ in range(min(levels, 10)):
            stream.seek(struct.unpack("<q", stream.read(8))[0], 1)
        inner_version, size = struct.unpack("<II", stream.read(8))
        if version or inner_version or size > 1000:
            raise ValueError("it is no tensor")
        description = fields_of(stream.read(size))
        dtype, shape = numpy.dtype(_PADDLE_DTYPES[description[1][0]]), description.get(2, [])
        yield dtype, shape, int(numpy.prod(shape)) * dtype.itemsize


def _add_point(
    curves: LinesByTag, tag: bytes, step: int, numbers: List[float], texts: List[bytes]
) -> None:
    words = [f"{number:#.8g}" for number in numbers]
    # A picture would have a null byte.
    words += (text.decode(errors="replace") for text in texts if b"\0" not in text)
    if words:
        line = " ".join([f"step {step}:", *words])
        curves.setdefault(tag.decode(errors="replace"), []).append(line)


def _floats(contents: Any, code: str) -> List[float]:
    return [number for data in contents for (number,) in struct.iter_unpack("<" + code, data)]


def _means(histograms: Any) -> Iterator[float]:
    for histogram in map(fields_of, histograms):
        count, total = (sum(_floats(histogram.get(field, ()), "d")) for field in (3, 4))
        if count:
            yield total / count


def _records(stream: IO[bytes], checksum_bytes: int) -> Iterator[Fields]:
    """Yield each message. It follows its length, and a checksum may follow each of the two."""
    while True:
        heading = stream.read(8 + checksum_bytes)
        size = int.from_bytes(heading[:8], "little")
        data = stream.read(size + checksum_bytes)
        if not heading or len(data) < size:  # a writer that was not closed may leave half of one
            return
        yield fields_of(data[:size])


def fields_of(data: bytes) -> Fields:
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
    if position > len(data):
        raise ValueError("a field has no end")
    return fields


def _varint(data: bytes, position: int) -> Tuple[int, int]:
    number = 0
    for index, byte in enumerate(data[position : position + 10]):
        number |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return number, position + index + 1
    raise ValueError("a number has no end")
