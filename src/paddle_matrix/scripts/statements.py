"""The statements of a program by file and line, and what each of them depends on."""

import ast
import posixpath
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import decode_source

from paddle_matrix.scripts.notebook_cells import NOTEBOOK
from paddle_matrix.scripts.program import Program
from paddle_matrix.scripts.source import names_in, parse_or_empty

# The functions that tell the time.
_CLOCKS = {"time", "perf_counter", "monotonic", "process_time", "now", "timeit", "default_timer"}
_CLOCKS |= {"time_ns", "perf_counter_ns", "monotonic_ns", "utcnow", "elapsed_time"}
# The functions that give an uninitialised array.
UNINITIALISED = {"empty", "empty_like", "new_empty"}
# What a script uses to ask which versions, devices and settings it has been given.
_ENVIRONMENT_CHECKS = {"__version__", "version", "version_info", "hasattr", "getattr", "isinstance"}
_ENVIRONMENT_CHECKS |= {"environ", "getenv", "get_flags", "signature", "get_cudnn_version"}
_ENVIRONMENT_CHECKS |= {"is_compiled_with_cuda", "device_count", "get_device", "place"}

_MAX_ROUNDS = 20


@dataclass(frozen=True)
class Statement:
    line: int  # its first, since Pythons disagree on which line of a long statement is running
    code: str  # the text of that line
    reads_clock: bool
    checks_environment: bool
    is_uninitialised: bool  # it uses an array that may hold whatever its memory held


class SourceFile:
    """One Python file of the user's."""

    def __init__(self, source: bytes) -> None:
        self._text = decode_source(source)
        self._lines = self._text.split("\n")

    def code_at(self, line: int) -> str:
        return self._lines[line - 1].strip()[:300] if 0 < line <= len(self._lines) else ""

    def statement_at(self, line: int) -> Statement:
        """The innermost statement that this line is part of."""
        first = self._first_lines.get(line, line)
        flags = (first in lines for lines in self._dependent_lines)
        return Statement(first, self.code_at(first), *flags)

    @cached_property
    def _tree(self) -> ast.Module:
        return parse_or_empty(self._text)

    @cached_property
    def _dependent_lines(self) -> list[set[int]]:
        """The lines for each of a `Statement`'s flags, in their order."""
        clocks, empty = (_functions_among(self._tree, each) for each in (_CLOCKS, UNINITIALISED))
        sources = (clocks, _ENVIRONMENT_CHECKS, empty)
        return [_lines_depending_on(self._tree, names) for names in sources]

    @cached_property
    def _first_lines(self) -> dict[int, int]:
        statements = (node for node in ast.walk(self._tree) if isinstance(node, ast.stmt))
        return {  # the walk meets inner statements later
            line: node.lineno
            for node in statements
            for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
        }


@lru_cache(maxsize=64)
def source_file(program: Program, name: str) -> SourceFile:
    """The file of this name in a program's folder. It is empty if its text is not known."""
    renamed = program.file_name.removesuffix(".py") + "-script.py"  # by the `rename` adaptation
    if name in (program.file_name, renamed):
        return SourceFile(program.source)
    name = posixpath.normpath(name)  # as after `sys.path.append(f"{here}/..")`
    sources = (file.converted for file in program.companions if file.name == name)
    return SourceFile((name.lower().endswith((".py", NOTEBOOK)) and next(sources, None)) or b"")


def _lines_depending_on(tree: ast.Module, sources: Collection[str]) -> set[int]:
    """The first lines of the statements that use one of these names, or what came from one.

    Scopes and the order of statements are ignored, so it errs towards too many.
    """
    flows, names = list(_flows(tree)), set(sources)
    for _ in range(_MAX_ROUNDS):
        reached = {name for used, assigned in flows if used & names for name in assigned}
        if reached <= names:
            break
        names |= reached
    statements = (node for node in ast.walk(tree) if isinstance(node, ast.stmt))
    return {node.lineno for node in statements if _own_names(node) & names}


def _functions_among(tree: ast.Module, names: set[str]) -> set[str]:
    """These names, less those that the script has only as a variable, as in `time = arange(9)`."""
    nodes = list(ast.walk(tree))
    variables = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    called = {name for n in nodes if isinstance(n, ast.Call) for name in names_in(n.func)}
    return names - (variables - called)


def _flows(tree: ast.Module) -> Iterator[tuple[set[str], set[str]]]:
    """Yield the names that each statement uses, with those to which it hands their values."""
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=targets, value=value):
                yield names_in(value), {name for target in targets for name in _assigned(target)}
            case ast.AugAssign() | ast.AnnAssign() if node.value:
                yield names_in(node.value), set(_assigned(node.target))
            case (
                ast.For(target=target, iter=values) | ast.comprehension(target=target, iter=values)
            ):
                yield names_in(values), set(_assigned(target))
            case ast.Call(func=ast.Attribute(attr="append", value=target), args=[value]):
                yield names_in(value), set(_assigned(target))
            case ast.FunctionDef(name=name):
                returns = (inner for inner in ast.walk(node) if isinstance(inner, ast.Return))
                yield {used for statement in returns for used in names_in(statement)}, {name}


def _assigned(target: ast.expr) -> Iterator[str]:
    match target:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            yield name
        case ast.Subscript(value=inner) | ast.Starred(value=inner):
            yield from _assigned(inner)
        case ast.Tuple(elts=parts) | ast.List(elts=parts):
            yield from (name for part in parts for name in _assigned(part))


def _own_names(statement: ast.stmt) -> set[str]:
    """The names in a statement, without those in the blocks beneath it."""
    parts = (part for part in ast.iter_child_nodes(statement) if isinstance(part, ast.expr))
    return {name for part in parts for name in names_in(part)}
