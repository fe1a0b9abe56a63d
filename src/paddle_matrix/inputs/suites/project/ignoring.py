"""Which files of a project git tracks, and which it ignores."""

import logging
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from paddle_matrix.text import read_text

logger = logging.getLogger(__name__)

_MAX_IGNORE_BYTES = 1 << 20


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

    def within(self, folder: Path) -> "Rules":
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

    def within(self, folder: Path) -> "Rules":
        is_repository = self.reads and os.path.lexists(folder / ".git")
        return (Repository.at(folder) if is_repository else None) or self.reading(folder)

    def reading(self, folder: Path) -> "IgnoreFiles":
        """These rules, and those of the .gitignore in `folder`."""
        if not (self.reads and os.path.isfile(own := folder / ".gitignore")):
            return self
        spec = GitIgnoreSpec.from_lines(read_text(own, _MAX_IGNORE_BYTES).split("\n"))
        return IgnoreFiles(self.reads, ((folder, spec), *self.specs))


Rules = Repository | IgnoreFiles  # what holds for the entries of one folder


def rules_of(project: Path) -> Rules:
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
