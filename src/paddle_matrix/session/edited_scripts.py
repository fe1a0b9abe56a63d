"""Notices the stored scripts, bug reports and suites that have been edited since they ran."""

import os
from collections.abc import Collection, Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path

from paddle_matrix.config.matrix import load_project
from paddle_matrix.errors import InputError
from paddle_matrix.results.merge import with_staleness
from paddle_matrix.results.model import Cell, Results, ScriptInfo
from paddle_matrix.scripts.missed_files import have_changed
from paddle_matrix.scripts.script import Script, find_scripts
from paddle_matrix.session.deleted_scripts import location_of
from paddle_matrix.vocabulary import ScriptName

_UNREADABLE = "unreadable"  # the digest of what an edit has broken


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
            found = _read_other(script, path, out) if script.suite or script.pasted else read(path)
        except (InputError, OSError):
            return script.model_copy(update={"digest": _UNREADABLE})
        if now := next((s for s in found if script.suite or s.name == script.name), None):
            current[script.name] = now
        return script.model_copy(update={"digest": now.digest}) if now else script

    scripts = tuple(map(as_it_is, results.scripts))
    has_other_files = cache(have_changed)

    def is_outdated(cell: Cell) -> bool:
        script = current.get(cell.name) if cell.further_files else None
        return script is not None and has_other_files(script, cell.further_files)

    return with_staleness(results.model_copy(update={"scripts": scripts}), is_outdated)


def _read_other(script: ScriptInfo, path: Path, out: Path) -> Iterable[Script]:
    """Read a suite or a bug report again. An archive is not unpacked for that."""
    if not script.suite:
        from paddle_matrix.inputs.bugs.reading.reports import read_report

        return read_report(path, out)
    from paddle_matrix.inputs.suites.project.suite_reader import read_suite

    config = (Path(word) for flag, word in pairwise(script.options) if flag == "--config")
    document = load_project(next(config, None)).document
    never = [path / name for name in script.suite.transcripts]
    never += [document.path] if document else []
    return [read_suite(script.suite.settings, out, never)] if path.is_dir() else []
