"""Reads from a log the failure that ended the program."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import PureWindowsPath

from paddle_matrix.logs.messages import MAX_MESSAGE, read_message
from paddle_matrix.logs.stacks import crashed_function
from paddle_matrix.logs.tracebacks import LoggedFrame, Traceback, frames_in, tracebacks_in
from paddle_matrix.results.evidence import Failure
from paddle_matrix.text import one_line

# As shells say it in English and Chinese, as Paddle does, and as Windows gives it in a status.
_SIGNALS = {
    "SIGSEGV": r"Segmentation [Ff]ault|段错误|0x[Cc]0000005\b",
    "SIGILL": r"Illegal instruction|非法指令|0x[Cc]000001[Dd]\b",
    "SIGFPE": "Floating point exception|浮点数例外|Erroneous arithmetic",
    "SIGBUS": "Bus error|总线错误|undefined portion of a memory object",
    "SIGABRT": r"^Aborted\b(?! at)|^已放弃|error: Aborted|Process abort signal|terminate called",
    "SIGTERM": "`Termination signal`",
    "SIGKILL": "^(?:Killed|已杀死)(?:: 9)?$",
}
# Text that names a crash without reporting one.
_NO_CRASH = re.compile(
    r"""
    # A line of a script that looks for a crash: `if "SIGSEGV" in output:`.
    ^(?:(?:el)?if[ ]["'].{0,200}:$ | print\([^#\n]{0,200} | assert[ ]["'].{0,200})
    # A sentence that denies one: "not a segmentation fault", "没有段错误".
    | (?:\b(?:[Nn]ot?(?:[ ]an?)?|without) | 没有(?:出现)? | 不是)
      [ ]?(?:[Ss]egmentation|段错误|SIG|Illegal)
    """,
    re.MULTILINE | re.VERBOSE,
)
# An uncaught C++ exception: `terminate called after throwing an instance of 'a::B'`.
_THROWN = re.compile(
    r"terminate called after throwing an instance of '(?:[\w:]{0,120}::)?(\w{1,80})"
)
# What a process prints as it aborts: `what(): bad_alloc` or `Fatal Python error: …`.
_ABORT_MESSAGE = re.compile(r"what\(\):\s*(.+)|(terminate called without.*|Fatal Python error.*)")
# The class that Paddle's summary names: `Error Message Summary: --- NotFoundError:`.
_SUMMARY_LABEL = re.compile(r"Error Message Summary:?[\s-]{0,200}(?!FatalError)(\w{1,40}Error):")
# How the text of an exception from Paddle's C++ starts: empty, or `(InvalidArgument)`.
_FROM_PADDLE = re.compile(r"$|\([A-Z]\w{2,24}\)|In (?:user|transformed) code|Invoke operator|-{5}")
# The heading of a stack that lists its outermost frame first: `In user code:`.
_OUTERMOST_FIRST = re.compile(r"In (?:user|transformed) code|Compile Traceback")
# The heading of a stack that lists its innermost frame first: `Python Callstacks:`.
_INNERMOST_FIRST = re.compile(r"Python Call ?[Ss]tacks|\(most recent call first\)")
_PADDLE_EXCEPTIONS = {"EnforceNotMet", "EOFException"}


def parse_failure(lines: Sequence[str]) -> Failure:
    """Return the failure that ended a program, given the `plain_lines` of its log.

    What the log does not say is left empty.
    """
    tracebacks = list(tracebacks_in(lines))
    main = [traceback for traceback in tracebacks if not traceback.in_thread] or tracebacks
    # Of several, the one that Paddle itself raised says more than a launcher's complaint after it.
    failures = [_from_traceback(traceback) for traceback in main[-20:]]
    located = [failure for failure in failures if failure.location]
    if not located:
        bare = _without_traceback(lines)
        if not failures or failures[-1].exception == "FatalError":
            return bare
        if bare.location and not main[-1].frames:
            return bare
    cause = thread_exception(tracebacks) if main is not tracebacks else None
    return (located or failures)[-1].revised(cause=cause)


def thread_exception(tracebacks: Iterable[Traceback]) -> str | None:
    """Return the first exception of a background thread, such as a data reader's, as one line."""
    for traceback in tracebacks:
        if traceback.in_thread:
            message = read_message(traceback.text).message or traceback.text[0]
            return one_line(f"{traceback.exception}: {message}")
    return None


def last_words(lines: Sequence[str]) -> str:
    """Return what the C++ runtime or the interpreter printed as the process aborted, or ""."""
    said = (match[1] or match[2] for line in lines if (match := _ABORT_MESSAGE.match(line)))
    return one_line(next(said, ""), MAX_MESSAGE)


def describe(exception: str | None, text: Sequence[str], calling_code: str = "") -> Failure:
    """Build a failure from an exception's name and text, and the line of Python that raised it."""
    found = read_message(text, calling_code)
    message = found.message if found.location else one_line(" ".join(text), MAX_MESSAGE)
    return found.revised(exception=exception, message=message)


def _from_traceback(traceback: Traceback) -> Failure:
    """Build a failure from a traceback, with the user's own line where it can be found."""
    frames, text = traceback.frames, _exception_text(traceback)
    failure = describe(traceback.exception, text, frames[-1].code if frames else "")
    if not failure.location:  # the lines after a copied message may be anything
        rest = _paragraph(text[1:12]) if traceback.exception == "AssertionError" else []
        first = [text[0], *rest] if text[0] else _paragraph(text[1:12])
        failure = failure.revised(message=one_line(" ".join(first), MAX_MESSAGE))
    # Where only a static graph's error was copied, the frames that made the operator stand in.
    own = [frame for frame in frames if frame.is_own] or _recorded_frames(text)
    return _with_line(failure, own)


def _exception_text(traceback: Traceback) -> list[str]:
    """Return the lines that belong to the exception's message.

    Paddle's errors run on for pages. Any other ends with its paragraph, so that it does not take in
    an error that is quoted after it.
    """
    text, name = traceback.text, traceback.exception
    if name in _PADDLE_EXCEPTIONS or _FROM_PADDLE.match(text[0]):
        return text
    return [text[0], *_paragraph(text[1:])]


def _paragraph(lines: Sequence[str]) -> list[str]:
    """Return the lines up to the first blank line or fence."""
    return list(takewhile(lambda line: line and not line.startswith(("```", "~~~")), lines))


def _recorded_frames(lines: Sequence[str]) -> list[LoggedFrame]:
    """Return the user's frames in an operator's saved stack or a crash dump, outermost first."""
    for number, line in enumerate(lines):
        if (outermost := _OUTERMOST_FIRST.search(line)) or _INNERMOST_FIRST.search(line):
            own = [frame for frame in frames_in(lines[number:]) if frame.is_own]
            return own if outermost else own[::-1]
    return []


def _with_line(failure: Failure, own: Sequence[LoggedFrame]) -> Failure:
    """Add to the failure the file, line and code of the innermost of the user's frames."""
    if not own:
        return failure
    return failure.revised(
        script_file=PureWindowsPath(own[-1].file).name,
        script_line=own[-1].line,
        script_code=one_line(own[-1].code) or None,
    )


def _without_traceback(lines: Sequence[str]) -> Failure:
    """Build a failure from a log with no usable traceback: a C++ error, or a signal."""
    found, text = read_message(lines, amid_prose=True), "\n".join(lines)
    named = _THROWN.search(text) or _SUMMARY_LABEL.search(text)
    failure = found.revised(
        exception=named[1] if named else _signal_in(text),
        message=found.message or last_words(lines),
        function=crashed_function(lines),
    )
    return _with_line(failure, _recorded_frames(lines))


def _signal_in(text: str) -> str | None:
    """Return the name of the signal that the text reports, such as `SIGSEGV`, or None."""
    text = _NO_CRASH.sub("_", text)
    for name, signs in _SIGNALS.items():
        # `signal.SIGSEGV` in a script is no crash.
        if re.search(rf"{signs}|(?<![\w.]){name}\b", text, re.MULTILINE | re.ASCII):
            return name
    return None
