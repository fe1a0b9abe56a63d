"""Strips interpreter prompts, stray markup and introductory words from lines of code."""

import re
from collections.abc import Iterator, Sequence

from paddle_matrix.inputs.bugs.reading.extraction.regions import NumberedLine, indentation

# An interpreter's prompt: `>>> ` or `In [3]: `.
_PROMPT = re.compile(r"\s{0,8}(?:>>> ?|In ?\[[\d ]{0,5}\]: ?)")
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
