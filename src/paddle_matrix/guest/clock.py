"""A clock that starts at a fixed moment, and moves only when it is read.

Under it every date, duration and rate is far from what a real run shows, and the same in each run.
"""

import ctypes
import gc
import itertools
import sys
import time
from typing import Any, Callable

from .authors import owner_of, read_stack
from .patching import BuiltinLike, when_imported

_START = 1947905251
DATE_AND_TIME = (2031, 9, 23, 4, 47, 31)  # of that moment, in UTC
_TICK = 2**-20  # about a microsecond, which a float can add to a date exactly
_REAL_MONOTONIC = time.monotonic


class Clock:
    """Each reading advances it by a tick. It never runs fast, which would end a time budget early.

    The program's n-th reading also adds `first_step / n` seconds, for one that cannot do with
    durations that round to zero. After `patience` real seconds the clock runs as well, so that a
    loop which waits for it comes to an end. `on_reading` is called when the program first reads it.
    """

    def __init__(
        self, folder: str, first_step: float, patience: float, on_reading: Callable[[], None]
    ) -> None:
        self._folder, self._first_step, self._on_reading = folder, first_step, on_reading
        self._runs_from = _REAL_MONOTONIC() + patience
        self._was_read = False
        # How often Paddle reads the clock depends on the release, and must not show in the rest.
        self._elapsed = {True: 0.0, False: 0.0}
        self._steps = {True: itertools.count(1), False: itertools.count(1)}

    def install(self) -> None:
        for name in ("time", "perf_counter", "monotonic", "process_time", "thread_time", "clock"):
            start = _START if name == "time" else 0
            self._replace(name, self._counter(name, start, float))
            self._replace(f"{name}_ns", self._counter(f"{name}_ns", start, lambda s: int(s * 1e9)))
        localtime, strftime, asctime = time.localtime, time.strftime, time.asctime
        for name in ("localtime", "gmtime", "ctime"):
            self._replace(name, self._with_default(getattr(time, name), self._now))
        self._replace("asctime", self._with_default(asctime, lambda: localtime(self._now())))
        self._replace("strftime", lambda form, *at: strftime(form, *at or [localtime(self._now())]))
        when_imported("datetime", self._replace_in_datetime)

    def elapsed(self) -> float:
        """Read the clock, for the code that has called the guest."""
        frame: Any = sys._getframe()
        while frame.f_back and owner_of(frame.f_code.co_filename, self._folder) == "guest":
            frame = frame.f_back
        by_paddle = owner_of(frame.f_code.co_filename, self._folder) == "paddle"
        if not self._was_read:
            stack = read_stack(frame, self._folder)
            self._was_read = bool(stack.caller) and not stack.is_importing
            if self._was_read:
                self._on_reading()
        step = self._first_step / next(self._steps[by_paddle]) if self._was_read else 0
        self._elapsed[by_paddle] += _TICK + step
        return self._elapsed[by_paddle] + max(0, _REAL_MONOTONIC() - self._runs_from)

    def _now(self) -> float:
        return _START + self.elapsed()

    def _counter(self, name: str, start: int, unit: Callable[[float], Any]) -> Callable[[], Any]:
        real = getattr(time, name, None)

        def read() -> Any:
            caller = owner_of(sys._getframe(2).f_code.co_filename, self._folder)
            # The timeouts of queues, locks and processes have to keep to the real time.
            is_timeout = name == "monotonic" and caller in ("python", "guest")
            return real() if real and is_timeout else unit(start + self.elapsed())

        return read

    @staticmethod
    def _with_default(real: Any, default: Callable[[], Any]) -> Callable[..., Any]:
        return lambda value=None: real(default() if value is None else value)

    @staticmethod
    def _replace(name: str, call: Callable[..., Any]) -> None:
        if hasattr(time, name):
            setattr(time, name, BuiltinLike(call, getattr(time, name)))

    def _replace_in_datetime(self, module: Any) -> None:
        """Change the class itself, since a subclass would show in pickles and checks of types."""
        if not hasattr(module, "timezone"):  # a datetime.py of the user's
            return

        def now(cls: Any, tz: Any = None) -> Any:
            return cls.fromtimestamp(self._now(), tz)

        def utcnow(cls: Any) -> Any:
            return now(cls, module.timezone.utc).replace(tzinfo=None)

        (attributes,) = gc.get_referents(vars(module.datetime))
        attributes.update(now=classmethod(now), today=classmethod(now), utcnow=classmethod(utcnow))
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(module.datetime))
