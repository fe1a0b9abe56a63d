"""A syntax tree as text: quickly for a run, and formatted for people."""

import ast
import re
import subprocess
import sys
import textwrap
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from paddle_matrix.errors import Unavailable
from paddle_matrix.scripts.source import parse
from paddle_matrix.text import one_line
from paddle_matrix.tools.reduce.edits.nodes import own_nodes, rewritten, statements, tag

WIDTH = 100
PIN = "# keep"
_STRING_PIECE = 60  # characters, which leaves room for indentation and quotes
# A line with one item of a list of numbers, such as `    0.5,`. The group is its indentation.
_NUMBER_ON_A_LINE = re.compile(r"( +)(?:-?[0-9][\w.+-]*|True|False|-?\w+\.(?:nan|inf)),")


@dataclass(frozen=True)
class DraftSource:
    """The text of a tree, which can say what stands on a line."""

    tree: ast.Module
    text: str

    def statements_around(self, line: int) -> list[ast.stmt]:
        """The statements that a line belongs to, the outermost first."""
        return [statement for statement, lines in self.lines.items() if line in lines]

    @cached_property
    def lines(self) -> dict[ast.stmt, range]:
        pairs = zip(statements(self.tree), statements(parse(self.text)), strict=True)
        return {statement: lines_of(parsed) for statement, parsed in pairs}


def lines_of(statement: ast.stmt) -> range:
    """The lines of a parsed statement, with its decorators."""
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return range(first, (statement.end_lineno or first) + 1)


def count_lines(text: str) -> int:
    """Count the lines of code: those that are neither blank nor a comment."""
    return sum(line.strip()[:1] not in ("", "#") for line in text.split("\n"))


def plainly(tree: ast.Module) -> DraftSource:
    """The tree as text that every Python from 3.6 on reads, if it could read the original."""
    return DraftSource(tree, ast.unparse(_portable(tree)) + "\n")


def formatted(tree: ast.Module, pinned: Set[int], header: str = "") -> DraftSource:
    """The tree as text to post, with a comment on each `pinned` statement."""
    text = _format(plainly(tree).text)
    if any(len(line) > WIDTH for line in text.split("\n")):
        text = _format(plainly(_with_strings_in_pieces(tree)).text)
    lines = _fill_rows_of_numbers(text).split("\n")
    starts = DraftSource(tree, "\n".join(lines)).lines
    for statement, (first, *rest) in reversed(starts.items()):
        if tag(statement) in pinned:
            line = lines[first - 1]
            if len(line) + len(PIN) + 2 <= WIDTH and not (rest and '"""' in line):
                lines[first - 1] = f"{line}  {PIN}"
            else:
                lines.insert(first - 1, line.removesuffix(line.lstrip()) + PIN)
    return DraftSource(tree, header + "\n".join(lines))


def _format(text: str) -> str:
    """Run `ruff format` on a script."""
    options = ["--isolated", "--no-cache", "--target-version=py37", f"--line-length={WIDTH}"]
    command = [sys.executable, "-I", "-m", "ruff", "format", *options, "-"]
    done = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise Unavailable(f"ruff could not format the script: {one_line(done.stderr)}")
    return done.stdout


def _fill_rows_of_numbers(text: str) -> str:
    """Put several numbers on a line, where the formatter has given each one its own."""

    def indentation(line: str) -> str | None:
        match = _NUMBER_ON_A_LINE.fullmatch(line)
        return match[1] if match else None

    lines: list[str] = []
    for indent, run in groupby(text.split("\n"), indentation):
        if indent is None:
            lines += run
        else:
            row = " ".join(map(str.strip, run))
            wrapper = textwrap.TextWrapper(WIDTH, indent, indent, break_on_hyphens=False)
            lines += wrapper.wrap(row)
    filled = "\n".join(lines)
    is_same = ast.dump(parse(filled)) == ast.dump(parse(text))  # the lines may be in a string
    return filled if is_same else text


def _verbatim(text: str) -> ast.expr:
    """A node that `ast.unparse` writes as this text."""
    return ast.Name(text, ast.Load())


def _portable(tree: ast.Module) -> ast.Module:
    """Avoid what `ast.unparse` writes for new Pythons only: `f'{d['a']}'`, and `x[*a, b]`."""
    changes: dict[ast.AST, ast.AST] = {}
    for node in ast.walk(tree):
        match node:
            case ast.JoinedStr():
                changes[node] = _verbatim(_f_string(node))
            case ast.Subscript(slice=ast.Tuple(elts=items) as index):
                if any(isinstance(item, ast.Starred) for item in items):
                    changes[index] = _verbatim(ast.unparse(index))
    return rewritten(tree, changes)


def _f_string(node: ast.JoinedStr) -> str:
    text = ast.unparse(node)
    fields = (part.value for part in node.values if isinstance(part, ast.FormattedValue))
    reuses_quote = any("'" in ast.unparse(field) for field in fields)
    if not reuses_quote or text.startswith(('f"', "f'''")):
        return text
    inside = text[2:-1]
    if '"' not in inside:
        return f'f"{inside}"'
    return 'f"""' + re.sub('"$', r'\\"', inside) + '"""'


def _with_strings_in_pieces(tree: ast.Module) -> ast.Module:
    """Write each long string as several adjacent ones, which the formatter can put on lines."""
    changes: dict[ast.AST, ast.AST] = {}
    for node in (node for statement in statements(tree) for node in own_nodes(statement)):
        pieces = _pieces(node)
        if len(pieces) > 1:
            changes[node] = _verbatim(" ".join(pieces))
    return rewritten(tree, changes)


def _pieces(node: ast.AST) -> list[str]:
    match node:
        case ast.Constant(value=str() | bytes() as text) if len(repr(text)) > _STRING_PIECE:
            step = _STRING_PIECE * len(text) // len(repr(text)) or 1
            # As much as fits, up to a space if there is one.
            piece = rf"(?s).{{1,{step}}}(?:(?<= )|\Z)|.{{{step}}}"
            if isinstance(text, bytes):
                return list(map(repr, re.findall(piece.encode(), text)))
            return list(map(repr, re.findall(piece, text)))
        case ast.JoinedStr() if len(ast.unparse(node)) > _STRING_PIECE:
            parts = (_pieces(p) or [_f_string(ast.JoinedStr([p]))] for p in node.values)
            return [piece for part in parts for piece in part]
    return []
