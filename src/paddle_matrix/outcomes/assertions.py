"""Tells the script's own failed assertion, which is a wrong result, from one inside Paddle."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from paddle_matrix.logs.cleaning import plain_lines
from paddle_matrix.logs.messages import MAX_MESSAGE
from paddle_matrix.logs.tracebacks import LoggedFrame, frames_in, tracebacks_in
from paddle_matrix.results.evidence import Failure, Raised
from paddle_matrix.text import one_line

# The files whose functions check something on the script's behalf. `to_static` turns an `assert`
# into a call of the last.
_CHECKER = re.compile(r"/(?:numpy|unittest)/|/contextlib\.py$|/convert_operators\.py$")
# What the main thread is told when a data reader or a child process has failed.
_SECOND_HAND = re.compile(r"Blocking queue is killed|reader raises|returned non-zero exit status")
# How Paddle's C++ reports what a hook or a PyLayer raised, with the innermost frame first.
_FROM_CALLBACK = re.compile(r"AssertionError:?(?P<message>.{0,5000}?)\n *\n *At:\n", re.DOTALL)
_CALLBACK_FRAME = re.compile(r"^ +(.+)\((\d+)\): ", re.MULTILINE)
_CHILD_FAILED = re.compile(r"Process \S+:")  # as multiprocessing heads the traceback
_LONGEST_TRACEBACK = 500  # lines
_ASSERTION = "AssertionError"


def relayed_assertion(raised: Raised, log: Sequence[str]) -> Failure | None:
    """The script's own assertion, if an exception only reports it from a worker or a callback."""
    if callback := _FROM_CALLBACK.search(raised.message):
        found = _CALLBACK_FRAME.findall(raised.message, callback.end())
        frames = [LoggedFrame(file, int(line), "") for file, line in reversed(found)]
        return _own_assertion(frames, callback["message"])
    quoted = plain_lines(raised.message)
    if frames_in(quoted):
        return printed_assertion(quoted)
    if _SECOND_HAND.search(raised.message):
        return printed_assertion(log, skip=1)  # the exception itself was printed last
    return None


def printed_assertion(log: Sequence[str], skip: int = 0) -> Failure | None:
    """The script's own assertion, if the last traceback in a log but `skip` is of one."""
    printed = list(tracebacks_in(log))
    earlier = printed[: len(printed) - skip]
    ends = [number for number, line in enumerate(log) if line.startswith(_ASSERTION)]
    if not (earlier and earlier[-1].exception == _ASSERTION and ends):
        return None
    message = log[ends[-1]].removeprefix(_ASSERTION).lstrip(":")
    return _own_assertion(frames_in(log[: ends[-1]]), message)


def assertion_of_child(log: Sequence[str]) -> Failure | None:
    """The script's own assertion, if one has ended a child process that it made."""
    for number, (line, following) in enumerate(pairwise(log)):
        if _CHILD_FAILED.fullmatch(line) and following.startswith("Traceback"):
            printed = next(tracebacks_in(log[number : number + _LONGEST_TRACEBACK]), None)
            if not printed or printed.exception != _ASSERTION:
                continue
            if own := _own_assertion(printed.frames, printed.text[0]):
                return own
    return None


def _own_assertion(frames: Sequence[LoggedFrame], message: str) -> Failure | None:
    """The failure, if only checking functions lie beneath the script's innermost frame."""
    past = list(takewhile(lambda frame: not frame.is_own, reversed(frames)))
    if len(past) == len(frames) or not all(_CHECKER.search(frame.file) for frame in past):
        return None
    own = frames[-len(past) - 1]
    return Failure(
        exception=_ASSERTION,
        message=one_line(message, MAX_MESSAGE),
        script_file=one_line(own.file),
        script_line=own.line,
        script_code=one_line(own.code) or None,
    )
