"""Reports the operation at which a script fails, and which ones made its operands as they are.

An *operation* is a call, an operator, an index or an attribute, and is known by its tag. Arrays are
known by their identity, so it does not matter through which variables or functions they travel.

`reduce` writes `f(x)` as `end(begin(tag), f(operand(x)))`, and puts the whole script into a `with`
block of `Operations`. For an experiment, one operand of one operation can be changed.
"""

import json
import sys
import threading
import weakref
from collections import Counter
from contextlib import suppress
from functools import reduce
from itertools import islice
from operator import mul
from typing import Any, Callable, Dict, Iterable, List, NamedTuple, Optional, Sequence, Tuple

from .patching import is_of_paddle
from .snapshots import SHAPED_KINDS, kind_of

_MAX_ITEMS = 16  # of a list or a dict of arrays
_MAX_DEPTH = 2
_MAX_REMEMBERED = 1000  # forms of samples
_DTYPES = {"fp16": "float16", "fp32": "float32", "fp64": "float64", "bf16": "bfloat16"}

_Shape = Tuple[int, ...]
# A tag and its role, the nearest first. A `source` had no array to start from, and a `maker`
# changed one. A `suspect` could have, as `gather` can, although what came out looks the same.
_Makers = Tuple[Tuple[int, str], ...]
# The tag of an operation, which of its runs, which of its operands, and what to do to that.
OperandChange = Tuple[int, int, int, str]
MENDED = b'"mended"\n'  # the report that the operation of an experiment has succeeded


class _Lineage(NamedTuple):
    """The form of an array, and the operations that gave it that."""

    shape: _Shape
    dtype: str
    shape_from: _Makers = ()
    dtype_from: _Makers = ()


def form_of(array: Any) -> Tuple[_Shape, str]:
    """The shape and the dtype of a tensor, a static variable or a NumPy array."""
    dtype = str(array.dtype).rpartition(".")[2].lower()  # `VarType.FP32`, or `paddle.float32`
    return tuple(int(length) for length in array.shape), _DTYPES.get(dtype, dtype)


def _with_each_array(value: Any, visit: Callable[[Any], Any], depth: int = 0) -> Any:
    """Visit an array, or those in a list or a dict. That is copied only if one is replaced."""
    kind = kind_of(value)
    if kind in SHAPED_KINDS:
        with suppress(Exception):  # such as a variable without a shape
            return visit(value)
    elif type(value) in (list, tuple, dict) and depth < _MAX_DEPTH:
        keys = islice(value if kind == "mapping" else range(len(value)), _MAX_ITEMS)
        visited = [(key, _with_each_array(value[key], visit, depth + 1)) for key in keys]
        replaced = {key: item for key, item in visited if item is not value[key]}
        if replaced and kind == "mapping":
            return {**value, **replaced}
        if replaced:
            return type(value)(replaced.get(key, item) for key, item in enumerate(value))
    return value


class _Notes:
    """A note on each of some objects, which does not keep them alive."""

    def __init__(self) -> None:
        self._notes: Dict[int, Tuple[Any, Any]] = {}

    def get(self, subject: Any) -> Any:
        reference, note = self._notes.get(id(subject), (None, None))
        return note if reference and reference() is subject else None

    def set(self, subject: Any, note: Any) -> None:
        key, notes = id(subject), self._notes
        notes[key] = weakref.ref(subject, lambda _: notes.pop(key, None)), note


class _Lineages:
    """The lineage of each array that is alive."""

    def __init__(self) -> None:
        self._known = _Notes()
        self._samples: Dict[Tuple[_Shape, str], _Lineage] = {}

    def of(self, array: Any) -> _Lineage:
        """An array that no operation gave is from a loop, such as one over a `DataLoader`."""
        known = self._current(array)
        if known is None:
            known = self._from_samples(array) or _Lineage(*form_of(array))
            self._known.set(array, known)
        return known

    def note(
        self, array: Any, tag: int, inputs: Sequence[_Lineage], weights: Sequence[_Lineage] = ()
    ) -> Any:
        """Note what an operation gave, unless it only handed on an array that was there before."""
        if self._current(array) is None:
            lineage = _derived(_Lineage(*form_of(array)), tag, inputs, weights)
            self._known.set(array, lineage)
            if len(self._samples) > _MAX_REMEMBERED:
                self._samples.clear()
            for shape in (lineage.shape, lineage.shape[1:]):
                self._samples[shape, lineage.dtype] = lineage
        return array

    def _current(self, array: Any) -> Optional[_Lineage]:
        known: Optional[_Lineage] = self._known.get(array)
        return known if known and known[:2] == form_of(array) else None  # or it changed in place

    def _from_samples(self, array: Any) -> Optional[_Lineage]:
        """The lineage of the latest array from which this batch or this row can have been taken."""
        shape, dtype = form_of(array)
        sample = self._samples.get((shape[1:], dtype)) or self._samples.get((shape, dtype))
        return sample._replace(shape=shape) if sample else None


def _derived(
    new: _Lineage, tag: int, inputs: Sequence[_Lineage], weights: Sequence[_Lineage]
) -> _Lineage:
    """An operation passes on the shape or the dtype that an input had already, or else makes it."""
    own: _Makers = ((tag, "maker" if inputs else "source"),)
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


def _shows_through(operand: _Lineage, result: _Lineage) -> bool:
    """Whether the result still has a length of the operand's, as after an index or `flatten`."""
    old, new = operand.shape, result.shape
    is_flattened = len(new) < len(old) and size_of(new) == size_of(old)
    return is_flattened or bool(set(old[1:]) & set(new[1:]) - {1})


def size_of(shape: _Shape) -> int:
    return reduce(mul, shape, 1)


def _is_elementwise(operand: _Lineage, result: _Lineage) -> bool:
    """Whether an operand can be a summand, a bias or a scale, and is no index or matrix."""
    lengths = zip(reversed(operand.shape), reversed(result.shape))
    broadcasts = all(ours in (1, theirs) for ours, theirs in lengths)
    return operand.shape in (result.shape, (), (1,)) or (
        broadcasts and operand.dtype == result.dtype
    )


def _joined(groups: Iterable[_Makers]) -> _Makers:
    return tuple(dict.fromkeys(maker for group in groups for maker in group))


class _Running(NamedTuple):
    tag: int
    turn: int  # how often it has begun
    operands: List[_Lineage]
    iterators: List[type]  # among its arguments


class _Stack(threading.local):
    def __init__(self) -> None:
        self.running: List[_Running] = []  # those that raised stay


class Operations:
    """Each method hands its value on unchanged, except in an experiment."""

    def __init__(self, send: Callable[..., None]) -> None:
        self._send = send
        self._lineages, self._layers, self._stack = _Lineages(), _Notes(), _Stack()
        self._turns: Dict[int, int] = Counter()
        self._experiment: Optional[OperandChange] = None
        self._may_wrap_layers = False

    def __call__(self, into_layers: bool, experiment: Optional[OperandChange]) -> "Operations":
        self._may_wrap_layers, self._experiment = into_layers, experiment
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(self, raised: Optional[type], *_: object) -> None:
        if raised and self._stack.running:
            last = self._stack.running[-1]
            operands = [each._asdict() for each in last.operands]
            report = {"tag": last.tag, "turn": last.turn, "operands": operands}
            self._send("traced", json.dumps(report).encode() + b"\n")

    def begin(self, tag: int) -> int:
        self._turns[tag] += 1
        self._stack.running.append(_Running(tag, self._turns[tag], [], []))
        return tag

    def operand(self, value: Any) -> Any:
        if self._stack.running and hasattr(type(value), "__next__"):
            self._stack.running[-1].iterators.append(type(value))
        return _with_each_array(value, self._take)

    def end(self, tag: int, value: Any, weights: Sequence[_Lineage] = ()) -> Any:
        running = self._stack.running
        while running and running[-1].tag != tag:
            running.pop()
        if not running:
            return value
        own = running.pop()
        if self._experiment and self._experiment[:2] == (tag, own.turn):
            self._send("traced", MENDED)
            raise SystemExit  # or the whole training would follow
        if kind_of(value) == "layer":
            self._meet_layer(value, tag)
        elif own.operands or not own.iterators:  # `next(batches)` makes nothing itself
            _with_each_array(value, lambda a: self._lineages.note(a, tag, own.operands, weights))
        return value

    def _take(self, array: Any) -> Any:
        own = self._stack.running[-1]
        place = own.tag, own.turn, len(own.operands)
        own.operands.append(self._lineages.of(array))
        if self._experiment and self._experiment[:3] == place:
            return _changed(array, self._experiment[3])
        return array

    def _meet_layer(self, layer: Any, tag: int) -> None:
        """A call of one of Paddle's Layers counts as the operation that built that Layer.

        So it is seen even where Paddle makes the call, as in a `Sequential`.
        """
        if is_of_paddle(type(layer)) and self._layers.get(layer) is None:
            self._layers.set(layer, tag)
        if self._may_wrap_layers:
            self._may_wrap_layers = False
            classes = reversed(type(layer).__mro__)
            self._wrap(next(c for c in classes if is_of_paddle(c) and "__call__" in vars(c)))

    def _wrap(self, base: Any) -> None:
        call = base.__call__

        def followed(*arguments: Any, **keywords: Any) -> Any:
            layer, *inputs = arguments
            tag = self._layers.get(layer)
            if tag is None:
                return call(*arguments, **keywords)
            self.begin(tag)
            result = call(layer, *self.operand(inputs), **self.operand(keywords))
            return self.end(tag, result, _weights_of(layer))

        base.__call__ = followed


def _weights_of(layer: Any) -> List[_Lineage]:
    with suppress(Exception):
        return [_Lineage(*form_of(each)) for each in layer.parameters()]
    return []


def _changed(array: Any, change: str) -> Any:
    """The array with other `values`, another `rank`, another `length`, or a dtype of this name."""
    if change == "values":
        return (array * 0).astype(form_of(array)[1])
    if change not in ("rank", "length"):
        return array.astype(change)
    if kind_of(array) == "array":
        return array[None] if change == "rank" else array.repeat(2, -1)
    paddle = sys.modules["paddle"]
    functions = paddle if hasattr(paddle, "concat") else sys.modules["paddle.fluid.layers"]
    if change == "rank":
        return functions.unsqueeze(array, [0])
    return functions.concat([array, array], len(array.shape) - 1)
