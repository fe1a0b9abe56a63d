"""What a bug report says, and the answer to it."""

from pydantic import Field

from paddle_matrix.results.failure import Failure, Hint
from paddle_matrix.results.record import Record


class Versions(Record):
    """The environment that a log or a bug report names. What is unknown is null."""

    paddle: str | None = None
    cuda: str | None = None
    cudnn: str | None = None
    python: str | None = None


class Explanation(Record):
    """What can be read from a log or a bug report without running anything."""

    failure: Failure = Field(default_factory=Failure)
    environment: Versions = Field(default_factory=Versions)
    hints: tuple[Hint, ...] = ()


class PastedReport(Record):
    """The bug report from which a script was taken."""

    said: Explanation
    added: tuple[str, ...] = Field(
        default=(), description="Lines put in front of the reporter's code"
    )
    repaired: tuple[int, ...] = Field(
        default=(), description="Lines of the report that had to be retyped"
    )
