"""Turns IPython's own syntax in a cell into Python. Each line stays where it is.

IPython's transformer would bring 16 further packages, moves lines, and leaves the meaning of every
magic to a running shell.
"""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from paddle_matrix.inputs.notebooks.shell_lines import Needs, Unsupported
from paddle_matrix.text import one_line

# The magics that change only how a notebook is shown or debugged.
_WITHOUT_EFFECT = {
    *("matplotlib", "config", "load_ext", "reload_ext", "unload_ext", "autoreload", "aimport"),
    *("autosave", "precision", "xmode", "pdb", "who", "whos", "history", "lsmagic", "pinfo"),
    *("pinfo2", "psource", "pdoc", "pycat", "reset", "clear", "tensorboard", "watermark"),
}
_PROGRAMS = {"pip", "conda", "ls", "cat", "cp", "mv", "rm", "rmdir", "mkdir"}
_MEASURING = {"time", "timeit", "prun"}
_NOT_CODE = {"html", "HTML", "markdown", "latex", "svg", "javascript", "js"}
_AUTOMATIC = re.compile(rf"(?:cd|pwd|env|run|matplotlib|{'|'.join(_PROGRAMS)})(?:$|\s+[^\s=(,])")
_ESCAPED = re.compile(
    r"""
    (?P<indent>[ \t]*) (?P<target>[\w.,()\[\]'"* ]+?=[ ]*)?
    (?: (?P<bangs>!!?)(?!=) | %(?P<magic>%?[A-Za-z_]\w*) ) (?P<rest>.*)
    """,
    re.VERBOSE | re.DOTALL,
)
_HELP = re.compile(r"([ \t]*)(?:\?\??[\w.%*]*|[\w.%*\[\]]+\?\??)\s*")
_EXPORTED = re.compile(r"(\s*)get_ipython\(\)\.(system|magic|run_line_magic)(\(.*\))\s*")
_ONLY_PIP = re.compile(r"pip\s[^;&|`(]*")
_TIMING_OPTIONS = re.compile(r"(?:-[nrpls] ?\w+\s*|-[tcqo]\s+)*")
# A string, a comment, a bracket or a line's end.
_TOKEN = re.compile(
    r"""
    (?P<long>"{3}|'{3}) (?:\\.|.)*? (?P=long) | (?P<short>["']) (?:\\.|[^\\\n])*? (?P=short)
    | \#[^\n]* | \\\n | [()\[\]{}\n]
    """,
    re.VERBOSE | re.DOTALL,
)
_CONTINUED_LINE = re.compile(r"(?:\\\n|[^\n])*")
_CELL_MAGIC = re.compile(r"((?:[ \t]*(?:#.*)?\n)*)[ \t]*%%(\w+)(.*)\n?")


class BadLine(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(frozen=True)
class PythonCell:
    text: str
    shows_value: bool = True
    closing: str = ""  # a statement that has to follow it


def as_python(text: str, needs: Needs) -> PythonCell:
    """The Python for a cell. Raises `BadLine` for what has no meaning here."""
    if magic := _CELL_MAGIC.match(text):
        above, line = magic[1], magic[1].count("\n") + 1
        try:
            cell = _cell_magic(magic[2], magic[3].strip(), text[magic.end() :], needs)
        except Unsupported as problem:
            raise BadLine(line, str(problem)) from problem
        except BadLine as problem:
            raise BadLine(line + problem.line, str(problem)) from problem
        return replace(cell, text=above + cell.text)
    code = [line for line in text.split("\n") if line.strip() and line.lstrip()[0] != "#"]
    if code and (margin := code[0].removesuffix(code[0].lstrip(" \t"))):
        text = "\n".join(line.removeprefix(margin) for line in text.split("\n"))
    if len(code) == 1 and _AUTOMATIC.match(only := code[0].strip()) and _is_no_python(only):
        text = re.sub(rf"(?m)^(?={re.escape(only)})", "%", text, count=1)
    return PythonCell("\n".join(_logical_lines(text, needs)))


def _is_no_python(line: str) -> bool:
    """Whether a line that starts like a magic is one, though it has no `%`."""
    with suppress(SyntaxError, ValueError):
        ast.parse(line)
        return line in ("ls", "pwd") or line.startswith(("cd ", "ls "))  # as in `cd /data`
    return True


def _cell_magic(name: str, line: str, body: str, needs: Needs) -> PythonCell:
    if name == "script":
        name, _, line = line.partition(" ")
    if name in _NOT_CODE or name in ("false", "true", "echo"):
        return PythonCell("")
    if name in ("bash", "sh", "system", "sx"):
        return PythonCell(f"get_ipython().bash({needs.add_commands(body)!r})", False)
    if name in ("writefile", "file"):
        if not line:
            raise Unsupported(f"`%%{name}` names no file. Add its name.")
        text = body.removesuffix("\n") + "\n"
        return PythonCell(f"get_ipython().write_file({line!r}, {text!r})", False)
    if name not in (*_MEASURING, "capture"):
        raise Unsupported(_unknown(f"%%{name}"))
    inner = as_python(body, needs)
    if name == "capture":
        variable = next((word for word in line.split() if word.isidentifier()), "")
        text = f"get_ipython().begin_capture({variable!r})\n{inner.text}"
        return PythonCell(text, False, "get_ipython().end_capture()")
    shows_value = name == "time" and inner.shows_value
    return PythonCell(f"{_untimed(line)}\n{inner.text}", shows_value, inner.closing)


def _logical_lines(text: str, needs: Needs) -> Iterator[str]:
    start = 0
    while start <= len(text):
        line = _CONTINUED_LINE.match(text, start)
        assert line
        try:
            python = _statement(line[0].replace("\\\n", " "), needs)
        except Unsupported as problem:
            raise BadLine(text.count("\n", 0, start) + 1, str(problem)) from problem
        end = _end_of_python(text, start) if python is None else line.end()
        yield text[start:end] if python is None else python + "\n" * line[0].count("\n")
        start = end + 1


def _end_of_python(text: str, start: int) -> int:
    """Where a logical line ends. Inside its brackets and strings, `%` and `!` are Python's."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "\n" and depth <= 0:
            return token.start()
    return len(text)


def _statement(line: str, needs: Needs) -> str | None:
    """The Python for a line, or None if it is Python already."""
    if asks_for_help := _HELP.fullmatch(line):
        return f"{asks_for_help[1]}pass"
    found = _ESCAPED.fullmatch(_as_typed(line))
    if not found or not _is_target(target := found["target"] or ""):
        return None
    name, rest = found["magic"], found["rest"].strip()
    if name in _MEASURING:
        timed = _untimed(rest)
        python = _statement(timed, needs) or timed
        is_silent = name != "time" and python and not target and "#" not in python
        python += ";" if is_silent else ""
    elif found["bangs"] or name in (*_PROGRAMS, "sx", "system"):
        command = needs.add_commands(f"{name} {rest}" if name in _PROGRAMS else rest)
        python = f"get_ipython().{'getoutput' if target else 'system'}({command!r})"
        python = "" if _ONLY_PIP.fullmatch(command) else python
    else:
        python = _line_magic(name, rest, needs, bool(target))
    if not (python or target):
        return f"{found['indent']}pass"
    return f"{found['indent']}{target}{python or None}"


def _is_target(text: str) -> bool:
    """Whether it is empty or starts an assignment, unlike the start of `print("a = %d" % a)`."""
    with suppress(SyntaxError, ValueError):
        return not text or isinstance(ast.parse(f"{text}0").body[0], ast.Assign)
    return False


def _as_typed(line: str) -> str:
    """A magic that was exported as a call, such as `get_ipython().system("ls")`, as `!ls`."""
    if call := _EXPORTED.fullmatch(line):
        with suppress(ValueError, SyntaxError, TypeError):
            given = ast.literal_eval(call[3])
            words = given if isinstance(given, str) else " ".join(given)
            return call[1] + ("!" if call[2] == "system" else "%") + words.removeprefix("%")
    return line


def _line_magic(name: str, rest: str, needs: Needs, is_assigned: bool) -> str:
    if name in _WITHOUT_EFFECT or (name in ("pwd", "env") and not (rest or is_assigned)):
        return ""
    if name == "pwd":
        return "__import__('os').getcwd()"
    if name == "cd" and rest != "-":
        needs.change_folder(rest)
    elif name == "run" and re.match(r"(?:-[imt] +)*[^-\s]", rest) and ".ipynb" not in rest:
        needs.add_paths(rest)
    elif name not in ("env", "set_env"):
        raise Unsupported(_unknown(f"%{name} {rest}".strip()))
    return f"get_ipython().run_line_magic({name.removeprefix('set_')!r}, {rest!r})"


def _untimed(line: str) -> str:
    options = _TIMING_OPTIONS.match(line)
    return line[options.end() :] if options else line


def _unknown(magic: str) -> str:
    return (
        f"`{one_line(magic, 60)}` cannot be run outside Jupyter. Write it in Python, take it out, "
        "or give the cell the tag `skip-execution`."
    )
