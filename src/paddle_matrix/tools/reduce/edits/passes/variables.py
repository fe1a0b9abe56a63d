"""Passes that put a variable's value where it is read, or give it its author's name back."""

import ast
import re
from collections.abc import Iterator
from itertools import combinations

from paddle_matrix.tools.reduce.edits.checks import condition_variables
from paddle_matrix.tools.reduce.edits.drafts import Context, Draft, Edit
from paddle_matrix.tools.reduce.edits.moves import Moves, is_immutable
from paddle_matrix.tools.reduce.edits.nodes import (
    assigned_name,
    assignment,
    called_name,
    duplicate,
    is_literal,
    is_read,
    names_bound,
    names_read,
    names_taken,
    own_nodes,
    parents,
    renaming,
    rewritten,
    root_name,
    statements,
    unpacked_pairs,
)

_READABLE_WIDTH = 88  # beyond this, the author's name for a value says more than the saved line
_SHORT_LITERAL = 16  # characters
_ADDED_NUMBER = re.compile(r"_\d+$")  # which inlining adds to a name that is in use


def split_assignments(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Turn `a, b = 1, 2`, as an inlined function leaves it, into two statements."""
    for statement in statements(draft.tree):
        if pairs := unpacked_pairs(statement):
            are_independent = not any(
                root_name(target) in names_read(later)
                for (target, _), (_, later) in combinations(pairs, 2)
            )
            parts = [assignment(*pair) for pair in pairs]
            yield Edit({statement: parts}, only_moves=are_independent)


def inline_constants(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Put a number, a short literal, another name or an entry of a literal dict at each use."""
    around, moves = parents(draft.tree), Moves(draft.tree)
    for statement, reads in _variables(draft):
        value = statement.value
        copies = {name: duplicate(value) for name in reads}
        if isinstance(value, ast.Name):
            is_same = all(moves.stays_bound(value.id, statement, read) for read in reads)
            yield Edit({statement: (), **copies}, only_moves=is_same)
        elif is_literal(value) and len(ast.unparse(value)) <= _SHORT_LITERAL:
            yield Edit({statement: (), **copies}, only_moves=is_immutable(value))
        elif isinstance(value, ast.Dict) and is_literal(value):
            entries = {ast.dump(k): v for k, v in zip(value.keys, value.values, strict=True) if k}
            lookups = (around[name] for name in reads)
            found = {
                lookup: duplicate(entries[ast.dump(lookup.slice)])
                for lookup in lookups
                if isinstance(lookup, ast.Subscript) and ast.dump(lookup.slice) in entries
            }
            if len(found) == len(reads) and all(map(is_immutable, found.values())):
                yield Edit({statement: (), **found}, only_moves=True)
            elif found:
                yield Edit(found)


def inline_variables(draft: Draft, _context: Context) -> Iterator[Edit]:
    """Move a value to the only place that reads it, if the line there stays short."""
    classes = {node.name for node in statements(draft.tree) if isinstance(node, ast.ClassDef)}
    statement_of = {node: each for each in statements(draft.tree) for node in own_nodes(each)}
    moves = Moves(draft.tree)
    for statement, (read, *more) in _variables(draft):
        # An instance needs its name for its class to be inlined.
        if more or called_name(statement.value) in classes:
            continue
        # What was made once, such as a Layer or a random input, would be made anew each time.
        has_call = any(isinstance(node, ast.Call) for node in ast.walk(statement.value))
        if has_call and moves.is_repeated(read, statement):
            continue
        moved = {read: statement.value}
        line = ast.unparse(rewritten(statement_of[read], moved)).partition("\n")[0]
        if len(line) <= _READABLE_WIDTH:
            yield Edit({statement: (), **moved}, only_moves=moves.keeps_order(statement, read))


def _variables(draft: Draft) -> Iterator[tuple[ast.Assign, list[ast.Name]]]:
    """Yield each `x = …` with the names that read it, if they can read nothing else."""
    conditions = condition_variables(draft.tree)
    for statement in statements(draft.tree):
        names = draft.bindings.reads_of(statement)
        are_sure = all(is_read(read) and len(draft.bindings.sources[read]) == 1 for read in names)
        if isinstance(statement, ast.Assign) and (name := assigned_name(statement)):
            is_condition = name in conditions and is_literal(statement.value)
            if names and are_sure and not is_condition:
                yield statement, names


def restore_names(draft: Draft, context: Context) -> Iterator[Edit]:
    """Turn `loss_2` into `loss` once there is no other `loss`."""
    taken = names_taken(draft.tree)
    for name in sorted(names_bound(draft.tree) - context.original_names):
        if (wanted := _ADDED_NUMBER.sub("", name)) not in taken:
            yield Edit(renaming(draft.tree, {name: wanted}), only_moves=True)
