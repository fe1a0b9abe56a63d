"""Writes other weights into the files of some models, and leaves their structure as it is."""

import os
import pickle
from importlib import import_module
from typing import Any, List


def main(names: List[str]) -> None:
    """A file without weights, such as the state of plain SGD, is not written."""
    for name in names:
        with open(name, "rb") as stream:
            data = _tensors(stream) if stream.peek(4)[:4] == bytes(4) else _pickled(stream)
        if data:
            os.unlink(name)
            with open(name, "wb") as output:
                output.write(data)


def _pickled(stream: Any) -> bytes:
    content = pickle.load(stream, encoding="latin1")
    return pickle.dumps(_walk(content), 4) if _has_weights(content) else b""


def _has_weights(value: Any) -> bool:
    if isinstance(value, (dict, list, tuple)):
        return any(map(_has_weights, value.values() if isinstance(value, dict) else value))
    # Paddle stores bfloat16 as uint16.
    return getattr(value, "ndim", 0) > 0 and (value.dtype.kind == "f" or value.dtype == "uint16")


def _tensors(stream: Any) -> bytes:
    import numpy

    data = bytearray(stream.read())
    stream.seek(0)
    for dtype, _, size in import_module("_paddle_matrix.binary_formats").tensor_layouts(stream):
        start = stream.tell()
        data[start : start + size] = _walk(numpy.frombuffer(stream.read(size), dtype)).tobytes()
    return bytes(data)


def _walk(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _walk(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_walk, value))
    if isinstance(value, tuple) or not _has_weights(value):
        return value
    return (value.reshape(-1)[::-1] + 1).astype(value.dtype).reshape(value.shape)
