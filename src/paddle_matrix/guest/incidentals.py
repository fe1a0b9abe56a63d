"""Moves all that a result should not depend on, so that the output which follows it shows.

That is the clock, the process id, the figures of memory in use, and the content of `empty` arrays.
A new process has other addresses and temporary names by itself.
"""

import os
import sys
import threading
from functools import partial, wraps
from typing import Any, Callable, Dict

from .clock import Clock
from .imports import when_imported
from .patching import called_from

_SKIPPED_IDS = 500
_FILLING = 77  # which every dtype can hold


def skip_process_ids() -> None:
    """Use up ids, so that the next process gets one that is far from the last one's."""
    for _ in range(_SKIPPED_IDS):
        thread = threading.Thread()
        thread.start()
        thread.join()


def move_incidentals(settings: Dict[str, float], folder: str, send: Callable[..., None]) -> None:
    """Call this in the script's process. `settings` are the `Clock`'s."""
    clock = Clock(folder, settings["first_step"], settings["patience"], partial(send, "read-clock"))
    clock.install()
    when_imported("resource", partial(_shrink_usage, clock, folder))
    when_imported("psutil", partial(_shrink_memory, clock, folder))
    when_imported("tracemalloc", partial(_shrink_allocations, clock, folder))
    when_imported("paddle.device.cuda", partial(_shrink_allocations, clock, folder))
    when_imported("numpy", partial(_fill_empty_arrays, folder, _fill_array))
    when_imported("paddle", partial(_fill_empty_arrays, folder, _fill_tensor))


def _replace_result(owner: Any, name: str, folder: str, change: Callable[[Any], Any]) -> None:
    """Change what a function gives to the user's own code."""
    real = getattr(owner, name, None)
    if real is None:
        return

    @wraps(real)
    def replaced(*args: Any, **kwargs: Any) -> Any:
        result = real(*args, **kwargs)
        return change(result) if called_from(folder) else result

    setattr(owner, name, replaced)


def _shrink_usage(clock: Clock, folder: str, resource: Any) -> None:
    def shrunk(usage: Any) -> Any:
        return type(usage)([clock.elapsed(), clock.elapsed(), *[1] * (len(usage) - 2)])

    _replace_result(resource, "getrusage", folder, shrunk)


def _shrink_memory(clock: Clock, folder: str, psutil: Any) -> None:
    def shrunk(figures: Any) -> Any:
        clock.elapsed()  # these figures pass as those of a clock do
        is_many = isinstance(figures, tuple)
        return type(figures)(*[1] * len(figures)) if is_many else 0.0

    for name in ("memory_info", "memory_full_info", "memory_percent", "cpu_percent"):
        _replace_result(vars(psutil).get("Process"), name, folder, shrunk)
    for name in ("virtual_memory", "cpu_percent"):
        _replace_result(psutil, name, folder, shrunk)


def _shrink_allocations(clock: Clock, folder: str, module: Any) -> None:
    def shrunk(figures: Any) -> Any:
        clock.elapsed()
        return (1, 1) if isinstance(figures, tuple) else 1

    names = [f"{most}memory_{kind}" for most in ("", "max_") for kind in ("allocated", "reserved")]
    for name in ("get_traced_memory", *names):
        _replace_result(module, name, folder, shrunk)


def _fill_empty_arrays(folder: str, fill: Callable[[Any], Any], module: Any) -> None:
    for name in ("empty", "empty_like") if os.path.dirname(module.__file__) != folder else ():
        _replace_result(module, name, folder, fill)


def _fill_array(array: Any) -> Any:
    if array.dtype.kind in "biufc":
        array.fill(_FILLING)
    return array


def _fill_tensor(tensor: Any) -> Any:
    filled = sys.modules["paddle"].full_like(tensor, _FILLING)
    filled.stop_gradient = tensor.stop_gradient
    return filled
