"""Telling one line of code from prose, logs and commands."""

import ast
import re
from enum import Enum, auto

from paddle_matrix.analysis.tracebacks import PLAIN_PUNCTUATION
from paddle_matrix.config.source import parse

_STRING_OR_COMMENT = re.compile(r'"""|\'\'\'|"(?:[^"\\]|\\.)*+"|\'(?:[^\'\\]|\\.)*+\'|#.*')
_NAME = r"[A-Za-z_][\w.]{0,200}+"
_STATEMENT = re.compile(
    rf"import {_NAME}(?: as \w|,|$| import | from )|from {_NAME} import |(?:async )?def [\w*]+ ?\("
    rf"|class \w+ ?[(:]|for [\w, ()]{{1,100}} in |(?:with|if|elif|while) [^\n]*[:(\[=<>]"
    rf"|(?:else|try|finally) ?:|except\b.*:|@{_NAME}(?:\(|$)|(?:return|assert|raise|del|yield|global)\b"
    rf"|(?:pass|break|continue)$|print\b|{_NAME}[(\[]"
    rf"|[(\[]?{_NAME}(?:, ?{_NAME}){{0,20}},?[)\]]? *(?:[-+*/%@|&]|//|\*\*|: ?\w+ )?=(?!=)",
    re.ASCII,
)
_PYTHON2_PRINT = re.compile(r"(\s*)print +([^\s(=].*)")
_WORDS = re.compile(r"[^\x00-\x7f]|\b(?!import\b)[A-Za-z]{2,20} [A-Za-z]{2,20}\b[.?!:]?\s*$")
_LOOKS_LIKE_MORE_CODE = re.compile(r"\bimport \w|\w ?= ?\w[\w.]{0,80}[(\[]")
_SHELL_SETTING = re.compile(r"[A-Za-z_]\w{0,80}=\S*(?: |$)")
# What a line needs around it to parse alone.
_SURROUNDINGS = (
    "{}",
    "{}\n pass",
    "if 1: pass\n{}\n pass",
    "try: pass\n{}\n pass",
    "{}\n pass\nfinally: pass",
    "{}\ndef f(): pass",
    "if 1: pass\n{}",
    "try: pass\n{}",
)


class Kind(Enum):
    CODE = auto()
    PROSE = auto()
    BROKEN = auto()  # it was meant as code, and is none


def starts_statement(line: str) -> bool:
    return bool(_STATEMENT.match(line.translate(PLAIN_PUNCTUATION).strip()))


def bare(line: str, open_quote: str = "") -> tuple[str, str]:
    """The line without its strings and comment, and the triple quote that it leaves open."""
    kept, position = [], 0
    while True:
        if open_quote:
            end = line.find(open_quote, position)
            if end < 0:
                return "".join(kept), open_quote
            position, open_quote = end + 3, ""
        match = _STRING_OR_COMMENT.search(line, position)
        if not match:
            return "".join([*kept, line[position:]]), ""
        kept.append(line[position : match.start()] + '""' * (match[0][0] != "#"))
        position, open_quote = match.end(), match[0] if match[0] in ('"""', "'''") else ""


def read_statement(text: str) -> tuple[Kind, str]:
    """What a logical line is, and for code its text, retyped if only that makes it parse."""
    for candidate in _spellings(text):
        if tree := _parse_alone(candidate.strip()):
            return (Kind.PROSE if _is_remark(tree, text) else Kind.CODE), candidate
    first = bare(text.translate(PLAIN_PUNCTUATION).strip().partition("\n")[0])[0]
    if _SHELL_SETTING.match(first) and "(" not in first:
        return Kind.PROSE, text
    assigns = re.match(rf"{_NAME} ?= ?{_NAME}\(", first, re.ASCII)
    runs_on = assigns or _LOOKS_LIKE_MORE_CODE.search(first, 1) or "**init**" in first
    return (Kind.BROKEN if runs_on or not _WORDS.search(first) else Kind.PROSE), text


def _spellings(text: str) -> list[str]:
    plain = text.translate(PLAIN_PUNCTUATION).replace("**init**", "__init__")
    printing = _PYTHON2_PRINT.fullmatch(plain)
    if printing and "#" not in plain:
        return [text, plain, f"{printing[1]}print({printing[2]})"]
    return [text, plain]


def _parse_alone(statement: str) -> ast.Module | None:
    for surrounding in _SURROUNDINGS:
        try:
            return parse(surrounding.format(statement))
        except SyntaxError:
            continue
    return None


def _is_remark(tree: ast.Module, text: str) -> bool:
    """Prose and output that happen to parse: `GPU(V100)`, `版本=1.7`, `FLAGS_x=1`, `array([1.])`."""
    if not bare(text.translate(PLAIN_PUNCTUATION))[0].isascii():
        return True
    statement = tree.body[0]
    if isinstance(statement, ast.Assign):
        return bool(
            re.match(r"\s*(CUDA_|FLAGS_|GLOG_|(?i:paddle\w*|cuda|cudnn|python) ?= ?\d)", text)
        )
    if isinstance(statement, ast.Expr) and not text[0].isspace():
        call = statement.value
        if not isinstance(call, ast.Call):
            return not isinstance(call, ast.Await | ast.Constant)
        name = getattr(call.func, "id", "")
        return name in ("array", "Tensor", "tensor", "dtype") or (name.isupper() and len(name) > 2)
    return False
