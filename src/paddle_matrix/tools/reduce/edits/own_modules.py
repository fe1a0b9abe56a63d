"""Folds a script's own modules into it, so that one file is left to reduce."""

import ast
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from paddle_matrix.scripts.source import Definition, name_bound_by
from paddle_matrix.tools.reduce.edits.checks import is_main_guard
from paddle_matrix.tools.reduce.edits.nodes import (
    Import,
    edited,
    is_future,
    is_read,
    rewritten,
    standing_for,
    statements,
    unused_name,
)


def fold_modules(script: ast.Module, files: Mapping[str, ast.Module]) -> ast.Module:
    """The script with the code of the modules that it imports, each before its first use.

    `files` has each module's tree by its path. A name that two files define is renamed in the one
    that comes later. What this gets wrong, such as an import by a computed name, a run will show.
    """
    folder = _Folder(files, _top_level_names(script))
    return edited(script, body=folder.fold(script, package="", names={}))


def with_imports_first(tree: ast.Module) -> ast.Module:
    """The script with its imports at the top, each once.

    Only then can it be forked from a process that has imported Paddle.
    """
    imports = {ast.unparse(each): each for each in tree.body if isinstance(each, Import)}
    ordered = sorted(imports.values(), key=lambda each: not is_future(each))
    body = [*ordered, *(each for each in tree.body if not isinstance(each, Import))]
    return tree if body == tree.body else edited(tree, body=body)


class _Folder:
    def __init__(self, files: Mapping[str, ast.Module], taken: set[str]) -> None:
        self._trees = {_module_name(path): tree for path, tree in files.items()}
        self._packages = {_module_name(p) for p in files if p.endswith("__init__.py")}
        for name in list(self._trees):  # a folder is a package without an __init__.py too
            self._packages.update(_with_parents(name)[:-1])
        self._taken = taken
        # For each module that is folded in, what its names are called now. A value in the form
        # `module:NAME` stands for another module.
        self._exports: dict[str, dict[str, str]] = {}

    def fold(self, tree: ast.Module, package: str, names: dict[str, str]) -> list[ast.stmt]:
        """The statements of a file, with those of its modules. `names` gets what it imports."""
        changes: dict[ast.AST, list[ast.stmt]] = {}
        inserted: dict[ast.stmt, list[ast.stmt]] = {}
        for top in tree.body:
            inserted[top] = []
            for statement in (top, *statements(top)):
                if isinstance(statement, Import):
                    others = list(self._take(statement, package, names, inserted[top]))
                    if others != statement.names:
                        changes[statement] = [edited(statement, names=others)] if others else []
        body: list[ast.stmt] = []
        for top, before in inserted.items():
            own = rewritten(ast.Module([top], []), changes)
            body += [*before, *rewritten(own, self._resolved(own, names)).body]
        return body

    def _take(
        self, statement: Import, package: str, names: dict[str, str], code: list[ast.stmt]
    ) -> Iterator[ast.alias]:
        """Fold in what an import names of the user's modules, and yield its other names."""
        for alias in statement.names:
            if isinstance(statement, ast.Import):
                module = alias.name
            else:
                above = package.split(".")[: package.count(".") + 2 - statement.level]
                start = above if statement.level else []
                module = ".".join(filter(None, [*start, statement.module]))
            if module and module not in self._trees and module not in self._packages:
                yield alias
                continue
            code += self._load(module)
            bound = name_bound_by(alias) or ""
            if isinstance(statement, ast.Import):
                names[bound] = f"module:{module if alias.asname else bound}"
            elif alias.name == "*":
                names |= self._exports.get(module, {})
            else:
                code += self._load(f"{module}.{alias.name}".lstrip("."))
                names[bound] = self._member(module, alias.name)

    def _load(self, module: str) -> list[ast.stmt]:
        """The code of a module and its packages, as far as that is not folded in yet."""
        code: list[ast.stmt] = []
        for name in _with_parents(module):
            if name in self._trees and name not in self._exports:
                tree = self._trees[name]
                tree = edited(tree, body=[s for s in tree.body if not is_main_guard(s)])
                parent, _, prefix = name.rpartition(".")
                names = self._exports[name] = {each: each for each in _top_level_names(tree)}
                for each in names.keys() & self._taken:
                    names[each] = unused_name(f"{prefix}_{each}", self._taken)
                self._taken.update(names.values())
                package = name if name in self._packages else parent
                body = [_with_name(statement, names) for statement in tree.body]
                code += self.fold(edited(tree, body=body), package, names)
        return code

    def _member(self, module: str, name: str) -> str:
        inner = f"{module}.{name}".lstrip(".")
        is_module = inner in self._trees or inner in self._packages
        return self._exports.get(module, {}).get(name, f"module:{inner}" if is_module else name)

    def _resolved(self, tree: ast.Module, names: Mapping[str, str]) -> dict[ast.AST, ast.AST]:
        """The changes that turn `utils.helper` and each renamed name into what it is called now."""

        def meaning(node: ast.AST) -> str | None:
            if isinstance(node, ast.Attribute):
                owner = meaning(node.value) or ""
                module = owner.removeprefix("module:")
                return self._member(module, node.attr) if module != owner else None
            return names.get(node.id) if isinstance(node, ast.Name) else None

        changes: dict[ast.AST, ast.AST] = {}
        for top in tree.body:
            local = _local_names(top)
            for node in ast.walk(top):
                name = meaning(node) or "module:"
                is_local = isinstance(node, ast.Name) and node.id in local
                if not (name.startswith("module:") or is_local) and isinstance(node, ast.expr):
                    context = ast.Load() if is_read(node) else getattr(node, "ctx", ast.Store())
                    changes[node] = standing_for(node, ast.Name(name, context))
        return changes


def _module_name(path: str) -> str:
    return ".".join(PurePosixPath(path).with_suffix("").parts).removesuffix(".__init__")


def _with_parents(module: str) -> list[str]:
    """`a`, `a.b` and `a.b.c` for `a.b.c`."""
    parts = module.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts) + 1)]


def _top_level_names(tree: ast.Module) -> set[str]:
    """The variables, functions and classes of a file, without what it imports."""
    names: set[str] = set()
    for statement in tree.body:
        if isinstance(statement, Definition):
            names.add(statement.name)
        else:
            stored = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
            names.update(node.id for node in stored if not is_read(node))
    return names


def _local_names(statement: ast.stmt) -> set[str]:
    """The names that the functions in a statement bind for themselves."""
    functions = [node for node in ast.walk(statement) if isinstance(node, ast.FunctionDef)]
    nodes = [node for function in functions for node in ast.walk(function)]
    local = {name_bound_by(node) for node in nodes if isinstance(node, ast.Name | ast.arg)}
    shared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return set(filter(None, local)) - shared


def _with_name(statement: ast.stmt, names: Mapping[str, str]) -> ast.stmt:
    if isinstance(statement, Definition):
        return edited(statement, name=names[statement.name])
    return statement
