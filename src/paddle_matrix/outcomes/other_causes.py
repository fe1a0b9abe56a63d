"""Recognizes failures that are not the bug: an API that a release lacks, or a fault elsewhere."""

import re
import sys
import tomllib
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from paddle_matrix.logs.tracebacks import CHAINED, MISSING_IMPORT, MISSING_MODULE
from paddle_matrix.results.evidence import Evidence, Failure, Frame, Raised
from paddle_matrix.scripts.discovery import missing_among
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import version_key

# A name that a module lacks: `module 'paddle' has no attribute 'nn'`.
_MISSING_ATTRIBUTE = re.compile(r"module '([\w.]+)' has no attr")
# A call that does not fit the signature: `fc() got an unexpected keyword argument 'x'`.
_BAD_CALL = re.compile(
    r"""
    (?:[\w.<>]+\.)? (\w+)\(\)[ ]
    (?: got[ ]an[ ]unexpected[ ]keyword | got[ ]multiple[ ]values | missing[ ]\d+[ ]required
      | takes[ ](?:from[ ])?\d+ | takes[ ]no[ ](?:keyword[ ])?arguments
    )
    """,
    re.VERBOSE,
)
# What Paddle or CUDA says when there is no usable GPU, such as `Cannot use CUDAPlace`.
_NEEDS_GPU = re.compile(
    r"Cannot use (?:CUDA\w*Place|GPU)|CUDA driver version is insufficient|no CUDA-capable device"
    r"|Invalid CUDAPlace|cudaGetDeviceCount failed|not compiled with (?:CUDA|GPU)|no GPU detected"
    r"|use wrong place|device should be gpu|not supported in CPU-only Paddle"
    r"|'ParallelEnv' object has no attribute '_device_id'"
)
# What Paddle says when it needs a library that images do not hold. Its warning that TensorRT is
# missing also comes where none is needed, so that counts only once the TensorRT pass has begun.
_NOT_LOADED = r"(?:Failed to find dynamic library: ?|dynamic library \()\S{0,200}lib"
_ABSENT_LIBRARIES = {
    "NCCL": re.compile(rf"{_NOT_LOADED}nccl"),
    "cuSPARSELt": re.compile(rf"{_NOT_LOADED}cusparseLt|not support cusparseLt"),
    "TensorRT": re.compile(
        rf"{_NOT_LOADED}nvinfer|TensorRT is needed|Load tensorrt (?:api|plugin) \w+ failed"
        r"|Pass tensorrt_subgraph_pass has not been registered|compile with TENSORRT first"
        r"|\[tensorrt_subgraph_pass\](?s:.{0,5000})TensorRT dynamic library is not found"
        r"|TensorRT dynamic library is not found(?s:.{0,20000})\[tensorrt_subgraph_pass\]"
    ),
}
# What the loader says of a library that it looked for by name, and what users of ctypes say.
_NO_LIBRARY = re.compile(
    r"(?<![\w./+-])(lib[\w.+-]{1,80}\.so[.\d]{0,20}): cannot open shared object file"
    r"|^(\w{1,40}) library not found$|^Unable to find (\w{1,40}) shared library"
)
_NO_LIBRARY_IN_LOG = re.compile(
    r"(?:^(?:ImportError|OSError)|error while loading shared libraries): "
    r"(lib[\w.+-]{1,80}\.so[.\d]{0,20}): cannot open shared object file",
    re.MULTILINE,
)
_OTHER_GPU = re.compile(
    r"Invalid CUDAPlace\([1-9]|The device id [1-9]\d* is out of range|id must (?:be )?less than GPU"
)
# Python's words for an operator that a type lacks, such as `bad operand type`.
_MISSING_OPERATOR = re.compile(
    r"has no len\(\)|bad operand type|unsupported operand type|does not support item assignment"
    r"|argument must be a string|not supported between instances"
)
# One of Paddle's types as a message quotes it: `'Variable'` or `'paddle.Tensor'`.
_PADDLE_TYPE = re.compile(r"'(Variable|Parameter|ParamBase|Tensor|paddle\.[\w.]+)'")
_NETWORK_ERRORS = {"URLError", "gaierror", "RequestException", "MaxRetryError"}
# The better known of the standard modules that were removed by 3.13.
_REMOVED_MODULES = {"imp", "distutils", "asyncore", "cgi", "imghdr", "pipes"}
_ATTRIBUTE_HOOKS = ("__getattr__", "__getattribute__")
# The path that ends the message of an ImportError: ` (/lib/paddle/__init__.py)`.
_MODULE_PATH = re.compile(r" \(/.*\)$")
# A call that passes on its caller's arguments: `f(*args)` or `f(self, *inputs)`.
_FORWARDING_CALL = re.compile(r"\(\s*(?:\w+, )*\*\(?(?:\w*args|inputs|extras)")


class Remedies(NamedTuple):
    """The advice that depends on what kind of program has failed."""

    correct_it: str
    add_the_package: str


FOR_A_SCRIPT = Remedies(
    "Correct the script",
    "Add the package to `dependencies` in its header, or put the module beside it",
)


@cache
def _api_changes() -> dict[str, Any]:
    """Load the known changes of Paddle's API from api_changes.toml."""
    return tomllib.loads(Path(__file__).with_name("api_changes.toml").read_text("utf-8"))


def missing_api(raised: Raised, release: str) -> str | None:
    """Describe the API that the script uses and this release lacks, if that is why it failed.

    A missing name or a refused call counts only where the script itself made it. From deeper inside
    Paddle it may be the bug, unless it fits a known change.
    """
    inside = _frames_past_script(raised)
    direct = all(
        frame.function in _ATTRIBUTE_HOOKS or _forwards_arguments(frame) for frame in inside
    )
    if direct and _is_absent_from_paddle(raised.classes, raised.message):
        return _MODULE_PATH.sub("", raised.message)
    if raised.absent_name:
        return raised.absent_name
    lacks_member = "AttributeError" in raised.classes and raised.of_paddle_class
    lacks_name = raised.imports_all_of_paddle  # one that `import *` did not bring
    call = _BAD_CALL.match(raised.message) if "TypeError" in raised.classes else None
    if direct and (lacks_member or lacks_name or (call and call[1] in raised.paddle_calls)):
        return raised.message
    change = _known_change(raised, release)
    return change and f"{one_line(raised.message, 120)} [known change: {change}]"


def names_missing_api(failure: Failure) -> bool:
    """Return whether a printed error says that a module or name of Paddle's is missing.

    This stands in for `missing_api` where the script caught the exception, so only its text is
    known.
    """
    return _is_absent_from_paddle([str(failure.exception)], failure.message)


def lacks_operator(failure: Failure) -> bool:
    """Return whether a tensor does not support an operation, such as `-x` or `len(x)`.

    That can be the very bug, so the outcome stays an error.
    """
    refused = failure.exception == "TypeError" and _MISSING_OPERATOR.search(failure.message)
    return bool(refused and _PADDLE_TYPE.search(failure.message))


def lack_of_gpu(text: str) -> str | None:
    """Return the cause and the remedy if the text says that there is no usable GPU."""
    if not _NEEDS_GPU.search(text):
        return None
    return (
        "it needs a GPU that this environment does not have. Run it with `--device gpu`, and use "
        "GPU 0"
    )


def outside_paddle(raised: Raised, remedies: Remedies) -> str | None:
    """Return the cause and the remedy if an exception is not Paddle's fault, or else None."""
    if lack := lack_of_gpu(raised.message):
        return lack
    if raised.shadowing_file:
        file = one_line(raised.shadowing_file, 100)
        return f"{file}, which lies beside it, hides the module of that name. Rename the file"
    if _NETWORK_ERRORS.intersection(raised.classes):
        return "it needs the network, but scripts run without one. Put the data beside the script"
    if not all(frame.function in _ATTRIBUTE_HOOKS for frame in _frames_past_script(raised)):
        return _lack_in_another_package(raised, remedies)
    if "SyntaxError" in raised.classes:
        return "it is not valid for that Python. Correct it, or choose another `--python`"
    if "NameError" in raised.classes:
        return f"it uses a name that it never defines. {remedies.correct_it}"
    module = _module_lacking(raised.classes, raised.message)
    if module is None:
        return None
    is_absent = "ModuleNotFoundError" in raised.classes
    if is_absent and _is_standard(module):
        return f"it imports {module}, which that Python does not have. Choose another `--python`"
    if is_absent and not module.startswith("numpy."):
        return f"it imports {module}, which is not installed. {remedies.add_the_package}"
    return (
        f"it asks for something that the installed {module} lacks. {remedies.correct_it}, or "
        f"choose another version with `{'--python' if _is_standard(module) else '--with'}`"
    )


def _lack_in_another_package(raised: Raised, remedies: Remedies) -> str | None:
    """The cause and the remedy if a package other than Paddle imports what is not there."""
    inside = _frames_past_script(raised)
    module = _module_lacking(raised.classes, raised.message)
    if not module or "AttributeError" in raised.classes:
        return None
    importer, provider = one_line(inside[0].package, 60), module.partition(".")[0]
    if "paddle" in (provider, *(frame.package for frame in inside)) or provider == importer:
        return None
    if _is_standard(module):
        return f"{importer} imports from {module} what that Python lacks. Choose another `--python`"
    if "ModuleNotFoundError" in raised.classes and module == provider:
        return f"{importer} imports {module}, which is not installed. {remedies.add_the_package}"
    return (
        f"{importer} imports something that the installed {provider} lacks. Choose another version "
        "of either with `--with`"
    )


def sandbox_limit(evidence: Evidence, failure: Failure, lines: Sequence[str]) -> str | None:
    """Return the cause and the remedy if a failure comes from a limit of the sandbox, or None."""
    if evidence.out_of_processes:
        return "it reached the limit of processes and threads. Raise `processes` in matrix.yaml"
    if "No space left on device" in failure.message:
        return "it fills its folder, which holds a quarter of `--memory`"
    if failure.exception == "CalledProcessError" and failure.message.endswith("exit status 127."):
        return "it starts a program that environments do not have. Do that step beforehand"
    if "Read-only file system" in failure.message:
        return (
            "it writes to a read-only location. Write beside the script, or to a temporary folder"
        )
    reasons = {PurePosixPath(name).name: (name, reason) for name, reason in evidence.left_out}
    for missed in missing_among(reasons, "\n".join(lines[-200:])):
        if "." in missed or not failure.location:  # to Paddle, a mere word may be a variable
            name, reason = reasons[missed]
            return f"it needs {one_line(name, 100)}, which is left out since {reason}"
    return None


def missing_gpu_resource(raised: Raised | None, lines: Sequence[str]) -> str | None:
    """Return the cause and the remedy if a script needs a second GPU or an absent library.

    Where Paddle's message ends the script, only that counts: the script may have survived what
    else is in its log.
    """
    text = raised.message if raised else ""
    if not (raised and involves_paddle(raised)):
        text = "\n".join([*lines[-200:], text])
    for library, pattern in _ABSENT_LIBRARIES.items():
        if pattern.search(text):
            return (
                f"it needs {library}, which is not installed. Change the script so that it does "
                f"not need {library}, if the bug still shows that way"
            )
    if _OTHER_GPU.search(text):
        return "it asks for another GPU, but a run gets only GPU 0. Change the script to use GPU 0"
    return None


def missing_system_library(raised: Raised | None, lines: Sequence[str]) -> str | None:
    """Return the cause and the remedy if a run failed since the loader did not find a library.

    One that Paddle itself opens does not count: it may be one that its wheel should have brought.
    """
    if raised and (said := _NO_LIBRARY.search(raised.message)):
        by_paddle = raised.frames and raised.frames[-1].package == "paddle"
        is_foreign = not (by_paddle or re.search(_NOT_LOADED, raised.message))
        name = said[said.lastindex or 0] if is_foreign else None
    else:
        of_child = not raised or "CalledProcessError" in raised.classes
        name = _library_in_log(lines[-200:], of_child)
    return name and (
        f"it needs the system library {name}, which the environment does not have. Use a "
        "`base_image` that has it, or a package that does without it"
    )


def _library_in_log(lines: Sequence[str], of_child: bool) -> str | None:
    """The library whose lack led to the last error in a log. One that was survived does not count.

    With `of_child`, the last error may only report that a process has failed.
    """
    text = "\n".join(lines)
    for found in _NO_LIBRARY_IN_LOG.finditer(text):
        later = text[found.end() :]
        reports = later.count("subprocess.CalledProcessError")
        chained = sum(map(later.count, CHAINED))
        if (chained or of_child) and later.count("Traceback (most recent") <= chained + reports:
            return found[1]
    return None


def may_need_other_versions(failure: Failure) -> bool:
    """Return whether a failure outside Paddle could go away with another Python or NumPy."""
    module = _module_lacking([str(failure.exception)], failure.message) or ""
    lacks_name = _is_standard(module) or module.partition(".")[0] == "numpy"
    return lacks_name or failure.exception == "SyntaxError"


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names | _REMOVED_MODULES


def involves_paddle(raised: Raised) -> bool:
    """Whether an exception came through Paddle's code, or is about one of its calls or types."""
    in_traceback = any(frame.package == "paddle" for frame in raised.frames)
    named = "paddle" in raised.message.lower() or _PADDLE_TYPE.search(raised.message)
    called = any(f"{name}()" in raised.message for name in raised.paddle_calls)
    return bool(in_traceback or named or called or raised.of_paddle_class)


def is_own_assertion(raised: Raised) -> bool:
    """Return whether the script's own check failed: an `assert`, or one of a testing library."""
    checkers = ("numpy", "unittest", "contextlib", "pytest")
    is_of_pytest = raised.classes[:2] == ("Failed", "OutcomeException")  # `fail`, or `raises`
    return ("AssertionError" in raised.classes or is_of_pytest) and all(
        frame.package in checkers for frame in _frames_past_script(raised)
    )


def _frames_past_script(raised: Raised) -> list[Frame]:
    """Return the frames below the script's last one, innermost first, except those of imports."""
    past = takewhile(lambda frame: not frame.is_own, reversed(raised.frames))
    return [f for f in past if f.package != "importlib" and not f.package.startswith("_")]


def _forwards_arguments(frame: Frame) -> bool:
    """Return whether the frame only passes its arguments on, as a decorator or `__call__` does."""
    forwarded = _FORWARDING_CALL.search(frame.code)
    return bool(forwarded) or "decorator-gen" in frame.file


def _is_absent_from_paddle(classes: Sequence[str], message: str) -> bool:
    """Return whether the error is about a missing module or name within `paddle`."""
    return (_module_lacking(classes, message) or "").partition(".")[0] == "paddle"


def _module_lacking(classes: Sequence[str], message: str) -> str | None:
    """Return the module that the error says is missing, or lacks a name. None for other errors."""
    if not {"ImportError", "ModuleNotFoundError", "AttributeError"}.intersection(classes):
        return None
    if match := MISSING_MODULE.match(message) or _MISSING_ATTRIBUTE.match(message):
        return match[1]
    match = MISSING_IMPORT.match(message)
    return match[2] if match else None


def _known_change(raised: Raised, release: str) -> str | None:
    """Return the description of the entry in api_changes.toml that explains the error, if any."""
    for change in _api_changes()["message"]:
        if change["text"] in raised.message:
            return str(change["description"])
    if raised.entered is None:
        return None
    module, _, name = raised.entered.constructor.rpartition(".")
    for change in _api_changes()["argument"]:
        if module.startswith(change["module"]) and name in change["constructors"]:
            old_call = raised.entered.arguments[change["position"] - 1 :][:1] == (change["type"],)
            if old_call != (version_key(release) < version_key(change["release"])):
                return str(change["description"])
    return None
