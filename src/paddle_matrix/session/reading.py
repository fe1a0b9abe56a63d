"""Which scripts, commands and suites the paths and options of a command stand for.

A kind of input is imported only when there is one to read, since `plan` should answer at once.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from paddle_matrix.config.projects import Invocation
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.notebooks import READERS
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.scripts.notebook_cells import NOTEBOOK
from paddle_matrix.scripts.script import Script, find_scripts
from paddle_matrix.text import first_few, printable_name
from paddle_matrix.vocabulary import ScriptName

_SHELL_SUFFIXES = (".sh", ".bash")
_STARTS_A_PROGRAM = re.compile(r"get_ipython\(\)\.\w+\(.*\b(?:python[0-9.]*|bash|sh)\s")
_SIGNS_OF_A_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", ".git")


def read_as_invoked(paths: Sequence[Path], asked: Invocation, around: Surroundings) -> list[Script]:
    """The scripts at `paths` with all that is `asked` of them, or with no path the command."""
    files = [path for path in paths if _runs_in_the_project(path, asked)]
    found = read_paths([path for path in paths if path not in files], around)
    if len({s.name.scenario for s in found}) + len(files) > 1 and (asked.args or asked.name):
        what = "The arguments after `--` are" if asked.args else "`--name` is"
        names = first_few([*files, *(script.name for script in found)])
        raise InputError(f"{what} for one script, and there are several: {names}. Give one.")
    found = [_as_invoked(script, asked, around) for script in found]
    if files or (asked.args and not paths):
        from paddle_matrix.inputs.commands.command_reader import file_as_command, typed_command

        found += (file_as_command(path, asked, around) for path in files)
        found += [] if paths else [typed_command(asked, around)]
    return found


def _as_invoked(script: Script, asked: Invocation, around: Surroundings) -> Script:
    project = _project_of_notebook(script)
    if not (project or script.header.command):
        return _supplied(script, asked, around)
    from paddle_matrix.inputs.commands.command_reader import header_command, notebook_command

    if project:
        return notebook_command(script, project, asked, around)
    return header_command(script, asked, around)


def _project_of_notebook(script: Script) -> Path | None:
    """The folder that a notebook needs whole: its project, or its own if it starts programs."""
    if script.path.suffix.lower() != NOTEBOOK:
        return None
    is_here = Path(os.path.abspath(script.path)).is_relative_to(Path.cwd())
    if is_here and script.given_as == script.path and is_project_folder(Path()):
        return Path()
    return script.path.parent if _STARTS_A_PROGRAM.search(script.code) else None


def read_paths(paths: Sequence[Path], around: Surroundings) -> list[Script]:
    """Read each file as the kind of input that its suffix names, and the rest as plain scripts."""
    if all(path.suffix == ".py" or path.is_dir() for path in paths):
        return find_scripts(paths, around.data, READERS)
    from paddle_matrix.session.inputs import INPUTS

    claimed = {
        kind: [p for p in paths if p.suffix.lower() in kind.suffixes and not p.is_dir()]
        for kind in INPUTS
    }
    plain = (path for path in paths if not any(path in own for own in claimed.values()))
    found = find_scripts(plain, around.data, READERS)
    for kind, own in claimed.items():
        found += kind.read(own, found, around.out)
    return found


def read_configured_commands(asked: Invocation, around: Surroundings) -> list[Script]:
    if not around.project.matrix.commands:
        return []
    from paddle_matrix.inputs.commands.command_reader import configured_commands

    return list(configured_commands(asked, around))


def is_project_folder(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in _SIGNS_OF_A_PROJECT)


def _runs_in_the_project(path: Path, asked: Invocation) -> bool:
    """Whether a file is run as a command in the current folder, where its arguments start too."""
    if path.suffix in _SHELL_SUFFIXES:
        return True
    folder, here = Path(os.path.abspath(path)).parent, Path.cwd()
    if not (asked.args and path.suffix == ".py" and path.is_file() and folder.is_relative_to(here)):
        return False
    return folder != here or is_project_folder(here)


def _supplied(script: Script, asked: Invocation, around: Surroundings) -> Script:
    """A script that runs in its own folder, with its arguments, requirements and data."""
    if asked == Invocation():
        return script
    name = (
        ScriptName(printable_name(asked.name), script.name.variant) if asked.name else script.name
    )
    script = replace(
        script,
        name=name,
        header=script.header.revised(arguments=asked.args or script.header.arguments),
        data=tuple(folder.seen_from(script.path.parent) for folder in around.data),
    )
    if not (asked.requirements or asked.extras or asked.groups):
        return script
    from paddle_matrix.inputs.projects.requirements import with_requirements

    return with_requirements(script, asked, around.monitor)
