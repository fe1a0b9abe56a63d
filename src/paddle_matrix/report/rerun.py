"""The command that runs a script again."""

import shlex
from collections.abc import Collection, Sequence

from paddle_matrix.axes import Variable
from paddle_matrix.axes.labels import arguments_for
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.model import ScriptInfo


def rerun_command(script: ScriptInfo, cells: Collection[Cell]) -> str:
    """The command that runs a script in these cells again."""
    path = as_argument(script.path or script.scenario)
    return command_line(["paddle-matrix", "run", path, *rerun_options(script, cells)])


def rerun_options(script: ScriptInfo, cells: Collection[Cell]) -> list[str]:
    """The options that choose these cells, with each package at its version."""
    words = arguments_for((cell.column for cell in cells), script.axes)
    if repeats := max((len(cell.runs) for cell in cells if cell.varies), default=0):
        words += ["--repeat", str(repeats)]
    return [*words, *script.options]


def command_line(words: Sequence[str]) -> str:
    """Words for a shell. A hidden value comes from the shell's own variable of the same name."""
    hidden: dict[str, list[str]] = {}
    for word in words:
        name, _, value = word.partition("=")
        if name.isidentifier() and Variable.is_hidden(value):
            hidden.setdefault(name, []).append(word)
    from_shell = {
        word: f'{name}="${name}_{number}"' if len(own) > 1 else f'{name}="${name}"'
        for name, own in hidden.items()
        for number, word in enumerate(own, 1)
    }
    return " ".join(from_shell.get(word) or shlex.quote(word) for word in words)


def as_argument(path: str) -> str:
    """A path in a form that a command does not take for an option."""
    return f"./{path}" if path.startswith("-") else path
