"""A failure, read from a log."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PureWindowsPath

from paddle_matrix.analysis.messages import MAX_MESSAGE, read_message
from paddle_matrix.analysis.tracebacks import LoggedFrame, Traceback, frames_in, tracebacks_in
from paddle_matrix.results.model import Failure
from paddle_matrix.text import one_line

_SIGNALS = {
    "SIGSEGV": "Segmentation fault|段错误|SIGSEGV",
    "SIGILL": "Illegal instruction|非法指令|SIGILL",
    "SIGFPE": "Floating point exception|浮点数例外|Erroneous arithmetic|SIGFPE",
    "SIGBUS": "Bus error|总线错误|SIGBUS",
    "SIGABRT": r"^Aborted|已放弃|Process abort signal|SIGABRT|terminate called",
}
_THROWN = re.compile(
    r"terminate called after throwing an instance of '(?:[\w:]{0,120}::)?(\w{1,80})"
)
_LAST_WORDS = re.compile(r"what\(\):\s*(.+)|(terminate called without.*|Fatal Python error.*)")
_SUMMARY_LABEL = re.compile(r"(\w{1,40}Error):")


def parse_failure(lines: Sequence[str]) -> Failure:
    """The failure that ended a program, from `plain_lines` of its log. Unknown parts stay empty."""
    tracebacks = list(tracebacks_in(lines))
    main = [traceback for traceback in tracebacks if not traceback.in_thread] or tracebacks
    # Of several, the one that Paddle itself raised says more than a launcher's complaint after it.
    failures = [_from_traceback(traceback) for traceback in main[-20:]]
    located = [failure for failure in failures if failure.location]
    if not located:
        bare = _without_traceback(lines)
        if bare.location or not failures or failures[-1].exception == "FatalError":
            return bare
    cause = thread_exception(tracebacks) if main is not tracebacks else None
    return (located or failures)[-1].model_copy(update={"cause": cause})


def thread_exception(tracebacks: Sequence[Traceback]) -> str | None:
    """What a thread raised, such as the one that feeds a reader."""
    for traceback in tracebacks:
        if traceback.in_thread:
            message = read_message(traceback.text).message or traceback.text[0]
            return one_line(f"{traceback.exception}: {message}")
    return None


def last_words(lines: Sequence[str]) -> str:
    """What the C++ runtime or the interpreter said as the process died."""
    said = (match[1] or match[2] for line in lines if (match := _LAST_WORDS.match(line)))
    return one_line(next(said, ""), MAX_MESSAGE)


def describe(exception: str | None, text: Sequence[str], calling_code: str = "") -> Failure:
    """The parts of a failure that its exception's text holds."""
    found = read_message(text, calling_code)
    return Failure(
        exception=exception,
        operator=found.operator,
        location=found.location,
        message=found.message if found.location else one_line(" ".join(text), MAX_MESSAGE),
    )


def _from_traceback(traceback: Traceback) -> Failure:
    frames, text = traceback.frames, traceback.text
    failure = describe(traceback.exception, text, frames[-1].code if frames else "")
    update: dict[str, object] = {}
    if not failure.location:  # the message of a pasted exception ends where the paragraph does
        paragraph = takewhile(lambda line: line and not line.startswith(("```", "~~~")), text[1:12])
        wrapped = traceback.exception == "AssertionError" or not text[0]
        update["message"] = one_line(
            " ".join([text[0], *(paragraph if wrapped else ())]), MAX_MESSAGE
        )
    # Where only a static graph's error was pasted, the frames that made the operator stand in.
    own = [frame for frame in frames if frame.is_own] or _recorded_frames(text)
    if own:
        update |= {
            "script_file": PureWindowsPath(own[-1].file).name,
            "script_line": own[-1].line,
            "script_code": one_line(own[-1].code) or None,
        }
    return failure.model_copy(update=update)


def _recorded_frames(text: Sequence[str]) -> list[LoggedFrame]:
    """The user's frames in an operator's own record, which 1.x lists innermost first."""
    own = [frame for frame in frames_in(text) if frame.is_own]
    return own if text[0].startswith("In user code") else own[::-1]


def _without_traceback(lines: Sequence[str]) -> Failure:
    found = read_message(lines)
    thrown = next((match[1] for line in lines if (match := _THROWN.search(line))), None)
    text = "\n".join(lines)
    signal = next(
        (s for s, signs in _SIGNALS.items() if re.search(signs, text, re.MULTILINE)), None
    )
    summary = text.partition("Error Message Summary")[2][:2000]
    label = _SUMMARY_LABEL.search(summary) if found.location else None
    return Failure(
        exception=thrown or (label[1] if label and label[1] != "FatalError" else signal),
        operator=found.operator,
        location=found.location,
        message=found.message or last_words(lines),
    )
