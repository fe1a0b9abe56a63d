"""Replaces statements of a script, and keeps every other line at its number."""

import ast
from collections.abc import Mapping


def with_replacements(source: str, replacements: Mapping[ast.stmt, str | None]) -> str:
    """`source` with each of these statements replaced by one line of code, or commented out."""
    lines = [line.encode() for line in source.split("\n")]  # columns count bytes
    for node in sorted(replacements, key=lambda node: (-node.lineno, -node.col_offset)):
        decorators = getattr(node, "decorator_list", ())
        first, last = (
            min(each.lineno for each in (node, *decorators)) - 1,
            (node.end_lineno or 1) - 1,
        )
        before, after = lines[first][: node.col_offset], lines[last][node.end_col_offset :]
        new, old = replacements[node], lines[first : last + 1]
        if new is None and not before.strip() and not after.lstrip().startswith(b";"):
            comments = [before + b"# " + line.removeprefix(before) for line in old]
            # A block must keep a statement.
            comments[0] = comments[0].replace(b"# ", b"pass  # " if before else b"# ", 1)
            lines[first : last + 1] = comments
        else:
            lines[first : last + 1] = [
                before + (new or "pass").encode() + after,
                *[b""] * (last - first),
            ]
    return b"\n".join(lines).decode()
