"""Notices which of the files beside a script it looks for, of those that were not copied.

Each has a dangling link in its place. The kernel stamps a link's access time when anything follows
it, so this holds for Python, for Paddle's C++ and for a shell alike.
"""

import os
from contextlib import suppress
from typing import Dict, Iterable, List

from .os_text import to_os

_NOWHERE = "/nonexistent/not-copied"
_MAX_REPORTED = 200


class Neighbours:
    """The links in the working folder `work` that stand for `names`."""

    def __init__(self, work: str, names: Iterable[str]) -> None:
        self._paths: Dict[str, str] = {}
        for name in names:
            with suppress(OSError):
                self._paths[name] = _make_link(os.path.join(work, to_os(name)))
        self._keeps_times = not self._paths or _keeps_access_times(os.path.dirname(work))

    def looked_for(self) -> List[str]:
        """Those that were followed, moved or replaced. All, if the file system cannot tell."""
        used = (n for n, path in self._paths.items() if not self._keeps_times or was_used(path))
        return list(used)[:_MAX_REPORTED]


def _make_link(path: str) -> str:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    os.symlink(_NOWHERE, path)
    os.utime(path, (0, 0), follow_symlinks=False)
    return path


def was_used(path: str) -> bool:
    """Whether its access time, which was set to 0, has been stamped since, or it is gone."""
    try:
        return os.lstat(path).st_atime != 0
    except OSError:
        return True


def _keeps_access_times(folder: str) -> bool:
    link = _make_link(os.path.join(folder, ".access-probe"))
    os.path.exists(link)
    try:
        return was_used(link)
    finally:
        os.unlink(link)
