"""Makes a project importable as an editable install would, without running its build."""

import glob
import os
import re
import sys
from typing import Any, Dict, Iterator, Optional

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
_ADD_TO_PATH = """\
import sys
position = sys.path.index({namesake!a}) if {namesake!a} in sys.path else len(sys.path)
sys.path[position:position] = [path for path in {paths!a} if path not in sys.path]
"""
# `name = module:function`
_ENTRY_POINT = re.compile(r"\s*([\w.-]+)\s*=\s*([\w.]+)\s*:\s*([\w.]+)")


def base_folder(work: str) -> str:
    """The folder beside the working folder that is Python's user base, as `~/.local` usually is."""
    return os.path.join(os.path.dirname(work), ".site")


def install(project: Dict[str, Any], folder: str, on_start: str = "") -> None:
    """Put the project in `folder` on the path of this process and of those that it starts.

    Its packages hide neither the current folder nor what else is installed. Each new Python then
    runs the code `on_start`. All this goes into the user base, since scripts replace PYTHONPATH.
    """
    base = os.environ["PYTHONUSERBASE"] = base_folder(folder)
    os.environ.pop("PYTHONNOUSERSITE", None)
    os.environ["PATH"] = os.pathsep.join([os.path.join(base, "bin"), os.environ.get("PATH", "")])
    site = os.path.join(base, "lib", "python{}.{}".format(*sys.version_info), "site-packages")
    paths = [os.path.normpath(os.path.join(folder, to_os(path))) for path in project["paths"]]
    add_to_path = _ADD_TO_PATH.format(paths=paths, namesake=_folder_of_namesake(project["name"]))
    exec(add_to_path, {})
    _write(os.path.join(site, "usercustomize.py"), add_to_path + on_start)
    if project["name"]:
        _write_metadata(project, site)
    for line in (*_installed_commands(), *project["entry_points"].get("console_scripts", ())):
        _write_command(line, folder)
    sys.path.insert(1, site)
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


def _installed_commands() -> Iterator[str]:
    """Yield the console scripts of the installed packages, which an image does not hold."""
    for folder in (path for path in sys.path if path.endswith("site-packages")):
        for path in sorted(glob.glob(os.path.join(folder, "*.dist-info", "entry_points.txt"))):
            with open(path, encoding="utf-8", errors="replace") as stream:
                section = stream.read().partition("[console_scripts]")[2]
            yield from section.partition("\n[")[0].split("\n")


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


def _write_command(entry_point: str, work: str) -> None:
    match = _ENTRY_POINT.match(entry_point)
    if match:
        name, module, function = match.groups()
        parts = {"module": module, "first": function.partition(".")[0], "function": function}
        add_program(work, name, _COMMAND.format(python=sys.executable, **parts))


def add_program(work: str, name: str, text: str) -> None:
    """Put a script on the PATH that `install` sets."""
    path = os.path.join(base_folder(work), "bin", name)
    _write(path, text)
    os.chmod(path, 0o755)


def _write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8") as stream:
        stream.write(text)
