"""Runs the script that saves, and keeps its files in the cache, from where they are mounted."""

import hashlib
import os
import posixpath
import shutil
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.attempts import Attempt
from paddle_matrix.execution.host import Host
from paddle_matrix.execution.recorder import Recorder
from paddle_matrix.execution.runner import Runner
from paddle_matrix.execution.target import Task
from paddle_matrix.inputs.compat.subject import FileSet
from paddle_matrix.planning.environments import Environment
from paddle_matrix.provision.disk.inventory import stored_folders
from paddle_matrix.runtimes.connection import JobResult
from paddle_matrix.scripts.data import Mount
from paddle_matrix.storage import Cache, describe_os_error, digest

MAX_FILES = 3000

_MAX_STORED = 10 << 30  # of the files that no command has used of late
_IN_USE_SECONDS = 6 * 3600
_ROOT = "/tmp"  # of all that a run can write to. Its working folder is `work` in there


def run_and_keep(task: Task, runner: Runner, recorder: Recorder) -> Attempt:
    """Run a task whose script `hands_back` its files."""
    host = recorder.host()
    try:
        host.cache.saved.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=host.cache.saved, prefix="draft-") as draft:
            receiver = _Receiver(Path(draft, "files"), host.limits.memory)
            attempt = runner.run(task.script, task.number, task.mode, receiver.add)
            name = receiver.keep(host.cache.saved) if attempt.has_ended_well else None
    except OSError as error:
        raise Unavailable(describe_os_error(error)) from error
    _drop_least_used(host.cache)
    return replace(attempt, evidence=attempt.evidence.revised(handed_back=name))


def is_still_kept(attempt: Attempt, host: Host) -> bool:
    name = attempt.evidence.handed_back
    return name is None or (host.cache.saved / name).is_dir()


def kept_files(name: str, environment: Environment, cache: Cache) -> FileSet:
    """The files that a run in `environment` has handed back."""
    folder, target = cache.saved / name, f"/saved/{name}"
    os.utime(folder)
    places = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    sources = {posixpath.relpath(place, "work"): f"{target}/{place}" for place in places}
    return FileSet(sources, (Mount(folder, target, is_private=False),), environment)


class _Receiver:
    """Writes the pieces to disk as they come. Their names and sizes are a script's choice."""

    def __init__(self, folder: Path, room: int) -> None:
        self._folder, self._room = folder, room
        self._hashes: dict[str, hashlib._Hash] = {}

    def add(self, piece: JobResult) -> None:
        if piece.report["number"] == 0:  # the script may have been run again
            self._hashes.clear()
            shutil.rmtree(self._folder, ignore_errors=True)
        place = Path(posixpath.normpath(f"{_ROOT}/work/{piece.report['file']}")).relative_to(_ROOT)
        self._hashes.setdefault(str(place), hashlib.sha256()).update(piece.log)
        self._room -= len(piece.log)
        if len(self._hashes) > MAX_FILES or self._room < 0:
            raise Unavailable(
                f"It writes over {MAX_FILES:,} files, or more than its memory. Have it write only "
                "what is to be loaded, and give its data with `--data`."
            )
        (self._folder / place).parent.mkdir(parents=True, exist_ok=True)
        with (self._folder / place).open("ab") as stream:
            stream.write(piece.log)

    def keep(self, store: Path) -> str | None:
        """Move the files into the store, under a hash of them all. None if there are none."""
        if not self._hashes:
            return None
        for path in (self._folder, *self._folder.rglob("*")):
            path.chmod(0o755 if path.is_dir() else 0o644)
        name = digest({place: content.hexdigest() for place, content in self._hashes.items()})
        try:
            self._folder.rename(store / name)
        except OSError:
            os.utime(store / name)  # which fails, too, unless the same files are there already
        return name


def _drop_least_used(cache: Cache) -> None:
    room = _MAX_STORED
    for stored in sorted(stored_folders(cache), key=lambda each: -each.last_used):
        room -= stored.size
        if room < 0 and time.time() - stored.last_used > _IN_USE_SECONDS:
            with suppress(OSError):
                stored.remove()
