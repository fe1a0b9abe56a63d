"""Makes a `Command` of the command line, of an entry of matrix.yaml, or of a script's header."""

import hashlib
import json
import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from paddle_matrix.config.header import Header, parse_header
from paddle_matrix.config.projects import CommandSettings, Invocation
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.commands.command_script import Command, Origin
from paddle_matrix.inputs.commands.words import (
    SHELL_SUFFIXES,
    SHELLS,
    main_file,
    name_for,
    words_to_run,
)
from paddle_matrix.inputs.projects.metadata import read_metadata
from paddle_matrix.inputs.projects.project_script import ProjectScript, read_project
from paddle_matrix.inputs.projects.requirements import Requirements, notes_on_requirements
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.scripts.companions import Companion
from paddle_matrix.scripts.notebook_cells import NOTEBOOK
from paddle_matrix.scripts.script import Script
from paddle_matrix.scripts.source import (
    assumes_static_mode,
    is_idle,
    parse_or_empty,
    read_source,
    uncalled_functions,
)
from paddle_matrix.text import first_few, one_line, printable_name, read_text, suggestion
from paddle_matrix.vocabulary import ScriptName

DEFAULT_TIMEOUT = 900
_PLAN = ".paddle-matrix-command.json"
_MAX_SHELL_SCRIPT = 1 << 20
_REDIRECTED_INTO = re.compile(r"""(?:>|\btee(?: -a)? ) *["']?([\w./-]{1,200})/""")
# What a shell tests for or expands, as in `[ -d data ]` and `data/*.txt`.
_SEARCHED = re.compile(
    r""" -[defs] ["']?([\w./-]{1,200})|(?<![\w./-])([\w./-]{1,200})/[\w.-]*[*?]"""
)
_PATTERN = re.compile(r"(?<![\w./$*?}-])[\w./-]{0,200}[*?][\w./*?-]{0,200}")  # `weights/*.pdparams`
_FIND = re.compile(r"""\bfind +([\w./-]{1,200})[^\n;|&]{0,200}? -i?name +["']?([\w.*?-]{1,200})""")
# The words of a step that goes through whole folders, less the target of a copy.
_LISTING = re.compile(r"\b(?:ls|tar) ([^\n;&|)>]{1,400})|\bcp ([^\n;&|)>]{1,400}) [^\s;&|)>]")
# A comment, or a step that only removes, with the test before it.
_IRRELEVANT = re.compile(
    r"""
    (?<!\S)\#.*
    | (?: \[[ ]-[def][ ][^\]\n]{1,200}\]+ \s*(?:&&|;?\s*then)\s* )? \brm[ ][^\n;&|]*
    | \bfind[ ][^\n;&|]{0,400}(?:-delete|-exec[ ]rm|\|\s*xargs(?:[ ]-\w+)*[ ]rm)
    """,
    re.VERBOSE,
)
_AS_IN_A_HEADER = ("timeout", "no_adapt", "tolerance", "expect", "fail_on")
_OF_THE_PROJECT = {"dependencies", "arguments", "command", "files"}  # and not of a script's header


def typed_command(asked: Invocation, around: Surroundings, folder: Path = Path()) -> Command:
    """The command that follows `--`."""
    settings = CommandSettings(path=str(folder), run=_words_of(asked))
    return _read(_laid_over(settings, asked), "command line", around)


def _words_of(asked: Invocation) -> tuple[str, ...]:
    if not "".join(asked.args).strip() or asked.args[0].startswith("-"):
        raise InputError(
            "What follows `--` has to be a command, or else a script has to stand before it: "
            "`paddle-matrix run train.py -- --epochs 1`."
        )
    return asked.args


def file_as_command(path: Path, asked: Invocation, around: Surroundings) -> Command:
    """A Python or shell script with its arguments, in the current folder."""
    header = parse_header(read_source(path)[1], path) if path.suffix == ".py" else Header()
    program = "bash" if path.suffix in SHELL_SUFFIXES else "python"
    run = (program, os.path.relpath(path), *(asked.args or header.arguments))
    settings = CommandSettings(run=run, dependencies=header.dependencies, files=header.files)
    command = _read(_laid_over(settings, asked), "file", around, header)
    return replace(command, path=path, given_as=path)


def header_command(script: Script, asked: Invocation, around: Surroundings) -> Command:
    """The `command` of a script's header, in the script's folder."""
    header = script.header
    settings = CommandSettings(
        path=str(script.path.parent),
        name=script.name.scenario[:100],
        run=header.command or (),
        dependencies=header.dependencies,
        files=header.files,
    )
    if asked.args:
        raise InputError(f"{script.path} has a `command` in its header. Put the arguments there.")
    command = _read(_laid_over(settings, asked), "file", around, header)
    return _standing_for(script, command, asked)


def _standing_for(script: Script, command: Command, asked: Invocation) -> Command:
    name = command.name._replace(variant=script.name.variant) if asked.name else script.name
    return replace(command, name=name, path=script.path, given_as=script.given_as)


def notebook_command(
    notebook: Script, folder: Path, asked: Invocation, around: Surroundings
) -> Command:
    """A notebook in a copy of `folder`, in which its Python takes the place of its file."""
    header, name = notebook.header, os.path.relpath(notebook.path, folder)
    settings = CommandSettings(
        path=str(folder),
        name=notebook.name.scenario[:100],
        run=("python", f"./{notebook.file_name}", *(asked.args or header.arguments)),
        dependencies=header.dependencies,
        files=tuple(os.path.relpath(notebook.path.parent / each, folder) for each in header.files),
    )
    checksum = hashlib.sha256(notebook.source).hexdigest()
    file = Companion(name, notebook.path, checksum, notebook.source)
    command = _read(_laid_over(settings, asked), "file", around, header, file)
    return _standing_for(notebook, replace(command, notebook=notebook), asked)


def configured_commands(asked: Invocation, around: Surroundings) -> Iterator[Command]:
    """The `commands` of matrix.yaml."""
    project = around.project
    for number, settings in enumerate(project.matrix.commands):
        from_here = settings.revised(path=str(project.folder / (settings.path or ".")))
        try:
            yield _read(_laid_over(from_here, asked), "matrix", around)
        except InputError as problem:
            raise project.error(("commands", number), str(problem)) from problem


def _laid_over(settings: CommandSettings, asked: Invocation) -> CommandSettings:
    files = tuple(os.path.relpath(name, settings.path or ".") for name in asked.requirements)
    given = {"name": asked.name, "extras": asked.extras, "groups": asked.groups}
    given["requirements"] = files
    return settings.revised(**{key: value for key, value in given.items() if value})


def _read(
    settings: CommandSettings,
    origin: Origin,
    around: Surroundings,
    own: Header | None = None,
    made: Companion | None = None,
) -> Command:
    """`own` is the header of the script that the command stands for.

    `made` is a file that is run in place of the project's. The command starts in its folder.
    """
    folder = Path(settings.path or ".")
    if not folder.is_dir():
        raise InputError(f"{folder} is no folder. Give the project's folder as `path`.")
    words = words_to_run(settings.run, folder)
    requirements = Requirements(folder, read_metadata(folder))
    requirements.add_for_running(settings)
    requirements.add(settings.dependencies, Path("matrix.yaml"))
    name = ScriptName(printable_name(settings.name or name_for(words)))
    project = read_project(name, folder, settings, requirements, around)
    companions = tuple(map(_with_text, project.companions))
    if made:
        companions = (*(file for file in companions if file.name != made.name), made)
    elif typed := main_file(words):
        _require_file(typed, project)
    main = made.name if made else posixpath.normpath(main_file(words) or ".")
    source = next((_python_of(file) for file in companions if file.name == main), b"")
    tree = parse_or_empty(source.decode(errors="replace"))
    static = [file.name for file in companions if _assumes_static_mode(_python_of(file))]
    start = posixpath.dirname(made.name) if made else ""
    plan = {"words": words, "folder": start, "installation": project.installation}
    folders = [name for name in project.not_copied if "/." not in f"/{name}"]
    local = {"static_programs": static, "not_copied": folders}
    local |= _needs_of_shell(_shell_text(words, companions), folders, project)
    fields: dict[str, Any] = vars(project) | {
        "file_name": _PLAN,
        "source": json.dumps(plan | local).encode(),
        "code": json.dumps(plan),
        "header": _header(project.header, settings, own, around),
        "companions": companions,
        "assumes_static_mode": bool(static),
        "uses_fluid": b"paddle.fluid" in source,
        "uncalled": uncalled_functions(tree),
        "is_idle": is_idle(tree, uncalled_functions(tree)),
    }
    line = settings.run[0] if len(settings.run) == 1 else shlex.join(words)
    command = Command(**fields, line=line, origin=origin)
    for note in _notes_on(command):
        around.note_once(note, note.removeprefix(str(name)))
    return command


def _header(
    header: Header, settings: CommandSettings, own: Header | None, around: Surroundings
) -> Header:
    header = header.revised(**{key: getattr(settings, key) for key in _AS_IN_A_HEADER})
    if own:
        said = own.model_fields_set - _OF_THE_PROJECT
        header = header.revised(**{key: getattr(own, key) for key in said})
    has_limit = header.timeout or "timeout" in around.project.matrix.limits.model_fields_set
    return header if has_limit else header.revised(timeout=DEFAULT_TIMEOUT)


def _require_file(typed: str, project: ProjectScript) -> None:
    name, copied = posixpath.normpath(typed), [file.name for file in project.companions]
    path = Path(os.path.abspath(project.folder / name))
    links = [Path(file.name) for file in project.companions if file.kind == "link"]
    is_shown = any(path.is_relative_to(each.path) for each in project.data)
    if name in copied or is_shown or any(map(Path(name).is_relative_to, links)):
        return
    shown = one_line(typed, 200)
    if not path.exists():
        alike = [each for each in copied if each.endswith(path.suffix)]
        remedy = suggestion(name, alike) if alike else "Start in the project's folder."
        raise InputError(f"{shown} does not exist. {remedy}")
    holders = (name, *map(str, Path(name).parents))
    if reason := next((project.not_copied[h] for h in holders if h in project.not_copied), None):
        raise InputError(f"{shown} is not copied with the project, since {reason}.")
    raise InputError(
        f"{shown} lies outside the project, which is the folder {project.folder.resolve()}. Start "
        "in a folder that holds both."
    )


def _shell_text(words: Sequence[str], files: Sequence[Companion]) -> str:
    """The command with the shell scripts that it names, and those that they name."""
    scripts = {f.name: f.converted or b"" for f in files if f.name.endswith(SHELL_SUFFIXES)}
    text = " ".join(words) if set(words) & set(SHELLS) else ""
    while named := [name for name in scripts if posixpath.basename(name) in text]:
        text += "".join(f"\n{scripts.pop(name).decode(errors='replace')}" for name in named)
    return _IRRELEVANT.sub("", text)


def _needs_of_shell(
    text: str, not_copied: Sequence[str], project: ProjectScript
) -> dict[str, list[str]]:
    """Of what is not copied: the folders that it sends output into, and those that it reads."""
    written = {posixpath.normpath(each) for each in _REDIRECTED_INTO.findall(text)}
    log_folders = [
        name
        for name in sorted(written)
        if (project.folder / name).is_dir()
        and not {name, *map(str, Path(name).parents)}.isdisjoint(not_copied)
    ]
    searched = {posixpath.normpath("".join(groups)) for groups in _SEARCHED.findall(text)}
    named = sorted(each for each in searched if any(map(Path(each).is_relative_to, not_copied)))
    sought = (f"{folder}/**/{name}" for folder, name in _FIND.findall(text))
    patterns = sorted(set(map(posixpath.normpath, [*_PATTERN.findall(text), *sought])))
    words = " ".join(map("".join, _LISTING.findall(text))).split()
    return {
        "log_folders": log_folders,
        "named_by_shell": named,
        "patterns_of_shell": patterns,
        "listed_by_shell": sorted({posixpath.normpath(word.strip("\"'")) for word in words}),
    }


def _with_text(file: Companion) -> Companion:
    """A program's text as its interpreter needs it, however an editor has saved it."""
    with suppress(InputError):  # it may never be run
        if file.sha256 and file.name.endswith(".py"):
            return replace(file, converted=read_source(file.path)[0])
        if file.sha256 and file.name.endswith(SHELL_SUFFIXES):
            return replace(file, converted=read_text(file.path, _MAX_SHELL_SCRIPT).encode())
    return file


def _python_of(file: Companion) -> bytes:
    return (file.name.endswith((".py", NOTEBOOK)) and file.converted) or b""


def _assumes_static_mode(source: bytes) -> bool:
    is_old = b"fluid" in source
    return is_old and assumes_static_mode([parse_or_empty(source.decode(errors="replace"))])


def _notes_on(command: Command) -> Iterator[str]:
    if names := command.notable_absences:
        yield (
            f"{command.name} runs without a copy of {first_few(names)}. If it reads what git "
            "ignores, or a hidden file that git does not track, give that with `--data`."
        )
    yield from notes_on_requirements(command.name, command.set_aside, command.not_installed)
