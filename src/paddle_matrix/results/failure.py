"""How a run failed, or what a log says of a failure."""

from pydantic import Field

from paddle_matrix.results.record import Record


class Failure(Record):
    """A failure cut down to what identifies it."""

    exception: str | None = Field(default=None, description="The class, or the signal of a crash")
    operator: str | None = None
    location: str | None = Field(default=None, description="C++ file and line")
    message: str = ""
    script_line: int | None = None
    script_file: str | None = None
    script_code: str | None = None
    function: str | None = Field(
        default=None, description="The innermost native function of a crash"
    )
    threads: tuple[str, ...] = Field(default=(), description="Where each thread stood at a timeout")
    cause: str | None = Field(
        default=None, description="An exception in another thread that came first"
    )
    foreign: str | None = Field(
        default=None, description="Why Paddle is not the cause, if it is not"
    )
    at_exit: bool = Field(default=False, description="It is a crash after the script had ended")


class Hint(Record):
    """A rule whose evidence is in the log. It is a likely cause, not a measurement."""

    id: str
    title: str
    evidence: str
    remedy: str
    source: str
    scenario: str | None = None
    fixed_in: str | None = None
