"""Makes a project importable as an editable install would, without running its build."""

import os
import re
import sys
from typing import Any, Dict, List, Optional

from .os_text import to_os

_COMMAND = """\
#!{python}
import sys
from {module} import {first}
sys.exit({function}())
"""
_VERSION_FILE = """\
__version__ = version = {version!r}
__version_tuple__ = version_tuple = {numbers!r}
__commit_id__ = commit_id = None
"""
# Python runs this as it starts. It does what the .pth file of an editable install does.
_SITE_CUSTOMIZE = """\
import sys
from importlib.machinery import PathFinder
position = sys.path.index({namesake!a}) if {namesake!a} in sys.path else len(sys.path)
sys.path[position:position] = [path for path in {paths!a} if path not in sys.path]
spec = PathFinder.find_spec(__name__, [path for path in sys.path if path not in {own!a}])
if spec and spec.loader:  # the one whose place this has taken
    exec(spec.loader.get_code(__name__), {{"__name__": __name__, "__file__": spec.origin}})
"""
# `name = module:function`
_ENTRY_POINT = re.compile(r"\s*([\w.-]+)\s*=\s*([\w.]+)\s*:\s*([\w.]+)")


def install(project: Dict[str, Any], folder: str) -> None:
    """Put the project in `folder` on the path of this process and of those that it starts.

    Its packages hide neither the current folder nor what else is installed. Its metadata and its
    commands are written beside that folder.
    """
    site = os.path.join(os.path.dirname(folder), "site")
    paths = [os.path.normpath(os.path.join(folder, to_os(path))) for path in project["paths"]]
    _add_to_path(paths, site, _folder_of_namesake(project["name"]))
    _put_first("PATH", os.path.join(site, "bin"))
    if project["name"]:
        _write_metadata(project, site)
    for line in project["entry_points"].get("console_scripts", ()):
        _write_command(line, os.path.join(site, "bin"))
    version_file = os.path.normpath(os.path.join(folder, to_os(project["version_file"] or ".")))
    if version_file.startswith(folder + os.sep) and not os.path.exists(version_file):
        numbers = tuple(map(int, re.findall(r"\d+", project["version"])[:3]))
        _write(version_file, _VERSION_FILE.format(version=project["version"], numbers=numbers))


def _folder_of_namesake(name: Optional[str]) -> Optional[str]:
    """Where another copy of the project is installed, as when a requirement depends on it."""
    pattern = re.sub(r"[-_.]+", "[-_.]+", name or "") + r"-\d.*\.dist-info"
    for folder in filter(os.path.isdir, sys.path if name else ()):
        is_installed = any(re.fullmatch(pattern, n, re.IGNORECASE) for n in os.listdir(folder))
        if is_installed and folder.endswith("site-packages"):
            return folder
    return None


def _add_to_path(paths: List[str], site: str, namesake: Optional[str]) -> None:
    """Put `paths` last, or else just ahead of the copy that installing them would replace."""
    position = sys.path.index(namesake) if namesake else len(sys.path)
    sys.path[position:position] = [path for path in paths if path not in sys.path]
    sys.path.insert(1, site)
    code = _SITE_CUSTOMIZE.format(paths=paths, own=[*paths, site], namesake=namesake)
    _write(os.path.join(site, "sitecustomize.py"), code)
    _put_first("PYTHONPATH", site)


def _write_metadata(project: Dict[str, Any], site: str) -> None:
    name, version = project["name"], project["version"]
    stem = "-".join(re.sub(r"[^\w.]", "_", part) for part in (name.replace(".", "_"), version))
    info = os.path.join(site, f"{stem}.dist-info")
    groups = (
        "\n".join([f"[{group}]", *lines, ""]) for group, lines in project["entry_points"].items()
    )
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    _write(os.path.join(info, "METADATA"), metadata)
    _write(os.path.join(info, "entry_points.txt"), "".join(groups))


def _write_command(entry_point: str, folder: str) -> None:
    match = _ENTRY_POINT.match(entry_point)
    if match:
        name, module, function = match.groups()
        parts = {"module": module, "first": function.partition(".")[0], "function": function}
        _write(os.path.join(folder, name), _COMMAND.format(python=sys.executable, **parts))
        os.chmod(os.path.join(folder, name), 0o755)


def _write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8") as stream:
        stream.write(text)


def _put_first(variable: str, path: str) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [path, os.environ.get(variable)]))
