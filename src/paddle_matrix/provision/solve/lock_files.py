"""Where the locks that paddle-matrix does not ship are kept."""

from collections.abc import Callable
from pathlib import Path

from paddle_matrix.catalog.locks import Lock, render_lock
from paddle_matrix.errors import Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.storage import Cache, describe_os_error, exclusive, write_file


class LockFiles:
    """Looks in the project's folder of locks, and then among those made on this machine."""

    def __init__(self, project_locks: Path, cache: Cache, monitor: Monitor) -> None:
        self._project_locks, self._cache, self._monitor = project_locks, cache, monitor

    def path(self, name: str) -> Path:
        """Where the lock with this file name is, or will be."""
        committed = self._project_locks / name
        return committed if committed.exists() else self._cache.first_seen / name

    def ensure(self, path: Path, make: Callable[[], Lock]) -> None:
        """Write a lock unless it is there. Raises `Unavailable`."""
        try:
            if not path.exists():
                with exclusive(self._cache.lock(path.name), self._monitor, path.stem):
                    if not path.exists():
                        write_file(path, render_lock(make()))
        except OSError as error:
            raise Unavailable(describe_os_error(error)) from error
