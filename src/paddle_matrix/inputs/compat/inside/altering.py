"""Writes other weights into the files of some models, and leaves their structure as it is."""

import os
import pickle
from importlib import import_module
from typing import Any, List


def main(names: List[str]) -> None:
    for name in names:
        with open(name, "rb") as stream:
            is_tensors = stream.peek(4)[:4] == bytes(4)
            data = _tensors(stream) if is_tensors else pickle.dumps(_walk(_unpickled(stream)), 4)
        os.unlink(name)
        with open(name, "wb") as output:
            output.write(data)


def _unpickled(stream: Any) -> Any:
    return pickle.load(stream, encoding="latin1")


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
    if not (hasattr(value, "dtype") and (value.dtype.kind == "f" or value.dtype == "uint16")):
        return value  # Paddle stores bfloat16 as uint16
    return (value.reshape(-1)[::-1] + 1).astype(value.dtype).reshape(value.shape)
