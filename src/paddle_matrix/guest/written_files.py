"""Finds the files that a script has written, and has them read in a process of their own."""

import os
import re
import resource
import select
import signal
import time
from contextlib import suppress
from functools import partial
from typing import Any, Dict, Iterator, List, Set, Tuple

from . import processes
from .file_formats import is_cache, read_file
from .frames import BrokenFrame, pack, take_frames
from .os_text import from_os
from .printout import Origin, Printout
from .scratch import Scratch
from .values import Entries

_MAX_SECONDS = 300
_PIECE = 1 << 20
_OWN_FILES = ("/tmp/.gaps", "/tmp/.guest.zip", "/tmp/.site/")
_LAUNCHER_LOG = re.compile(
    r"(workerlog|serverlog|envlog|backup_env|endpoints)\..*|default\..*\.log"
)


class WrittenFiles:
    """Make it before the script starts."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._before = dict(_states(scratch.root))

    def add_to(self, printout: Printout, launcher_logs: Set[str]) -> None:
        """Read each file as values."""
        paths = self._written(launcher_logs)
        if not paths:
            return
        done: Set[str] = set()
        with suppress(OSError, BrokenFrame):
            for event, payload in self._read_in_child(paths):
                if event["event"] == "produced":
                    printout.add_entry(event, payload)
                else:
                    done.add(event["path"])
        for path in (path for path in paths if path not in done):
            printout.add(Origin("unread", path=self._name(path)), b"\n")

    def pieces(self, launcher_logs: Set[str]) -> Iterator[Tuple[str, bytes]]:
        """Yield the bytes of each file that is no cache, with its path from the working folder."""
        for path in self._written(launcher_logs):
            if not is_cache(self._name(path)):
                name = from_os(os.path.relpath(path, self._scratch.work))
                with suppress(PermissionError), open(path, "rb") as stream:
                    yield name, stream.read(_PIECE)
                    yield from ((name, data) for data in iter(partial(stream.read, _PIECE), b""))

    def _written(self, launcher_logs: Set[str]) -> List[str]:
        """The new and changed files, in the order of their writing.

        What Paddle's launcher keeps in the folders `launcher_logs` is left out.
        """
        states = dict(_states(self._scratch.root))
        paths = (path for path, state in states.items() if state != self._before.get(path))
        results = (path for path in paths if self._is_result(path, launcher_logs))
        return sorted(results, key=lambda path: (states[path][0], path))

    def _is_result(self, path: str, launcher_logs: Set[str]) -> bool:
        folder, name = os.path.split(path)
        is_log = folder in launcher_logs and _LAUNCHER_LOG.fullmatch(name)
        return not (is_log or self._name(path).startswith(_OWN_FILES))

    def _read_in_child(self, paths: List[str]) -> Iterator[Tuple[Dict[str, Any], bytes]]:
        """A file may take any time or memory to read, and the supervisor has to outlive that."""
        reading, writing = os.pipe()
        child = os.fork()
        if not child:
            try:
                self._read_all(paths, writing)
            finally:
                os._exit(0)
        os.close(writing)
        deadline, pending = time.monotonic() + _MAX_SECONDS, bytearray()
        try:
            while select.select([reading], [], [], max(0, deadline - time.monotonic()))[0]:
                data = os.read(reading, 1 << 20)
                if not data:
                    return
                pending += data
                yield from take_frames(pending)
        finally:
            os.close(reading)
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)

    def _read_all(self, paths: List[str], descriptor: int) -> None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # which leads to the host
        processes.set_inspectable(True)  # or it could not write to its own files in /proc
        processes.die_first_for_memory()
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        resource.setrlimit(resource.RLIMIT_CPU, (_MAX_SECONDS, _MAX_SECONDS))
        with open(descriptor, "wb") as pipe:

            def send(event: str, payload: bytes = b"", **details: Any) -> None:
                pipe.write(pack(dict(details, event=event), payload))

            entries = Entries(send)
            for path in paths:
                with suppress(Exception), open(path, "rb") as stream:
                    read_file(stream, self._name(path), entries)
                    send("read", path=path)

    def _name(self, path: str) -> str:
        """Give a file's path from the working folder, from `~` or from `/tmp`."""
        scratch = self._scratch
        for folder, start in ((scratch.work, ""), (scratch.home, "~/"), (scratch.root, "/tmp/")):
            if path.startswith(folder + os.sep):
                return start + os.fsencode(path[len(folder) + 1 :]).decode(errors="replace")
        return path


def _states(root: str) -> Iterator[Tuple[str, Tuple[int, int, int]]]:
    """Yield each plain file with what changes when it is written, the time of that first."""
    folders = [root]
    while folders:  # `os.walk` would follow the links of `neighbours`
        with suppress(OSError):
            for entry in list(os.scandir(folders.pop())):
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif entry.is_file(follow_symlinks=False):
                    state = entry.stat(follow_symlinks=False)
                    yield entry.path, (state.st_ctime_ns, state.st_size, state.st_ino)
