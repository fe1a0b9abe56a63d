"""Puts the files of an earlier run where a script looks for them, and notices which it reads."""

import os
import shutil
from contextlib import suppress
from typing import Dict, List

from .neighbours import was_used
from .os_text import to_os

_MAX_COPIED = 16 << 20  # of one file; a larger one is a link, and so cannot be written to
_ROOM_FOR_COPIES = 64 << 20


class PlacedFiles:
    """`placed` has each name from the folder `work`, and where its file is mounted."""

    def __init__(self, work: str, placed: List[List[str]]) -> None:
        self._paths: Dict[str, str] = {}
        room = _ROOM_FOR_COPIES
        for name, source in placed:
            path = os.path.normpath(os.path.join(work, to_os(name)))
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with suppress(FileNotFoundError):
                os.unlink(path)
            status = os.stat(to_os(source))
            if status.st_size <= min(room, _MAX_COPIED):
                room -= status.st_size
                shutil.copyfile(to_os(source), path)
            else:
                os.symlink(to_os(source), path)
            os.utime(path, ns=(0, status.st_mtime_ns), follow_symlinks=False)
            self._paths[name] = path

    def read(self) -> List[str]:
        """Those whose access time the kernel has stamped since, or that have been moved."""
        return [name for name, path in self._paths.items() if was_used(path)]
