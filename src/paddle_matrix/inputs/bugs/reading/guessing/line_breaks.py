"""Parts the statements of a line whose line breaks were lost."""

import re
from collections.abc import Iterator
from functools import lru_cache

from paddle_matrix.inputs.bugs.reading.extraction import prose
from paddle_matrix.inputs.bugs.reading.extraction.logical_lines import (
    comment_in,
    has_prompt,
    mask_strings,
    opens_suite,
    read_statement,
    starts_statement,
    strip_markup,
)
from paddle_matrix.inputs.bugs.reading.extraction.regions import indentation

# A statement that needs a body.
_COMPOUND = re.compile(r"(?:class|def|for|while|with|if|elif|else|try|except|finally)\b")
# Where code starts again inside a comment: `print(`, `x = f(` or `import a`.
_CODE_IN_COMMENT = re.compile(r"(?<=\S) +(?=print\(|[\w.]+ = [\w.]+\(|import \w|[\w.]+\.\w+\()")
# A special name whose underscores Markdown has swallowed: `def init(` or `if name == 'main'`.
_BARE_DUNDER = re.compile(
    r"""
    (?:(?<=\bdef[ ])|(?<=\)\.)) (?:init|call|len|getitem|iter) (?=\()
    | (?<=\bif[ ])name(?=[ ]?==) | (?<===[ ]["'])main(?=["']:)
    """,
    re.VERBOSE,
)
_MAX_LENGTH = 5000
_MAX_TRIES = 8  # places at which one statement may end


def statements_of(line: str) -> list[str]:
    """The line as one line for each of its statements, or alone if it has no more than one."""
    if len(line) > _MAX_LENGTH or has_prompt(line):
        return [line]
    ((_, bare),) = strip_markup([(0, line)])
    code = _BARE_DUNDER.sub(r"__\g<0>__", bare.strip())
    if not starts_statement(code):
        return [line]
    code, note = prose.split_note(code)
    pieces = _split(code.strip()) or (code,)
    if len(pieces) == 1 and not _BARE_DUNDER.search(bare):
        return [line]
    return [indentation(bare) + piece for piece in pieces] + ([note] if note else [])


@lru_cache(maxsize=4096)
def _split(text: str) -> tuple[str, ...] | None:
    """The statements of a text, each as long as it can be. None if it is not made of any."""
    for end in reversed(list(_possible_ends(text))[:_MAX_TRIES]):
        first, rest = text[:end].strip(), text[end:].strip()
        if _is_one_statement(first) and (others := _split(rest) if rest else ()) is not None:
            return first, *others
    return None


def _possible_ends(text: str) -> Iterator[int]:
    """Yield each position outside brackets and strings at which another statement may start."""
    code, depth = mask_strings(text)[0], 0
    for position, character in enumerate(code):
        depth += (character in "([{") - (character in ")]}")
        if depth == 0 and character in " )" and starts_statement(text[position + 1 :]):
            yield position + 1
    swallowed = _CODE_IN_COMMENT.search(text, min(len(text), len(code) + 3))
    yield swallowed.start() if swallowed and comment_in(text) else len(text)


def _is_one_statement(text: str) -> bool:
    has_its_body = _COMPOUND.match(text) and not opens_suite(text)
    return not has_its_body and read_statement(text) is not None
