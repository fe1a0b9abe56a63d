"""Reads pickles, checkpoints and NumPy's files, without making the objects in them."""

import io
import pickle
from contextlib import suppress
from typing import IO, Any

_PARAMETER_NAMES = "StructuredToParameterName@@"  # which `paddle.save` adds to a checkpoint
_PLAIN_MODULES = ("numpy", "collections", "_codecs", "copyreg")
_PLAIN_BUILTINS = {"tuple", "list", "dict", "set", "frozenset", "bytes", "object"}
_PLAIN_BUILTINS |= {"int", "float", "complex"}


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
