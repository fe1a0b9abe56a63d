"""Rewrites a script's syntax tree, so that each expression hands its value to the tracer.

`y = f(x)` becomes `y = tracer.result(0, f(tracer.operand(0, 0, x)))`. The call itself stays in the
script's frame, so `super()`, `locals()` and tracebacks work as before. Expressions are numbered in
an order that is the same in every Python.
"""

import ast
import copy
from typing import Any, Iterator, List, NamedTuple, Optional, Set, Tuple

TRACER = "__paddle_matrix_tracer__"  # a built-in; Python does not mangle such a name in a class

# These turn Python functions into a graph, and would take the tracer's calls into it.
_COMPILERS = {"to_static", "declarative", "TracedLayer", "jit"}
_SYMBOLS = {
    "Add": "+", "Sub": "-", "Mult": "*", "Div": "/", "FloorDiv": "//", "Mod": "%", "Pow": "**",
    "MatMult": "@", "BitAnd": "&", "BitOr": "|", "BitXor": "^", "LShift": "<<", "RShift": ">>",
    "USub": "-", "UAdd": "+", "Invert": "~", "Not": "not",
    "Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">=",
    "Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in",
}  # fmt: skip
# Fields that hold no computation, or in which a call is not allowed.
_LEFT_ALONE = {"annotation", "returns", "decorator_list", "pattern", "type_params"}


class Site(NamedTuple):
    """An expression or statement of the source whose value is recorded."""

    file: str
    number: int  # within its file
    line: int
    call: str
    arrays_only: bool  # any other value is unused, or says more of the release than of the data


def compiles_functions(tree: ast.AST) -> bool:
    """Whether the source may hand functions to `to_static`."""
    return not _COMPILERS.isdisjoint(_names_in(tree))


def compiled_functions(tree: ast.AST) -> Set[str]:
    """The names of the functions that `to_static` may get, and of all that those mention."""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    names = {"forward"}
    names.update(f.name for f in functions if any(map(compiles_functions, f.decorator_list)))
    names.update(name for c in calls if compiles_functions(c.func) for name in _names_in(c))
    for _ in functions:
        names.update(*(set(_names_in(f)) for f in functions if f.name in names))
    return names


def _names_in(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, (ast.Name, ast.Attribute)):
            yield node.id if isinstance(node, ast.Name) else node.attr


class Instrumenter(ast.NodeTransformer):
    """Rewrites one file. Appends its sites to `sites`, and skips the functions in `skipped`."""

    def __init__(self, file: str, sites: List[Site], skipped: Set[str]) -> None:
        self._file, self._sites, self._skipped = file, sites, skipped
        self._first_site = len(sites)
        self._f_string: Optional[ast.JoinedStr] = None

    def generic_visit(self, node: ast.AST) -> ast.AST:
        kept = {name: value for name, value in ast.iter_fields(node) if name in _LEFT_ALONE}
        vars(node).update(dict.fromkeys(kept))
        super().generic_visit(node)
        vars(node).update(kept)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        return node if node.name in self._skipped else self.generic_visit(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        outer, self._f_string = self._f_string, self._f_string or node
        self.generic_visit(node)
        self._f_string = outer
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        if isinstance(node.value, ast.Call):
            node.value = self.visit_Call(node.value, is_used=False)
            return node
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call, is_used: bool = True) -> ast.expr:
        function = node.func
        name = getattr(function, "attr", None) or getattr(function, "id", "call")
        site = self._site(node, name, arrays_only=not is_used)
        if isinstance(function, ast.Attribute):
            function.value = self._operand(site, 0, function.value)
        else:
            node.func = self._operand(site, 0, function)
        node.args = [self._operand(site, n, each) for n, each in enumerate(node.args, 1)]
        for position, keyword in enumerate(node.keywords, len(node.args) + 1):
            keyword.value = self._operand(site, position, keyword.value, keyword.arg)
        return _tracer_call("result", [site], node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if not isinstance(node.ctx, ast.Load):
            return self.generic_visit(node)
        site = self._site(node, node.attr, arrays_only=node.attr != "grad")
        node.value = self.visit(node.value)
        return _tracer_call("result", [site], node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if not isinstance(node.ctx, ast.Load):
            return self.generic_visit(node)
        site = self._site(node, "subscript")
        node.value = self._operand(site, 0, node.value)
        node.slice = self._index(site, iter(range(1, 1000)), node.slice)
        return _tracer_call("result", [site], node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        site = self._site(node, _symbol(node.op))
        node.left = self._operand(site, 0, node.left)
        node.right = self._operand(site, 1, node.right)
        return _tracer_call("result", [site], node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if not any(_names_in(node)):  # a negative number
            return node
        site = self._site(node, _symbol(node.op))
        node.operand = self._operand(site, 0, node.operand)
        return _tracer_call("result", [site], node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        site = self._site(node, _symbol(node.ops[0]))
        operands = enumerate([node.left, *node.comparators])
        node.left, *node.comparators = (self._operand(site, n, each) for n, each in operands)
        return _tracer_call("result", [site], node)

    def visit_Assign(self, node: ast.Assign) -> Any:
        if isinstance(node.targets[0], ast.Subscript):
            return self._in_place(node, node.targets[0], "subscript assignment")
        return self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        return self._in_place(node, node.target, _symbol(node.op) + "=")

    def visit_For(self, node: ast.For) -> ast.AST:
        """Record the loop's variables, which may come from a reader that is not traced."""
        targets = getattr(node.target, "elts", [node.target])
        names = [
            _reading(target) for target in targets if isinstance(target, (ast.Name, ast.Tuple))
        ]
        self.generic_visit(node)
        site = self._site(node, "for")
        variables = ast.copy_location(ast.Tuple(names, ast.Load()), node.target)
        if all(map(_can_be_read_again, names)):
            node.body.insert(0, _statement("result", [site], variables))
        return node

    def _in_place(self, node: Any, target: ast.expr, call: str) -> Any:
        """Record what a statement changes, before it and after it."""
        while isinstance(target, ast.Subscript):
            target = target.value
        if not _can_be_read_again(target):
            return self.generic_visit(node)
        site = self._site(node, call, arrays_only=True)
        before = _statement("operand", [site, 0, None], _reading(target))
        after = _statement("result", [site], _reading(target))
        node.value = self._operand(site, 1, node.value)
        return [before, node, after]

    def _site(self, node: Any, call: str, arrays_only: bool = False) -> int:
        line = (self._f_string or node).lineno  # older Pythons number an f-string's lines anew
        number = len(self._sites) - self._first_site
        self._sites.append(Site(self._file, number, line, call, arrays_only))
        return len(self._sites) - 1

    def _operand(self, site: int, position: int, node: Any, name: Optional[str] = None) -> Any:
        if isinstance(node, ast.Starred):
            node.value = self._operand(site, position, node.value)
            return node
        return _tracer_call("operand", [site, position, name], self.visit(node))

    def _index(self, site: int, positions: Iterator[int], node: Any) -> Any:
        """Rewrite what stands in brackets. Up to Python 3.8 that is an `Index` or an `ExtSlice`."""
        kind = type(node).__name__
        if kind == "Index":
            node.value = self._index(site, positions, node.value)
        elif kind in ("ExtSlice", "Tuple"):
            parts = node.dims if kind == "ExtSlice" else node.elts
            parts[:] = (self._index(site, positions, part) for part in parts[:])
        elif kind == "Slice":
            self.generic_visit(node)
        else:
            return self._operand(site, next(positions), node)
        return node


def _symbol(operator: ast.AST) -> str:
    return _SYMBOLS[type(operator).__name__]


def _can_be_read_again(node: ast.expr) -> bool:
    """Whether it is made of names alone, such as `self.total` or `(x, y)`."""
    plain: Tuple[type, ...] = (ast.Name, ast.Attribute, ast.Tuple, ast.expr_context)
    return all(isinstance(part, plain) for part in ast.walk(node))


def _reading(target: ast.expr) -> ast.expr:
    """An expression that reads what `target` assigns to."""
    expression = copy.deepcopy(target)
    for node in ast.walk(expression):
        if hasattr(node, "ctx"):
            node.ctx = ast.Load()
    return expression


def _tracer_call(method: str, constants: List[Any], value: ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Name(TRACER, ast.Load()), method, ast.Load())
    arguments = [*(ast.Constant(constant) for constant in constants), value]
    return ast.copy_location(ast.Call(function, arguments, []), value)


def _statement(method: str, constants: List[Any], value: ast.expr) -> ast.stmt:
    return ast.copy_location(ast.Expr(_tracer_call(method, constants, value)), value)
