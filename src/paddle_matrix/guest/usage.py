"""Measures the time and memory that a script takes itself, without its imports."""

import importlib
import os
import resource
import time
from threading import get_ident
from typing import Any, Dict, NamedTuple

from .processes import resident_memory, seconds_waited_for_a_core


class _Reading(NamedTuple):
    seconds: float
    memory: int


def _read() -> _Reading:
    """Read the memory in use, and a clock that stands still while others occupy every core."""
    return _Reading(time.monotonic() - seconds_waited_for_a_core(), resident_memory("VmRSS:"))


class Meter:
    """Measures from its creation on. The user's modules in `folder` count as the script."""

    def __init__(self, folder: str) -> None:
        self._own_modules = {name.partition(".")[0] for name in os.listdir(folder)}
        self._thread = get_ident()
        self._import_depth = 0
        self._excluded = self._before_import = _read()  # what start-up and imports have taken
        self._watch_imports()

    def result(self) -> Dict[str, float]:
        """Give `seconds`, and `peak_memory` in bytes: its own, or that of its largest child."""
        children = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss << 10
        return {
            "seconds": max(0, _read().seconds - self._excluded.seconds),
            "peak_memory": max(0, max(resident_memory("VmHWM:"), children) - self._excluded.memory),
        }

    def _watch_imports(self) -> None:
        """Hook the lock that importlib holds around each import.

        Wrapping the import itself would put this file into its tracebacks and warnings.
        """
        manager: Any = vars(importlib)["_bootstrap"]._ModuleLockManager
        acquire, release = manager.__enter__, manager.__exit__

        def enter(lock: Any) -> None:
            self._step(lock._name, +1)
            acquire(lock)

        def leave(lock: Any, *error: Any) -> None:
            release(lock, *error)
            self._step(lock._name, -1)

        manager.__enter__, manager.__exit__ = enter, leave

    def _step(self, module: str, change: int) -> None:
        """Go into an import or out of one, and exclude what the outermost took."""
        if get_ident() != self._thread or module.partition(".")[0] in self._own_modules:
            return
        self._import_depth += change
        if (self._import_depth, change) == (1, +1):
            self._before_import = _read()
        elif self._import_depth == 0:
            readings = zip(self._excluded, self._before_import, _read())
            self._excluded = _Reading._make(total + now - then for total, then, now in readings)
