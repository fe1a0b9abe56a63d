"""Finds the files in a project that this command is writing to."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path


def transcripts_in(folder: Path) -> set[Path]:
    """The files that this command's own output goes into, as with `> run.log` or `| tee`.

    They grow during a run, and would make the project look edited afterwards.
    """
    outputs = {*_files_open_for_writing("self", ("1", "2"))}
    pipes = {target for target in outputs if target.startswith("pipe:")}
    for reader in Path("/proc").glob("[0-9]*") if pipes else ():
        with suppress(OSError):
            if os.readlink(reader / "fd/0") in pipes:
                outputs.update(_files_open_for_writing(reader.name, os.listdir(reader / "fd")))
    paths = map(Path, outputs)
    return {path for path in paths if path.is_relative_to(folder.resolve()) and path.is_file()}


def _files_open_for_writing(process: str, descriptors: Iterable[str]) -> Iterator[str]:
    for descriptor in descriptors:
        with suppress(OSError):
            link = f"/proc/{process}/fd/{descriptor}"
            if os.lstat(link).st_mode & stat.S_IWUSR:
                yield os.readlink(link)
