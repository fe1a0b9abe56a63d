"""The files beside a script that its source does not name, and that a run turns out to need."""

import glob
import hashlib
import logging
import os
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path

from paddle_matrix.errors import InputError
from paddle_matrix.storage import CHUNK, digest
from paddle_matrix.targets.companions import (
    MAX_BYTES,
    MAX_FILES,
    Companion,
    Companions,
    TooMuch,
    holds_results,
    is_inside,
)
from paddle_matrix.targets.file_names import missing_among
from paddle_matrix.targets.scripts import Script
from paddle_matrix.text import size
from paddle_matrix.vocabulary import STAGING

logger = logging.getLogger(__name__)

_NOT_DATA = (".py", ".md", "matrix.yaml")
_MAX_GUESSED_BYTES = 32 << 20
_MAX_GUESSES = 100
_TOO_MUCH = f"at most {MAX_FILES:,} files and {size(MAX_BYTES)} are copied with a script"


def with_missed_files(script: Script, log: str, everything: bool) -> Script | None:
    """The script with the files that the log of its failure says are missing. None if none is.

    With `everything`, or if the script lists its folder, it then gets the whole folder.
    """
    entries = _entries(script)
    wanted = missed = missing_among(entries, log)
    if script.lists_folder or (missed and everything):
        wanted = sorted({*missed, *filter(is_inside, entries)})
    return _with_entries(script, tuple(missed), tuple(wanted)) if wanted else None


@lru_cache(maxsize=64)
def with_nearby_data(script: Script) -> Script | None:
    """The script with the data beside it, as far as that is small. None if it has all that.

    A script may fail for want of a file and not say so.
    """
    data = (n for n in _entries(script) if is_inside(n) and not n.endswith(_NOT_DATA))
    try:
        companions = Companions(script.path, script.companions, _MAX_GUESSED_BYTES)
        for name in islice(data, _MAX_GUESSES):
            with companions.if_it_fits():
                companions.add_entries([name])
        found = _all_companions(script, companions)
    except (InputError, OSError) as problem:
        logger.info("%s cannot have the data beside it: %s", script.name, problem)
        return None
    return None if found == script.companions else replace(script, companions=found)


@lru_cache(maxsize=64)  # since each cell of a script is likely to miss the same
def _with_entries(
    script: Script, missed: tuple[str, ...], wanted: tuple[str, ...]
) -> Script | None:
    left_out, found = dict(script.left_out), script.companions
    try:
        companions = Companions(script.path, script.companions)
        companions.add_entries(wanted)
        found = _all_companions(script, companions)
        left_out |= companions.left_out
    except (InputError, OSError) as problem:
        logger.info("%s cannot have %s: %s", script.name, wanted[:5], problem)
        if missed and missed != wanted:
            return _with_entries(script, missed, missed)
        reason = _TOO_MUCH if isinstance(problem, TooMuch) else "it cannot be read"
        left_out |= dict.fromkeys(missed, reason)
    completed = replace(script, companions=found, left_out=(*sorted(left_out.items()),))
    is_same = (completed.companions, completed.left_out) == (script.companions, script.left_out)
    return None if is_same else completed


def _all_companions(script: Script, companions: Companions) -> tuple[Companion, ...]:
    known = {file.name: file for file in script.companions}
    return tuple(known.get(file.name) or _with_content(file) for file in companions.collected())


@lru_cache(maxsize=256)  # so that the scripts of one folder share the bytes
def _with_content(file: Companion) -> Companion:
    """Read a small file right beside the script into memory: it may be a log that still grows."""
    if "/" in file.name or not file.sha256 or file.path.stat().st_size > CHUNK:
        return file
    data = file.path.read_bytes()
    return replace(file, converted=data, sha256=hashlib.sha256(data).hexdigest())


def further_files(completed: Script, script: Script) -> dict[str, str]:
    """A hash for each entry beside a script that it got only after a failure."""
    entries: dict[str, list[tuple[str, ...]]] = {}
    if completed is not script:
        named = set(script.companions)
        for file in (file for file in completed.companions if file not in named):
            entries.setdefault(file.name.partition("/")[0], []).append(file.identity)
    return {name: digest(files)[:8] for name, files in entries.items()}


def unseen_files(script: Script) -> list[str]:
    """What a script that lists its folder would see there under a plain run, and does not have."""
    if not script.lists_folder:
        return []
    taken = {companion.name.partition("/")[0] for companion in script.companions}
    return [name for name in _entries(script) if name not in taken and is_inside(name)]


def _entries(script: Script) -> list[str]:
    """The names of all that lies beside a script, less what Python and this tool have written."""
    folder = script.path.parent
    try:
        names = set(os.listdir(folder)) - {script.path.name, "__pycache__"}
    except OSError as error:
        logger.debug("Cannot list %s: %s", folder, error.strerror)
        return []
    return sorted(name for name in names if not _is_output(folder / name))


def _is_output(path: Path) -> bool:
    if not os.path.isdir(path):
        return False
    return holds_results(path) or bool(glob.glob(f"{STAGING}*", root_dir=path))
