"""Notes what each sublayer gives inside a Layer whose code is not the user's, such as a ResNet."""

import sys
from threading import get_ident
from types import FrameType
from typing import Any, Callable, Dict, Iterator, List, Tuple

from .imports import when_imported
from .patching import Function, wrap
from .snapshots import MAX_PARTS, Snapshot

_MODULES = ("paddle.fluid.dygraph.layers", "paddle.nn.layer.layers")  # up to 2.4, and from 2.5


class Sublayers:
    """Wraps `Layer.__call__`. `describe` is given the name and the output of each sublayer."""

    def __init__(self, folder: str, describe: Callable[[str, Any], List[Snapshot]]) -> None:
        self._folder, self._describe, self._thread = folder, describe, get_ident()
        # Of the innermost call by the user's code: the names of the sublayers, and their outputs.
        self._names: Dict[int, str] = {}
        self._outputs: List[Snapshot] = []
        self._finished: Dict[int, List[Snapshot]] = {}  # by the frame that made the call

    def watch(self) -> None:
        for name in _MODULES:
            when_imported(name, lambda module: wrap("Layer.__call__", self._wrap, module.__name__))

    def take(self, frame: FrameType) -> List[Snapshot]:
        """The outputs within the Layer that this frame has just called, if it has."""
        return self._finished.pop(id(frame), [])

    def _wrap(self, real_call: Function) -> Function:
        def call(*arguments: Any, **named: Any) -> Any:
            caller, layer = sys._getframe(1), arguments[0]
            if get_ident() != self._thread:
                return real_call(*arguments, **named)
            if not caller.f_code.co_filename.startswith(self._folder):
                output = real_call(*arguments, **named)
                if id(layer) in self._names and len(self._outputs) < MAX_PARTS:
                    name = f"{self._names[id(layer)]} ({type(layer).__name__})"
                    self._outputs += self._describe(name, output)
                return output
            outer = self._names, self._outputs
            self._names, self._outputs = dict(_names_within(layer)), []
            try:
                return real_call(*arguments, **named)
            finally:
                self._finished[id(caller)] = self._outputs
                self._names, self._outputs = outer

        return call


def _names_within(layer: Any, prefix: str = "") -> Iterator[Tuple[int, str]]:
    """Yield the `id` of each Layer within this one, with the path to it."""
    for key, sublayer in vars(layer).get("_sub_layers", {}).items():
        if sublayer is not None:
            yield id(sublayer), prefix + key
            yield from _names_within(sublayer, f"{prefix}{key}.")
