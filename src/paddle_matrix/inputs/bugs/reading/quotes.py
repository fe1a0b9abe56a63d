"""Collects the lines and values in a report that may be its script's output.

The runs decide which of them the reporter got: see `judging.roles`. The words around a quote give
it a role here, for the cases that the runs leave open.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from paddle_matrix.inputs.bugs.reading.passages import Passage
from paddle_matrix.inputs.bugs.reading.releases import release_in
from paddle_matrix.logs.cleaning import PLAIN_PUNCTUATION
from paddle_matrix.output.lines import without_diagnostics
from paddle_matrix.output.tokens import Token, is_distinctive, is_value, lines_of
from paddle_matrix.results.bug_reports import Quote, QuoteRole

_FLAGS = re.IGNORECASE | re.VERBOSE
# Words for what a program gives: "returns", "输出" (outputs), "得到" (gets), "变成" (becomes).
_GIVES = r"""
    \b(?:return|print|output|give|gett?|yield|produce|become|show|result|compute)(?:s|e?d|ing)?
    | \b(?:got|gave|became) | 返回 | 输出 | 打印 | 得到 | 结果 | 算出来? | 变成 | 出现
"""
# Words for what it ought to give: "should", "应该" (should), "期望" (expected), "正确" (correct).
_OUGHT = r"""
    \b(?:expect(?:s|ed)?|should(?![ ]not|n't)|ought|supposed|correct|desired)\b
    | \b(?:instead[ ]of|rather[ ]than|right[ ](?:answer|result|value))\b
    | (?<![不对相响])应该? | 期[望待] | 预期 | 希望 | (?<!不)正[确常] | 理论 | 不是 | 而非
"""
_NAMES_A_RESULT = re.compile(f"{_GIVES}|{_OUGHT}", _FLAGS)
_EXPECTS = re.compile(_OUGHT, _FLAGS)
# Words that lead straight to a value, so that what their clause says is about that value.
_LEADS_TO_VALUE = re.compile(
    rf"""(?:{_GIVES}|{_OUGHT}|\b(?:be|is|are|was|as|stay|remain|equal|shape)|[是为成:=≈]
        |正确的[\u4e00-\u9fff]{{1,3}})
    (?:[\s`*"'【~]|\b(?:an?|all|about|only|of)\b|[了全约])*$""",
    _FLAGS,
)
_NAMES_OTHER_LIBRARY = re.compile(r"torch|(?<![a-z.])numpy|\bnp\.|tensorflow|scipy|\bjax\b", re.I)
_ENDS_IN_A_NAME = re.compile(r"(?:version|版本|paddle|torch|numpy|python)(?: is|[ :是为=])*$", re.I)
_NUMBER = re.compile(r"-?(?:\d[\d.]*|nan|inf)")
_ARGUMENT = re.compile(r"[a-z]=$")  # as in `axis=1`
_LIKE_A_VERSION = re.compile(r"\d{1,2}\.\d{1,2}")
# Words that give a result as a good one: "fine", "it used to", "the docs say", "以前" (formerly).
_WORKS = re.compile(
    r"""
    \b(?:works|worked|fine|used[ ]to|previously|before[ ](?:the[ ]|I[ ]|we[ ])?up\w*)\b
    | \b(?:docs?|documentation|old[ ](?:output|result|value)s?)\b
    | \b(?:according[ ]to|workaround) | 没有?问题 | 以前 | 之前 | 原来 | 升级前 | 文档 | 按照 | 根据
    """,
    _FLAGS,
)
# The same after a value: ", which is what I need", "是正常的" (which is normal).
_PRAISES = re.compile(
    r"""
    [`*\s,(]{0,6} (?:(?:(?:which|that|this)[ ])?is[ ]|这?是|结果)?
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
_BLAMES = re.compile(r"\b(?:wrong|incorrect|bug)|不对|不正确|错误|错的", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;。!?]|\.\s|\b(?:but|while|whereas)\b|但|可是|而(?!不|非)", re.I)
_AND = re.compile(r"\b(?:and|vs|versus)\b|[-=]>|→")
_ENDS_CLAUSE = re.compile(r"[ `]*(?:[,;。!?]|$)", re.MULTILINE)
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
# A link, a picture, or the number of an issue, of a line in a file or of a point in a list.
_MARKUP = re.compile(
    r"\[[^\]\n]{0,100}\]\(http[^)\s]*\)|https?://[!-(*-~]+|<img [^>\n]*>"
    r"|#\d+\b|(?<=\w)\.(?:cc|cu|h|py):\d+|(?<![\w.])\d\.(?=[\u4e00-\u9fff])"
)
# Code that is commented out: `x = torch.ones(`, `print(` or `import a`.
_CODE = re.compile(
    r"[\w.,\[\] ]{1,80}= ?[a-z_]+\.[\w.]+\(|print\(|import |(?:paddle|torch)\.[a-z]\S*\)$"
)
_MAX_PASSAGE = 20_000
_MAX_QUOTE = 4000
_MAX_LABEL_WORDS = 8
_LEAST_TEXT = 2  # characters of a line without values


def role_of(passage: Passage, contrasts_devices: bool = False) -> QuoteRole | None:
    """Whether the words above a passage present it as what happens, or as what ought to."""
    for words in (passage.lead, passage.heading):
        if role := _role_of_label(words.translate(PLAIN_PUNCTUATION), contrasts_devices):
            return role
    return None


class QuoteReader:
    """Reads the passages that are about one script."""

    def __init__(self, script: ast.Module, contrasts_devices: bool) -> None:
        """`contrasts_devices` says that the report holds the CPU's result against a GPU's."""
        self._contrasts_devices = contrasts_devices
        self._inputs = set(_written_values(script))
        self._findings = set(_conditional_texts(script))

    def quotes_in(self, passage: Passage, script_line: int | None) -> Iterator[Quote]:
        """`script_line` is the statement whose output the passage stands under, if any."""
        text = _MARKUP.sub("", passage.text[:_MAX_PASSAGE]).translate(PLAIN_PUNCTUATION)
        text = _NOT_FINITE.sub(lambda match: (match[1] or match[2]).lower(), text)
        if any(map(_TABLE_RULE.fullmatch, passage.lines)):
            quotes = _table_quotes(text.split("\n"), self._contrasts_devices)
            yield from (
                q
                for q in quotes
                if q.role or _content_of(next(lines_of(q.text))[0]) not in self._inputs
            )
            return
        text = _LOGGED_WARNING.sub("", without_diagnostics(text))
        if passage.kind == "comment" and len(_PADDLES_OUTPUT.findall(text)) > 1:
            script_line = None  # it is the output of the whole script, pasted at its end
        if passage.kind == "prose":
            yield from self._findings_amid(text, passage.first)
        for start, tokens, above in self._lines_to_quote(passage, text):
            line = text[start : tokens[-1].end].strip()
            if passage.kind == "comment" and not (script_line or above.role) and _is_bare(tokens):
                continue  # as in the examples of Paddle's manual, it may well be the right value
            is_whole = self._is_finding(line) or _may_be_output(passage, tokens, script_line)
            is_pasted = passage.kind == "output" or _PADDLES_OUTPUT.search(line)
            role = above.role or ("got" if is_pasted else None)
            role = "expected" if _OTHER_LIBRARYS_OUTPUT.search(line) else role
            shared = above.revised(role=role if is_whole else None, script_line=script_line)
            if is_whole:
                yield _as_labelled(shared.revised(text=line, is_line=True), line)
            yield from self._values(text, start, tokens, shared)

    def _is_finding(self, line: str) -> bool:
        """Whether the script prints the line, or the label that starts it, only in a branch."""
        return line in self._findings or f"{line.partition(':')[0]}:" in self._findings

    def _findings_amid(self, text: str, block: int) -> Iterator[Quote]:
        """Yield each text of the script's that a sentence leads to: "it prints FAILED"."""
        for finding in sorted(each for each in self._findings if not each.endswith(":")):
            for match in re.finditer(rf"{re.escape(finding)}(?![A-Za-z])", text):
                clause = _last_clause(text[: match.start()])
                role = _role_in(clause, self._contrasts_devices) or _as_given(clause)
                if role and _LEADS_TO_VALUE.search(clause):
                    yield Quote(text=finding, role=role, block=block, is_line=True)

    def _lines_to_quote(
        self, passage: Passage, text: str
    ) -> Iterator[tuple[int, list[Token], Quote]]:
        """Yield where each starts, its tokens, and the role and block that it has from above."""
        role, block, end = role_of(passage, self._contrasts_devices), passage.first, 0
        label = passage.lead if passage.kind == "output" else ""
        for tokens in lines_of(text):
            start, end = max(end, text.rfind("\n", 0, tokens[0].start) + 1), tokens[-1].end
            line = text[start:end].strip()
            if passage.kind != "output" and _CODE.match(line):
                continue
            is_result = any(map(is_value, tokens)) or self._is_finding(line)
            if is_result and len(line) <= _MAX_QUOTE and not _LOG_LINE.match(line):
                yield start, tokens, _as_labelled(Quote(text="", role=role, block=block), label)
            elif passage.kind == "prose":
                role = role_of(replace(passage, lead=line), self._contrasts_devices)
                label = line if line.endswith(":") else ""
                block = passage.first + text.count("\n", 0, start)
            elif passage.kind == "comment" or line.endswith(":"):
                role, label = _role_of_label(line, self._contrasts_devices) or role, line
                block = passage.first + text.count("\n", 0, start)

    def _values(
        self, text: str, position: int, tokens: Sequence[Token], line: Quote
    ) -> Iterator[Quote]:
        """Yield the values of a line that its words lead to, or that cannot be there by chance."""
        for token in filter(is_value, tokens):
            before = text[position : token.start][-200:]
            if _ARGUMENT.search(before) and not is_distinctive(token):
                continue
            position = token.end
            written, clause = text[token.start : token.end], _last_clause(before)
            if written[0] == "(" and re.search(r"\w$", clause, re.ASCII):
                continue  # the arguments of a call
            is_output = token is tokens[0] and line.script_line is not None
            is_output |= bool(_PADDLES_OUTPUT.match(written))
            is_led_to = is_output or _leads_to(before, written)
            role = self._role_by_words(token, before, text) if is_led_to else None
            if is_output or role:
                rest = text[token.end : tokens[-1].start]  # as in `# 3.0, expected nan`
                is_got = _PADDLES_OUTPUT.match(written) or _EXPECTS.search(rest)
                role = role or line.role or ("got" if is_got else None)
            elif not is_distinctive(token) and _ENDS_CLAUSE.match(text, token.end):
                # Such a number counts only where a release prints it.
                if not _NAMES_A_RESULT.search(clause):
                    continue
                role = None if _role_in(clause, self._contrasts_devices) == "expected" else "got"
            elif not is_distinctive(token) or _content_of(token) in self._inputs:
                continue
            elif line.role == "expected" and token is tokens[-1]:
                role = line.role
            yield _as_labelled(line, _words_about(token, text)).revised(
                text=written.removesuffix(".") if len(written) > 2 else written,
                role=role,
                is_shape=bool(_SHAPE.search(clause)),
            )

    def _role_by_words(self, token: Token, before: str, text: str) -> QuoteRole | None:
        if _is_praised(token, before, text):
            return "expected"
        # "NumPy can compute it, and with ddof=1 it is 2.33" has its subject in an earlier clause.
        sentence = _SENTENCE_END.split(before)[-1].strip().lower()
        is_others = _NAMES_OTHER_LIBRARY.match(sentence) and "paddle" not in sentence
        own = _role_in(_last_clause(before), self._contrasts_devices) or _as_given(before)
        return own or ("expected" if is_others else None)


def _as_labelled(quote: Quote, words: str) -> Quote:
    """The quote with what these words say of its release, if they name one."""
    release = release_in(words)
    is_blamed = bool(release and _BLAMES.search(words))
    return quote.revised(release=release, is_blamed=is_blamed) if release else quote


def _words_about(token: Token, text: str) -> str:
    """Its clause, with those around it in the sentence that name no other release."""
    before, after = text[max(0, token.start - 300) : token.start], text[token.end :][:300]
    earlier = _clauses(_SENTENCE_END.split(before.rpartition("\n")[2])[-1])
    later = _clauses(_SENTENCE_END.split(after.partition("\n")[0])[0])
    words = f"{earlier.pop()} {later.pop(0)}"
    while earlier and not release_in(words):
        words = f"{earlier.pop()} {words}"
    return " ".join([words, *takewhile(lambda clause: not release_in(clause), later)])


def _clauses(sentence: str) -> list[str]:
    return [part for clause in _CLAUSE_END.split(sentence) for part in _AND.split(clause)]


def _is_bare(tokens: Sequence[Token]) -> bool:
    """Whether a line is an array and no more. Paddle's own way to print one names its dtype."""
    value = tokens[0].value
    return len(tokens) == 1 and bool(value and value.shape and not value.dtype)


def _leads_to(before: str, written: str) -> bool:
    """Whether the words since the last value lead to this one."""
    sentence = _SENTENCE_END.split(before)[-1]
    is_version = _LIKE_A_VERSION.fullmatch(written) and (
        not _NAMES_A_RESULT.search(sentence) or _ENDS_IN_A_NAME.search(sentence)
    )
    return bool(_LEADS_TO_VALUE.search(_last_clause(before))) and not is_version


def _role_of_label(label: str, contrasts_devices: bool) -> QuoteRole | None:
    label = label.rstrip(" :.。`*")
    return _role_in(_last_clause(label), contrasts_devices)


def _as_given(words: str) -> QuoteRole | None:
    return "got" if _NAMES_A_RESULT.search(_last_clause(words)) else None


def _content_of(token: Token) -> object:
    """Its numbers, or its dtype."""
    return (
        tuple(number.value for number in token.value.numbers or ()) if token.value else token.word
    )


def _written_values(script: ast.Module) -> Iterator[object]:
    """Yield the values in the code. A sentence that repeats one speaks of an input."""
    for node in ast.walk(script):
        if isinstance(node, ast.List | ast.Tuple | ast.Constant | ast.UnaryOp):
            with suppress(StopIteration):
                yield _content_of(next(lines_of(ast.unparse(node).strip("'")))[0])


def _conditional_texts(script: ast.Module) -> Iterator[str]:
    """Yield the texts that the script has only in a branch, such as `print("wrong shape")`."""
    for branch in ast.walk(script):
        is_branch = isinstance(branch, ast.If | ast.IfExp) and "__name__" not in ast.dump(
            branch.test
        )
        for node in ast.walk(branch) if is_branch or isinstance(branch, ast.Try) else ():
            text = node.value if isinstance(node, ast.Constant) else None
            if isinstance(text, str) and len(text.strip()) >= _LEAST_TEXT:
                yield text.strip().translate(PLAIN_PUNCTUATION)


def _is_praised(token: Token, before: str, text: str) -> bool:
    """Whether the words around a value give it as a good one."""
    # "According to the docs, it is 2" says so in the clause before.
    sentence = _SENTENCE_END.split(before)[-1]
    is_good = _PRAISES.match(text, token.end) or _WORKS.search(sentence)
    return bool(is_good) and not _COMPLAINS.search(_last_clause(before))


def _table_quotes(lines: Sequence[str], contrasts_devices: bool) -> Iterator[Quote]:
    """Yield the values in a table. The heading of a column or a row may say whose they are."""
    rule = next((n for n, line in enumerate(lines) if _TABLE_RULE.fullmatch(line)), 0)
    table = [line.strip(" |").split("|") for line in lines[max(0, rule - 1) :] if "|" in line]
    for column in zip(*table[2:], strict=False) if len(table) > 3 else ():
        if all(_NUMBER.fullmatch(cell.strip(" `")) for cell in column):  # one array, perhaps
            yield Quote(text=f"[{', '.join(cell.strip(' `') for cell in column)}]")
    for label, *others in table[2:]:
        of_row = _role_in(label, contrasts_devices)
        for heading, cell in zip(table[0], [label, *others], strict=False):
            text, of_column = cell.strip(" `"), _role_in(heading, contrasts_devices)
            tokens = next(lines_of(text), [])
            if of_column:
                quote = Quote(text=text, role=of_column, is_line=True)
                yield _as_labelled(quote, f"{heading} {label}")
            if len(tokens) == 1 and is_value(tokens[0]) and not of_column:
                role = of_row or ("got" if release_in(f"{heading} {label}") else None)
                quote = Quote(text=text, role=role if len(others) == 1 else None)
                yield _as_labelled(quote, f"{heading} {label}")


def _may_be_output(passage: Passage, tokens: Sequence[Token], script_line: int | None) -> bool:
    """Whether a line may be as the script printed it. Amid prose, that is a label and values."""
    if passage.kind == "output" or script_line is not None:
        return True
    words = [token for token in tokens if token.word[0].isalpha()]
    return bool(tokens[-1].value) and len(words) <= _MAX_LABEL_WORDS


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
