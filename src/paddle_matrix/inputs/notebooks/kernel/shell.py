"""`get_ipython()`: shell lines, and the magics that act while the notebook runs."""

import io
import os
import re
import runpy
import shlex
import signal
import subprocess
import sys
import threading
from types import FrameType, SimpleNamespace
from typing import Any, Callable, Dict, List, Optional, Sequence

_TILDE = re.compile(r"(?<!\S)~(?=/(?!\.)|\s|$)")
_VARIABLE = re.compile(r"\$\$|\{\{|\}\}|\$([^\W\d][\w.]*)|(?<!\$)\{([^{}]+)\}")
_LOOKING = "ls tree du df free pwd which whoami uname lscpu nproc ps date env nvidia-smi nvcc"
_LOOK = r"(?:cd|{}|python3? +(?:-V|--version)|cat +/(?:proc|etc|usr)\S*)".format(
    _LOOKING.replace(" ", "|")
)
_FILTER = r"\|\s*(?:grep|head|tail|wc|sort)\b"
# A line that only describes the machine or lists files: `cd data && ls -l | head`.
_ONLY_LOOKS = re.compile(rf"(?:\s*{_LOOK}(?:\s(?:[^;&|=`(\n]|{_FILTER})*)?(?:&&|[;\n]|$))+")
_MAY_FAIL = [*set(_LOOKING.split()) - {"env"}, "mkdir", "rm", "grep"]
# `set -e` alone would miss the failure in `python train.py && echo done; ls`.
_MUST_PASS = ("python", "python3", "bash", "sh")
_OPENING = """
set -e -o pipefail
trap 'exit ${failed_with:-1}' USR1
must_pass() { command "$@" || { failed_with=$?; kill -USR1 $$; }; }
unzip() { command unzip -o "$@"; }
"""


def install(namespace: Dict[str, Any], home_pattern: str, not_run: Sequence[str]) -> None:
    """The notebook's folder stands in for `home_pattern`. The programs in `not_run` do nothing."""
    shell = Shell(namespace, home_pattern, not_run)
    namespace.update(get_ipython=lambda: shell, _at_home=shell.at_home)
    sys.path.insert(1, "")  # in Jupyter, imports follow the current folder


class Lines(List[str]):
    """What `x = !command` gives."""

    @property
    def s(self) -> str:
        return " ".join(self)

    @property
    def n(self) -> str:
        return "\n".join(self)


class Shell:
    def __init__(self, namespace: Dict[str, Any], pattern: str, not_run: Sequence[str]) -> None:
        self._home_pattern, self._not_run = pattern, not_run
        self.user_ns, self._home = namespace, os.getcwd()
        self._is_capturing = False
        self.end_capture: Callable[[], None] = lambda: None

    def at_home(self, text: str) -> str:
        return re.sub(self._home_pattern, lambda _: self._home, text)

    def system(self, command: str) -> None:
        self.bash(_expanded(command, sys._getframe(1)))

    def getoutput(self, command: str) -> Lines:
        return Lines(self._run(_expanded(command, sys._getframe(1)), subprocess.PIPE).splitlines())

    def bash(self, commands: str) -> None:
        if _ONLY_LOOKS.fullmatch(commands):
            text = self._run(commands, subprocess.PIPE, subprocess.STDOUT)
            # What no line of the notebook has written goes into the log, and is not compared.
            writer = threading.Thread(target=sys.stderr.write, args=(text,))
            writer.start()
            writer.join()
        else:
            sys.stdout.write(self._run(commands, subprocess.PIPE if self._is_capturing else None))

    def _run(self, commands: str, stdout: Optional[int], stderr: Optional[int] = None) -> str:
        """Unlike Jupyter, raise if any of the commands fails."""
        functions = [f'{name}() {{ command {name} "$@" || true; }}' for name in _MAY_FAIL]
        functions += [f'{name}() {{ must_pass {name} "$@"; }}' for name in _MUST_PASS]
        # What is piped into another program cannot be left out.
        skipped = [
            name for name in self._not_run if not re.search(rf"\b{name}\s[^\n;&]*\|", commands)
        ]
        functions += [f"{name}() {{ true; }}" for name in {"pip", *skipped}]
        own = _TILDE.sub(lambda _: self._home, commands)
        script = "\n".join([_OPENING, *functions, own])
        sys.stdout.flush()
        ended = subprocess.run(["bash", "-c", script], stdout=stdout, stderr=stderr)
        if ended.returncode not in (0, 128 + signal.SIGPIPE):  # as under `| head`
            shown = commands.replace(self._home, ".")
            raise subprocess.CalledProcessError(ended.returncode, shown)
        return (ended.stdout or b"").decode(errors="replace")

    def run_line_magic(self, name: str, line: str = "") -> Any:
        if name not in ("cd", "env", "run"):
            raise NotImplementedError(f"%{name} cannot be run in this way. Write it as a magic.")
        return getattr(self, f"_magic_{name}")(_expanded(line, sys._getframe(1)))

    def _magic_cd(self, line: str) -> None:
        words = [word for word in shlex.split(line, comments=True) if word != "-q"]
        os.chdir(_TILDE.sub(lambda _: self._home, " ".join(words) or "~"))

    def _magic_env(self, line: str) -> Optional[str]:
        name, *value = re.split(r"\s*=\s*|\s+", line.strip(), maxsplit=1)
        if not value:
            return os.environ.get(name)
        os.environ[name] = value[0]
        return None

    def _magic_run(self, line: str) -> None:
        words, options = shlex.split(line, comments=True), []
        while words[0].startswith("-"):
            options.append(words.pop(0))
        given = self.user_ns if "-i" in options else None
        path = os.path.abspath(words[0] if os.path.isfile(words[0]) else f"{words[0]}.py")
        arguments, sys.argv = sys.argv, words
        sys.path.insert(0, os.path.dirname(path))
        try:
            if "-m" in options:
                made = runpy.run_module(words[0], given, "__main__", alter_sys=True)
            else:
                made = runpy.run_path(path, given, "__main__")
            self.user_ns.update({key: made[key] for key in made if not key.startswith("__")})
        except SystemExit as ending:
            if ending.code not in (None, 0):
                raise subprocess.CalledProcessError(1, f"%run {line}") from ending
        finally:
            sys.argv = arguments

    def write_file(self, line: str, text: str) -> None:
        *options, path = shlex.split(_expanded(line, sys._getframe(1)), comments=True)
        with open(path, "a" if options else "w", encoding="utf-8") as stream:
            stream.write(text)

    def begin_capture(self, name: str) -> None:
        """Keep what is printed until `end_capture`, and then give it this name, if any."""
        before = sys.stdout, sys.stderr, sys.excepthook
        stdout, stderr = io.StringIO(), io.StringIO()

        def end() -> None:
            sys.stdout, sys.stderr, sys.excepthook = before
            self._is_capturing = False
            texts = {"stdout": stdout.getvalue(), "stderr": stderr.getvalue()}
            if name:
                self.user_ns[name] = SimpleNamespace(
                    **texts, outputs=[], show=lambda: print(texts["stdout"], end="")
                )

        def end_and_report(*error: Any) -> None:
            end()
            sys.stderr.write(stdout.getvalue() + stderr.getvalue())
            sys.excepthook(*error)

        sys.stdout, sys.stderr, sys.excepthook = stdout, stderr, end_and_report
        self._is_capturing, self.end_capture = True, end


def _expanded(text: str, frame: FrameType) -> str:
    """Fill in `$name` and `{expression}`. What has no value in Python is left to the shell."""

    def value(match: Any) -> str:
        if not (match[1] or match[2]):
            return str(match[0][0])
        if match[1] and text.count("'", 0, match.start()) % 2:
            return str(match[0])
        try:
            field = "{" + (match[1] or match[2]) + "}"
            return str(eval(f"f{field!r}", frame.f_globals, frame.f_locals))
        except Exception:
            return str(match[0])

    return _VARIABLE.sub(value, text)
