"""Notices the stored scripts that have been deleted, renamed or edited since they ran."""

import os
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

from paddle_matrix.config.matrix import Matrix, Project, load_project
from paddle_matrix.config.projects import Invocation
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.surroundings import Surroundings
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.merge import with_staleness
from paddle_matrix.results.model import Results, ScriptInfo
from paddle_matrix.scripts.data import read_data
from paddle_matrix.scripts.missed_files import have_changed
from paddle_matrix.scripts.notebook_cells import NOTEBOOK
from paddle_matrix.scripts.script import Script, find_scripts
from paddle_matrix.session.inputs import input_of
from paddle_matrix.session.reading import read_as_invoked, read_configured_commands
from paddle_matrix.session.request import location_of
from paddle_matrix.vocabulary import ScriptName

_UNREADABLE = "unreadable"  # the digest of what an edit has broken


def deleted_scripts(
    stored: Sequence[ScriptInfo], paths: Sequence[Path], found: Sequence[Script]
) -> set[ScriptName]:
    """The stored scripts that no longer exist, given that `found` are all those at `paths`.

    Results get copied between machines, so a missing file alone proves nothing. The script must
    also have run from this same path, or belong to a scenario that was just read. Format 1 stores
    no location: there it must lie in a folder that was just read, or exist under another name.
    """
    names, digests = {script.name for script in found}, {script.digest for script in found}
    read = [Path(os.path.abspath(path)) for path in paths]
    reports = {s.name.scenario for s in found if s.given_as != s.path and s.given_as.is_file()}
    scenarios = {(s.name.scenario, Path(os.path.abspath(s.given_as))) for s in found}

    def is_deleted(script: ScriptInfo, path: Path) -> bool:
        was_read = (script.scenario, path) in scenarios
        if script.pasted and script.scenario in reports:  # the report has no such snippet
            return True
        file = script.variant + (NOTEBOOK if script.notebook else ".py")
        if os.path.exists(path / file if os.path.isdir(path) else path):
            return False
        if script.location:
            return was_read or script.location == location_of(path)
        return any(map(path.is_relative_to, read)) or script.digest in digests

    missing = (script for script in stored if script.name not in names and _has_a_file(script))
    # A name with a backslash was stored with escapes, and so is no longer a usable path.
    candidates = (script for script in missing if "\\" not in f"{script.path}{script.variant}")
    return {s.name for s in candidates if s.path and is_deleted(s, Path(os.path.abspath(s.path)))}


def _has_a_file(script: ScriptInfo) -> bool:
    is_a_command = script.command is not None and script.command.origin != "file"
    return not (script.suite or script.compat or is_a_command)


def with_edits_noticed(results: Results, out: Path, just_ran: Collection[ScriptName]) -> Results:
    """`results`, in which the cells of whatever has changed since it ran are stale.

    Results get copied to where a path means another file, so its location has to match too.
    """
    read = cache(lambda path: find_scripts([path]))
    current: dict[ScriptName, Script] = {}

    def as_it_is(script: ScriptInfo) -> ScriptInfo:
        path = Path(script.path or "")
        is_here = script.location == location_of(path) and os.path.exists(path)
        if script.name in just_ran or not is_here:
            return script
        try:
            is_plain = not (input_of(script) or script.invocation)
            found = read(path) if is_plain else _read_again(script, path, out)
        except (InputError, OSError):
            return script.revised(digest=_UNREADABLE)
        if now := next((s for s in found if s.name == script.name), None):
            current[script.name] = now
        return script.revised(digest=now.digest) if now else script

    scripts = tuple(map(as_it_is, results.scripts))
    has_other_files = cache(have_changed)

    def is_outdated(cell: Cell) -> bool:
        script = current.get(cell.name) if cell.further_files else None
        return script is not None and has_other_files(script, cell.further_files)

    return with_staleness(results.revised(scripts=scripts), is_outdated)


def _read_again(script: ScriptInfo, path: Path, out: Path) -> Iterable[Script]:
    """What the command line that ran a script would now read."""
    asked, kind, project = (
        script.invocation or Invocation(),
        input_of(script),
        script.command or script.suite or script.compat,
    )
    config = (Path(word) for flag, word in pairwise(script.options) if flag == "--config")
    folder = path if path.is_dir() else Path()
    around = Surroundings(
        out,
        load_project(next(config, None)) if project else Project(Matrix()),
        data=read_data(asked.data, out),
        transcripts=[folder / name for name in project.transcripts] if project else (),
    )
    if script.command and script.command.origin == "matrix":
        return read_configured_commands(asked, around)
    if script.command and script.command.origin == "command line":
        return read_as_invoked([], asked, around)
    if kind and (script.suite or script.compat or not (script.command or script.invocation)):
        return kind.read_again(script, path, around)
    return read_as_invoked([path], asked, around)
