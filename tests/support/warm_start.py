"""Runs the command in a process that is forked from one which has done its imports.

Those are most of what a short command takes. All else is as in a new process, with its own folder,
variables and standard streams.
"""

import multiprocessing
import os
import pkgutil
import sys
import tempfile
from pathlib import Path

import paddle_matrix
from paddle_matrix.cli.main import main

_MODULES = [
    module.name
    for module in pkgutil.walk_packages(paddle_matrix.__path__, "paddle_matrix.")
    if not module.name.startswith(("paddle_matrix.guest.", "paddle_matrix.__main__"))
]
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([*_MODULES, "filelock", "pypi_simple", __name__])


def run_warm(arguments, folder, variables):
    """Gives the exit status, the standard output and the standard error."""
    with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
        streams = {1: out.name, 2: err.name}
        process = _CONTEXT.Process(target=_command, args=(arguments, folder, variables, streams))
        process.start()
        try:
            process.join()
        finally:
            process.kill()  # if the test has run out of time
        return process.exitcode, *(Path(name).read_text("utf-8") for name in streams.values())


def _command(arguments, folder, variables, streams):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    for number, name in streams.items():
        os.dup2(os.open(name, os.O_WRONLY | os.O_APPEND), number)
    sys.argv = ["paddle-matrix", *arguments]
    main()
