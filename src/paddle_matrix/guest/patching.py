"""Calls back on imports, wraps functions, and tells the script's calls from Paddle's."""

import os
import sys
from functools import partial
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any, Callable, Dict, Optional, Sequence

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


class BuiltinLike:
    """Like a built-in function, it can be pickled, and does not become a method in a class."""

    def __init__(self, call: Function, real: Any, module: str = "time") -> None:
        self._call, self._module, self.__name__ = call, module, real.__name__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._call(*args, **kwargs)

    def __reduce__(self) -> Any:
        return getattr, (_Module(self._module), self.__name__)


class _Module:
    def __init__(self, name: str) -> None:
        self._name = name

    def __reduce__(self) -> Any:
        return __import__, (self._name,)


def replace_in_os(name: str, replacement: Function) -> None:
    """Replace a function of `os`. The replacement gets the present one as its first argument."""
    real = getattr(os, name)
    function = BuiltinLike(partial(replacement, real), real, "os")
    for abilities in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        abilities.update([function] if real in abilities else ())
    accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)  # up to Python 3.10
    for owner in (os, accessor):
        if getattr(owner, name, None) is real:
            setattr(owner, name, function)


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


class ImportHook:
    """A finder that calls `before` and `after` around each import of the module `name`.

    Wrapping the loader would put this file into the tracebacks and warnings of that import. So the
    hook watches `_initializing` instead, a flag that importlib sets on the module's spec while the
    module runs.
    """

    def __init__(
        self, name: str, before: Callable[[], object], after: Callable[[], object]
    ) -> None:
        self._name, self._before, self._after = name, before, after

    def find_spec(
        self, name: str, path: Optional[Sequence[str]], target: Optional[ModuleType] = None
    ) -> Optional[ModuleSpec]:
        """Ask the finders after this one for the module, and watch the spec that they give."""
        if name != self._name:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                self._watch(spec)
                return spec
        return None

    def _watch(self, spec: ModuleSpec) -> None:
        original = type(spec)

        def set_attribute(spec: ModuleSpec, name: str, value: object) -> None:
            original.__setattr__(spec, name, value)
            if name == "_initializing" and value:
                self._before()
            elif name == "_initializing":
                spec.__class__ = original
                self._after()

        spec.__class__ = type(original.__name__, (original,), {"__setattr__": set_attribute})


def around_import(name: str, before: Callable[[], object], after: Callable[[], object]) -> None:
    """Call `before` when the import of `name` begins, and `after` when it ends or fails.

    Both are called at once if the module is already imported, as it is after a warm start.
    """
    if name in sys.modules:
        before()
        after()
    else:
        sys.meta_path.insert(0, ImportHook(name, before, after))


def when_imported(name: str, action: Callable[[ModuleType], object]) -> None:
    """Call `action` with the module `name` once it has been imported without an error."""

    def after() -> None:
        if sys.modules.get(name):
            action(sys.modules[name])

    around_import(name, lambda: None, after)
