"""Tells from a script's source whether it leaves out all its checks where there is no GPU."""

import ast
from collections.abc import Iterator, Sequence

from paddle_matrix.scripts.source import has_assertion, names_in, parse_or_empty

_ASKS_FOR_A_GPU = {"is_compiled_with_cuda"}
_LEAVING = {"exit", "quit", "_exit", "SystemExit"}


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
