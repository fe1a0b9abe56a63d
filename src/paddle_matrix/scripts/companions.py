"""The files, folders and links that are copied along with a script, within the limits."""

import logging
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from paddle_matrix.errors import InputError
from paddle_matrix.scripts.data import DataFolder
from paddle_matrix.scripts.source import read_source
from paddle_matrix.storage import file_hash
from paddle_matrix.text import size
from paddle_matrix.vocabulary import RESULTS

logger = logging.getLogger(__name__)

MAX_FILES = 2000
MAX_BYTES = 512 << 20

NEVER_LOCAL = ("paddle", "numpy")  # a file of such a name must not shadow the installed package
# An environment has its own of these, so a script that names one does not mean this machine's.
_SYSTEM_FOLDERS = ("/bin/", "/dev/", "/etc/", "/lib", "/proc/", "/sbin/", "/sys/", "/usr/")
_OUTSIDE = "it lies outside the script's folder"
_START_OF_RESULTS = re.compile(rb'\{\s*"format": \d+,\s*"(?:tool|cells)"')


class TooMuch(InputError):
    """The files would exceed `MAX_FILES` or `MAX_BYTES`."""


@dataclass(frozen=True)
class Companion:
    """One file, empty folder or link to a folder that is copied along with a script."""

    name: str  # its path from the script's folder
    path: Path
    sha256: str = ""
    converted: bytes | None = None  # a module's source, in an encoding that Python reads
    kind: Literal["file", "executable", "folder", "link"] = "file"
    target: str = ""  # of a link

    @property
    def identity(self) -> tuple[str, ...]:
        """All of it that a script can notice."""
        return (self.name, self.sha256, *([self.kind, self.target] if self.kind != "file" else []))


class Companions:
    """The files that are to go with a script, and those that it names but cannot have.

    Hidden files, and whatever lies outside the script's folder, are never taken.
    """

    def __init__(
        self,
        script: Path,
        known: Iterable[Companion] = (),
        room: int = MAX_BYTES,
        data: Iterable[DataFolder] = (),
    ) -> None:
        """`room` is how many bytes may be added to those that are `known`. `data` is not copied."""
        self._data = [folder.path for folder in data]
        self._script, self._folder = script, script.parent
        self._real_folder = os.path.realpath(self._folder)
        self._known = {companion.path: companion for companion in known}
        self._found = {path: companion.converted for path, companion in self._known.items()}
        self._walked: set[Path] = set()
        self._bytes = sum(path.stat().st_size for path in self._found if path.is_file())
        self._max_bytes = min(MAX_BYTES, self._bytes + room)
        self.left_out: dict[str, str] = {}  # each name, with the reason

    @property
    def paths(self) -> set[Path]:
        """All that has been added so far."""
        return set(self._found)

    def add_module(self, path: Path) -> tuple[Path, str] | None:
        """Add a module, if it exists and is new. Gives its own path and its text."""
        file = self._add(path) if os.path.isfile(path) else None
        if file is None or self._found[file] is not None:
            return None
        self._found[file], text = read_source(file)
        return file, text

    def add_entries(self, names: Iterable[str]) -> None:
        """Add files and whole folders, by names for which `is_inside` holds."""
        for name in names:
            self._add_tree(self._folder / name)

    @contextmanager
    def if_it_fits(self) -> Iterator[None]:
        """Take back what the block adds if that is too much or cannot be read."""
        before = dict(self._found), self._bytes, set(self._walked)
        try:
            yield
        except (TooMuch, OSError) as problem:
            logger.info("Some files beside %s are not taken: %s", self._script, problem)
            self._found, self._bytes, self._walked = before

    def collected(self) -> tuple[Companion, ...]:
        """What was found, sorted by path. A folder counts only if nothing in it does."""
        parents = {parent for path in self._found for parent in path.parents}
        paths = (path for path in sorted(self._found) if path not in parents)
        try:
            return tuple(self._known.get(path) or self._describe(path) for path in paths)
        except OSError as error:
            raise InputError(
                f"{self._script} needs {error.filename}: {error.strerror}. Make it readable."
            ) from error

    def _describe(self, path: Path) -> Companion:
        name = self._name(path)
        if path.is_file():
            return Companion(name, path, file_hash(path), self._found[path], file_kind(path))
        if path.is_symlink():
            target = os.path.relpath(path.resolve(), path.parent.resolve())
            return Companion(name, path, kind="link", target=target)
        return Companion(name, path, kind="folder")

    def add_matches(self, pattern: str) -> bool:
        """Add the files and whole folders that match a pattern. Returns whether any did."""
        try:
            # Unlike that of the module `glob`, this `**` follows no link, and so always ends.
            matches = [p for p in self._folder.glob(pattern) if is_inside(self._name(p))]
        except (OSError, ValueError, re.error) as error:
            # The string is not logged: it is any string of the script, and may be a signed URL.
            logger.debug("A string cannot be used as a file pattern: %s", type(error).__name__)
            return False
        for match in matches:
            self._add_tree(match)
        return bool(matches)

    def add_parent(self, pattern: str) -> None:
        """Add the innermost folder that exists on the way to a file, without its content."""
        folders = (self._folder / parent for parent in PurePosixPath(pattern).parents[:-1])
        if folder := next(filter(os.path.isdir, folders), None):
            self._add(folder)
            self._add(self._without_links(folder))  # or a link to it would lead nowhere

    def _add_tree(self, top: Path) -> None:
        """Add a file, or a folder with all that is in it. Each folder is read once."""
        pending = [top]
        while pending:
            wanted = pending.pop()
            is_generated = wanted.name == "__pycache__" or holds_results(wanted)
            path = None if is_generated else self._add(wanted)
            if path and path.is_dir() and path not in self._walked:
                self._walked.add(path)
                if path.is_symlink():
                    pending.append(self._without_links(path))
                else:
                    pending += (child for child in path.iterdir() if is_inside(child.name))

    def _add(self, path: Path) -> Path | None:
        """Add an entry and the links on the way to it. Gives its own path, or None if refused."""
        if not path.is_relative_to(self._folder):
            return None
        entry = self._folder
        for part in path.relative_to(self._folder).parts:
            if entry != self._folder and entry.is_symlink():
                if not self._take(entry):
                    return None
                entry = self._without_links(entry)
            entry /= part
        return entry if self._take(entry) else None

    def _take(self, path: Path) -> bool:
        """Add one entry. False if it is refused. Raises `TooMuch` beyond the limits."""
        if path in self._found:
            return True
        if path in (self._script, self._folder) or not self._may_take(path):
            return False
        self._found[path] = None
        self._bytes += path.stat().st_size if path.is_file() else 0
        if len(self._found) > MAX_FILES or self._bytes > self._max_bytes:
            raise TooMuch(
                f"{self._script} needs more than {MAX_FILES:,} files or "
                f"{size(MAX_BYTES)}, such as {path}. Give its data with `--data`, or move the "
                "script to a folder of its own."
            )
        return True

    def _may_take(self, path: Path) -> bool:
        if not (os.path.isfile(path) or os.path.isdir(path)):
            return False
        if self._is_data(path):
            return False
        name = self._name(path)
        if self._leads_out(path):
            self.left_out[name] = "it is a link that leads out of the script's folder"
            return False
        return name.partition("/")[0].removesuffix(".py") not in NEVER_LOCAL

    def note_if_there(self, pattern: str) -> None:
        """Add a hidden or outside file to `left_out`, if it exists. `../..` does not count."""
        path = self._folder / pattern
        if self._is_data(path):
            return
        is_up = set(PurePosixPath(pattern).parts) <= {"..", "/"}
        if is_up or pattern.startswith(_SYSTEM_FOLDERS) or not os.path.exists(path):
            return
        if os.path.isfile(path) or not pattern.startswith("/"):
            by_detour = pattern.startswith("/") or ".." in PurePosixPath(pattern).parts
            inside = "its path does not stay in the folder" if by_detour else "it is hidden"
            self.left_out[pattern] = _OUTSIDE if self._leads_out(path) else inside

    def _is_data(self, path: Path) -> bool:
        return any(map(Path(os.path.abspath(path)).is_relative_to, self._data))

    def _leads_out(self, path: Path) -> bool:
        return not Path(os.path.realpath(path)).is_relative_to(self._real_folder)

    def _without_links(self, path: Path) -> Path:
        return self._folder / os.path.relpath(os.path.realpath(path), self._real_folder)

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()


def file_kind(path: Path) -> Literal["file", "executable"]:
    return "executable" if path.stat().st_mode & stat.S_IXUSR else "file"


def holds_results(folder: Path) -> bool:
    """Whether a folder is the `--out` of an earlier run, going by how its results.json starts.

    A script may happen to name it, but it changes with every run and must not be copied.
    """
    with suppress(OSError):
        if (folder / RESULTS).is_file():
            with (folder / RESULTS).open("rb") as stream:
                return bool(_START_OF_RESULTS.match(stream.read(100)))
    return False


def is_inside(name: str) -> bool:
    """Whether a path is relative, and has neither `..` nor a hidden part."""
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and not any(p[0] == "." for p in path.parts)
