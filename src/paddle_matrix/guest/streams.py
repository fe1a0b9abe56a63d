"""Tells apart what a script prints, logs and warns of, and notes which line wrote what.

Two pipes would lose the order between the streams. So all that Python writes is sent down the pipe
of standard error, in labelled pieces. Only native code and other programs write without a label.
"""

import fcntl
import os
import re
import select
import sys
import termios
import time
from contextlib import suppress
from functools import partial, wraps
from typing import Any, Callable, Iterator, Optional, Tuple

from .authors import Authorship, read_stack
from .patching import when_imported

# With its label, a piece stays within PIPE_BUF. It is then written whole, and read whole.
_PIECE_BYTES = 3000
_LABEL = b"\0\x1eout %d %s %s\0"  # the size of the piece, its stream, and the user's lines
_LABEL_PATTERN = re.compile(b"\0\x1eout ([0-9]{1,4}) ([a-z-]{1,20}) ([^\0]{0,1000})\0")
_NO_UNREAD_BYTES = bytes(4)
_PATIENCE_SECONDS = 0.5

UNRECORDED = "unrecorded"  # the stream of what goes only into the log
Label = Tuple[str, str]  # a `Stream` of `results.printouts`, and the user's lines
_LOGGING_METHODS = ("info", "warning", "error", "critical", "log")


class Streams:
    """Labels what this process and its forks write. The user's files are in `folder`."""

    def __init__(self, folder: str, is_compared: bool = True) -> None:
        self.folder, self._is_compared = folder, is_compared
        # Python may have emptied this module and `os` by the time that a destructor prints.
        self._fstat, self._write, self._ioctl = os.fstat, os.write, fcntl.ioctl
        self._pipes = {number: os.fstat(number).st_ino for number in (1, 2)}
        self._label(sys.stdout.buffer, 1)
        self._label(sys.stderr.buffer, 2)

    def send(self, stream: str, places: str, data: bytes) -> None:
        """Write labelled data, unless the script has redirected standard error."""
        if not self._is_ours(2):
            return
        if self._is_ours(1) and self._has_unread_output():
            wait_until_read(1)  # so that what native code has printed stays ahead
        label = (stream.encode(), places.encode("utf-8", "surrogateescape")[:1000])
        for start in range(0, len(data), _PIECE_BYTES):
            piece = data[start : start + _PIECE_BYTES]
            self._write(2, _LABEL % (len(piece), *label) + piece)

    def write(self, number: int, data: bytes, write_plainly: Callable[[bytes], Any]) -> Any:
        """Take what Python writes to the descriptor `number`."""
        if not (self._is_ours(number) and self._is_ours(2)):
            return write_plainly(data)
        data, stack = bytes(memoryview(data)), read_stack(sys._getframe(), self.folder)
        self.send(stream_of(stack, number) if self._is_compared else UNRECORDED, stack.places, data)
        return len(data)

    def _label(self, buffer: Any, number: int) -> None:
        raw = getattr(buffer, "raw", buffer)
        raw.write = partial(self.write, number, write_plainly=raw.write)

    def _is_ours(self, number: int) -> bool:
        try:
            return self._fstat(number).st_ino == self._pipes[number]
        except OSError:
            return False

    def _has_unread_output(self) -> bool:
        return self._ioctl(1, termios.FIONREAD, _NO_UNREAD_BYTES) != _NO_UNREAD_BYTES


def stream_of(stack: Authorship, descriptor: int) -> str:
    written_to = "stdout" if descriptor == 1 else "stderr"
    if stack.is_importing or stack.caller == "about-paddle" or stack.logger == "paddle":
        return UNRECORDED
    if stack.is_failing and written_to == "stderr":
        return UNRECORDED
    if stack.is_warning:
        return "warning"
    if stack.logger is not None:
        return "log-handler"
    # Paddle prints results, such as those of `Model.fit`. On standard error it speaks of itself.
    is_aside = written_to == "stderr" and stack.caller in ("paddle", "")
    return UNRECORDED if is_aside else written_to


def watch_programs(folder: str, on_start: Callable[[], None]) -> None:
    """Call `on_start` when the script starts another program, whose output has no labels."""

    def watch(owner: Any, name: str) -> None:
        real = getattr(owner, name, None)

        def watched(*args: Any, **kwargs: Any) -> Any:
            stack = read_stack(sys._getframe(), folder)
            if stack.caller == "user" and not stack.is_importing:
                on_start()
            return real and real(*args, **kwargs)

        if real:
            setattr(owner, name, wraps(real)(watched))

    # These two prepare the start and do not fail, which keeps this file out of tracebacks.
    when_imported("subprocess", lambda module: watch(vars(module).get("Popen"), "_get_handles"))
    when_imported("multiprocessing.spawn", lambda module: watch(module, "get_command_line"))
    watch(os, "system")


def wait_until_read(descriptor: int) -> None:
    """Wait a moment for the supervisor to take all that has been written to a pipe."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        if fcntl.ioctl(descriptor, termios.FIONREAD, _NO_UNREAD_BYTES) == _NO_UNREAD_BYTES:
            return
        select.select([], [], [], 0.0001)


def split_labelled(data: bytes) -> Iterator[Tuple[Optional[Label], bytes]]:
    """Cut what was read from standard error into pieces, each with its label or else None."""
    position = 0
    while position < len(data):
        label = _LABEL_PATTERN.search(data, position)
        yield None, data[position : label.start() if label else None]
        if not label:
            return
        position = label.end() + int(label[1])
        yield (label[2].decode(), label[3].decode(errors="replace")), data[label.end() : position]


def record_messages(streams: Streams, logging: Any) -> None:
    """Record the messages that a script and its libraries send to `logging`, before any handler.

    Importing Paddle 1.7, or 2.5 and later, configures the root logger, so that a script's own
    `basicConfig` does nothing there. The same message then has another format from one release to
    the next, or is not shown at all.

    This hooks two checks that return before the message is handled, and so are on no one's stack.
    """
    if not hasattr(logging, "Logger"):  # a logging.py of the user's
        return
    real_filter, real_check = logging.Logger.filter, logging.Logger.isEnabledFor
    usual_fields = {*vars(logging.makeLogRecord({})), "message", "asctime"}

    def send(record: Any, *authors: str) -> None:
        stack = read_stack(sys._getframe(), streams.folder)
        if stack.logger in authors and not (stack.is_warning or stack.is_importing):
            extra = [f"{k}={v}" for k, v in vars(record).items() if k not in usual_fields]
            text = " ".join([record.getMessage(), *extra]) + "\n"
            streams.send("log", stack.places, text.encode(errors="backslashreplace"))

    @wraps(real_filter)
    def filter_and_record(logger: Any, record: Any) -> Any:
        is_kept = real_filter(logger, record)
        with suppress(Exception):  # a faulty message is for the handler to report
            if is_kept:
                send(record, "user", "library")
        return is_kept

    @wraps(real_check)
    def check_and_record(logger: Any, level: int) -> Any:
        is_enabled = real_check(logger, level)
        with suppress(Exception):
            call = sys._getframe(1)
            if not is_enabled and level >= logging.INFO and call.f_code.co_name in _LOGGING_METHODS:
                msg, args, options = (call.f_locals[name] for name in ("msg", "args", "kwargs"))
                record = logging.LogRecord(logger.name, level, "", 0, msg, args, None)
                vars(record).update(options.get("extra") or {})
                send(record, "user")
        return is_enabled

    logging.Logger.filter, logging.Logger.isEnabledFor = filter_and_record, check_and_record
