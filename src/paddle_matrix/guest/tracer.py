"""Records the value of each expression of a script, as one line of JSON each, for `diff`."""

import ast
import builtins
import json
import os
import sys
from collections import Counter
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from itertools import islice
from threading import get_ident
from types import CodeType, FrameType
from typing import Any, Callable, Dict, Iterable, Iterator, List, Optional, Set, Tuple

from . import snapshots
from .instrumentation import TRACER, Instrumenter, Site, compiled_functions, compiles_functions
from .patching import Function, when_imported, wrap
from .snapshots import MAX_PARTS, SHAPED_KINDS, Part, Snapshot, kind_of, parts_of

MAX_BYTES = 16 << 20  # of the trace, without its whole arrays
MAX_WHOLE_BYTES = 6 << 20
# Of one expression, unless they are tensors. A loop that prepares data must not fill the trace.
MAX_PLAIN_VALUES = 250
_MAX_INPUT_PARTS = 8
_MAX_INPUT_ITEMS = 1000

Address = Tuple[str, int, int]  # a file, the number of a site in it, and which evaluation
# Where `Layer` is up to 2.4, and from 2.5.
_LAYER_MODULES = ("paddle.fluid.dygraph.layers", "paddle.nn.layer.layers")


class Tracer:
    """Takes the calls that `Instrumenter` puts into the user's files, in the main thread alone."""

    def __init__(self, folder: str, send: Callable[..., None], wanted: Iterable[Address]) -> None:
        """The arrays at the `wanted` addresses are recorded whole, and others by samples."""
        self._folder, self._send = folder + os.sep, send
        self._wanted = {tuple(address) for address in wanted}
        self._sites: List[Site] = []
        self._evaluations: Dict[int, int] = Counter()
        self._plain_values: Dict[int, int] = Counter()
        self._inputs: Dict[Tuple[int, int], Dict[int, List[Snapshot]]] = {}  # by frame and site
        self._sublayers = _Sublayers(self._folder, self._sublayer_output)
        self._room, self._room_for_whole = MAX_BYTES, MAX_WHOLE_BYTES
        self._gaps: Set[str] = set()
        self._thread = get_ident()
        self._process = os.getpid()
        self._is_recording = False  # reading a value may run code of the user's

    def compile_script(self, source: bytes, path: str) -> CodeType:
        """Compile the script. From now on Layers are watched, and the user's modules rewritten."""
        code = self._compile(source, path)
        vars(builtins)[TRACER] = self
        plainly = SourceFileLoader.source_to_code

        def source_to_code(loader: Any, data: Any, path: Any, *more: Any, **named: Any) -> Any:
            if os.path.abspath(path).startswith(self._folder):
                return self._compile(data, path)
            return plainly(loader, data, path, *more, **named)

        SourceFileLoader.source_to_code = source_to_code  # type: ignore[assignment, method-assign]
        if "compiled" not in self._gaps:
            self._sublayers.watch()
        return code

    def _compile(self, source: bytes, path: str) -> CodeType:
        """Compile one of the user's files with the tracer's calls in it."""
        tree = ast.parse(source, path)
        if compiles_functions(tree):
            self._note_gap("compiled")
        skipped = compiled_functions(tree) if "compiled" in self._gaps else set()
        Instrumenter(os.path.relpath(path, self._folder), self._sites, skipped).visit(tree)
        return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)

    def operand(self, site: int, position: int, name: Optional[str], value: Any) -> Any:
        """Note an input of an expression before that can change it, and hand it on."""
        if kind_of(value) and self._wants(site, value):
            self._quietly(self._note_input, (id(sys._getframe(1)), site), position, name, value)
        return value

    def result(self, site: int, value: Any) -> Any:
        """Record the value of an expression, and hand it on."""
        if get_ident() == self._thread and not self._is_recording:
            self._evaluations[site] += 1
        frame = sys._getframe(1)
        inputs = self._inputs.pop((id(frame), site), {})
        inside = self._sublayers.take(frame)
        if self._wants(site, value):
            self._quietly(self._record, site, frame, value, inputs, inside)
        return value

    def _wants(self, site: int, value: object) -> bool:
        if self._is_recording or self._room < 0:
            return False
        if get_ident() != self._thread:
            self._note_gap("threads")
            return False
        if self._plain_values[site] < MAX_PLAIN_VALUES or kind_of(value) == "tensor":
            return os.getpid() == self._process
        self._note_gap("loops")
        return False

    def _quietly(self, work: Callable[..., None], *arguments: Any) -> None:
        """Do the tracer's own work, of which the script must notice nothing."""
        self._is_recording = True
        try:
            with suppress(Exception):
                work(*arguments)
        finally:
            self._is_recording = False

    def _note_input(self, key: Tuple[int, int], position: int, name: str, value: Any) -> None:
        is_long = kind_of(value) == "sequence" and len(value) > _MAX_INPUT_ITEMS
        parts = () if is_long else islice(parts_of(value, name or ""), _MAX_INPUT_PARTS)
        described = [{"kind": "layer"}] if kind_of(value) == "layer" else []
        self._inputs.setdefault(key, {})[position] = [*described, *self._snapshots(parts, True)]

    def _record(
        self,
        index: int,
        frame: FrameType,
        value: Any,
        inputs: Dict[int, List[Snapshot]],
        inside: List[Snapshot],
    ) -> None:
        site, evaluation = self._sites[index], self._evaluations[index]
        is_whole = (site.file, site.number, evaluation) in self._wanted
        parts = _effects(site, frame) or _parts(site, value)
        values = list(self._snapshots(islice(parts, MAX_PARTS), is_whole=is_whole))
        if not (values or inputs) and site.arrays_only:
            return  # such as the `paddle.nn` of `paddle.nn.Linear`
        self._plain_values[index] += not any(each["kind"] == "tensor" for each in values)
        step = dict(site._asdict(), evaluation=evaluation, values=values, inside=inside)
        step["inputs"] = [each for _, described in sorted(inputs.items()) for each in described]
        line = json.dumps(step).encode() + b"\n"
        self._room -= len(line) - sum(len(each.get("whole", "")) for each in values)
        if self._room < 0:
            self._note_gap("length")
        else:
            self._send("traced", line)

    def _snapshots(
        self, parts: Iterable[Part], are_inputs: bool = False, is_whole: bool = False
    ) -> Iterator[Snapshot]:
        """Describe the parts that can be read. Of an input array, no numbers go along."""
        for part in parts:
            with_samples = not (are_inputs and snapshots.is_array(part[1]))
            limit = self._room_for_whole if is_whole else 0
            described = None
            with suppress(Exception):
                described = snapshots.snapshot(part, with_samples, limit)
            if described is None:
                self._note_gap("unreadable" if kind_of(part[1]) == "tensor" else None)
                continue
            self._note_gap("static" if described["kind"] == "variable" else None)
            self._room_for_whole -= len(described.get("whole", "")) * 3 // 4
            yield described

    def _sublayer_output(self, name: str, output: Any) -> List[Snapshot]:
        described: List[Snapshot] = []
        if self._room >= 0 and "compiled" not in self._gaps:
            parts = islice(parts_of(output, name, optional=True), _MAX_INPUT_PARTS)
            self._quietly(described.extend, self._snapshots(parts))
        return described

    def _note_gap(self, gap: Optional[str]) -> None:
        """Tell the host, once, of a kind of thing that was not recorded."""
        if gap and gap not in self._gaps:
            self._gaps.add(gap)
            self._send("traced", json.dumps({"gap": gap}).encode() + b"\n")


def _parts(site: Site, value: Any) -> Iterable[Part]:
    if not site.arrays_only:
        return parts_of(value)
    is_short = kind_of(value) == "sequence" and len(value) <= _MAX_INPUT_PARTS
    named = [(f"[{n}]", item) for n, item in enumerate(value)] if is_short else [("", value)]
    return [(name, item, is_short) for name, item in named if kind_of(item) in SHAPED_KINDS]


def _effects(site: Site, frame: FrameType) -> List[Part]:
    """What a call that returns nothing has done: the gradients, or the updated parameters."""
    if site.call == "backward":
        gradients = ((n, snapshots.gradient_of(t)) for n, t in snapshots.trainable_in(frame))
        return [(f"the gradient of {n}", each, True) for n, each in gradients if each is not None]
    if site.call in ("step", "minimize"):
        return [(name, tensor, True) for name, tensor in snapshots.trainable_in(frame)]
    return []


class _Sublayers:
    """Notes what each sublayer gives inside a Layer whose code is not the user's, as in a ResNet.

    It wraps `Layer.__call__`. `describe` is given the name and the output of each sublayer.
    """

    def __init__(self, folder: str, describe: Callable[[str, Any], List[Snapshot]]) -> None:
        self._folder, self._describe, self._thread = folder, describe, get_ident()
        # Of the innermost call by the user's code: the names of the sublayers, and their outputs.
        self._names: Dict[int, str] = {}
        self._outputs: List[Snapshot] = []
        self._finished: Dict[int, List[Snapshot]] = {}  # by the frame that made the call

    def watch(self) -> None:
        for name in _LAYER_MODULES:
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
