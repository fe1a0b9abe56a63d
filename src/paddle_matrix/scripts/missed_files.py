"""The files beside a script that its source does not name, and that a run turns out to need."""

import glob
import hashlib
import logging
import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath

from paddle_matrix.errors import InputError
from paddle_matrix.scripts.companions import (
    MAX_BYTES,
    MAX_FILES,
    NEVER_LOCAL,
    Companion,
    Companions,
    holds_results,
    is_inside,
)
from paddle_matrix.scripts.script import Script
from paddle_matrix.storage import CHUNK, Cache, digest
from paddle_matrix.text import size
from paddle_matrix.vocabulary import STAGING

logger = logging.getLogger(__name__)

_MAX_NAME_BYTES = 512 << 10  # of all of a script's neighbours
_MAX_OTHER_SCRIPTS = 100  # among them, or a folder of scripts would take quadratic time
_MAX_GUESSED_BYTES, _MAX_GUESSES = 32 << 20, 100
_PASSES_LINKS_BY = re.compile(rb"subprocess|os\.system|popen|follow_symlinks|lstat|is_?(sym)?link")
_IMPORTED_WITH_PADDLE = {*sys.stdlib_module_names, *NEVER_LOCAL} | {
    *("astor", "cv2", "decorator", "gast", "google", "httpx", "networkx", "requests", "scipy"),
    *("setuptools", "six", "yaml"),
}


class _Refusal(StrEnum):
    """Why a script cannot have a neighbour."""

    HIDDEN = "it is hidden"
    NO_PLAIN_FILE = "it is no plain file"
    UNREADABLE = "it cannot be read"
    TOO_MUCH = f"at most {MAX_FILES:,} files and {size(MAX_BYTES)} are copied with a script"


class Folders:
    """Lists what lies beside scripts. Each folder is read once."""

    def __init__(self) -> None:
        self._entries = cache(_entries)

    def prepared(self, script: Script) -> Script:
        """The script for its first run.

        Links would not do for one that may look without following them, as `grep -r` does. That
        gets the data beside it from the start.
        """
        script = self.with_neighbours(script)
        if not (script.neighbours and script.mentions(_PASSES_LINKS_BY)):
            return script
        data = replace(script, neighbours=tuple(notable_neighbours(script.neighbours)))
        try:
            return self.with_neighbours(replace(script, companions=_with_small_neighbours(data)))
        except (InputError, OSError) as problem:
            logger.info("%s cannot have the data beside it: %s", script.name, problem)
            return script

    def with_neighbours(self, script: Script) -> Script:
        """The script with the names of all that it lacks, in each folder that it has."""
        copied = {PurePosixPath(file.name) for file in script.companions}
        folders = {parent for name in copied for parent in name.parents} | {PurePosixPath()}
        folders |= {PurePosixPath(f.name) for f in script.companions if f.kind == "folder"}
        folders |= _folders_above_data(script)
        folders |= {parent for name in script.withheld for parent in PurePosixPath(name).parents}
        settled = {*map(str, copied | folders), script.file_name, *script.withheld}
        settled |= {os.path.relpath(folder.path, script.path.parent) for folder in script.data}
        settled |= {name for name, reason in script.left_out if reason is not _Refusal.TOO_MUCH}
        names, room = [], _MAX_NAME_BYTES
        for folder in sorted(folders):
            prefix = f"{folder}/" if folder.parts else ""
            for name in (prefix + entry for entry in self._entries(script.path.parent / folder)):
                if name not in settled and (room := room - _length_in_json(name)) > 0:
                    names.append(name)
        return replace(script, neighbours=tuple(names)) if names or script.neighbours else script


def _folders_above_data(script: Script) -> set[PurePosixPath]:
    holders = (Path(os.path.relpath(each.path.parent, script.path.parent)) for each in script.data)
    inside = (holder for holder in holders if ".." not in holder.parts)
    return {PurePosixPath(folder) for holder in inside for folder in (holder, *holder.parents)}


def with_missed_files(script: Script, missed: tuple[str, ...], generously: bool) -> Script:
    """The script with these neighbours, or with the reason why it cannot have one.

    With `generously` it gets the others too, as far as they are small.
    """
    left_out = dict(script.left_out)
    try:
        companions = Companions(script.path, script.companions, data=script.data)
        for name in missed:
            if reason := _add(companions, name, script.path.parent / name):
                left_out[name] = reason
        found, left_out = _all_companions(script, companions), left_out | companions.left_out
        if generously:
            found = _with_small_neighbours(replace(script, companions=found))
    except (InputError, OSError) as problem:
        logger.info("%s cannot have %s: %s", script.name, missed[:5], problem)
        found, left_out = script.companions, left_out | dict.fromkeys(missed, _Refusal.UNREADABLE)
    return replace(script, companions=found, left_out=(*sorted(left_out.items()),))


def _add(companions: Companions, name: str, path: Path) -> _Refusal | None:
    """Add an entry, or say why not. Of a large folder, a run shows which part is needed."""
    if not is_inside(name):
        return _Refusal.HIDDEN
    before = companions.paths
    with companions.if_it_fits():
        companions.add_entries([name])
    if companions.paths == before and os.path.isdir(path) and name not in companions.left_out:
        with companions.if_it_fits():
            companions.add_parent(f"{name}/*")
    if companions.paths != before:
        return None
    is_plain = os.path.isfile(path) or os.path.isdir(path)
    return _Refusal.TOO_MUCH if is_plain else _Refusal.NO_PLAIN_FILE


def _with_small_neighbours(script: Script) -> tuple[Companion, ...]:
    companions = Companions(script.path, script.companions, _MAX_GUESSED_BYTES, script.data)
    names = list(filter(is_inside, script.neighbours))
    for group in (names, *([name] for name in names[:_MAX_GUESSES])):
        with companions.if_it_fits():
            companions.add_entries(group)
    return _all_companions(script, companions)


def notable_neighbours(names: Sequence[str]) -> list[str]:
    """Those whose coming or going may change a run. Another script or a text about it does not."""
    return [
        name
        for name in names
        if is_inside(name) and not _is_other_script(name) and not name.endswith(".md")
    ]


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
    """A hash for each file or folder that a script got beyond those that its source names."""
    entries: dict[str, list[tuple[str, ...]]] = {}
    if completed.companions != script.companions:
        named = set(script.companions)
        had = {PurePosixPath(file.name) for file in named}
        had |= {parent for path in had for parent in path.parents} | {PurePosixPath()}
        for file in (file for file in completed.companions if file not in named):
            path = PurePosixPath(file.name)
            entry = next((each for each in reversed(path.parents) if each not in had), path)
            entries.setdefault(str(entry), []).append(file.identity)
    return {name: digest(files)[:8] for name, files in entries.items()}


def have_changed(script: Script, further: Mapping[str, str]) -> bool:
    """Whether any of the `further_files` of a run is now different, or gone."""
    fuller = with_missed_files(script, tuple(further), generously=False)
    now = further_files(fuller, script)
    # A folder that is too large comes empty here, and a run has had only a part of it.
    too_large = {f.name for f in fuller.companions if f.kind == "folder" and os.listdir(f.path)}
    return any(now.get(name) != further[name] for name in further.keys() - too_large)


def _entries(folder: Path) -> list[str]:
    """The names in a folder, less what Python and this tool have written."""
    try:
        names = sorted(set(os.listdir(folder)) - {"__pycache__"})
    except OSError as error:
        logger.debug("Cannot list %s: %s", folder, error.strerror)
        return []
    scripts = [name for name in names if _is_other_script(name)]
    others = (name for name in names if not _is_other_script(name))
    return [*(n for n in others if not _is_never_copied(folder / n)), *scripts[:_MAX_OTHER_SCRIPTS]]


def _is_other_script(name: str) -> bool:
    """Whether it is Python source that cannot take the place of a module which Paddle imports."""
    stem = name.removesuffix(".py")
    return stem != name and stem not in _IMPORTED_WITH_PADDLE


def _is_never_copied(path: Path) -> bool:
    if path.name.removesuffix(".py") in NEVER_LOCAL:
        return True
    if not os.path.isdir(path):
        return False
    is_cache = path.absolute() == Cache.from_environment().root
    return is_cache or holds_results(path) or bool(glob.glob(f"{STAGING}*", root_dir=path))


def _length_in_json(name: str) -> int:
    return len(name.encode("ascii", "backslashreplace")) + 4
