"""The files of a project that go into an environment: all that git does not ignore."""

import logging
import os
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from paddle_matrix.errors import InputError
from paddle_matrix.storage import file_hash
from paddle_matrix.targets.companions import MAX_BYTES, Companion, file_kind, holds_results
from paddle_matrix.text import one_line, read_text, size

logger = logging.getLogger(__name__)

MAX_FILES = 50_000
_MAX_IGNORE_BYTES = 1 << 20
# What tools leave in a project, whether or not anybody has told git to ignore it.
_GENERATED = {
    ".git",
    ".hg",
    "__pycache__",
    ".nox",
    ".tox",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
}


class ProjectFiles:
    """Lists a project's files. Those in `left_out` have been seen and cannot be taken."""

    def __init__(self, folder: Path, never: Collection[Path], patterns: Iterable[str] = ()) -> None:
        """`never` are this tool's own files and folders. `patterns` add files that git ignores."""
        self._folder = folder.resolve()
        self._never = {path.resolve() for path in never}
        self.left_out: dict[str, str] = {}
        found = set(self._within_limits(self._listed(self._folder)))
        for pattern in patterns:
            found.update(self._within_limits(self._matching(pattern)))
        self._paths = sorted(self._within_limits(found))

    def companions(self) -> tuple[Companion, ...]:
        try:
            return tuple(filter(None, map(self._describe, self._paths)))
        except OSError as error:
            raise InputError(
                f"Cannot read {error.filename}: {error.strerror}. Make it readable, or have git "
                "ignore it."
            ) from error

    def _listed(self, folder: Path) -> Iterator[Path]:
        names = _known_to_git(folder)
        if names is None:
            # A source distribution holds just what its author has chosen.
            yield from self._walk(folder, [], not (folder / "PKG-INFO").exists())
            return
        paths = [folder / name for name in names]
        folders = {parent for path in paths for parent in path.parents if folder in parent.parents}
        unwanted = set(filter(self._is_unwanted, folders))
        for path in (p for p in paths if p not in self._never and unwanted.isdisjoint(p.parents)):
            if path.is_dir() and not path.is_symlink():  # a submodule, or another repository
                yield from () if self._is_unwanted(path) else self._listed(path)
            elif os.path.lexists(path):
                yield path

    def _walk(
        self, folder: Path, rules: list[tuple[Path, GitIgnoreSpec]], reads_rules: bool
    ) -> Iterator[Path]:
        """Yield the files and empty folders below `folder`, less those that a .gitignore names."""
        if reads_rules and (own := folder / ".gitignore").is_file():
            lines = read_text(own, _MAX_IGNORE_BYTES).split("\n")
            rules = [(folder, GitIgnoreSpec.from_lines(lines)), *rules]
        entries = list(folder.iterdir())
        if not entries and folder != self._folder:
            yield folder
        for path in entries:
            is_folder = path.is_dir() and not path.is_symlink()
            if not (self._is_unwanted(path) or _is_ignored(path, is_folder, rules)):
                yield from self._walk(path, rules, reads_rules) if is_folder else [path]

    def _matching(self, pattern: str) -> Iterator[Path]:
        is_inside = pattern and not pattern.startswith("/") and ".." not in pattern.split("/")
        if not (matches := list(self._folder.glob(pattern)) if is_inside else []):
            raise InputError(
                f"`files` lists `{one_line(pattern)}`, which matches nothing in the project. "
                "Give a path from the project's folder."
            )
        for path in matches:
            yield from (
                self._walk(path, [], False) if path.is_dir() and not path.is_symlink() else [path]
            )

    def _is_unwanted(self, path: Path) -> bool:
        is_environment = (path / "pyvenv.cfg").exists() or (path / "conda-meta").is_dir()
        return (
            path.name in _GENERATED or path in self._never or is_environment or holds_results(path)
        )

    def _within_limits(self, paths: Iterable[Path]) -> Iterator[Path]:
        total = 0
        for count, path in enumerate(paths, 1):
            total += path.lstat().st_size
            if count > MAX_FILES or total > MAX_BYTES:
                raise InputError(
                    f"{self._folder} holds more than {MAX_FILES:,} files or {size(MAX_BYTES)}, "
                    f"such as {path.relative_to(self._folder)}. Have git ignore what the tests do "
                    "not need."
                )
            yield path

    def _describe(self, path: Path) -> Companion | None:
        name = path.relative_to(self._folder).as_posix()
        if path.is_symlink():
            target = Path(os.path.realpath(path))
            if target.is_relative_to(self._folder):
                return Companion(
                    name, path, kind="link", target=os.path.relpath(target, path.parent)
                )
            self.left_out[name] = "it is a link that leads out of the project"
        elif path.is_dir():
            return Companion(name, path, kind="folder")
        elif path.is_file():
            return Companion(name, path, file_hash(path), kind=file_kind(path))
        return None


def _known_to_git(folder: Path) -> list[str] | None:
    """The files that git tracks or would. None if there is none, as in an ignored folder."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    # A downloaded project's own configuration could name a program to run here.
    command[1:1] = ["-c", "core.fsmonitor=false"]
    try:
        listed = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        logger.debug("git does not list %s: %s", folder, error)
        return None
    return [os.fsdecode(name) for name in listed.split(b"\0") if name.strip(b"./")] or None


def _is_ignored(path: Path, is_folder: bool, rules: list[tuple[Path, GitIgnoreSpec]]) -> bool:
    """Whether the innermost .gitignore that speaks of a path ignores it."""
    names = ((spec, path.relative_to(top).as_posix() + "/" * is_folder) for top, spec in rules)
    answers = (spec.check_file(name).include for spec, name in names)
    return next((answer for answer in answers if answer is not None), False)


def unpacked(archive: Path, below: Path) -> Path:
    """Unpack a source archive, unless that has been done, and give the project's folder."""
    target = below / file_hash(archive)[:12]
    if not target.exists():
        below.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=below) as draft:
            _unpack(archive, Path(draft, "files"))
            Path(draft, "files").rename(target)
    entries = [path for path in target.iterdir() if path.name != "__MACOSX"]
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else target


def _unpack(archive: Path, folder: Path) -> None:
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                _require_room(archive, (member.file_size for member in zipped.infolist()))
            shutil.unpack_archive(archive, folder, "zip")
        else:
            with tarfile.open(archive) as tarred:
                _require_room(archive, (member.size for member in tarred))
                tarred.extractall(folder, filter="data")
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise InputError(
            f"{archive} is neither a folder nor a whole .tar.gz or .zip of one. Give the project's "
            "folder; a file of tests goes after `--`."
        ) from error
    folder.mkdir(exist_ok=True)


def _require_room(archive: Path, sizes: Iterable[int]) -> None:
    total = 0
    for count, amount in enumerate(sizes, 1):
        if (total := total + amount) > MAX_BYTES or count > MAX_FILES:
            raise InputError(
                f"{archive} holds more than {MAX_FILES:,} files or {size(MAX_BYTES)}. Unpack it, "
                "and delete what the tests do not need."
            )
