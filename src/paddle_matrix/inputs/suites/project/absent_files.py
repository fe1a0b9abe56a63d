"""Finds the files that a test has missed among those that were not copied."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from paddle_matrix.logs.tracebacks import MISSING_IMPORT, MISSING_MODULE

_MAX_TEXT = 20_000
_QUOTED = re.compile(r"""(?=['"`(]([^'"`()\n]{1,300})['"`)])""")
_WORD = re.compile(r"""[^\s'"`(),:;=\[\]]*[./][^\s'"`(),:;=\[\]]+""")  # `data/a.npy`, unquoted
_FAILED_IMPORT = re.compile(f"{MISSING_MODULE.pattern}|{MISSING_IMPORT.pattern}")


def missed_files(text: str, project: Path, left_out: Mapping[str, str]) -> dict[str, str]:
    """The files that a failure's text names, that exist in the project and that were left out.

    Each comes with the reason. A file of the same name in another folder does not count.
    """
    text, missed = text[-_MAX_TEXT:], {}
    for name in dict.fromkeys(_paths_in(text)):
        holders = (name, *map(str, PurePosixPath(name).parents))
        reason = next((left_out[holder] for holder in holders if holder in left_out), None)
        if reason and os.path.lexists(project / name):
            missed[name] = reason
        elif "." not in posixpath.basename(name):  # a saved model, by the stem of its files
            stem = f"{name}.pd"
            missed |= {each: why for each, why in left_out.items() if each.startswith(stem)}
    for stem in _modules_in(text):
        module = re.compile(rf"(?:src/)?{re.escape(stem)}(?:\.py|(?:\.[\w-]+)?\.so)?")
        missed |= {name: reason for name, reason in left_out.items() if module.fullmatch(name)}
    return missed


def _paths_in(text: str) -> Iterator[str]:
    for word in (*_QUOTED.findall(text), *_WORD.findall(text)):
        if "\0" not in word:
            yield posixpath.normpath(word.rstrip(".") or ".")


def _modules_in(text: str) -> Iterator[str]:
    """The path, less its ending, of each module that could not be imported."""
    for module, name, package in _FAILED_IMPORT.findall(text):
        yield (module or f"{package}.{name}").replace(".", "/")
