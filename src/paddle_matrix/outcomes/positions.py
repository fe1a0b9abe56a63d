"""Where in the user's code a failure happened, from the stacks of its threads."""

from collections.abc import Iterator, Sequence

from paddle_matrix.results.evidence import Frame
from paddle_matrix.text import one_line


def script_position(*stacks: Sequence[Frame]) -> dict[str, object]:
    """The fields of a failure for the user's innermost line, in the first stack that has one."""
    own = next(filter(None, map(_innermost_own, stacks)), None)
    if own is None:
        return {}
    return {
        "script_file": one_line(own.file),
        "script_line": own.line,
        "script_code": one_line(own.code),
    }


def describe_threads(stacks: Sequence[Sequence[Frame]]) -> Iterator[str]:
    """Say where each thread stood: `thread 2: a.py:7 in feed, inside wait (threading.py:296)`."""
    for number, stack in enumerate(stacks, 1):
        own, places = _innermost_own(stack), []
        if own:
            places.append(f"{own.file}:{own.line} in {own.function}")
        if stack and stack[-1] is not own:
            places.append(f"inside {stack[-1].function} ({stack[-1].file}:{stack[-1].line})")
        name = "main thread" if number == 1 else f"thread {number}"
        yield one_line(f"{name}: {', '.join(places) or 'outside Python code'}")


def _innermost_own(stack: Sequence[Frame]) -> Frame | None:
    return next((frame for frame in reversed(stack) if frame.is_own), None)
