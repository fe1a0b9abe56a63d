"""Which scripts, commands and suites the paths and options of a command stand for.

A kind of input is imported only when there is one to read, since `plan` should answer at once.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from paddle_matrix.config.projects import Invocation
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.notebooks import READERS
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.scripts.script import Script, find_scripts
from paddle_matrix.text import first_few, printable_name
from paddle_matrix.vocabulary import ScriptName

_SHELL_SUFFIXES = (".sh", ".bash")
_SIGNS_OF_A_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", ".git")


def read_as_invoked(paths: Sequence[Path], asked: Invocation, around: Surroundings) -> list[Script]:
    """The scripts at `paths` with all that is `asked` of them, or with no path the command."""
    files = [path for path in paths if _runs_in_the_project(path, asked)]
    found = read_paths([path for path in paths if path not in files], around)
    if len({s.name.scenario for s in found}) + len(files) > 1 and (asked.args or asked.name):
        what = "The arguments after `--` are" if asked.args else "`--name` is"
        names = first_few([*files, *(script.name for script in found)])
        raise InputError(f"{what} for one script, and there are several: {names}. Give one.")
    if files or (asked.args and not paths) or any(script.header.command for script in found):
        from paddle_matrix.inputs.commands import command_reader as reader

        found = [reader.header_command(s, asked, around) if s.header.command else s for s in found]
        found += (reader.file_as_command(path, asked, around) for path in files)
        found += [] if paths else [reader.typed_command(asked, around)]
    return [script if script.is_project else _supplied(script, asked, around) for script in found]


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


def _runs_in_the_project(path: Path, asked: Invocation) -> bool:
    """Whether a file is run as a command in the current folder, where its arguments start too."""
    if path.suffix in _SHELL_SUFFIXES:
        return True
    folder, here = Path(os.path.abspath(path)).parent, Path.cwd()
    if not (asked.args and path.suffix == ".py" and path.is_file() and folder.is_relative_to(here)):
        return False
    return folder != here or any(map(os.path.exists, _SIGNS_OF_A_PROJECT))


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
