"""Follows each array of a script back to the operations that gave it its shape and its dtype.

An *operation* is a call, an operator, an index or an attribute, and is known by its tag. Arrays are
known by their identity, so it does not matter through which variables or functions they travel.
"""

import weakref
from contextlib import suppress
from functools import reduce
from itertools import islice
from operator import mul
from typing import Any, Callable, Dict, Iterable, List, NamedTuple, Optional, Sequence, Tuple

from .snapshots import kind_of

_MAX_ITEMS = 16  # of a list or a dict of arrays
_MAX_DEPTH = 2
_MAX_REMEMBERED = 1000  # forms of samples
_DTYPES = {"fp16": "float16", "fp32": "float32", "fp64": "float64", "bf16": "bfloat16"}

Shape = Tuple[int, ...]
# A tag and its role, the nearest first. A `source` had no array to start from, and a `maker`
# changed one. A `suspect` could have, as `gather` can, although what came out looks the same.
Makers = Tuple[Tuple[int, str], ...]


class Origin(NamedTuple):
    shape: Shape
    dtype: str
    shape_from: Makers = ()
    dtype_from: Makers = ()


def form_of(array: Any) -> Tuple[Shape, str]:
    """The shape and the dtype of a tensor, a static variable or a NumPy array."""
    dtype = str(array.dtype).rpartition(".")[2].lower()  # `VarType.FP32`, or `paddle.float32`
    return tuple(int(length) for length in array.shape), _DTYPES.get(dtype, dtype)


def with_each_array(value: Any, visit: Callable[[Any], Any], depth: int = 0) -> Any:
    """Visit an array, or those in a list or a dict. That is copied only if one is replaced."""
    kind = kind_of(value)
    if kind in ("tensor", "array", "variable"):
        with suppress(Exception):  # such as a variable without a shape
            return visit(value)
    elif type(value) in (list, tuple, dict) and depth < _MAX_DEPTH:
        keys = islice(value if kind == "mapping" else range(len(value)), _MAX_ITEMS)
        visited = [(key, with_each_array(value[key], visit, depth + 1)) for key in keys]
        replaced = {key: item for key, item in visited if item is not value[key]}
        if replaced and kind == "mapping":
            return {**value, **replaced}
        if replaced:
            return type(value)(replaced.get(key, item) for key, item in enumerate(value))
    return value


class Notes:
    """A note on each of some objects, which does not keep them alive."""

    def __init__(self) -> None:
        self._notes: Dict[int, Tuple[Any, Any]] = {}

    def get(self, subject: Any) -> Any:
        reference, note = self._notes.get(id(subject), (None, None))
        return note if reference and reference() is subject else None

    def set(self, subject: Any, note: Any) -> None:
        key, notes = id(subject), self._notes
        notes[key] = weakref.ref(subject, lambda _: notes.pop(key, None)), note


class Origins:
    """The origin of each array that is alive."""

    def __init__(self) -> None:
        self._known = Notes()
        self._samples: Dict[Tuple[Shape, str], Origin] = {}

    def of(self, array: Any) -> Origin:
        """An array that no operation gave is from a loop, such as one over a `DataLoader`."""
        known = self._current(array)
        if known is None:
            known = self._from_samples(array) or Origin(*form_of(array))
            self._known.set(array, known)
        return known

    def note(
        self, array: Any, tag: int, inputs: Sequence[Origin], weights: Sequence[Origin] = ()
    ) -> Any:
        """Note what an operation gave, unless it only handed on an array that was there before."""
        if self._current(array) is None:
            origin = _derived(Origin(*form_of(array)), tag, inputs, weights)
            self._known.set(array, origin)
            if len(self._samples) > _MAX_REMEMBERED:
                self._samples.clear()
            for shape in (origin.shape, origin.shape[1:]):
                self._samples[shape, origin.dtype] = origin
        return array

    def _current(self, array: Any) -> Optional[Origin]:
        known: Optional[Origin] = self._known.get(array)
        return known if known and known[:2] == form_of(array) else None  # or it changed in place

    def _from_samples(self, array: Any) -> Optional[Origin]:
        """The origin of the latest array from which this batch or this row can have been taken."""
        shape, dtype = form_of(array)
        sample = self._samples.get((shape[1:], dtype)) or self._samples.get((shape, dtype))
        return sample._replace(shape=shape) if sample else None


def _derived(new: Origin, tag: int, inputs: Sequence[Origin], weights: Sequence[Origin]) -> Origin:
    """An operation passes on the shape or the dtype that an input had already, or else makes it."""
    own: Makers = ((tag, "maker" if inputs else "source"),)
    same_shape = [each.shape_from for each in inputs if each.shape == new.shape]
    same_dtype = [each.dtype_from for each in inputs if each.dtype == new.dtype]
    is_elementwise = all(_is_elementwise(each, new) for each in inputs)
    if same_shape and not (is_elementwise and all(len(each.shape) < 2 for each in weights)):
        same_shape.insert(0, ((tag, "suspect"),))
    if any(each.dtype == new.dtype for each in weights):
        same_dtype = []
    behind = [] if weights else [each.shape_from for each in inputs if _shows_through(each, new)]
    makers = tuple(maker for maker in _joined(behind) if maker[1] == "maker")
    return new._replace(
        shape_from=_joined(same_shape) or own + makers, dtype_from=_joined(same_dtype) or own
    )


def _shows_through(operand: Origin, result: Origin) -> bool:
    """Whether the result still has a length of the operand's, as after an index or `flatten`."""
    is_flattened = len(result.shape) < len(operand.shape) and _size(result) == _size(operand)
    return is_flattened or bool(set(operand.shape[1:]) & set(result.shape[1:]) - {1})


def _size(array: Origin) -> int:
    return reduce(mul, array.shape, 1)


def _is_elementwise(operand: Origin, result: Origin) -> bool:
    """Whether an operand can be a summand, a bias or a scale, and is no index or matrix."""
    lengths = zip(reversed(operand.shape), reversed(result.shape))
    broadcasts = all(ours in (1, theirs) for ours, theirs in lengths)
    return operand.shape in (result.shape, (), (1,)) or (
        broadcasts and operand.dtype == result.dtype
    )


def _joined(groups: Iterable[Makers]) -> Makers:
    found: List[Tuple[int, str]] = [maker for group in groups for maker in group]
    return tuple(dict.fromkeys(found))
