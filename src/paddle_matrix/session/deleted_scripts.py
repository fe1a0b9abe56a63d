"""Finds the stored scripts that have been deleted or renamed since they ran."""

import os
from collections.abc import Sequence
from pathlib import Path

from paddle_matrix.results.model import ScriptInfo
from paddle_matrix.scripts.script import Script
from paddle_matrix.storage import digest
from paddle_matrix.vocabulary import ScriptName


def location_of(path: Path) -> str:
    """A hash of where a file is, which gives nothing of this machine away."""
    return digest(os.path.abspath(path))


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
        if os.path.exists(path / f"{script.variant}.py" if os.path.isdir(path) else path):
            return False
        if script.location:
            return was_read or script.location == location_of(path)
        return any(map(path.is_relative_to, read)) or script.digest in digests

    # A name with a backslash was stored with escapes, and so is no longer a usable path.
    candidates = (
        s
        for s in stored
        if s.name not in names and not s.suite and "\\" not in f"{s.path}{s.variant}"
    )
    return {s.name for s in candidates if s.path and is_deleted(s, Path(os.path.abspath(s.path)))}
