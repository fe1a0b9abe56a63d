"""`init`: a starter project, from the same files that this repository runs."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from paddle_matrix.catalog.own_builds import public_part
from paddle_matrix.provision.space import nearest_existing
from paddle_matrix.storage import shipped, write_file

_WORKFLOW = ".github/workflows/matrix.yml"
_FILES = ("matrix.yaml", _WORKFLOW, ".github/actionlint.yaml")
_TRIAGE = ".github/workflows/triage.yml"
# The part of noxfile.py from this comment on is left out of a starter project.
_OWN_SESSIONS = "\n\n# Sessions for working on paddle-matrix itself"
# The bare name is not ours on the public index, so it would install a stranger's package. No host
# can be called `.invalid`.
_UNKNOWN_ORIGIN = "git+https://set-INSTALL-to-the-git-url.invalid/paddle-matrix"


def init(folder: Path, triage: bool = False) -> Iterator[tuple[Path, bool]]:
    """Write a starter project, or with `triage` only the workflow that answers issues.

    Gives each file, and whether it was absent and so written.
    """
    files = {_TRIAGE: _triage_workflow()} if triage else _starter_project(folder)
    for name, text in files.items():
        path = folder / name
        absent = not (path.exists() or path.is_symlink())
        if absent:
            write_file(path, text)
        yield path, absent


def _starter_project(folder: Path) -> dict[str, str]:
    scenarios = sorted(shipped("scenarios").glob("*/*.py"))
    contents = {name: shipped(name).read_text("utf-8") for name in _FILES}
    if branches := _branches(folder):
        patterns = json.dumps([re.sub(r"[+!]", r"\\\g<0>", name) for name in branches])
        contents[_WORKFLOW] = contents[_WORKFLOW].replace(
            "branches: [main]", f"branches: {patterns}"
        )
    contents |= {
        f"scenarios/{path.parent.name}/{path.name}": path.read_text("utf-8") for path in scenarios
    }
    return contents | {"noxfile.py": _noxfile(), ".gitignore": "/.nox/\n/reports/\n"}


def _branches(folder: Path) -> list[str]:
    """The default branch of the repository around `folder`, and its current one, as git knows."""
    inside = nearest_existing(folder.absolute())
    names = []
    for reference in ("refs/remotes/origin/HEAD", "HEAD"):
        with suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "symbolic-ref", "--quiet", reference]
            answer = subprocess.run(command, cwd=inside, capture_output=True, check=True).stdout
            names.append(re.sub("^refs/(heads|remotes/origin)/", "", os.fsdecode(answer).strip()))
    return list(dict.fromkeys(names))


def _triage_workflow() -> str:
    text = shipped(_TRIAGE).read_text("utf-8")
    return text.replace('INSTALL: "."', f"INSTALL: {json.dumps(installed_from())}")


def _noxfile() -> str:
    text = shipped("noxfile.py").read_text("utf-8").partition(_OWN_SESSIONS)[0]
    install = f"INSTALL = {json.dumps([installed_from()])}"
    return re.sub(r"^INSTALL = .*$", lambda _: install, text, flags=re.MULTILINE)


def installed_from() -> str:
    """The requirement that installs this very version again (PEP 610)."""
    with suppress(metadata.PackageNotFoundError):
        if record := metadata.distribution("paddle-matrix").read_text("direct_url.json"):
            origin = json.loads(record)
            url = public_part(origin["url"]) if origin["url"].startswith("http") else origin["url"]
            if vcs := origin.get("vcs_info"):
                url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
            return f"paddle-matrix @ {url}"
    return f"paddle-matrix @ {_UNKNOWN_ORIGIN}"


def obstacle_to_installing() -> str | None:
    """Why GitHub's runners could not install what `installed_from` names, if they could not."""
    url = installed_from().partition(" @ ")[2]
    if url == _UNKNOWN_ORIGIN:
        return "It is not known where paddle-matrix was installed from."
    if url.removeprefix("git+").startswith("https:"):
        return None
    if url.removeprefix("git+").startswith("file:"):
        return "paddle-matrix is installed from this machine's disk, which GitHub cannot reach."
    return "paddle-matrix is not installed from an https address, so GitHub may not reach it."
