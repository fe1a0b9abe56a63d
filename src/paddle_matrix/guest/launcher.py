"""The process that forks scripts, after importing Paddle if it is to start them warm."""

import array
import atexit
import importlib
import linecache
import os
import socket
import sys
from functools import partial
from importlib.machinery import PathFinder
from typing import Any, Dict, List, Set, Tuple

from . import gaps, processes
from .frames import pack, read_frame
from .heap import Heap
from .quick_exit import QuickExit
from .runner import Events, run_script
from .stack_dumps import dump_stacks_to
from .watch import Pipes


def main(startup_path: List[str], startup_modules: Set[str]) -> None:
    """Tell the supervisor that this process is ready, and fork a script for each job.

    The arguments are `sys.path` and the names in `sys.modules` from before the guest was imported.
    This returns only in a script's process, so that Python shuts down there as it usually does.
    """
    channel = socket.socket(socket.AF_UNIX, fileno=int(sys.argv[1]))
    warm, archive = sys.argv[2] == "warm", sys.argv[3]
    sys.argv = [archive]  # Paddle 1.x would take "-c" for a flag of its own
    forget_launch_code()
    standard_path, guest_modules = sys.path[:], set(sys.modules) - startup_modules
    sys.path[:] = filter(None, startup_path)  # less the "" that -c adds
    own_folders = [path for path in sys.path if path not in standard_path]
    processes.set_inspectable(False)
    quick_exit = QuickExit()
    imported = _import_paddle() if warm else None
    quick_exit.note_modules()
    modules = sorted({name.partition(".")[0] for name in sys.modules})
    for standard in (1, 2):  # the supervisor stops reading them now
        _redirect(standard, os.open(os.devnull, os.O_WRONLY))
    heap = Heap() if warm else None
    channel.sendall(pack({"imported": imported, "modules": modules}))
    job, pipes = _fork_on_request(channel)
    channel.close()
    scratch = os.path.dirname(archive)
    _prepare_script_process(pipes, os.path.join(scratch, "work"))
    if not getattr(sys.flags, "safe_path", False):  # PYTHONSAFEPATH, from Python 3.11 on
        sys.path.insert(0, os.getcwd())
        own_folders.insert(0, os.getcwd())
    forget_shadowed(guest_modules, own_folders)
    dump_stacks_to(pipes.stack_dumps)
    if job["has_gaps"]:
        gaps.watch(scratch)
    events = Events(pipes.events)
    if heap:
        atexit.register(_check_heap, heap, events)
    if warm and job["may_exit_quickly"]:
        quick_exit.prepare()
    run_script(job, events)
    quick_exit.allow(partial(events.send, "quick-exit"))


def forget_launch_code() -> None:
    """Python 3.13 keeps the text of -c, and would show it in the tracebacks of a script."""
    linecache.clearcache()
    getattr(linecache, "_interactive_cache", {}).clear()


def _check_heap(heap: Heap, events: Events) -> None:
    if not heap.is_sound():
        events.send("heap-damaged")


def _import_paddle() -> str:
    """Import Paddle, and name the module that a script would import to get the same state."""
    paddle = importlib.import_module("paddle")
    if hasattr(paddle, "fluid") or hasattr(paddle, "base"):
        return "paddle"
    return importlib.import_module("paddle.fluid").__name__


def _fork_on_request(channel: socket.socket) -> Tuple[Dict[str, Any], Pipes]:
    """Fork for each job that arrives. Returns only in the process of a script.

    It gives the job, and the pipes that the script writes to.
    """
    while True:
        descriptors = array.array("i")
        space = socket.CMSG_SPACE(len(Pipes._fields) * descriptors.itemsize)
        _, rights, _, _ = channel.recvmsg(1, space)
        if not rights:
            os._exit(0)
        descriptors.frombytes(rights[0][2])
        job, _ = read_frame(channel.recv)
        parent = os.fork()
        if not parent:
            _fork_script(channel)
            return job, Pipes(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        while os.WIFSTOPPED(os.waitpid(parent, os.WUNTRACED)[1]):
            os.kill(parent, 9)


def _fork_script(channel: socket.socket) -> None:
    """Fork the script's process and return in it. The parent waits for it, and then exits.

    The parent does not collect the exit status, so that the supervisor gets it whether or not the
    script has killed its parent.
    """
    os.setsid()
    script = os.fork()
    if script:
        try:
            channel.close()
            os.waitid(os.P_PID, script, os.WEXITED | os.WNOWAIT)
        finally:
            os._exit(0)


def _prepare_script_process(pipes: Pipes, work: str) -> None:
    """Give this process its own process group, the job's output and the working folder."""
    os.setpgid(0, 0)
    processes.set_inspectable(True)
    processes.die_first_for_memory()
    _redirect(1, pipes.stdout)
    _redirect(2, pipes.stderr)
    os.chdir(work)


def _redirect(standard: int, descriptor: int) -> None:
    os.dup2(descriptor, standard)
    os.close(descriptor)


def forget_shadowed(modules: Set[str], folders: List[str]) -> None:
    """Take out of `sys.modules` those of `modules` that the user has a file for in `folders`.

    The script then imports the user's file, as it would if the guest had imported nothing.
    """
    for name in modules.difference(sys.builtin_module_names):
        spec = PathFinder.find_spec(name.partition(".")[0], folders)
        if spec and spec.has_location:
            sys.modules.pop(name, None)
