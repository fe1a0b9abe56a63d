"""Makes a Python that a command has started begin anew in `followed`, with the same arguments.

Its text is run as each such Python starts, so it imports nothing else of the guest.
"""

import os
import sys
from typing import List, Optional, Tuple

_LAUNCH = """\
import sys
startup_path, startup_modules = sys.path[:], set(sys.modules)
sys.path[:] = {standard_path!a}
from {package}.followed import main
main(startup_path, startup_modules, {work!a})
"""
_WITH_VALUE = ("W", "X")
_RUNS_NO_PROGRAM = ("h", "?", "V", "i", "-")


def split_arguments(words: List[str]) -> Optional[Tuple[List[str], List[str]]]:
    """Split Python's arguments into its options, and the program with its own arguments.

    The program starts with `-c`, `-m`, `-` or a path. None if Python is not to run a program.
    """
    options: List[str] = []
    rest = list(words)
    while rest and rest[0].startswith("-") and rest[0] != "-":
        letters = rest.pop(0)[1:]
        if letters == "-":
            break
        for position, letter in enumerate(letters, 1):
            if letter in _RUNS_NO_PROGRAM:
                return None
            if letter not in ("c", "m", *_WITH_VALUE):
                options.append(f"-{letter}")
                continue
            if not (letters[position:] or rest):
                return None
            option = [f"-{letter}", letters[position:] or rest.pop(0)]
            if letter not in _WITH_VALUE:
                return options, option + rest
            options += option
            break
    return options, rest or ["-"]


def hand_over(package: str, standard_path: List[str], work: str) -> None:
    """Return only in a process that is followed already, or that is left as it is."""
    with open("/proc/self/cmdline", "rb") as stream:
        words = [os.fsdecode(word) for word in stream.read().split(b"\0")[1:-1]]
    options, program = split_arguments(words) or ([], [])
    launch = _LAUNCH.format(package=package, standard_path=standard_path, work=work)
    if program[:1] == ["-c"]:  # a child of `multiprocessing` is a part of its parent's program
        is_followed = program[1] != launch and "from multiprocessing." not in program[1]
    else:
        is_followed = bool(program) and not _is_bundle(program[0])
    if is_followed:
        os.execv(sys.executable, [sys.executable, *options, "-c", launch, *program])


def _is_bundle(path: str) -> bool:
    return os.path.isdir(path) or path.endswith((".zip", ".pyz", ".pyc"))
