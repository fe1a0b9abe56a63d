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
from typing import Any, Callable, Iterator, List, Optional, Set

from .patching import Function, called_from, is_guest, wrap

_QUESTIONS = (
    ("is_compiled_with_cuda", ("paddle", "paddle.device", "paddle.fluid")),
    ("get_device", ("paddle", "paddle.device")),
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
            if answer in (False, "cpu") and not self._has_met_one and called_from(self._scratch):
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
    """Whether an `if` with a way out tests what the line asks, and no check comes before."""
    with suppress(SyntaxError, ValueError):
        for parent in ast.walk(ast.parse("".join(linecache.getlines(file)))):
            body = getattr(parent, "body", None)
            statements = body if isinstance(body, list) else []
            for guard in _tests_of(line, statements):
                has_checked = any(map(_checks, statements[: statements.index(guard)]))
                is_main = getattr(parent, "name", "") == "main"
                if not has_checked and any(_leaves(b, is_main) for b in (guard.body, guard.orelse)):
                    return True
    return False


def _tests_of(line: int, statements: List[ast.stmt]) -> Iterator[ast.If]:
    """Each `if` that has the line in its test, or a variable which the line has set."""
    names: Set[str] = set()
    for node in statements:
        if isinstance(node, ast.Assign) and line in _lines_of(node):
            names = set(map(_name_of, node.targets)) - {""}
        if isinstance(node, ast.If):
            has_answer = not names.isdisjoint(map(_name_of, ast.walk(node.test)))
            if has_answer or line in _lines_of(node.test):
                yield node


def _lines_of(code: ast.AST) -> range:
    lines = [node.lineno for node in ast.walk(code) if hasattr(node, "lineno")]
    return range(min(lines), max(lines) + 1)


def _leaves(branch: List[ast.stmt], is_main: bool) -> bool:
    """A helper returns a value such as "cpu", or returns without a word since it has no work."""
    last = branch[-1] if branch else None
    if isinstance(last, ast.Return):
        return last.value is None and (is_main or len(branch) > 1)
    called = getattr(getattr(last, "value", None), "func", None)
    return isinstance(last, ast.Raise) or _name_of(called) in _EXITS


def _checks(statement: ast.AST) -> bool:
    nodes = ast.walk(statement)
    return any(isinstance(n, ast.Assert) or _name_of(n).startswith("assert") for n in nodes)


def _name_of(node: Any) -> str:
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))
