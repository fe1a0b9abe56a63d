"""Makes the links to `--data` pass for the folders that they stand for.

The working folder is emptied between runs, so data cannot be mounted in it. But `os.walk`, `rglob`
and `find` do not follow a link, and a loop over their results would silently run no times.
"""

import os
from contextlib import suppress
from functools import partial
from typing import Any, Callable, Iterator, List, Set

from .os_text import to_os
from .patching import replace_in_os


def disguise_links(data_links: List[List[str]], scratch: str) -> None:
    places = {os.path.join(scratch, to_os(place)) for place, _ in data_links}
    if places:
        replace_in_os("lstat", partial(_lstat, places))
        replace_in_os("scandir", partial(_scandir, places, set(map(os.path.dirname, places))))


def _absolute(path: Any) -> str:
    with suppress(TypeError, OSError):  # it is a descriptor, or the current folder is gone
        return os.path.abspath(os.fsdecode(path))
    return ""


def _lstat(places: Set[str], real: Callable[..., Any], path: Any, **options: Any) -> Any:
    is_data = options.get("dir_fd") is None and _absolute(path) in places
    return os.stat(path) if is_data else real(path, **options)


def _scandir(places: Set[str], holders: Set[str], real: Callable[..., Any], path: Any = ".") -> Any:
    if _absolute(path) not in holders:
        return real(path)
    entries = list(real(path))
    return _Listing([_Followed(e) if _absolute(e.path) in places else e for e in entries])


class _Listing:
    """What `os.scandir` gives."""

    def __init__(self, entries: List[Any]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> "_Listing":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter([])


class _Followed:
    """An `os.DirEntry` that answers for the target of its link."""

    def __init__(self, entry: Any) -> None:
        self._entry = entry

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._entry, name)
        return (lambda **_: member()) if name in ("is_dir", "is_file", "stat") else member

    def __fspath__(self) -> Any:
        return self._entry.path

    def is_symlink(self) -> bool:
        return False
