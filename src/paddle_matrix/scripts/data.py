"""Folders that a run is shown, read-only and without a copy: `--data`."""

import hashlib
import os
import posixpath
import stat
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self

from paddle_matrix.errors import InputError

USUAL_USER = 1000  # as whom containers run
_TEMPORARY, _WORK, _HOME = PurePosixPath("/tmp"), "/tmp/work", "/tmp/home"  # in a container
# Where an environment has files of its own, which no data may hide.
_TAKEN = ("/bin", "/dev", "/etc", "/lib64", "/opt/python", "/proc", "/sbin", "/sys", "/usr")


class Mount(NamedTuple):
    source: Path
    target: str
    is_private: bool  # only its owner can read some of it


@dataclass(frozen=True)
class DataFolder:
    """A folder, or a single file."""

    path: Path  # absolute, with any link as the user has named it
    fingerprint: str  # changes with any of its files
    is_private: bool
    places: tuple[str, ...]  # at which a run finds it, as absolute paths in the container

    def seen_from(self, folder: Path) -> Self:
        """The same, for a run whose working folder is a copy of `folder`."""
        relative = os.path.relpath(self.path, os.path.abspath(folder))
        return replace(self, places=(*dict.fromkeys([_from_work(relative), *self.places]),))


def read_data(names: Iterable[str | Path], out: Path, start: Path = Path()) -> list[DataFolder]:
    """Look through each folder, which is named from `start`. Raises `InputError` if it is unfit."""
    typed = {Path(os.path.abspath(start / os.path.expanduser(name))): name for name in names}
    return [_read_folder(path, name, out, list(typed)) for path, name in typed.items()]


def _read_folder(path: Path, typed: str | Path, out: Path, given: Sequence[Path]) -> DataFolder:
    if not (path.is_dir() or path.is_file()):
        raise InputError(f"--data: {typed} does not exist. Give a folder or a file.")
    source = path.resolve()
    if out.resolve().is_relative_to(source):
        raise InputError(
            f"--data: {typed} holds the output folder {out}, so it would change with every run. "
            "Give only the folders with data, or another `--out`."
        )
    content, private = hashlib.sha256(), None
    for name, status in _entries(str(source)):
        if stat.S_ISLNK(status.st_mode):
            _check_link(Path(name), source, given)
        if not private and is_private(status):
            private = name
        is_folder = stat.S_ISDIR(status.st_mode)
        state = () if is_folder else (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        content.update(f"{name[len(str(source)) :]!a} {state}\n".encode())
    if private and os.getuid() == 0:
        raise InputError(
            f"--data: Runs are never root, so they could not read {private}. Allow that with "
            f"`chmod -R a+rX {source}`."
        )
    places = [str(path), str(source)] if not path.is_relative_to(_WORK) else []
    if not (os.path.isabs(typed) or str(typed).startswith("~")):
        places.append(_from_work(str(typed)))
    if path.is_relative_to(Path.home()):  # where kits keep their models
        places.append(f"{_HOME}/{path.relative_to(Path.home())}")
    return DataFolder(path, content.hexdigest(), bool(private), tuple(places))


def _from_work(relative: str) -> str:
    return posixpath.normpath(f"{_WORK}/{relative}")


def _entries(top: str) -> Iterator[tuple[str, os.stat_result]]:
    """Each path and its status, in an order that depends on the names alone."""
    pending = [top]
    while pending:
        name = pending.pop()
        yield name, (status := os.lstat(name))
        if stat.S_ISDIR(status.st_mode):
            pending += (f"{name}/{child}" for child in sorted(os.listdir(name), reverse=True))


def is_private(status: os.stat_result) -> bool:
    """Whether the user as whom containers run cannot read it."""
    needed = stat.S_IROTH | (stat.S_IXOTH if stat.S_ISDIR(status.st_mode) else 0)
    return status.st_mode & needed != needed and status.st_uid != USUAL_USER


def _check_link(link: Path, source: Path, given: Sequence[Path]) -> None:
    """Refuse a link that leads to something here, and would lead nowhere in a run."""
    target = Path(os.path.realpath(link))
    if target.exists() and not any(target.is_relative_to(each.resolve()) for each in given):
        folder = target if target.is_dir() else target.parent
        raise InputError(
            f"--data: {link} is a link that leads out of {source}. Give `--data {folder}` as well."
        )


def mounts_for(data: Sequence[DataFolder]) -> tuple[Mount, ...]:
    """What a container needs. Its temporary folder is emptied between runs, so has only links."""
    targets = {
        place: folder
        for number, folder in enumerate(data)
        for place in (_mount_point(number, folder), *filter(_can_be_mounted, folder.places))
    }
    return tuple(Mount(f.path.resolve(), target, f.is_private) for target, f in targets.items())


def links_for(data: Sequence[DataFolder]) -> tuple[tuple[str, str], ...]:
    """Each place in the temporary folder, as a path from there, and where it has to lead."""
    return tuple(
        (str(place.relative_to(_TEMPORARY)), _mount_point(number, folder))
        for number, folder in enumerate(data)
        for place in map(PurePosixPath, folder.places)
        if _TEMPORARY in place.parents
    )


def _mount_point(number: int, folder: DataFolder) -> str:
    """Where it really is: at its own path if that can be, so that links between folders hold."""
    own = str(folder.path.resolve())
    return own if _can_be_mounted(own) else f"/.data/{number}"


def _can_be_mounted(place: str) -> bool:
    path, taken = PurePosixPath(place), [_TEMPORARY, *map(PurePosixPath, _TAKEN)]
    return not any(path.is_relative_to(each) or each.is_relative_to(path) for each in taken)
