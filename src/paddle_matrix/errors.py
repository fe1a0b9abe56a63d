"""Every way in which a command ends, and the exit status that goes with it."""

from enum import IntEnum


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


class Interrupted(Exception):
    """Unwinds work in progress once the run has been told to stop."""
