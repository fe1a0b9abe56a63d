"""Runs a command in the script's place, and reports on its Python processes as on one script.

Each of those starts anew through `handover`, runs in `followed`, and reports to `followers`.
"""

import faulthandler
import json
import os
import pkgutil
import shutil
import signal
import subprocess
import sys
from typing import Any, Callable, Dict

from . import processes
from .absences import Absences
from .followers import Followers
from .installation import add_program, base_folder, install
from .os_text import to_os
from .stack_dumps import request_signal

JOB = "job.json"  # in the folder of `base_folder`

_PYTHON_NAMES = [f"python3.{minor}" for minor in range(5, 16)]
# What prepares the machine of the command's owner. The environment is prepared already.
_NO_PIP = "#!/bin/sh\necho 'pip is skipped: paddle-matrix installs requirements before a run.'\n"
_NO_CONDA = """\
#!/bin/bash
[[ $1 == run ]] || exit 0
shift
while [[ $1 == -* ]]; do case $1 in -n|--name|-p|--prefix) shift;; esac; shift; done
exec "$@"
"""
_STAND_INS = {"pip": _NO_PIP, "pip3": _NO_PIP, "conda": _NO_CONDA, "activate": ""}
# The arguments with which each takes the links to `--data` for folders, as `data_links` explains.
_FOLLOWING_LINKS = {
    "find": '-L "$@"',
    "ls": '-L "$@"',
    "du": '-L "$@"',
    "cp": '"$@" $(case " $* " in *" -- "*) ;; *) echo -L;; esac)',  # last, to outrank `-a`
    "tar": '"$@" $(case " $* " in *" -- "*) ;; *) echo --dereference;; esac)',
}


def run_command(job: Dict[str, Any], send: Callable[..., None]) -> None:
    """Run the job's command, and end this process as the command, or its culprit, has ended."""
    work = os.getcwd()
    with open(to_os(job["script"]), encoding="utf-8") as stream:
        plan = json.load(stream)
    os.unlink(stream.name)
    _prepare(dict(job, **plan), work)
    send("started-program", wait=True)
    began = os.stat(os.path.join(base_folder(work), JOB)).st_ctime  # by the clock of the files
    followers = Followers(work, send, Absences(work, plan, began))
    signal.signal(request_signal(), lambda *_: followers.dump_stacks())
    processes.adopt_orphans()
    # A shell says what is wrong with a program that cannot be started.
    words = ["bash", "-c", 'exec "$@"', "bash", *map(to_os, plan["words"])]
    command = subprocess.Popen(words, cwd=os.path.join(work, to_os(plan["folder"])))
    status = followers.follow(command.pid)
    _end_as(followers.report(status))


def _prepare(job: Dict[str, Any], work: str) -> None:
    following = {name: shutil.which(name) for name in _FOLLOWING_LINKS if job["data_links"]}
    package = __name__.partition(".")[0]
    archive = os.path.dirname(os.path.dirname(__file__))
    standard_path = [archive, *(path for path in sys.path if path.startswith(sys.base_prefix))]
    handover = (pkgutil.get_data(package, "handover.py") or b"").decode()
    call = f"hand_over({package!a}, {standard_path!a}, {work!a})"
    install(job["installation"], work, f"{handover}\n{call}\n")
    for name in _PYTHON_NAMES:  # as a README may have it
        add_program(work, name, f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    os.environ["TIMEFORMAT"] = ""  # so that bash's `time` prints nothing
    for name, text in _STAND_INS.items():
        add_program(work, name, text)
    for name in filter(following.get, following):
        add_program(work, name, f"#!/bin/sh\nexec {following[name]} {_FOLLOWING_LINKS[name]}\n")
    for name in job["log_folders"]:
        os.makedirs(os.path.join(work, to_os(name)), exist_ok=True)
    with open(os.path.join(base_folder(work), JOB), "w", encoding="utf-8") as stream:
        json.dump(dict(job, pipes=[os.fstat(number).st_ino for number in (1, 2)]), stream)


def _end_as(status: int) -> None:
    if status < 0:
        faulthandler.disable()
        os.kill(os.getpid(), -status)
    os._exit(status & 0xFF)
