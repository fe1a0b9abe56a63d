"""Finds the Python tracebacks in a log, however they were printed and copied."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

# What Python says of a failed import: `No module named 'paddle.static'`.
_NO_MODULE = "No module named '"
MISSING_MODULE = re.compile(rf"{_NO_MODULE}([\w.]+)'")
MISSING_PACKAGE = re.compile(rf"{_NO_MODULE}(\w+)")  # the first part, even of a name that is cut
MISSING_IMPORT = re.compile(r"cannot import name '(\w+)' from '([\w.]+)'")  # a name, and its module

# The first line of a Python traceback, but not of Paddle's `C++ Traceback (most…`.
_HEADER = re.compile(r"(?<!C\+\+ )(?<!Compile )Traceback \(most recent call last\)")
# A frame: `File "train.py", line 12`.
_FRAME = re.compile(r'File "([^"]{1,500})", line ([0-9]{1,9})')
# The line that names a frame's file in a notebook's traceback.
_NOTEBOOK_FRAME = re.compile(
    r"""
    Cell[ ]In[ ]?\[ | Input[ ]In[ ]?\[ | <ipython-input     # Cell In[3], line 2
    # A browser takes `<ipython-input-…>` for a tag, and leaves only the `in f(x)` after it.
    | in[ ](?:<module>|\w{1,80}\()
    | File[ ](?P<new>.{1,500}?):[0-9]{1,9}(?:,[ ]in|$)      # File ~/a.py:12, in f(x)
    | (?P<old>\D.{0,500}?\.py[cx]?|<.{1,500}?>)[ ]in[ ][\w<]  # ~/a.py in f(x)
    """,
    re.VERBOSE,
)
# The temporary file of a notebook's cell: `/tmp/ipykernel_98/1234.py`.
_CELL_FILE = re.compile(r"ipykernel_[0-9]{1,9}[/\\][0-9]{1,12}\.py$")
# The mark that `to_static` puts under the failing line: `~~~~ <--- HERE`.
_HERE = re.compile(r"~{1,500} <--- HERE")
_LINES_TO_HERE = 6
CHAINED = ("During handling of the above", "The above exception was the direct cause")
# The failing line in a notebook's frame: `----> 4 f(x)`.
_ARROW = re.compile(r"-{1,6}> {0,6}([0-9]{1,9}) ?(.*)")
# A class that its name shows to be an exception: `KeyError` or `core.EnforceNotMet`.
_CLASS = (
    r"(?:[a-z_][\w.]{0,120}\.)?((?:[A-Z]\w{0,60})(?:Error|Exception)|Exception"
    r"|EnforceNotMet|KeyboardInterrupt|StopIteration|BadAlloc)"
)
# The line that ends a traceback: `KeyError: 1` or `KeyboardInterrupt`.
_EXCEPTION = re.compile(rf"{_CLASS}(?::(.*)|$)", re.ASCII)
# An exception within a sentence: `it fails with KeyError: 1`.
_IN_A_SENTENCE = re.compile(rf"(?<![\w.])(?<!::){_CLASS}: ?([^\s\":].*)", re.ASCII)
# Code before an exception's name, as in `except KeyError: pass` or `print("`.
_HANDLES_OR_RAISES = re.compile(r"\b(?:except|raise|class)\b|\w\(\"|= ?[\"']")
# An exception of any name. It is trusted only directly after a frame.
_ANY_EXCEPTION = re.compile(
    r"""
    (?: [a-z_][\w.]{0,120}\.(?=[A-Z]|\w{1,80}:)   # queue.Empty, or socket.timeout: …
      | (?=[A-Z][a-z]{1,40}[A-Z])                 # BadZipFile
    )
    (\w{1,80}) (?::(.*)|$)
    """,
    re.ASCII | re.VERBOSE,
)
# The path of a file that is not the user's.
_LIBRARY = re.compile(
    r"""
    (site|dist)-packages | /\.guest\.zip/                  # the latter runs the script
    | [/\\]lib(64)?[/\\]python | \\[Ll]ib\\ | /Lib/       # the standard library
    | ^<(?!stdin|ipython|cell)                            # <frozen importlib._bootstrap>
    | [/\\]paddle[/\\](fluid|base|nn|tensor)[/\\]         # Paddle, wherever it is installed
    | [/\\]build\w{0,40}[/\\]python[/\\]paddle[/\\]       # Paddle in its build folder
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class LoggedFrame:
    """A frame of a printed traceback. `code` is "" if the log does not quote it."""

    file: str
    line: int
    code: str

    @property
    def is_own(self) -> bool:
        """Whether the frame is in the user's code, and not in a library."""
        return not _LIBRARY.search(self.file)


@dataclass(frozen=True)
class Traceback:
    """A printed exception, with its frames from the outermost to the innermost."""

    frames: list[LoggedFrame]
    exception: str
    text: list[str]  # the exception's message, and all that follows up to the next traceback
    in_thread: bool


def frames_in(lines: Sequence[str]) -> list[LoggedFrame]:
    """Return the frames in the lines, whether Python or a notebook printed them."""
    frames = []
    notebook_file = "<cell>"
    for number, line in enumerate(lines):
        if match := _FRAME.match(line):
            code = _quoted_code(lines[number + 1 : number + 1 + _LINES_TO_HERE])
            in_dump = line.startswith(" in ", match.end())  # a crash dump quotes no code
            if in_dump or _EXCEPTION.match(code):
                code = ""
            frames.append(LoggedFrame(_display_name(match[1]), int(match[2]), code))
        elif match := _NOTEBOOK_FRAME.match(line):
            notebook_file = _display_name(match["new"] or match["old"] or "<cell>")
        elif match := _ARROW.match(line):
            frames.append(LoggedFrame(notebook_file, int(match[1]), match[2].strip(" `")))
    return frames


def _display_name(file: str) -> str:
    """Return the file's name, or `<cell>` for the temporary file of a notebook's cell."""
    return "<cell>" if _CELL_FILE.search(file) else file


def _quoted_code(following: Sequence[str]) -> str:
    """Return a frame's line of code, from the lines that follow the frame.

    `to_static` quotes the neighbouring lines too, and marks the one that failed.
    """
    quoted = list(takewhile(lambda line: not _FRAME.match(line), following))
    marked = (above for above, line in pairwise(quoted) if _HERE.match(line))
    return next(marked, "".join(quoted[:1])).partition('  File "')[0]


def tracebacks_in(lines: Sequence[str]) -> Iterator[Traceback]:
    """Yield each traceback in turn. One whose heading was not copied counts too."""
    starts = [number for number, line in enumerate(lines) if _HEADER.search(line)]
    in_thread = False
    for start, end in zip([0, *starts], [*starts, len(lines)], strict=True):
        part, before = lines[start:end], lines[start - 1] if start else ""
        in_thread = before.startswith("Exception in thread") or (
            in_thread and _is_chained(lines, start)
        )
        if in_thread and end < len(lines) and _is_chained(lines, end):
            continue  # the thread handled this one, and died of the next
        # What a destructor raises is printed, but ends nothing.
        if not before.startswith("Exception ignored") and (found := _exception_in(part)):
            number, match = found
            text = [_message_in(match), *part[number + 1 :]]
            yield Traceback(frames_in(part[:number]), match[1], text, in_thread)


def _is_chained(lines: Sequence[str], header: int) -> bool:
    """Return whether the traceback at line `header` is chained to the one before it."""
    return any(line.startswith(CHAINED) for line in lines[max(0, header - 2) : header])


def _exception_in(lines: Sequence[str]) -> tuple[int, re.Match[str]] | None:
    """Find the line that names a traceback's exception, and return its index and match."""
    # From the summary on, `SomeError:` is a label of Paddle's, not a Python class.
    lines = list(takewhile(lambda line: not line.startswith("Error Message Summary"), lines))
    found = [(n, match) for n in range(len(lines)) if (match := _exception_at(lines, n))]
    if not found:
        return next(_exceptions_in_prose(lines), None)
    # A report's title often quotes the exception; the one that follows frames is the real one.
    first_frame = next((n for n, line in enumerate(lines) if _is_frame(line)), len(lines))
    again = (pair for pair in found if pair[0] > first_frame and pair[1][1] == found[0][1][1])
    return next(again, found[0])


def _is_frame(line: str) -> bool:
    return bool(_FRAME.match(line) or _ARROW.match(line))


def _exception_at(lines: Sequence[str], number: int) -> re.Match[str] | None:
    """Match the line at this index as the one that ends a traceback, or return None."""
    if match := _EXCEPTION.match(lines[number]):
        return match
    # Straight after the last frame, its code and the marks under that, a class has any name.
    above = [line for line in lines[max(0, number - 3) : number] if line.strip("^~")]
    follows_frame = len(above) >= 2 and _FRAME.match(above[-2]) and not _FRAME.match(above[-1])
    return _ANY_EXCEPTION.match(lines[number]) if follows_frame else None


def _exceptions_in_prose(lines: Sequence[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield the index and match of each exception that a sentence quotes."""
    for number, line in enumerate(lines):
        match = _IN_A_SENTENCE.search(line[:2000]) if ":" in line else None
        if match and not _HANDLES_OR_RAISES.search(line, 0, match.start()):
            yield number, match


def _message_in(match: re.Match[str]) -> str:
    """Return a matched exception's message. In a quotation, it ends at the closing quote."""
    message, opening = (match[2] or "").strip(), match.string[: match.start()][-1:]
    quoted = message.rpartition(opening)[0] if opening in ("`", '"') else ""
    return quoted or message
