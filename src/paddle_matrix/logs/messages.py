"""Reads the operator, the C++ location and the message from one of Paddle's errors.

The format depends on the release:

up to 1.5   Invoke operator X error. … C++ Callstacks: MESSAGE at [FILE:LINE]
1.6         Error Message Summary: … PaddleCheckError: MESSAGE at [FILE:LINE]
1.7, 1.8    Error Message Summary: … SomeError: MESSAGE at (FILE:LINE)
2 and 3     (Category) MESSAGE (at FILE:LINE)
"""

import re
from collections.abc import Sequence

from paddle_matrix.results.evidence import Failure
from paddle_matrix.text import one_line

# A C++ file and a line, as two groups: `conv_op.cc:72`.
_SOURCE_FILE = r"([\w.-]{1,120}\.(?:cc|cu|h|cpp|hpp|cuh|kps)):([0-9]{1,7})"
# Where Paddle raised an error: `at [/a/conv_op.cc:72]` or `(at /a/conv_op.cc:72)`.
_LOCATION = re.compile(
    rf"""
    (?: \bat[ ]?[\[(] | \(at[ ]
      | ^[\[(](?=/|[A-Z]:\\|\.\.[/\\])      # a terminal wrapped the line after `at`
    )
    (?:[^()\[\]]{{0,400}}[/\\])?          # the folders
    {_SOURCE_FILE} [\])]
    """,
    re.VERBOSE,
)
# The start of a glog line that reports no error: `W0501 12:00:00.123456 `.
_WARNING = re.compile(r"[IW][0-9]{4} [0-9:.]{8,16} ")
# A failed check in a GPU kernel: `/a/lookup_table_op.cu:43 Assertion … failed`.
_KERNEL_ASSERTION = re.compile(rf"[/\\]{_SOURCE_FILE}\.? (Assertion .*)")
# A fatal glog line: `F0501 12:00:00.123456  42 init.cc:10] message`.
_FATAL_LOG = re.compile(rf"F[0-9]{{4}} [0-9:.]{{8,16}} +[0-9]{{1,8}} {_SOURCE_FILE}\] (.*)")
# The name of the operator that failed.
_OPERATOR = re.compile(
    r"""
    \[operator[ ]?<[ ]?(?:pd_op\.)?(\w{1,80})[ ]?>[ ]?error\]     # [operator < mul > error]
    | Invoke[ ]operator[ ](\w{1,80})[ ]error                      # Invoke operator mul error
    | operator\.cc:[0-9]{1,5}\][ ](\w{1,80})[ ]raises[ ]an[ ]exception
    """,
    re.VERBOSE,
)
# A direct call of an operator in dygraph mode: `_C_ops.matmul(`.
_FAST_PATH_CALL = re.compile(r"\b(?:core\.ops|_C_ops|_legacy_C_ops)\.(?:final_state_)?(\w{1,80})\(")
# An operator's class on the C++ stack: `paddle::operators::BatchNormGradOp`.
_OPERATOR_CLASS = re.compile(
    r"paddle::operators::([A-Z][A-Za-z0-9]{1,60}?)(?:Op|Kernel|OpKernel)\b"
)
# One class serves several operators, so its name does not say which.
_SHARED_CLASSES = re.compile(
    r"(conv|pool|reduce|elementwise|activation|reshape|transpose|(un)?squeeze|flatten|compare"
    r"|cross_entropy|interpolate|logical|conv_transpose)(_grad)?"
)
# The last line before a message: `Error Message Summary:`, a rule, a frame or a fence.
_MESSAGE_STARTS_AFTER = re.compile(r"Error Message Summary|C\+\+ Callstacks|-{5,}$|File \"|```")
# The labels before a message, any of which may be missing.
_LABEL = re.compile(
    r"""
    (?:what\(\):[ ]*)?
    (?:(?:[\w.]{1,80}\.)?(?:\w{0,40}Error|EnforceNotMet|EOFException):\s*)*   # ValueError:
    (?:\([A-Z][A-Za-z]{2,24}\)\s*)?                                           # (InvalidArgument)
    """,
    re.VERBOSE,
)
# One label that starts a message: `ValueError:`, `what():` or `(InvalidArgument)`.
_STARTS_WITH_LABEL = re.compile(
    r"(?:[\w.]{1,80}\.)?(?:\w{0,40}Error|EnforceNotMet):|what\(\):|\([A-Z][A-Za-z]{2,24}\)(?: |$)"
)
# What 1.7 prints where a check has no message of its own.
_BOILERPLATE = re.compile(
    r"An error occurred here\. There is no accurate error hint.{0,600}?"
    r"(?:all error stack information|(?=\[Hint))"
)
# Chinese words before an error, which is in English.
_LEAD_IN = re.compile(
    r"""
    ^.*[\u4e00-\u9fff]                          # up to the last Chinese character, as in "报错: "
    (?![\w.-]{0,80}[/\\] | \w{0,80}\.\w)        # that is not in a path or a file's name
    [:,。 ]{0,4}
    """,
    re.VERBOSE,
)
_MAX_MESSAGE_LINES = 40
_LINES_TO_OPERATOR = 4
MAX_MESSAGE = 600
# The place between two words in camel case, as in `Batch|Norm`.
_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


def read_message(
    lines: Sequence[str], calling_code: str = "", *, amid_prose: bool = False
) -> Failure:
    """Find the operator, the C++ location and the message in an error's text.

    `lines` start with the exception's text, or with `amid_prose` are a whole report. `calling_code`
    is the line of Python that raised, which may name the operator.
    """
    end, location, message = _located_message(lines, amid_prose)
    named = (_OPERATOR.search(line) for line in lines[: end + _LINES_TO_OPERATOR])
    operator = next((match[1] or match[2] or match[3] for match in named if match), None)
    if location and not operator:
        call = _FAST_PATH_CALL.search(calling_code)
        operator = call[1] if call else _operator_on_stack(lines, location)
    return Failure(operator=operator, location=location, message=message)


def _located_message(lines: Sequence[str], amid_prose: bool) -> tuple[int, str | None, str]:
    """Return the line index, location and text of the first message with a C++ location.

    The first is the cause, and later ones are its consequences. If there is none, the index is the
    number of lines.
    """
    for number, line in enumerate(lines):
        if match := _KERNEL_ASSERTION.search(line):
            return number, f"{match[1]}:{match[2]}", _tidy([match[3]])
        if not _WARNING.match(line) and (match := _LOCATION.search(line)):
            text = [*lines[max(0, number - _MAX_MESSAGE_LINES) : number], line[: match.start()]]
            return number, f"{match[1]}:{match[2]}", _tidy(_message_lines(text, amid_prose))
    # A fatal log line comes second: it may only be the handler that prints the real error.
    for number, line in enumerate(lines):
        if match := _FATAL_LOG.match(line):
            return number, f"{match[1]}:{match[2]}", _tidy([match[3]])
    return len(lines), None, ""


def _message_lines(lines: list[str], amid_prose: bool) -> list[str]:
    """Return the message that ends the lines, without the stacks that come before it."""
    start = None
    for number in reversed(range(len(lines))):
        is_above = _MESSAGE_STARTS_AFTER.match(lines[number]) and number < len(lines) - 1
        if _STARTS_WITH_LABEL.match(lines[number]):
            start = number  # Paddle 1.6 has a second label within one message
        elif start is not None and (is_above or not lines[number]):
            return lines[start:]
        elif is_above:
            return lines[number + 1 :]
    if not amid_prose:
        return lines
    return [_LEAD_IN.sub("", lines[-1])] if start is None else lines[start:]


def _tidy(lines: Sequence[str]) -> str:
    """Join a message into one line of limited length, without labels or boilerplate."""
    _, summary, text = " ".join(lines).rpartition("Error Message Summary:")
    text = one_line(text.lstrip("- ") if summary else text, 10 * MAX_MESSAGE).removesuffix(" at")
    label = _LABEL.match(text)
    return one_line(_BOILERPLATE.sub("", text[label.end() if label else 0 :]), MAX_MESSAGE)


def _operator_on_stack(lines: Sequence[str], location: str) -> str | None:
    """Infer the operator from the C++ stack: `BatchNormGradOp` gives `batch_norm_grad`.

    Return None unless the failing file is that operator's own.
    """
    for line in lines:
        if match := _OPERATOR_CLASS.search(line):
            name = _WORD_BOUNDARY.sub("_", match[1]).lower()
            own_file = location.startswith(f"{name.removesuffix('_grad')}_op.")
            return name if own_file and not _SHARED_CLASSES.fullmatch(name) else None
    return None
