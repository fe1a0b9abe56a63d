"""Notices which devices a script asks for, and for what. Applies `cpu-place` and `gpu-place`."""

import sys
from contextlib import suppress
from functools import partial, wraps
from types import FrameType
from typing import Any, Callable, Dict, Optional, Set, Tuple
from weakref import WeakValueDictionary

from .cpu_moves import checks_something, is_also_used_unmoved, is_work_on_cpu, keeps_the_original
from .first_card import Cards
from .gpu_guards import GpuGuards
from .patching import Function, called_from, wrap

# The calls that say where work is done: the purpose, and the position and name of the argument.
_CHOICES = {
    "set_device": ("default", 0, "device"),
    "guard": ("default", 0, "place"),
    "enable_dygraph": ("default", 0, "place"),
    "disable_static": ("default", 0, "place"),
    "Executor.__init__": ("executor", 1, "place"),
    "ParallelExecutor.__init__": ("parallel-executor", 1, "use_cuda"),
    "create_paddle_predictor": ("predictor", 0, "config"),
    "create_predictor": ("predictor", 0, "config"),
    "PaddleInferPredictor.__init__": ("predictor", 1, "config"),
    "PredictorPool.__init__": ("predictor", 1, "config"),
}
_GPU_NAMES = ("gpu", "cuda")
# The string "cpu" as an object of its own, so that `is` recognises an answer of `get_device()`.
# On a GPU machine that would have named the GPU, so a script that hands the answer back to
# `set_device` does not ask for the CPU.
_FOUND_DEVICE = "CPU".lower()


def _marking_answer(real: Function) -> Function:
    @wraps(real)
    def get_device(*args: Any, **kwargs: Any) -> Any:
        name = real(*args, **kwargs)
        return _FOUND_DEVICE if name == "cpu" else name

    return get_device


class Places:
    """The devices that a script asks for. `cards` is given in a GPU cell, and None in a CPU cell.

    For a place that an adaptation has replaced, it remembers the device that was asked for.
    """

    def __init__(
        self,
        core: Any,
        scratch: str,
        cards: Optional[Cards],
        send: Callable[..., None],
        report: Callable[[str], None],
    ) -> None:
        self._core, self._scratch, self._cards = core, scratch, cards
        self._send, self._report = send, report
        self._noted: Set[Tuple[str, str]] = set()
        self._asked_as: Dict[str, Any] = {each: WeakValueDictionary() for each in ("cpu", "gpu")}
        self._moves_to_gpu = False

    def move_to_cpu(self) -> None:
        """Make every way of asking for a GPU give the CPU."""
        core = self._core
        self._intercept_place("CPUPlace", "cpu")
        self._intercept_place("CUDAPlace", "gpu", core.CPUPlace, "cpu-place")
        self._intercept_place("CUDAPinnedPlace", None, core.CPUPlace, "cpu-place")
        if core.is_compiled_with_cuda():
            # Or a GPU wheel takes the GPU as its default place, and exits if there is none.
            core.is_compiled_with_cuda = self._instead(core.is_compiled_with_cuda, bool)
        wrap("cuda_places", lambda real: self._instead(real, self._cpu_for_gpus))
        wrap("cpu_places", self._cpu_places)
        wrap("get_device", _marking_answer)
        for name in ("set_device", "_convert_to_place", "_get_paddle_place"):  # these read "gpu:0"
            wrap(name, self._cpu_only)
        tensor: Any = getattr(sys.modules["paddle"], "Tensor", None)
        symbolic: Any = getattr(sys.modules.get("paddle.pir"), "Value", None)
        for kind in (tensor, symbolic):  # the second as under `to_static`
            if hasattr(kind, "cuda"):
                kind.cuda = self._instead(kind.cuda, self._stay_on_cpu)
        for name, device in (("cpu", "cpu"), ("cuda", "gpu"), ("to", None)):
            if hasattr(tensor, name):
                setattr(tensor, name, self._watched_move(getattr(tensor, name), device))
        wrap("AnalysisConfig.enable_use_gpu", self._gpu_config, core.__name__)
        GpuGuards(self._scratch, partial(self._note, device="none")).watch()
        self._watch_choices()

    def watch_in_gpu_cell(self, move: bool) -> None:
        """Notice what the script asks for. With `move`, its requests for the CPU give the GPU."""
        self._moves_to_gpu = move
        first_gpu = partial(self._core.CUDAPlace, 0) if move else None
        self._intercept_place("CPUPlace", "cpu", first_gpu, "gpu-place")
        self._intercept_place("CUDAPlace", "gpu")
        wrap("cpu_places", self._cpu_places)
        self._watch_choices()

    def forget_requests(self) -> None:
        """Report each request anew, as for the next test of a suite."""
        self._noted.clear()

    def _watch_choices(self) -> None:
        for name, choice in _CHOICES.items():
            wrap(name, partial(self._watched, *choice))
        wrap("Layer.to", partial(self._watched, "layer", 1, "device"), "paddle.nn")
        guard = partial(self._watched, "default", 1, "device")
        wrap("device_guard.__init__", guard, "paddle.device")
        # `to_tensor` and its kin call this. They stay unwrapped, since so many errors pass them.
        creation = "paddle.tensor.creation"
        wrap("_get_paddle_place", partial(self._watched, "tensor", 0, "place"), creation)

    def _watched(self, purpose: str, position: int, keyword: str, real: Function) -> Function:
        """Wrap a function, so that the device which one of its arguments names is noted."""

        @wraps(real)
        def watched(*args: Any, **kwargs: Any) -> Any:
            given = args[position] if position < len(args) else kwargs.get(keyword)
            if given is _FOUND_DEVICE or (given is None and purpose != "executor"):
                return real(*args, **kwargs)
            if purpose == "tensor" or self._recall(given) or called_from(self._scratch):
                chosen = self._choose(purpose, given)
                if position < len(args):
                    args = (*args[:position], chosen, *args[position + 1 :])
                elif keyword in kwargs:
                    kwargs[keyword] = chosen
            return real(*args, **kwargs)

        return watched

    def _choose(self, purpose: str, given: Any) -> Any:
        """Note the device that an argument names, and give the argument to use in its place."""
        if purpose == "parallel-executor":
            device: Optional[str] = "gpu" if given else "cpu"
        else:
            device = self._device_of(given)
        self._note(purpose, device)
        if self._cards and isinstance(given, str) and given.endswith(":0"):
            self._cards.note([0])
        if self._moves_to_gpu and device == "cpu" and isinstance(given, (str, int)):
            self._report("gpu-place")
            return "gpu:0" if isinstance(given, str) else True
        if not self._cards and purpose == "parallel-executor" and given:
            self._report("cpu-place")
            return False
        return given

    def _device_of(self, given: Any) -> Optional[str]:
        """Give "cpu" or "gpu" for a name, a place or a predictor's config, if that can be told."""
        if isinstance(given, str):
            if given.lower().startswith(_GPU_NAMES):
                return "gpu"
            return "cpu" if given.lower() == "cpu" else None
        remembered = self._recall(given)
        if remembered:
            return remembered
        if hasattr(given, "use_gpu"):  # a method, except in a NativeConfig
            uses_gpu = given.use_gpu() if callable(given.use_gpu) else given.use_gpu
            return "gpu" if uses_gpu else "cpu"
        if not self._cards:
            return None  # a place from Paddle, which may stand for a GPU that was asked for earlier
        return "cpu" if "cpu" in str(given).lower() else "gpu"

    def _cpu_only(self, function: Function) -> Function:
        """Wrap a function that takes a device's name, so that it gets "cpu" for any GPU."""

        # `to_static` may trace this function, and can follow only plain code.
        @wraps(function)
        def with_cpu(*args: Any, **kwargs: Any) -> Any:
            device = args[0] if args else kwargs.get("device")
            if isinstance(device, str) and device.lower().startswith(_GPU_NAMES):
                self._report("cpu-place")
                self._note("move", "gpu")
                return self._remember(function("cpu"), "gpu")
            return function(*args, **kwargs)

        return with_cpu

    def _cpu_places(self, real: Function) -> Function:
        @wraps(real)
        def places(*args: Any, **kwargs: Any) -> Any:
            if not called_from(self._scratch):
                return real(*args, **kwargs)
            self._note("place", "cpu")
            if self._moves_to_gpu:
                self._report("gpu-place")
            made = [self._core.CUDAPlace(0)] if self._moves_to_gpu else real(*args, **kwargs)
            return [self._remember(place, "cpu") for place in made]

        return places

    def _gpu_config(self, real: Function) -> Function:
        """Wrap `enable_use_gpu`, after which a CPU wheel's config still says that it uses none."""

        @wraps(real)
        def enable_use_gpu(config: Any, *args: Any, **kwargs: Any) -> Any:
            self._remember(config, "gpu")
            return real(config, *args, **kwargs)

        return enable_use_gpu

    def _cpu_for_gpus(self, *_: Any, **__: Any) -> Any:
        return [self._remember(self._core.CPUPlace(), "gpu")]

    def _stay_on_cpu(self, tensor: Any, *_: Any, **__: Any) -> Any:
        self._note("move", "gpu")
        return tensor

    def _watched_move(self, real: Function, device: Optional[str]) -> Function:
        """Wrap a tensor's `cpu` or `cuda`, or its `to`, whose argument names the device."""

        @wraps(real)
        def move(tensor: Any, *args: Any, **kwargs: Any) -> Any:
            given = device or (args[0] if args else kwargs.get("device"))
            if called_from(self._scratch) and given is not _FOUND_DEVICE:
                self._note_move(tensor, self._device_of(given), sys._getframe(1))
            return real(tensor, *args, **kwargs)

        return move

    def _note_move(self, tensor: Any, device: Optional[str], caller: FrameType) -> None:
        if device == "gpu":
            self._note("tensor" if checks_something(caller) else "move", "gpu")
            if keeps_the_original(caller):
                with suppress(TypeError):  # not every kind of tensor can have a weak reference
                    self._remember(tensor, "gpu")
            if is_also_used_unmoved(caller):
                self._note("fetched", "cpu")
        elif device:
            is_before_gpu = not any(asked == "gpu" for _, asked in self._noted)
            if is_work_on_cpu(caller, is_before_gpu or self._recall(tensor) == "gpu"):
                self._note("fetched", "cpu")

    def _instead(self, real: Function, substitute: Function) -> Function:
        """Give a function that looks like `real`, reports `cpu-place`, and calls `substitute`."""

        @wraps(real)
        def report_and_call(*args: Any, **kwargs: Any) -> Any:
            self._report("cpu-place")
            return substitute(*args, **kwargs)

        return report_and_call

    def _intercept_place(
        self,
        name: str,
        device: Optional[str],
        instead: Optional[Function] = None,
        adaptation: str = "",
    ) -> None:
        """Notice when the script makes a place of the class `name`, and give it `instead()` if set.

        Only the class's `__new__` is replaced, so it stays the class that Paddle knows.
        """
        place = getattr(self._core, name)
        allocate = place.__new__

        def new(cls: type, *args: Any, **kwargs: Any) -> Any:
            if cls is not place or not called_from(self._scratch):
                return allocate(cls)
            self._note("place", device)
            if instead:
                self._report(adaptation)
            made = instead() if instead else allocate(cls)
            return self._remember(made, device) if device else made

        place.__new__ = staticmethod(new)

    def _remember(self, place: Any, device: str) -> Any:
        self._asked_as[device][id(place)] = place
        return place

    def _recall(self, place: Any) -> Optional[str]:
        if id(place) in self._asked_as["gpu"]:
            return "gpu"
        return "cpu" if id(place) in self._asked_as["cpu"] else None

    def _note(self, purpose: str, device: Optional[str]) -> None:
        """Tell the supervisor, once, that the script asked for a device."""
        if device and (purpose, device) not in self._noted:
            self._noted.add((purpose, device))
            self._send("asked", purpose=purpose, device=device)
