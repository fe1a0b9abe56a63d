"""Records the whole of each array that is printed with `...` in its middle."""

import os
import sys
from contextlib import suppress
from functools import partial, wraps
from typing import Any, Callable, Optional

from .authors import read_stack
from .patching import when_imported
from .streams import Streams
from .values import Entries, line_for


def record_shortened_arrays(streams: Streams, entries: Entries) -> None:
    """Hook the functions that shorten them, in NumPy, Paddle and pandas."""
    process = os.getpid()

    def send(array: Any) -> None:
        stack = read_stack(sys._getframe(), streams.folder)
        if stack.is_importing or stack.is_warning:
            return
        if os.getpid() == process:
            entries.array(("shortened", stack.places, "", ""), array)
        else:  # a fork has only the streams, which take no arrays
            streams.send("shortened", stack.places, line_for(array).encode() + b"\n")

    def hook(path: str, shortened: Callable[..., Optional[Any]], module: Any) -> None:
        class_name, _, name = path.rpartition(".")
        owner = vars(module).get(class_name) if class_name else module
        real = getattr(owner, "__dict__", {}).get(name)
        if real is None:
            return

        @wraps(real)
        def record(*args: Any, **kwargs: Any) -> Any:
            with suppress(Exception):
                array = shortened(*args, **kwargs)
                if array is not None:
                    send(array)
            setattr(owner, name, real)  # for its calls of itself
            try:
                return real(*args, **kwargs)
            finally:
                setattr(owner, name, record)

        setattr(owner, name, record)

    for module, path, shortened in (
        ("numpy.core.arrayprint", "_leading_trailing", _of_numpy),
        ("numpy._core.arrayprint", "_leading_trailing", _of_numpy),
        ("paddle.tensor.to_string", "_format_tensor", _of_paddle),
        ("pandas.io.formats.format", "DataFrameFormatter.truncate", _of_table),
        ("pandas.io.formats.format", "SeriesFormatter._chk_truncate", _of_series),
    ):
        when_imported(module, partial(hook, path, shortened))


def _of_numpy(array: Any, *_: Any) -> Any:
    return array if array.dtype.kind in "biufc" else None


def _of_paddle(array: Any, summary: bool, *_: Any, **__: Any) -> Any:
    return array if summary else None


def _of_table(formatter: Any) -> Any:
    is_shortened = formatter.is_truncated
    return formatter.frame.select_dtypes("number").to_numpy("float64") if is_shortened else None


def _of_series(formatter: Any) -> Any:
    is_shortened = len(formatter.series) > formatter.max_rows
    return formatter.series.to_numpy("float64") if is_shortened else None
