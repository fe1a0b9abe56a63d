"""Shortens Python's shutdown after a warm start, where the script has left nothing behind.

Nearly all of a shutdown goes into taking apart the modules that the launcher imported, which are
the same for every script. A quick exit leaves those alone. All else is Python's own shutdown: the
`atexit` callbacks, the end of the script's objects and of Paddle's programs and scopes, and the C++
destructors.
"""

import atexit
import ctypes
import gc
import io
import os
import signal
import sys
import types
from itertools import filterfalse
from typing import Any, Callable, List, Optional, Set, Tuple

# The modules that are shut down as usual, since they hold what a script has made.
_STATEFUL = {"__main__", "builtins", "sys"} | {
    f"paddle.{package}.{module}"
    for package in ("fluid", "base")
    for module in ("framework", "executor", "core", "core_avx", "core_noavx", "libpaddle")
}
# Paddle's C++ classes whose destructors only free memory. A reader or a queue is not among them.
_PLAIN_CLASSES = {
    *("BlockDesc", "OpDesc", "ProgramDesc", "VarDesc", "VarType", "DataType", "Value"),
    *("CPUPlace", "Place", "DenseTensor", "LoDTensor", "Tensor", "VarBase"),
    *("Executor", "Scope", "_Scope", "pybind11_object"),
}
_FILES = {io.FileIO, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.TextIOWrapper}
_TIMERS = (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF)


class QuickExit:
    """Decides at exit whether the preloaded modules can be left out of the shutdown.

    Make it before Paddle is imported, so that its `atexit` callback is the last to be called.
    """

    def __init__(self) -> None:
        self._preloaded: Set[str] = set()
        self._before: Optional[Tuple[object, ...]] = None
        self._on_quick_exit: Optional[Callable[[], None]] = None
        atexit.register(self._decide)

    def note_modules(self) -> None:
        """Take the modules that are imported by now as those that a quick exit may leave alone."""
        self._preloaded = set(sys.modules)

    def prepare(self) -> None:
        """Note what the script's process holds before the script starts. Python 3.6 cannot."""
        if hasattr(gc, "freeze"):
            self._before = _process_state()
            gc.freeze()  # the collector now sees only the objects that are made from here on

    def allow(self, on_quick_exit: Callable[[], None]) -> None:
        """Say that the script has ended well. Without that, the shutdown is whole."""
        self._on_quick_exit = on_quick_exit

    def _decide(self) -> None:
        if self._before is None:
            return
        if not (self._on_quick_exit and self._is_safe()):
            gc.unfreeze()
            return
        self._on_quick_exit()
        # Python takes apart what is in `sys.modules`, and what no longer has a reference.
        spared = [sys.modules.pop(name, None) for name in self._preloaded - _STATEFUL]
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(spared))

    def _is_safe(self) -> bool:
        """Whether nothing is left that could print, crash or hang in the rest of a shutdown."""
        try:
            new_modules = [m for name, m in sys.modules.items() if name not in self._preloaded]
            return (
                _process_state() == self._before
                and len(os.listdir("/proc/self/task")) == 1
                and not _has_children()
                and not any(map(_is_third_party_extension, new_modules))
                and all(map(_ends_quietly, _new_classes()))
            )
        except Exception:  # the script has changed something that these checks rely on
            return False


def _process_state() -> Tuple[object, ...]:
    """Give what has to be the same after a script as before it."""
    descriptors = [f"/proc/self/fd/{number}" for number in os.listdir("/proc/self/fd")]
    return (
        os.getpid(),
        {path: os.readlink(path) for path in descriptors if os.path.lexists(path)},
        (sys.stdin, sys.stdout, sys.stderr, sys.gettrace(), sys.getprofile()),
        [signal.getitimer(timer) for timer in _TIMERS],
    )


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _is_third_party_extension(module: object) -> bool:
    """Whether it is compiled code that does not come with Python."""
    path = str(vars(module).get("__file__")) if isinstance(module, types.ModuleType) else ""
    return path.endswith(".so") and "/lib-dynload/" not in path


def _new_classes() -> Set[type]:
    """Give the classes, bases included, of the objects that the script has made."""
    made: List[Any] = gc.get_objects()
    made += filterfalse(gc.is_tracked, gc.get_referents(*made))  # such as most C++ objects
    kinds = {type(each) for each in made if not _has_ended(each)}
    return {base for kind in kinds for base in kind.__mro__}


def _has_ended(thing: Any) -> bool:
    """Whether it is a closed file or a finished generator, whose finalizer has nothing to do."""
    kind = type(thing)
    return thing.closed if kind in _FILES else kind is types.GeneratorType and not thing.gi_frame


def _ends_quietly(kind: type) -> bool:
    """Whether the end of such an object runs neither a finalizer nor an unknown destructor."""
    if "__del__" in vars(kind):
        return False
    is_native, is_enum = "pybind11" in type(kind).__name__, "__members__" in vars(kind)
    return not is_native or is_enum or kind.__name__ in _PLAIN_CLASSES
