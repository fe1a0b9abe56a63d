"""`init`: a starter project, from the same files that this repository runs."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from paddle_matrix._version import VERSION
from paddle_matrix.catalog.own_builds import public_part
from paddle_matrix.storage import shipped, write_file

_FILES = ("matrix.yaml", ".github/workflows/matrix.yml", ".github/actionlint.yaml")
_TRIAGE = ".github/workflows/triage.yml"
# The part of noxfile.py from this comment on is left out of a starter project.
_OWN_SESSIONS = "\n\n# Sessions for working on paddle-matrix itself"


def init(folder: Path, triage: bool = False) -> Iterator[tuple[Path, bool]]:
    """Write a starter project, or with `triage` only the workflow that answers issues.

    Gives each file, and whether it was absent and so written.
    """
    for name, text in ({_TRIAGE: _triage_workflow()} if triage else _starter_project()).items():
        path = folder / name
        absent = not (path.exists() or path.is_symlink())
        if absent:
            write_file(path, text)
        yield path, absent


def _starter_project() -> dict[str, str]:
    scenarios = sorted(shipped("scenarios").glob("*/*.py"))
    contents = {name: shipped(name).read_text("utf-8") for name in _FILES}
    contents |= {
        f"scenarios/{path.parent.name}/{path.name}": path.read_text("utf-8") for path in scenarios
    }
    return contents | {"noxfile.py": _noxfile(), ".gitignore": "/.nox/\n/reports/\n"}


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
    return f"paddle-matrix=={VERSION}"
