"""Distinguishes code from the sentences, logs, printed values and shell commands around it."""

import ast
import keyword
import re
from enum import Enum, auto

from paddle_matrix.inputs.bugs.reading.extraction.logical_lines import (
    LogicalLine,
    bracket_balance,
    comment_in,
    mask_strings,
    starts_statement,
)
from paddle_matrix.inputs.bugs.reading.extraction.names import usage_in

# A sign of a sentence, in a line whose strings and comment are masked.
_SENTENCE = re.compile(
    r"""
    [^\x00-\x7f]                            # any character that is not ASCII
    | (?<![\w.])
      (?:I|[Tt]he|[Tt]his|that|but|when|then|which|was|are|does|doesn|don|isn|can|will|should
        |works|fails|failed|raises|returns|gives|throws|crashes|causes|instead|here|it|error
        |to|of|my|you|we)
      (?![\w.]*+[ ]?[(\[=,)] | \.\w | \w)   # unless it is used as a name: `it = 1`, `to(x)`
    """,
    re.ASCII | re.VERBOSE,
)
# Each pair of adjacent words, such as `loss becomes`. In code, one of them is a keyword.
_TWO_WORDS = re.compile(r"(?<![\w.])(?=([A-Za-z]++) ([A-Za-z\d]++)(?![\w(\[]| ?=))")
# What a line of code has only once: `import a`, `x = y`, `def f` or `class A`.
_STATEMENT_SIGN = re.compile(r"import \w|(?<![\w.])[\w.]++ ?= ?(?=\w)|\b(?:def|class) \w")
# Two calls with no operator between them: `f(x) g(y)`.
_CALL_AFTER_CALL = re.compile(r"\) ?[\w.]++\(")
# What suggests that a line which does not parse was meant as code.
_CODE_SIGN = re.compile(
    r"""
    \w\(                                    # a call
    | =[ ]?[A-Za-z_]                        # an assignment
    | [-+*/,=]$                             # a line cut after an operator
    | ^(?:def|class|from|except|print)[ ]
    | ^(?:with|import)[ ][a-z]\w*+\.        # with paddle.no_gr
    """,
    re.ASCII | re.VERBOSE,
)
# The start of a line that no sentence has.
_CERTAINLY_CODE = re.compile(
    r"""
    from[ ]\S+[ ]import[ ] | def[ ] | class[ ]\w+\(
    | with[ ]\w+\.                    # with paddle.
    | \w+[ ]?=[ ]?\w+\.[\w.]+\(       # x = paddle.ones(
    """,
    re.VERBOSE,
)
# The start of a printed value that looks like a call: `array(` or `KeyError(`.
_PRINTED_CALL = r"(?:array|[Tt]ensor|dtype|Variable|Parameter|Namespace|\w{0,20}Error)\("
# A line of output, or of another language.
_NOT_PYTHON = re.compile(
    rf"""
    {_PRINTED_CALL}
    | [A-Z]\w*+\(\w*+\)$                      # Ubuntu(x86_64)
    | [A-Za-z_]\w*+=[^\s(]*+[ ][^(]*+$        # GLOG_v=3 python train.py
    | [A-Z_]{{4}}\w*+=[^(]*+$                 # LD_LIBRARY_PATH=/usr/lib
    | .*(?:;|\)[ ]?\{{)$                      # a line of C++
    """,
    re.VERBOSE,
)
# An environment variable or a version: `FLAGS_check_nan_inf=1` or `paddle==2.1`.
_SETTING = re.compile(r"CUDA_|FLAGS_|GLOG_|(?i:paddle\w*|cuda|cudnn|python) ?==? ?\d")
# The start of a note that follows code without a comment sign.
_NOTE = re.compile(
    r"""
    (?<=[\w)\]}":]) [ ]*+
    (?: <- | <==                          # f(x) <-- fails here
      | //[ ]?[^\x00-\x7f]                # f(x) // 出错
      | (?<=[)\]}": ]) \(?[^\x00-\x7f]    # f(x) 这里报错
    )
    """,
    re.VERBOSE,
)
# A statement that may as well be English: `import error` or `return value is wrong`.
_PLAIN_WORDS = re.compile(r"import [a-z]+|(?:return|assert|raise|del)(?: [a-z]{2,20}){1,9}")
_MAX_NOTE = 20
# A printed value, or a label in capitals: `Tensor(` or `GPU(`.
_OUTPUT_CALL = re.compile(rf"{_PRINTED_CALL}|[A-Z]{{3,}}\(")
# A capitalized word before a bracket: `Win10(`.
_CAPITALIZED_CALL = re.compile(r"[A-Z]\w*\(")
# The bracket of a call, as in `f(`.
_CALL = re.compile(r"\w\(")
# Code within a comment: `import a` or `x = paddle.ones(`.
_IMPORT_OR_ASSIGNED_CALL = re.compile(r"import \w|\w = [\w.]++\(")
# Punctuation that a sentence has and a short note does not, such as a comma.
_SENTENCE_PUNCTUATION = re.compile("[，。？：；,?:]")


class Nearness(Enum):
    """Where a line stands. The closer to code, the likelier it is code itself."""

    APART = auto()
    AFTER_CODE = auto()
    IN_SUITE = auto()


def is_output(node: ast.stmt, known: set[str]) -> bool:
    """Return whether a statement is output or prose that parses by chance.

    Examples are `array([1.])`, `dtype: float32` and `谢谢`. `known` holds the names bound so far.
    """
    if isinstance(node, ast.AnnAssign):
        return node.value is None
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Name):
        return node.value.id not in known
    usage = usage_in(node)
    if any(not name.isascii() and name not in known for name in usage.free):
        return True
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        if getattr(node.value.func, "attr", "") == "Size":  # a shape, as PyTorch prints it
            return True
        name = getattr(node.value.func, "id", "")
        return name not in known and bool(_OUTPUT_CALL.match(f"{name}("))
    return False


def is_prose(statement: LogicalLine, known: set[str], nearness: Nearness) -> bool:
    """Return whether a line that parses is prose all the same, judging by its names and place.

    `known` holds the names bound so far.
    """
    node, text = statement.tree.body[0], statement.text.strip()
    usage = usage_in(statement.tree)
    unknown = usage.undefined - known
    fits = bool(usage.reads) and not unknown
    if not all(name.isascii() for name in usage.reads | usage.binds):
        return not fits or isinstance(node, ast.AnnAssign)
    if nearness is Nearness.IN_SUITE or text.startswith("yield"):
        return bool(unknown) and text.isidentifier()
    if is_output(node, known) or (nearness is Nearness.APART and _SETTING.match(text)):
        return True
    if isinstance(node, ast.Expr) and not isinstance(node.value, ast.Call):
        return not (_is_string(node, text) or (fits and usage.reads & known))
    if fits or statement.text[0].isspace():
        return False
    if _PLAIN_WORDS.fullmatch(text):  # such as `import error` or `return value is wrong`
        return bool(_SENTENCE.search(text) if usage.imports else unknown == usage.reads)
    return nearness is Nearness.APART and bool(_CAPITALIZED_CALL.match(text))


def _is_string(node: ast.Expr, text: str) -> bool:
    return text.endswith(("'", '"')) and isinstance(node.value, ast.Constant)


def is_run_together(line: str) -> bool:
    """Return whether the line has several statements whose line breaks were lost."""
    code = mask_strings(line.strip())[0]
    sentence = _SENTENCE.search(code)
    head = _outside_brackets(code[: sentence.start() if sentence else None])
    if not starts_statement(line) or _NOT_PYTHON.match(code):
        return False
    head = head.replace(").", ".")  # a chain of calls is one statement
    has_several = len(_STATEMENT_SIGN.findall(head)) > 1
    if head.startswith(("import ", "from ")):
        return has_several or bool(_CALL.search(head))
    return "(" in head and (has_several or bool(_CALL_AFTER_CALL.search(head)))


def hides_code_in_comment(line: str) -> bool:
    """Return whether the line's comment holds several statements.

    Where line breaks are lost, the first comment swallows all the code after it.
    """
    return len(_IMPORT_OR_ASSIGNED_CALL.findall(comment_in(line))) >= 3


def _outside_brackets(code: str) -> str:
    """Return the code with its brackets emptied: `f(x, y)` gives `f()`."""
    kept, depth = [], 0
    for character in code:
        depth = max(0, depth - (character in ")]}"))
        kept.append("" if depth else character)
        depth += character in "([{"
    return "".join(kept)


def looks_like_code(line: str, in_suite: bool = False) -> bool:
    """Return whether a line that does not parse has signs of code, and none of prose."""
    code = mask_strings(line.strip())[0].rstrip()
    if _SENTENCE.search(code) or _NOT_PYTHON.match(code):
        return False
    if not (in_suite or bracket_balance(code) > 0 or _CODE_SIGN.search(code)):
        return False
    pairs = _TWO_WORDS.findall(_outside_brackets(code))
    return all(any(map(keyword.iskeyword, pair)) or pair[0] == "print" for pair in pairs)


def is_certainly_code(line: str) -> bool:
    """Return whether the line starts in a way that no sentence does."""
    return bool(_CERTAINLY_CODE.match(line.strip()))


def split_note(line: str) -> tuple[str, str]:
    """Split a line into its code and the words typed after it with no comment sign, if any."""
    match = _NOTE.search(mask_strings(line)[0][:1000])
    return (line[: match.start()], line[match.start() :].strip()) if match else (line, "")


def is_brief(note: str) -> bool:
    """Return whether the words are a short note on the code, and not the rest of a sentence."""
    return note[0] in "</" or (len(note) <= _MAX_NOTE and not _SENTENCE_PUNCTUATION.search(note))
