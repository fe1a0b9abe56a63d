"""Syntax trees that are never changed in place, and whose nodes keep a tag from edit to edit."""

import ast
import copy
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, TypeVar

from paddle_matrix.scripts.source import name_bound_by, parse

N = TypeVar("N", bound=ast.AST)
# What takes the place of each node: another, several statements, or with `()` nothing.
Replacements = Mapping[Any, ast.AST | Sequence[ast.AST]]

Import = ast.Import | ast.ImportFrom
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_tags = count(1)


def tag(node: ast.AST) -> int:
    """The number that stands for a node, and for each edited copy of it."""
    fields = vars(node)
    return int(fields.get("tag") or fields.setdefault("tag", next(_tags)))


def edited(node: N, **fields: Any) -> N:
    """A copy of a node with other fields, and with the same tag."""
    new = type(node).__new__(type(node))
    vars(new).update(vars(node) | {"tag": tag(node)} | fields)
    return new


def standing_for(old: ast.AST, new: N) -> N:
    """`new` with the tag of `old`, so that what is known of the one holds for the other."""
    return edited(new, tag=tag(old))


def duplicate(node: N) -> N:
    """A deep copy with tags of its own, to put the same code in a second place."""
    new = copy.deepcopy(node)
    for part in ast.walk(new):
        vars(part).pop("tag", None)
    return new


def rewritten(node: N, changes: Replacements) -> N:
    """A tree with the changes made below its root. It shares all else with the old one."""
    fields: dict[str, Any] = {}
    for name, old in ast.iter_fields(node):
        if isinstance(old, ast.AST):
            new = changes[old] if old in changes else rewritten(old, changes)
            if new is not old:
                fields[name] = new or None
        elif isinstance(old, list) and (items := _rewritten_items(old, changes)) != old:
            needs_body = name == "body" and not isinstance(node, ast.Module)
            fields[name] = [ast.Pass()] if needs_body and not items else items
    return edited(node, **fields) if fields else node


def _rewritten_items(items: list[Any], changes: Replacements) -> list[Any]:
    new: list[Any] = []
    for item in items:
        if isinstance(item, ast.AST):
            item = changes[item] if item in changes else rewritten(item, changes)
        new += item if isinstance(item, list | tuple) else [item]
    return [item for item in new if not (isinstance(item, Import) and not item.names)]


def rewritten_block(block: Sequence[ast.stmt], changes: Replacements) -> list[ast.stmt]:
    return rewritten(ast.Module(list(block), []), changes).body


def own_blocks(node: ast.AST) -> list[list[ast.stmt]]:
    """The lists of statements that belong directly to a statement, in the order of the source."""
    if isinstance(node, ast.expr):
        return []
    clauses = [*getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    blocks = [getattr(node, "body", []), *(clause.body for clause in clauses)]
    blocks += [getattr(node, "orelse", []), getattr(node, "finalbody", [])]
    return [block for block in blocks if block]


def statements(node: ast.AST) -> Iterator[ast.stmt]:
    """Yield every statement below a node, in the order of the source."""
    for block in own_blocks(node):
        for statement in block:
            yield statement
            yield from statements(statement)


def blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """Yield every list of statements below a node, outer ones first."""
    for owner in (node, *statements(node)):
        yield from own_blocks(owner)


def block_of(statement: ast.stmt, tree: ast.AST) -> list[ast.stmt]:
    return next(block for block in blocks(tree) if statement in block)


def own_nodes(statement: ast.AST) -> list[ast.AST]:
    """A statement and the nodes in it, but for the statements in its blocks. Outer ones first."""
    nodes = [statement]
    for node in nodes:
        children = ast.iter_child_nodes(node)
        nodes += (child for child in children if not isinstance(child, ast.stmt) and child._fields)
    return nodes


def parents(tree: ast.AST) -> dict[ast.AST, ast.AST]:
    return {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}


def ancestors(node: ast.AST, parent_of: Mapping[ast.AST, ast.AST]) -> Iterator[ast.AST]:
    """Yield the nodes around a node, the innermost first."""
    while node in parent_of:
        node = parent_of[node]
        yield node


def names_read(node: ast.AST) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and is_read(n)}


def is_read(node: ast.AST) -> bool:
    """Whether an expression is evaluated, and not assigned to or deleted."""
    return isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


def names_bound(node: ast.AST) -> set[str]:
    """The names that are bound anywhere in a tree, whatever their scope."""
    return set(filter(None, map(name_bound_by, ast.walk(node))))


def names_taken(node: ast.AST) -> set[str]:
    """The names that a new variable has to avoid."""
    return names_bound(node) | names_read(node)


def imported_names(tree: ast.AST) -> dict[str, str]:
    """Each name that an import binds, and the dotted path of what it stands for."""
    found = {}
    for statement in statements(tree):
        for alias in statement.names if isinstance(statement, Import) else ():
            name = name_bound_by(alias) or ""
            if isinstance(statement, ast.ImportFrom):
                found[name] = f"{statement.module}.{alias.name}"
            else:
                found[name] = alias.name if alias.asname else name
    return found


def is_future(statement: ast.AST) -> bool:
    """Whether it imports from `__future__`, so that nothing may be put before it."""
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def is_path_from(node: ast.AST, modules: Container[str]) -> bool:
    """Whether it is a name such as `paddle.nn.Linear`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) and node.id in modules


def root_name(node: ast.AST) -> str | None:
    """The name at the start of `a.b[0].c()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def called_name(node: ast.AST) -> str | None:
    """The last name of what is called in `a.b.c(x)`, or None if the node is no call."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", None)


def assigned_name(statement: ast.AST) -> str | None:
    """The `x` of a statement `x = …`."""
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None


def unpacked_pairs(statement: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    """Each target of `a, b = 1, 2` with its value. Empty for any other statement."""
    match statement:
        case ast.Assign(
            targets=[ast.Tuple(elts=targets) | ast.List(elts=targets)],
            value=ast.Tuple(elts=values) | ast.List(elts=values),
        ) if len(targets) == len(values):
            return list(zip(targets, values, strict=True))
    return []


def is_literal(node: ast.AST) -> bool:
    """Whether it is a constant, or a tuple, list or dict of constants."""
    match node:
        case ast.Tuple() | ast.List() | ast.Set():
            return all(map(is_literal, node.elts))
        case ast.Dict():
            return all(part and is_literal(part) for part in (*node.keys, *node.values))
        case ast.UnaryOp():
            return isinstance(node.operand, ast.Constant)
    return isinstance(node, ast.Constant)


def has_effect(node: ast.AST) -> bool:
    """Whether it is a call, or an operation in place such as `x += 1` or `x[0] = 1`."""
    is_stored = isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store)
    return is_stored or isinstance(node, ast.AugAssign | ast.Call)


def unused_name(wanted: str, taken: set[str]) -> str:
    """`wanted`, or if that is taken `wanted_2`, `wanted_3` and so on."""
    numbered = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    return next(name for name in numbered if name not in taken)


def renaming(tree: ast.AST, names: Mapping[str, str]) -> dict[ast.AST, ast.AST]:
    """The changes that give variables other names."""
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {node: edited(node, id=names[node.id]) for node in nodes if node.id in names}


def assignment(target: ast.expr | str, value: ast.expr) -> ast.Assign:
    stored = ast.Name(target, ast.Store()) if isinstance(target, str) else target
    return ast.Assign([stored], value, lineno=0)  # `ast.unparse` needs a line


def expression(source: str) -> ast.expr:
    (statement,) = parse(source).body
    assert isinstance(statement, ast.Expr)
    return statement.value
