"""Tells which of a command's Python processes its failure belongs to, if it has one.

A command's own status is not enough. That of `python train.py | tee log` is 0 whatever happens,
and that of Paddle's launcher says nothing of the worker that failed.
"""

import os
from typing import Any, Dict, List, Optional, Set, Tuple


class Process:
    """What is known of one followed process."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.name = ""
        self.rank: Optional[int] = None
        self.parent = 0
        self.is_inline = False  # its code came with `-c` or on standard input
        self.is_launcher = False
        self.stderr: Optional[str] = None  # where that leads, if not to the command's
        self.imported_paddle = False
        self.asked: Set[Tuple[str, str]] = set()  # for what, and for which device
        self.lost_reader = False  # the program that took its output has ended, as `head` does
        self.script: Optional[Dict[str, Any]] = None  # how its code ended, as `runner` says
        self.outputs = b""
        self.status: Optional[int] = None  # negative for a signal
        self.ended_at: Optional[float] = None

    @property
    def error_classes(self) -> List[str]:
        exception = (self.script or {}).get("exception")
        return exception["classes"] if exception else []

    @property
    def has_failed(self) -> bool:
        return bool(self.status or self.error_classes or (self.script or {}).get("failed_tests"))

    @property
    def is_cut_off(self) -> bool:
        """Whether it has failed only because nothing reads its output any more."""
        return self.lost_reader and "BrokenPipeError" in self.error_classes

    @property
    def has_only_exited(self) -> bool:
        """Whether a status is all that it has failed with."""
        script = self.script or {}
        has_cause = any(map(script.get, ("exception", "failed_tests", "exit_message")))
        return (self.status or 0) > 0 and not has_cause

    @property
    def unusual_ending(self) -> Optional[str]:
        if self.status:
            return f"{self.name} ended with status {self.status}"
        is_cut_short = self.status is None and self.script is None
        return f"{self.name} did not run to its end" if is_cut_short else None

    @property
    def says_no(self) -> bool:
        """Whether its status is more like an answer than a failure."""
        return self.has_only_exited and self.status == 1 and not self.imported_paddle


def is_question(process: Process, processes: List[Process]) -> bool:
    """Whether the command may have asked for its failure, as with `python -c "import x"`."""
    if process.stderr == os.devnull or process.is_cut_off:
        return True
    is_hidden = process.stderr is not None
    if process.is_inline:
        return is_hidden or process.has_only_exited or "ImportError" in process.error_classes
    is_captured = is_hidden and any(
        other.pid == process.parent and not other.is_launcher for other in processes
    )
    return is_captured or process.says_no


def culprit(processes: List[Process], has_command_failed: bool) -> Optional[Process]:
    """The first process to fail. One that answered a question counts only if that ended it all."""
    ended = sorted(
        (each for each in processes if each.ended_at), key=lambda each: each.ended_at or 0
    )
    failed = [each for each in ended if each.has_failed and not is_question(each, processes)]
    if not failed and has_command_failed:
        failed = [each for each in ended[-1:] if each.has_failed]
    return _origin_of(failed[0], ended) if failed else None


def _origin_of(process: Process, ended: List[Process]) -> Process:
    """The process, or else its last child if it has only passed on the failure of that."""
    children = [each for each in ended if each.parent == process.pid]
    if not (children and children[-1].has_failed):
        return process
    last = children[-1]
    is_probe = last.is_inline and is_question(last, ended)  # as Paddle 2.4 makes on import
    has_raised = "CalledProcessError" in process.error_classes
    passes_on = has_raised or (process.has_only_exited and not is_probe)
    return _origin_of(last, ended) if passes_on else process


def starting_line(process: Process, processes: List[Process]) -> Optional[Dict[str, Any]]:
    """The user's line at which the parent of a process has raised, if it has."""
    scripts = (each.script or {} for each in processes if each.pid == process.parent)
    frames = (
        frame for each in scripts for frame in (each.get("exception") or {}).get("frames", ())
    )
    return next((frame for frame in frames if frame["module"] == "__main__"), None)


def joined_script(processes: List[Process]) -> Dict[str, Any]:
    """What the processes of a command that ended well say together, as one script would."""
    # A parent's time includes its children's imports.
    parents = {each.parent for each in processes if each.imported_paddle}
    own = (each for each in processes if not (each.pid in parents or each.is_launcher))
    timed = [each.script for each in own if each.script and each.imported_paddle]
    scripts = [each.script for each in processes if each.script and not each.is_launcher]
    joined: Dict[str, Any] = {"ending": "finished"}
    for fact in ("used_gpu", "loaded_cudnn", "draws_unseeded", "reads_exit_codes"):
        joined[fact] = any(script.get(fact) for script in scripts)
    if timed:
        joined["seconds"] = sum(script["seconds"] for script in timed)
        joined["peak_memory"] = max(script["peak_memory"] for script in timed)
    return joined
