"""Drops the blocks of code that are not part of a report's script.

Some are only mentioned. Others are offered as a change to the script, or as a workaround, and
appending one of those would make a script that nobody ran.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from paddle_matrix.inputs.bugs.reading.extraction.logical_lines import has_prompt, mask_strings
from paddle_matrix.inputs.bugs.reading.extraction.regions import dedented
from paddle_matrix.inputs.bugs.reading.extraction.scanner import CodeBlock, Unrecoverable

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
_FLAGS = re.IGNORECASE | re.ASCII
# Words that replace code: "instead", "改成" (change to), but not "转换成" (convert to).
_REPLACES = re.compile(
    r"(?<![转变])[改换][成为用作]|改一下|替换|\b(?:instead|(?:chang|replac)(?:e|ed|ing))\b", _FLAGS
)
# "Instead" of a result, and not of code: "I got an error instead", "Instead, it raises".
_OTHER_RESULT = re.compile(
    r"\b(?:g[eo]ts?|gives|raises|returns|throws)\b[^,.]{0,60}\binstead\b"
    r"|\binstead,? (?:I|it|paddle) (?:g[eo]t|gives|raises|returns|throws)",
    _FLAGS,
)
# Words that suppose or add something: "if I", "adding", "如果" (if), "加上" (add).
_SUPPOSES = re.compile(r"如果|加上|加入|添加|\b(?:if (?:I|you|we)|add|adding)\b", _FLAGS)
# Words that offer a remedy: "workaround", "解决办法" (solution), "绕过" (get around).
_REMEDY = re.compile(r"解决[办方][法案]|规避|绕过|\bwork[- ]?around\b|\bthe fix\b", _FLAGS)
# Words that say that the code works.
_WORKS = re.compile(
    r"""
    (?<![不能法])正常 | 没有?问题             # "normal", "no problem"
    | [不没][会再有]?[报出]错                 # "gives no error"
    | 就(?:可以|好|行)(?!复现|重现|看到)      # "then it works", but not "then it reproduces"
    | \b(?:works|worked|fine|passes|no[ ]error|goes[ ]away)\b
    """,
    _FLAGS | re.VERBOSE,
)
# Words that say that the code fails.
_FAILS = re.compile(
    r"""
    [报出]错 | 错误 | 异常 | 崩溃         # "error", "exception", "crash"
    | 重启 | 重新启动 | 不对 | 不正常     # "restarts", "wrong", "abnormal"
    | error\b | EnforceNotMet
    | \b(?:fail|crash|raise|throw|segmentation|segfault|traceback|wrong)
    """,
    _FLAGS | re.VERBOSE,
)
# A line that holds only a fence, such as "```python".
_FENCE = re.compile(r"\s*+(?:```|~~~)[\w ]{0,20}$")
# A line that runs nothing by itself: `import a`, `def f():`, `@g` or an indented one.
_DECLARES = re.compile(r"[\s@)]|(?:import|from|def|class) ")
# A statement that gives a name a new value from its old one: `x = x.cast(`.
_REBINDS = re.compile(r"(\w+) ?=.*(?<![\w.])\1\b(?! ?=)")
_LINES_TO_OUTCOME = 3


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
        outside = usage.undefined - declared
        feeds = any(readers[name] > (name in usage.reads) for name in usage.binds)
        related = feeds or usage.imports or usage.reads & variables
        quoted = _is_quoted(block, outside, longest) and not _is_repeated_step(block, report)
        is_stray = not related and _is_stray(block, outside, longest)
        # What was typed at a prompt has run, however much it looks like a mention.
        was_typed = has_prompt(report[block.code[0][0] - 1]) and not outside - variables
        if not was_typed and (quoted or is_stray or outside & _PADDLE_INTERNALS):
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


def without_changes(blocks: Sequence[CodeBlock], report: Sequence[str]) -> Iterator[CodeBlock]:
    """Yield the blocks, except those that the words around them present as a change.

    A block that later ones depend on is kept. Raise `Unrecoverable` if only the changed script is
    said to fail, because the place of the change cannot be known.
    """
    gaps = _words_around(blocks, report)
    known: set[str] = set()
    has_script = has_failed = False
    for index, block in enumerate(blocks):
        *earlier, lead = gaps[index] or [""]
        lead = _OTHER_RESULT.sub("error", lead)
        # The last words before another block are about that block.
        after = gaps[index + 1] if block is blocks[-1] else gaps[index + 1][:-1]
        change = _REPLACES.search(lead) or _SUPPOSES.search(lead)
        # What is said before a change is mentioned is about the script as it stands.
        cut = change.start() if change else len(lead)
        has_failed |= has_script and any(_outcome([s]) is _FAILS for s in (*earlier, lead[:cut]))
        outcome = _outcome([lead[cut:], *after[:_LINES_TO_OUTCOME]]) if change else None
        is_offered = _REPLACES.search(lead) or _REMEDY.search(lead) or outcome is _WORKS
        new = block.usage.binds - known
        is_needed = any(new & later.usage.free for later in blocks[index + 1 :])
        if not (has_script and is_offered and _is_fragment(block)) or is_needed:
            known |= block.usage.binds
            has_script |= _executes_code(block)
            yield block
        elif outcome is _FAILS and not has_failed:
            raise Unrecoverable(
                block.code[0][0], "it fails only with this change, whose place cannot be known"
            )


def _words_around(blocks: Sequence[CodeBlock], report: Sequence[str]) -> list[list[str]]:
    """Return the prose before each block, and then that after the last."""
    ends = [0, *(block.lines[-1][0] for block in blocks)]
    starts = [*(block.lines[0][0] - 1 for block in blocks), len(report)]
    return [_prose_lines(report[end:start]) for end, start in zip(ends, starts, strict=True)]


def _prose_lines(lines: Sequence[str]) -> list[str]:
    """Return the lines that are neither blank nor fences."""
    return [line for line in lines if line.strip() and not _FENCE.match(line)]


def _outcome(lines: Iterable[str]) -> re.Pattern[str] | None:
    """Return `_WORKS` or `_FAILS`, by the first line that says either, or None."""
    return next(
        (pattern for line in lines for pattern in (_WORKS, _FAILS) if pattern.search(line)), None
    )


def _executes_code(block: CodeBlock) -> bool:
    """Return whether the block does more than import, define and set constants."""
    return bool(block.usage.reads) and not all(
        _DECLARES.match(line) for _, line in dedented(block.code)
    )


def _is_fragment(block: CodeBlock) -> bool:
    """Return whether the block cannot stand on its own.

    One that can is a variant of the script, however it is introduced.
    """
    first = block.code[0][1]
    is_piece = len(block.code) == 1 or first[0].isspace() or _REBINDS.match(first)
    return not block.usage.imports and bool(is_piece or block.usage.undefined)
