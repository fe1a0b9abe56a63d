"""Collects the lines and values in a report that may be its script's output.

The runs decide which of them the reporter got: see `judging.roles`. The words around a quote give
it a role here, for the cases that the runs leave open: see `cues`.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from paddle_matrix.inputs.bugs.reading.cues import (
    EXPECTS,
    LEADS_TO_VALUE,
    NAMES_A_RESULT,
    as_given,
    as_labelled,
    last_clause,
    leads_to,
    role_by_words,
    role_in,
    role_of,
    role_of_label,
    words_about,
)
from paddle_matrix.inputs.bugs.reading.passages import Passage
from paddle_matrix.inputs.bugs.reading.releases import release_in
from paddle_matrix.logs.cleaning import PLAIN_PUNCTUATION
from paddle_matrix.output.lines import without_diagnostics
from paddle_matrix.output.tokens import Token, is_distinctive, is_value, lines_of
from paddle_matrix.results.bug_reports import Quote

_NUMBER = re.compile(r"-?(?:\d[\d.]*|nan|inf)")
_ARGUMENT = re.compile(r"[a-z]=$")  # as in `axis=1`
# The line under the heading of a Markdown table: `|---|---|`.
_TABLE_RULE = re.compile(r"\|?[\s:]*-{2,}[\s:]*\|[-\s:|]*")
_ENDS_CLAUSE = re.compile(r"[ `]*(?:[,;。!?]|$)", re.MULTILINE)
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
                yield as_labelled(shared.revised(text=line, is_line=True), line)
            yield from self._values(text, start, tokens, shared)

    def _is_finding(self, line: str) -> bool:
        """Whether the script prints the line, or the label that starts it, only in a branch."""
        return line in self._findings or f"{line.partition(':')[0]}:" in self._findings

    def _findings_amid(self, text: str, block: int) -> Iterator[Quote]:
        """Yield each text of the script's that a sentence leads to: "it prints FAILED"."""
        for finding in sorted(each for each in self._findings if not each.endswith(":")):
            for match in re.finditer(rf"{re.escape(finding)}(?![A-Za-z])", text):
                clause = last_clause(text[: match.start()])
                role = role_in(clause, self._contrasts_devices) or as_given(clause)
                if role and LEADS_TO_VALUE.search(clause):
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
                yield start, tokens, as_labelled(Quote(text="", role=role, block=block), label)
            elif passage.kind == "prose":
                role = role_of(replace(passage, lead=line), self._contrasts_devices)
                label = line if line.endswith(":") else ""
                block = passage.first + text.count("\n", 0, start)
            elif passage.kind == "comment" or line.endswith(":"):
                role, label = role_of_label(line, self._contrasts_devices) or role, line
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
            written, clause = text[token.start : token.end], last_clause(before)
            if written[0] == "(" and re.search(r"\w$", clause, re.ASCII):
                continue  # the arguments of a call
            is_output = token is tokens[0] and line.script_line is not None
            is_output |= bool(_PADDLES_OUTPUT.match(written))
            is_led_to = is_output or leads_to(before, written)
            role = (
                role_by_words(token, before, text, self._contrasts_devices) if is_led_to else None
            )
            if is_output or role:
                rest = text[token.end : tokens[-1].start]  # as in `# 3.0, expected nan`
                is_got = _PADDLES_OUTPUT.match(written) or EXPECTS.search(rest)
                role = role or line.role or ("got" if is_got else None)
            elif not is_distinctive(token) and _ENDS_CLAUSE.match(text, token.end):
                # Such a number counts only where a release prints it.
                if not NAMES_A_RESULT.search(clause):
                    continue
                role = None if role_in(clause, self._contrasts_devices) == "expected" else "got"
            elif not is_distinctive(token) or _content_of(token) in self._inputs:
                continue
            elif line.role == "expected" and token is tokens[-1]:
                role = line.role
            yield as_labelled(line, words_about(token, text)).revised(
                text=written.removesuffix(".") if len(written) > 2 else written,
                role=role,
                is_shape=bool(_SHAPE.search(clause)),
            )


def _is_bare(tokens: Sequence[Token]) -> bool:
    """Whether a line is an array and no more. Paddle's own way to print one names its dtype."""
    value = tokens[0].value
    return len(tokens) == 1 and bool(value and value.shape and not value.dtype)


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


def _table_quotes(lines: Sequence[str], contrasts_devices: bool) -> Iterator[Quote]:
    """Yield the values in a table. The heading of a column or a row may say whose they are."""
    rule = next((n for n, line in enumerate(lines) if _TABLE_RULE.fullmatch(line)), 0)
    table = [line.strip(" |").split("|") for line in lines[max(0, rule - 1) :] if "|" in line]
    for column in zip(*table[2:], strict=False) if len(table) > 3 else ():
        if all(_NUMBER.fullmatch(cell.strip(" `")) for cell in column):  # one array, perhaps
            yield Quote(text=f"[{', '.join(cell.strip(' `') for cell in column)}]")
    for label, *others in table[2:]:
        of_row = role_in(label, contrasts_devices)
        for heading, cell in zip(table[0], [label, *others], strict=False):
            text, of_column = cell.strip(" `"), role_in(heading, contrasts_devices)
            tokens = next(lines_of(text), [])
            if of_column:
                quote = Quote(text=text, role=of_column, is_line=True)
                yield as_labelled(quote, f"{heading} {label}")
            if len(tokens) == 1 and is_value(tokens[0]) and not of_column:
                role = of_row or ("got" if release_in(f"{heading} {label}") else None)
                quote = Quote(text=text, role=role if len(others) == 1 else None)
                yield as_labelled(quote, f"{heading} {label}")


def _may_be_output(passage: Passage, tokens: Sequence[Token], script_line: int | None) -> bool:
    """Whether a line may be as the script printed it. Amid prose, that is a label and values."""
    if passage.kind == "output" or script_line is not None:
        return True
    words = [token for token in tokens if token.word[0].isalpha()]
    return bool(tokens[-1].value) and len(words) <= _MAX_LABEL_WORDS
