"""Finds what a report says to be wrong, and its scripts as they stand do not run."""

import ast
import re
from collections.abc import Iterator, Sequence

from paddle_matrix.inputs.bugs.reading.extraction.logical_lines import comment_in
from paddle_matrix.inputs.bugs.reading.releases import releases_in
from paddle_matrix.results.bug_reports import PastedReport
from paddle_matrix.scripts.source import name_of, nodes_of, parse_or_empty

_FLAGS = re.IGNORECASE | re.ASCII | re.VERBOSE
LIKEWISE = re.compile(r"\b(?:too|also|as[ ]well|same|wrong|both)\b | 也|同样|一样|都", _FLAGS)
CLAUSE_END = re.compile(r"[.;](?:\s|$)|[\n。；]")
# A function that words name: `paddle.nn.functional.relu`, `F.relu`, or `relu` in backticks.
_FUNCTION = re.compile(r"(?<!\w)(?:paddle|F)\.(?:\w+\.)*(\w+) | `(\w+)(?:\(\))?`", _FLAGS)
# Two names in a row, as in the title "max and argmax ignore NaN".
_TWO_NAMES = re.compile(r"(\w+)`?(?=(?:[ ]and[ ]|[ ]?[/、和与及&][ ]?)`?(?:\w+\.)*(\w+))", _FLAGS)
_ALSO = re.compile(r"\b(?:too|also|as[ ]well|same|similar)\b | 也|同样|一并", _FLAGS)
_FAULT = re.compile(
    r"\b(?:wrong|broken|fail|crash|problem|issue|bug|affected) | 问题|错|不对|修复", _FLAGS
)
_ELSEWHERE = re.compile(r"[cg]pu|windows|linux|mac|python|torch|numpy", _FLAGS)
# A change to the code that brings the failure about: "uncomment it to get the error".
_TRIGGER = re.compile(
    r"""
    (?: \b(?:uncomment|remov|delet|drop|replac|chang) | 取消注释|去掉|删掉|删除|改[成为]|换成 )
    (?:(?!\bno\b|n't|[不没]).){0,60}? (?: \b(?:error|fail|crash|raise|segfault) | 报错|崩 )
    """,
    _FLAGS,
)
_CALL_IN_A_COMMENT = re.compile(r"\s*\#\s*[\w.]+(?:\(|[ ]=[ ]).*\#(?P<remark>.*)", _FLAGS)
_FAILS = re.compile(r"(?<!no[ ])\b(?:error|fail|crash|raise|segfault) | (?<!不)报错|崩", _FLAGS)


def names_unrun_calls(reports: Sequence[PastedReport]) -> bool:
    """Whether a report says that a function which none of its scripts calls has the bug too."""
    trees = [parse_or_empty(each.code) for each in reports]
    known = [*map(ast.unparse, trees), *(each.said.failure.message for each in reports)]
    used = _words(" ".join(known))
    calls = (node for tree in trees for node in nodes_of(tree) if isinstance(node, ast.Call))
    called = {name_of(call.func) for call in calls}
    pairs = map(set, _TWO_NAMES.findall(reports[0].title or ""))
    if any(p & called and p - used and not _ELSEWHERE.search(" ".join(p)) for p in pairs):
        return True
    for clause in _clauses(reports):
        if _ELSEWHERE.search(clause):
            continue
        named = {dotted or quoted for dotted, quoted in _FUNCTION.findall(clause)}
        if named - used and LIKEWISE.search(clause):
            return True
        is_explained = called & _words(clause) or releases_in(clause)
        if _ALSO.search(clause) and _FAULT.search(clause) and not is_explained:
            return True
    return False


def has_unrun_trigger(reports: Sequence[PastedReport]) -> bool:
    """Whether a report says that it takes a change to its code to make that fail."""
    lines = (line for report in reports for line in report.code.split("\n"))
    remarks = (match["remark"] for line in lines if (match := _CALL_IN_A_COMMENT.match(line)))
    return any(map(_FAILS.search, remarks)) or any(map(_TRIGGER.search, _clauses(reports)))


def _clauses(reports: Sequence[PastedReport]) -> Iterator[str]:
    """Those of its prose, and the comments in its scripts."""
    yield from CLAUSE_END.split(reports[0].claim.words)
    for line in (line for report in reports for line in report.code.split("\n")):
        if remark := line if line.lstrip().startswith("#") else comment_in(line):
            yield remark


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text, re.ASCII))
