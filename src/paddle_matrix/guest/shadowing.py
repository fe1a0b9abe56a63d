"""Finds a file of the user's that a library has imported in place of the module of its name."""

import os
import sys
from importlib.machinery import PathFinder
from types import FrameType
from typing import Optional, Sequence


def shadowing_file(frames: Sequence[FrameType], message: str, folder: str) -> Optional[str]:
    """Name such a file, if an exception names its module or comes from the library's import."""
    codes = [frame.f_code for frame in frames if not frame.f_code.co_filename.startswith("<")]
    of_libraries = [code for code in codes if not code.co_filename.startswith(folder)]
    is_importing = any(code.co_name == "<module>" for code in of_libraries)
    running = {code.co_filename for code in codes}
    elsewhere = [path for path in sys.path if path and not path.startswith(folder)]
    for file in sorted(os.listdir(folder)) if of_libraries else ():
        name, path = os.path.splitext(file)[0], os.path.join(folder, file)
        is_imported = path in running or getattr(sys.modules.get(name), "__file__", None) == path
        is_suspect = (
            is_imported and file != sys.argv[0] and (is_importing or f"'{name}'" in message)
        )
        if is_suspect and PathFinder.find_spec(name, elsewhere):
            return file
    return None
