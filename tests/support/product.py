"""The real command, run as a user runs it."""

import json
import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.warm_start import run_warm

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "paddle_matrix"]
TINY = ("--paddle", "1.6.1", "--device", "cpu")
BOTH = ("--paddle", "1.6.1,1.7.2", "--device", "cpu")
NO_ENGINE = {"DOCKER_HOST": "unix:///nonexistent/docker.sock"}
_READ_AT_START = ("PYTHON", "LANG", "LC_")  # variables that need a new interpreter


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def said(self):
        """The standard output, with its wrapped lines joined again."""
        return " ".join(self.out.split())

    @property
    def text(self):
        return self.out + self.err


class Product:
    def __init__(self, folder):
        self.folder = folder
        self.variables = {}

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    def start(self, *arguments, env=None, **more):
        streams = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        return subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | self.variables | (env or {}),
            encoding="utf-8",
            **streams | more,
        )

    def __call__(self, *arguments, env=None, status=0, typed=None):
        changed = self.variables | (env or {})
        if typed or any(name.startswith(_READ_AT_START) for name in changed):
            process = self.start(*arguments, env=env, stdin=subprocess.PIPE)
            out, err = process.communicate(typed)
            code = process.returncode
        else:
            code, out, err = run_warm([*map(str, arguments)], self.folder, os.environ | changed)
        assert "Traceback (most recent call last)" not in err, err
        assert code == status, out + err
        return Finished(code, out, err)

    def results(self, out="reports"):
        return json.loads((self.folder / out / "results.json").read_text("utf-8"))

    def cells(self, out="reports"):
        """By scenario, for runs in one environment."""
        return {cell["scenario"]: cell for cell in self.results(out)["cells"]}

    def outcomes(self, out="reports"):
        return {
            (cell["scenario"], cell["variant"], cell["paddle"], cell["cudnn"]): cell["outcome"]
            for cell in self.results(out)["cells"]
        }

    def finding(self, out="reports"):
        (finding,) = self.results(out)["findings"]
        return finding

    def report(self, out="reports"):
        return (self.folder / out / "report.md").read_text("utf-8")

    def log(self, cell, out="reports"):
        return (self.folder / out / cell["log"]).read_bytes()


def containers_of(engine, process):
    """The containers that one run made, and no other run's."""
    owned = engine.api.containers(all=True, filters={"label": "paddle-matrix.owner"})
    return [c for c in owned if c["Labels"]["paddle-matrix.owner"].endswith(f".{process.pid}")]


def image_tags(engine, repository=None):
    """From one request, since another test may remove an image between two."""
    return [tag for image in engine.api.images(repository) for tag in image["RepoTags"] or ()]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found
