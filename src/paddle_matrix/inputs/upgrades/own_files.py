"""The Python files of a program, with the uses of Paddle in each."""

import logging
import posixpath
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.notebooks.translation import written_modules
from paddle_matrix.inputs.upgrades.uses import Use, uses_in
from paddle_matrix.scripts.notebook_cells import NOTEBOOK
from paddle_matrix.scripts.script import Script
from paddle_matrix.scripts.source import (
    decode_source,
    imports_of,
    nodes_of,
    parse_or_empty,
    read_source,
)

logger = logging.getLogger(__name__)


class OwnCode:
    def __init__(self, script: Script) -> None:
        self._texts = dict(_texts(script))
        for name in [each for each in self._texts if each.endswith(NOTEBOOK)]:
            self._texts |= written_modules(parse_or_empty(self._texts[name]))
        found = {}
        for name, text in self._texts.items():
            try:
                if "paddle" in text:
                    found[name] = uses_in(parse_or_empty(text))
            except RecursionError:
                logger.info("%s is nested too deeply to be searched for names", name)
        added = tuple(f"{name}." for each in found.values() for name in each.assigned)
        self.uses: list[tuple[str, Use]] = [
            (name, use)
            for name, each in found.items()
            for use in each.uses
            if not f"{use.name}.".startswith(added)
        ]

    def reached_from(self, files: Iterable[str]) -> Collection[str]:
        """These files, and all that they import."""
        modules: dict[str, list[str]] = {}  # by each name that a file could be imported under
        for name in self._texts:
            parts = name.removesuffix(".py").removesuffix("/__init__").split("/")
            for start in range(len(parts)):
                modules.setdefault(".".join(parts[start:]), []).append(name)
        reached: set[str] = set()
        pending = [name for name in map(posixpath.normpath, files) if name in self._texts]
        while pending:
            if (name := pending.pop()) not in reached:
                reached.add(name)
                nodes = nodes_of(parse_or_empty(self._texts[name]))
                imported = {each.lstrip(".") for node in nodes for each in imports_of(node)}
                pending += (file for module in imported for file in modules.get(module, ()))
        return reached


def _texts(script: Script) -> Iterator[tuple[str, str]]:
    if script.entry == "script":
        yield script.file_name, decode_source(script.source, Path(script.file_name))[1]
    for file in script.companions:
        is_own = script.is_project or file.path in script.modules
        try:
            if is_own and file.sha256 and file.name.endswith(".py"):
                yield file.name, read_source(file.path)[1]
            elif is_own and file.converted and file.name.endswith(NOTEBOOK):  # the one that runs
                yield file.name, file.converted.decode()
        except InputError as problem:
            logger.info("A file is not searched for names: %s", problem)
