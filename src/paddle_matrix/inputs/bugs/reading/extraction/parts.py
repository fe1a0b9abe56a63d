"""Parses blocks into top-level statements, and decides which of those run together."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from paddle_matrix.inputs.bugs.reading.extraction.logical_lines import opens_suite
from paddle_matrix.inputs.bugs.reading.extraction.names import Names, Usage, names_in, usage_in
from paddle_matrix.inputs.bugs.reading.extraction.regions import (
    NumberedLine,
    dedented,
    indentation,
    text_of,
)
from paddle_matrix.inputs.bugs.reading.extraction.scanner import CodeBlock, Unrecoverable
from paddle_matrix.scripts.source import Definition, parse

# A name that no code can spell, through which `unittest.main()` asks for the test cases.
TEST_CASES = "<test cases>"
_LOST_INDENTATION = "its indentation is lost, and what belongs to each block cannot be known"
# A statement that sets up the process, and so applies to the blocks after it.
_SETTING = re.compile(
    r"""
    (?:[\w.]{1,80}\.)?
    (?: (?:en|dis)able_(?:static|dygraph|imperative) | seed | set_device | set_flags
      | set_default_dtype | filterwarnings | path\.(?:append|insert)
    )\(                                                       # paddle.enable_static()
    | os\.environ\b
    | (?:print\()?\w+\.__version__                            # print(paddle.__version__)
    | \w+[ ]?=[ ]?[\w.]{1,80}\.(?:CPU|CUDA)Place\(\d?\)$      # place = fluid.CPUPlace()
    """,
    re.VERBOSE,
)
# A clause that continues a compound statement, such as `else:`.
_CLAUSE = re.compile(r"(?:else|elif|except|finally)\b")
# The compiler's "'return' outside function" or "'continue' not properly in loop".
_OUTSIDE_ITS_SUITE = re.compile("outside|in loop")
# The name of a function that writes a file, such as `save_dygraph`.
_SAVES = re.compile(r"save\w*|write\w*|dump|tofile")
# The name of a function that reads a file, such as `load_dygraph`.
_LOADS = re.compile(r"load\w*|read\w*|open|fromfile")
_BUILDS_A_GRAPH = {"data", "layers", "nn", "load_inference_model"}


class Role(Enum):
    """What a top-level statement does. Only an `ACTION` gives a block something to run."""

    IMPORT = auto()
    DEFINITION = auto()
    CONSTANT = auto()
    SETTING = auto()
    ACTION = auto()


@dataclass(frozen=True, eq=False)
class ScriptPart:
    """A top-level statement, with the comments before it. Line numbers are the report's."""

    line: int
    lines: list[NumberedLine]
    role: Role
    names: Names
    usage: Usage
    left_out: int | None  # the line of a `...` that stands for code

    @property
    def needs(self) -> dict[str, int]:
        """The global names that it reads, at once or when called, with their lines."""
        return self.names.later | self.names.now

    @property
    def code(self) -> str:
        """Its text, without the comments before it."""
        return text_of([(number, line) for number, line in self.lines if number >= self.line])


def join_suites(blocks: Sequence[CodeBlock]) -> Iterator[list[NumberedLine]]:
    """Yield the lines of each block, joined with the blocks that continue its indented body."""
    lines: list[NumberedLine] = []
    margin, is_open = 0, False
    for block in blocks:
        first, last = block.code[0][1], block.code[-1][1]
        indented = len(indentation(first)) > margin and not first.lstrip().startswith("import ")
        if not (is_open and (indented or _CLAUSE.match(first.lstrip()))):
            if lines:
                yield lines
            lines, margin = [], len(indentation(first))
        lines += block.lines
        is_open = len(indentation(last)) > margin or opens_suite(last)
    if lines:
        yield lines


def parts_of(block: Sequence[NumberedLine]) -> list[ScriptPart]:
    """Split a block into its top-level statements, or raise `Unrecoverable` if it is invalid."""
    lines = dedented(block)
    rows: list[list[ast.stmt]] = []  # statements that share a line stay together
    for statement in _compiled(lines).body:
        if rows and statement.lineno == rows[-1][-1].end_lineno:
            rows[-1].append(statement)
        else:
            rows.append([statement])
    ends = [row[-1].end_lineno or 0 for row in rows]
    return [_part(row, lines, start) for row, start in zip(rows, [0, *ends], strict=False)]


def _compiled(lines: list[NumberedLine]) -> ast.Module:
    """Parse and compile the lines without running them, and return the syntax tree.

    Only compiling shows a `return` that has slipped out of its function.
    """
    try:
        tree = parse(text_of(lines))
        # Imports from the future are moved to the top later, so their place is no fault here.
        futures = [node for node in tree.body if getattr(node, "module", "") == "__future__"]
        others = [node for node in tree.body if getattr(node, "module", "") != "__future__"]
        with warnings.catch_warnings(action="ignore"):
            for body in (futures, others):
                compile(ast.Module(body, []), "<report>", "exec", dont_inherit=True)
    except (RecursionError, MemoryError) as error:
        raise Unrecoverable(lines[0][0], "it is nested too deeply") from error
    except SyntaxError as error:
        number = lines[min(len(lines), max(1, error.lineno or 1)) - 1][0]
        lost = isinstance(error, IndentationError) or _OUTSIDE_ITS_SUITE.search(error.msg)
        problem = _LOST_INDENTATION if lost else f"it is not valid Python ({error.msg})"
        raise Unrecoverable(number, problem) from error
    return tree


def _part(row: list[ast.stmt], lines: list[NumberedLine], start: int) -> ScriptPart:
    """Make a part of the statements that share a line. Its comments begin at `lines[start]`."""
    first = min(node.lineno for node in (row[0], *getattr(row[0], "decorator_list", ())))
    # Under a condition that always holds, the statements of one line count as one.
    whole = ast.If(ast.Constant(True), row, [], lineno=first, col_offset=0)
    names, usage = names_in(whole), usage_in(whole)
    for asked in (names.now, names.later):
        asked.update({name: lines[line - 1][0] for name, line in asked.items()})
    number, text = lines[first - 1]
    if usage.definitions and "TestCase" in usage.attributes | usage.reads:
        names.binds.add(TEST_CASES)
    if "unittest" in usage.reads and "main" in usage.attributes:
        names.later[TEST_CASES] = number
    roles = {_role(statement, text) for statement in row}
    role = roles.pop() if len(roles) == 1 and not (row[1:] and usage.reads) else Role.ACTION
    left_out = min((lines[line - 1][0] for line in _ellipses(whole)), default=None)
    return ScriptPart(number, lines[start : row[-1].end_lineno], role, names, usage, left_out)


def _role(statement: ast.stmt, text: str) -> Role:
    """Classify a top-level statement, whose first line is `text`."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return Role.IMPORT
    if isinstance(statement, Definition):
        return Role.DEFINITION
    if not isinstance(statement, ast.Expr | ast.Assign):
        return Role.ACTION
    if _SETTING.match(text):
        return Role.SETTING
    return Role.ACTION if usage_in(statement).reads else Role.CONSTANT


def _ellipses(tree: ast.AST) -> Iterator[int]:
    """Yield the line of each `...` that stands for omitted code.

    That is one used as a statement, a value or an argument. In `x[..., 0]` the dots are code.
    """
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr | ast.Assign | ast.Call | ast.keyword | ast.List):
            for child in ast.iter_child_nodes(node):
                if isinstance(child, ast.Constant) and child.value is ...:
                    yield child.lineno


@dataclass
class _Group:
    """The statements of one program, and the indexes of the blocks that it includes whole."""

    blocks: set[int]
    # A part runs at its own line, unless it is lent to a block that comes before it.
    places: dict[ScriptPart, int] = field(default_factory=dict)

    def place(self, part: ScriptPart, line: int) -> None:
        """Add a part, to run no later than the given line of the report."""
        self.places[part] = min(line, part.line, self.places.get(part, line))


def _has_action(block: Sequence[ScriptPart]) -> bool:
    """Return whether the block does more than import, define and configure."""
    return any(part.role is Role.ACTION for part in block)


def group_parts(blocks: Sequence[Sequence[ScriptPart]]) -> list[list[ScriptPart]]:
    """Return the parts of each independent program, in running order.

    A program has the parts of its own blocks, and those that it borrows from others.
    """
    groups: list[_Group] = []
    binders = [parts_by_name(block) for block in blocks]
    for index in (index for index, block in enumerate(blocks) if _has_action(block)):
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


def parts_by_name(parts: Iterable[ScriptPart]) -> dict[str, list[ScriptPart]]:
    """Map each name that the parts bind to those that bind it."""
    binders: dict[str, list[ScriptPart]] = {}
    for part in parts:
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
    is_active = [_has_action(block) for block in blocks]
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
        has_imports = any(part.role is Role.IMPORT for part in block)
        return not has_imports or "run" not in _identifiers(earlier)
    saves_its_own = any(map(_SAVES.fullmatch, used))
    loads = any(map(_LOADS.fullmatch, used)) and not saves_its_own
    return loads and any(map(_SAVES.fullmatch, _identifiers(earlier)))


def _identifiers(parts: Iterable[ScriptPart]) -> set[str]:
    """Return the names and attributes that the parts use."""
    return {word for part in parts for word in (*part.usage.attributes, *part.usage.reads)}
