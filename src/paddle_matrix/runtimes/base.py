"""What a runtime has to offer, and the marks by which it knows what a dead run has left."""

import os
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

from paddle_matrix.config.matrix import Limits
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.provision.layers.store import LayerStore
from paddle_matrix.provision.provisioner import Provisioner
from paddle_matrix.scripts.data import Mount
from paddle_matrix.storage import digest


@dataclass(frozen=True)
class Capacity:
    """The processor cores and the bytes of memory of the machine that runs the scripts."""

    cores: int
    memory: int


class ProcessStreams(Protocol):
    """The standard input and output of a process inside an environment."""

    @property
    def scratch(self) -> str:
        """The folder inside the environment that the process may write to."""

    def send(self, data: bytes) -> None: ...

    def receive(self, size: int, seconds: float) -> bytes:
        """Up to `size` bytes, or none at the end. Raises `OSError` if none come in time."""

    def close(self) -> str:
        """End the process and all that it started, from any thread. Gives its standard error."""


class Runtime(Protocol):
    """A place where environments are stored and started.

    An `environment` argument is the handle that `store` gave: an image tag or a folder.
    """

    name: str

    @property
    def identity(self) -> str:
        """A hash of the machine, so that no machine's cached results pass for another's."""

    @property
    def store(self) -> LayerStore: ...

    @property
    def capacity(self) -> Capacity: ...

    def find_gpus(self, provisioner: Provisioner) -> list[Gpu]:
        """The cards that scripts could reach. Raises `Unavailable`, with the remedy, if none."""

    def check_toolkit(self, provisioner: Provisioner) -> None:
        """Check that scripts can be handed a card. Raises `Unavailable`, with the remedy."""

    def start(
        self,
        environment: str,
        arguments: Sequence[str],
        limits: Limits,
        gpu: Gpu | None,
        mounts: Sequence[Mount] = (),
    ) -> ProcessStreams:
        """Run the environment's Python with these arguments, and these folders read-only."""

    def shell(
        self,
        environment: str,
        folder: Path,
        limits: Limits,
        gpu: Gpu | None,
        variables: Mapping[str, str],
    ) -> int:
        """Give the user's terminal a shell, among copies of the files in `folder`."""

    def fingerprint(self, environment: str) -> str | None:
        """What changes with any change to a built environment. None if nothing does."""

    def clear_leftovers(self) -> None:
        """Remove what killed runs left, and nothing of a live run's."""


@cache
def _machine() -> str:
    """A name for this host and namespace, the only place where its process numbers hold."""
    namespace = ""
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return digest(socket.gethostname(), namespace)[:10]


def owner_mark() -> str:
    """Identify this process as `MACHINE.PID`, for a container's label or a folder's name."""
    return f"{_machine()}.{os.getpid()}"


def owner_is_dead(mark: str) -> bool:
    """Whether the run behind a mark has ended. False where that cannot be known."""
    machine, _, pid = mark.partition(".")
    if machine != _machine() or not pid.isdecimal():
        return False
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except (PermissionError, OverflowError):
        pass
    return False
