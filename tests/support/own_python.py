"""Runs the real guest on the tests' own Python, with `made_up_paddle` as Paddle.

That needs no engine and no download, and reaches what no CPU image can, such as a GPU cell.
"""

import site
import venv
from pathlib import Path

import numpy

from paddle_matrix.guest.self_check import MARKER
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.layers.layout import PYTHON_PREFIX
from paddle_matrix.runtimes.local import LocalRuntime
from paddle_matrix.storage import Cache


class OwnPython:
    """A runtime whose environments are named by their release."""

    def __init__(self, folder):
        self._folder, self._local = folder, LocalRuntime(Cache(folder / "cache"), Monitor())

    def install(self, release):
        prefix = self._folder / release / PYTHON_PREFIX
        venv.create(prefix, symlinks=True)
        packages = Path(site.getsitepackages([str(prefix)])[0])
        (packages / "numpy.pth").write_text(str(Path(numpy.__file__).parents[1]))
        (packages / "paddle").mkdir()
        (packages / "paddle/release").write_text(release)
        source = Path(__file__).with_name("made_up_paddle.py").read_text()
        (packages / "paddle/__init__.py").write_text(source)

    def start(self, release, arguments, limits, gpu, mounts=()):
        return self._local.start(str(self._folder / release), arguments, limits, gpu)

    def run_scripts_of(self, stand_in):
        """Take over the scripts of the stand-in runtime, which still answers the self-checks."""
        start_stand_in = stand_in.start

        def start(environment, arguments, limits, gpu, mounts=()):
            checks = start_stand_in(environment, arguments, limits, gpu)
            return _Switch(checks, self.start(checks._versions["paddle"], arguments, limits, gpu))

        stand_in.start = start


class _Switch:
    """Hands each job to one of two channels. The guest's own code, which comes first, to both."""

    def __init__(self, checks, scripts):
        self._checks, self._scripts = checks, scripts
        self.scratch, self.close = scripts.scratch, scripts.close
        self._chosen, self._unsent = None, b""

    def send(self, data):
        if self._chosen:
            self._unsent += data
        else:
            self._checks.send(data)
            self._scripts.send(data)
            self._chosen = self._scripts

    def receive(self, size, seconds):
        if self._unsent:
            self._chosen = self._checks if MARKER.encode() in self._unsent else self._scripts
            self._chosen.send(self._unsent)
            self._unsent = b""
        return self._chosen.receive(size, seconds)
