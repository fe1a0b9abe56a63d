"""Describes a script's values in JSON, without changing them or keeping them alive."""

import base64
import zlib
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from types import FrameType
from typing import Any, Dict, Iterator, List, Optional, Tuple

SAMPLES = 64
MAX_PARTS = 500  # of one value, such as the parameters of a Layer
_MAX_DEPTH = 3
_ARRAY_KINDS = ("tensor", "array")
SHAPED_KINDS = (*_ARRAY_KINDS, "variable")  # a static variable has no numbers
# What a class of Paddle's or NumPy's is, by its name.
_KINDS = {
    "paddle": {"Tensor": "tensor", "VarBase": "tensor", "Layer": "layer"},
    "numpy": {"ndarray": "array", "number": "number", "bool_": "number", "bool": "number"},
    "builtins": {"int": "number", "float": "number", "complex": "number", "NoneType": "none"},
}
_KINDS["paddle"].update(Variable="variable", Value="variable", OpResult="variable")
_KINDS["builtins"].update(list="sequence", tuple="sequence", dict="mapping")

Snapshot = Dict[str, Any]
Part = Tuple[str, Any, bool]  # a name, a value, and whether a release may well lack it


def kind_of(value: Any) -> Optional[str]:
    """One of the values of `_KINDS`, or None for an object that is not looked into."""
    of_value: type = type(value)
    kind = _kind_of_class(of_value)
    is_eager = kind == "variable" and "_ivar" in getattr(value, "__dict__", ())  # up to 1.6
    return "tensor" if is_eager else kind


@lru_cache(maxsize=1024)
def _kind_of_class(of_value: type) -> Optional[str]:
    classes = ((str(each.__module__).partition(".")[0], each.__name__) for each in of_value.__mro__)
    kinds = (_KINDS.get(package, {}).get(name) for package, name in classes)
    return next(filter(None, kinds), None)


def is_array(value: object) -> bool:
    return kind_of(value) in _ARRAY_KINDS


def parts_of(value: Any, name: str = "", optional: bool = False, depth: int = 0) -> Iterator[Part]:
    """Yield the arrays and numbers in a value. A list of plain numbers counts as one array."""
    kind = kind_of(value)
    if kind == "layer":
        yield from ((path, parameter, True) for path, parameter in _parameters(value, name))
    elif kind == "mapping" and depth < _MAX_DEPTH:
        for key, item in islice(dict.items(value), MAX_PARTS):
            if isinstance(key, (str, int)):
                yield from parts_of(item, f"{name}[{key!r}]", True, depth + 1)
    elif kind == "sequence" and depth < _MAX_DEPTH and not _holds_only_numbers(value):
        for index, item in enumerate(islice(value, MAX_PARTS)):
            yield from parts_of(item, f"{name}[{index}]", optional, depth + 1)
    elif kind and kind != "mapping":
        yield name, value, optional


def _holds_only_numbers(items: Any, depth: int = 0) -> bool:
    if depth > 8 or kind_of(items) != "sequence":
        return kind_of(items) == "number"
    return all(_holds_only_numbers(item, depth + 1) for item in items)


def _parameters(layer: Any, name: str) -> Iterator[Tuple[str, Any]]:
    """Yield a Layer's parameters under the names of their attributes, which every release has."""
    prefix = f"{name}." if name else ""
    for key, parameter in vars(layer).get("_parameters", {}).items():
        if parameter is not None:
            yield prefix + key, parameter
    for key, sublayer in vars(layer).get("_sub_layers", {}).items():
        if sublayer is not None:
            yield from _parameters(sublayer, prefix + key)


def trainable_in(frame: FrameType) -> Iterator[Tuple[str, Any]]:
    """Yield each tensor that takes a gradient and that the frame can name, also within a Layer."""
    variables = {**frame.f_globals, **frame.f_locals}
    attributes = getattr(variables.get("self"), "__dict__", {})
    variables.update((f"self.{name}", value) for name, value in attributes.items())
    seen = set()
    for name, value in sorted(variables.items()):
        parts = parts_of(value, name) if kind_of(value) in ("layer", "tensor") else ()
        for path, tensor, _ in parts:
            if id(tensor) not in seen and kind_of(tensor) == "tensor" and not tensor.stop_gradient:
                seen.add(id(tensor))
                yield path, tensor


def gradient_of(tensor: Any) -> Any:
    """A tensor's gradient, or None. The public ways to it warn in some releases."""
    with suppress(Exception):
        return tensor._grad_ivar() if hasattr(tensor, "_grad_ivar") else tensor.gradient()
    return None


def snapshot(part: Part, with_samples: bool = True, whole_up_to: int = 0) -> Optional[Snapshot]:
    """Describe a part. Its numbers go along if they take at most `whole_up_to` bytes.

    None if it holds no numbers that can be read, as a sparse tensor or an array of text.
    """
    name, value, optional = part
    kind = kind_of(value)
    described: Snapshot = {"name": name[:200], "kind": kind, "optional": optional}
    if kind in ("none", "variable"):
        return described
    array, dtype = as_array(value, kind)
    if array is None:
        return None
    import numpy

    flat: Any = numpy.ascontiguousarray(array).reshape(-1)
    with numpy.errstate(all="ignore"):
        sizes = numpy.abs(flat[numpy.isfinite(flat)].astype(numpy.result_type(flat, "float32")))
        described.update(shape=array.shape, magnitude=float(sizes.sum(dtype="float64")))
    described.update(dtype=dtype, encoding=flat.dtype.str, checksum=zlib.crc32(flat))
    if with_samples:
        spread = numpy.linspace(0, flat.size - 1, min(flat.size, SAMPLES)).round().astype(int)
        described["samples"] = base64.b64encode(flat[spread].tobytes()).decode()
    if flat.size > SAMPLES and flat.nbytes <= whole_up_to:
        described["whole"] = base64.b64encode(flat.tobytes()).decode()
    return described


def as_array(value: Any, kind: Optional[str]) -> Tuple[Any, Optional[str]]:
    """The value's numbers and its dtype. Plain numbers have none, since NumPy 2 changed theirs."""
    import numpy

    if kind == "tensor" and not _is_readable(value):
        return None, None
    if kind == "sequence" and not _is_rectangular(value):
        return None, None
    array = numpy.asarray(value.numpy() if kind == "tensor" else value)
    if array.dtype.kind not in "biufc":
        return None, None
    if kind == "tensor" and str(value.dtype).lower().endswith(("bfloat16", "bf16")):
        return numpy.asarray(array.astype("uint32") << 16, "uint32").view("float32"), "bfloat16"
    return array, array.dtype.name if kind in _ARRAY_KINDS else None


def _is_readable(tensor: Any) -> bool:
    """Whether it is dense and has its memory. Reading another may crash the process."""
    odd = ("is_sparse", "is_selected_rows", "_is_sparse")
    if any(getattr(tensor, name, bool)() for name in odd):
        return False
    return not hasattr(tensor, "_is_initialized") or tensor._is_initialized() or 0 in tensor.shape


def _is_rectangular(items: Any) -> bool:
    """Whether nested lists of numbers make an array. NumPy warns of those that do not."""
    level: List[Any] = [items]
    while level and kind_of(level[0]) == "sequence":
        if len({len(each) if kind_of(each) == "sequence" else None for each in level}) > 1:
            return False
        level = [item for each in level for item in each]
    return all(kind_of(item) == "number" for item in level)
