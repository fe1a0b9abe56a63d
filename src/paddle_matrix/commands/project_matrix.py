"""The matrix.yaml that `init` writes for an existing project."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.catalog.selection import nearest_releases, newest_series
from paddle_matrix.config.projects import Invocation, ProjectSettings
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.commands.command_reader import typed_command
from paddle_matrix.inputs.projects.metadata import read_metadata
from paddle_matrix.inputs.projects.project_script import ProjectScript, read_project
from paddle_matrix.inputs.projects.requirements import Requirements
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.scripts.data import read_data
from paddle_matrix.vocabulary import ScriptName, version_key

_RECENT_SERIES = 3
_LOWEST_VERSION = re.compile(r"(?:==|>=|~=)\s*([0-9]+\.[0-9]+(?:\.[0-9]+)?)")
_TEST_FILE = re.compile(r"test_.*\.py|.*_test\.py")
_A_TEST = re.compile(rb"^\s*def test", re.MULTILINE)
_IMPORTS_PADDLE = re.compile(rb"^(?:import|from) paddle\b", re.MULTILINE)
_MOST_MODULES = 20
_MUST_PASS = "    expect: [{outcome: pass}]  # anything else fails the workflow"


def project_matrix(folder: Path, asked: Invocation, gpu: bool) -> str:
    """A matrix that runs the `asked` command and the project's tests, or else imports its code."""
    out = folder / "reports"
    around = Surroundings(out, data=read_data(asked.data, out, folder))
    requirements = Requirements(folder, read_metadata(folder))
    requirements.add_for_running(ProjectSettings(requirements=asked.requirements))
    project = read_project(ScriptName("project"), folder, ProjectSettings(), requirements, around)
    scenarios = "scenarios" if any(folder.glob("scenarios/*/repro.py")) else ""
    lines = [
        "# What `paddle-matrix run` and the workflow run, and on which releases of Paddle.",
        f"paddle: [{', '.join(_releases(project.set_aside))}]",
        "devices: [cpu, gpu]" if gpu else "devices: cpu",
        f"scenarios: [{scenarios}]  # folders of scripts that each show one bug",
    ]
    if has_tests := _has_tests(project):
        lines += ["", "suites:", "  - path: .", _MUST_PASS]
    if asked.args:
        name = typed_command(asked, around, folder).name.scenario
        line = asked.args[0] if len(asked.args) == 1 else shlex.join(asked.args)
        lines += ["", "commands:", *_command(name, line, asked)]
    elif not has_tests:
        hint = "# This only imports the code. Put a short training in its place, on a little data."
        lines += ["", hint, "commands:", *_command("imports", _import_line(project), asked)]
    return "\n".join([*lines, ""])


def _releases(pins: Sequence[str]) -> list[str]:
    """The newest few releases, and the oldest that the project asks for."""
    releases = shipped_catalog().settled_releases
    named = [version for pin in pins for version in _LOWEST_VERSION.findall(pin)]
    own = [nearest_releases(min(named, key=version_key), releases)[0]] if named else []
    return sorted({*own, *newest_series(releases, _RECENT_SERIES)}, key=version_key)


def _has_tests(project: ProjectScript) -> bool:
    files = (f for f in project.companions if f.sha256 and _TEST_FILE.fullmatch(f.path.name))
    return any(_A_TEST.search(file.path.read_bytes()) for file in files)


def _command(name: str, line: str, asked: Invocation) -> Iterator[str]:
    """JSON's strings and lists are YAML's too."""
    yield f"  - name: {json.dumps(name, ensure_ascii=False)}"
    yield f"    run: {json.dumps(line, ensure_ascii=False)}"
    for key in ("extras", "groups", "requirements", "data"):
        if values := getattr(asked, key):
            yield f"    {key}: {json.dumps(values, ensure_ascii=False)}"
    yield _MUST_PASS
    yield "    # fail_on: [changed]  # to fail if releases give other numbers, too"


def _import_line(project: ProjectScript) -> str:
    """A command that imports those of the project's modules that use Paddle."""
    names = {file.name for file in project.companions}
    modules = []
    for file in (each for each in project.companions if each.sha256 and each.name.endswith(".py")):
        path = PurePosixPath(file.name.removeprefix("src/").removesuffix(".py"))
        is_in_package = f"{os.path.dirname(file.name)}/__init__.py" in names
        can_be_imported = all(map(str.isidentifier, path.parts)) and path.name != "__main__"
        text = file.path.read_bytes() if can_be_imported else b""
        is_guarded_script = len(path.parts) == 1 and b"__main__" in text
        if (is_in_package or is_guarded_script) and _IMPORTS_PADDLE.search(text):
            modules.append(".".join(path.parts).removesuffix(".__init__"))
    if not modules:
        raise InputError(
            "This project has no tests and no module that imports Paddle. Say what to run, as in "
            "`paddle-matrix init -- python train.py --epochs 1`. For sample scripts, give a new "
            "folder."
        )
    nearest = sorted(modules, key=lambda module: (module.count("."), module))[:_MOST_MODULES]
    return shlex.join(["python", "-c", f"import {', '.join(nearest)}"])
