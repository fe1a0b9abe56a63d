"""Records the messages that a script and its libraries send to `logging`.

They are taken before any handler has them. Importing Paddle 1.7, or 2.5 and later, configures the
root logger, so that a script's own `basicConfig` does nothing there. The same message then has
another format from one release to the next, or is not shown at all.
"""

import sys
from contextlib import suppress
from functools import wraps
from typing import Any

from .authors import read_stack
from .streams import Streams

_LOGGING_METHODS = ("info", "warning", "error", "critical", "log")


def record_messages(streams: Streams, logging: Any) -> None:
    """Hook two checks that return before the message is handled, and so are on no one's stack."""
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
