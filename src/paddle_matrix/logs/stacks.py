"""Reads where a process stood when it crashed or hung, in Python and in native code."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

# All that Paddle 2 and later say of such a function. It is stored as a name, so keep its spelling.
OUTSIDE_PADDLE = "code outside Paddle"

# In a dump by Python's faulthandler: `Current thread 0x00007f41 (most recent call first):`.
_THREAD = re.compile(r"(Current thread|Thread) 0x[0-9a-f]+ .*\(most recent call first\):")
# A frame of that dump: `File "a.py", line 7 in feed`.
_DUMPED_FRAME = re.compile(r'File "(.{1,500})", line ([0-9]{1,9}) in (.{1,500})')
# How the dump writes a character that is not ASCII: `\u4e2d`.
_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5})")
# Paddle 1.x lists the innermost frame first: `… init.cc:217]   @  0x7f41d795368e ns::Gather<>()`.
_GLOG_FRAME = re.compile(r"(?<!PC: )@ +0x[0-9a-f]+ (.+)")
# Later releases list it last, and only if it is exported: `1   void phi::Kernel<float>(…)`.
_NUMBERED_FRAME = re.compile(r"[0-9]{1,3} +(.+)")
_TEMPLATE_ARGUMENTS = re.compile(r"<[^<>]*>")  # with none inside them
_PADDLE_NAMESPACES = ("paddle::", "phi::", "egr::", "pir::", "cinn::")
# Frames that deliver a signal, throw, copy memory or interpret Python: every crash has some. Of an
# OpenMP worker, which may be the first thread to crash, there is nothing but the runtime's frame.
_PLUMBING = re.compile(
    r"_|std::|Py|faulthandler|GOMP_|(gsignal|raise|abort|kill|pthread_kill)$"
    r"|paddle::(framework::SignalHandle|platform::(GetCurrentTraceBack|GetTraceBack))"
)


@dataclass(frozen=True)
class DumpedFrame:
    file: str
    line: int
    function: str


def dumped_threads(lines: Iterable[str], crashed: bool) -> list[list[DumpedFrame]]:
    """Give the stack of each thread in the last dump, with its outermost frame first.

    The first is the thread that `crashed`, or else the main thread.
    """
    threads: list[list[DumpedFrame]] = []
    current = None
    for line in map(str.strip, lines):
        if line.startswith("Fatal Python error"):
            threads, current = [], None
        elif heading := _THREAD.match(line):
            threads.insert(0, [])  # Python lists the main thread last
            current = threads[0] if heading[1] == "Current thread" else current
        elif threads and (frame := _DUMPED_FRAME.fullmatch(line)):
            file, function = _unescaped(frame[1]), _unescaped(frame[3])
            threads[0].insert(0, DumpedFrame(file, int(frame[2]), function))
    if crashed and threads:  # which may be a thread that Python did not start, with no stack
        return [current or [], *(thread for thread in threads if thread is not current)]
    return threads


def _unescaped(name: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[0][2:], 16)), name)


def crashed_function(lines: Sequence[str]) -> str | None:
    """Name the innermost native function in the stack that Paddle prints for a fatal signal.

    One of Paddle's own is preferred, since the `memcpy` beneath it tells no crash from another.
    """
    names = [name for name in _native_stack(lines) if name and not _PLUMBING.match(name)]
    return next(filter(is_of_paddle, names), None) or next(iter(names), None)


def is_of_paddle(function: str) -> bool:
    return function.startswith(_PADDLE_NAMESPACES)


def _native_stack(lines: Sequence[str]) -> list[str]:
    """The functions of the last crash in a log, innermost first."""
    signals = [number for number, line in enumerate(lines) if "received by PID" in line]
    if not signals:
        return []
    before, after = lines[: signals[-1]], lines[signals[-1] + 1 :]
    if frames := [match[1] for line in after if (match := _GLOG_FRAME.search(line))]:
        return list(map(_bare_name, frames))
    summary = list(takewhile(lambda line: "C++ Traceback" not in line, reversed(before)))
    if len(summary) == len(before):
        return []
    if any(line.startswith("No stack trace in paddle") for line in summary):
        return [OUTSIDE_PADDLE]
    return [_bare_name(match[1]) for match in map(_NUMBERED_FRAME.fullmatch, summary) if match]


def _bare_name(symbol: str) -> str:
    """`phi::Kernel` for `void phi::Kernel<float, Context<int>>(Tensor const&)`."""
    name, replaced = symbol[:2000].replace("(anonymous namespace)::", ""), 1
    while replaced:
        name, replaced = _TEMPLATE_ARGUMENTS.subn("", name)
    return name.partition("(")[0].strip().rpartition(" ")[2][:200]
