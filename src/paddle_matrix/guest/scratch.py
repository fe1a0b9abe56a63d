"""Manages the folders that a script can write to."""

import os
import shutil
from contextlib import suppress
from typing import Any, Dict, List

from .os_text import to_os


class Scratch:
    """The temporary folder, with the working folder, the home folder and the guest's archive."""

    def __init__(self, root: str, guest: bytes, in_container: bool) -> None:
        self.root = root
        self.work = os.path.join(root, "work")
        self.home = os.path.join(root, "home")
        self.guest = os.path.join(root, ".guest.zip")
        self._guest_code = guest
        self._shared = ["/dev/shm", "/dev/mqueue"] if in_container else []

    def home_folders(self) -> List[str]:
        """List the folders in the home folder, and that folder itself."""
        return [folder for folder, _, _ in os.walk(self.home)]

    def restore_home(self, folders: List[str]) -> None:
        """Leave the home folder with these empty folders in it, and nothing else."""
        _empty(self.home)
        for folder in folders:
            os.makedirs(folder, exist_ok=True)

    def reset(self) -> bool:
        """Empty every writable folder and restore the archive, so that no job sees another's files.

        False if something could not be removed.
        """
        try:
            for folder in filter(os.path.isdir, [self.root, *self._shared]):
                _empty(folder)
            for folder in (self.work, self.home):
                os.makedirs(folder, exist_ok=True)
        except (OSError, RecursionError):
            return False
        return self.restore_guest()

    def restore_guest(self) -> bool:
        """Write the archive anew. False if that fails, or if the working folder is gone."""
        try:
            with suppress(FileNotFoundError):
                os.unlink(self.guest)
            with open(self.guest, "wb") as stream:
                stream.write(self._guest_code)
        except OSError:
            return False
        return os.path.isdir(self.work)

    def append(self, name: str, data: bytes) -> None:
        """Add `data` to the end of a file in the working folder, creating it if need be."""
        with open(self._path(name), "ab") as stream:
            stream.write(data)

    def complete(self, job: Dict[str, Any]) -> None:
        """Give the working folder a job's empty folders, links, run bits and times."""
        for name in job["folders"]:
            os.makedirs(self._path(name), exist_ok=True)
        for name, target in job["links"]:
            os.symlink(to_os(target), self._path(name))
        for name in job["executables"]:
            os.chmod(self._path(name), 0o755)
        for name, modified in job["times"]:
            os.utime(self._path(name), (modified, modified))

    def link_data(self, links: List[List[str]]) -> None:
        """Make each place in the temporary folder lead to a mounted folder, unless it is taken."""
        for place, mount in links:
            path = os.path.join(self.root, to_os(place))
            with suppress(FileExistsError, NotADirectoryError):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                os.symlink(mount, path)

    def _path(self, name: str) -> str:
        """Give the path of an entry of the working folder, and make the folder that holds it."""
        path = os.path.join(self.work, to_os(name))
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return path

    def discard(self) -> None:
        """Delete the temporary folder, as far as that is possible."""
        with suppress(OSError, RecursionError):
            _empty(self.root)
        shutil.rmtree(self.root, ignore_errors=True)


def _empty(folder: str) -> None:
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            os.chmod(entry.path, 0o700)
            _empty(entry.path)
            os.rmdir(entry.path)
        else:
            os.unlink(entry.path)
