"""Decides from a script's source whether `guest.quick_exit` may shorten Python's shutdown."""

import ast
import re

from paddle_matrix.scripts.source import parse

# The modules and names by which a script can watch a shutdown, damage the memory that it frees, or
# leave an object with another module.
_SHUTDOWN_SENSITIVE = re.compile(
    r"\b(atexit|gc|_?weakref|__del__|sys\.modules|cffi|ctypes|as_strided|setattr|__dict__)\b"
)


def needs_whole_shutdown(code: str) -> bool:
    """Whether it could watch how objects end, or keep one where a quick exit does not free it."""
    try:
        nodes = ast.walk(parse(code))
    except SyntaxError:  # the environment's Python may accept it
        return True
    return bool(_SHUTDOWN_SENSITIVE.search(code)) or any(map(_keeps_object, nodes))


def _keeps_object(node: ast.AST) -> bool:
    """Whether it is like `paddle.table = rows`, and unlike `x.stop_gradient = False`."""
    if not isinstance(node, ast.Assign | ast.AnnAssign) or isinstance(node.value, ast.Constant):
        return False
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    return any(
        isinstance(part, ast.Attribute)
        and isinstance(part.ctx, ast.Store)
        and getattr(part.value, "id", None) != "self"
        for target in targets
        for part in ast.walk(target)
    )
