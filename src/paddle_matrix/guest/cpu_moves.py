"""Tells a tensor that is moved to the CPU for work there from one that is only fetched back."""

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
