"""Notices an exception that ends one of the script's threads. Python only prints it."""

import sys
import threading
from contextlib import suppress
from functools import wraps
from typing import Any, Callable
from weakref import WeakSet

from .patching import called_from


def watch_threads(folder: str, on_exception: Callable[[BaseException], None]) -> None:
    """Call `on_exception` for the threads that the user's files under `folder` start.

    A library answers for its own threads: a data loader hands their errors on to the script.
    """
    own: "WeakSet[threading.Thread]" = WeakSet()  # noqa: UP037
    real_start = threading.Thread.start
    # What Python calls while it handles the exception. A script that replaces it has caught that.
    hook_name = "excepthook" if hasattr(threading, "excepthook") else "_format_exc"
    real_hook = getattr(threading, hook_name)

    @wraps(real_start)
    def start(thread: threading.Thread) -> None:
        if called_from(folder):
            own.add(thread)
        real_start(thread)

    @wraps(real_hook)
    def hook(*arguments: Any) -> Any:
        error = sys.exc_info()[1]
        is_failure = not (isinstance(error, SystemExit) or sys.is_finalizing())
        with suppress(Exception):
            if error and is_failure and threading.current_thread() in own:
                on_exception(error)
        return real_hook(*arguments)

    threading.Thread.start = start  # type: ignore[assignment, method-assign]
    setattr(threading, hook_name, hook)
