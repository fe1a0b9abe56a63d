"""Blocks of code joined into whole programs. Blocks that share no data become variants."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paddle_matrix.analysis.extraction.blocks import Block, Unrecoverable, dedented, find_blocks
from paddle_matrix.analysis.extraction.names import Names, names_in, usual_import
from paddle_matrix.config.source import parse

MAX_BLOCKS = 100
_DECLARATIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SETTING = re.compile(
    r"(enable_static|disable_static|seed|set_device|set_flags|path\.\w+)\(|os\.environ"
)
_FAILED_INDENTATION = "its indentation is lost, and what belongs to each block cannot be known"


@dataclass(frozen=True)
class Program:
    source: str
    added: tuple[str, ...]
    repaired: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class _Piece:
    block: Block
    tree: ast.Module
    names: Names

    @property
    def acts(self) -> bool:
        """False for imports, definitions, constants and settings, which every program may share."""
        statements = (s for s in self.tree.body if not isinstance(s, _DECLARATIONS))
        return any(
            any(isinstance(node, ast.Call) for node in ast.walk(statement))
            and not (self._is_simple(statement) and _SETTING.search(self._line(statement)))
            for statement in statements
        )

    @property
    def declarations(self) -> Block:
        spans = [
            (min([s.lineno, *(d.lineno for d in getattr(s, "decorator_list", ()))]), s.end_lineno)
            for s in self.tree.body
            if isinstance(s, _DECLARATIONS)
        ]
        lines = [line for start, end in spans for line in self.block.lines[start - 1 : end]]
        return Block(lines, self.block.repaired)

    def _line(self, statement: ast.stmt) -> str:
        return self.block.lines[statement.lineno - 1][1]

    @staticmethod
    def _is_simple(statement: ast.stmt) -> bool:
        return isinstance(statement, ast.Expr | ast.Assign)


def extract_programs(text: str) -> list[Program]:
    """Raises `Unrecoverable`, with the line, rather than guess. Empty if there is no code."""
    blocks = find_blocks(text)
    if len(blocks) > MAX_BLOCKS:
        raise Unrecoverable(
            blocks[MAX_BLOCKS].lines[0][0], f"there are over {MAX_BLOCKS} blocks of code"
        )
    pieces = [_piece(block) for block in _joined(blocks)]
    shared = [piece for piece in pieces if not piece.acts]
    groups = _groups([piece for piece in pieces if piece.acts])
    if not groups:
        _refuse_if_never_called(shared)
        # Importing something can be the whole of a bug.
        groups = [[]] if any(piece.names.defined for piece in shared) else []
    programs = (_program(group, shared, pieces) for group in groups)
    return list({program.source: program for program in programs}.values())


def _joined(blocks: Sequence[Block]) -> Iterator[Block]:
    """A block that starts indented carries on the one before it, if that has an open suite."""
    current: Block | None = None
    for block in blocks:
        if current and block.lines[0][1][:1].isspace() and _has_suite(current):
            current = Block(current.lines + block.lines, current.repaired | block.repaired)
        else:
            yield from [current] if current else []
            current = Block(dedented(block.lines), block.repaired)
    yield from [current] if current else []


def _has_suite(block: Block) -> bool:
    last = next((line for _, line in reversed(block.lines) if line.strip()), "")
    return last[:1].isspace() or last.rstrip().endswith(":")


def _piece(block: Block) -> _Piece:
    try:
        tree = parse(block.text)
    except SyntaxError as error:
        number = block.lines[min(len(block.lines), max(1, error.lineno or 1)) - 1][0]
        lost = isinstance(error, IndentationError)
        raise Unrecoverable(
            number, _FAILED_INDENTATION if lost else f"it is not valid Python ({error.msg})"
        ) from None
    for statement in tree.body:
        if isinstance(statement, ast.Return | ast.Break | ast.Continue):
            raise Unrecoverable(block.lines[statement.lineno - 1][0], _FAILED_INDENTATION)
    return _Piece(block, tree, names_in(tree))


def _groups(pieces: Sequence[_Piece]) -> list[list[_Piece]]:
    groups: list[list[_Piece]] = []
    for piece in pieces:
        wanted = set(piece.names.needed)
        sources = []
        for group in reversed(groups):  # the latest assignment of a name is the one that is meant
            supplied = wanted & {name for member in group for name in member.names.assigned}
            if supplied or (group is groups[-1] and _runs_earlier_graph(piece)):
                sources.append(group)
                wanted -= supplied
        groups = [group for group in groups if not any(group is source for source in sources)]
        groups.append([*(member for source in sources for member in source), piece])
    return groups


def _runs_earlier_graph(piece: _Piece) -> bool:
    """A static graph is passed on through the default program, with no name in common."""
    used = {*piece.names.attributes, *piece.names.needed}
    return "Executor" in used and not used & {"data", "layers", "nn", "load_inference_model"}


def _program(group: list[_Piece], shared: list[_Piece], pieces: list[_Piece]) -> Program:
    last = max((pieces.index(piece) for piece in group), default=len(pieces))
    blocks = [p.block for p in pieces[: last + 1] if p in group or p in shared]
    needed = set(_piece(_concatenated(blocks)).names.needed)
    # Definitions are borrowed from the nearest block before, or else from one that comes after.
    for other in (*reversed(pieces[:last]), *pieces[last + 1 :]):
        if other not in group and other.names.defined & needed:
            blocks.insert(0, other.declarations)
            needed = (needed | set(other.names.needed)) - other.names.defined
    whole = _concatenated(blocks)
    added = tuple(_missing_imports(whole))
    source = "\n".join([*added, *[""] * bool(added), whole.text.strip("\n"), ""])
    return Program(source, added, tuple(sorted(whole.repaired)))


def _concatenated(blocks: Sequence[Block]) -> Block:
    lines = [line for block in blocks for line in (*block.lines, (0, ""))]
    return Block(lines, {number for block in blocks for number in block.repaired})


def _missing_imports(block: Block) -> Iterator[str]:
    names = _piece(block).names
    uses_fluid = "fluid" in {*names.needed, *names.defined, *names.attributes}
    lines = []
    for name, line in names.needed.items():
        if statement := usual_import(name, uses_fluid or "to_variable" in names.needed):
            lines.append(statement)
        elif not names.has_star_import:
            raise Unrecoverable(
                block.lines[line - 1][0], f"it uses `{name}`, which the report never defines"
            )
    if "paddle" in names.needed and "fluid" in names.attributes and "fluid" not in names.needed:
        lines.append("import paddle.fluid")
    yield from sorted(lines, key=lambda statement: (statement.startswith("from"), statement))


def _refuse_if_never_called(pieces: Sequence[_Piece]) -> None:
    """Such code would pass everywhere, and the report would wrongly be called not reproduced."""
    for piece in pieces:
        for statement in piece.tree.body:
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                number = piece.block.lines[statement.lineno - 1][0]
                raise Unrecoverable(number, f"it defines `{statement.name}`, but nothing calls it")
