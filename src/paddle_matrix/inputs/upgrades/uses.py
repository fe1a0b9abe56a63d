"""Finds where a file uses Paddle's names, through its aliases and without running it."""

import ast
import re
from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from paddle_matrix.scripts.source import FunctionNode, name_bound_by, names_in

Scope = ast.Module | FunctionNode | ast.Lambda | ast.ClassDef
# What a condition mentions if it asks what the release has.
_ASKS_RELEASE = re.compile("version|^hasattr$|^getattr$|^signature$|^TYPE_CHECKING$", re.IGNORECASE)
_CATCHING = {"ImportError", "ModuleNotFoundError", "AttributeError", "TypeError"}
_CATCHING |= {"Exception", "BaseException"}
_ANY_VALUE = 1  # stands for an argument that is no plain constant


@dataclass(frozen=True)
class Use:
    name: str  # in full, such as `paddle.nn.functional.relu`
    line: int
    is_guarded: bool
    module: str = ""  # the start of `name` that an import needs to be a module
    arguments: tuple[object, ...] = ()  # of a call that has keywords
    keywords: tuple[tuple[str, object, int], ...] = ()  # each with its value and its line


@dataclass(frozen=True)
class _Alias:
    name: str
    is_optional: bool = False  # it is None where the import fails


@dataclass
class FileUses:
    uses: list[Use] = field(default_factory=list)
    assigned: set[str] = field(default_factory=set)  # names that it adds to Paddle itself


def uses_in(tree: ast.Module) -> FileUses:
    """A variable counts only if all that its scope binds it to is one name of Paddle's."""
    finder = _Finder(tree)
    finder.visit(tree)
    return finder.found


class _Finder(ast.NodeVisitor):
    def __init__(self, tree: ast.Module) -> None:
        self.found = FileUses()
        self._aliases: ChainMap[str, _Alias | None] = ChainMap()
        self._in_try = self._in_test = False
        assignments = (node for node in ast.walk(tree) if isinstance(node, ast.Assign))
        self._flags = {n for a in assignments if _asks(a.value) for n in names_in(a.targets[0])}
        futures = (n for n in tree.body if getattr(n, "module", None) == "__future__")
        self._skips_annotations = any("annotations" in ast.unparse(node) for node in futures)

    def generic_visit(self, node: ast.AST) -> None:
        before = self._aliases, self._in_try, self._in_test
        if isinstance(node, Scope):
            self._enter(node)
        for name, value in ast.iter_fields(node):
            if not (self._skips_annotations and name in ("annotation", "returns")):
                self._visit_field(node, name, value if isinstance(value, list) else [value])
        self._aliases, self._in_try, self._in_test = before

    def _visit_field(self, node: ast.AST, name: str, children: Sequence[object]) -> None:
        before = self._in_try, self._in_test
        self._in_try |= name != "finalbody" and _catches(node)
        self._in_test |= name != "test" and self._is_release_test(node)
        for child in children:
            if isinstance(child, ast.AST):
                self.visit(child)
            if isinstance(child, ast.If) and isinstance(child.body[-1], ast.Return):
                self._in_test |= self._is_release_test(child)
        self._in_try, self._in_test = before

    def _is_release_test(self, node: ast.AST) -> bool:
        test = node.values[0] if isinstance(node, ast.BoolOp) else None
        test = node.test if isinstance(node, ast.If | ast.IfExp) else test
        return test is not None and (_asks(test) or bool(names_in(test) & self._flags))

    def _enter(self, scope: Scope) -> None:
        self._in_try &= isinstance(scope, ast.ClassDef)  # a function runs later
        self._aliases = self._aliases.new_child()
        bound: dict[str, set[str | None]] = {}
        for variable, value in _bindings(scope):
            alias = self._resolve(value) if isinstance(value, ast.expr) else None
            own = bound.setdefault(variable, set())
            own.add(alias.name if alias else value if isinstance(value, str) else None)
            name, *others = own - {""} or {None}
            is_paddles = name and not others and name.partition(".")[0] == "paddle"
            self._aliases[variable] = _Alias(name, "" in own) if name and is_paddles else None

    def _resolve(self, node: ast.expr) -> _Alias | None:
        if isinstance(node, ast.Attribute) and (owner := self._resolve(node.value)):
            return _Alias(f"{owner.name}.{node.attr}", owner.is_optional)
        return self._aliases.get(node.id) if isinstance(node, ast.Name) else None

    def _add(self, name: str, line: int, module: str) -> None:
        if name.startswith("paddle."):
            self.found.uses.append(Use(name, line, self._in_try or self._in_test, module))

    def _is_guarded(self, alias: _Alias) -> bool:
        return self._in_try or self._in_test or alias.is_optional

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            self._add(alias.name, alias.lineno, alias.name)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names if node.module and not node.level else ():
            name = f"{node.module}.{alias.name}".removesuffix(".*")
            self._add(name, alias.lineno, node.module or "")

    def visit_Attribute(self, node: ast.Attribute | ast.Name) -> None:
        if not (alias := self._resolve(node)):
            self.generic_visit(node)
        elif isinstance(node.ctx, ast.Load):
            self.found.uses.append(Use(alias.name, node.lineno, self._is_guarded(alias)))
        elif isinstance(node, ast.Attribute):
            self.found.assigned.add(alias.name)

    def visit_Name(self, node: ast.Name) -> None:
        self.visit_Attribute(node)

    def visit_Call(self, node: ast.Call) -> None:
        match node:
            case ast.Call(ast.Name("setattr"), [owner, ast.Constant(str(name)), _]):
                if patched := self._resolve(owner):
                    self.found.assigned.add(f"{patched.name}.{name}")
        keywords = tuple((k.arg, _value(k.value), k.lineno) for k in node.keywords if k.arg)
        if keywords and (alias := self._resolve(node.func)):
            arguments, guarded = tuple(map(_value, node.args)), self._is_guarded(alias)
            self.found.uses.append(Use(alias.name, node.lineno, guarded, "", arguments, keywords))
        self.generic_visit(node)


def _bindings(scope: ast.AST) -> Iterator[tuple[str, str | ast.expr | None]]:
    """Each variable that a scope binds: to an imported name, to a value, or with "" to `None`."""
    for node in ast.iter_child_nodes(scope):
        match node:
            case ast.Import(names=names):
                roots = (alias.name.partition(".")[0] for alias in names)
                for alias, root in zip(names, roots, strict=True):
                    yield (alias.asname, alias.name) if alias.asname else (root, root)
            case ast.ImportFrom(module=module, names=names, level=level):
                yield from ((a.asname or a.name, f"{'.' * level}{module}.{a.name}") for a in names)
            case ast.Assign(targets=[ast.Name(variable)], value=ast.Constant(None)):
                yield variable, ""
            case ast.Assign(targets=[ast.Name(variable)], value=ast.Name() | ast.Attribute()):
                yield variable, node.value
            case _:
                if name := name_bound_by(node):
                    yield name, None
                yield from () if isinstance(node, Scope) else _bindings(node)


def _asks(expression: ast.expr) -> bool:
    return any(map(_ASKS_RELEASE.search, names_in(expression)))


def _catches(node: ast.AST) -> bool:
    """Whether it is a `try` or a `with suppress` that would catch the lack of a name."""
    if isinstance(node, ast.With):
        return any({"suppress", "raises"} & names_in(item) for item in node.items)
    handlers = node.handlers if isinstance(node, ast.Try) else ()
    return any(each.type is None or names_in(each.type) & _CATCHING for each in handlers)


def _value(node: ast.expr) -> object:
    is_plain = isinstance(node, ast.Constant) and isinstance(node.value, int | None)
    return vars(node)["value"] if is_plain else _ANY_VALUE
