"""From a command as a person types it on their machine to the words that run in a container."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.projects.project_script import from_project
from paddle_matrix.text import one_line

SHELL_SUFFIXES = (".sh", ".bash")
_PYTHON = re.compile(r"python[0-9.]*(?:\.exe)?")
SHELLS = ("bash", "sh")
_SHELL_SYNTAX = re.compile(r"[\n;&|<>$`*?(){}~#]")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_LAUNCHER = re.compile(r"paddle\.distributed\.(?:fleet\.)?launch")


def words_to_run(typed: Sequence[str], folder: Path) -> list[str]:
    """The program and its arguments. A single text is a line for a shell."""
    if len(typed) == 1 and not os.path.exists(folder / typed[0][:255]):
        line = typed[0].replace("\r\n", "\n").strip()
        if _SHELL_SYNTAX.search(line):
            return ["bash", "-e", "-c", line]
        typed = _split(line)
    words = [from_project(word, folder) for word in typed]
    words = words[1:] if words[0] == "time" and words[1:] else words
    start = next((n for n, word in enumerate(words) if not _ASSIGNMENT.match(word)), 0)
    variables = ["env", *words[:start]] if start else []
    return [*variables, *_with_interpreter(words[start], folder), *words[start + 1 :]]


def _split(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise InputError(f"`{one_line(line, 100)}` has an open quote. Close it.") from error


def _with_interpreter(program: str, folder: Path) -> list[str]:
    """A file's first line may name an interpreter that only its owner's machine has."""
    path = PurePosixPath(program)
    if _PYTHON.fullmatch(path.name):  # such as that of a virtual environment
        return ["python"]
    if path.suffix == ".py":
        return ["python", program]
    if path.suffix in SHELL_SUFFIXES:
        return ["bash", program]
    return [path.name] if path.name in SHELLS else [program]


def main_file(words: Sequence[str]) -> str | None:
    """The file that the command cannot start without, if its words show one."""
    program, *rest = _from_program(words)
    if program not in ("python", *SHELLS):
        return program if "/" in program and not program.startswith("/") else None
    for word, following in zip(rest, [*rest[1:], ""], strict=True):
        if word == "-c" or (word == "-m" and not _LAUNCHER.fullmatch(following)):
            return None
        if word.endswith((".py", *SHELL_SUFFIXES)):
            return word
    return None


def _from_program(words: Sequence[str]) -> Sequence[str]:
    starts = (n for n, word in enumerate(words) if word != "env" and not _ASSIGNMENT.match(word))
    return words[next(starts, 0) :]


def name_for(words: Sequence[str]) -> str:
    """What to call its row: `train` for `python train.py --epochs 1`."""
    words = _from_program(words)
    if words[0] in SHELLS and "-c" in words[:-1]:
        words = _from_program(re.findall(r"[\w./=-]+", words[words.index("-c") + 1]) or words)
    for earlier, word in zip(["", *words], words, strict=False):
        if earlier == "-m" and not _LAUNCHER.fullmatch(word):
            return word
        if word.endswith((".py", *SHELL_SUFFIXES)) and not word.startswith("-"):
            return PurePosixPath(word).stem
    return PurePosixPath(words[0]).name or "command"
