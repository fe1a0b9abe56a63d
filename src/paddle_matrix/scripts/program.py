"""A program to run, held in memory. Nothing here needs it to exist as a file."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from paddle_matrix.config.header import Header
from paddle_matrix.scripts.companions import Companion
from paddle_matrix.scripts.data import DataFolder, Mount, mounts_for
from paddle_matrix.scripts.source import needs_whole_shutdown
from paddle_matrix.storage import digest
from paddle_matrix.vocabulary import Adaptation, Device, Entry


@dataclass(frozen=True, eq=False, kw_only=True)
class Program:
    """Python source, with the files that it needs and the settings of its header."""

    entry: ClassVar[Entry] = "script"
    is_project: ClassVar[bool] = False  # then it has all its files with it from the start
    is_from_a_stranger: ClassVar[bool] = False  # it is the code of a bug report

    file_name: str
    source: bytes
    code: str  # its text without the header
    header: Header = field(default_factory=Header)
    companions: tuple[Companion, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()  # files that it may miss, each with the reason
    data: tuple[DataFolder, ...] = ()
    has_requirements: bool = False  # its `dependencies` are resolved as pip would, as of today
    is_executable: bool = False
    opening_imports: tuple[str, ...] = ()
    assumes_static_mode: bool = False
    # The names of what lies beside it and is not copied, as in `guest.neighbours`.
    neighbours: tuple[str, ...] = ()
    may_fork: bool = False  # a pass counts even if it was forked from an imported Paddle
    hands_back: bool = False  # the files that it writes go to the host, and are not compared
    # The files of another run: what holds them, and each one's name here and its path in there.
    mounted: tuple[Mount, ...] = ()
    placed: tuple[tuple[str, str], ...] = ()
    withheld: frozenset[str] = frozenset()  # neighbours that it never gets

    def mentions(self, pattern: re.Pattern[bytes]) -> bool:
        """Whether its source has the pattern, or that of a module of its own."""
        modules = (file.converted for file in self.companions if file.name.endswith(".py"))
        return any(pattern.search(source or b"") for source in (self.source, *modules))

    @property
    def mounts(self) -> tuple[Mount, ...]:
        return (*mounts_for(self.data), *self.mounted)

    @property
    def digest(self) -> str:
        """A hash by which its stored results go stale."""
        return self.content_digest

    @cached_property
    def content_digest(self) -> str:
        """A hash that changes with what the program does, and not with what is said about it."""
        files = [file.identity for file in self.companions]
        data = (folder.fingerprint for folder in self.data)
        return digest(self.code, files, self.header.dependencies, self.header.arguments, *data)

    @property
    def suits_quick_exit(self) -> bool:
        """Whether it is a lone script that shows no interest in how objects or the process end."""
        return not (self.is_project or self.companions or needs_whole_shutdown(self.code))

    def adaptations(self, device: Device, is_gpu_wheel: bool) -> list[Adaptation]:
        """What the guest may change so that it runs on a device."""
        wanted: list[Adaptation] = ["cpu-place"] if device == "cpu" else ["gpu-place", "first-card"]
        wanted += ["seed", "rename"]
        return [*wanted, "static-mode"] if self.assumes_static_mode else wanted

    def preferred_pins(self, python: str, newest: Mapping[str, str]) -> Iterator[list[str]]:
        """Sets of pins that it would rather have than the `newest` versions, the best first."""
        return iter(())
