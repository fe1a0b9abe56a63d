"""Decides which statements run together. Blocks that share no data become separate programs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from paddle_matrix.inputs.bugs.reading.extraction.parts import Role, ScriptPart

# The name of a function that writes a file, such as `save_dygraph`.
_SAVES = re.compile(r"save\w*|write\w*|dump|tofile")
# The name of a function that reads a file, such as `load_dygraph`.
_LOADS = re.compile(r"load\w*|read\w*|open|fromfile")
_BUILDS_A_GRAPH = {"data", "layers", "nn", "load_inference_model"}


@dataclass
class _Group:
    """The statements of one program, and the indexes of the blocks that it includes whole."""

    blocks: set[int]
    # A part runs at its own line, unless it is lent to a block that comes before it.
    places: dict[ScriptPart, int] = field(default_factory=dict)

    def place(self, part: ScriptPart, line: int) -> None:
        """Add a part, to run no later than the given line of the report."""
        self.places[part] = min(line, part.line, self.places.get(part, line))


def has_action(block: Sequence[ScriptPart]) -> bool:
    """Return whether the block does more than import, define and configure."""
    return any(part.role is Role.ACTION for part in block)


def group_parts(blocks: Sequence[Sequence[ScriptPart]]) -> list[list[ScriptPart]]:
    """Return the parts of each independent program, in running order.

    A program has the parts of its own blocks, and those that it borrows from others.
    """
    groups: list[_Group] = []
    binders = [_parts_by_name(block) for block in blocks]
    for index in (index for index, block in enumerate(blocks) if has_action(block)):
        group = _with_dependencies(index, blocks, binders)
        if groups and _shares_hidden_state(groups[-1].places, blocks[index]):
            group.blocks |= groups[-1].blocks
        for earlier in [other for other in groups if other.blocks & group.blocks]:
            groups.remove(earlier)
            group.blocks |= earlier.blocks
            for part, line in earlier.places.items():
                group.place(part, line)
        groups.append(group)
    return [sorted(g.places, key=lambda part: (g.places[part], part.line)) for g in groups]


def _parts_by_name(block: Sequence[ScriptPart]) -> dict[str, list[ScriptPart]]:
    """Map each name that the block binds to the parts that bind it."""
    binders: dict[str, list[ScriptPart]] = {}
    for part in block:
        for name in part.names.binds:
            binders.setdefault(name, []).append(part)
    return binders


def unbound_names(parts: Iterable[ScriptPart]) -> dict[str, int]:
    """Map each name that the parts read before binding it to the first line that reads it."""
    needed: dict[str, int] = {}
    later: dict[str, int] = {}
    bound: set[str] = set()
    for part in parts:
        for name, line in part.names.now.items():
            if name not in bound:
                needed.setdefault(name, line)
        for name, line in part.names.later.items():
            later.setdefault(name, line)
        bound |= part.names.binds
    return {name: line for name, line in later.items() if name not in bound} | needed


def _with_dependencies(
    index: int,
    blocks: Sequence[Sequence[ScriptPart]],
    binders: Sequence[dict[str, list[ScriptPart]]],
) -> _Group:
    """Make a group of the block at `index` and all that it depends on.

    A name comes from the nearest block before, or else from a declaration that comes after. Imports
    and definitions are borrowed singly; a variable of an earlier block that has actions brings in
    that whole block.
    """
    own, group = blocks[index], _Group({index})
    is_active = [has_action(block) for block in blocks]
    preamble = [
        part
        for block, is_acting in zip(blocks[:index], is_active, strict=False)
        for part in block
        if not is_acting and part.role in (Role.IMPORT, Role.SETTING)
    ]
    for part in (*preamble, *own):
        group.place(part, part.line)
    pending, resolved = [*unbound_names(preamble), *unbound_names(own)], set[str]()
    nearest_first = [*reversed(range(index)), *range(index + 1, len(blocks))]
    while pending:
        if (name := pending.pop()) in resolved:
            continue
        resolved.add(name)
        source = next((other for other in nearest_first if name in binders[other]), None)
        if source is None:
            pending.append("*")
            continue
        parts = binders[source][name]
        if not is_active[source] or all(p.role in (Role.IMPORT, Role.DEFINITION) for p in parts):
            for part in parts:
                group.place(part, own[0].line - 1)
                # What a borrowed function reads from the module, the borrower may well supply.
                pending += [*part.names.now, *(part.names.later.keys() - binders[index].keys())]
        elif source < index:
            group.blocks.add(source)
    return group


def _shares_hidden_state(earlier: Iterable[ScriptPart], block: Sequence[ScriptPart]) -> bool:
    """Return whether the block continues the earlier parts, even with no name in common.

    Data also passes through Paddle's default program, and through a saved file.
    """
    used = _identifiers(block)
    if "Executor" in used and not used & _BUILDS_A_GRAPH:
        return not any(part.role is Role.IMPORT for part in block) or "run" not in _identifiers(
            earlier
        )
    saves_its_own = any(map(_SAVES.fullmatch, used))
    loads = any(map(_LOADS.fullmatch, used)) and not saves_its_own
    return loads and any(map(_SAVES.fullmatch, _identifiers(earlier)))


def _identifiers(parts: Iterable[ScriptPart]) -> set[str]:
    """Return the names and attributes that the parts use."""
    return {word for part in parts for word in (*part.usage.attributes, *part.usage.reads)}
