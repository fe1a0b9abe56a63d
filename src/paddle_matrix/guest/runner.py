"""Runs a script as `python script.py` would, and reports how it ended."""

import builtins
import ctypes
import os
import sys
import threading
import time
import types
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.machinery import SourceFileLoader
from typing import Any, Callable, Dict, Union

from .adaptations import Adapter
from .command import run_command
from .data_links import disguise_links
from .exceptions import FailedTests, describe_exception, watch_threads
from .frames import pack
from .incidentals import move_incidentals
from .native_exits import mark_native_exit
from .os_text import to_os
from .outputs import collect_outputs
from .patching import around_import, when_imported
from .probe import PROBE, Probe
from .shortened import record_shortened_arrays
from .streams import Streams, record_messages, wait_until_read, watch_programs
from .suite import run_suite
from .tasks import FailedTasks
from .tracer import Tracer
from .usage import Meter
from .values import Entries

_THREAD_WAIT_SECONDS = 0.3


class Events:
    """Sends events from the script's process to the supervisor, through a pipe."""

    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._descriptor = descriptor
        self._owner = (os.getpid(), os.fstat(descriptor).st_ino)
        self._lock = threading.RLock()  # or the events of two threads could mix
        self.send("started", pid=os.getpid())

    def send(self, event: str, payload: bytes = b"", wait: bool = False, **details: Any) -> None:
        """Send one event, unless the script has closed the pipe or this is a fork of it.

        With `wait`, nothing that is printed afterwards reaches the supervisor before the event.
        """
        with suppress(OSError):
            if (os.getpid(), os.fstat(self._descriptor).st_ino) == self._owner:
                data = memoryview(pack(dict(details, event=event), payload))
                with self._lock:
                    while data:
                        data = data[os.write(self._descriptor, data) :]
                if wait:
                    wait_until_read(self._descriptor)


def run_script(job: Dict[str, Any], events: Events) -> None:
    """Run the job's script as `__main__`. Raises `SystemExit` where Python would exit."""
    if job["entry"] == "pytest":
        run_suite(job, events.send)
    if job["entry"] == "command":
        run_command(job, events.send)
    if not job["skip_shutdown"]:
        _run_as_main(job, events)
        return
    try:
        _run_as_main(job, events)
    except SystemExit as exit_request:
        os._exit(status_of(exit_request) & 0xFF)
    os._exit(0)


def status_of(exit_request: SystemExit) -> int:
    """Python takes all but an integer or None for a message, even `""` or NumPy's `False`."""
    if exit_request.code is None:
        return 0
    return exit_request.code if isinstance(exit_request.code, int) else 1


def _run_as_main(job: Dict[str, Any], events: Events) -> None:
    folder, name = os.getcwd(), to_os(job["script"])
    path = os.path.join(folder, name)
    with open(path, "rb") as stream:
        source = stream.read()
    module = prepare_main_module(name, path)
    sys.argv = [name, *map(to_os, job["arguments"])]
    run_recorded(job, events, Streams(folder), module, source, path)


def run_recorded(
    job: Dict[str, Any],
    events: Events,
    streams: Streams,
    module: types.ModuleType,
    source: Union[bytes, str],
    path: str,
) -> None:
    """Run the code of the file at `path` in `module`. A `source` that is text names a module."""
    folder = streams.folder
    entries = _record_output(streams, events)
    if job["moved"]:
        move_incidentals(job["moved"], folder, events.send)
    disguise_links(job["data_links"], os.path.dirname(folder))
    adapter = Adapter(job, folder, events.send)
    adapter.install()
    if "shadows" in job and job["shadows"] not in sys.modules:
        around_import(job["shadows"], lambda: events.send("hid-module"), lambda: None)
    compile_script: Callable[[bytes, str], Any] = partial(compile, mode="exec", dont_inherit=True)
    if job["trace"] is not None:
        compile_script = Tracer(folder, events.send, job["trace"]).compile_script
    if job["probe"]:
        vars(builtins)[PROBE] = Probe(events.send)
    watch_threads(folder, partial(_report_thread, events, folder))
    tests, tasks = FailedTests(folder), FailedTasks()
    code = source if isinstance(source, bytes) else b""
    meter, reads_exit_codes = Meter(folder), b"exitcode" in code
    report = partial(
        _report, events, entries, module, adapter, meter, reads_exit_codes=reads_exit_codes
    )
    stop_marking = mark_native_exit(os.path.dirname(folder))
    try:
        try:
            exec(compile_script(code, path), vars(module))
            if isinstance(source, str):
                vars(import_module("runpy"))["_run_module_as_main"](source)
        finally:
            stop_marking()
            _flush_output()
    except SystemExit as exit_request:
        failed = status_of(exit_request) != 0
        _report_task(events, folder, tasks)
        exit_message = exit_request.code[:1000] if isinstance(exit_request.code, str) else None
        report(
            failed,
            ending="exited" if failed else "finished",
            exit_message=exit_message,
            failed_tests=tests.seen,
        )
        raise
    except BaseException as error:
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        _wait_for_threads()
        details = describe_exception(error, folder)
        try:
            _print_exception(error)
        finally:  # the script's own sys.excepthook may call sys.exit
            report(True, ending="raised", exception=details)
        raise SystemExit(1) from None
    _report_task(events, folder, tasks)
    report(False, ending="finished", failed_tests=tests.seen)


def _record_output(streams: Streams, events: Events) -> Entries:
    """Begin to record what the script prints and logs. Gives what sends any further values."""
    entries = Entries(events.send)
    when_imported("logging", partial(record_messages, streams))
    watch_programs(streams.folder, partial(events.send, "started-program", wait=True))
    record_shortened_arrays(streams, entries)
    return entries


def prepare_main_module(name: str, path: str) -> types.ModuleType:
    """Make `__main__` look as it does at the start of `python NAME`.

    The module is emptied and not replaced, since those imported earlier hold on to it.
    """
    module = sys.modules["__main__"]
    shown = path if sys.version_info[:2] >= (3, 9) else name
    vars(module).clear()
    vars(module).update(
        __name__="__main__",
        __doc__=None,
        __package__=None,
        __loader__=SourceFileLoader("__main__", shown),
        __spec__=None,
        __annotations__={},
        __builtins__=builtins,
        __file__=shown,
        __cached__=None,
    )
    # Spawned children find the script from the folder in which this module was imported.
    if "multiprocessing.process" in sys.modules:
        vars(sys.modules["multiprocessing.process"])["ORIGINAL_DIR"] = os.path.dirname(path)
    return module


def _flush_output() -> None:
    """Flush both streams as Python does after a script, so that buffered text keeps its order."""
    for name in ("stderr", "stdout"):
        with suppress(Exception):
            getattr(sys, name).flush()


def _print_exception(error: BaseException) -> None:
    """Hand an uncaught exception to `sys.excepthook`, as Python does."""
    sys.last_type, sys.last_value, sys.last_traceback = type(error), error, error.__traceback__
    if sys.version_info[:2] >= (3, 12):
        vars(sys)["last_exc"] = error
    with suppress(Exception):
        sys.excepthook(type(error), error, error.__traceback__)


def _report(
    events: Events,
    entries: Entries,
    module: types.ModuleType,
    adapter: Adapter,
    meter: Meter,
    failed: bool,
    **script: Any,
) -> None:
    """Send the supervisor how the script ended, what it took, and its `OUTPUTS`."""
    script.update(meter.result())
    outputs = vars(module).get("OUTPUTS")
    script["outputs"], payload = collect_outputs(outputs)
    try:
        if outputs is not None:
            entries.data("outputs", "", outputs)
    except Exception:
        entries.text(("unread", "", "OUTPUTS", ""), b"\n")
    script["used_gpu"], script["loaded_cudnn"] = adapter.used_gpu(), adapter.loaded_cudnn()
    script["draws_unseeded"] = adapter.seeds.were_used()
    events.send("ended", payload, failed=failed, script=script)
    if not failed and threading.active_count() > 1:
        _delay_exit()


def _report_thread(events: Events, folder: str, error: BaseException) -> None:
    events.send("thread-raised", exception=describe_exception(error, folder))


def _report_task(events: Events, folder: str, tasks: FailedTasks) -> None:
    """A library answers for its own tasks, so only an error in the user's code counts."""
    error = tasks.unseen_error
    details = describe_exception(error, folder) if error else {"frames": ()}
    if any(frame["module"] == "__main__" for frame in details["frames"]):
        events.send("thread-raised", exception=details)


def _delay_exit() -> None:
    """Make the process wait a moment after Python has shut down.

    Shutdown may wake a thread that the script abandoned, which then aborts the process. On a busy
    machine the process could be gone first, and the crash would depend on the load.
    """
    libc = ctypes.CDLL(None)
    libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(int(_THREAD_WAIT_SECONDS * 1e6)), None)


def _wait_for_threads() -> None:
    """Give other threads a moment to finish.

    A reader thread that fails wakes the script first, and only then prints its own error.
    """
    deadline = time.monotonic() + _THREAD_WAIT_SECONDS
    for thread in threading.enumerate():
        # These come from joining this thread, or one that Python did not start.
        with suppress(RuntimeError, AssertionError):
            thread.join(max(0.0, deadline - time.monotonic()))
