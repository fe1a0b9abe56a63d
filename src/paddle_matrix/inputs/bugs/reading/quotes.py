"""Finds the output and the values that a reporter got, and those that they expected."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from paddle_matrix.inputs.bugs.reading.passages import Passage
from paddle_matrix.logs.cleaning import PLAIN_PUNCTUATION
from paddle_matrix.output.lines import without_diagnostics
from paddle_matrix.output.tokens import Token, is_value, lines_of
from paddle_matrix.results.bug_reports import Quote

QuoteRole = Literal["got", "expected"]

_FLAGS = re.IGNORECASE | re.VERBOSE
# Words for what a program gives: "returns", "输出" (outputs), "得到" (gets), "变成" (becomes).
_GIVES = r"""
    \b(?:return|print|output|give|get|yield|produce|become|show|result|compute)(?:s|e?d|ing)?
    | \b(?:got|gave|became|actual(?:ly)?|observed)
    | 返回 | 输出 | 打印 | 得到 | 得出 | 结果 | 算出 | 变成 | 变为 | 实际 | 出现 | 却 | 而是
    | \bshould(?:[ ]not|n't) | 不应
"""
# Words for what it ought to give: "should", "应该" (should), "期望" (expected), "正确" (correct).
_OUGHT = r"""
    \b(?:expect(?:s|ed)?|should(?![ ]not|n't)|ought|supposed|correct|desired)\b
    | \b(?:instead[ ]of|rather[ ]than)\b
    | (?<![不对相响])应 | 期[望待] | 预期 | 希望 | (?<!不)正[确常] | 理论 | 不是 | 而非
"""
_OTHER_LIBRARY = r"torch | (?<![a-z.])numpy | \bnp\. | tensorflow | scipy | \bjax\b"
# What may stand between such a word and its value: "should return a value of", "结果应该是".
_FILLER = r"""
    [\s:`*"'=~≈] | [出该当的是为了成全都来有值个也约负正数] | 结果 | 形状 | 维度 | 类型
    | \b(?:be|is|are|was|to|an?|the|as|in|of|all|also|about|only|value|shape|dtype|type|tensor)\b
"""
_INTRODUCES_VALUE = re.compile(rf"(?:{_GIVES}|{_OUGHT})(?:{_FILLER}){{0,14}}$", _FLAGS)
# A library's name introduces only an array, since a number after it is a version.
_INTRODUCES_ARRAY = re.compile(
    rf"(?:paddle|shape|形状|维度|{_OTHER_LIBRARY})(?:{_FILLER}){{1,14}}$", _FLAGS
)
_EXPECTS = re.compile(_OUGHT, _FLAGS)
_NAMES_OTHER_LIBRARY = re.compile(_OTHER_LIBRARY, _FLAGS)
# Words that give a library's result: "paddle是" (Paddle's is).
_RESULT_OF_LIBRARY = re.compile(rf"(?:paddle|{_OTHER_LIBRARY})[ ]?[是为则]{{1,2}}[ ]?$", _FLAGS)
# Words that give a result as a good one: "fine", "it used to", "the docs say", "以前" (formerly).
_WORKS = re.compile(
    r"""
    \b(?:works|worked|fine|used[ ]to|previously|before[ ](?:the[ ]|I[ ])?up|docs?|documentation)\b
    | \b(?:according[ ]to|workaround) | 没有?问题 | 以前 | 之前 | 原来 | 文档 | 按照 | 根据
    """,
    _FLAGS,
)
# The same after a value: ", which is what I need", "是正常的" (which is normal).
_PRAISES = re.compile(
    r"""
    [`*\s,(]{0,6} (?:(?:which|that|this)[ ]is[ ]|这?是|结果)?
    (?:fine|ok|correct|right|as[ ]expected|what[ ]I[ ](?:need|want|expect)|正[常确]|对的|没有?问题)
    的?[\s.,。)!]*(?:$|[.。,;])
    """,
    _FLAGS | re.MULTILINE,
)
# The line under the heading of a Markdown table: `|---|---|`.
_TABLE_RULE = re.compile(r"\|?[\s:]*-{2,}[\s:]*\|[-\s:|]*")
# Words that turn a mention of the right result into a complaint: "not as expected", "不一致".
_COMPLAINS = re.compile(
    r"\b(?:actual|wrong|incorrect|differ|not[ ]|instead(?![ ]of)|now\b|shouldn't)"
    r"| 而是 | 不应 | 现在 | 实际 | 不[符一同对] | 错误 | 异常",
    _FLAGS,
)
_CLAUSE_END = re.compile(r"[,;。!?]|\.\s|\b(?:but|while|whereas)\b|但|可是|而(?!不|非)", re.I)
_SENTENCE_END = re.compile(r"[;。!?]|\.\s|\bbut\b|但|可是", re.IGNORECASE)
_SHAPE = re.compile(r"shape|size|形状|维度", re.IGNORECASE)
# `NaN`, `inf` or `Infinity` as a word. The groups hold the short forms.
_NOT_FINITE = re.compile(r"(?<![A-Za-z_.])(?:(nan)|(inf)(?:inity)?)(?![A-Za-z_])", re.IGNORECASE)
# How other libraries print an array, and how Paddle does.
_OTHER_LIBRARYS_OUTPUT = re.compile(r"(?<![\w.])tensor\(|torch\.|tf\.Tensor")
_PADDLES_OUTPUT = re.compile(r"Tensor\(shape=|name \S+, dtype")
# A line of a traceback or a warning, whose numbers are no results.
_LOG_LINE = re.compile(r'\s*(?:File "|Traceback|[\w.]*(?:Error|Warning)\b|\[Hint)')
_LOGGED_WARNING = re.compile(
    r"^[-0-9:.,\[\] ]{0,40}(?:\x1b\[[0-9;]+m)?(?:WARNING|Warning)\b.*", re.M
)
_MAX_PASSAGE = 20_000
_MAX_QUOTE = 4000
_MAX_LABEL_WORDS = 8


def role_of(passage: Passage, contrasts_devices: bool = False) -> QuoteRole:
    """Whether the words above a passage present it as what happens, or as what ought to."""
    for words in (passage.lead, passage.heading):
        clause = _last_clause(words.translate(PLAIN_PUNCTUATION).rstrip(" :.。`*"))
        if role := _role_in(clause, contrasts_devices):
            return role
    return "got"


def quotes_in(
    passage: Passage, script_line: int | None, contrasts_devices: bool
) -> Iterator[Quote]:
    """Yield a passage's lines that may be output, and the values that its words introduce.

    `script_line` is the statement whose output the passage stands under, if there is one.
    `contrasts_devices` says that the report holds the CPU's result against a GPU's.
    """
    text = passage.text[:_MAX_PASSAGE].translate(PLAIN_PUNCTUATION)
    text = _NOT_FINITE.sub(lambda match: (match[1] or match[2]).lower(), text)
    if any(map(_TABLE_RULE.fullmatch, passage.lines)):
        yield from _table_quotes(text.split("\n"), contrasts_devices)
        return
    text = _LOGGED_WARNING.sub("", without_diagnostics(text))
    for start, tokens, role in _lines_with_values(passage, text, contrasts_devices):
        line = text[start : tokens[-1].end].strip()
        own = "expected" if _OTHER_LIBRARYS_OUTPUT.search(line) else role
        is_whole = _may_be_output(passage, tokens, script_line)
        if is_whole:
            yield Quote(text=line, role=own, is_line=True, script_line=script_line)
        position = start
        for token in filter(is_value, tokens):
            before, position = text[position : token.start][-200:], token.end
            clause = _last_clause(before)
            is_first = token is tokens[0] and script_line is not None
            if is_first or _is_introduced(token, clause, text):
                is_praised = _is_praised(token, before, text)
                said = "expected" if is_praised else _role_in(clause, contrasts_devices)
                yield Quote(
                    text=re.sub(r"(?<=[fn])\.$", "", text[token.start : token.end]),
                    role=said or (own if is_whole or is_first else "got"),
                    script_line=script_line,
                    is_shape=bool(_SHAPE.search(clause)),
                )


def _lines_with_values(
    passage: Passage, text: str, contrasts_devices: bool
) -> Iterator[tuple[int, list[Token], QuoteRole]]:
    """Yield where each such line starts, its tokens, and the role that the words above give it."""
    role, lead, end = role_of(passage, contrasts_devices), passage.lead, 0
    for tokens in lines_of(text):
        start, end = max(end, text.rfind("\n", 0, tokens[0].start) + 1), tokens[-1].end
        line = text[start:end].strip()
        if not any(map(is_value, tokens)) or len(line) > _MAX_QUOTE or _LOG_LINE.match(line):
            lead = line
            if passage.kind == "comment" or (line.endswith(":") and passage.kind == "output"):
                role = _role_in(_last_clause(line.rstrip(":")), contrasts_devices) or role
        elif passage.kind == "prose":
            yield start, tokens, role_of(replace(passage, lead=lead), contrasts_devices)
        else:
            yield start, tokens, role


def _is_praised(token: Token, before: str, text: str) -> bool:
    """Whether the words around a value give it as a good one."""
    # "According to the docs, it is 2" says so in the clause before.
    sentence = _SENTENCE_END.split(before)[-1]
    is_good = _PRAISES.match(text, token.end) or _WORKS.search(sentence)
    return bool(is_good) and not _COMPLAINS.search(_last_clause(before))


def _table_quotes(lines: Sequence[str], contrasts_devices: bool) -> Iterator[Quote]:
    """Yield the cells of a table's columns whose heading says whose results they are."""
    rule = next((n for n, line in enumerate(lines) if _TABLE_RULE.fullmatch(line)), 0)
    rows = (line.strip(" |").split("|") for line in lines[max(0, rule - 1) :] if "|" in line)
    for heading, _, *cells in (column for column in zip(*rows, strict=False) if len(column) > 2):
        if role := _role_in(heading, contrasts_devices):
            yield from (Quote(text=cell.strip(" `"), role=role, is_line=True) for cell in cells)


def _may_be_output(passage: Passage, tokens: Sequence[Token], script_line: int | None) -> bool:
    """Whether a line may be as the script printed it. Amid prose, that is a label and values."""
    if passage.kind != "prose":
        return passage.kind == "output" or script_line is not None
    words = [token for token in tokens if token.word[0].isalpha()]
    return bool(tokens[-1].value) and len(words) <= _MAX_LABEL_WORDS


def _is_introduced(token: Token, clause: str, text: str) -> bool:
    if _PADDLES_OUTPUT.match(text, token.start):
        return True
    if text[token.start] == "(" and clause[-1:].isascii() and clause[-1:].isalnum():
        return False  # the arguments of a call
    is_array = token.value is not None and token.value.shape != ()
    if _RESULT_OF_LIBRARY.search(clause) and not re.match(r"\d\.\d{1,2}\b", text[token.start :]):
        return True  # and it is no version
    return bool(_INTRODUCES_VALUE.search(clause) or (is_array and _INTRODUCES_ARRAY.search(clause)))


def _last_clause(text: str) -> str:
    return _CLAUSE_END.split(text[-300:])[-1]


def _role_in(clause: str, contrasts_devices: bool) -> QuoteRole | None:
    """Whether a clause introduces what happened or what was expected. None if it does neither."""
    if _COMPLAINS.search(clause):
        return "got"
    lower = clause.lower()
    is_cpus = contrasts_devices and "cpu" in lower and "gpu" not in lower
    is_others = _NAMES_OTHER_LIBRARY.search(clause) and "paddle" not in lower
    if _EXPECTS.search(clause) or _WORKS.search(clause) or is_others or is_cpus:
        return "expected"
    return "got" if "paddle" in lower or "gpu" in lower else None
