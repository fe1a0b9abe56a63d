"""Finds a file of the user's that a library has imported in place of the module of its name."""

import os
import sys
from importlib.machinery import PathFinder
from types import FrameType
from typing import Optional, Sequence


def shadowing_file(frames: Sequence[FrameType], message: str, folder: str) -> Optional[str]:
    """Name such a file, if a library's import ran it, or an exception there is about its module."""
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
