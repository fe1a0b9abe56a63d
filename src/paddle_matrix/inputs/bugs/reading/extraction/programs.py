"""Assembles whole programs from a bug report, or says why that cannot be done."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile

from paddle_matrix.inputs.bugs.reading.extraction.logical_lines import PROMPT, starts_statement
from paddle_matrix.inputs.bugs.reading.extraction.mentions import without_changes, without_mentions
from paddle_matrix.inputs.bugs.reading.extraction.names import usual_import
from paddle_matrix.inputs.bugs.reading.extraction.parts import (
    TEST_CASES,
    Role,
    ScriptPart,
    group_parts,
    join_suites,
    parts_by_name,
    parts_of,
    unbound_names,
)
from paddle_matrix.inputs.bugs.reading.extraction.regions import report_lines, text_of
from paddle_matrix.inputs.bugs.reading.extraction.scanner import (
    LEFT_OUT,
    CodeBlock,
    Unrecoverable,
    find_blocks,
)

_MAX_BLOCKS = 100
# An encoding declaration: `# -*- coding: gbk -*-`.
_CODING_LINE = re.compile(r"\s*#.{0,40}coding[:=]")
_SIGNS_OF_FLUID = {"fluid", "dygraph", "layers", "to_variable", "guard", "FC", "Pool2D"}
# Code that may read a name above the line that binds it: `for `, `while ` or `:=`.
_LOOP = re.compile(r"\b(?:for|while) |:=")
_TYPED = re.compile(rf"\s*{PROMPT} ?(.+)")
_NO_PARAMETERS = re.compile(r"def (\w+)\(\)")
# An import of Paddle: `import os, paddle` or `from paddle import nn`.
_IMPORTS_PADDLE = re.compile(r"\b(?:import|from) (?:[\w.]++, ?){0,9}paddle")


@dataclass(frozen=True)
class Snippet:
    """A runnable program, with the imports added to it and the numbers of its repaired lines."""

    source: str
    added: tuple[str, ...]
    repaired: tuple[int, ...]
    report_lines: tuple[int, ...]  # for each line of the source; 0 for one that is not the report's
    called: tuple[str, ...]  # the calls that were put at its end
    alternatives: tuple[int, ...] = ()  # where the fragments start that were taken for changes
    requirements: tuple[str, ...] = ()  # what it installs itself, as a notebook may


def extract_programs(text: str) -> list[Snippet]:
    """Return the distinct programs in a report, which are none if it has no code.

    Raise `Unrecoverable`, with the line, where a program could only be guessed.
    """
    report = report_lines(text)
    blocks = list(without_mentions(find_blocks(report), report))
    if len(blocks) > _MAX_BLOCKS:
        line = blocks[_MAX_BLOCKS].lines[0][0]
        raise Unrecoverable(line, f"there are over {_MAX_BLOCKS} blocks of code")
    found = list(without_changes(blocks, report))
    alternatives = [block.code[0][0] for block in blocks if block not in found]
    alternatives += _inputs_left_out(report, blocks)
    chosen = _worth_running([parts_of(lines) for lines in join_suites(found)], len(report))
    repaired = {number for block in found for number in block.repaired}
    programs = (_program(group, repaired, len(report)) for group in chosen)
    distinct = {program.source: program for program in programs}.values()
    return [replace(program, alternatives=tuple(alternatives)) for program in distinct]


def _inputs_left_out(report: Sequence[str], blocks: Sequence[CodeBlock]) -> Iterator[int]:
    """Yield each line of code that was typed at a prompt, and is in none of the blocks."""
    kept = {number for block in blocks for number, _ in block.lines}
    for number, line in enumerate(report, 1):
        typed = _TYPED.match(line)
        if typed and number not in kept and starts_statement(typed[1]):
            yield number


def _worth_running(blocks: list[list[ScriptPart]], last_line: int) -> list[list[ScriptPart]]:
    """Return the parts of each program to run. `last_line` is the report's."""
    groups = group_parts(blocks)
    # Beside a snippet that uses Paddle, one that does not is a comparison, such as PyTorch's way.
    chosen = list(filter(_uses_paddle, groups))
    if not chosen and (calls := _obvious_calls(blocks, last_line)):
        chosen = list(filter(_uses_paddle, group_parts([*blocks[:-1], [*blocks[-1], *calls]])))
    if chosen:
        return chosen
    parts = [part for block in blocks for part in block]
    _refuse_if_never_called(parts)
    # An import can be the whole of a bug.
    if not groups and any(part.role in (Role.IMPORT, Role.SETTING) for part in parts):
        return [parts]
    return groups


def _reachable(parts: Sequence[ScriptPart], roles: set[Role]) -> list[ScriptPart]:
    """Return the parts with these roles, and the imports and definitions that they need."""
    declared = parts_by_name(p for p in parts if p.role in (Role.IMPORT, Role.DEFINITION))
    reached = {part for part in parts if part.role in roles}
    pending = list(reached)
    while pending:
        for name in (*pending.pop().needs, "*"):
            new = set(declared.pop(name, ())) - reached
            reached |= new
            pending += new
    return [part for part in parts if part in reached]


def _uses_paddle(parts: Sequence[ScriptPart]) -> bool:
    """Return whether the code that runs needs an import of Paddle, written or left out."""
    reached = _reachable(parts, {Role.ACTION})
    imports = [part.code for part in reached if part.usage.imports]
    needed = unbound_names(reached).keys()
    # PyTorch has an `nn`, an `F` and a `DataLoader` too.
    is_torch = any("torch" in part.usage.reads for part in reached)
    implied = needed & {"paddle", "fluid"} if is_torch else needed
    imports += (usual_import(name) or "" for name in implied)
    return any(_IMPORTS_PADDLE.search(code) for code in imports)


def _never_called(parts: Sequence[ScriptPart]) -> list[ScriptPart]:
    reached = set(_reachable(parts, {Role.ACTION}))
    return [part for part in parts if part.role is Role.DEFINITION and part not in reached]


def _obvious_calls(blocks: Sequence[Sequence[ScriptPart]], last_line: int) -> list[ScriptPart]:
    """Return a call, after the report's last line, of each unused function with no parameters."""
    unused = _never_called([part for block in blocks for part in block])
    needed = {name for part in unused for name in part.needs}
    names = [match[1] for part in unused if (match := _NO_PARAMETERS.match(part.code))]
    calls = [f"{name}()" for name in names if name not in needed]
    return parts_of(list(enumerate(calls, last_line + 1))) if calls else []


def _refuse_if_never_called(parts: Sequence[ScriptPart]) -> None:
    """Raise `Unrecoverable` if the parts define a function or class that nothing uses.

    Such code would pass everywhere, and the report would wrongly be called not reproduced.
    """
    if unused := _never_called(parts):
        name = min(unused[-1].names.binds - {TEST_CASES})
        raise Unrecoverable(unused[-1].line, f"it defines `{name}`, but nothing calls it")


def _program(parts: Sequence[ScriptPart], repaired: set[int], last_line: int) -> Snippet:
    """Write the parts out as one script, with the missing imports at the top."""
    for part in parts:
        if part.left_out:
            raise Unrecoverable(part.left_out, LEFT_OUT)
    added = sorted(set(_missing_imports(parts)), key=lambda line: (line[0] != "i", line))
    futures = [part for part in parts if part.code.startswith("from __future__ ")]
    # The script is saved as UTF-8, whatever the reporter's own file was.
    body = [
        (number, line)
        for part in parts
        if part not in futures
        for number, line in part.lines
        if not _CODING_LINE.match(line)
    ]
    head = "\n".join([*(part.code for part in futures), *added])
    source = "\n\n".join(filter(None, [head, text_of(body).strip("\n")])) + "\n"
    numbers = {number for part in parts for number, _ in part.lines}
    written = [number for number, _ in dropwhile(lambda line: not line[1], body)]
    origins = [0] * (head.count("\n") + 2) + written if head else written
    called = tuple(line for number, line in body if number > last_line)
    return Snippet(source, tuple(added), tuple(sorted(repaired & numbers)), tuple(origins), called)


def _missing_imports(parts: Sequence[ScriptPart]) -> Iterator[str]:
    """Yield the imports that the parts lack. Raise `Unrecoverable` for any other missing name."""
    words = {w for p in parts for w in (*p.usage.reads, *p.usage.attributes, *p.usage.imports)}
    imports_fluid = any("fluid" in part.code for part in parts if part.usage.imports)
    uses_fluid = imports_fluid or bool(words & _SIGNS_OF_FLUID)
    needed = unbound_names(parts)
    # A name is not missed in a function that nothing calls, or if a loop's last round set it.
    used = {
        name for part in _reachable(parts, set(Role) - {Role.DEFINITION}) for name in part.needs
    }
    used -= {name for part in parts if _LOOP.search(part.code) for name in part.names.binds}
    for name, line in sorted(needed.items(), key=lambda need: need[1]):
        if statement := usual_import(name, uses_fluid):
            yield statement
        elif name in used and name != TEST_CASES and "*" not in words:
            raise Unrecoverable(line, f"it uses `{name}`, which the report never defines")
    if "paddle" in needed and "fluid" in words and "fluid" not in needed and not imports_fluid:
        yield "import paddle.fluid"
