"""Watches one running script: collects its output and events, and enforces its limits."""

import os
import select
import time
from contextlib import suppress
from typing import Any, Callable, Dict, NamedTuple, Optional, Set

from . import processes
from .copies import Copies
from .frames import BrokenFrame, take_frames
from .printout import Origin, Printout
from .stack_dumps import request_signal
from .streams import UNRECORDED, split_labelled

LOG_HEAD = 256 << 10
LOG_TAIL = 768 << 10
MAX_TRACE = 25 << 20  # a little more than the tracer sends
# Once a script has raised, its outcome is known. Paddle 1.7 may then deadlock while exiting.
EXIT_GRACE = 2.0
IMPORT_ALLOWANCE = 120.0
_POLL_SECONDS = 0.05
_DUMP_SECONDS = 1.0
_HOST_INPUT = 0

_Forward = Callable[[Dict[str, Any], bytes], None]  # takes a report and a log


class HostGone(Exception):
    """The host closed the session, or died."""


class Pipes(NamedTuple):
    """One end of each pipe from a script to the supervisor."""

    stderr: int
    stdout: int
    events: int
    stack_dumps: int


class Log:
    """Keeps the head and the tail of a stream of any length."""

    def __init__(self) -> None:
        self._head, self._tail = bytearray(), bytearray()
        self._total = 0

    def add(self, data: bytes) -> None:
        self._total += len(data)
        room = LOG_HEAD - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[:-LOG_TAIL]

    def content(self) -> bytes:
        lost = self._total - len(self._head) - len(self._tail)
        gap = f"\n[{lost} bytes of output left out]\n".encode() if lost else b""
        return bytes(self._head + gap + self._tail)


class Watch:
    """Builds the `report` of one job, and the `parts` that go with it."""

    def __init__(
        self,
        pipes: Pipes,
        timeout: float,
        own_timeout: Optional[float],
        memory: Optional[int],
        forward: Optional[_Forward],
    ) -> None:
        """Watch these pipes. Pass `memory` if no container enforces it.

        `own_timeout` limits the time in which the script computes or sleeps, whatever the load.
        A suite's results go to `forward` as they come, and each of its tests has the time anew.
        """
        self._forward = forward
        self.log = Log()
        self.printout = Printout()
        self.launcher_logs: Set[str] = set()  # the folders in which Paddle's launcher keeps them
        self._copies = Copies()
        self._log_files: Set[str] = set()  # which `logging` writes itself, so they are no copies
        self._pipes, self._outputs, self._runs_programs = pipes, b"", False
        self._stack_dumps, self._trace = Log(), bytearray()
        self.report: Dict[str, Any] = {"adaptations": [], "asked": [], "started": False}
        self._streams = {
            pipes.stderr: self._take_stderr,
            pipes.stdout: self._take_stdout,
            pipes.events: self._take_events,
            pipes.stack_dumps: self._stack_dumps.add,
        }
        for descriptor in pipes:
            os.set_blocking(descriptor, False)
        self._timeout, self._own_timeout, self._memory = timeout, own_timeout, memory
        self._pending = bytearray()
        self._pid: Optional[int] = None
        self._started = time.monotonic()
        self._script_seconds = 0.0  # seconds that the script has used, without Paddle's import
        self._waited = 0.0  # those of them in which others occupied every core
        self._importing = True  # until the script's process has sent its first event
        self._failed_at: Optional[float] = None

    def run(self, wakeup: int) -> None:
        """Wait until the script's process has ended, or has to be killed.

        `wakeup` is a descriptor that becomes readable when a child ends.
        """
        last, waited = time.monotonic(), 0.0
        while True:
            counting = not self._importing
            self._poll(wakeup)
            now = time.monotonic()
            self._script_seconds += now - last if counting else 0
            last = now
            if self._own_timeout and self._pid:
                earlier, waited = waited, processes.seconds_waited_for_a_core(self._pid)
                self._waited += waited - earlier if counting else 0
            ended = processes.reap()
            if ended and self._pid is None:
                self.drain()
            if self._pid in ended:
                self.report["exit_code"] = ended[self._pid]
                break
            reason = self._reason_to_kill(now)
            if reason:
                self.report["killed"] = reason
                if reason == "timeout":
                    self._request_stack_dump()
                break
        self.report.update(seconds=max(0.0, last - self._started), started=self._pid is not None)

    def parts(self) -> Dict[str, bytes]:
        """Give the bulky results by name."""
        if self._copies:
            self.printout.rewrite_unlabelled(self._copies.removed_from, self._log_files)
        return {
            "log": self.log.content(),
            **self.printout.parts(self._pid or 0),
            "outputs": self._outputs,
            "stack_dumps": self._stack_dumps.content(),
            "trace": bytes(self._trace),
        }

    def drain(self) -> None:
        """Read what is left in the pipes, without waiting for them to be closed."""
        for _ in range(64):
            readable = select.select(list(self._streams), [], [], 0)[0]
            if not readable:
                return
            for descriptor in readable:
                self._read(descriptor)

    def _request_stack_dump(self) -> None:
        """Ask the script where its threads stand, and read until it has stopped answering."""
        if self._pid is None:
            return
        with suppress(OSError):
            os.kill(self._pid, request_signal())
        pipe, patience = self._pipes.stack_dumps, _DUMP_SECONDS
        deadline = time.monotonic() + 2 * _DUMP_SECONDS
        while time.monotonic() < deadline and select.select([pipe], [], [], patience)[0]:
            self._read(pipe)
            patience = 2 * _POLL_SECONDS

    def _poll(self, wakeup: int) -> None:
        watched = [_HOST_INPUT, wakeup, *self._streams]
        for descriptor in select.select(watched, [], [], _POLL_SECONDS)[0]:
            if descriptor == _HOST_INPUT:  # the host sends nothing while a script runs
                raise HostGone
            if descriptor == wakeup:
                os.read(wakeup, 4096)
            else:
                self._read(descriptor)

    def _read(self, descriptor: int) -> None:
        """Take what a pipe holds now. What Python has printed before native code comes first."""
        if descriptor == self._pipes.stdout:
            self._read(self._pipes.stderr)
        with suppress(BlockingIOError):  # the supervisor holds both ends, so no pipe ever closes
            self._streams[descriptor](os.read(descriptor, 1 << 20))

    def _take_stderr(self, data: bytes) -> None:
        pieces = list(split_labelled(data))
        self.log.add(b"".join(piece for label, piece in pieces if not label or label[0] != "log"))
        for label, piece in pieces:
            if label and label[0] != UNRECORDED:
                self.printout.add(Origin(*label, holds_arrays=label[0] == "shortened"), piece)
            elif not label and piece and self._runs_programs:
                self.printout.add(Origin("stderr"), piece)

    def _take_stdout(self, data: bytes) -> None:
        self.log.add(data)
        self.printout.add(Origin("stdout"), data)

    def _reason_to_kill(self, now: float) -> Optional[str]:
        if self._failed_at is not None and now - self._failed_at > EXIT_GRACE:
            return "hung-at-exit"
        is_overdue = now - self._started > self._timeout + IMPORT_ALLOWANCE
        if self._script_seconds > self._timeout or is_overdue:
            return "timeout"
        if self._own_timeout and self._script_seconds - self._waited > self._own_timeout:
            return "timeout"
        if self._memory and processes.memory_of(processes.descendants()) > self._memory:
            return "memory"
        return None

    def _take_events(self, data: bytes) -> None:
        """Handle the events in `data`, and ignore malformed ones.

        The script can write to this pipe too, and must not be able to spoil more than its own
        result.
        """
        self._pending += data
        try:
            for event, payload in take_frames(self._pending):
                with suppress(KeyError, TypeError, ValueError, OverflowError):
                    self._handle(event, payload)
        except BrokenFrame:
            self._pending.clear()

    def _handle(self, event: Dict[str, Any], payload: bytes) -> None:
        kind = event["event"]
        if kind == "started" and self._pid is None:
            self._pid, self._importing = int(event["pid"]), False
        elif kind == "importing":
            self._importing = bool(event["now"])
        elif kind == "adapted" and len(self.report["adaptations"]) < 20:
            self.report["adaptations"] = sorted(
                {*self.report["adaptations"], str(event["name"])[:40]}
            )
        elif kind == "asked" and len(self.report["asked"]) < 100:
            self.report["asked"].append([str(event[key])[:40] for key in ("purpose", "device")])
        elif kind == "traced" and len(self._trace) + len(payload) <= MAX_TRACE:
            self._trace += payload
        elif kind in ("hid-module", "quick-exit", "heap-damaged"):
            self.report[kind.replace("-", "_")] = True
        else:
            self._handle_output(event, payload)

    def _handle_output(self, event: Dict[str, Any], payload: bytes) -> None:
        kind = event["event"]
        if kind == "produced":
            self.printout.add_entry(event, payload)
        elif kind == "started-program":
            self._runs_programs = True
        elif kind == "read-clock":
            self.printout.read_clock = True
        elif kind == "captured":
            self.log.add(payload)
        else:
            self._handle_of_command(event, payload)

    def _handle_of_command(self, event: Dict[str, Any], payload: bytes) -> None:
        kind = event["event"]
        if kind == "redirected":
            is_compared = event["origin"][0] not in (UNRECORDED, "warning")
            self._copies.add((event["process"], event["file"]), payload, is_compared)
            if event["origin"][0] != UNRECORDED:
                self.printout.add_entry(event, payload)
        elif kind == "log-file":
            self._log_files.add(str(event["path"]))
        elif kind == "launcher-logs":
            self.launcher_logs.add(str(event["folder"]))
        elif kind == "stack-dump":
            self._stack_dumps.add(payload)
        elif kind == "command-ended":
            self.report["command"] = event["command"]
        else:
            self._handle_ending(event, payload)

    def _handle_ending(self, event: Dict[str, Any], payload: bytes) -> None:
        """Handle the end of the script, of one of its threads, or of a test."""
        kind = event["event"]
        if kind == "thread-raised":
            self.report.setdefault("thread_exception", event["exception"])
        elif kind == "ended":
            self.report["script"], self._outputs = event["script"], payload
            if event["failed"]:
                self._failed_at = time.monotonic()
        elif self._forward:
            self._handle_of_suite(event, payload, self._forward)

    def _handle_of_suite(self, event: Dict[str, Any], payload: bytes, forward: _Forward) -> None:
        """Handle a suite's events. `report["test"]` names the running test, in case it crashes."""
        kind, now = event["event"], time.monotonic()
        if kind == "fixture":
            self.report["test"]["fixture"] = event["key"]
            return
        if kind == "test-began":
            self.report["test"] = {key: event[key] for key in ("id", "is_collector")}
            self.report["asked"] = []
        elif kind == "test-ended":
            self.log.add(payload)
            seen = {key: self.report[key] for key in ("adaptations", "asked")}
            forward(dict(seen, test=event["test"], seconds=now - self._started), self.log.content())
            self.report.pop("test", None)
        elif kind == "collected":
            forward({}, payload)
        if kind != "test-began":
            self.log, self.printout = Log(), Printout()
        self._started, self._script_seconds = now, 0.0
