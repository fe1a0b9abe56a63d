"""Takes the events of a command's Python processes, and reports them as those of one script."""

import os
import select
import signal
import socket
import time
from contextlib import suppress
from itertools import islice
from typing import Any, Callable, Container, Dict, List, Optional, Set, Tuple

from . import processes
from .absences import Absences
from .blame import Process, culprit, joined_script, starting_line
from .complaints import complaints_in_files
from .frames import BrokenFrame, take_frames
from .installation import base_folder
from .os_text import from_os
from .stack_dumps import request_signal

SOCKET, STACKS = "socket", "stacks"  # in the folder of `base_folder`

_POLL_SECONDS = 0.02
_GRACE_SECONDS = 5  # that a command has to end in, once its outcome is known
_DUMP_SECONDS = 0.3
_SHOWN_BYTES = 20_000
# How faulthandler names each signal.
_FATAL_SIGNALS = {
    b"Segmentation fault": signal.SIGSEGV,
    b"Aborted": signal.SIGABRT,
    b"Floating": signal.SIGFPE,
    b"Bus error": signal.SIGBUS,
    b"Illegal instruction": signal.SIGILL,
}
# The statuses after `kill`. A process that is stopped in the last step may outlast the command.
_STOPPED = {s for each in (signal.SIGTERM, signal.SIGKILL) for s in (-each, 128 + each)}
_PASSED_ON = (
    "produced",
    "redirected",
    "adapted",
    "asked",
    "traced",
    "read-clock",
    "thread-raised",
    "log-file",
)


def _as_signal(status: int) -> int:
    """Turn the status by which a shell or the launcher reports a crash into minus that signal."""
    crashes = (*_FATAL_SIGNALS.values(), signal.SIGKILL)
    return next((-each for each in crashes if status in (128 + each, 256 - each)), status)


class Followers:
    def __init__(self, work: str, send: Callable[..., None], absences: Absences) -> None:
        self._work, self._send, self._absences = work, send, absences
        os.mkdir(os.path.join(base_folder(work), STACKS))
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(os.path.join(base_folder(work), SOCKET))
        self._listener.listen(socket.SOMAXCONN)
        self._open: Dict[socket.socket, Tuple[Process, bytearray]] = {}
        self._processes: List[Process] = []
        self._caught: Optional[List[str]] = None
        self._has_lost_a_step = False
        self._oom_kills = processes.oom_kills()
        self._deadline: Optional[float] = None
        self._began = os.stat(os.path.join(base_folder(work), SOCKET)).st_ctime

    def follow(self, command: int) -> Optional[int]:
        """Wait for the command, and give its status. None if it went on after a failure.

        What it has left in the background is waited for too, unless a later process has ended and
        may have used it, as a client uses its server.
        """
        status = self._wait_for({command})
        if status != 0:
            return status
        last_end = max((each.ended_at or 0 for each in self._processes), default=0)
        left = {pid for pid in processes.descendants() if _started_at(pid) > last_end}
        # Whether such a step outlasts the command is chance, so its status is not the command's.
        status = self._wait_for(left, harmless=_STOPPED)
        self._has_lost_a_step = bool(status)
        return None if status is None else 0

    def _wait_for(self, awaited: Set[int], harmless: Container[int] = ()) -> Optional[int]:
        worst = 0
        while awaited:
            self._take_events(_POLL_SECONDS)
            for pid, status in processes.reap().items():
                worst = worst or (status if pid in awaited and status not in harmless else 0)
            awaited = {pid for pid in awaited if os.path.exists(f"/proc/{pid}")}
            if self._deadline and time.monotonic() > self._deadline:
                return None
        while self._take_events(0) and not self._has_leftovers_only():
            pass
        return worst

    def _has_leftovers_only(self) -> bool:
        """Whether all that still sends is alive, and so may never stop."""
        return all(os.path.exists(f"/proc/{each.pid}") for each, _ in self._open.values())

    def _take_events(self, seconds: float) -> bool:
        """Handle what has arrived. False if there was nothing."""
        readable = select.select([self._listener, *self._open], [], [], seconds)[0]
        for each in readable:
            if each is self._listener:
                self._open[each.accept()[0]] = Process(0), bytearray()
            else:
                self._read(each)
        return bool(readable)

    def _read(self, connection: socket.socket) -> None:
        process, pending = self._open[connection]
        data = connection.recv(1 << 20)
        pending += data
        with suppress(BrokenFrame, KeyError, TypeError, ValueError):
            for event, payload in take_frames(pending):
                self._handle(process, event.pop("event"), event, payload)
        if not data:
            del self._open[connection]
            connection.close()
            self._note_end(process)
            self._hurry_if_failed(process)

    def _hurry_if_failed(self, process: Process) -> None:
        if not self._deadline and process.has_failed and culprit(self._processes, False):
            self._deadline = time.monotonic() + _GRACE_SECONDS

    def _handle(self, process: Process, kind: str, event: Dict[str, Any], payload: bytes) -> None:
        """Take an event that says what a process is, or how it ends."""
        if kind == "started":
            process.pid = event["pid"]
            self._processes.append(process)
        elif kind == "program":
            vars(process).update(event)
            if process.rank is not None and process.stderr:
                self._send("launcher-logs", folder=os.path.dirname(process.stderr))
        elif kind == "importing":
            process.imported_paddle = True
        elif kind == "lost-reader":
            process.lost_reader = True
        elif kind == "ended":
            process.script, process.outputs = event["script"], payload
            process.ended_at = time.time()
            self._hurry_if_failed(process)
        elif kind == "exiting":
            process.status = _as_signal(event["status"] & 0xFF)
        elif kind == "caught":
            self._caught = self._caught or [str(event[k])[:200] for k in ("place", "exception")]
        elif kind == "looked":
            self._absences.add(event)
        else:
            self._pass_on(process, kind, event, payload)

    def _pass_on(self, process: Process, kind: str, event: Dict[str, Any], payload: bytes) -> None:
        if "origin" in event and process.rank is not None:
            event["origin"][3] = f"worker {process.rank} {event['origin'][3]}".strip()
        if kind == "asked":
            process.asked.add((str(event["purpose"])[:40], str(event["device"])[:40]))
        if kind in _PASSED_ON:
            self._send(kind, payload, process=process.pid, **event)

    def _note_end(self, process: Process) -> None:
        """Find out what can be known of a process that may have had no time to say it."""
        heading = self._stacks_of(process).partition(b"Fatal Python error: ")[2]
        crash = next((s for name, s in _FATAL_SIGNALS.items() if heading.startswith(name)), None)
        if crash:
            process.status = -crash
            process.ended_at = os.path.getmtime(self._stacks_path(process))
        elif process.script is None and processes.oom_kills() > self._oom_kills:
            process.status = process.status or -signal.SIGKILL
        process.ended_at = process.ended_at or time.time()

    def _stacks_path(self, process: Process) -> str:
        return os.path.join(base_folder(self._work), STACKS, str(process.pid))

    def _stacks_of(self, process: Process) -> bytes:
        return _last_bytes(self._stacks_path(process), 1 << 20)

    def dump_stacks(self) -> None:
        """Tell the supervisor where the process stands that the command is waiting for."""
        running = [each for each, _ in self._open.values() if each.pid and not each.is_launcher]
        for process in sorted(running, key=lambda each: (each.rank or 0, -each.pid))[:1]:
            with suppress(OSError):
                os.kill(process.pid, request_signal())
            time.sleep(_DUMP_SECONDS)
            self._send("stack-dump", self._stacks_of(process))

    def report(self, status: Optional[int]) -> int:
        """Tell the supervisor how the command has ended. Gives the status that stands for it."""
        alive = set(processes.descendants())
        for process, _ in self._open.values():  # a fork of it may hold its connection
            if process.pid not in alive:
                self._note_end(process)
        blamed = culprit(self._processes, status != 0)
        self._send("command-ended", command=self._description(status, blamed))
        if blamed:
            return self._report_failure(blamed)
        self._report_endings()
        status = _as_signal(status or 0)
        script = {"ending": "exited"} if status > 0 else joined_script(self._processes)
        last = next((each for each in reversed(self._processes) if each.outputs), None)
        if last and last.script:
            script["outputs"] = last.script["outputs"]
        if status >= 0 or all(each.script for each in self._processes):
            self._send("ended", last.outputs if last else b"", failed=bool(status), script=script)
        return status

    def _report_endings(self) -> None:
        """How a program has ended is compared, also where the command took no notice of it."""
        programs = (each for each in self._processes if not each.is_inline)
        lines = sorted(filter(None, (each.unusual_ending for each in programs)))
        if lines:
            text = from_os("".join(f"{line}\n" for line in lines)).encode(errors="replace")
            self._send("produced", text, origin=["stdout", "", "", "how its programs ended"])

    def _report_failure(self, process: Process) -> int:
        if process.stderr and os.path.isfile(process.stderr):
            name = os.path.relpath(process.stderr, self._work)
            heading = f"\n[the end of {name}]\n".encode(errors="replace")
            self._send("captured", heading + _last_bytes(process.stderr, _SHOWN_BYTES))
        self._send("stack-dump", self._stacks_of(process))
        if process.script:
            self._send("ended", process.outputs, failed=True, script=process.script)
        return process.status or 1

    def _description(self, status: Optional[int], blamed: Optional[Process]) -> Dict[str, Any]:
        """The fields of the host's `CommandEnd`."""

        def names(chosen: Callable[[Process], bool]) -> List[str]:
            return sorted({from_os(p.name)[:200] for p in self._processes if chosen(p)})[:5]

        return {
            "missed": self._absences.missed()[:100],
            "unmatched": self._absences.unmatched(),
            "caught": self._caught,
            "failed_in_background": self._has_lost_a_step,
            "status": status,
            "culprit": blamed and from_os(blamed.name)[:200],
            "worker": blamed and blamed.rank,
            "started_by": blamed and starting_line(blamed, self._processes),
            "ran_python": bool(self._processes),
            "imported_paddle": any(each.imported_paddle for each in self._processes),
            "failed": names(lambda each: each.has_failed and not (each.is_inline or each.says_no)),
            "cut_off": names(lambda each: each.is_cut_off and not each.is_inline),
            "complaints": list(islice(complaints_in_files(self._work, self._began), 5)),
            "left_running": names(lambda each: not each.ended_at),
            "listed_in_vain": self._absences.listed_in_vain()[:5],
            "asked": sorted({tuple(sorted(each.asked)) for each in self._processes if each.asked}),
        }


def _started_at(pid: int) -> float:
    """When a process began, as `time.time` would have said, or a little later."""
    with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as stat, open("/proc/uptime") as uptime:
        ticks = int(stat.read().rpartition(b")")[2].split()[19]) + 2
        return time.time() - float(uptime.read().split()[0]) + ticks / os.sysconf("SC_CLK_TCK")
    return 0


def _last_bytes(path: str, count: int) -> bytes:
    with suppress(OSError), open(path, "rb") as stream:
        stream.seek(max(0, os.path.getsize(path) - count))
        return stream.read()
    return b""
