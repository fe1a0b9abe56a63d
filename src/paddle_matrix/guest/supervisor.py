"""The first process of a session. It runs the host's jobs in turn, and cleans up after each."""

import array
import importlib.util
import os
import resource
import select
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from typing import Any, Dict, List, Optional, Set, Tuple

from . import gaps, processes
from .captured import take_captured
from .frames import MAX_HEADER, BrokenFrame, pack, read_frame
from .incidentals import skip_process_ids
from .native_exits import has_exited_natively
from .neighbours import Neighbours
from .os_text import to_os
from .placed_files import PlacedFiles
from .scratch import Scratch
from .watch import IMPORT_ALLOWANCE, HostGone, Log, Pipes, Watch
from .written_files import WrittenFiles

_IDLE_SECONDS = 600  # a host that vanished without closing the connection
# Imports the guest from the folders given as arguments, so that nothing on the user's PYTHONPATH
# can take the place of a module that it needs.
_LAUNCH = f"""\
import sys
startup_path, startup_modules = sys.path[:], set(sys.modules)
sys.path[:] = sys.argv[3:]
from {__name__.partition(".")[0]}.launcher import main
main(startup_path, startup_modules)
"""
# Variables that name the job's own files, or ask for output while Paddle is imported. A warm
# launcher has seen neither the files nor the job's log, so a job with one of these starts cold.
_COLD_PREFIXES = (
    *("PYTHONPATH", "PYTHONUSERBASE", "LD_"),
    *("GLOG_", "PYTHONDEVMODE", "PYTHONPROFILEIMPORTTIME", "PYTHONVERBOSE", "PYTHONWARNINGS"),
)


def main(root: str, guest: bytes) -> None:
    """Serve the host until it leaves. `root` is the writable folder, `guest` this package's zip."""
    processes.adopt_orphans()
    processes.set_inspectable(False)
    processes.forbid_locking_memory()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # which process 1 never receives
    in_container = os.getpid() == 1
    scratch = Scratch(root, guest, in_container)
    try:
        with suppress(EOFError, HostGone, BrokenPipeError):
            Supervisor(scratch, in_container).serve()
    finally:
        if not in_container:
            processes.end_descendants()
            scratch.discard()


class Launcher:
    """Starts and controls a launcher process. A warm one serves many jobs, a cold one just one."""

    def __init__(self, scratch: Scratch, variables: Dict[str, str], warm: bool) -> None:
        self.variables = variables
        self.process: Optional["subprocess.Popen[bytes]"] = None  # noqa: UP037
        self.ready_message: Optional[Dict[str, Any]] = None  # stays None if it does not get ready
        self.log = Log()  # what it printed until then
        self._socket, launcher_end = socket.socketpair()
        output, output_end = os.pipe()
        mode = "warm" if warm else "cold"
        arguments = [str(launcher_end.fileno()), mode, scratch.guest, *sys.path]
        try:
            with launcher_end:
                self.process = subprocess.Popen(
                    [sys.executable, "-c", _LAUNCH, *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=output_end,
                    stderr=output_end,
                    pass_fds=[launcher_end.fileno()],
                    cwd=scratch.home if warm else scratch.work,  # for relative paths in variables
                    env=_environment(scratch, variables),
                    start_new_session=True,
                )
            self._wait_until_ready(output)
        except (OSError, ValueError) as error:  # such as a variable that is too long
            self.log.add(f"Python could not be started: {error}\n".encode(errors="replace"))
        finally:
            os.close(output)
            os.close(output_end)
        self.home_folders = scratch.home_folders()  # Paddle makes some on import

    def _wait_until_ready(self, output: int) -> None:
        """Read the launcher's output until it says that it is ready, ends, or takes too long."""
        deadline = time.monotonic() + IMPORT_ALLOWANCE
        while time.monotonic() < deadline:
            ready = select.select([0, output, self._socket.fileno()], [], [], 1)[0]
            if 0 in ready:
                raise HostGone
            if output in ready:
                self.log.add(os.read(output, 1 << 20))
            elif ready:
                with suppress(EOFError, BrokenFrame, OSError):
                    self.ready_message = read_frame(self._socket.recv)[0]
                return

    def can_run(self, opening_imports: List[str], own_modules: Set[str]) -> bool:
        """Whether a script would begin by importing just what this launcher has imported."""
        return (
            self.ready_message is not None
            and self.ready_message["imported"] in opening_imports
            and own_modules.isdisjoint(self.ready_message["modules"])
        )

    @property
    def alive(self) -> bool:
        """Whether the launcher got ready and is still running.

        It sends only one message, so a socket that is readable again has been closed.
        """
        return self.ready_message is not None and not select.select([self._socket], [], [], 0)[0]

    def start(self, job: Dict[str, Any], pipes: Pipes) -> None:
        """Send the launcher a job, with the ends of the pipes that the script writes to."""
        if self.process:
            self.process.send_signal(signal.SIGCONT)  # in case an earlier script stopped it
        rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", pipes))
        self._socket.sendmsg([b"!"], [rights])
        self._socket.sendall(pack(job))


class Supervisor:
    """Reads requests from standard input, and writes each job's result to standard output."""

    def __init__(self, scratch: Scratch, in_container: bool) -> None:
        self._scratch = scratch
        self._in_container = in_container
        self._warm: Optional[Launcher] = None
        self._failed_variables: List[Dict[str, str]] = []  # with which Paddle did not import
        self._wakeup, wakeup_end = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wakeup_end)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def serve(self) -> None:
        """Handle requests until the host goes quiet, or a job leaves what cannot be removed."""
        usable = self._scratch.reset()
        while usable and select.select([0], [], [], _IDLE_SECONDS)[0]:
            request, payload = read_frame(partial(os.read, 0))
            if request["request"] == "file":
                self._scratch.append(request["name"], payload)
                continue
            if request["request"] == "reset":
                usable = self._scratch.reset()
                continue
            watch = self._run(request)
            # The remaining tests of a suite may go on with the files that the earlier ones wrote.
            was_cut_short = watch.report.get("exit_code") != 0 or "test" in watch.report
            keeps_files = (
                request["entry"] == "pytest" and was_cut_short and self._scratch.restore_guest()
            )
            usable = watch.report.pop("clean") and (keeps_files or self._scratch.reset())
            parts = watch.parts()
            sizes = [(name, len(data)) for name, data in parts.items()]
            header = {"report": watch.report, "parts": sizes, "usable": usable}
            header["keeps_files"] = keeps_files
            if len(pack(header)) > MAX_HEADER:
                del watch.report["script"]
            _send(header, b"".join(parts.values()))

    def _run(self, job: Dict[str, Any]) -> Watch:
        """Run one job, and complete its report."""
        if not job["resumes"]:
            self._scratch.complete(job)
        renamed = self._rename_if_shadowing(job)
        neighbours = Neighbours(self._scratch.work, job.pop("neighbours"))
        if job["moved"]:
            skip_process_ids()
        launcher = self._launcher(job)
        self._scratch.link_data(job["data_links"])
        placed = PlacedFiles(self._scratch.work, job.pop("placed"))
        written = None if job["entry"] == "pytest" else WrittenFiles(self._scratch)
        oom_kills, refused_forks = processes.oom_kills(), processes.refused_forks()
        watch, clean = self._start_and_watch(job, launcher)
        if renamed:
            watch.report["adaptations"].append("rename")
        watch.report.update(
            warm=launcher is self._warm,
            looked_for=neighbours.looked_for(),
            read_placed=placed.read(),
            read_gpu_code=gaps.was_read(self._scratch.root),
            exited_natively=has_exited_natively(self._scratch.root),
            oom_killed=self._in_container and processes.oom_kills() > oom_kills,
            out_of_processes=self._in_container and processes.refused_forks() > refused_forks,
            reached_limit=self._in_container and processes.has_reached(job["memory"]),
            clean=clean and not (self._in_container and processes.holds_shared_memory()),
        )
        if written and watch.report.get("exit_code") == 0:
            if job["hands_back"]:
                for number, (name, data) in enumerate(written.pieces(watch.launcher_logs)):
                    _send({"progress": {"file": name, "number": number}}, data)
            else:
                written.add_to(watch.printout, watch.launcher_logs)
        return watch

    def _start_and_watch(self, job: Dict[str, Any], launcher: Launcher) -> Tuple[Watch, bool]:
        """Watch a script to its end. Also says whether each process that it left could be ended."""
        reading, writing = (Pipes(*ends) for ends in zip(*(os.pipe() for _ in Pipes._fields)))
        memory = None if self._in_container else job["memory"]
        forward = self._send_progress if job["entry"] == "pytest" else None
        watch = Watch(reading, job["timeout"], job["own_timeout"], memory, forward)
        if launcher is not self._warm:
            watch.log.add(launcher.log.content())
        if launcher.alive:
            launcher.start(job, writing)
            watch.run(self._wakeup)
        keep = self._warm.process.pid if self._warm and self._warm.process else None
        clean = processes.end_descendants(keep)
        watch.drain()
        if job["entry"] == "pytest":
            for output in take_captured(self._scratch.root):
                watch.log.add(output)
        for descriptor in (*reading, *writing):
            os.close(descriptor)
        return watch, clean

    def _send_progress(self, report: Dict[str, Any], payload: bytes) -> None:
        """Send the host a part of a job's result, ahead of the rest."""
        if report:
            report["read_gpu_code"] = gaps.was_read(self._scratch.root)
        _send({"progress": report}, payload)

    def _rename_if_shadowing(self, job: Dict[str, Any]) -> bool:
        """Rename a script that would be imported in place of a module, such as paddle.py.

        True if it was renamed. If that is not asked for, the job is told which module it shadows.
        """
        stem = os.path.splitext(to_os(job["script"]))[0]
        if not stem.isidentifier() or stem in ("__main__", *sys.builtin_module_names):
            return False
        if importlib.util.find_spec(stem) is None:
            return False
        if "rename" not in job["adapt"]:
            job["shadows"] = stem
            return False
        old, job["script"] = job["script"], f"{stem}-script.py"
        os.rename(*(os.path.join(self._scratch.work, to_os(name)) for name in (old, job["script"])))
        return True

    def _launcher(self, job: Dict[str, Any]) -> Launcher:
        """Choose the warm launcher if that changes nothing for the script, or start a cold one."""
        warm = self._warm_launcher(job["variables"]) if job["opening_imports"] else None
        if warm and warm.can_run(job["opening_imports"], _module_names(self._scratch.work)):
            self._scratch.restore_home(warm.home_folders)
            return warm
        if not job["resumes"]:
            self._scratch.restore_home([])
        return Launcher(self._scratch, job["variables"], warm=False)

    def _warm_launcher(self, variables: Dict[str, str]) -> Optional[Launcher]:
        """Reuse or start a launcher that has imported Paddle with these variables.

        None if they call for a cold start, or if the import fails. A cold start then shows why.
        """
        needs_cold = any(name.startswith(_COLD_PREFIXES) for name in variables)
        if needs_cold or variables in self._failed_variables:
            return None
        if not (self._warm and self._warm.alive and self._warm.variables == variables):
            processes.end_descendants()
            self._warm = Launcher(self._scratch, variables, warm=True)
        if self._warm.ready_message is None:
            processes.end_descendants()  # the import may be hanging
            self._warm = None
            self._failed_variables.append(variables)
        return self._warm


def _send(header: Dict[str, Any], payload: bytes) -> None:
    sys.stdout.buffer.write(pack(header, payload))
    sys.stdout.buffer.flush()


def _environment(scratch: Scratch, variables: Dict[str, str]) -> Dict[str, str]:
    converted = {to_os(name): to_os(value) for name, value in variables.items()}
    return {**os.environ, **converted, "HOME": scratch.home, "TMPDIR": scratch.root}


def _module_names(folder: str) -> Set[str]:
    """Give the module names under which the files in `folder` could be imported."""
    return {name[:-3] if name.endswith(".py") else name for name in os.listdir(folder)}
