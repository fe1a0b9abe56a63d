"""Notices a program that asks whether there is a GPU, and gives up on the answer.

A *guard* is an `if` with that question and a way out, such as `sys.exit()` or `return`. The way out
may only be that of a helper, so the program has given up only if it calls Paddle no more.
"""

import ast
import linecache
import sys
from contextlib import suppress
from functools import lru_cache, wraps
from types import FrameType
from typing import Any, Callable, Optional

from .patching import Function, called_from, is_guest, wrap

_QUESTIONS = (
    ("is_compiled_with_cuda", ("paddle", "paddle.device", "paddle.fluid")),
    ("device_count", ("paddle.device.cuda",)),
)
_EXITS = ("exit", "quit", "_exit")


class GpuGuards:
    """`note` gets `guard` at the first guard, and `went-on` at the next call of Paddle."""

    def __init__(self, scratch: str, note: Callable[[str], None]) -> None:
        self._scratch, self._note = scratch, note
        self._has_met_one = False

    def watch(self) -> None:
        for name, modules in _QUESTIONS:
            for module in modules:
                wrap(name, self._watched, module)

    def _watched(self, real: Function) -> Function:
        @wraps(real)
        def question(*args: Any, **kwargs: Any) -> Any:
            answer = real(*args, **kwargs)
            if not (answer or self._has_met_one) and called_from(self._scratch):
                caller = sys._getframe(1)
                if _is_guard(caller.f_code.co_filename, caller.f_lineno) and not sys.getprofile():
                    self._has_met_one = True
                    self._note("guard")
                    sys.setprofile(self._wait_for_paddle)
            return answer

        return question

    def _wait_for_paddle(self, frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and _is_paddle(frame) and _is_on_behalf_of_user(frame, self._scratch):
            sys.setprofile(None)
            self._note("went-on")


def _is_paddle(frame: FrameType) -> bool:
    return "site-packages/paddle/" in frame.f_code.co_filename


def _is_on_behalf_of_user(frame: Optional[FrameType], scratch: str) -> bool:
    """What the guest calls after the program, and Python as it ends, is not."""
    while frame and (is_guest(frame) or not frame.f_code.co_filename.startswith(scratch)):
        frame = frame.f_back
    return frame is not None


@lru_cache(maxsize=None)
def _is_guard(file: str, line: int) -> bool:
    """Whether the line is in the test of an `if` with a way out, and no check comes before."""
    with suppress(SyntaxError, ValueError):
        for parent in ast.walk(ast.parse("".join(linecache.getlines(file)))):
            body = getattr(parent, "body", None)
            for index, node in enumerate(body if isinstance(body, list) else ()):
                if isinstance(node, ast.If) and line in _lines_of(node.test):
                    has_checked = any(map(_checks, (body or ())[:index]))
                    return not has_checked and any(map(_leaves, [*node.body, *node.orelse]))
    return False


def _lines_of(test: ast.AST) -> range:
    lines = [node.lineno for node in ast.walk(test) if hasattr(node, "lineno")]
    return range(min(lines), max(lines) + 1)


def _leaves(statement: ast.AST) -> bool:
    if isinstance(statement, ast.Return):  # one with a value is an answer, such as "cpu"
        return statement.value is None
    called = getattr(getattr(statement, "value", None), "func", None)
    return isinstance(statement, ast.Raise) or _name_of(called) in _EXITS


def _checks(statement: ast.AST) -> bool:
    nodes = ast.walk(statement)
    return any(isinstance(n, ast.Assert) or _name_of(n).startswith("assert") for n in nodes)


def _name_of(node: Any) -> str:
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))
