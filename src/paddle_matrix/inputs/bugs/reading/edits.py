"""Edits to a report's script that keep the number of every line."""

import ast
import copy
import re
from collections.abc import Callable, Collection, Mapping

from paddle_matrix.inputs.bugs.reading.extraction.names import usage_in
from paddle_matrix.scripts.source import imports_of, name_bound_by, parse

# An operator, whose call has no effect but its result: `paddle.argmax`.
_CAN_BE_REPEATED = re.compile(
    r"(?:paddle(?:\.linalg|\.nn\.functional)?|F)\.(?!grad|save|set_|seed|[a-z]+able_)\w*[^\W_]"
)


def is_print(node: ast.AST) -> bool:
    call = node.value if isinstance(node, ast.Expr) else None
    return isinstance(call, ast.Call) and getattr(call.func, "id", "") in ("print", "pprint")


def without_unused_imports(source: str, may_go: Callable[[str], bool]) -> tuple[str, list[str]]:
    """The source without the unused imports whose dotted name `may_go`, and those names."""
    tree = parse(source)
    used = {*usage_in(tree).reads, "*"}
    replacements: dict[ast.stmt, str | None] = {}
    gone: list[str] = []
    for node in (n for n in ast.walk(tree) if isinstance(n, ast.Import | ast.ImportFrom)):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        unused = [
            alias
            for alias in node.names
            if (name_bound_by(alias) or "*") not in used and may_go(prefix + alias.name)
        ]
        if unused:
            gone += (prefix + alias.name for alias in unused)
            shorter = copy.copy(node)
            shorter.names = [alias for alias in node.names if alias not in unused]
            replacements[node] = ast.unparse(shorter) if shorter.names else None
    return with_replacements(source, replacements), gone


def without_packages(source: str, packages: Collection[str]) -> tuple[str, list[str]]:
    """The source without the top-level statements that need these packages, and which it had."""
    lost, found = set[str](), set[str]()
    gone: dict[ast.stmt, str | None] = {}
    for node in parse(source).body:
        usage = usage_in(node)
        own = {name.partition(".")[0] for name in imports_of(node)} & {*packages}
        lost -= usage.binds - usage.reads
        found |= own
        if own and isinstance(node, ast.Import):  # `import paddle, jax` keeps Paddle
            kept = [alias for alias in node.names if alias.name.partition(".")[0] not in own]
            gone[node] = ast.unparse(ast.Import(kept)) if kept else None
            lost |= usage.binds - set(map(name_bound_by, kept))
        elif own or usage.reads & lost:
            gone[node] = None
            lost |= usage.binds
    return with_replacements(source, gone), sorted(found)


def with_values_shown(source: str, quoted: Collection[int | None]) -> tuple[str, list[int]]:
    """The source, printing what a session or a notebook would have shown, and the edited lines.

    `quoted` are the lines under which the report has output. A script that prints nothing at all
    shows its last result.
    """
    tree = parse(source)
    last = [] if any(map(is_print, ast.walk(tree))) else tree.body[-1:]
    if last and usage_in(last[0]).reads & {"logging", "logger", *usage_in(tree).definitions}:
        # A bare call of these is made for its effect.
        last = [node for node in last if isinstance(node, ast.Assign)]
    prints: dict[ast.stmt, str | None] = {}
    for node in tree.body:
        match node:
            case ast.Expr(value) if not (is_print(node) or isinstance(value, ast.Constant)):
                if node.lineno in quoted or node in last or not isinstance(value, ast.Call):
                    prints[node] = f"print(repr({ast.unparse(value)}))"
            case ast.Assign([ast.Name(name)]) if node in last and quoted:
                prints[node] = f"{ast.unparse(node)}; print(repr({name}))"
    return with_replacements(source, prints), [node.lineno for node in prints]


def with_last_result_shown(source: str) -> tuple[str, list[int]]:
    """The source, printing at its end a last result that nothing uses, and the added line.

    A release that no longer fails there may give garbage instead, which only a look at it shows.
    """
    statements = parse(source).body
    last = next((node for node in reversed(statements) if not is_print(node)), None)
    later = {
        name for n in statements if last and n.lineno > last.lineno for name in usage_in(n).reads
    }
    match last:
        case ast.Assign([ast.Name(name)], ast.Call() | ast.BinOp() | ast.Subscript()):
            shown = "" if name in later else name
        case ast.Expr(ast.Call() as call) if _CAN_BE_REPEATED.fullmatch(ast.unparse(call.func)):
            shown = ast.unparse(call)
        case _:
            shown = ""
    if not shown:
        return source, []
    return f"{source.rstrip()}\nprint({shown})\n", [source.rstrip().count("\n") + 2]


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
