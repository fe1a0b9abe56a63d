"""Adds the program's source to the output and stacks that the guest reports by line number."""

import io
import json
import re
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any, get_args

from paddle_matrix.logs.stacks import DumpedFrame, dumped_threads
from paddle_matrix.results.arrays import archived
from paddle_matrix.results.evidence import Frame, ScriptEnd
from paddle_matrix.results.printouts import Origin, Printout, Stream
from paddle_matrix.runtimes.connection import JobResult
from paddle_matrix.scripts.program import Program
from paddle_matrix.scripts.statements import source_file

_MAX_THREADS = 20
_MAX_FRAMES = 60
# One `file:line` in the label of a piece of output, such as `model.py:7|script.py:20`.
_FILE_AND_LINE = re.compile(r"([^|]+):([0-9]{1,9})(?:\||$)")


def printout_in(
    reply: JobResult, program: Program, end: ScriptEnd | None = None
) -> tuple[Printout, bytes | None]:
    """What the script produced, with the statement behind each piece, and its arrays."""
    printed, arrays = json.loads(reply.printed or "{}"), io.BytesIO(reply.arrays)
    printout = Printout(
        origins=tuple(_origin(each, program) for each in printed.get("origins", ())),
        pieces=printed.get("pieces", ()),
        process=printed.get("process", 0),
        seconds=(end and end.seconds) or 0,
        read_clock=printed.get("read_clock", False),
    )
    return printout, archived((name, arrays.read(size)) for name, size in printed.get("arrays", ()))


def _origin(recorded: dict[str, Any], program: Program) -> Origin:
    stream = recorded["stream"] if recorded["stream"] in get_args(Stream) else "stdout"
    fields: dict[str, Any] = recorded | {"stream": stream, "is_cut": bool(recorded["rest"])}
    places = [(file, int(line)) for file, line in _FILE_AND_LINE.findall(recorded["places"])]
    if not places:
        return Origin(**fields)
    statements = [source_file(program, file).statement_at(line) for file, line in places]
    # A comprehension has a frame of its own only up to Python 3.11.
    _, *callers = (line for line, _ in groupby(statement.line for statement in statements))
    return Origin(
        file=places[0][0],
        line=statements[0].line,
        code=statements[0].code,
        callers=tuple(callers),
        **fields,
    )


def threads_in(reply: JobResult, program: Program) -> tuple[tuple[Frame, ...], ...]:
    """Where each thread stood, if the script crashed or ran out of time."""
    crashed = reply.report.get("exit_code", 0) < 0
    if not crashed and reply.report.get("killed") != "timeout":
        return ()
    # A script that turns faulthandler on itself has its dump in the log.
    dump = reply.stack_dumps or reply.log * crashed
    threads = dumped_threads(dump.decode(errors="replace").split("\n"), crashed)[:_MAX_THREADS]
    return tuple(
        tuple(_frame(frame, program) for frame in thread if not _is_runner(frame))[-_MAX_FRAMES:]
        for thread in threads
    )


def _is_runner(frame: DumpedFrame) -> bool:
    return "/.guest.zip/" in frame.file or frame.file == "<string>"


def _frame(frame: DumpedFrame, program: Program) -> Frame:
    is_own = not frame.file.startswith(("/", "<"))
    package = frame.file.partition("site-packages/")[2].partition("/")[0]
    return Frame(
        file=frame.file if is_own else PurePosixPath(frame.file).name,
        line=frame.line,
        function=frame.function,
        module="__main__" if is_own else package,
        code=source_file(program, frame.file).code_at(frame.line) if is_own else "",
    )
