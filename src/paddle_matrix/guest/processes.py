"""Finds, measures and kills the processes below the supervisor, using Linux's own interfaces."""

import ctypes
import os
import resource
import signal
import time
from contextlib import suppress
from typing import Dict, List, Optional

_PR_SET_DUMPABLE = 4
_PR_CAPBSET_DROP = 24
_PR_SET_CHILD_SUBREAPER = 36
_CAP_IPC_LOCK = 14
_LOCKABLE = 64 << 10
_OOM_COUNTERS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")
_FORK_COUNTERS = ("/sys/fs/cgroup/pids.events", "/sys/fs/cgroup/pids/pids.events")
_libc = ctypes.CDLL(None)


def adopt_orphans() -> None:
    """Become the parent of every descendant whose own parent ends."""
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def set_inspectable(allowed: bool) -> None:
    """Allow or forbid the user's other processes to trace this one or open its files in /proc."""
    _libc.prctl(_PR_SET_DUMPABLE, int(allowed), 0, 0, 0)


def die_first_for_memory() -> None:
    """Have the kernel take this process, and not the supervisor, at the memory limit."""
    with suppress(OSError), open("/proc/self/oom_score_adj", "wb") as stream:
        stream.write(b"1000")


def forbid_locking_memory() -> None:
    """Limit locked memory to 64 KiB, for this process and those that it starts.

    Where it may, Paddle locks 500 MB for the smallest script, which counts against the memory
    limit.
    """
    _libc.prctl(_PR_CAPBSET_DROP, _CAP_IPC_LOCK, 0, 0, 0)  # or root would ignore the limit
    with suppress(ValueError):  # it is lower already
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (_LOCKABLE, _LOCKABLE))


def descendants() -> List[int]:
    """List the ids of the processes below this one.

    Zombies that another process has to collect are left out: Paddle's import leaves some, and they
    cannot be killed.
    """
    children: Dict[int, List[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        fields = _read(f"/proc/{name}/stat").rpartition(")")[2].split()
        if fields and (fields[0] != "Z" or int(fields[1]) == os.getpid()):
            children.setdefault(int(fields[1]), []).append(int(name))
    found = children.pop(os.getpid(), [])
    for pid in found:
        found.extend(children.pop(pid, []))
    return found


def memory_of(pids: List[int]) -> int:
    """Sum the bytes of these processes that the system cannot reclaim. Shared pages count once."""
    total = 0
    for pid in pids:
        rollup, status = _read(f"/proc/{pid}/smaps_rollup"), _read(f"/proc/{pid}/status")
        total += _number(rollup, "Pss_Anon:") or _number(status, "RssAnon:")
    return total << 10


def resident_memory(field: str) -> int:
    """Give a figure from this process's status in bytes, such as `VmRSS:`."""
    return _number(_read("/proc/self/status"), field) << 10


def seconds_waited_for_a_core(pid: Optional[int] = None) -> float:
    """Say how long the main thread of a process, by default this one, has waited to be run."""
    counters = _read(f"/proc/{pid or 'self'}/schedstat").split()
    return int(counters[1]) / 1e9 if counters else 0.0


def oom_kills() -> int:
    """Count the processes in this container that the kernel has killed for lack of memory."""
    return sum(_number(_read(path), "oom_kill") for path in _OOM_COUNTERS)


def refused_forks() -> int:
    """Count the processes and threads that this container's limit has kept from starting."""
    return sum(_number(_read(path), "max") for path in _FORK_COUNTERS)


def has_reached(limit: int) -> bool:
    """Whether this container has come up against its memory limit.

    If it has not, a process that was killed for memory died because the whole host ran short.
    """
    peak = _read("/sys/fs/cgroup/memory/memory.max_usage_in_bytes")
    return int(peak) > 0.9 * limit if peak else _number(_read(_OOM_COUNTERS[0]), "oom") > 0


def reap() -> Dict[int, int]:
    """Collect the children that have ended. Maps each id to its exit code, or minus its signal."""
    ended = {}
    with suppress(ChildProcessError):
        while True:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if not pid:
                break
            ended[pid] = -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
    return ended


def end_descendants(keep: Optional[int] = None) -> bool:
    """Kill every descendant but `keep`. False if any is left after five seconds."""
    deadline = time.monotonic() + 5
    while time.monotonic() < deadline:
        reap()
        remaining = [pid for pid in descendants() if pid != keep]
        if not remaining:
            return True
        for pid in remaining:
            for kill in (os.killpg, os.kill):  # a whole group at once outruns a fork bomb
                with suppress(OSError):
                    kill(pid, signal.SIGKILL)
        time.sleep(0.002)
    return False


def holds_shared_memory() -> bool:
    """Whether any System V shared memory, semaphore or message queue exists."""
    return any(_read(f"/proc/sysvipc/{kind}").count("\n") > 1 for kind in ("shm", "sem", "msg"))


def _read(path: str) -> str:
    try:
        with open(path, encoding="latin-1") as stream:
            return stream.read()
    except OSError:
        return ""


def _number(text: str, key: str) -> int:
    """Give the number that follows the word `key` in `text`, or 0."""
    words = text.split()
    return int(words[words.index(key) + 1]) if key in words else 0
