"""Tells from the call stack on whose behalf something is written: the program's, or Paddle's."""

import os
from functools import lru_cache
from types import FrameType
from typing import List, NamedTuple, Optional

_MAX_CALLERS = 5
_GUEST = os.path.dirname(__file__) + os.sep
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
# The modules that describe the installation, as `version.show()` and `run_check()` do.
_ABOUT_PADDLE = ("paddle/version", "paddle/utils/install_check", "paddle/fluid/install_check")


class Authorship(NamedTuple):
    """What a call stack says of its innermost call. An *owner* is what `owner_of` gives."""

    places: str  # the user's lines on it, innermost first: `model.py:7|script.py:20`
    caller: str  # the innermost owner that is not the standard library, or "" if there is none
    logger: Optional[str]  # if it passes through `logging`, the owner that has called that
    is_warning: bool  # it passes through `warnings`
    is_importing: bool  # a library is being imported
    is_failing: bool  # an uncaught exception is being printed, maybe by a library's hook


@lru_cache(maxsize=None)
def owner_of(path: str, folder: str) -> str:
    """Name whose code a file is. The user's files are in `folder`."""
    if path.startswith(folder):
        return "user"
    if path.startswith(_GUEST) or path == "<string>":  # as which the guest is started
        return "guest"
    _, is_installed, name = path.partition("site-packages/")
    if is_installed:
        if name.startswith(_ABOUT_PADDLE):
            return "about-paddle"
        return "paddle" if name.startswith("paddle/") else "library"
    if path.startswith("<frozen importlib"):
        return "importlib"
    if path.startswith((_STANDARD_LIBRARY, "<frozen ")):
        name = path[len(_STANDARD_LIBRARY) :].partition(os.sep)[0]
        return {"logging": "logging", "warnings.py": "warnings"}.get(name, "python")
    return "library"


def read_stack(frame: Optional[FrameType], folder: str) -> Authorship:
    """Read the stack from `frame` outwards."""
    places: List[str] = []
    caller, logger, is_warning, is_importing, is_module = "", None, False, False, False
    is_failing = False
    while frame:
        code = frame.f_code
        owner = owner_of(code.co_filename, folder)
        if owner == "user" and len(places) <= _MAX_CALLERS:
            places.append(f"{code.co_filename[len(folder) + 1 :]}:{frame.f_lineno}")
        if owner == "logging":
            logger = ""
        elif owner in ("user", "paddle", "about-paddle", "library"):
            caller, logger = caller or owner, owner if logger == "" else logger
        is_warning = is_warning or owner == "warnings"
        is_importing = is_importing or (is_module and owner == "importlib")
        is_failing = is_failing or (owner == "guest" and code.co_name == "_print_exception")
        is_module = owner != "user" and code.co_name == "<module>"
        frame = frame.f_back
    return Authorship("|".join(places), caller, logger, is_warning, is_importing, is_failing)
