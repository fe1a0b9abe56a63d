"""Reports the operation at which a script fails, and where its operands came from.

`reduce` writes `f(x)` as `end(begin(tag), f(operand(x)))`, and puts the whole script into a `with`
block of this object. For an experiment, one operand of one operation can be changed.
"""

import json
import sys
import threading
from collections import Counter
from contextlib import suppress
from typing import Any, Callable, Dict, List, NamedTuple, Optional, Sequence, Tuple

from .origins import Notes, Origin, Origins, form_of, with_each_array
from .snapshots import kind_of

# The tag of an operation, which of its runs, which of its operands, and what to do to that.
Experiment = Tuple[int, int, int, str]
MENDED = b'"mended"\n'  # the report that the operation of an experiment has succeeded


class _Running(NamedTuple):
    tag: int
    turn: int  # how often it has begun
    operands: List[Origin]
    iterators: List[type]  # among its arguments


class _Stack(threading.local):
    def __init__(self) -> None:
        self.running: List[_Running] = []  # those that raised stay


class Operations:
    """Each method hands its value on unchanged, except in an experiment."""

    def __init__(self, send: Callable[..., None]) -> None:
        self._send = send
        self._origins, self._layers, self._stack = Origins(), Notes(), _Stack()
        self._turns: Dict[int, int] = Counter()
        self._experiment: Optional[Experiment] = None
        self._may_wrap_layers = False

    def __call__(self, into_layers: bool, experiment: Optional[Experiment]) -> "Operations":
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
        return with_each_array(value, self._take)

    def end(self, tag: int, value: Any, weights: Sequence[Origin] = ()) -> Any:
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
            with_each_array(value, lambda a: self._origins.note(a, tag, own.operands, weights))
        return value

    def _take(self, array: Any) -> Any:
        own = self._stack.running[-1]
        place = own.tag, own.turn, len(own.operands)
        own.operands.append(self._origins.of(array))
        if self._experiment and self._experiment[:3] == place:
            return _changed(array, self._experiment[3])
        return array

    def _meet_layer(self, layer: Any, tag: int) -> None:
        """A call of one of Paddle's Layers counts as the operation that built that Layer.

        So it is seen even where Paddle makes the call, as in a `Sequential`.
        """
        if _is_paddles(type(layer)) and self._layers.get(layer) is None:
            self._layers.set(layer, tag)
        if self._may_wrap_layers:
            self._may_wrap_layers = False
            classes = reversed(type(layer).__mro__)
            self._wrap(next(c for c in classes if _is_paddles(c) and "__call__" in vars(c)))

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


def _is_paddles(kind: type) -> bool:
    return str(kind.__module__).partition(".")[0] == "paddle"


def _weights_of(layer: Any) -> List[Origin]:
    with suppress(Exception):
        return [Origin(*form_of(each)) for each in layer.parameters()]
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
