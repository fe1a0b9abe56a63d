"""A program to run, held in memory. Nothing here needs it to exist as a file."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

from paddle_matrix.config.header import Header
from paddle_matrix.scripts.companions import Companion
from paddle_matrix.scripts.source import (
    as_utf8,
    assumes_static_mode,
    opening_imports,
    parse_or_empty,
)
from paddle_matrix.storage import digest


@dataclass(frozen=True, eq=False, kw_only=True)
class Program:
    """Python source, with the files that it needs and the settings of its header."""

    is_suite: ClassVar[bool] = False

    file_name: str
    source: bytes
    code: str  # its text without the header
    header: Header = field(default_factory=Header)
    companions: tuple[Companion, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()  # files that it may miss, each with the reason
    is_executable: bool = False
    opening_imports: tuple[str, ...] = ()
    assumes_static_mode: bool = False
    # The names of what lies beside it and is not copied, as in `guest.neighbours`.
    neighbours: tuple[str, ...] = ()
    may_fork: bool = False  # a pass counts even if it was forked from an imported Paddle

    @classmethod
    def from_text(cls, text: str, files: Mapping[str, bytes] | None = None) -> Self:
        """A program that was made up on the spot. `files` are put beside it."""
        tree = parse_or_empty(text)
        return cls(
            file_name="program.py",
            source=as_utf8(text),
            code=text,
            companions=tuple(
                Companion(name, Path(name), hashlib.sha256(data).hexdigest(), data)
                for name, data in (files or {}).items()
            ),
            opening_imports=opening_imports(tree),
            assumes_static_mode=assumes_static_mode([tree]),
        )

    def mentions(self, pattern: re.Pattern[bytes]) -> bool:
        """Whether its source has the pattern, or that of a module of its own."""
        modules = (file.converted for file in self.companions if file.name.endswith(".py"))
        return any(pattern.search(source or b"") for source in (self.source, *modules))

    @cached_property
    def digest(self) -> str:
        """A hash that changes with what the program does, and not with what is said about it."""
        files = [file.identity for file in self.companions]
        return digest(self.code, files, self.header.dependencies, self.header.arguments)
