"""Writes and deletes files outside the cache. What is not ours is moved aside.

A folder's *manifest* lists what was written there. A file that may be copied or committed alone,
such as report.md, has a *seal* instead: a comment with its checksum.
"""

import hashlib
import json
import os
import re
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import Enum, auto
from itertools import count
from pathlib import Path

from pydantic import Field

from paddle_matrix.frozen import Frozen
from paddle_matrix.progress import Monitor
from paddle_matrix.storage import file_hash, folder_lock, remove_drafts, replacing, write_file
from paddle_matrix.text import counted

MANIFEST = "paddle-matrix-files.json"  # not hidden, since CI artifacts leave hidden files out
_MAX_NOTES = 20
_MAX_SEALED_BYTES = 512 << 20
# The form of a comment, by the suffix of each kind of file that can have a seal.
_COMMENTS = {".toml": "# {}"} | dict.fromkeys([".md", ".html", ".xml"], "<!-- {} -->")
_SEAL = re.compile(rb"^(?:#|<!--) paddle-matrix checksum ([0-9a-f]{16})(?: -->)?\r?$\n?", re.M)


class ManifestEntry(Frozen):
    """What is known of one file. It outlasts a file that the user deletes."""

    sha256: str = ""  # of the file as it was written
    # What its writer has noted, such as the issue that it answers.
    about: dict[str, str] = Field(default_factory=dict)
    moved_aside: bool = False


class Standing(Enum):
    """Whose the thing at a path is."""

    ABSENT = auto()
    OURS = auto()
    EDITED = auto()  # we wrote it, and it may have been changed since
    FOREIGN = auto()


class OwnFiles:
    """The files in and below one folder. To change any, get this from `own_files`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.moves: list[str] = []  # a sentence for each thing that was moved aside
        self._stored = _read_manifest(root)
        self._entries = dict(self._stored or {})
        self._vouched: dict[Path, str | None] = {}
        self._folders = {root}  # those that are known to be real folders
        if self._stored is not None:
            self.vouch(root / MANIFEST)

    @property
    def entries(self) -> dict[Path, ManifestEntry]:
        """What the manifest says of each file."""
        return {self.root / name: entry for name, entry in self._entries.items()}

    def entry(self, path: Path) -> ManifestEntry | None:
        return self._entries.get(self._name(path))

    def vouch(self, path: Path, sha256: str | None = None) -> None:
        """Say that we wrote a file: with that hash, or by default just as it is."""
        self._vouched[path] = sha256

    def standing(self, path: Path) -> Standing:
        """Whose `path` is. This alone decides what may be replaced or deleted."""
        try:
            status = path.lstat()
        except (FileNotFoundError, NotADirectoryError):
            return Standing.ABSENT
        if not stat.S_ISREG(status.st_mode) or not self._is_real_folder(path.parent):
            return Standing.FOREIGN  # we make no links, and never write through one
        if path in self._vouched and self._vouched[path] is None:
            return Standing.OURS
        entry = self.entry(path)
        with suppress(PermissionError):
            if written := (entry and entry.sha256) or self._vouched.get(path):
                return Standing.OURS if file_hash(path) == written else Standing.EDITED
            if path.suffix in _COMMENTS and status.st_size <= _MAX_SEALED_BYTES:
                body, checksum = _split_off_seal(path.read_bytes())
                if checksum:
                    return Standing.OURS if checksum == _checksum(body) else Standing.EDITED
        return Standing.FOREIGN

    def make_way(self, path: Path, sha256: str | None = None) -> None:
        """See to it that writing `path` loses nothing. `sha256` is that of the new content."""
        self.make_folder(path.parent)
        standing = self.standing(path)
        if standing in (Standing.EDITED, Standing.FOREIGN) and not _holds(path, sha256):
            self._move_aside(path, standing)

    def make_folder(self, folder: Path) -> None:
        """Create a folder, and move aside any file or link that stands in its way."""
        if self._is_real_folder(folder):
            return
        self.make_folder(folder.parent)
        if os.path.lexists(folder) and not self._is_real_folder(folder):
            self._move_aside(folder, Standing.FOREIGN)
        folder.mkdir(exist_ok=True)

    def write(
        self, path: Path, content: str | bytes, about: Mapping[str, str] | None = None
    ) -> None:
        """Write a file, and list it in the manifest. Text is written as UTF-8."""
        sha256 = content_hash(content)
        self.make_way(path, sha256)
        write_file(path, content)
        self.record(path, ManifestEntry(sha256=sha256, about=dict(about or {})))

    def write_sealed(self, path: Path, text: str) -> None:
        """Write a file that carries its own checksum, and so is recognised wherever it goes."""
        body = text.removesuffix("\n").encode(errors="replace") + b"\n"
        seal = _COMMENTS[path.suffix].format(f"paddle-matrix checksum {_checksum(body)}")
        content = body + f"{seal}\n".encode()
        self.make_way(path, content_hash(content))
        write_file(path, content)

    def copy(self, source: Path, path: Path) -> None:
        """Like `write`, with the content and the permissions of `source`."""
        sha256 = file_hash(source)
        self.make_way(path, sha256)
        with source.open("rb") as original, replacing(path) as stream:
            shutil.copyfileobj(original, stream)
        shutil.copymode(source, path)
        self.record(path, ManifestEntry(sha256=sha256))

    def rename(self, path: Path, free: Path, about: Mapping[str, str]) -> None:
        """Give a file of the manifest a name that nothing has, and a new note."""
        path.rename(free)
        entry = self._entries.pop(self._name(path))
        self.record(free, entry.revised(about=dict(about)))

    def remove(self, path: Path) -> None:
        """Free a name: delete our own file, or move another aside."""
        standing = self.standing(path)
        if standing is Standing.OURS:
            path.unlink()
        elif standing is not Standing.ABSENT and self._is_real_folder(path.parent):
            self._move_aside(path, standing)
        self._entries.pop(self._name(path), None)

    def record(self, path: Path, entry: ManifestEntry) -> None:
        self._entries[self._name(path)] = entry

    def save(self) -> None:
        """Write the manifest, if it has changed."""
        entries = {
            name: entry
            for name, entry in self._entries.items()
            if not entry.moved_aside or os.path.lexists(self.root / name)
        }
        if entries != (self._stored or {}):
            self.make_way(self.root / MANIFEST)
            listed = {name: e.model_dump(exclude_defaults=True) for name, e in entries.items()}
            text = json.dumps({"files": listed}, indent=1, sort_keys=True)
            write_file(self.root / MANIFEST, text + "\n")

    def _move_aside(self, path: Path, standing: Standing) -> None:
        is_edited = standing is Standing.EDITED
        stem = f"{path.stem}.{'edited' if is_edited else 'kept'}"
        if path.suffix == ".py":
            stem = f"_{stem}"  # or the script would run as a variant of its scenario
        names = (path.with_name(f"{stem}-{number}{path.suffix}") for number in count(1))
        aside = path.rename(next(name for name in names if not os.path.lexists(name)))
        self._entries.pop(self._name(aside), None)
        if entry := self._entries.pop(self._name(path), None):
            self.record(aside, entry.revised(moved_aside=True))
        reason = "may hold edits of yours" if is_edited else "may be yours"
        self.moves.append(f"{path} {reason}, so it was moved to {aside}.")

    def _is_real_folder(self, folder: Path) -> bool:
        """Whether it is a folder that no link below the root leads to."""
        if folder not in self._folders:
            is_below = folder.name != ".." and folder != folder.parent
            if not (is_below and self._is_real_folder(folder.parent)):
                return False
            if folder.is_symlink() or not folder.is_dir():
                return False
            self._folders.add(folder)
        return True

    def _name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


@contextmanager
def own_files(root: Path, monitor: Monitor) -> Iterator[OwnFiles]:
    """Change the files of a folder, while other runs wait. Says what had to be moved aside."""
    root.mkdir(parents=True, exist_ok=True)
    with folder_lock(root):
        remove_drafts(root, older_than=0)
        files = OwnFiles(root)
        try:
            try:
                yield files
            except BaseException:
                with suppress(OSError):  # which would hide the first error
                    files.save()
                raise
            files.save()
        finally:
            for move in files.moves[:_MAX_NOTES]:
                monitor.note(move)
            if more := len(files.moves[_MAX_NOTES:]):
                monitor.note(f"Moved {counted(more, 'more file')} in {root} aside in that way.")


def _read_manifest(folder: Path) -> dict[str, ManifestEntry] | None:
    """The entries by their paths from `folder`. None if there is no manifest that can be read."""
    if os.path.isfile(folder / MANIFEST):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            listed = json.loads((folder / MANIFEST).read_bytes())["files"]
            inside = (name for name in listed if not {"", ".."} & set(name.split("/")))
            return {name: ManifestEntry.model_validate(listed[name]) for name in inside}
    return None


def content_hash(content: str | bytes) -> str:
    """The SHA-256 of the file that `content` would make."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()


def _holds(path: Path, sha256: str | None) -> bool:
    with suppress(OSError):
        return bool(sha256) and stat.S_ISREG(path.lstat().st_mode) and file_hash(path) == sha256
    return False


def without_seal(content: bytes) -> bytes:
    return _split_off_seal(content)[0]


def _split_off_seal(content: bytes) -> tuple[bytes, str | None]:
    """An earlier seal is part of the text, such as of a log that a report quotes."""
    if not (seals := list(_SEAL.finditer(content))):
        return content, None
    last = seals[-1]
    return content[: last.start()] + content[last.end() :], last[1].decode()


def _checksum(body: bytes) -> str:
    """git may change the line endings of a file that it checks out, and that is no edit."""
    return hashlib.sha256(body.replace(b"\r\n", b"\n")).hexdigest()[:16]
