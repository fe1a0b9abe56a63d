"""Makes one Python file of a notebook's cells. It reads nothing else, and needs nothing else."""

import ast
import posixpath
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.notebooks.document import NotebookCell
from paddle_matrix.inputs.notebooks.magics import BadLine, PythonCell, as_python
from paddle_matrix.inputs.notebooks.shell_lines import NOT_RUN, STUDIO_HOME, Needs
from paddle_matrix.scripts.notebook_cells import CellMap, InCell, describe_place
from paddle_matrix.scripts.source import name_of, names_in, parse
from paddle_matrix.text import one_line

# Each module of `kernel`, and the names for which it is needed.
_KERNEL = {"values": {"_show", "display"}, "shell": {"get_ipython", "_at_home", "chdir"}}
_SETTINGS = {"shell": (STUDIO_HOME.pattern, NOT_RUN)}  # for its `install`


@dataclass(frozen=True)
class Translation:
    source: str  # the whole file
    code: str  # the Python of the cells alone
    cells: CellMap
    needs: Needs
    uses_studio_home: bool


def translate(cells: Sequence[NotebookCell], path: Path, shows_values: bool = True) -> Translation:
    """The Python for code cells. Raises `InputError`, with cell and line, where there is none."""
    needs, futures = Needs(), set[str]()
    made = [_translated(cell, path, needs, futures, shows_values) for cell in cells]
    code = "\n".join(filter(None, (part for each in made for part in (each.text, each.closing))))
    names = names_in(parse(code))
    lines = [*sorted(futures), *(_installing(n) for n, own in _KERNEL.items() if own & names)]
    spans, as_written = [], []
    for cell, python in zip(cells, made, strict=True):
        lines += ["", f"# Cell {cell.number}"]
        first, own = len(lines) + 1, python.text.split("\n")
        spans.append((cell.number, first, first + len(own) - 1))
        pairs = enumerate(zip(cell.text.split("\n"), own, strict=False), first)
        as_written += [(n, one_line(old)) for n, (old, new) in pairs if old.strip() != new.strip()]
        lines += [*own, *filter(None, [python.closing])]
    cell_map = CellMap(path.name, tuple(spans), tuple(as_written))
    return Translation("\n".join([*lines, ""]), code, cell_map, needs, "_at_home" in names)


def _installing(module: str) -> str:
    """A statement that brings in a part of the kernel, whose lines then are not the notebook's."""
    text = Path(__file__).with_name("kernel").joinpath(f"{module}.py").read_text("utf-8")
    text += f"install(cells, *{_SETTINGS.get(module, ())!r})"
    return f"exec({text!r}, {{'__name__': '_kernel', 'cells': globals()}})"


def written_modules(tree: ast.Module) -> dict[str, str]:
    """The text of each Python file that a translation writes with `%%writefile`, by its name."""
    found = {}
    for statement in tree.body:
        match statement:
            case ast.Expr(
                ast.Call(
                    ast.Attribute(attr="write_file"),
                    [ast.Constant(str(name)), ast.Constant(str(text))],
                )
            ) if re.fullmatch(r"[\w./-]+\.py", name.strip()):
                found[posixpath.normpath(name.strip())] = text
    return found


Edits = dict[ast.AST, ast.AST | Sequence[ast.AST]]


def printing_plainly(tree: ast.Module) -> Edits:
    """What to replace in a translation so that it prints its values without the kernel."""
    names = (node for node in ast.walk(tree) if getattr(node, "id", None) in _KERNEL["values"])
    prints = {node: ast.copy_location(ast.Name("print", ast.Load()), node) for node in names}
    return {**prints, **kernel} if (kernel := _without_kernel(tree, "values")) else {}


def without_shell(tree: ast.Module) -> Edits:
    """What to take out of a translation so that it has no shell lines and no magics."""
    lines: Edits = {each: () for each in tree.body if "get_ipython" in names_in(each)}
    return {**lines, **kernel} if (kernel := _without_kernel(tree, "shell")) else {}


def _without_kernel(tree: ast.Module, module: str) -> Edits:
    installing = ast.dump(parse(_installing(module)).body[0])
    return {statement: () for statement in tree.body if ast.dump(statement) == installing}


def _translated(
    cell: NotebookCell, path: Path, needs: Needs, futures: set[str], shows_value: bool
) -> PythonCell:
    try:
        python = as_python(cell.text, needs)
        tree = _checked(python.text)
    except BadLine as problem:
        place = describe_place(str(path), None, InCell(cell.number, problem.line))
        raise InputError(f"{place}: {problem}") from problem
    data = python.text.encode()
    starts = [0, *accumulate(len(line) + 1 for line in data.split(b"\n"))]

    def span(node: ast.stmt | ast.expr) -> tuple[int, int]:
        end = starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        return starts[node.lineno - 1] + node.col_offset, end

    edits: list[tuple[int, int, bytes]] = []  # of those at one place, the outermost comes first
    last = tree.body[-1] if tree.body else None
    if shows_value and python.shows_value and isinstance(last, ast.Expr) and _has_value(last.value):
        start, end = span(last)
        if not data[end:].lstrip(b" \t").startswith(b";"):
            extra = isinstance(last.value, ast.Tuple)  # which may have no brackets of its own
            edits += [(start, start, b"_show(" + b"(" * extra), (end, end, b")" + b")" * extra)]
    for start, end in map(span, _studio_paths(tree)):
        edits += [(start, start, b"_at_home("), (end, end, b")")]
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":  # it has to be first
            futures.add(ast.unparse(node))
            start, end = span(node)
            edits.append((start, end, b"pass" + b"\n" * data.count(b"\n", start, end)))
    for start, end, text in sorted(edits, key=lambda edit: edit[0])[::-1]:
        data = data[:start] + text + data[end:]
    return replace(python, text=data.decode())


def _checked(text: str) -> ast.Module:
    """A cell's tree. One that is not valid by itself could swallow the next."""
    try:
        tree = parse(text)
        statements = [n for n in tree.body if getattr(n, "module", None) != "__future__"]
        with warnings.catch_warnings(action="ignore"):
            compile(ast.Module(statements, []), "<cell>", "exec", dont_inherit=True)
    except (SyntaxError, RecursionError) as error:
        problem = one_line(getattr(error, "msg", "it is nested too deeply"), 100)
        raise BadLine(
            getattr(error, "lineno", None) or 1,
            f"This is not valid Python: {problem}. Correct it, or give the cell the tag "
            "`skip-execution`.",
        ) from error
    return tree


def _has_value(node: ast.expr) -> bool:
    return not (isinstance(node, ast.Call) and name_of(node.func) in ("print", "display"))


def _studio_paths(tree: ast.AST) -> Iterator[ast.expr]:
    """The strings that name AI Studio's home folder."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Constant | ast.JoinedStr):
            texts = (getattr(part, "value", None) for part in ast.walk(node))
            if any(isinstance(text, str) and STUDIO_HOME.search(text) for text in texts):
                yield node
        elif not isinstance(node, ast.pattern):
            pending += ast.iter_child_nodes(node)
