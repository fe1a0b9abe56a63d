"""Finds and creates the locks of wheels for which the catalogue ships none.

Those are a user's own wheels, and the wheels that only Paddle's download hosts have.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

from paddle_matrix.catalog.builds import Build
from paddle_matrix.catalog.cuda import Cuda
from paddle_matrix.catalog.locks import Lock, read_lock
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.planning.environments import Environment
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.solve.lock_files import LockFiles
from paddle_matrix.storage import Cache


def lock_name(build: Build, python: str) -> str:
    """The file that locks a hosted wheel: `paddlepaddle-gpu-3.3.1-cu126-py3.10.toml`."""
    folder = build.hosted.folder if build.hosted else None
    parts = (build.project, build.version, folder, f"py{python}")
    return f"{'-'.join(filter(None, parts))}.toml"


class WheelLocks:
    """Reads each lock once."""

    def __init__(self, project_locks: Path, cache: Cache, monitor: Monitor) -> None:
        self._files = LockFiles(project_locks, cache, monitor)
        self._cache, self._monitor = cache, monitor
        self._found: dict[tuple[Build, str], Lock] = {}

    def find(self, build: Build, python: str) -> Lock | None:
        """The lock of a build's wheel, if it needs and has one. Downloads nothing."""
        if build.address:
            return build.lock
        if (build.archived or build.hosted) and (build, python) not in self._found:
            path = self._files.path(lock_name(build, python))
            if path.exists():
                self._found[build, python] = read_lock(path)
        return self._found.get((build, python))

    def cuda_of(self, build: Build, python: str) -> Cuda:
        """A GPU build's CUDA, with the cards that its wheel really has code for once it is read."""
        assert build.cuda
        lock = self.find(build, python)
        if lock and lock.capabilities:
            return replace(build.cuda, capabilities=lock.capabilities)
        return build.cuda

    def ensure(self, environment: Environment) -> None:
        """Download and lock a hosted wheel that has no lock yet. Raises `Unavailable`."""
        build, python = environment.build, environment.python
        if not build.hosted or environment.obstacle or self.find(build, python):
            return
        from paddle_matrix.provision.solve.locking import lock_hosted_wheel

        make = partial(lock_hosted_wheel, environment, self._cache, self._monitor)
        try:
            self._files.ensure(self._files.path(lock_name(build, python)), make)
        except InputError as problem:  # a wrong file on a mirror costs only its own columns
            raise Unavailable(str(problem)) from problem
