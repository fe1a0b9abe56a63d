"""Makes a `Subject` of the command line, or of an entry of matrix.yaml."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from paddle_matrix.config.compat import CompatSettings
from paddle_matrix.config.header import Header
from paddle_matrix.config.projects import Invocation
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.commands.command_reader import (
    DEFAULT_TIMEOUT,
    header_command,
    typed_command,
)
from paddle_matrix.inputs.commands.command_script import Command
from paddle_matrix.inputs.compat.existing_files import (
    absolute,
    existing_files,
    mount_of,
    name_in_a_run,
)
from paddle_matrix.inputs.compat.subject import FileSet, Subject
from paddle_matrix.inputs.notebooks import READERS
from paddle_matrix.inputs.projects.requirements import with_requirements
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.results.compat import CompatInfo
from paddle_matrix.scripts.data import DataFolder, read_data
from paddle_matrix.scripts.notebook_cells import NOTEBOOK
from paddle_matrix.scripts.script import Script, find_scripts
from paddle_matrix.storage import digest
from paddle_matrix.text import printable_name
from paddle_matrix.vocabulary import ScriptName

INPUTS = ".paddle-matrix-inputs"  # what the file of `--inputs` is called in a container

_SCRIPTS = (".py", NOTEBOOK)
_NEEDS = ("extras", "groups", "requirements")
_OF_THE_PLAN = ("dependencies", "requires_python", "devices", "environment")


def read_subjects(
    asked: Sequence[CompatSettings], given: Invocation, around: Surroundings
) -> list[Subject]:
    """Those that are `asked` for or, with none, the entries of matrix.yaml."""
    project = around.project
    if asked:
        return [read_subject(_laid_over(each, given), around) for each in asked]
    if not project.matrix.compat:
        raise InputError(
            "There is nothing to load. Give saved files, or a script that saves with `--save`."
        )
    subjects = []
    for number, settings in enumerate(project.matrix.compat):
        try:
            from_here = _laid_over(_from_here(settings, project.folder), given)
            subjects.append(read_subject(from_here, around, project.folder))
        except InputError as problem:
            raise project.error(("compat", number), str(problem)) from problem
    return subjects


def _laid_over(settings: CompatSettings, given: Invocation) -> CompatSettings:
    needs = {name: getattr(given, name) for name in _NEEDS if getattr(given, name)}
    return settings.revised(**needs, data=(*settings.data, *given.data))


def _from_here(settings: CompatSettings, folder: Path) -> CompatSettings:
    def moved(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(str(folder / os.path.expanduser(name)) for name in names)

    return settings.revised(
        files=moved(settings.files),
        data=moved(settings.data),
        requirements=moved(settings.requirements),
        inputs=settings.inputs and moved([settings.inputs])[0],
    )


def read_subject(settings: CompatSettings, around: Surroundings, folder: Path = Path()) -> Subject:
    """`save` and `load` start at `folder`, and its other paths at the current folder."""
    around = replace(around, data=read_data(settings.data, around.out))
    save = _program(settings.save, "--save", settings, around, folder) if settings.save else None
    load, existing = _loading_side(settings, around, folder)
    inputs = _inputs(settings.inputs) if settings.inputs else None
    scripts = [script for script in (load, save) if script]
    sources = [files.sources for files in (existing, inputs) if files]
    path = scripts[-1].given_as if scripts else Path(settings.files[0])
    own = load.header if load else Header(devices=save.header.devices if save else ("cpu", "gpu"))
    tolerances = (s.header.tolerance for s in scripts if "tolerance" in s.header.model_fields_set)
    settled = settings.revised(
        tolerance=settings.tolerance or next(tolerances, None),
        expect=(*settings.expect, *(rule for s in scripts for rule in s.header.expect_loads)),
    )
    info = CompatInfo(
        settings=settled,
        folder=str(folder),
        expect_of_save=save.header.expect if save else (),
        transcripts=next((s.transcripts for s in scripts if isinstance(s, Command)), ()),
    )
    stem = save.name.scenario if save else absolute(settings.files[0]).name
    stem += f"-{load.name.scenario}" if load else ""
    return Subject(
        name=ScriptName(printable_name(settings.name or f"compat-{stem}")),
        path=path,
        given_as=path,
        file_name="",
        source=b"",
        code=digest([script.digest for script in scripts], sources),
        header=Header().revised(
            **{key: getattr(own, key) for key in _OF_THE_PLAN},
            expect=own.expect,
            fail_on=tuple({word: None for s in scripts for word in s.header.fail_on}),
            arguments=tuple(word for s in scripts for word in _words_of(s)),
        ),
        has_requirements=bool(load and load.has_requirements),
        modules=frozenset(),
        uses_fluid=bool(save and save.uses_fluid),
        uncalled=(),
        is_idle=False,
        info=info,
        save=save,
        load=load,
        existing=existing,
        inputs=inputs,
    )


def _words_of(script: Script) -> Sequence[str]:
    """The arguments among which there may be a value to hide."""
    if isinstance(script, Command):
        with suppress(ValueError):
            return shlex.split(script.line)
    return script.header.arguments


def _loading_side(
    settings: CompatSettings, around: Surroundings, folder: Path
) -> tuple[Script | None, FileSet | None]:
    """The script that loads, and the existing files. It gets those only as they are placed."""
    if not settings.load:
        typed = settings.files
        return None, existing_files(typed, around.out, folder, takes_all=False) if typed else None
    paths = list(map(absolute, settings.files))
    apart = [DataFolder(path, "", False, ()) for path in paths]
    beside = replace(around, data=[*around.data, *apart])
    words = [_with_new_names(word, settings.files, folder) for word in settings.load]
    load = _program(words, "--load", settings, beside, folder)
    load = replace(load, data=tuple(each for each in load.data if each.fingerprint))
    if not paths:
        return load, None
    start = load.folder if isinstance(load, Command) else load.path.parent
    files = existing_files(settings.files, around.out, start, takes_all=True)
    for given, name in _moved(settings.files, start).items():
        around.monitor.note(f"{given} is not in the folder of `--load`, which finds it as {name}.")
    return load, files


def _moved(typed: Sequence[str], start: Path) -> dict[str, str]:
    """Where a run finds those of the given files that lie outside its folder."""
    paths = {each: absolute(each) for each in typed}
    outside = {each: p for each, p in paths.items() if not p.is_relative_to(absolute(start))}
    return {each: name_in_a_run(p, list(paths.values()), start) for each, p in outside.items()}


def _with_new_names(command: str, typed: Sequence[str], folder: Path) -> str:
    if _is_a_script(folder / command):
        return command
    for each, name in _moved(typed, folder).items():
        spellings = "|".join(map(re.escape, {os.path.normpath(each), str(absolute(each))}))
        command = re.sub(
            rf"(?<![\w./-])(?:{spellings})(?![\w-])", name.replace("\\", r"\\"), command
        )
    return command


def _is_a_script(path: Path) -> bool:
    return path.suffix.lower() in _SCRIPTS and os.path.isfile(path)


def _program(
    words: Sequence[str], option: str, settings: CompatSettings, around: Surroundings, folder: Path
) -> Script:
    """A script, which runs in its own folder, or else a command, as `run` would have it."""
    asked = Invocation.of(**{name: getattr(settings, name) for name in _NEEDS})
    path = folder / os.path.expanduser(words[0])
    if len(words) == 1 and _is_a_script(path):
        script = _script(path, asked, around)
    elif len(words) == 1 and path.suffix.lower() in _SCRIPTS and " " not in words[0]:
        raise InputError(f"{option}: {path} does not exist. Give a script, or a command in quotes.")
    else:
        script = typed_command(asked.revised(args=tuple(words)), around, folder)
    has_limit = script.header.timeout or "timeout" in around.project.matrix.limits.model_fields_set
    header = script.header if has_limit else script.header.revised(timeout=DEFAULT_TIMEOUT)
    return replace(script, header=header)


def _script(path: Path, asked: Invocation, around: Surroundings) -> Script:
    (script,) = find_scripts([path], around.data, READERS)
    if script.header.command:
        return header_command(script, asked, around)
    script = replace(script, data=tuple(each.seen_from(path.parent) for each in around.data))
    return script if asked == Invocation() else with_requirements(script, asked, around.monitor)


def _inputs(name: str) -> FileSet:
    path = Path(os.path.expanduser(name))
    if not path.is_file():
        raise InputError(f"--inputs: {name} is no file. Give one that `numpy.savez` has written.")
    mount = mount_of(path)
    return FileSet({INPUTS: mount.target}, (mount,))
