"""The packages that a notebook installs with pip, as requirements of its environment."""

import os
from collections.abc import Iterable
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.notebooks.translation import Translation
from paddle_matrix.inputs.projects.metadata import Metadata
from paddle_matrix.inputs.projects.requirements import Requirements
from paddle_matrix.text import one_line


def installed_by(made: Translation, path: Path, reads_files: bool = True) -> Requirements:
    """What the notebook's `pip install` lines ask for."""
    requirements = Requirements(path.parent, Metadata())
    for line in made.needs.requirements:
        file = line.removeprefix("-r ")
        is_lacking = file != line and not (reads_files and os.path.isfile(path.parent / file))
        if is_lacking and reads_files and not made.needs.skipped:  # which may have fetched it
            raise InputError(
                f"{path} installs from {one_line(file, 100)}, which is not there. Put the file "
                "there, or name the packages in the notebook."
            )
        if is_lacking or ("/" in line and file == line and "/paddlepaddle" not in line):
            requirements.not_installed.add(one_line(file.rstrip("/").rpartition("/")[2], 100))
        else:
            requirements.add([line], path)
    return requirements


def latest_of(made: Translation, wanted: Iterable[str]) -> list[str]:
    """The requirements, less each pin that a later one replaces, as it would in a notebook."""
    order = {line.replace(" ", ""): n for n, line in enumerate(made.needs.requirements)}
    pins: dict[object, str] = {}
    for text in sorted(wanted, key=lambda text: (order.get(text, -1), text)):
        each = Requirement(text)
        is_pin = "==" in str(each.specifier) and not each.marker
        pins[canonicalize_name(each.name) if is_pin else each] = text
    return sorted(pins.values())
