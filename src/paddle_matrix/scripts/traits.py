"""What a script's source shows of it: GPU guards, writes by index, and a watched shutdown."""

import ast
import re
from collections.abc import Iterator, Sequence

from paddle_matrix.scripts.source import has_assertion, names_in, nodes_of, parse, parse_or_empty

_ASKS_FOR_A_GPU = {"is_compiled_with_cuda"}
_LEAVING = {"exit", "quit", "_exit", "SystemExit"}
_WRITES_BY_INDEX = re.compile(r"scatter|index_(?:put|add|fill)|put_along_axis")
# The modules and names by which a script can watch a shutdown, damage the memory that it frees, or
# leave an object with another module.
_SHUTDOWN_SENSITIVE = re.compile(
    r"\b(atexit|gc|_?weakref|__del__|sys\.modules|cffi|ctypes|as_strided|setattr|__dict__)\b"
)


def skips_without_gpu(code: str) -> bool:
    """Whether it exits early if Paddle has no CUDA, or reaches its assertions only if it has."""
    if not any(name in code for name in _ASKS_FOR_A_GPU):
        return False
    body = list(_top_level(parse_or_empty(code).body))
    guards = [node for node in body if isinstance(node, ast.If) and _is_guard(node.test)]
    with_gpu: list[ast.stmt] = []
    rest = [node for node in body if node not in guards]
    for guard in guards:
        is_negated = isinstance(guard.test, ast.UnaryOp)
        yes, no = (guard.orelse, guard.body) if is_negated else (guard.body, guard.orelse)
        if any(names_in(node) & _LEAVING for node in no):
            return not _checks([node for node in rest if node.lineno < guard.lineno], body)
        with_gpu, rest = with_gpu + yes, rest + no
    return _checks(with_gpu, body) and not _checks(rest, body)


def _top_level(statements: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for node in statements:
        is_main = isinstance(node, ast.If) and "__name__" in names_in(node.test)
        yield from node.body if isinstance(node, ast.If) and is_main else [node]


def _is_guard(test: ast.expr) -> bool:
    call = test.operand if isinstance(test, ast.UnaryOp) else test
    return isinstance(call, ast.Call) and bool(names_in(call.func) & _ASKS_FOR_A_GPU)


def _checks(statements: Sequence[ast.stmt], module: Sequence[ast.stmt]) -> bool:
    """Whether they assert anything, themselves or through what the module defines."""
    unseen = {n.name: n for n in module if isinstance(n, ast.FunctionDef | ast.ClassDef)}
    pending = [node for node in statements if node not in unseen.values()]
    while pending:
        node = pending.pop()
        if has_assertion(node) or "main" in names_in(node) - unseen.keys():  # as of unittest
            return True
        pending += (unseen.pop(name) for name in names_in(node) & unseen.keys())
    return False


def writes_by_index(code: str) -> bool:
    """Paddle leaves some such indices unchecked, and a write out of range may go unnoticed."""
    nodes = list(nodes_of(parse_or_empty(code)))
    counters = {
        name for node in nodes if isinstance(node, ast.For) for name in names_in(node.target)
    }

    def is_computed(part: ast.AST) -> bool:
        is_variable = isinstance(part, ast.Name) and part.id not in counters
        return is_variable or isinstance(part, ast.List)

    return any(
        any(map(is_computed, ast.walk(node.slice)))
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
        else isinstance(node, ast.Attribute) and _WRITES_BY_INDEX.match(node.attr)
        for node in nodes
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
