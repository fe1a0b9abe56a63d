"""Tells what paddle-matrix has written in a project from the project's own files beside that."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from paddle_matrix.ownership import MANIFEST
from paddle_matrix.vocabulary import (
    ATTACHMENTS,
    DRAFTS,
    EXTRACTED,
    ISSUES,
    REDUCED,
    REPLIES,
    REPLY,
    REPORT_FILES,
    RESULTS,
    STAGING,
    UNPACKED,
)

# Paths from an output folder. One that matches a folder covers all that is in it.
_WRITTEN = re.compile(
    "|".join(
        [
            *map(re.escape, (RESULTS, *REPORT_FILES.values(), REPLY, ".reply.sha256")),
            re.escape(MANIFEST),
            r"(?:report|reply|results|junit)\.(?:edited|kept)-\d+\.\w+",  # what was moved aside
            r"logs/[^/]+/[^/]+/[^/]+\.(?:log|json|npz|printed|arrays)",
            rf"(?:{ISSUES}|{REPLIES})/[^/]+\.md",
            rf"(?:{ATTACHMENTS}|{EXTRACTED}|{REDUCED})/[^/]+/.+",
            rf"{DRAFTS}/[^/]+\.py",
            rf"{UNPACKED}/[0-9a-f]{{12}}(?:\.kept-\d+)?(?:/.+)?",
        ]
    )
)


def is_own_output(path: Path, output: Path | None) -> bool:
    """Whether paddle-matrix wrote this file or folder. `output` is the output folder it lies in."""
    if path.name.startswith(STAGING):
        return True
    return bool(output and _WRITTEN.fullmatch(path.relative_to(output).as_posix()))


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
