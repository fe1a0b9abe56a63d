"""Whose result each value is that a script prints: Paddle's, another library's, or a check's."""

import ast
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache

from paddle_matrix.inputs.bugs.reading.edits import is_print
from paddle_matrix.scripts.source import name_bound_by, name_of, parse_or_empty


class Source(Enum):
    UNKNOWN = auto()  # such as an input
    PADDLE = auto()
    REFERENCE = auto()  # NumPy, SciPy or PyTorch has computed it
    DIFFERENCE = auto()  # between those two
    EQUALITY = auto()  # True if those two agree
    CLOCK = auto()  # a duration, which is never compared as a value


_MODULES = {"paddle": Source.PADDLE} | dict.fromkeys(("numpy", "scipy", "torch"), Source.REFERENCE)
_MODULES |= dict.fromkeys(("time", "timeit", "datetime"), Source.CLOCK)
_TESTS_OF_EQUALITY = ("allclose", "isclose", "array_equal", "equal", "equal_all")
_CONVERSIONS = ("tolist", "item", "astype", "copy")
_BOTH = {Source.PADDLE, Source.REFERENCE}


@lru_cache(maxsize=64)
def printed_sources(code: str) -> dict[int, list[Source]]:
    """For each line with a call of `print`, the source of each value that it is given."""
    tree = parse_or_empty(code)
    flow = _Flow(tree)
    try:
        flow.follow(tree.body)
    except RecursionError:
        return {}
    return flow.printed


class _Flow:
    """Follows the statements in their written order, since one name may serve both libraries."""

    def __init__(self, tree: ast.Module) -> None:
        self.printed: dict[int, list[Source]] = {}
        self._modules: dict[str, str] = {}  # the package behind each imported name
        self._names: dict[str, Source] = {}
        self._inputs = {  # the arrays from which a tensor is made
            name_of(node.args[0])
            for node in ast.walk(tree)
            if isinstance(node, ast.Call) and node.args
            if name_of(node.func) in ("to_tensor", "to_variable")
        }

    def follow(self, block: Iterable[ast.AST]) -> None:
        for node in block:
            match node:
                case ast.Import() | ast.ImportFrom():
                    for alias in node.names:
                        package = (getattr(node, "module", None) or alias.name).partition(".")[0]
                        self._modules[name_bound_by(alias) or ""] = package
                case ast.Assign(targets, value):
                    source = self._of(value)
                    names = (name_bound_by(part) for each in targets for part in ast.walk(each))
                    self._names |= dict.fromkeys(filter(None, names), source)
                case ast.Expr(ast.Call(args=arguments)) if is_print(node):
                    sources = [self._of(value) for each in arguments for value in _values_in(each)]
                    lines = range(node.lineno, (node.end_lineno or 0) + 1)
                    self.printed |= dict.fromkeys(lines, sources)
                case ast.FunctionDef(name, body=body):
                    self.follow(body)
                    returned = (each for each in ast.walk(node) if isinstance(each, ast.Return))
                    self._names[name] = _joined(map(self._of, returned))
                case ast.stmt() | ast.ExceptHandler():
                    self.follow(ast.iter_child_nodes(node))

    def _of(self, node: ast.AST) -> Source:
        if isinstance(node, ast.Name):
            return (
                Source.UNKNOWN if self._is_input(node) else self._names.get(node.id, Source.UNKNOWN)
            )
        parts = [self._of(child) for child in ast.iter_child_nodes(node)]
        is_of_both = {*parts} >= _BOTH
        match node:
            case ast.Call(function):
                return self._of_call(function, parts)
            case ast.BinOp(op=ast.Sub()) | ast.Compare(ops=[ast.NotEq()]) if is_of_both:
                return Source.DIFFERENCE
            case ast.Compare(ops=[ast.Eq()]) if is_of_both:
                return Source.EQUALITY
            case ast.Compare(ops=[ast.Lt() | ast.LtE()]) if parts[0] is Source.DIFFERENCE:
                return Source.EQUALITY
            case ast.Compare() | ast.UnaryOp(ast.Not() | ast.Invert()) | ast.IfExp():
                return Source.UNKNOWN
            case ast.BinOp(left, right=right) if self._is_input(left) or self._is_input(right):
                parts.append(Source.REFERENCE)
        return _joined(parts)

    def _is_input(self, node: ast.AST) -> bool:
        """Whether it is an array that Paddle is given. Only what NumPy makes of it is a result."""
        name = node.id if isinstance(node, ast.Name) else ""
        return name in self._inputs and self._names.get(name) is Source.REFERENCE

    def _of_call(self, function: ast.expr, parts: list[Source]) -> Source:
        """`parts` are the sources of the function and of its arguments."""
        if name_of(function) in _TESTS_OF_EQUALITY and {*parts} >= _BOTH:
            return Source.EQUALITY
        joined, root = _joined(parts), function
        if name_of(function) == "any" and joined is Source.EQUALITY:
            return Source.UNKNOWN
        while isinstance(root, ast.Attribute):
            root = root.value
        if self._is_input(root) and name_of(function) not in _CONVERSIONS:
            return Source.REFERENCE
        package = self._modules.get(root.id, "") if isinstance(root, ast.Name) else ""
        # NumPy is as often used to look at a result as to compute one.
        looks_at_result = package == "numpy" and joined in (Source.PADDLE, Source.CLOCK)
        if joined in (Source.DIFFERENCE, Source.EQUALITY) or looks_at_result:
            return joined
        return _MODULES.get(package) or (joined if parts[0] is Source.UNKNOWN else parts[0])


def _joined(parts: Iterable[Source]) -> Source:
    """The source of what is computed from these parts."""
    known = set(parts)
    order = (Source.CLOCK, Source.EQUALITY, Source.DIFFERENCE, Source.PADDLE, Source.REFERENCE)
    return next((source for source in order if source in known), Source.UNKNOWN)


def _values_in(argument: ast.expr) -> Iterator[ast.expr]:
    """Yield what an argument of `print` shows besides fixed text."""
    match argument:
        case ast.Constant(str()):
            pass
        case ast.JoinedStr(parts):
            yield from (part.value for part in parts if isinstance(part, ast.FormattedValue))
        case ast.Call(ast.Attribute(ast.Constant(str()), "format"), values):
            yield from values
        case ast.BinOp(ast.Constant(str()), ast.Mod(), ast.Tuple(values)):
            yield from values
        case _:
            yield argument
