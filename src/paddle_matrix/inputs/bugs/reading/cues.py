"""What the words around a quoted value say of it: is it wrong or wanted, and which release's?"""

import re
from itertools import takewhile

from paddle_matrix.inputs.bugs.reading.passages import Passage
from paddle_matrix.inputs.bugs.reading.releases import release_in
from paddle_matrix.logs.cleaning import PLAIN_PUNCTUATION
from paddle_matrix.output.tokens import Token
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
NAMES_A_RESULT = re.compile(f"{_GIVES}|{_OUGHT}", _FLAGS)
EXPECTS = re.compile(_OUGHT, _FLAGS)
# Words that lead straight to a value, so that what their clause says is about that value.
LEADS_TO_VALUE = re.compile(
    rf"""(?:{_GIVES}|{_OUGHT}|\b(?:be|is|are|was|as|stay|remain|equal|shape)|[是为成:=≈]
        |正确的[\u4e00-\u9fff]{{1,3}})
    (?:[\s`*"'【~]|\b(?:an?|all|about|only|of)\b|[了全约])*$""",
    _FLAGS,
)
_NAMES_OTHER_LIBRARY = re.compile(r"torch|(?<![a-z.])numpy|\bnp\.|tensorflow|scipy|\bjax\b", re.I)
_ENDS_IN_A_NAME = re.compile(r"(?:version|版本|paddle|torch|numpy|python)(?: is|[ :是为=])*$", re.I)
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
# Words that turn a mention of the right result into a complaint: "not as expected", "不一致".
_COMPLAINS = re.compile(
    r"\b(?:actual|wrong|incorrect|differ|not[ ]|instead(?![ ]of)|now\b|shouldn't)"
    r"| 而是 | 不应 | 现在 | 实际 | 不[符一同对] | 错误 | 异常",
    _FLAGS,
)
_BLAMES = re.compile(r"\b(?:wrong|incorrect|bug)|不对|不正确|错误|错的", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;。!?]|\.\s|\b(?:but|while|whereas)\b|但|可是|而(?!不|非)", re.I)
_AND = re.compile(r"\b(?:and|vs|versus)\b|[-=]>|→")
_SENTENCE_END = re.compile(r"[;。!?]|\.\s|\bbut\b|但|可是", re.IGNORECASE)


def role_of(passage: Passage, contrasts_devices: bool = False) -> QuoteRole | None:
    """Whether the words above a passage present it as what happens, or as what ought to."""
    for words in (passage.lead, passage.heading):
        if role := role_of_label(words.translate(PLAIN_PUNCTUATION), contrasts_devices):
            return role
    return None


def as_labelled(quote: Quote, words: str) -> Quote:
    """The quote with what these words say of its release, if they name one."""
    release = release_in(words)
    is_blamed = bool(release and _BLAMES.search(words))
    return quote.revised(release=release, is_blamed=is_blamed) if release else quote


def words_about(token: Token, text: str) -> str:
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


def leads_to(before: str, written: str) -> bool:
    """Whether the words since the last value lead to this one."""
    sentence = _SENTENCE_END.split(before)[-1]
    is_version = _LIKE_A_VERSION.fullmatch(written) and (
        not NAMES_A_RESULT.search(sentence) or _ENDS_IN_A_NAME.search(sentence)
    )
    return bool(LEADS_TO_VALUE.search(last_clause(before))) and not is_version


def role_of_label(label: str, contrasts_devices: bool) -> QuoteRole | None:
    label = label.rstrip(" :.。`*")
    return role_in(last_clause(label), contrasts_devices)


def as_given(words: str) -> QuoteRole | None:
    return "got" if NAMES_A_RESULT.search(last_clause(words)) else None


def _is_praised(token: Token, before: str, text: str) -> bool:
    """Whether the words around a value give it as a good one."""
    # "According to the docs, it is 2" says so in the clause before.
    sentence = _SENTENCE_END.split(before)[-1]
    is_good = _PRAISES.match(text, token.end) or _WORKS.search(sentence)
    return bool(is_good) and not _COMPLAINS.search(last_clause(before))


def last_clause(text: str) -> str:
    return _CLAUSE_END.split(text[-300:])[-1]


def role_in(clause: str, contrasts_devices: bool) -> QuoteRole | None:
    """Whether a clause introduces what happened or what was expected. None if it does neither."""
    if _COMPLAINS.search(clause):
        return "got"
    lower = clause.lower()
    is_cpus = contrasts_devices and "cpu" in lower and "gpu" not in lower
    is_others = _NAMES_OTHER_LIBRARY.search(clause) and "paddle" not in lower
    if EXPECTS.search(clause) or _WORKS.search(clause) or is_others or is_cpus:
        return "expected"
    return "got" if "paddle" in lower or "gpu" in lower else None


def role_by_words(
    token: Token, before: str, text: str, contrasts_devices: bool
) -> QuoteRole | None:
    """The role that its sentence gives a value. `before` leads to it from the last value."""
    if _is_praised(token, before, text):
        return "expected"
    # "NumPy can compute it, and with ddof=1 it is 2.33" has its subject in an earlier clause.
    sentence = _SENTENCE_END.split(before)[-1].strip().lower()
    is_others = _NAMES_OTHER_LIBRARY.match(sentence) and "paddle" not in sentence
    own = role_in(last_clause(before), contrasts_devices) or as_given(before)
    return own or ("expected" if is_others else None)
