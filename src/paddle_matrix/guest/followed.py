"""Runs one of a command's Python programs as a script is run, and reports to `command`.

A *worker* is a process that Paddle's launcher has started. It has a rank.
"""

import hashlib
import itertools
import json
import os
import socket
import sys
from contextlib import suppress
from functools import partial, wraps
from types import ModuleType
from typing import Any, Callable, Dict, List, Optional, Set, Union

from . import gaps
from .absences import watch_looks
from .authors import read_stack
from .caught import watch_caught_errors
from .command import JOB
from .followers import SOCKET, STACKS
from .installation import base_folder
from .launch_on_cpu import prepare_launcher, prepare_worker
from .launcher import forget_launch_code, forget_shadowed
from .os_text import from_os
from .patching import when_imported
from .runner import Events, prepare_main_module, run_recorded, status_of
from .stack_dumps import dump_stacks_to
from .streams import UNRECORDED, Streams, stream_of

_PARENT = "PADDLE_MATRIX_PARENT"  # the id of the nearest followed process above this one
_LAUNCHERS = ("paddle.distributed.launch", "paddle.distributed.fleet.launch", "fleetrun")
_SEED_STEP = 7919  # so that the seeds of two processes do not meet in the repeats of a run
_RANKS = 64


class _Program:
    """What Python was asked to run: a file, a module, or code that has no file."""

    def __init__(self, words: List[str]) -> None:
        self.kind = words[0] if words[0] in ("-c", "-m", "-") else "file"
        has_value = self.kind in ("-c", "-m")
        self.text = words[1] if has_value else words[0]
        self.argv = [words[0], *words[2:]] if has_value else words
        self.is_inline = self.kind in ("-c", "-")
        self.name = f"python {self.kind}" if self.is_inline else self.text
        self.is_launcher = os.path.basename(self.name) in _LAUNCHERS
        self.path = {"-c": "<string>", "-": "<stdin>"}.get(self.kind) or os.path.abspath(
            self.text.replace(".", "/") + ".py" if self.kind == "-m" else self.text
        )

    @property
    def first_folder(self) -> str:
        """What Python puts first on `sys.path`."""
        if self.kind == "file":
            return os.path.dirname(os.path.realpath(self.path))
        return "" if self.is_inline else os.getcwd()

    def source(self) -> Union[bytes, str]:
        """Its code, or the name of its module."""
        if self.kind == "file":
            with open(self.path, "rb") as stream:
                return stream.read()
        if self.kind == "-":
            return sys.stdin.buffer.read()
        return self.text if self.kind == "-m" else os.fsencode(self.text)

    def main_module(self) -> ModuleType:
        module = prepare_main_module(self.text, self.path)
        if self.kind != "file":
            del module.__file__
        return module


def main(startup_path: List[str], startup_modules: Set[str], work: str) -> None:
    """The arguments are those of `launcher.main`, and the project's folder."""
    program, base = _Program(sys.argv[1:]), base_folder(work)
    with open(os.path.join(base, JOB), encoding="utf-8") as stream:
        job = json.load(stream)
    rank = _rank(program)
    job = _own_job(job, program, rank, work)
    events = _announce(job, program, rank, base)
    streams = _streams_for(job, program, rank, work, events)
    watch_looks(events.send, work, job["not_copied"])
    watch_caught_errors(work, events.send)
    _watch_quick_exits(events)
    when_imported("logging", partial(_watch_log_files, events, work))
    stacks = os.path.join(base, STACKS, str(os.getpid()))
    dump_stacks_to(os.open(stacks, os.O_WRONLY | os.O_CREAT | os.O_TRUNC))
    if job["has_gaps"]:
        gaps.watch(os.path.dirname(work))
    forget_launch_code()
    guest_modules = set(sys.modules) - startup_modules
    sys.path[:] = filter(None, startup_path)
    if not getattr(sys.flags, "safe_path", False):
        sys.path.insert(0, program.first_folder)
    forget_shadowed(guest_modules, [p for p in sys.path if os.path.abspath(p).startswith(work)])
    sys.argv = program.argv
    if program.is_launcher and not job["on_gpu"]:
        prepare_launcher(job, events.send)
    elif rank is not None and not job["on_gpu"]:
        prepare_worker()
    try:
        run_recorded(job, events, streams, program.main_module(), _read(program), program.path)
    except SystemExit as exit_request:
        events.send("exiting", status=status_of(exit_request))
        raise


def _read(program: _Program) -> Union[bytes, str]:
    try:
        return program.source()
    except OSError as error:
        problem = f"[Errno {error.errno}] {error.strerror}"
        sys.stderr.write(f"python: can't open file {program.text!r}: {problem}\n")
        raise SystemExit(2) from None


def _rank(program: _Program) -> Optional[int]:
    text = os.environ.get("PADDLE_TRAINER_ID", "")
    return int(text) if text.isdigit() and not program.is_launcher else None


def _own_job(job: Dict[str, Any], program: _Program, rank: Optional[int], work: str) -> Any:
    """The command's job, as it applies to one process.

    A program that is started again gets another seed, as does each worker. That goes by its name,
    since which other programs start before it may depend on the release.
    """
    name = hashlib.sha256(os.fsencode(f"{program.text} {rank}")).hexdigest()
    for turn in itertools.count():
        with suppress(FileExistsError):
            os.mkdir(os.path.join(base_folder(work), f"started-{name}-{turn}"))
            break
    is_static = os.path.relpath(program.path, work) in job["static_programs"]
    return dict(
        job,
        seed=job["seed"] + _SEED_STEP * (_RANKS * turn + (rank or 0)),
        adapt=[each for each in job["adapt"] if each != "static-mode" or is_static],
        moved=None if program.is_launcher else job["moved"],  # it waits by the clock
        trace=None if rank or program.is_launcher else job["trace"],
    )


def _announce(job: Dict[str, Any], program: _Program, rank: Optional[int], base: str) -> Events:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.path.join(base, SOCKET))
    events = Events(connection.detach())
    events.send(
        "program",
        name=program.name,
        rank=rank,
        parent=int(os.environ.get(_PARENT, 0)),
        is_inline=program.is_inline,
        is_launcher=program.is_launcher,
        stderr=None if _inode(2) == job["pipes"][1] else os.path.realpath("/proc/self/fd/2"),
    )
    os.environ[_PARENT] = str(os.getpid())
    return events


def _inode(descriptor: int) -> int:
    return os.fstat(descriptor).st_ino


def _streams_for(
    job: Dict[str, Any], program: _Program, rank: Optional[int], work: str, events: Events
) -> Streams:
    if rank is None and [_inode(1), _inode(2)] == job["pipes"]:
        return Streams(work, is_compared=not program.is_launcher)
    return _RedirectedStreams(work, program, events.send)


class _RedirectedStreams(Streams):
    """Those of a program whose output goes into a file or through another program, as with `tee`.

    The output goes there as it is. It is also sent with its labels, and `copies` then keeps it from
    being compared twice.
    """

    def __init__(self, folder: str, program: _Program, send: Callable[..., None]) -> None:
        super().__init__(folder, is_compared=not program.is_launcher)
        self._send_event = send
        discarded = os.stat(os.devnull).st_ino
        # What inline code prints is mostly a value for the shell, such as a path.
        self._sent = () if program.is_inline else [n for n in (1, 2) if _inode(n) != discarded]

    def send(self, stream: str, places: str, data: bytes) -> None:
        self._send_event("produced", data, origin=[stream, places, "", ""])

    def write(self, number: int, data: bytes, write_plainly: Callable[[bytes], Any]) -> Any:
        try:
            count = write_plainly(data)
        except BrokenPipeError:
            self._send_event("lost-reader")
            raise
        if count and number in self._sent and self._is_ours(number):
            written, stack = (
                bytes(memoryview(data))[:count],
                read_stack(sys._getframe(), self.folder),
            )
            stream = stream_of(stack, number) if self._is_compared else UNRECORDED
            origin = [stream, stack.places, "", ""]
            self._send_event("redirected", written, origin=origin, file=self._pipes[number])
        return count


def _watch_log_files(events: Events, work: str, logging: Any) -> None:
    if not hasattr(logging, "FileHandler"):  # a logging.py of the user's
        return
    real = logging.FileHandler._open

    @wraps(real)
    def report_and_open(handler: Any) -> Any:
        events.send("log-file", path=from_os(os.path.relpath(handler.baseFilename, work)))
        return real(handler)

    logging.FileHandler._open = report_and_open


def _watch_quick_exits(events: Events) -> None:
    real = os._exit

    @wraps(real)
    def report_and_exit(status: int) -> Any:
        events.send("exiting", status=status)
        real(status)

    os._exit = report_and_exit
