"""`init`: a matrix and a workflow for a project, or a starter project with sample scripts."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from paddle_matrix.catalog.own_builds import public_part
from paddle_matrix.config.projects import Invocation
from paddle_matrix.provision.disk.space import nearest_existing
from paddle_matrix.session.reading import is_project_folder
from paddle_matrix.storage import shipped, write_file

_WORKFLOW = ".github/workflows/matrix.yml"
_FOR_GPUS = (_WORKFLOW, ".github/actionlint.yaml")
_USUAL_BRANCHES = ("main", "master", "develop")
_BRANCH_PREFIX = re.compile(r"^refs/(?:heads|remotes/[^/]+)/")
_TRIAGE = ".github/workflows/triage.yml"
# The part of noxfile.py from this comment on is left out of a starter project.
_OWN_SESSIONS = "\n\n# Sessions for working on paddle-matrix itself"
# The bare name is not ours on the public index, so it would install a stranger's package. No host
# can be called `.invalid`.
_UNKNOWN_ORIGIN = "git+https://set-INSTALL-to-the-git-url.invalid/paddle-matrix"


def init(
    folder: Path, triage: bool = False, asked: Invocation | None = None, gpu: bool = False
) -> Iterator[tuple[Path, bool]]:
    """Write what runs the project in `folder`, or a starter project if it has none.

    With `triage` it writes only the workflow that answers issues. With `gpu`, a project gets the
    workflow for self-hosted runners. Gives each file, and whether it was absent and so written.
    """
    asked = asked or Invocation()
    if triage:
        files = {_TRIAGE: _with_install(shipped(_TRIAGE).read_text("utf-8"))}
    else:
        is_project = asked.args or (is_project_folder(folder) and _has_code(folder))
        files = _for_project(folder, asked, gpu) if is_project else _starter_project()
        patterns = json.dumps([re.sub(r"[+!]", r"\\\g<0>", name) for name in _branches(folder)])
        files[_WORKFLOW] = files[_WORKFLOW].replace("branches: [main]", f"branches: {patterns}")
        files |= {"noxfile.py": _noxfile(), ".gitignore": "/.nox/\n/reports/\n"}
    for name, text in files.items():
        path = folder / name
        absent = not (path.exists() or path.is_symlink())
        if absent:
            write_file(path, text)
        yield path, absent


def _has_code(folder: Path) -> bool:
    """Whether a folder holds Python beyond what a starter project has."""
    files = (file for pattern in ("*.py", "*/*.py", "src/*/*.py") for file in folder.glob(pattern))
    tops = (file.relative_to(folder).parts[0] for file in files)
    return any(top not in ("noxfile.py", "scenarios") and top[0] != "." for top in tops)


def _for_project(folder: Path, asked: Invocation, gpu: bool) -> dict[str, str]:
    from paddle_matrix.commands.project_matrix import project_matrix  # slow to import

    matrix = "" if (folder / "matrix.yaml").exists() else project_matrix(folder, asked, gpu)
    if gpu:
        return {"matrix.yaml": matrix} | _shipped_files(*_FOR_GPUS)
    workflow = Path(__file__).with_name("project_workflow.yml").read_text("utf-8")
    return {"matrix.yaml": matrix, _WORKFLOW: _with_install(workflow)}


def _starter_project() -> dict[str, str]:
    scenarios = sorted(shipped("scenarios").glob("*/*.py"))
    names = (f"scenarios/{path.parent.name}/{path.name}" for path in scenarios)
    return _shipped_files("matrix.yaml", *_FOR_GPUS, *names)


def _shipped_files(*names: str) -> dict[str, str]:
    return {name: shipped(name).read_text("utf-8") for name in names}


def _branches(folder: Path) -> list[str]:
    """The branches on which a push should start the workflow, going by the repository at `folder`.

    They are the default branch, or else those with a usual name for it, and the current one.
    """

    def ask_git(*arguments: str) -> list[str]:
        with suppress(OSError):
            inside = nearest_existing(folder.absolute())
            answer = subprocess.run(["git", *arguments], cwd=inside, capture_output=True).stdout
            return [_BRANCH_PREFIX.sub("", line) for line in os.fsdecode(answer).split()]
        return []

    existing = ask_git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
    default = ask_git("for-each-ref", "--format=%(symref)", "refs/remotes/*/HEAD")
    default = default or [name for name in _USUAL_BRANCHES if name in existing]
    return list(dict.fromkeys([*default, *ask_git("symbolic-ref", "HEAD")])) or ["main"]


def _with_install(text: str) -> str:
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


def uncommitted_data(folder: Path, asked: Invocation) -> list[str]:
    """The data that the workflow will not have, since git does not track it."""
    from paddle_matrix.inputs.projects.project_files import Repository  # slow to import

    root = folder.resolve()
    repository = Repository.at(root) if asked.data else None
    return [n for n in asked.data if repository and not repository.tracks(Path(n).resolve())]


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
