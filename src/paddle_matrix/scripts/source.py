"""Reads and parses a script, and tells from its syntax tree what it does, without running it."""

import ast
import io
import logging
import re
import sys
import threading
import tokenize
import warnings
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from paddle_matrix.errors import InputError
from paddle_matrix.text import decode, encoding_of, read_limited

logger = logging.getLogger(__name__)

MAX_SCRIPT_BYTES = 1 << 20

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
Definition = FunctionNode | ast.ClassDef

# Python 3.11 raises `SystemError` if two threads are in `ast.parse` at once.
_PARSING = threading.Lock()
_CODING_LINE = re.compile(
    r"""
    \A (
        (?: [^\n]* \n )??                       # PEP 263 allows it on the first or second line
        [ \t]* \# [^\n]*? coding [:=] [ \t]*
    )
    [-\w.]+                                     # the encoding's name, after all that is kept
    """,
    re.VERBOSE,
)
# Names that show a static graph, and names which show that a script chooses its mode itself.
_STATIC_NAMES = {"Executor", "ParallelExecutor", "Program", "program_guard", "py_reader"}
_STATIC_NAMES |= {"default_main_program", "default_startup_program"}
_MODE_NAMES = {"enable_static", "disable_static", "to_tensor"}
_OUTPUT_NAMES = {"print", "OUTPUTS"}
_TEST_RUNNERS = {"main", "TextTestRunner", "globals"}
# Importing these before Paddle does not rule out a warm start.
_HARMLESS_IMPORTS = {"numpy", "six", *sys.stdlib_module_names}
_ASKS_FOR_A_GPU = "is_compiled_with_cuda"
_LEAVING = {"exit", "quit", "_exit", "SystemExit"}
_WRITES_BY_INDEX = re.compile(r"scatter|index_(?:put|add|fill)|put_along_axis")
# The modules and names by which a script can watch a shutdown, damage the memory that it frees, or
# leave an object with another module.
_SHUTDOWN_SENSITIVE = re.compile(
    r"\b(atexit|gc|_?weakref|__del__|sys\.modules|cffi|ctypes|as_strided|setattr|__dict__)\b"
)


def read_source(path: Path) -> tuple[bytes, str]:
    """Read a script, and return the bytes to give to Python and the script's text.

    A file that Python could not read as it is, such as UTF-16 or undeclared GBK, becomes UTF-8.
    """
    return decode_source(read_limited(path, MAX_SCRIPT_BYTES), path)


def decode_source(data: bytes, path: Path) -> tuple[bytes, str]:
    """What `read_source` gives for a file with this content."""
    if encoding := python_encoding(data):
        return data, decode(data, encoding)
    refusal = InputError(f"{path} is not Python source in a known encoding. Save it as UTF-8.")
    try:
        text = decode(data, encoding_of(data))
    except UnicodeError as error:
        raise refusal from error
    if "\0" in text:
        raise refusal
    return as_utf8(text), text


def as_utf8(text: str) -> bytes:
    """Encode source as UTF-8, and make its coding line, if it has one, say so."""
    return _CODING_LINE.sub(r"\1utf-8", text).encode(errors="replace")


def python_encoding(data: bytes) -> str | None:
    """The encoding in which Python reads this source (PEP 263), or None if it would refuse it."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        data.decode(encoding)
    except (SyntaxError, ValueError, LookupError) as error:
        logger.debug("Python would refuse the script's encoding: %s", error)
        return None
    return None if b"\0" in data else encoding


def parse(text: str) -> ast.Module:
    """Parse source without printing warnings. Raises `SyntaxError` for every kind of failure."""
    with _PARSING, warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(text)
        except (ValueError, RecursionError, MemoryError) as error:
            raise SyntaxError("it cannot be parsed") from error


def compiles(text: str) -> bool:
    """Whether Python would run this source. It parses more, such as a `break` outside a loop."""
    with _PARSING, warnings.catch_warnings(action="ignore"):
        try:
            return bool(compile(text, "<script>", "exec", dont_inherit=True))
        except SyntaxError:
            return False


def parse_or_empty(text: str) -> ast.Module:
    """Parse source, or return an empty module if it does not parse.

    Such a script is still run, since the environment's Python may accept what this one does not.
    """
    try:
        return parse(text)
    except SyntaxError as error:
        logger.debug("This Python cannot parse the script, so it is not inspected: %s", error)
        return ast.Module([], [])


@lru_cache(maxsize=16)
def nodes_of(tree: ast.AST) -> tuple[ast.AST, ...]:
    """Every node of a tree that is never changed. Reading a script asks for them many times."""
    return tuple(ast.walk(tree))


def name_of(node: ast.AST) -> str | None:
    """The name of a variable, or the last part of a dotted name. None for any other node."""
    return getattr(node, "id", None) or getattr(node, "attr", None)


def names_in(tree: ast.AST) -> set[str]:
    """Every variable and attribute that a piece of code mentions."""
    return set(filter(None, map(name_of, ast.walk(tree))))


def name_bound_by(node: ast.AST) -> str | None:
    """The name that the node itself binds, apart from its children."""
    match node:
        case ast.Name(ctx=ast.Store()):
            return node.id
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.arg():
            return node.arg
        case ast.MatchAs() | ast.MatchStar() | ast.ExceptHandler():
            return node.name
    return node.name if isinstance(node, Definition) else None


def imports_of(node: ast.AST) -> Iterator[str]:
    """Yield the modules that a statement may import. A relative one keeps its leading dots."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = "." * node.level + (node.module or "")
        yield module
        prefix = f"{module}." if node.module else module
        yield from (prefix + alias.name for alias in node.names)


def opening_imports(tree: ast.Module) -> tuple[str, ...]:
    """Find which of `paddle` and `paddle.fluid` the script imports before doing anything else.

    These can be imported ahead of time without changing what the script does. A script that first
    sets a flag, installs a handler or loads another native library needs a fresh process.
    """
    found: set[str] = set()
    for statement in tree.body:
        is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if is_text or isinstance(statement, ast.Pass):
            continue
        modules = [name.split(".") for name in imports_of(statement)]
        if not modules or any(m[0] not in {"paddle", *_HARMLESS_IMPORTS} for m in modules):
            break
        found.update(".".join(module[:length]) for module in modules for length in (1, 2))
    return tuple(name for name in ("paddle", "paddle.fluid") if name in found)


def uncalled_functions(tree: ast.Module) -> tuple[str, ...]:
    """Find a `main` or tests that the script defines but never uses, so that they would not run."""
    used = names_in(tree)
    defined = [node.name for node in tree.body if isinstance(node, Definition) and _is_entry(node)]
    starts_runner = bool(used & _TEST_RUNNERS)  # which finds tests without their being named
    return () if starts_runner else tuple(name for name in defined if name not in used)


def is_idle(tree: ast.Module, uncalled: Collection[str]) -> bool:
    """Whether the `uncalled` functions are all that a script does, or have all its checks."""
    if not (uncalled and _calls_own_code(tree)):
        return bool(uncalled)
    unused = [node for node in tree.body if getattr(node, "name", None) in uncalled]
    others = [node for node in tree.body if node not in unused]
    shows_something = any(_has_assertion(node) or names_in(node) & _OUTPUT_NAMES for node in others)
    return any(map(_has_assertion, unused)) and not shows_something


def _has_assertion(node: ast.AST) -> bool:
    is_called = any(name.startswith("assert") for name in names_in(node))
    return is_called or any(isinstance(each, ast.Assert) for each in ast.walk(node))


def _calls_own_code(tree: ast.Module) -> bool:
    """Whether the script's top level uses any function or class that the script defines."""
    defined = {node.name for node in tree.body if isinstance(node, Definition)}
    statements = (node for node in tree.body if not isinstance(node, Definition))
    return any(defined & names_in(statement) for statement in statements)


def _is_entry(node: Definition) -> bool:
    bases = {name for base in getattr(node, "bases", ()) for name in names_in(base)}
    is_case = any(name.endswith(("TestCase", "OpTest")) for name in bases)
    return is_case or node.name == "main" or node.name.lower().startswith("test")


def assumes_static_mode(trees: list[ast.Module]) -> bool:
    """Whether the code builds a static graph, as in Paddle 1.x, and never chooses a mode."""
    names: set[str] = set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        names.update(part for name in imports_of(node) for part in name.split("."))
        if isinstance(node, ast.Attribute):
            names.add(node.attr)
            if node.attr == "data" and name_of(node.value) in ("fluid", "layers"):
                names.add("Program")
    return "fluid" in names and bool(names & _STATIC_NAMES) and not names & _MODE_NAMES


def skips_without_gpu(code: str) -> bool:
    """Whether it exits early if Paddle has no CUDA, or reaches its assertions only if it has."""
    if _ASKS_FOR_A_GPU not in code:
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
        if isinstance(node, ast.If) and "__name__" in names_in(node.test):
            yield from node.body
        else:
            yield node


def _is_guard(test: ast.expr) -> bool:
    call = test.operand if isinstance(test, ast.UnaryOp) else test
    return isinstance(call, ast.Call) and _ASKS_FOR_A_GPU in names_in(call.func)


def _checks(statements: Sequence[ast.stmt], module: Sequence[ast.stmt]) -> bool:
    """Whether they assert anything, themselves or through what the module defines."""
    unseen = {n.name: n for n in module if isinstance(n, ast.FunctionDef | ast.ClassDef)}
    pending = [node for node in statements if node not in unseen.values()]
    while pending:
        node = pending.pop()
        if _has_assertion(node) or "main" in names_in(node) - unseen.keys():  # as of unittest
            return True
        pending += (unseen.pop(name) for name in names_in(node) & unseen.keys())
    return False


def writes_by_index(code: str) -> bool:
    """Paddle leaves some such indices unchecked, and a write out of range may go unnoticed."""
    nodes = nodes_of(parse_or_empty(code))
    loops = (node for node in nodes if isinstance(node, ast.For))
    counters = {name for loop in loops for name in names_in(loop.target)}

    def is_computed(part: ast.AST) -> bool:
        is_variable = isinstance(part, ast.Name) and part.id not in counters
        return is_variable or isinstance(part, ast.List)

    def writes(node: ast.AST) -> bool:
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            return any(map(is_computed, ast.walk(node.slice)))
        return isinstance(node, ast.Attribute) and bool(_WRITES_BY_INDEX.match(node.attr))

    return any(map(writes, nodes))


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
