"""Reads one logical line of Python: strips what stands around it, and repairs what pasting did."""

import ast
import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paddle_matrix.inputs.bugs.reading.extraction.regions import NumberedLine, indentation
from paddle_matrix.logs.cleaning import HTML_ENTITY, PLAIN_PUNCTUATION
from paddle_matrix.scripts.source import parse

# A string or a comment. A string that is never closed runs to the end of the line, so that no quote
# is scanned twice.
_STRING_OR_COMMENT = re.compile(
    r"""
    \"\"\" | \'\'\'                       # only the opening of a triple-quoted string
    | "(?:[^"\\]|\\.)*+"?                 # "text"
    | '(?:[^'\\]|\\.)*+'?                 # 'text'
    | “[^“”]*+[“”]? | ‘[^‘’]*+[‘’]?       # the same in typographic quotes
    | [#＃].*                             # a comment
    """,
    re.VERBOSE,
)
# A name, which may be dotted: `paddle.nn.Linear`.
_NAME = r"[A-Za-z_][\w.]{0,200}+"
# The start of a Python statement.
_STATEMENT = re.compile(
    rf"""
    import[ ]{_NAME} | from[ ]{_NAME}[ ]import[ ]
    | (?:async[ ])?def[ ][\w*\\]+[ ]?\(           # also `def **init**(`, as Markdown leaves it
    | class[ ]\w+[ ]?[(:]
    | for[ ][\w, ()]{{1,100}}[ ]in\b
    | (?:with|if|elif|while)[ (]
    | (?:else|try|finally)[ ]?:
    | (?:except|return|assert|raise|del|yield|global|print)\b
    | (?:pass|break|continue)$
    | @{_NAME}(?:\(|$)                            # @decorator
    | {_NAME}[(\[]                                # f(x) or x[0]
    | [(\[]? {_NAME} (?:[ ]?,[ ]?{_NAME}){{0,20}} ,? [)\]]? [ ]*+
      (?:[-+*/%@|&] | // | \*\* | :[ ]?{_NAME}[ ])? =(?!=)  # `a, b =`, `a +=` or `a: int =`
    """,
    re.ASCII | re.VERBOSE,
)
# A special name that Markdown took for bold text: `**init**` for `__init__`.
_BOLD_DUNDER = re.compile(r"\*\*(init|name|main|call|len|getitem|future|version)\*\*")
# Python 2's `print "x:", x`. The groups are the indentation and the arguments.
_PYTHON2_PRINT = re.compile(r"(\s*+)print(?: ++|(?=[\"']))([^\s(=].*)", re.DOTALL)
# What a clause needs before it to parse alone.
_CLAUSE_PREFIXES = {"elif": "if 1: pass\n", "else": "if 1: pass\n"}
_CLAUSE_PREFIXES |= {"except": "try: pass\n", "finally": "try: pass\n"}
# An interpreter's prompt: `>>> ` or `In [3]: `.
PROMPT = r"(?:>>>|In ?\[[\d ]{0,5}\]:)"
_PROMPT = re.compile(rf"\s{{0,8}}{PROMPT} ?")
# The prompt of a statement's later lines: `... ` or `...: `.
_CONTINUATION = re.compile(r"\s{0,8}\.\.\.:?(?: |$)")
# HTML tags at either end of a line: `<pre><code>` or `<br/>`.
_TAGS = re.compile(r"^(?:<(?:pre|code|p)>){1,3}|(?:</(?:pre|code|p)>|<br ?/?>){1,3}$")
# What stands before the code on its line.
_LEAD_IN = re.compile(
    r"""
    ^(?: [^#"'=(]{1,200}? (?<!try)(?<!else)(?<!Error) [:：] [ ]? `{0,3}  # "My code: import os"
       | `{3}python3?[ ]                                               # "```python import os"
    ) (?=import[ ]\w | from[ ][\w.]{1,80}[ ]import[ ])
    | ^%time(?:it)?[ ]                                                 # "%timeit f(x)"
    # A step, if nothing but code follows: "然后运行 x = f(y)" (then run x = f(y)).
    | ^(?:首?先|再|然后|接着|最后) 再? (?:执行|运行|调用)? [:：]? [ ]?
      (?=(?:import[ ] | [\w.]{1,80}[ ]?[=(]) [ -~]++$) (?=[A-Za-z_])
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class LogicalLine:
    """A logical line that parses: its text after any repair, and its syntax tree."""

    text: str
    tree: ast.Module


def starts_statement(line: str) -> bool:
    """Return whether the line starts as a Python statement does. The rest may be anything."""
    return bool(_STATEMENT.match(line.strip()[:500].translate(PLAIN_PUNCTUATION)))


def has_prompt(line: str) -> bool:
    """Return whether the line was typed at an interpreter's prompt."""
    return bool(_PROMPT.match(line))


def mask_strings(line: str, open_quote: str = "") -> tuple[str, str]:
    """Overwrite the line's strings with `"` and cut off its comment, keeping every column.

    Patterns can then search the code alone. Return that text and the quote that the line
    leaves open, which is the next line's `open_quote`.
    """
    kept, position = list[str](), 0
    while True:
        if open_quote:
            end = line.find(open_quote, position)
            if end < 0:
                return "".join(kept) + '"' * (len(line) - position), open_quote
            kept.append('"' * (end + len(open_quote) - position))
            position = end + len(open_quote)
        match = _STRING_OR_COMMENT.search(line, position)
        kept.append(line[position : match.start() if match else None].translate(PLAIN_PUNCTUATION))
        if not match or match[0][0] in "#＃":
            return "".join(kept), ""
        kept.append('"' * len(match[0]))
        position, open_quote = match.end(), match[0] if match[0] in ('"""', "'''") else ""
        is_closed = len(match[0]) > 1 and match[0][-1] == match[0][0]
        if line[position:] == "\\" and match[0][0] in "\"'" and not is_closed:
            return "".join(kept) + '"', match[0][0]  # a backslash continues the string


def comment_in(line: str) -> str:
    """Return the comment that ends the line, with its sign, or ""."""
    return line[len(mask_strings(line)[0]) :]


def opens_suite(line: str) -> bool:
    """Return whether the line's code ends in a colon, so that an indented body follows."""
    return mask_strings(line)[0].rstrip().endswith(":")


def bracket_balance(code: str) -> int:
    """Return how many more brackets the code opens than it closes. Mask its strings first."""
    return sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))


def read_statement(text: str) -> LogicalLine | None:
    """Parse the line as it stands, or else after the first repair that works. None if none does."""
    for candidate in dict.fromkeys(_repairs(text)):
        if tree := _parse_alone(candidate.strip()):
            return LogicalLine(candidate, tree)
    return None


def _repairs(text: str) -> Iterator[str]:
    """Yield the text, then without markup and full-width punctuation, then with `print()`."""
    yield text
    text = HTML_ENTITY.sub(lambda match: html.unescape(match[0]).replace("\xa0", " "), text)
    text = _BOLD_DUNDER.sub(r"__\1__", text).replace("\\_", "_")
    text = "\n".join(map(_plain_outside_strings, text.split("\n")))
    yield text
    if printing := _PYTHON2_PRINT.fullmatch(text):
        *earlier, last = printing[2].split("\n")
        end = len(mask_strings(last)[0].rstrip())
        yield f"{printing[1]}print(" + "\n".join([*earlier, f"{last[:end]}){last[end:]}"])


def _plain_outside_strings(line: str) -> str:
    """Replace full-width punctuation with ASCII, except in strings and comments."""
    code = mask_strings(line)[0]
    kept = (
        typed if plain == '"' and typed not in "“”‘’" else typed.translate(PLAIN_PUNCTUATION)
        for typed, plain in zip(line, code, strict=False)
    )
    return "".join(kept) + line[len(code) :].replace("＃", "#", 1)


def _parse_alone(statement: str) -> ast.Module | None:
    """Parse one statement, or return None.

    A line such as `else:` or `@decorator` is not valid by itself, so placeholders are put around
    it.
    """
    word = re.split(r"\W", statement, maxsplit=1)[0]
    closing = "\n pass" if opens_suite(statement.rpartition("\n")[2]) else ""
    if word == "try":
        closing += "\nfinally: pass"
    elif statement.startswith("@"):
        closing += "\ndef _(): pass"
    try:
        tree = parse(_CLAUSE_PREFIXES.get(word, "") + statement + closing)
    except SyntaxError:
        return None
    return tree if tree.body else None


def strip_markup(lines: Sequence[NumberedLine]) -> Iterator[NumberedLine]:
    """Yield the lines without prompts, HTML tags, backticks and introductory words.

    In a `>>>` session, lines without a prompt are the interpreter's output and are dropped.
    """
    prompt = ""
    for number, line in lines:
        if match := _PROMPT.match(line):
            prompt = match[0]
            yield number, line[match.end() :]
        elif prompt and (match := _CONTINUATION.match(line)):
            yield number, line[match.end() :]
        elif not (">>>" in prompt and line.strip()):
            prompt = ""
            yield number, _without_backticks(_LEAD_IN.sub("", _TAGS.sub("", line)))


def _without_backticks(line: str) -> str:
    """Remove the backticks that people put before a script's first line and after its last."""
    inner = line.strip().strip("`")
    if "`" in inner or inner == line.strip():
        return line
    return indentation(line) + inner
