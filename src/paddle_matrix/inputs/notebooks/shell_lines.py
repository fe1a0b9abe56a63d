"""Reads a notebook's shell lines before it runs: what they install, fetch and name."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from paddle_matrix.text import one_line

STUDIO_HOME = re.compile(r"/home/aistudio(?![\w.-])")  # where a notebook is on AI Studio
# What the notebook installs is there already, and there is no network.
NOT_RUN = ("pip", "conda", "apt", "apt-get", "yum", "wget", "curl", "git")
# The ways to call pip: `pip3`, `python -m pip`, `{sys.executable} -m pip` or `sudo uv pip`.
_PIP = re.compile(
    r"""
    (?P<before> (?:^|[;&(]|\b(?:then|do|else)\b) [ \t]* ) (?:sudo[ ]+)?
    (?: [^\s;&]*(?:python[\d.]*|executable\}?"?)[ ]+-m[ ]*pip | (?:uv[ ]+|[^\s;&]*/)?pip[\d.]* )
    (?=[ \t])
    """,
    re.VERBOSE | re.MULTILINE,
)
_IN_CONDA = re.compile(r"\bconda +run +(?:(?:-[np]|--name|--prefix)[ =]+\S+ +|--[\w-]+ +)*")
# One command with its quotes. It ends at `;`, `&&`, a pipe, a comment or the end of the line.
_COMMAND = re.compile(r"""(?<!\S)#.*|(?P<words>(?:"[^"]*"|'[^']*'|[<>]&|\\.|(?!\s#)[^;&|\n])+)""")
_REDIRECTION = re.compile(r"(?<!\S)\d?>[>&]?(?!=)\s*\S*")  # but not in `pandas>=1`
_BACKGROUND = re.compile(r""""[^"]*"|'[^']*'|(?<!\S)#.*|(?P<background>(?<![&|\\])&(?!\S))""")
_KEYWORDS = ("then", "do", "else", "if", "(")
_WITH_A_VALUE = {
    *("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--trusted-host", "-t"),
    *("--target", "--prefix", "--root", "--timeout", "--default-timeout", "--retries", "--proxy"),
    *("--no-binary", "--only-binary", "--upgrade-strategy", "--cache-dir", "--progress-bar", "-c"),
    *("--constraint", "--root-user-action", "--use-deprecated", "--use-feature", "--log"),
}


class Unsupported(Exception):
    """A line of a cell can be given no meaning. The message has the remedy."""


@dataclass
class Needs:
    """What the shell lines and magics of a notebook ask for, in their order."""

    folder: str = "."  # the current one, from the notebook's
    requirements: list[str] = field(default_factory=list)  # as lines of a requirements file
    skipped: list[str] = field(default_factory=list)  # the programs that would need a network
    paths: list[str] = field(default_factory=list)  # each word that may name a file

    def change_folder(self, line: str) -> None:
        words = [word for word in _words(line) if word != "-q"]
        self.folder = _resolved(" ".join(words) or "~", self.folder)

    def add_paths(self, line: str) -> None:
        self.paths += (_resolved(word, self.folder) for word in _words(line))

    def add_commands(self, text: str) -> str:
        """Note what shell commands need. Gives them with each call of pip as a plain `pip`."""
        text, folder = _PIP.sub(r"\g<before>pip", _IN_CONDA.sub("", text)), self.folder
        if any(found["background"] for found in _BACKGROUND.finditer(text)):
            raise Unsupported(
                "Nothing would show whether a command in the background fails. Take out the `&`."
            )
        for command in _COMMAND.finditer(text.replace("\\\n", " ")):
            words = _words(_REDIRECTION.sub("", command["words"] or ""))
            program, *rest = [word for word in words if word not in _KEYWORDS] or [""]
            if program == "cd":
                folder = _resolved(rest[0] if rest else "~", folder)
            elif program == "pip" and "install" in rest:
                self.requirements += _installed(rest[rest.index("install") + 1 :], folder)
            elif program in NOT_RUN and program != "pip":
                self.skipped.append(program)
            else:
                self.paths += (_resolved(w.rpartition("=")[2], folder) for w in (program, *rest))
        return text


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line, comments=True)
    except ValueError:  # the shell will say so
        return line.split()


def _resolved(path: str, folder: str) -> str:
    if home := STUDIO_HOME.match(path) or re.match("~", path):
        return posixpath.normpath(f"./{path[home.end() :]}")
    return posixpath.normpath(posixpath.join(folder, path))


def _installed(arguments: list[str], folder: str) -> Iterator[str]:
    """The requirements in the arguments of `pip install`. Its index is not the run's."""
    words = iter(arguments)
    for word in words:
        if include := re.fullmatch(r"-[qU]*r(.*)|--requirement=?(.*)", word):
            word = "-r " + _resolved(include[1] or include[2] or next(words, ""), folder)
        elif word in ("-e", "--editable"):
            word = "-e " + next(words, "")
        elif word in _WITH_A_VALUE or re.fullmatch("-[qU]+[itf]", word):
            next(words, None)
            continue
        elif word.startswith("-"):
            continue
        if re.search(r"[${]", word) and not word.startswith("paddlepaddle"):
            raise Unsupported(
                f"Packages are installed before the run, when `{one_line(word, 40)}` has no value "
                "yet. Write it out."
            )
        yield re.sub(r"\W*[${].*", "", word)
