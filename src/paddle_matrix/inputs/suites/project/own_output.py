"""Tells what paddle-matrix has written in a project from the project's own files beside that."""

import re
from contextlib import suppress
from pathlib import Path

from paddle_matrix.ownership.manifest import MANIFEST
from paddle_matrix.vocabulary import (
    EXTRACTED,
    HTML_REPORT,
    ISSUES,
    REDUCED,
    REPLIES,
    REPLY,
    REPORT,
    RESULTS,
    STAGING,
    UNPACKED,
)

_START_OF_RESULTS = re.compile(rb'\{\s*"format": \d+,\s*"(?:tool|cells)"')
# Paths from an output folder. One that matches a folder covers all that is in it.
_WRITTEN = re.compile(
    "|".join(
        [
            *map(re.escape, (RESULTS, REPORT, HTML_REPORT, REPLY, "junit.xml", ".reply.sha256")),
            re.escape(MANIFEST),
            r"(?:report|reply|results|junit)\.(?:edited|kept)-\d+\.\w+",  # what was moved aside
            r"logs/[^/]+/[^/]+/[^/]+\.(?:log|json|npz|printed|arrays)",
            rf"(?:{ISSUES}|{REPLIES})/[^/]+\.md",
            rf"(?:{EXTRACTED}|{REDUCED})/[^/]+/.+",
            rf"{UNPACKED}/[0-9a-f]{{12}}(?:\.kept-\d+)?(?:/.+)?",
        ]
    )
)


def is_own_output(path: Path, output: Path | None) -> bool:
    """Whether paddle-matrix wrote this file or folder. `output` is the output folder it lies in."""
    if path.name.startswith(STAGING):
        return True
    return bool(output and _WRITTEN.fullmatch(path.relative_to(output).as_posix()))


def is_output_folder(folder: Path) -> bool:
    """Whether a folder has been the `--out` of a run."""
    with suppress(OSError):
        if (folder / RESULTS).is_file():
            with (folder / RESULTS).open("rb") as stream:
                return bool(_START_OF_RESULTS.match(stream.read(100)))
    return False
