"""The exceptions that end a command, and the exit statuses."""

import logging
import os
import traceback
from enum import IntEnum
from typing import Literal

# The reasons for not running that `--tolerate` can excuse: a vendor's download host did not deliver
# a file, the build cannot run on this machine's GPU, or only a GPU could check a bug.
Obstacle = Literal["unreachable", "unfit-card", "needs-gpu"]


class ExitStatus(IntEnum):
    """The exit statuses. An interrupted command exits with 128 plus the signal's number."""

    OK = 0
    UNEXPECTED = 1
    BAD_INPUT = 2
    NOT_RUN = 3


class PaddleMatrixError(Exception):
    """A problem that the user can act on. Its text names the cause and the remedy."""

    status = ExitStatus.BAD_INPUT


class InputError(PaddleMatrixError):
    """An option or a file is wrong."""


class Unavailable(PaddleMatrixError):
    """The machine, the engine or a download failed. It says nothing about Paddle."""

    status = ExitStatus.NOT_RUN
    obstacle: Obstacle | None = None  # set where `--tolerate` can excuse it


class UnfitCard(Unavailable):
    """The build cannot run on any card of this machine."""

    obstacle = "unfit-card"


class BrokenWheel(Unavailable):
    """Paddle does not work in a nightly or a user's wheel. `fault` is the error."""

    def __init__(self, message: str, fault: str) -> None:
        super().__init__(message)
        self.fault = fault


class Interrupted(Exception):
    """Unwinds work in progress once the run has been told to stop."""


def describe_fault(error: Exception) -> str:
    """Word a bug in this tool as a sentence, and log its traceback for `--verbose`."""
    if isinstance(error, Interrupted):  # a signal raises it anywhere, and it is no fault
        raise error
    logging.getLogger(__name__).debug("A fault was contained", exc_info=error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{type(error).__name__} at {os.path.basename(frame.filename)}:{frame.lineno}"
    return f"This is a bug in paddle-matrix ({where}); please report it, with the output of `-v`."
