"""Comments out the part of a script that needs another framework, such as PyTorch."""

import ast
import copy
import sys
from collections.abc import Mapping, Sequence

from paddle_matrix.inputs.bugs.reading.extraction.names import usage_in
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.scripts.source import parse

# Reporters compare with these. They are too large to install for that.
_FRAMEWORKS = {"torch", "torchvision", "torchaudio", "tensorflow", "keras", "jax", "mindspore"}
_ALWAYS_THERE = {*sys.stdlib_module_names, "paddle", "numpy", "setuptools", "google"}
_BLOCKS = ("body", "orelse", "finalbody", "handlers")


def without_other_frameworks(report: PastedReport) -> PastedReport:
    """Comment out other frameworks, all that comes from them, and unused third-party imports."""
    tree = parse(report.code)
    cutter = _Cutter(usage_in(tree).reads)
    cutter.cut(tree.body)
    return report.revised(
        code=with_replacements(report.code, cutter.replacements),
        left_out=tuple(sorted(cutter.modules)),
        left_out_prints=tuple(cutter.prints),
        is_partial=cutter.is_partial,
    )


def is_print(node: ast.AST) -> bool:
    call = node.value if isinstance(node, ast.Expr) else None
    return isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("print", "pprint")


class _Cutter:
    """Follows the statements in order, since one name may serve PyTorch first and then Paddle."""

    def __init__(self, used: set[str]) -> None:
        self._used = used
        self._other_names: set[str] = set()  # that now hold something of another framework
        self._paddle_names: set[str] = set()
        self.replacements: dict[ast.stmt, str | None] = {}
        self.modules: set[str] = set()  # that are left out
        self.prints: list[int] = []  # the lines of the calls of `print` that are left out
        self.is_partial = False  # something that is left out uses Paddle, or a value from it

    def cut(self, block: Sequence[ast.stmt]) -> None:
        for node in block:
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._cut_import(node)
            elif isinstance(node, ast.FunctionDef | ast.ClassDef):
                self._cut_definition(node)
            else:
                self._cut_statement(node)

    def _cut_import(self, node: ast.Import | ast.ImportFrom) -> None:
        kept = []
        for alias in node.names:
            module = (getattr(node, "module", None) or alias.name).partition(".")[0]
            name = alias.asname or alias.name.partition(".")[0]
            is_unused = name not in (*self._used, "*") and not module.startswith("paddle")
            if module in _FRAMEWORKS or (is_unused and module not in _ALWAYS_THERE):
                self.modules.add(module)
                self._bind({name}, self._other_names)
            else:
                kept.append(alias)
                self._bind({name}, self._paddle_names if module == "paddle" else set())
        if len(kept) < len(node.names):
            shorter = copy.copy(node)
            shorter.names = kept
            self.replacements[node] = ast.unparse(shorter) if kept else None

    def _cut_definition(self, node: ast.FunctionDef | ast.ClassDef) -> None:
        """Leave out a definition that has nothing of Paddle's, or else cut its statements."""
        free = usage_in(node).free
        if _header_reads(node) & self._other_names or (
            free & self._other_names and not free & self._paddle_names
        ):
            self._drop(node, free, {node.name})
            return
        outer = self._other_names, self._paddle_names
        parameters = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
        self._other_names = self._other_names - parameters
        self._paddle_names = self._paddle_names | parameters
        self.cut(node.body)
        self._other_names, self._paddle_names = outer
        self._bind({node.name}, self._paddle_names if free & self._paddle_names else set())

    def _cut_statement(self, node: ast.stmt) -> None:
        reads, usage = _header_reads(node), usage_in(node)
        if not reads & self._other_names:
            inner = [child for name in _BLOCKS for child in getattr(node, name, ())]
            own = usage.binds - {name for child in inner for name in usage_in(child).binds}
            self._bind(own, self._paddle_names if reads & self._paddle_names else set())
            self.cut(inner)
        elif is_print(node) and (shorter := self._without_other_arguments(node)):
            self.replacements[node] = shorter
        else:
            self._drop(node, usage.reads, usage.binds)

    def _without_other_arguments(self, node: ast.stmt) -> str | None:
        """A call of `print` with only its other arguments, if any of those is Paddle's."""
        (call,) = ast.iter_child_nodes(copy.deepcopy(node))
        assert isinstance(call, ast.Call)
        call.args = [each for each in call.args if not usage_in(each).reads & self._other_names]
        return ast.unparse(call) if usage_in(call).reads & self._paddle_names else None

    def _drop(self, node: ast.stmt, reads: set[str], binds: set[str]) -> None:
        self.replacements[node] = None
        self.prints += [
            each.lineno for each in ast.walk(node) if isinstance(each, ast.Expr) and is_print(each)
        ]
        self.is_partial |= bool(reads & self._paddle_names)
        self._bind(binds, self._other_names)

    def _bind(self, names: set[str], into: set[str]) -> None:
        """Record that `names` now belong to the set `into`, and to no other."""
        self._other_names -= names
        self._paddle_names -= names
        into |= names


def _header_reads(node: ast.AST) -> set[str]:
    """The names that a statement reads, without those in the blocks beneath it."""
    values = (value for name, value in ast.iter_fields(node) if name not in _BLOCKS)
    parts = (part for value in values for part in (value if isinstance(value, list) else [value]))
    reads = {name for part in parts if isinstance(part, ast.AST) for name in usage_in(part).reads}
    return reads | (usage_in(node).reads if isinstance(node, ast.AugAssign) else set())


def with_replacements(source: str, replacements: Mapping[ast.stmt, str | None]) -> str:
    """`source` with each of these statements replaced by one line of code, or commented out.

    Every other line keeps its number.
    """
    lines = [line.encode() for line in source.split("\n")]  # columns count bytes
    for node in sorted(replacements, key=lambda node: (-node.lineno, -node.col_offset)):
        decorators = getattr(node, "decorator_list", ())
        first = min(each.lineno for each in (node, *decorators)) - 1
        last = (node.end_lineno or 1) - 1
        before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
        new, old = replacements[node], lines[first : last + 1]
        if new is None and not before.strip() and not after.lstrip().startswith(b";"):
            comments = [before + b"# " + line.removeprefix(before) for line in old]
            # A block must keep a statement.
            comments[0] = comments[0].replace(b"# ", b"pass  # " if before else b"# ", 1)
            lines[first : last + 1] = comments
        else:
            statement = before + (new or "pass").encode() + after
            lines[first : last + 1] = [statement, *[b""] * (last - first)]
    return b"\n".join(lines).decode()
