"""The layout of the cache, and helpers that write, lock and hash files safely."""

import errno
import fcntl
import hashlib
import json
import logging
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Self

import platformdirs

from paddle_matrix.progress import Monitor

logger = logging.getLogger(__name__)

CHUNK = 1 << 20
DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_QUIET_WAIT_SECONDS = 2.0
_NO_TIMEOUT = -1
_DRAFT_SUFFIX = ".paddle-matrix-draft"


class Cache:
    """The folders of the cache. Nothing is stored outside them, so `clean` knows what is ours."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.downloads = root / "downloads"
        # The hashes and locks recorded at first download, for files whose publisher gives none.
        self.first_seen = root / "first-seen"
        # A mark for each download that may not be available again.
        self.irreplaceable = root / "irreplaceable"
        self.built = root / "built"  # the wheels that were built from source archives
        self.prefixes = root / "prefixes"  # the environments of the local runtime
        self.extras = root / "extras"  # locks of the packages that scripts and axes have asked for
        self.release_lists = root / "release-lists"  # what each host last said that it has
        self.attempts = root / "attempts"  # the cached results of earlier runs
        self.saved = root / "saved"  # a folder with the files of each run that saved for `compat`
        # A file for each layer, whose modification time is the layer's last use.
        self.last_used = root / "last-used"
        # The key from which the placeholders of hidden values are made.
        self.placeholder_key = self.first_seen / "placeholder.key"

    @classmethod
    def from_environment(cls) -> Self:
        if chosen := os.environ.get("PADDLE_MATRIX_CACHE"):
            return cls(expand_home(chosen).absolute())
        return cls(platformdirs.user_cache_path("paddle-matrix"))

    def lock(self, name: str) -> Path:
        """The lock file that guards the download or layer called `name`."""
        return self.root / "locks" / f"{name}.lock"


def shipped(name: str) -> Path:
    """The path of a repository file such as docker/Dockerfile, also in an installed package."""
    package = Path(__file__).parent
    packed = package / "_shipped"
    return (packed if packed.is_dir() else package.parents[1]) / name


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` when the block ends without an error.

    No reader ever sees half a file, even if the process is killed.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}{_DRAFT_SUFFIX}")
    try:
        with draft.open("wb") as stream:
            yield stream
        draft.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Replace the file at `path` in one step. Text is written as UTF-8."""
    with replacing(path) as stream:
        stream.write(content.encode(errors="replace") if isinstance(content, str) else content)


def remove_drafts(folder: Path, older_than: float = 60) -> None:
    """Delete the temporary files of `replacing` that a killed process left in `folder`."""
    for draft in folder.glob(f".*{_DRAFT_SUFFIX}"):
        try:
            if time.time() - draft.stat().st_mtime > older_than:
                draft.unlink()
        except OSError as error:
            logger.debug("Cannot remove the draft %s: %s", draft, error.strerror)


@contextmanager
def exclusive(path: Path, monitor: Monitor, waiting_for: str) -> Iterator[None]:
    """Hold a lock that other threads and runs respect. The system frees it if this process dies.

    A long wait is announced with the words `waiting_for`, and ends when the monitor is stopped.
    """
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, mode=0o666)

    def acquired_within(seconds: float) -> bool:
        try:
            lock.acquire(seconds, cancel_check=lambda: monitor.stopped)
        except Timeout:
            monitor.pause()  # raises `Interrupted` if that is why the wait ended
            return False
        return True

    if not acquired_within(0):
        logger.debug("Waiting for the lock %s", path)
        if not acquired_within(_QUIET_WAIT_SECONDS):
            monitor.note(f"Waiting for {waiting_for}, which is in use.")
            acquired_within(_NO_TIMEOUT)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def folder_lock(folder: Path | str, mode: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Hold a lock on a folder. Unlike `exclusive`, it leaves no lock file behind."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            logger.debug("Locking the folder %s", folder)
            fcntl.flock(descriptor, mode)
        except BlockingIOError:
            raise
        except OSError as error:  # some network file systems cannot lock a folder
            logger.debug("Going on without a lock on %s: %s", folder, error.strerror)
        yield
    finally:
        os.close(descriptor)


def file_hash(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def expand_home(path: str) -> Path:
    """Expand `~` in a path. An unknown `~user` is left as it is, where `Path` would raise."""
    return Path(os.path.expanduser(path))


def digest(*parts: object) -> str:
    """Hash JSON-like values into a short name that is the same in every run."""
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def describe_os_error(error: OSError) -> str:
    """Word a failed read or write as a message with its cause and remedy."""
    where = f" {error.filename}" if error.filename else " a file"
    if error.errno in DISK_FULL:
        return (
            f"The disk filled up while writing{where}. Free some space "
            "(`paddle-matrix clean` shows what is stored) and run again."
        )
    return f"Cannot use{where}: {error.strerror or error}. Check the path and its permissions."
