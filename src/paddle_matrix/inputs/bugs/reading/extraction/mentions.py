"""Drops the blocks of code that a report only mentions, and that are not part of its script."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from paddle_matrix.inputs.bugs.reading.extraction.blocks import CodeBlock
from paddle_matrix.inputs.bugs.reading.extraction.logical_lines import mask_strings
from paddle_matrix.inputs.bugs.reading.extraction.missing_imports import is_predefined

# Words that ask for a repeat: "again", "then", "再" (again), "第二次" (a second time).
_ONCE_MORE = re.compile(r"再|又|第二次|然后|接着|\b(?:again|second|twice|then)\b", re.IGNORECASE)
# Code that uses these without importing them is quoted from Paddle's own source.
_PADDLE_INTERNALS = {
    "LayerHelper",
    "_C_ops",
    "_legacy_C_ops",
    "check_variable_and_dtype",
    "check_type",
}
# A function's name with its opening bracket: `paddle.tanh(`.
_CALL = re.compile(r"(?<![\w.])[\w.]++\(")
# A statement that means nothing outside its function or loop, such as `return x`.
_JUMP = re.compile(r"(?:return|yield|break|continue|pass)\b")


def without_mentions(blocks: Sequence[CodeBlock], report: Sequence[str]) -> Iterator[CodeBlock]:
    """Yield the blocks, except quotations of the script or of Paddle, and unrelated lines."""
    longest: Counter[str] = Counter()  # for each line and call, the longest block that has it
    readers: Counter[str] = Counter()
    declared: set[str] = set()
    for block in blocks:
        lines = _lines(block)
        for text in (*lines, *_CALL.findall("\n".join(lines))):
            longest[text] = max(longest[text], len(lines))
        readers.update(block.usage.reads)
        declared |= block.usage.imports | block.usage.definitions
    variables: set[str] = set()
    for block in blocks:
        usage = block.usage
        outside = {
            n for n in usage.reads - usage.binds if not is_predefined(n) and n not in declared
        }
        feeds = any(readers[name] > (name in usage.reads) for name in usage.binds)
        related = feeds or usage.imports or usage.reads & variables
        quoted = _is_quoted(block, outside, longest) and not _is_repeated_step(block, report)
        if (
            quoted
            or outside & _PADDLE_INTERNALS
            or (not related and _is_stray(block, outside, longest))
        ):
            continue
        variables |= usage.binds - usage.imports
        yield block


def _is_quoted(block: CodeBlock, outside: set[str], longest: Counter[str]) -> bool:
    """Return whether the block only repeats lines of a longer one.

    A shorter copy that stands on its own is a variant, not a quotation. `outside` holds the names
    that the block needs from elsewhere.
    """
    lines = _lines(block)
    return all(longest[line] > len(lines) for line in lines) and bool(outside or len(lines) == 1)


def _lines(block: CodeBlock) -> list[str]:
    """Return the block's lines of code, without indentation or comments."""
    return [line[: len(mask_strings(line)[0])].strip() for _, line in block.code]


def _is_repeated_step(block: CodeBlock, report: Sequence[str]) -> bool:
    """Return whether the words before a repeated line ask for it to be run once more."""
    start = block.lines[0][0] - 1
    before = [line for line in report[max(0, start - 4) : start] if line.strip(" `~")]
    sentences = [line for line in before if not line.lstrip().startswith("```")]
    return any(_ONCE_MORE.search(line) for line in sentences[-1:])


def _is_stray(block: CodeBlock, undefined: set[str], longest: Counter[str]) -> bool:
    """Return whether a block that shares no variable with the others is only an illustration.

    Examples are a lone constant, a lone `return`, and a function named as `f()`.
    """
    lines = _lines(block)
    calls = _CALL.findall("\n".join(lines))
    in_suite = block.code[0][1][0].isspace() or lines[0].endswith(":")
    if len(lines) > 1:  # such as a list of settings that a program printed
        return bool(undefined) and not calls
    if undefined or "(...)" in lines[0]:
        return True
    is_constant = bool(block.usage.binds) and not block.usage.reads
    names_a_function = lines[0].endswith("()") and any(longest[call] > 1 for call in calls)
    return not in_suite and (is_constant or names_a_function or bool(_JUMP.match(lines[0])))
