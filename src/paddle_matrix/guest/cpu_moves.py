"""Tells moving a tensor to compare two devices from feeding a GPU and fetching its results."""

import linecache
import re
from types import FrameType

_MOVE = r"\.(?:cpu|to)\((?:[^()]|\(\))*\)"
_READER = r"(?:print|float|int|bool|(?:np|numpy)\.[\w.]+|[\w.]+\.(?:append|save))\("
# `y.cpu()[0].numpy()` and `float(loss.cpu())`.
_READ = re.compile(
    rf"{_MOVE}(?:\[.*?\]|\.(?:detach|astype|flatten)\(.*?\))*\.(?:numpy|item|tolist)\b"
    rf"|\b{_READER}(?:[^()]|\(\))*?{_MOVE}"
)
_CALLED_WITH = re.compile(rf"([\w.]+\()[^()]*{_MOVE}")  # the `net(` of `net(x.cpu())`
# The `net(x` of `net(x.cuda())`.
_CALLED_WITH_NAME = re.compile(r"\b(?!print)(\w+\(\w+)\.(?:cuda|to)\(")
_MOVED_NAME = re.compile(r"(?<![\w.])(\w+)\.(?:cuda|to)\(")
_CHECK = re.compile(r"assert|allclose|array_equal")


def is_also_used_unmoved(caller: FrameType) -> bool:
    """Whether the line has `f(x.cuda())`, and the script has `f(x)` too."""
    file = caller.f_code.co_filename
    source = "".join(linecache.getlines(file))
    calls = _CALLED_WITH_NAME.findall(linecache.getline(file, caller.f_lineno))
    return any(f"{call})" in source or f"{call}," in source for call in calls)


def keeps_the_original(caller: FrameType) -> bool:
    """Whether the line moves a variable that goes on meaning the tensor as it was."""
    line = linecache.getline(caller.f_code.co_filename, caller.f_lineno)
    assigned = set(re.findall(r"\w+", line.partition("=")[0])) if "=" in line else set()
    return bool(set(_MOVED_NAME.findall(line)) - assigned)


def checks_something(caller: FrameType) -> bool:
    return any(map(_CHECK.search, linecache.getlines(caller.f_code.co_filename)))


def is_work_on_cpu(caller: FrameType, is_input: bool) -> bool:
    """Whether the line that moves a tensor goes on to compute with it.

    `is_input` says that no GPU has computed the tensor. Any other has to go into a function that
    the script also calls elsewhere, as it does to compare the two devices.
    """
    file = caller.f_code.co_filename
    line = _READ.sub("", linecache.getline(file, caller.f_lineno))
    if not re.search(_MOVE, line):
        return False
    source = "".join(linecache.getlines(file))
    return is_input or any(source.count(call) > 1 for call in _CALLED_WITH.findall(line))
