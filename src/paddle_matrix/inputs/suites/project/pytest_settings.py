"""Which pytest a project's own settings for it call for."""

import configparser
import re
import tomllib
from contextlib import suppress
from pathlib import Path

from paddle_matrix.inputs.suites.project.metadata import MAX_BYTES, read_sections
from paddle_matrix.text import read_text

_READS_TOML = "9"  # the first that reads pytest.toml, and [tool.pytest] itself
# In the order in which pytest looks for them.
_PYTEST_FILES = (
    *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
    *("pyproject.toml", "tox.ini", "setup.cfg"),
)


def required_pytest(folder: Path) -> str:
    """The requirement on pytest. An older one would refuse the settings, or silently miss them."""
    for path in (folder / name for name in _PYTEST_FILES if (folder / name).is_file()):
        # pytest says itself what is wrong with a file.
        with suppress(tomllib.TOMLDecodeError, configparser.Error, AttributeError, TypeError):
            if (oldest := _oldest_for(path)) is not None:
                return f"pytest>={oldest}" if re.fullmatch(r"\d+(\.\d+)*", oldest) else "pytest"
    return "pytest"


def _oldest_for(path: Path) -> str | None:
    """The oldest version that suits a file, or "" for any. None if it has no settings of pytest."""
    if path.suffix != ".toml":
        section = read_sections(path).get("tool:pytest" if path.name == "setup.cfg" else "pytest")
        return None if section is None else section.get("minversion", "")
    document = tomllib.loads(read_text(path, MAX_BYTES))
    table = (document.get("tool", {}) if path.name == "pyproject.toml" else document).get("pytest")
    if table and "ini_options" in table:
        return str(table["ini_options"].get("minversion", ""))
    if not table:
        return None
    oldest = str(table.get("minversion", ""))
    return oldest if re.match(r"9|\d\d", oldest) else _READS_TOML
