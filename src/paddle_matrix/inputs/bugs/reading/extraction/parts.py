"""Parses blocks into top-level statements, so that one block can borrow from another."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from paddle_matrix.inputs.bugs.reading.extraction.blocks import (
    CodeBlock,
    Unrecoverable,
    dedented,
    text_of,
)
from paddle_matrix.inputs.bugs.reading.extraction.logical_lines import mask_strings
from paddle_matrix.inputs.bugs.reading.extraction.names import Names, Usage, names_in, usage_in
from paddle_matrix.inputs.bugs.reading.extraction.regions import NumberedLine, indentation
from paddle_matrix.scripts.source import parse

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
            yield from [lines] if lines else []
            lines, margin = [], len(indentation(first))
        lines += block.lines
        is_open = len(indentation(last)) > margin or mask_strings(last)[0].rstrip().endswith(":")
    yield from [lines] if lines else []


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
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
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
