"""The list of the files that were written into a folder, each with its hash."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict

MANIFEST = "paddle-matrix-files.json"  # not hidden, since CI artifacts leave hidden files out


class ManifestEntry(BaseModel):
    """What is known of one file. It outlasts a file that the user deletes."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    sha256: str = ""  # of the file as it was written
    about: dict[str, str] = {}  # what its writer has noted, such as the issue that it answers
    moved_aside: bool = False


def read_manifest(folder: Path) -> dict[str, ManifestEntry] | None:
    """The entries by their paths from `folder`. None if there is no manifest that can be read."""
    if os.path.isfile(folder / MANIFEST):
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            listed = json.loads((folder / MANIFEST).read_bytes())["files"]
            inside = (name for name in listed if not {"", ".."} & set(name.split("/")))
            return {name: ManifestEntry.model_validate(listed[name]) for name in inside}
    return None


def render_manifest(entries: Mapping[str, ManifestEntry]) -> str:
    listed = {name: entry.model_dump(exclude_defaults=True) for name, entry in entries.items()}
    return json.dumps({"files": listed}, indent=1, sort_keys=True) + "\n"
