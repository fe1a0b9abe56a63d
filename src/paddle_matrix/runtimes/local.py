"""Scripts on this machine, in the same locked environment but with no container around them."""

import fcntl
import logging
import os
import platform
import select
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from paddle_matrix.config.matrix import Limits
from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.layers.assemble import is_linux_x86_64, processor_model
from paddle_matrix.provision.layers.layout import CUDA_LIBRARIES, PYTHON_PREFIX
from paddle_matrix.provision.layers.prefixes import Prefixes
from paddle_matrix.provision.provisioner import Provisioner
from paddle_matrix.runtimes import nvidia
from paddle_matrix.runtimes.base import Capacity, owner_is_dead, owner_mark
from paddle_matrix.scripts.data import Mount
from paddle_matrix.storage import Cache, describe_os_error, digest, folder_lock

logger = logging.getLogger(__name__)

_SCRATCH_PREFIX = "paddle-matrix-"
_CLOSE_SECONDS = 3


class LocalRuntime:
    """The `Runtime` that runs each environment from a folder of the cache."""

    name = "local"

    def __init__(self, cache: Cache, monitor: Monitor) -> None:
        if not is_linux_x86_64():
            raise Unavailable(
                f"This machine is {platform.system()} on {platform.machine()}, and these builds of "
                "Paddle need Linux on x86-64. Point DOCKER_HOST at a Docker engine on such a "
                "machine."
            )
        self.store = Prefixes(cache, monitor)

    @property
    def identity(self) -> str:
        return digest(self.name, platform.release(), processor_model())

    @property
    def capacity(self) -> Capacity:
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        return Capacity(len(os.sched_getaffinity(0)), memory)

    def find_gpus(self, provisioner: Provisioner) -> list[Gpu]:
        return nvidia.local_gpus()

    def check_toolkit(self, provisioner: Provisioner) -> None:
        """Do nothing: without a container, the driver is all that it takes."""

    def start(
        self,
        environment: str,
        arguments: Sequence[str],
        limits: Limits,
        gpu: Gpu | None,
        mounts: Sequence[Mount] = (),
    ) -> "_Pipes":
        if mounts:
            raise Unavailable(
                "`--data` needs Docker, since the local runtime cannot keep a run from writing to "
                "the data. Leave out `--runtime local`."
            )
        logger.info("Starting %s on this machine, GPU %s", environment, gpu)
        try:
            return _Pipes(Path(environment), arguments, gpu)
        except OSError as error:
            raise Unavailable(describe_os_error(error)) from error

    def shell(
        self,
        environment: str,
        folder: Path,
        limits: Limits,
        gpu: Gpu | None,
        variables: Mapping[str, str],
    ) -> int:
        root = Path(environment)
        usual = _variables(root, str(folder), gpu) | {"TERM": os.environ.get("TERM", "xterm")}
        command = [str(root / PYTHON_PREFIX / "bin/bash"), "--norc"]
        return subprocess.call(command, cwd=folder, env={**usual, **variables})

    def fingerprint(self, environment: str) -> str | None:
        return None  # anybody can edit a folder

    def clear_leftovers(self) -> None:
        # A scratch folder is named `paddle-matrix-OWNER-RANDOM`.
        for folder in Path(tempfile.gettempdir()).glob(f"{_SCRATCH_PREFIX}*-*"):
            if owner_is_dead(folder.name.split("-")[2]):
                shutil.rmtree(folder, ignore_errors=True)


class _Pipes:
    """The `ProcessStreams` of a supervisor on this machine, which ends when its input closes."""

    def __init__(self, root: Path, arguments: Sequence[str], gpu: Gpu | None) -> None:
        scratch = tempfile.mkdtemp(prefix=f"{_SCRATCH_PREFIX}{owner_mark()}-")
        self.scratch = os.path.realpath(scratch)
        self._closing = threading.Lock()
        self._stderr = b""
        self._in_use = ExitStack()  # keeps `clean` from removing the environment under a script
        try:
            self._in_use.enter_context(folder_lock(root, fcntl.LOCK_SH))
            self._process = subprocess.Popen(
                [root / PYTHON_PREFIX / "bin/python", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                cwd="/",
                env=_variables(root, self.scratch, gpu),
                start_new_session=True,
            )
        except OSError:
            os.rmdir(self.scratch)
            self._in_use.close()
            raise
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._input.write(rest) :]

    def receive(self, size: int, seconds: float) -> bytes:
        if not select.select([self._output], [], [], seconds)[0]:
            raise TimeoutError
        return self._output.read(size)

    def close(self) -> str:
        with self._closing:
            if not self._input.closed:
                try:
                    _, self._stderr = self._process.communicate(timeout=_CLOSE_SECONDS)
                except subprocess.TimeoutExpired:
                    self._process.kill()
                    self._process.wait()
                self._in_use.close()
                with suppress(OSError, RecursionError):
                    shutil.rmtree(self.scratch)
        return self._stderr.decode(errors="replace")


def _variables(root: Path, scratch: str, gpu: Gpu | None) -> dict[str, str]:
    """The variables that the Dockerfile sets. Of the user's, only the driver's path is kept."""
    prefix = root / PYTHON_PREFIX
    libraries = [root / CUDA_LIBRARIES, prefix / "lib", gpu and os.environ.get("LD_LIBRARY_PATH")]
    return {
        "PATH": f"{prefix / 'bin'}:/usr/local/bin:/usr/bin:/bin:/sbin",
        "LD_LIBRARY_PATH": ":".join(str(folder) for folder in libraries if folder),
        "CUDA_VISIBLE_DEVICES": gpu.uuid if gpu else "",
        "HOME": scratch,
        "TMPDIR": scratch,
        "LANG": "C.UTF-8",
        "TERMINFO": str(prefix / "share/terminfo"),
    }
