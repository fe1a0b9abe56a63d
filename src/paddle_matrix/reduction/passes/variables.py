"""The pass that puts a variable's value where the variable is read."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from paddle_matrix.reduction.drafts import Draft, Edit
from paddle_matrix.reduction.nodes import (
    Comprehension,
    Function,
    assigned_name,
    assignment,
    called_name,
    duplicate,
    is_literal,
    is_read,
    own_nodes,
    parents,
    rewritten,
    statements,
    unpacked_pairs,
)
from paddle_matrix.reduction.passes.context import Context

_READABLE_WIDTH = 88  # beyond this, the author's name for a value says more than the saved line
_SHORT_LITERAL = 16  # characters


def split_assignments(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Turn `a, b = 1, 2`, as an inlined function leaves it, into two statements."""
    for statement in statements(draft.tree):
        if pairs := unpacked_pairs(statement):
            yield Edit({statement: [assignment(*pair) for pair in pairs]}, only_moves=True)


def inline_constants(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Put a number, a short literal, another name or an entry of a literal dict at each use."""
    around = parents(draft.tree)
    for statement, reads in _variables(draft):
        value = statement.value
        if isinstance(value, ast.Name) or (
            is_literal(value) and len(ast.unparse(value)) <= _SHORT_LITERAL
        ):
            copies = {name: duplicate(value) for name in reads}
            yield Edit({statement: (), **copies}, only_moves=True)
        elif isinstance(value, ast.Dict) and is_literal(value):
            entries = {ast.dump(k): v for k, v in zip(value.keys, value.values, strict=True) if k}
            lookups = (around[name] for name in reads)
            found = {
                lookup: duplicate(entries[ast.dump(lookup.slice)])
                for lookup in lookups
                if isinstance(lookup, ast.Subscript) and ast.dump(lookup.slice) in entries
            }
            if found:
                yield Edit(found, only_moves=True)


def inline_variables(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Move a value to the only place that reads it, if the line there stays short."""
    classes = {node.name for node in statements(draft.tree) if isinstance(node, ast.ClassDef)}
    statement_of = {node: each for each in statements(draft.tree) for node in own_nodes(each)}
    repeaters = _repeaters(draft.tree)
    for statement, reads in _variables(draft):
        # An instance needs its name for its class to be inlined.
        if len(reads) != 1 or called_name(statement.value) in classes:
            continue
        # What was made once, such as a Layer or a random input, would be made anew each time.
        has_call = any(isinstance(node, ast.Call) for node in ast.walk(statement.value))
        if has_call and repeaters[reads[0]] - repeaters[statement]:
            continue
        user = statement_of[reads[0]]
        moved = {reads[0]: statement.value}
        if len(ast.unparse(rewritten(user, moved)).partition("\n")[0]) <= _READABLE_WIDTH:
            yield Edit({statement: (), **moved}, only_moves=True)


def _repeaters(tree: ast.Module) -> dict[ast.AST, set[ast.AST]]:
    """The loops and functions that may evaluate each node more than once."""
    found: dict[ast.AST, set[ast.AST]] = defaultdict(set)
    for outer in ast.walk(tree):
        if isinstance(outer, ast.For | ast.While | ast.Lambda | Function | Comprehension):
            loop = outer.generators[0] if isinstance(outer, Comprehension) else outer
            once = ast.walk(loop.iter) if isinstance(loop, ast.For | ast.comprehension) else ()
            for node in set(ast.walk(outer)).difference(once):
                found[node].add(outer)
    return found


def _variables(draft: Draft) -> Iterator[tuple[ast.Assign, list[ast.Name]]]:
    """Yield each `x = …` with the names that read it, if they can read nothing else."""
    reads: dict[ast.AST, list[ast.Name]] = defaultdict(list)
    for name, sources in draft.bindings.sources.items():
        for source in sources:
            reads[source].append(name)
    for statement in statements(draft.tree):
        names = reads[statement]
        are_sure = all(is_read(name) and len(draft.bindings.sources[name]) == 1 for name in names)
        if isinstance(statement, ast.Assign) and assigned_name(statement) and names and are_sure:
            yield statement, names
