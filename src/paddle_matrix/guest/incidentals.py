"""Moves all that a result should not depend on, so that the output which follows it shows.

That is the clock, the process id, the figures of memory and load, and the content of `empty`
arrays. A new process has other addresses and temporary names by itself.
"""

import os
import sys
import threading
import time
from functools import partial, wraps
from typing import Any, Callable, Dict, List, Optional

from .clock import Clock
from .patching import BuiltinLike, called_from, when_imported

_SKIPPED_IDS = 500
_STRETCH = 3
# What tells how much of the machine is in use.
_GAUGES = {
    "os": ["getloadavg"],
    "shutil": ["disk_usage"],
    "tracemalloc": ["get_traced_memory"],
    "psutil": [
        "virtual_memory",
        "cpu_percent",
        "Process.cpu_percent",
        "Process.memory_percent",
        "Process.memory_info",
        "Process.memory_full_info",
    ],
    "paddle.device.cuda": [
        "memory_allocated",
        "max_memory_allocated",
        "memory_reserved",
        "max_memory_reserved",
    ],
}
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
    for module, names in _GAUGES.items():
        when_imported(module, partial(_shrink_figures, clock, folder, names))
    _stretch_waits(clock, folder)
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


def _shrink_figures(clock: Clock, folder: str, names: List[str], module: Any) -> None:
    def shrunk(figures: Any) -> Any:
        clock.elapsed()  # what follows these figures passes as what follows the clock does
        if not isinstance(figures, tuple):
            return 0.0 if isinstance(figures, float) else 1
        return getattr(figures, "_make", tuple)(map(shrunk, figures))

    for class_name, _, name in (each.rpartition(".") for each in names):
        owner = vars(module).get(class_name) if class_name else module
        _replace_result(owner, name, folder, shrunk)


def _stretch_waits(clock: Clock, folder: str) -> None:
    """A background thread that wakes every so often tells the time too, by how often it does."""
    real_wait, real_sleep = threading.Event.wait, time.sleep

    def stretched(seconds: Any, is_own: bool) -> Any:
        if not (seconds and is_own and threading.current_thread().daemon):
            return seconds
        clock.elapsed()
        return _STRETCH * seconds

    def wait(event: threading.Event, timeout: Optional[float] = None) -> bool:
        return real_wait(event, stretched(timeout, called_from(folder)))

    def sleep(seconds: float) -> None:
        is_own = sys._getframe(2).f_code.co_filename.startswith(folder)
        real_sleep(stretched(seconds, is_own))

    threading.Event.wait = wait  # type: ignore[assignment, method-assign]
    time.sleep = BuiltinLike(sleep, real_sleep)


def _fill_empty_arrays(folder: str, fill: Callable[[Any], Any], module: Any) -> None:
    if os.path.dirname(module.__file__) != folder:  # or it is a file of the user's
        for name in ("empty", "empty_like"):
            _replace_result(module, name, folder, fill)


def _fill_array(array: Any) -> Any:
    if array.dtype.kind in "biufc":
        array.fill(_FILLING)
    return array


def _fill_tensor(tensor: Any) -> Any:
    filled = sys.modules["paddle"].full_like(tensor, _FILLING)
    filled.stop_gradient = tensor.stop_gradient
    return filled
