"""Replaces functions of Paddle's, and tells the script's calls from Paddle's own."""

import os
import sys
from types import FrameType
from typing import Any, Callable, Dict, Optional

Function = Callable[..., Any]

# The modules through which scripts reach places and devices.
_NAMESPACES = (
    *("paddle", "paddle.device", "paddle.framework", "paddle.static", "paddle.inference"),
    "paddle.tensor.creation",
    *("paddle.fluid", "paddle.fluid.core", "paddle.fluid.framework", "paddle.fluid.dygraph"),
    *("paddle.base", "paddle.base.core", "paddle.base.framework", "paddle.base.dygraph"),
)


def wrap(name: str, wrapper: Callable[[Function], Function], module: Optional[str] = None) -> None:
    """Wrap a function or `Class.method` in `module`, or in each of Paddle's modules that has it.

    Modules that share a function share its wrapper too.
    """
    class_name, _, attribute = name.rpartition(".")
    modules = filter(None, map(sys.modules.get, [module] if module else _NAMESPACES))
    owners = {vars(each).get(class_name) if class_name else each for each in modules}
    wrapped: Dict[int, Function] = {}
    for owner in owners:
        real = getattr(owner, "__dict__", {}).get(attribute)
        if real:
            real = getattr(owner, attribute)  # which unwraps a method of a C++ class
            setattr(owner, attribute, wrapped.setdefault(id(real), wrapper(real)))


def hide_from_tracing(core: Any, function: Function) -> Function:
    """Keep `to_static` away from the guest, and from all that the returned `function` calls.

    From 2.6 on it rewrites each function that runs beneath it, and fails on some, as in `json`.
    """
    if not hasattr(core, "eval_frame_skip_file_prefix"):
        return function
    core.eval_frame_skip_file_prefix((os.path.dirname(__file__) + os.sep,))

    def untraced(*args: Any, **kwargs: Any) -> Any:
        tracer = core.set_eval_frame(None)
        try:
            return function(*args, **kwargs)
        finally:
            core.set_eval_frame(tracer)

    return untraced


def called_from(folder: str) -> bool:
    """Whether the function that calls this was itself called from a user's file under `folder`."""
    frame = sys._getframe(2)
    return frame.f_code.co_filename.startswith(folder) and not is_guest(frame)


def is_of_paddle(thing: object) -> bool:
    """Whether Paddle defines a class or a function."""
    return str(getattr(thing, "__module__", "")).partition(".")[0] == "paddle"


def is_guest(frame: FrameType) -> bool:
    return os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__)
