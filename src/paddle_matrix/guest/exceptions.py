"""Notices exceptions, and describes each for the host, which decides what it means.

This has to happen in the script's process, where its frames and objects still exist.
"""

import ast
import builtins
import inspect
import linecache
import os
import re
import sys
import threading
import traceback
import warnings
from contextlib import suppress
from functools import wraps
from importlib.machinery import PathFinder
from types import FrameType, ModuleType
from typing import Any, Callable, Dict, Iterator, List, Optional, Sequence, Set, Tuple
from weakref import WeakSet

from .os_text import from_os
from .patching import called_from, is_guest, is_of_paddle, when_imported

_MAX_MESSAGE = 30_000
_MAX_FRAMES = 60
_MAX_TESTS = 5
# "'Tensor' object has no attribute 'foo'": the class, and the attribute.
_MISSING_ATTRIBUTE = re.compile(r"(?:type object )?'([\w.]+)' (?:object )?has no attribute '(\w+)'")
_MISSING_NAME = re.compile(r"has no attribute '?(\w+)")
_FAILED_IMPORT = re.compile(r"cannot import name '(\w+)'")
# The start of a TypeError such as "Linear.forward() got an unexpected…": class and function.
_REFUSED_CALL = re.compile(r"(?:(\w+)\.)?(\w+)\(\) ")
_STAR_IMPORT = re.compile(r"^\s*from paddle[\w.]* import \*", re.MULTILINE)
_REMOTE_FRAME = re.compile(r'File "([^"]+)", line (\d+), in (\S+)')  # in a traceback as text
# How `paddle.distributed.spawn` quotes a worker's traceback: its frames, class and message.
_FROM_SPAWN = re.compile(
    r"Process \d+ terminated with the following error:(.*\n  File .*?)\n([\w.]+)(?:: |$)(.*)", re.S
)
_UNKNOWN = object()
_EXCEPTION_GROUP: Any = getattr(builtins, "BaseExceptionGroup", ())  # from Python 3.11 on


class FailedTests:
    """Records the first few exceptions that unittest catches, in `seen`.

    They never reach the runner, and the script's exit status may not show them.
    """

    def __init__(self, folder: str) -> None:
        self.seen: List[Dict[str, Any]] = []
        self._folder = folder
        when_imported("unittest.result", self._patch_results)

    def _patch_results(self, module: ModuleType) -> None:
        result = module.TestResult
        for name in ("addError", "addFailure", "addSubTest"):
            setattr(result, name, self._recording(getattr(result, name)))

    def _recording(self, method: Callable[..., None]) -> Callable[..., None]:
        @wraps(method)
        def record(*args: Any, **kwargs: Any) -> None:
            info = kwargs.get("err", args[-1])
            if isinstance(info, tuple) and info[1] is not None and len(self.seen) < _MAX_TESTS:
                self.seen.append(describe_exception(info[1], self._folder))
            method(*args, **kwargs)

        return record


def watch_threads(folder: str, on_exception: Callable[[BaseException], None]) -> None:
    """Call `on_exception` for the threads that the user's files under `folder` start.

    Python only prints an exception that ends one. A library answers for its own threads: a data
    loader hands their errors on to the script.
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


def describe_exception(error: BaseException, folder: str) -> Dict[str, Any]:
    """Give an exception's classes, message and frames, and clues that an API is missing.

    Files under `folder` are the user's. `results.evidence.Raised` lists the fields.
    """
    error, frames = _unwrap(error)
    details: Dict[str, Any] = {
        "classes": [cls.__name__[:200] for cls in type(error).__mro__[:10]],
        "message": _message(error),
        "frames": [_describe_frame(frame, line, folder) for frame, line in frames],
    }
    if isinstance(error, SyntaxError) and str(error.filename).startswith(folder):
        details["frames"].append(
            _describe_location(str(error.filename), error.lineno or 1, "<module>", folder)
        )
    if type(error.__cause__).__name__.endswith("RemoteTraceback"):  # raised in a worker process
        details["frames"] += _quoted_frames(_message(error.__cause__ or error), folder)
    spawned = _FROM_SPAWN.search(details["message"].rstrip())
    if spawned:
        name = spawned[2].rpartition(".")[2]
        bases = getattr(getattr(builtins, name, None), "__mro__", Exception.__mro__)
        details["classes"] = [name[:200], *(b.__name__ for b in bases if b.__name__ != name)]
        details["message"] = spawned[3]
        details["frames"] += _quoted_frames(spawned[1], folder)
    own = [n for n, (frame, _) in enumerate(frames) if frame.f_code.co_filename.startswith(folder)]
    # These look at the script's objects, which may do anything, and parse its source once more.
    with suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        stack = [frame for frame, _ in frames]
        details["shadowing_file"] = _shadowing_file(stack, details["message"], folder)
        if own:
            script_frame, line = frames[own[-1]]
            details["entered"] = _called_constructor(stack[own[-1] + 1 :])
            if isinstance(error, ImportError):
                details["message"] = _with_module_name(details["message"], *frames[-1])
            if isinstance(error, TypeError):
                calls = _paddle_calls(script_frame, line, details["message"])
                details["paddle_calls"] = sorted(set(calls))
            if isinstance(error, NameError):
                star_import = _STAR_IMPORT.search(_source_of(script_frame))
                details["imports_all_of_paddle"] = bool(star_import)
            if isinstance(error, AttributeError):
                details["of_paddle_class"] = _is_of_paddle_class(details["message"], script_frame)
            details["absent_name"] = _absent_name(details["message"], script_frame)
    return details


def _quoted_frames(text: str, folder: str) -> List[Dict[str, Any]]:
    quoted = _REMOTE_FRAME.findall(text)[-_MAX_FRAMES:]
    return [_describe_location(path, int(line), name, folder) for path, line, name in quoted]


def _unwrap(error: BaseException) -> Tuple[BaseException, List[Tuple[FrameType, int]]]:
    """Give the exception, or the first one inside a group, and the frames that lead to it.

    The guest's wrappers are left out, since plain Python would have none.
    """
    frames = list(traceback.walk_tb(error.__traceback__))
    while isinstance(error, _EXCEPTION_GROUP):
        error = error.exceptions[0]
        frames += traceback.walk_tb(error.__traceback__)
    return error, [pair for pair in frames if not is_guest(pair[0])][-_MAX_FRAMES:]


def _message(error: BaseException) -> str:
    """Give the exception's text, without its middle if it is very long."""
    try:
        text = str(error)
    except Exception:
        return ""
    half = _MAX_MESSAGE // 2
    return text if len(text) <= _MAX_MESSAGE else f"{text[:half]}\n…\n{text[-half:]}"


def _with_module_name(message: str, frame: FrameType, line: int) -> str:
    """Complete "cannot import name 'x'" with the module, which Python names only from 3.7 on."""
    match = _FAILED_IMPORT.fullmatch(message)
    if not match:
        return message
    for node in ast.walk(ast.parse(_source_of(frame))):
        if not isinstance(node, ast.ImportFrom) or node.level:
            continue
        if node.lineno == line and match[1] in (alias.name for alias in node.names):
            return f"{message} from '{node.module}'"
    return message


def _describe_frame(frame: FrameType, line: int, folder: str) -> Dict[str, Any]:
    described = _describe_location(frame.f_code.co_filename, line, frame.f_code.co_name, folder)
    module = str(frame.f_globals.get("__name__") or "")[:200]
    # A library's module is `__main__` too if a command runs it.
    is_run_directly = module == "__main__" and frame.f_code.co_filename.startswith("/")
    if described["module"] != "__main__" and not is_run_directly:
        described["module"] = module
    return described


def _describe_location(path: str, line: int, function: str, folder: str) -> Dict[str, Any]:
    """Describe a line of code. Any file of the user's counts as the module `__main__`."""
    own = path.startswith(folder)
    name = os.path.relpath(path, folder) if own else os.path.basename(path)[:200]
    return {
        "file": from_os(name),
        "line": line or 0,
        "function": function[:200],
        "module": "__main__" if own else path.partition("site-packages/")[2].partition("/")[0],
        "code": _line_of(path, line or 0).strip()[:300],
    }


def _line_of(path: str, line: int) -> str:
    with suppress(Exception):  # linecache imports modules late, and may be given the user's
        return linecache.getline(path, line)
    return ""


def _source_of(frame: FrameType) -> str:
    return "".join(linecache.getlines(frame.f_code.co_filename))


def _called_constructor(frames: List[FrameType]) -> Optional[Dict[str, Any]]:
    """Name the Paddle class whose constructor the script called, and its arguments' types."""
    for frame in frames:
        names = frame.f_code.co_varnames[: frame.f_code.co_argcount]
        if frame.f_code.co_name == "__init__" and len(names) > 1:
            classes = [cls for cls in type(frame.f_locals[names[0]]).__mro__ if is_of_paddle(cls)]
            return {
                "constructor": f"{classes[0].__module__}.{classes[0].__name__}" if classes else "",
                "arguments": [type(frame.f_locals.get(name)).__name__ for name in names[1:5]],
            }
    return None


def _absent_name(message: str, frame: FrameType) -> Optional[str]:
    """Say which attribute in the script a Paddle module lacks, if `message` is about one.

    This reads the source, because under `to_static` it is Paddle that looks the name up, and the
    traceback does not show that the script asked for it.
    """
    missing = _MISSING_NAME.findall(message)
    for node in ast.walk(ast.parse(_source_of(frame))) if missing else ():
        if isinstance(node, ast.Attribute) and node.attr in missing:
            owner = _resolve(node.value, frame)
            of_paddle = inspect.ismodule(owner) and owner.__name__.partition(".")[0] == "paddle"
            if of_paddle and not hasattr(owner, node.attr):
                return f"module '{owner.__name__}' has no attribute '{node.attr}'"
    return None


def _is_of_paddle_class(message: str, frame: FrameType) -> bool:
    """Whether `message` is about an attribute that a class of Paddle's lacks.

    False if the script defines or assigns an attribute of that name.
    """
    match = _MISSING_ATTRIBUTE.match(message)
    if not match:
        return False
    name = match[1].rpartition(".")[2]
    classes = [cls for cls in _all_classes() if cls.__name__ == name]
    if any(cls.__module__ == "builtins" for cls in classes):
        return False
    source = _source_of(frame)
    if re.search(rf"(\bdef {match[2]}\b|\.{match[2]}\s*=[^=])", source):
        return False
    return any(is_of_paddle(base) for cls in classes for base in cls.__mro__)


def _all_classes() -> Set[type]:
    """Find every class that exists in this process."""
    found: Set[type] = set()
    pending = [object]
    while pending:
        fresh = set(type.__subclasses__(pending.pop())) - found
        found |= fresh
        pending.extend(fresh)
    return found


def _paddle_calls(frame: FrameType, line: int, message: str) -> Iterator[str]:
    """Yield the names of the Paddle functions that the statement at `line` calls."""
    tree = ast.parse(_source_of(frame))
    defined = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        lines = [node.lineno for node in ast.walk(call) if hasattr(node, "lineno")]
        if not min(lines) <= line <= max(lines):
            continue
        callee = _resolve(call.func, frame)
        if callee is not _UNKNOWN:
            yield from (name for name, target in _targets(callee) if is_of_paddle(target))
        elif isinstance(call.func, ast.Attribute) and call.func.attr not in defined:
            name = call.func.attr  # a method of some result, as in `(a + b).backward()`
            if any(is_of_paddle(cls) and name in vars(cls) for cls in _all_classes()):
                yield name
        elif isinstance(call.func, ast.Name):
            yield from _paddle_function_in(message, defined)


def _paddle_function_in(message: str, defined: Set[str]) -> Iterator[str]:
    """Yield the function that a TypeError's message names, if it is Paddle's.

    From Python 3.12 on, the variables of a comprehension are gone once it has raised. In
    `[layer(x, bad=1) for layer in layers]`, only the message still shows what was called.
    """
    match = _REFUSED_CALL.match(message)
    if not match:
        return
    owner, name = match.groups()
    if owner:
        classes = [cls for cls in _all_classes() if cls.__name__ == owner]
        if any(map(is_of_paddle, classes)) and all(cls.__module__ != "__main__" for cls in classes):
            yield name
    elif name not in defined:
        modules = [module for key, module in sys.modules.items() if key.startswith("paddle")]
        if any(module and is_of_paddle(vars(module).get(name)) for module in modules):
            yield name


def _targets(callee: Any) -> Iterator[Tuple[str, object]]:
    """Yield the name and the function that really run when `callee` is called."""
    if inspect.isclass(callee):
        inherited = getattr(callee, "__init__")  # noqa: B009
        yield "__init__", inherited if inspect.isfunction(inherited) else callee
    elif inspect.isroutine(callee):
        yield callee.__name__, callee
    else:
        yield "forward", getattr(callee, "forward", None)


def _resolve(node: ast.AST, frame: FrameType) -> Any:
    """Look up a dotted name in a frame, without making any call that it contains.

    Gives `_UNKNOWN` if that cannot be done.
    """
    if isinstance(node, ast.Name):
        for scope in (frame.f_locals, frame.f_globals, vars(builtins)):
            if node.id in scope:
                return scope[node.id]
    elif isinstance(node, ast.Attribute):
        owner = _resolve(node.value, frame)
        return _UNKNOWN if owner is _UNKNOWN else getattr(owner, node.attr, _UNKNOWN)
    elif isinstance(node, ast.Call) and _resolve(node.func, frame) is super:
        instance = frame.f_locals[frame.f_code.co_varnames[0]]
        return super(frame.f_locals.get("__class__", type(instance)), instance)
    return _UNKNOWN


def _shadowing_file(frames: Sequence[FrameType], message: str, folder: str) -> Optional[str]:
    """Name a file of the user's that a library has imported in place of the module of its name.

    That is if the library's import ran it, or an exception there is about its module.
    """
    codes = [frame.f_code for frame in frames if not frame.f_code.co_filename.startswith("<")]
    is_importing = False
    for code in (code for code in codes if code.co_name == "<module>"):
        if is_importing and os.path.dirname(code.co_filename) == folder:
            return os.path.basename(code.co_filename)
        is_importing = not code.co_filename.startswith(folder)
    if all(code.co_filename.startswith(folder) for code in codes):
        return None
    elsewhere = [path for path in sys.path if path and not path.startswith(folder)]
    for file in sorted(set(os.listdir(folder)) - {sys.argv[0]}):
        name = os.path.splitext(file)[0]
        is_imported = getattr(sys.modules.get(name), "__file__", None) == os.path.join(folder, file)
        is_suspect = is_imported and (is_importing or f"'{name}'" in message)
        if is_suspect and PathFinder.find_spec(name, elsewhere):
            return file
    return None
