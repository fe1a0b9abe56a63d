"""The files of a project that go into an environment, and those left out that a run missed."""

import logging
import os
import posixpath
import re
import subprocess
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.projects.own_output import is_own_output
from paddle_matrix.logs.tracebacks import MISSING_IMPORT, MISSING_MODULE
from paddle_matrix.scripts.companions import MAX_BYTES, Companion, file_kind, holds_results
from paddle_matrix.storage import file_hash
from paddle_matrix.text import one_line, read_text, size

logger = logging.getLogger(__name__)

_MAX_IGNORE_BYTES = 1 << 20
MAX_FILES = 50_000
# What tools leave in a project, whether or not anybody has told git to ignore it.
_GENERATED = {".git", ".hg", ".nox", ".tox"}
_GENERATED |= {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
# The hidden files that pytest and coverage read, and the one that says what is ignored.
_CONFIGURATION = (".pytest.ini", ".pytest.toml", ".coveragerc*", ".gitignore")
_CONFIGURATION_OPTION = re.compile(r"\0(?:-c|--config-file|--cov-config)[=\0]([^\0]+)")

_LIST_IT = "List it under `files` in matrix.yaml"
_IGNORED = "git ignores it. Give it with `--data`, or list it under `files` in matrix.yaml"
_HIDDEN = f"it is hidden, and git does not track it. {_LIST_IT}"
_LEADS_OUT = "it is a link that leads out of the project. Give it with `--data`"
_MAX_TEXT = 20_000
_QUOTED = re.compile(r"""(?=['"`(]([^'"`()\n]{1,300})['"`)])""")
_WORD = re.compile(r"""[^\s'"`(),:;=\[\]]*[./][^\s'"`(),:;=\[\]]+""")  # `data/a.npy`, unquoted
_FAILED_IMPORT = re.compile(f"{MISSING_MODULE.pattern}|{MISSING_IMPORT.pattern}")


@dataclass(frozen=True)
class Repository:
    """What git itself says."""

    tracked: frozenset[Path]
    ignored: frozenset[Path]

    @classmethod
    def at(cls, folder: Path) -> "Repository | None":
        """None if git takes no file there, as outside a repository or in an ignored folder."""
        tracked = _listed(folder, "--cached")
        if not (tracked or _listed(folder, "--others", "--exclude-standard")):
            return None
        ignored = _listed(folder, "--others", "--ignored", "--exclude-standard", "--directory")
        # git also lists a folder of which only the content is ignored.
        return cls(frozenset(tracked | _parents(tracked)), frozenset(ignored - _parents(ignored)))

    def tracks(self, path: Path) -> bool:
        """Whether git tracks this file, or one in this folder."""
        return path in self.tracked

    def ignores(self, path: Path, is_folder: bool) -> bool:
        return path in self.ignored

    def within(self, folder: Path) -> "Ignoring":
        """The rules for one of its folders, which may be a submodule or another repository."""
        return rules_of(folder) if os.path.lexists(folder / ".git") else self


@dataclass(frozen=True)
class IgnoreFiles:
    """What the .gitignore files say, where there is no repository. Nothing is tracked there."""

    reads: bool
    specs: tuple[tuple[Path, GitIgnoreSpec], ...] = ()  # the innermost first

    def tracks(self, path: Path) -> bool:
        return False

    def ignores(self, path: Path, is_folder: bool) -> bool:
        ending = "/" if is_folder else ""
        names = ((spec, path.relative_to(top).as_posix() + ending) for top, spec in self.specs)
        answers = (spec.check_file(name).include for spec, name in names)
        return next((answer for answer in answers if answer is not None), False)

    def within(self, folder: Path) -> "Ignoring":
        is_repository = self.reads and os.path.lexists(folder / ".git")
        return (Repository.at(folder) if is_repository else None) or self.reading(folder)

    def reading(self, folder: Path) -> "IgnoreFiles":
        """These rules, and those of the .gitignore in `folder`."""
        if not (self.reads and os.path.isfile(own := folder / ".gitignore")):
            return self
        spec = GitIgnoreSpec.from_lines(read_text(own, _MAX_IGNORE_BYTES).split("\n"))
        return IgnoreFiles(self.reads, ((folder, spec), *self.specs))


Ignoring = Repository | IgnoreFiles  # what holds for the entries of one folder


def rules_of(project: Path) -> Ignoring:
    # A source distribution holds just what its author has chosen.
    by_files = IgnoreFiles(reads=not (project / "PKG-INFO").exists())
    return Repository.at(project) or by_files.reading(project)


def _listed(folder: Path, *options: str) -> set[Path]:
    # A downloaded project's own configuration could name a program to run here.
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", *options]
    try:
        listed = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        logger.debug("git does not list %s: %s", folder, error)
        return set()
    return {folder / os.fsdecode(name) for name in listed.split(b"\0") if name.strip(b"./")}


def _parents(paths: set[Path]) -> set[Path]:
    folders = {path.parent for path in paths}
    return folders | {parent for folder in folders for parent in folder.parents}


class ProjectFiles:
    """Lists a project's files. `left_out` has the reason for each that a run may miss."""

    def __init__(
        self,
        folder: Path,
        out: Path,
        never: Collection[Path] = (),
        patterns: Collection[str] = (),
        arguments: Iterable[str] = (),
        data: Collection[Path] = (),
    ) -> None:
        """`patterns` add files. So do pytest's `arguments`, if they name its configuration.

        `data` is shown to a run as it is, and not copied.
        """
        self._data = {path.parent.resolve() / path.name for path in data}
        self._folder, self._out = folder.resolve(), out.resolve()
        self._never = {path.resolve() for path in never}
        named = _CONFIGURATION_OPTION.findall("\0".join(["", *arguments]))
        self._configuration = {self._folder / name for name in named}
        self._hidden_patterns = [p for each in patterns for p in each.split("/") if p[:1] == "."]
        self._own_count = 0  # of the entries seen that come and go with the runs of some tool
        self.left_out: dict[str, str] = {}
        found = set(self._within_limits(self._walk(self._folder, rules_of(self._folder), None)))
        for pattern in patterns:
            found.update(self._within_limits(self._matching(pattern)))
        self._paths = sorted(self._within_limits(found))
        for path in self._paths if patterns else ():
            self.left_out.pop(self._name(path), None)

    def companions(self) -> tuple[Companion, ...]:
        try:
            return tuple(filter(None, map(self._describe, self._paths)))
        except OSError as error:
            raise InputError(
                f"Cannot read {error.filename}: {error.strerror}. Make it readable, or have git "
                "ignore it."
            ) from error

    def _walk(
        self, folder: Path, rules: Ignoring, output: Path | None, is_named: bool = False
    ) -> Iterator[Path]:
        """Yield the files to take below `folder`, and the folders that are to be there empty.

        `output` is the output folder that it lies in, if any. With `is_named`, `files` asks for it.
        """
        output = folder if folder == self._out or holds_results(folder) else output
        own_before, is_empty = self._own_count, True
        for path in self._entries(folder):
            is_folder = path.is_dir() and not path.is_symlink()
            if path in self._data:
                continue
            if _is_generated(path, is_folder) or is_own_output(path, output):
                self._own_count += 1
            elif reason := self._reason_to_leave(path, is_folder, rules, is_named):
                if is_folder and holds_results(path):
                    self._own_count += 1
                else:
                    self.left_out[self._name(path)] = reason
            else:
                inner = self._walk(path, rules.within(path), output, is_named) if is_folder else ()
                for found in inner if is_folder else [path]:
                    is_empty = False
                    yield found
        # A folder that a run makes must not count as a change of the project.
        is_of_a_run = output or self._own_count > own_before or folder in self._out.parents
        if is_empty and not is_of_a_run and folder != self._folder:
            yield folder

    def _entries(self, folder: Path) -> list[Path]:
        try:
            return list(folder.iterdir())
        except PermissionError:
            self.left_out[self._name(folder)] = "it cannot be read. Make it readable"
            return []

    def _reason_to_leave(
        self, path: Path, is_folder: bool, rules: Ignoring, is_named: bool
    ) -> str | None:
        if path in self._never:
            return f"it holds the settings or the output of paddle-matrix. {_LIST_IT}"
        if rules.tracks(path):
            return None
        if rules.ignores(path, is_folder):
            return _IGNORED
        # Below a hidden folder, git may track one file and not the next.
        hidden = self._hidden_parts(path)
        if not hidden or (is_named and all(map(self._is_named, hidden))):
            return None
        if any(path == each or path in each.parents for each in self._configuration):
            return None
        return None if len(hidden) == 1 and not is_folder and _is_harmless(path) else _HIDDEN

    def _hidden_parts(self, path: Path) -> list[str]:
        return [part for part in path.relative_to(self._folder).parts if part[0] == "."]

    def _is_named(self, hidden: str) -> bool:
        """Whether `files` names a hidden file or folder. As in a shell, `*` does not."""
        return any(fnmatchcase(hidden, pattern) for pattern in self._hidden_patterns)

    def _matching(self, pattern: str) -> Iterator[Path]:
        is_inside = pattern and not pattern.startswith("/") and ".." not in pattern.split("/")
        if not (matches := list(self._folder.glob(pattern)) if is_inside else []):
            raise InputError(
                f"`files` lists `{one_line(pattern)}`, which matches nothing in the project. "
                "Give a path from the project's folder."
            )
        for path in matches:
            hidden = self._hidden_parts(path)
            output = self._out if self._out in path.parents else None
            is_data = not self._data.isdisjoint([path, *path.parents])
            if not all(map(self._is_named, hidden)) or is_own_output(path, output) or is_data:
                continue
            if path.is_dir() and not path.is_symlink():
                self.left_out.pop(self._name(path), None)
                yield from self._walk(path, IgnoreFiles(reads=False), output, is_named=True)
            else:
                yield path

    def _name(self, path: Path) -> str:
        return path.relative_to(self._folder).as_posix()

    def _within_limits(self, paths: Iterable[Path]) -> Iterator[Path]:
        total = 0
        for count, path in enumerate(paths, 1):
            total += path.lstat().st_size
            if count > MAX_FILES or total > MAX_BYTES:
                raise InputError(
                    f"{self._folder} holds more than {MAX_FILES:,} files or {size(MAX_BYTES)}, "
                    f"such as {path.relative_to(self._folder)}. Give large data with `--data`, and "
                    "have git ignore what is not needed."
                )
            yield path

    def _describe(self, path: Path) -> Companion | None:
        name = self._name(path)
        if path.is_symlink():
            target = Path(os.path.realpath(path))
            if target.is_relative_to(self._folder):
                relative = os.path.relpath(target, path.parent)
                return Companion(name, path, kind="link", target=relative)
            self.left_out[name] = _LEADS_OUT
        elif path.is_dir():
            return Companion(name, path, kind="folder")
        elif path.is_file():
            return Companion(name, path, file_hash(path), kind=file_kind(path))
        return None


def _is_generated(path: Path, is_folder: bool) -> bool:
    marks = ("pyvenv.cfg", "conda-meta") if is_folder else ()  # of a virtual environment
    return path.name in _GENERATED or any(os.path.exists(path / mark) for mark in marks)


def _is_harmless(file: Path) -> bool:
    """Whether a hidden file configures the tests, or is empty as a `.gitkeep` is."""
    is_configuration = any(fnmatchcase(file.name, pattern) for pattern in _CONFIGURATION)
    return is_configuration or (file.name[0] == "." and not file.lstat().st_size)


def missed_files(text: str, project: Path, left_out: Mapping[str, str]) -> dict[str, str]:
    """The files that a failure's text names, that exist in the project and that were left out.

    Each comes with the reason. A file of the same name in another folder does not count.
    """
    text, missed = text[-_MAX_TEXT:], {}
    for name in dict.fromkeys(_paths_in(text)):
        holders = (name, *map(str, PurePosixPath(name).parents))
        reason = next((left_out[holder] for holder in holders if holder in left_out), None)
        if reason and os.path.lexists(project / name):
            missed[name] = reason
        elif "." not in posixpath.basename(name):  # a saved model, by the stem of its files
            stem = f"{name}.pd"
            missed |= {each: why for each, why in left_out.items() if each.startswith(stem)}
    for stem in _modules_in(text):
        module = re.compile(rf"(?:src/)?{re.escape(stem)}(?:\.py|(?:\.[\w-]+)?\.so)?")
        missed |= {name: reason for name, reason in left_out.items() if module.fullmatch(name)}
    return missed


def _paths_in(text: str) -> Iterator[str]:
    for word in (*_QUOTED.findall(text), *_WORD.findall(text)):
        if "\0" not in word:
            yield posixpath.normpath(word.rstrip(".") or ".")


def _modules_in(text: str) -> Iterator[str]:
    """The path, less its ending, of each module that could not be imported."""
    for module, name, package in _FAILED_IMPORT.findall(text):
        yield (module or f"{package}.{name}").replace(".", "/")
