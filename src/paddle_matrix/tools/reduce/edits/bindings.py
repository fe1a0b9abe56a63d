"""Which assignments, imports and definitions each statement needs, and which an edit has freed."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from functools import cached_property

from paddle_matrix.scripts.source import Definition, name_bound_by
from paddle_matrix.tools.reduce.edits.nodes import (
    Comprehension,
    Import,
    called_name,
    imported_names,
    is_read,
    names_bound,
    own_blocks,
    own_nodes,
    rewritten,
    rewritten_block,
    root_name,
    statements,
    tag,
)

_ALWAYS_DEFINED = {*dir(builtins), "__file__"}
# Calls that do nothing but fill the object that they are called on.
_FILLING_METHODS = {"append", "extend", "insert", "add", "update", "add_argument"}

# For each name, the bindings whose value it may have at some point of the script.
_Reaching = dict[str, frozenset[ast.AST]]


@dataclass
class _Scope:
    definition: Definition | None = None
    outer: "_Scope | None" = None
    bindings: dict[str, set[ast.AST]] = field(default_factory=lambda: defaultdict(set))
    declared_outside: set[str] = field(default_factory=set)  # by `global` or `nonlocal`


class Bindings:
    """Links each name that a script reads to the bindings that may have given it its value.

    A *binding* is a statement that gives a name a value or fills that value, a parameter, or one
    name of an import. Methods and attributes of `self` are matched by their name alone. Where the
    walk cannot be exact it may be wrong either way. That costs a run, since every edit is tested.
    """

    def __init__(self, tree: ast.Module) -> None:
        self.needs: dict[ast.AST, set[ast.AST]] = {}  # by each statement, and each imported name
        self.sources: dict[ast.Name, set[ast.AST]] = defaultdict(set)  # of each name that is read
        self.definition_around: dict[ast.AST, Definition | None] = {}
        self._module, self._imported = _Scope(), imported_names(tree)
        self._free_reads: list[tuple[ast.Name, ast.stmt, _Scope]] = []
        self._attributes: dict[str, set[ast.AST]] = defaultdict(set)
        self._bound_from_inside: dict[str, set[ast.AST]] = defaultdict(set)  # of a function
        self._fillers: set[ast.AST] = set()  # they define nothing
        self._attribute_reads: set[tuple[str, ast.stmt]] = set()
        self._walk(tree.body, self._module, {})
        self._resolve()

    @property
    def undefined(self) -> set[str]:
        """The names that are read where nothing binds them."""
        reads = self.sources.items()
        return {name.id for name, found in reads if found <= self._fillers} - _ALWAYS_DEFINED

    def sources_of(self, node: ast.AST) -> set[ast.AST]:
        """The bindings from which a name or an attribute that is read may have its value."""
        if isinstance(node, ast.Attribute) and is_read(node):
            return self._attributes.get(node.attr, set())
        return self.sources.get(node, set()) if isinstance(node, ast.Name) else set()

    def reads_of(self, binding: ast.AST) -> list[ast.Name]:
        """The names that may have their value from a binding."""
        return self._reads.get(binding, [])

    @cached_property
    def _reads(self) -> dict[ast.AST, list[ast.Name]]:
        reads = defaultdict(list)
        for name, found in self.sources.items():
            for binding in found:
                reads[binding].append(name)
        return reads

    def _walk(self, block: list[ast.stmt], scope: _Scope, reaching: _Reaching) -> None:
        for statement in block:
            nodes = own_nodes(statement)
            self._add(statement, scope)
            self._note_reads(statement, nodes, scope, reaching)
            if isinstance(statement, Definition):
                self._walk_definition(statement, nodes, scope, reaching)
            else:
                self._note_bindings(statement, nodes, scope, reaching)
                self._walk_blocks(statement, nodes, scope, reaching)

    def _add(self, node: ast.AST, scope: _Scope) -> None:
        self.needs.setdefault(node, set())
        self.definition_around[node] = scope.definition

    def _walk_definition(
        self, statement: Definition, nodes: list[ast.AST], scope: _Scope, reaching: _Reaching
    ) -> None:
        inner = _Scope(statement, scope)
        parameters: _Reaching = {}
        for node in nodes:
            if isinstance(node, ast.arg):
                self._bind(node.arg, node, inner, parameters)
        self._walk(statement.body, inner, parameters)
        if isinstance(scope.definition, ast.ClassDef):
            self._attributes[statement.name].add(statement)
        else:
            self._bind(statement.name, statement, scope, reaching)

    def _walk_blocks(
        self, statement: ast.stmt, nodes: list[ast.AST], scope: _Scope, reaching: _Reaching
    ) -> None:
        if isinstance(statement, ast.With):  # its block is sure to run
            self._walk(statement.body, scope, reaching)
            return
        is_loop = isinstance(statement, ast.For | ast.While)
        # The second round of a loop sees what the first has bound.
        for block in own_blocks(statement) * (2 if is_loop else 1):
            after = dict(reaching)
            self._walk(block, scope, after)
            for name, found in after.items():
                reaching[name] = found | reaching.get(name, found)
        if isinstance(statement, ast.While):
            self._note_reads(statement, nodes, scope, reaching)

    def _note_reads(
        self, statement: ast.stmt, nodes: list[ast.AST], scope: _Scope, reaching: _Reaching
    ) -> None:
        local = set[str]().union(*map(names_bound, _inner_scopes(nodes)))
        updated = statement.target if isinstance(statement, ast.AugAssign) else None
        for node in nodes:
            if isinstance(node, ast.Attribute) and (is_read(node) or node is updated):
                self._attribute_reads.add((node.attr, statement))
            if not isinstance(node, ast.Name) or (node.id in local and node.id not in reaching):
                continue
            if isinstance(node.ctx, ast.Store) and node is not updated:
                continue
            self._depend(node, statement, reaching.get(node.id, frozenset()))
            if node.id not in reaching or scope is self._module:
                self._free_reads.append((node, statement, scope))

    def _note_bindings(
        self, statement: ast.stmt, nodes: list[ast.AST], scope: _Scope, reaching: _Reaching
    ) -> None:
        if isinstance(statement, ast.Global | ast.Nonlocal):
            scope.declared_outside.update(statement.names)
        inner = {part for each in _inner_scopes(nodes) for part in ast.walk(each)}
        for node in nodes:
            if node not in inner and (name := name_bound_by(node)):
                binding = node if isinstance(statement, Import) else statement
                self._add(binding, scope)
                # `import a.b` and `import a.c` both contribute to `a`.
                is_partial = isinstance(statement, ast.Import) and "." in getattr(node, "name", "")
                self._bind(name, binding, scope, reaching, adds=is_partial)
                if isinstance(scope.definition, ast.ClassDef):
                    self._attributes[name].add(binding)
        match _filled_by(statement):
            case ast.Attribute(value=ast.Name(id="self"), attr=attribute):
                self._attributes[attribute].add(statement)
            case ast.expr() as filled if (name := root_name(filled)) and name != "self":
                if name not in self._imported:
                    self._fillers.add(statement)
                    self._bind(name, statement, scope, reaching, adds=True)

    def _bind(
        self, name: str, binding: ast.AST, scope: _Scope, reaching: _Reaching, adds: bool = False
    ) -> None:
        """Note a binding. With `adds`, the earlier ones of the name still count."""
        fills_outer = adds and name not in reaching and not isinstance(binding, ast.alias)
        if name in scope.declared_outside or fills_outer:
            self._bound_from_inside[name].add(binding)
        else:
            scope.bindings[name].add(binding)
            reaching[name] = frozenset([binding, *(reaching.get(name, ()) if adds else ())])

    def _depend(self, name: ast.Name, statement: ast.stmt, found: frozenset[ast.AST]) -> None:
        self.sources[name].update(found)
        self.needs[statement].update(each for each in found if not isinstance(each, ast.arg))

    def _resolve(self) -> None:
        """Match what can be matched only when the whole script is known."""
        for name, statement, scope in self._free_reads:
            found = set(self._bound_from_inside.get(name.id, ()))
            outer = scope.outer
            while outer and name.id not in outer.bindings:
                outer = outer.outer
            found.update(outer.bindings[name.id] if outer else ())
            if not (found or self.sources[name] or name.id in _ALWAYS_DEFINED):
                found.update(self._module.bindings.get("*", ()))
            self._depend(name, statement, frozenset(found))
        for attribute, statement in self._attribute_reads:
            self.needs[statement].update(self._attributes.get(attribute, ()))


def _inner_scopes(nodes: list[ast.AST]) -> Iterator[ast.AST]:
    return (node for node in nodes if isinstance(node, Comprehension | ast.Lambda))


def _filled_by(statement: ast.stmt) -> ast.expr | None:
    """What a statement changes in place: `a.b` for `a.b = 1`, and `a` for `a.append(1)`."""
    match statement:
        case ast.Assign(targets=[target]) | ast.AugAssign(target=target):
            return target if isinstance(target, ast.Attribute | ast.Subscript) else None
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner, attr=method))):
            return owner if method in _FILLING_METHODS else None
    return None


def used_bindings(bindings: Bindings) -> set[int]:
    """The tags of the bindings that are there for the sake of some other statement."""
    needed = {each for node, own in bindings.needs.items() for each in own if each is not node}
    ends = bindings.needs.keys() - needed
    used = _needed_from(ends, bindings) - ends
    return {tag(node) for node in used if not _is_block(node) or _opens_file(node)}


def without_unused(tree: ast.Module, used_before: Set[int]) -> ast.Module:
    """The tree without those of the bindings `used_before` that nothing needs any more.

    What was unused before stays: `out = net(x)` may be the line that fails.
    """
    while True:
        bindings = Bindings(tree)
        ends = (node for node in bindings.needs if tag(node) not in used_before)
        unused = bindings.needs.keys() - _needed_from(ends, bindings)
        gone: dict[ast.AST, list[ast.stmt]] = {node: [] for node in unused if not _is_block(node)}
        opened_up = False
        for statement in reversed(list(statements(tree))):  # inner ones first
            if isinstance(statement, ast.With) and statement in unused:
                gone[statement], opened_up = rewritten_block(statement.body, gone), True
            elif _is_block(statement) and all(
                gone.get(inner) == [] for block in own_blocks(statement) for inner in block
            ):
                gone[statement], opened_up = [], True
        tree = rewritten(tree, gone)
        if not opened_up:  # or the head of a block is gone too, and may have been a last use
            return tree


def _needed_from(ends: Iterable[ast.AST], bindings: Bindings) -> set[ast.AST]:
    """These statements and all that they need. One in a definition counts only if that does."""
    found: set[ast.AST] = set()
    waiting: dict[ast.AST, list[ast.AST]] = defaultdict(list)
    pending = list(ends)
    while pending:
        node = pending.pop()
        around = bindings.definition_around[node]
        if around and around not in found:
            waiting[around].append(node)
        elif node not in found:
            found.add(node)
            pending += [*bindings.needs[node], *waiting.pop(node, ())]
    return found


def _is_block(node: ast.AST) -> bool:
    return isinstance(node, ast.For | ast.While | ast.If | ast.With | ast.Try)


def _opens_file(node: ast.AST) -> bool:
    items = node.items if isinstance(node, ast.With) else []
    return bool(items) and all(called_name(item.context_expr) == "open" for item in items)
