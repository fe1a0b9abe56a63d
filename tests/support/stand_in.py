"""A runtime that runs nothing, for testing scheduling, confirming and caching in milliseconds.

It takes the place of the engine and the guest, and speaks their protocol. All above it is real.
The stand-in for the package index goes with it.
"""

import io
import json
from dataclasses import dataclass

from packaging.requirements import Requirement

from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import Unavailable
from paddle_matrix.guest.frames import pack, read_frame
from paddle_matrix.guest.printout import Origin, Printout
from paddle_matrix.guest.self_check import MARKER
from paddle_matrix.planning.packages import Unsolvable
from paddle_matrix.provision.layers.assemble import Foundation
from paddle_matrix.runtimes.base import Capacity


@dataclass(frozen=True)
class Seen:
    """One run of a script, as the stand-in was asked for it."""

    script: str
    source: str
    versions: dict  # of Paddle, Python and each package, read from the environment's files
    variables: dict
    seed: int
    warm: bool
    gpu: object
    container: int
    is_moved: bool = False  # its clock and the other incidentals
    seed_offset: int = 0

    @property
    def paddle(self):
        return self.versions["paddle"]


@dataclass(frozen=True)
class Passes:
    """A run that passes, with what the script's last line printed and what it took."""

    prints: str = ""
    seconds: float = 0.01
    memory: int = 1 << 20
    warns: str = ""


@dataclass(frozen=True)
class Fails:
    """A run that prints, and then fails. With `tests`, unittest has caught those assertions."""

    prints: str = ""
    message: str = "the bug"
    tests: tuple = ()
    test_name: str = "f"


class StandInRuntime:
    """`behaviour(seen)` says whether or how a script `Passes`, or raises to lose the container.

    For a failure inside Paddle it may give the message, and for one in the script an exception.
    """

    name = "docker"
    identity = "stand-in"
    capacity = Capacity(cores=2, memory=16 << 30)

    def __init__(self):
        self.store = _Store()
        self.behaviour = lambda seen: True
        self.is_sound = lambda seen: True  # whether the self-check computes the right numbers
        self.draws = lambda seen: "0.5"  # Paddle's first random numbers
        self.cards, self.runs, self.self_checks, self.containers = [], [], [], []

    def find_gpus(self, provisioner):
        if not self.cards:
            raise Unavailable("No NVIDIA GPU was found.")
        return self.cards

    def check_toolkit(self, provisioner):
        pass

    def fingerprint(self, environment):
        return None

    def clear_leftovers(self):
        pass

    def start(self, environment, arguments, limits, gpu, mounts=()):
        channel = _Channel(self, self.store.layers[environment], gpu, skip=int(arguments[-1]))
        self.containers.append(channel)
        return channel


class _Store:
    """Has every layer already, so that nothing is downloaded."""

    foundation = Foundation("stand-in", has_glibc=True, avx=True)
    disk = None

    def __init__(self):
        self.layers = {}

    def find(self, layer):
        self.layers[layer.key] = layer
        return layer.key

    def built(self, layers):
        return {layer.key for layer in layers}

    def publish(self, layer, handle, name):
        return handle


class _Channel:
    scratch = "/tmp"

    def __init__(self, runtime, layer, gpu, skip):
        self._runtime, self._versions, self._gpu = runtime, _versions_in(layer), gpu
        self._unread, self._skip = b"", skip  # the guest's own code comes first
        self._answer = io.BytesIO()
        self.closed = False

    def send(self, data):
        self._unread += data

    def receive(self, size, seconds):
        if self._unread:
            requests = io.BytesIO(self._unread[self._skip :])
            self._unread, self._skip = b"", 0
            self._answer = io.BytesIO(self._answer_to(requests))
        return self._answer.read(size)

    def close(self):
        self.closed = True
        return ""

    def _answer_to(self, requests):
        job, source = read_frame(requests.read)
        while job["request"] != "run":
            job, _ = read_frame(requests.read)
        seen = Seen(
            job["script"],
            source.decode(),
            self._versions,
            job["variables"],
            job["seed"],
            bool(job["opening_imports"]),
            self._gpu,
            id(self),
            bool(job["moved"]),
            job["seed_offset"],
        )
        report, log = self._self_check(seen) if MARKER.encode() in source else self._script(seen)
        report["warm"] = seen.warm
        printed, last_line = Printout(), len(seen.source.splitlines())
        if log:
            printed.add(Origin("stdout", f"{seen.script}:{last_line}"), log)
        if warning := report.pop("warning", ""):
            printed.add(Origin("warning", ""), f"x.py:1: UserWarning: {warning}\n".encode())
        printed.read_clock = seen.is_moved and "time" in seen.source
        parts = {"log": log, **printed.parts(process=1000 if seen.is_moved else 7)}
        sizes = [(name, len(data)) for name, data in parts.items()]
        return pack({"report": report, "parts": sizes, "usable": True}, b"".join(parts.values()))

    def _self_check(self, seen):
        self._runtime.self_checks.append(seen)
        loaded = {name: seen.versions.get(name) for name in ("paddle", "python", "numpy", "cudnn")}
        answer = loaded | {"core": "core_avx", "computed": self._runtime.is_sound(seen)}
        answer["draws"] = self._runtime.draws(seen)
        return {"exit_code": 0}, f"{MARKER}{json.dumps(answer)}\n".encode()

    def _script(self, seen):
        self._runtime.runs.append(seen)
        result = self._runtime.behaviour(seen)
        used_gpu = seen.gpu is not None
        if isinstance(passes := Passes() if result is True else result, Passes):
            script = {"ending": "finished", "used_gpu": used_gpu}
            script |= {"seconds": passes.seconds, "peak_memory": passes.memory}
            report = {"exit_code": 0, "script": script, "warning": passes.warns}
            return report, passes.prints.encode()
        frames = [
            {"file": "x.py", "line": 1, "function": "f", "module": module, "code": "f()"}
            for module in ("__main__", "paddle")
        ]
        fails = result if isinstance(result, Fails) else Fails(message=result or "the bug")
        raised = {"classes": ["ValueError"], "message": fails.message, "frames": frames}
        if isinstance(result, SystemExit):
            script = {"ending": "exited", "used_gpu": used_gpu}
            return {"exit_code": result.code, "script": script}, b"1 of 2 checks failed\n"
        if isinstance(result, Exception):
            raised = {
                "classes": [type(result).__name__],
                "message": str(result),
                "frames": frames[:1],
            }
        script = {"ending": "raised", "exception": raised, "used_gpu": used_gpu}
        if fails.tests:
            caught = {
                "classes": ["AssertionError"],
                "frames": [frames[0] | {"function": fails.test_name}],
            }
            tests = [caught | {"message": message} for message in fails.tests]
            script = {"ending": "exited", "failed_tests": tests, "used_gpu": used_gpu}
        return {"exit_code": 1, "script": script}, fails.prints.encode()


def _versions_in(top):
    """What an image would hold, going by the names of the files that it is built from."""
    versions = {}
    for layer in top.stack:
        for name in layer.removes:
            del versions[name]
        for archive in layer.archives:
            file = archive.alternatives[0].name
            name, version = file.replace("10.0-linux-x64-v", "").lower().split("-")[:2]
            name = "cudnn" if name.startswith("nvidia_cudnn") else name
            name = "paddle" if name.startswith("paddlepaddle") else name.replace("_", "-")
            versions[name] = version.partition(".post")[0]
    return versions


def _pythons(first, last):
    return [f"3.{minor}" for minor in range(first, last + 1)]


class StandInIndex:
    """A few packages with no dependencies. One that is not listed suits every Python as it is."""

    def __init__(self):
        self.published = {
            "numpy": {
                "1.18.1": _pythons(6, 8),
                "1.18.2": _pythons(6, 8),
                "1.21.6": _pythons(7, 10),
                "1.25.1": _pythons(9, 11),
                "2.0.2": _pythons(9, 12),
                "2.1.1": _pythons(10, 13),
                "2.2.6": _pythons(10, 13),
                **{v: _pythons(11, 13) for v in ("2.3.0", "2.3.5", "2.4.1", "2.4.3", "2.4.6")},
            },
            "toolz": dict.fromkeys(["0.9.0", "1.0.0"], _pythons(6, 13)),
            "sdist-only": {"1.0": []},
        }
        self.conflicts = []  # sets of pins that cannot be installed together
        self.questions = []

    def versions(self, package):
        return self.published.get(package, {})

    def solve(self, *queries):
        self.questions.append(queries)
        query = queries[-1]  # the most lenient
        kept = dict(pin.split("==") for pin in (*query.pinned, *query.preferred))
        chosen = {}
        for requirement in map(Requirement, query.requirements):
            name, own = requirement.name, kept.get(requirement.name)
            published = self.published.get(name, {own: [query.python]} if own else {})
            there = [version for version in published if query.python in published[version]]
            fitting = list(requirement.specifier.filter(there))
            if not fitting:
                raise Unsolvable(f"There is no {requirement}.")
            chosen[name] = own if own in fitting else fitting[-1]
        if any(pins <= {f"{n}=={v}" for n, v in chosen.items()} for pins in self.conflicts):
            raise Unsolvable("They conflict.")
        return tuple(
            File(name=f"{name.replace('-', '_')}-{version}-py3-none-any.whl", sha256="0" * 64)
            for name, version in chosen.items()
            if name not in query.left_out
        )
