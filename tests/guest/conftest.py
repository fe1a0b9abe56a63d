import json
import re
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache

import pytest

from paddle_matrix.config.matrix import Limits, Matrix
from paddle_matrix.config.options import Options
from paddle_matrix.execution.host import Host
from paddle_matrix.progress import Monitor
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.runtimes.connection import Connection, Job
from tests.support.own_python import OwnPython
from tests.support.records import environment

# Some of those that the host sets for every script.
USUAL_VARIABLES = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONHASHSEED": "1",
}


@dataclass
class Ran:
    report: dict
    log: str
    pieces: list  # of all that it produced, each after its origin

    @property
    def printed(self):
        """Each piece of standard output, after the lines that printed it."""
        return [(o["places"], text) for o, text in self.pieces if o["stream"] == "stdout"]

    def texts(self, stream):
        """The text of a stream, by the path and the key that it has there."""
        found = {}
        for origin, text in self.pieces:
            if origin["stream"] == stream:
                place = ": ".join(filter(None, [origin["path"], origin["key"]]))
                found[place] = found.get(place, "") + text
        return found

    @property
    def visible(self):
        """The exit code and the log, less glog's lines, which carry the time."""
        return self.report["exit_code"], re.sub(r"(?m)^[IW]\d{4} .*\n", "", self.log)


@pytest.fixture(scope="module")
def run_script(engine):
    """Runs scripts one after another in one container of Paddle 1.6.1, warm where they can be."""
    host = Host(Options(runtime="docker"), Matrix(), Monitor())
    layer = host.layer(environment("1.6.1"))
    image = host.provisioner.wait(host.provisioner.request(layer))

    def run(text, variables=None, *, files=None, name="script.py", arguments=(), warm=True, **more):
        job = Job(
            script=name,
            files=[(path, data.encode()) for path, data in {name: text, **(files or {})}.items()],
            timeout=120,
            opening_imports=("paddle", "paddle.fluid") if warm else (),
            variables=USUAL_VARIABLES | (variables or {}),
            adapt=("cpu-place", "seed", "rename"),
            arguments=arguments,
            **more,
        )
        reply = session.run(job)
        assert session.usable
        printed = json.loads(reply.printed)
        pieces = [(printed["origins"][number], text) for number, text in printed["pieces"]]
        return Ran(reply.report, reply.log.decode(errors="backslashreplace"), pieces)

    with closing(Connection(host.runtime, image, host.limits, None)) as session:
        yield run


@pytest.fixture(scope="module")
def run_plainly(run_script):
    """Runs `NAME=VALUE python script.py` in the same container, with no guest in its process."""

    def run(text, variables=None, *, files=None, name="script.py", arguments=()):
        starter = (
            "import os, sys\n"
            "os.remove(__file__)\n"
            "os.dup2(2, 1)\n"  # one pipe, as on a terminal, keeps the order of the two streams
            f"command = [sys.executable, {name!a}, *{arguments!a}]\n"
            f"os.execve(sys.executable, command, dict(os.environ, **{variables or {}!a}))"
        )
        return run_script(starter, files={name: text, **(files or {})}, name="-.py", warm=False)

    return run


@pytest.fixture(scope="module")
def evidence_of(tmp_path_factory, x86_64):
    """Runs scripts on this Python, with a made-up Paddle. `opening` is put before each."""
    python, connections = OwnPython(tmp_path_factory.mktemp("own-python")), ExitStack()

    @cache
    def connection_to(release):
        python.install(release)
        return connections.enter_context(closing(Connection(python, release, Limits(), None)))

    def run(text, *, release="2.6.2", opening="import paddle\n", files=None, timeout=120, **more):
        files = {"script.py": opening + text, **(files or {})}
        job = Job(
            script="script.py",
            files=[(path, data.encode()) for path, data in files.items()],
            timeout=timeout,
            opening_imports=("paddle",) if opening else (),
            variables=USUAL_VARIABLES,
            **more,
        )
        return Evidence.model_validate(connection_to(release).run(job).report)

    with connections:
        yield run
