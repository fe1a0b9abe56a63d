"""The host's side of the conversation with the supervisor inside an environment."""

import hashlib
import io
import json
import logging
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from paddle_matrix import guest
from paddle_matrix.config.matrix import Limits
from paddle_matrix.errors import Unavailable
from paddle_matrix.guest.frames import BrokenFrame, pack, read_frame
from paddle_matrix.guest.tracer import Address
from paddle_matrix.guest.watch import IMPORT_ALLOWANCE
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.runtimes.base import Runtime
from paddle_matrix.scripts.data import Mount
from paddle_matrix.text import one_line
from paddle_matrix.vocabulary import Entry

logger = logging.getLogger(__name__)

_PACKAGE = "_paddle_matrix"
# Reads the guest's code from standard input and starts it. A mount would not reach a remote engine.
_BOOTSTRAP = f"""\
import os, sys
root, code = os.environ["TMPDIR"], b""
while len(code) < int(sys.argv[1]):
    code += os.read(0, int(sys.argv[1]) - len(code)) or sys.exit()
with open(root + "/.guest.zip", "wb") as stream:
    stream.write(code)
sys.path.insert(0, stream.name)
from {_PACKAGE}.supervisor import main
del sys.path[0]
main(root, code)
"""


@dataclass(frozen=True)
class Job:
    """One run of one script."""

    script: str
    files: Iterable[tuple[str, bytes]]  # name and content; a repeated name appends to its file
    timeout: float
    # What it imports before it does anything else. If empty, it starts in a new process.
    opening_imports: tuple[str, ...]
    variables: Mapping[str, str]
    adapt: tuple[str, ...] = ()  # the names of the adaptations to apply
    on_gpu: bool = False
    seed: int = 0
    seed_offset: int = 0  # is added to every seed that Paddle gets
    moved: Mapping[str, float] | None = None  # the settings for `guest.incidentals`, to move them
    arguments: tuple[str, ...] = ()
    trace: tuple[Address, ...] | None = None  # record each value, and these arrays whole
    probe: bool = False  # the script has calls of `guest.probe` in it
    # A second time limit, on a clock that stands still while the script waits for a free core.
    own_timeout: float | None = None
    skip_shutdown: bool = False  # end the process as soon as the script has ended
    may_exit_quickly: bool = False  # see `guest.quick_exit`
    has_gaps: bool = False  # GPU code has been cut out of Paddle's libraries
    entry: Entry = "script"  # with any other, `script` is a plan in JSON, and no Python
    # Go on with the files that a suite's last process has left, if the session still has them.
    # Of `files`, only the first is then sent.
    resumes: bool = False
    # What the working folder holds beyond the content of `files`.
    folders: tuple[str, ...] = ()
    links: tuple[tuple[str, str], ...] = ()  # each name, and what it leads to
    data_links: tuple[tuple[str, str], ...] = ()  # see `scripts.data.links_for`
    placed: tuple[tuple[str, str], ...] = ()  # see `guest.placed_files`
    hands_back: bool = False  # send the files that it has written, if it ends well
    executables: tuple[str, ...] = ()
    neighbours: tuple[str, ...] = ()  # see `guest.neighbours`
    times: tuple[tuple[str, float], ...] = ()  # when files and folders were last modified

    @property
    def settings(self) -> dict[str, Any]:
        """The fields that go in the run request. The files are sent before it."""
        return {key: value for key, value in vars(self).items() if key != "files"}


@dataclass(frozen=True)
class JobResult:
    """What the supervisor sends back for a job, or for one test of a suite."""

    report: dict[str, Any]  # still to be validated: a script can influence it
    log: bytes  # standard output and standard error, in the order of their writing
    printed: bytes = b""  # all that it produced, as `guest.printout` gives it
    arrays: bytes = b""  # those that `printed` lists
    outputs: bytes = b""
    stack_dumps: bytes = b""
    trace: bytes = b""


OnProgress = Callable[[JobResult], None]


class Connection:
    """A running environment. It takes jobs one at a time for as long as it is `usable`."""

    def __init__(
        self,
        runtime: Runtime,
        environment: str,
        limits: Limits,
        gpu: Gpu | None,
        mounts: Sequence[Mount] = (),
    ) -> None:
        self.usable = True
        self._keeps_files = False  # those of a suite whose process was cut short
        self._memory = limits.memory
        self._unsent_guest_code = _guest_archive()
        arguments = ["-I", "-c", _BOOTSTRAP, str(len(self._unsent_guest_code))]
        self._channel = runtime.start(environment, arguments, limits, gpu, mounts)

    def run(self, job: Job, on_progress: OnProgress = lambda _: None) -> JobResult:
        """Run a job and give the reply. Raises `Unavailable` if the environment is lost.

        A suite sends its results to `on_progress` as they come: first one with an empty report and
        the ids and slots of its tests as the log, then one for each test. Files that are
        handed back come in pieces, each with its `file` and its `number` in the report.
        """
        self.usable = False
        with self._reporting_lost_environment():
            self._send(job)
        while True:
            with self._reporting_lost_environment():
                receive = partial(self._channel.receive, seconds=job.timeout + 3 * IMPORT_ALLOWANCE)
                header, payload = read_frame(receive)
                if "progress" not in header:
                    stream = io.BytesIO(payload)
                    parts = {name: stream.read(size) for name, size in header["parts"]}
                    report = dict(header["report"])
                    break
            if job.hands_back:
                on_progress(JobResult(header["progress"], payload))
            else:
                on_progress(self._reply(header["progress"], {"log": payload}))
        ending = {key: report.get(key) for key in ("exit_code", "killed", "warm", "seconds")}
        logger.debug("%s ended: %s", job.script, ending)
        self.usable = header.get("usable") is True
        self._keeps_files = header.get("keeps_files") is True
        return self._reply(report, parts)

    @contextmanager
    def _reporting_lost_environment(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, BrokenFrame, KeyError, TypeError, ValueError) as error:
            printed = self._channel.close().strip()
            logger.debug("Lost the environment to %r. It printed: %s", error, printed)
            last_line = printed.rpartition("\n")[2]
            detail = f" ({one_line(last_line, 150)})" if last_line else ""
            raise Unavailable(
                f"The environment ended before it gave a result{detail}. Check this machine with "
                "`paddle-matrix doctor`, and run again. Finished runs are not repeated."
            ) from error

    def _reply(self, report: dict[str, Any], parts: dict[str, bytes]) -> JobResult:
        # The script's folder has a new name each time, which would make equal failures differ.
        folder = f"{self._channel.scratch}/work/"
        text = json.dumps(report, ensure_ascii=False).replace(json.dumps(folder)[1:-1], "")
        for name in parts.keys() & {"log", "printed", "stack_dumps"}:
            parts[name] = parts[name].replace(folder.encode(), b"")
        if "printed" in parts:  # outside Docker, each run has its own temporary folder too
            parts["printed"] = parts["printed"].replace(self._channel.scratch.encode(), b"/tmp")
        return JobResult(json.loads(text.encode(errors="replace")), **parts)

    def close(self) -> None:
        self.usable = False
        self._channel.close()

    def _send(self, job: Job) -> None:
        self._channel.send(self._unsent_guest_code)
        self._unsent_guest_code = b""
        job = replace(job, resumes=job.resumes and self._keeps_files)
        if self._keeps_files and not job.resumes:
            self._channel.send(pack({"request": "reset"}))
        for name, data in islice(job.files, 1 if job.resumes else None):
            self._channel.send(pack({"request": "file", "name": name}, data))
        self._channel.send(pack({"request": "run", "memory": self._memory, **job.settings}))


@cache
def _guest_archive() -> bytes:
    """The guest package as a zip file that Python can run. The same sources give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(Path(guest.__file__).parent.glob("*.py")):
            archive.writestr(zipfile.ZipInfo(f"{_PACKAGE}/{path.name}"), path.read_bytes())
    return buffer.getvalue()


@cache
def guest_digest() -> str:
    return hashlib.sha256(_guest_archive()).hexdigest()
