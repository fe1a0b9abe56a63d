"""Records the whole of each array that is printed with `...` in its middle."""

import sys
from contextlib import suppress
from functools import partial, wraps
from typing import Any, Callable, Optional

from .authors import read_stack
from .imports import when_imported
from .values import Entries


def record_shortened_arrays(folder: str, entries: Entries) -> None:
    """Hook the functions that shorten them, in NumPy, Paddle and pandas."""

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
                stack = None if array is None else read_stack(sys._getframe(), folder)
                if stack and not (stack.is_importing or stack.is_warning):
                    entries.array(("shortened", stack.places, "", ""), array)
            setattr(owner, name, real)  # for its calls of itself
            try:
                return real(*args, **kwargs)
            finally:
                setattr(owner, name, record)

        setattr(owner, name, record)

    for name in ("numpy.core.arrayprint", "numpy._core.arrayprint"):
        when_imported(name, partial(hook, "_leading_trailing", _of_numpy))
    when_imported("paddle.tensor.to_string", partial(hook, "_format_tensor", _of_paddle))
    when_imported(
        "pandas.io.formats.format", partial(hook, "DataFrameFormatter.truncate", _of_table)
    )
    when_imported(
        "pandas.io.formats.format", partial(hook, "SeriesFormatter._chk_truncate", _of_series)
    )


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
