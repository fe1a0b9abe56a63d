"""Notices that a command looks for a file of its project that was not copied.

Such a look need not fail: `glob` finds nothing, a loop runs no times, and the command passes.
Each process reports its looks with `watch_looks`, and `Absences` says which of them were in vain.
"""

import glob
import linecache
import os
import re
import sys
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial, wraps
from itertools import islice
from types import FrameType
from typing import Any, Callable, Dict, Iterator, List, Optional, Set

from .os_text import from_os, to_os
from .patching import replace_in_os, when_imported

_Send = Callable[..., None]
_REMOVAL = re.compile(r"\brmtree\(|\bos\.(?:remove|system\(\W*rm)\b|\.unlink\(")
_PROGRAM_ENDINGS = (".pdmodel", ".json")
_MAX_PATTERNS = 50  # that the host is sent. A program may have one for each sample


def watch_looks(send: _Send, work: str, not_copied: List[str]) -> None:
    """Send a `looked` event for each look that may concern `not_copied`, which are in `work`."""

    def report(**look: str) -> None:
        if not _is_clearing(sys._getframe(), work):
            send("looked", **look)

    if not_copied:
        _watch_os(report, work, set(map(to_os, not_copied)))
        sys.meta_path.append(_LastFinder(report, work, set(map(to_os, not_copied))))
        when_imported("glob", partial(_watch_patterns, report, work, "iglob"))
        for name in ("glob", "rglob"):
            when_imported("pathlib", partial(_watch_patterns, report, work, name))


def _is_clearing(frame: Optional[FrameType], work: str) -> bool:
    """Whether the user's innermost line, or the next, removes what it finds."""
    while frame and not frame.f_code.co_filename.startswith(work):
        frame = frame.f_back
    if not frame:
        return False
    lines = linecache.getlines(frame.f_code.co_filename)[frame.f_lineno - 1 :]
    is_heading = bool(lines) and lines[0].rstrip().endswith(":")
    return bool(_REMOVAL.search("".join(lines[: 2 if is_heading else 1])))


def _watch_os(report: _Send, work: str, absent: Set[str]) -> None:
    incomplete, exists = set(map(os.path.dirname, absent)), partial(os.access, mode=os.F_OK)

    def watched(real: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        with suppress(Exception):
            is_listing, is_there = not real.__name__.endswith("stat"), exists(args[0])
            if (is_listing or not is_there) and not kwargs.get("dir_fd"):
                path = os.path.relpath(os.fsdecode(args[0]), work)
                if is_there and path in incomplete:
                    report(way="listed", path=path)
                parts = path.split("/")
                holders = ("/".join(parts[: n + 1]) for n in range(len(parts)))
                name = next(filter(absent.__contains__, holders))
                way = "listed-in-vain" if is_listing and not is_there else "named"
                report(way=way, name=name, path=path)
        return real(*args, **kwargs)

    for name in ("listdir", "scandir", "stat", "lstat"):
        replace_in_os(name, watched)


class _LastFinder:
    """Is asked for what no other finder has, such as a `local_settings` that git ignores."""

    def __init__(self, report: _Send, work: str, absent: Set[str]) -> None:
        self._report, self._work, self._absent = report, work, absent

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        file = name.rpartition(".")[2] + ".py"
        with suppress(Exception):
            for folder in path or sys.path:
                each = os.path.relpath(os.path.join(folder, file), self._work)
                if each in self._absent and not file.endswith("version.py"):  # a build writes that
                    self._report(way="named", path=each)


def _watch_patterns(report: _Send, work: str, name: str, module: Any) -> None:
    """Wrap `glob.iglob`, which `glob.glob` calls too, or a method of `pathlib.Path`."""
    owner = getattr(module, "Path", module)
    real: Any = getattr(owner, name, None)

    def watched(*args: Any, **kwargs: Any) -> Any:
        with suppress(Exception):
            parts = [args[0], "**", args[1]] if name == "rglob" else args
            pattern = os.path.join(kwargs.get("root_dir") or "", *map(os.fsdecode, parts))
            report(way="matched", path=os.path.relpath(pattern, work))
        return real(*args, **kwargs)

    if real:  # or it is a module of the user's
        setattr(owner, name, wraps(real)(watched))


class Absences:
    """The looks of all processes. What the command has made by its end was not missed."""

    def __init__(self, work: str, plan: Dict[str, Any], began: float) -> None:
        """A shell is not watched, so the `plan` of the command says what that looks for."""
        self._work, self._not_copied = work, sorted(map(to_os, plan["not_copied"]))
        self._looks: Dict[str, Set[str]] = {
            "named": set(map(to_os, plan["named_by_shell"])),
            "listed": set(map(to_os, plan["listed_by_shell"])),
            "matched": set(map(to_os, plan["patterns_of_shell"])),
        }
        self._began = began
        self._holders: Dict[str, str] = {}  # for each folder that was listed in vain

    def add(self, event: Dict[str, Any]) -> None:
        way = event["way"]
        if way == "listed-in-vain":
            self._holders[event["path"]], way = event["name"], "named"
        self._looks.setdefault(way, set()).add(event["path"])

    def listed_in_vain(self) -> List[str]:
        absent = (path for path in self._holders if not os.path.exists(self._inside(path)))
        return sorted({from_os(self._holders[path]) for path in absent})

    def missed(self) -> List[str]:
        named = (name for name in self._looks["named"] if not self._holds_anything(name))
        return sorted(set(map(from_os, [*named, *self._unlisted()])))

    def unmatched(self) -> List[str]:
        """The patterns that may find less than they should. The host tries them on the project.

        Beyond the limit, the first name that is not copied and that one leads to stands for them.
        """
        own = self._patterns() if self._not_copied else []
        patterns = [pattern for pattern in own if not self._is_satisfied(pattern)]
        rest = patterns[_MAX_PATTERNS:]
        reached = (name for name in self._not_copied if any(_leads_to(name, p) for p in rest))
        sent = [*patterns[:_MAX_PATTERNS], *map(glob.escape, islice(reached, 1))]
        return list(map(from_os, sent))

    def _is_satisfied(self, pattern: str) -> bool:
        """One such as `configs/*.json` is meant to find all, unless the command makes its own."""
        found = glob.iglob(self._inside(pattern), recursive=True)
        if "**" in pattern or _ending(pattern) in ("", ".py") or "*" in _ending(pattern):
            return any(found)
        scratch = os.lstat(self._work).st_dev  # what lies elsewhere is data, which is all there
        statuses = map(os.lstat, found)
        return any(each.st_ctime > self._began or each.st_dev != scratch for each in statuses)

    def _patterns(self) -> List[str]:
        own = (each for each in self._looks.get("matched", ()) if not each.startswith("../"))
        return sorted(own)

    def _unlisted(self) -> Iterator[str]:
        """What a listing would have shown, if it shows nothing with the same ending.

        A folder with Python in it is listed for its modules. Of a `glob`, the pattern says more.
        """
        globbed = {os.path.dirname(pattern) for pattern in self._patterns()}
        endings = {
            folder: {_ending(name) for name in self._entries(folder) if name[0] != "."}
            for folder in self._looks.get("listed", ())
            if folder not in globbed
            if not any(_matches(folder + "/x", each + "/x") for each in globbed)
        }
        for name in self._not_copied:
            there = endings.get(os.path.dirname(name))
            is_input = _ending(name) != ".log"
            if there is not None and is_input and there.isdisjoint([_ending(name), ".py"]):
                yield name

    def _holds_anything(self, name: str) -> bool:
        """An exported program may be there in the form of another release."""
        path = self._inside(name)
        if os.path.isdir(path):
            return bool(self._entries(name))
        stem, ending = os.path.splitext(path)
        endings = _PROGRAM_ENDINGS if ending in _PROGRAM_ENDINGS else [ending]
        return any(os.path.lexists(stem + each) for each in endings)

    def _entries(self, folder: str) -> List[str]:
        with suppress(OSError):
            return os.listdir(self._inside(folder))
        return []

    def _inside(self, name: str) -> str:
        return os.path.join(self._work, name)


def _matches(name: str, pattern: str) -> bool:
    """As `glob` would have it: only `**` stands for more than one part of a path."""
    if "**" in pattern:
        return fnmatchcase(name, pattern.replace("**/", "*"))
    return name.count("/") == pattern.count("/") and fnmatchcase(name, pattern)


def _leads_to(name: str, pattern: str) -> bool:
    """Whether a pattern fits `name`, or may fit something inside a folder of that name."""
    start = "/".join(pattern.split("/")[: name.count("/") + 1])
    return _matches(name, pattern) or _matches(name, start)


def _ending(name: str) -> str:
    return os.path.splitext(name)[1].lower()
