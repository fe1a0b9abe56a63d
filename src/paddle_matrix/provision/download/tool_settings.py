"""Reads the user's settings for pip, uv and conda, from the places where those tools look."""

import configparser
import logging
import os
import sys
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

logger = logging.getLogger(__name__)

SettingsTable = dict[str, Any]


def pip_setting(name: str) -> str | None:
    """Look up one of pip's settings, in its `PIP_` variable and then in its files."""
    if value := os.environ.get(f"PIP_{name.upper().replace('-', '_')}"):
        return value
    found = {
        (section, key.replace("_", "-")): value
        for path in _pip_files()
        for section, table in _read(path, "ini").items()
        for key, value in table.items()
    }
    return found.get(("install", name)) or found.get(("global", name))


def uv_tables() -> list[SettingsTable]:
    """Read uv's settings for the project, the user and the system. Earlier ones outrank later."""
    tables = [_uv_table(path) for path in _uv_files()]
    return [table | subtable(table, "pip") for table in tables]  # the solver is `uv pip`


def uv_setting(name: str) -> Any:
    """Look up one of uv's settings, in its `UV_` variable and then in its files."""
    variable = os.environ.get(f"UV_{name.upper().replace('-', '_')}")
    return variable or next((table[name] for table in uv_tables() if name in table), None)


def conda_tables() -> list[SettingsTable]:
    """Read conda's and mamba's settings, file by file. Earlier ones outrank later.

    An installation's own file keeps its low rank while its base environment is active, so that
    what an installer ships never beats what the user wrote.
    """
    return [_read(path, "yaml") for path in reversed(dict.fromkeys(_conda_files()))]


def damaged_files() -> list[Path]:
    """List the files of settings that exist and cannot be read."""
    kinds = {"ini": _pip_files(), "toml": _uv_files(), "yaml": _conda_files()}
    return [path for kind, paths in kinds.items() for path in paths if _parse(path, kind) is None]


def subtable(settings: SettingsTable, key: str) -> SettingsTable:
    value = settings.get(key)
    return value if isinstance(value, dict) else {}


def sublist(settings: SettingsTable, key: str) -> list[Any]:
    value = settings.get(key)
    return value if isinstance(value, list) else []


def _pip_files() -> Iterator[Path]:
    """Yield the paths of pip's files. Later ones outrank earlier ones."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    if chosen == os.devnull:
        return
    yield from (folder / "pip/pip.conf" for folder in _system_folders())
    yield Path("/etc/pip.conf")
    if not (chosen and os.path.exists(chosen)):  # it stands in for the user's own files
        yield from (Path.home() / ".pip/pip.conf", _config_home() / "pip/pip.conf")
    yield Path(sys.prefix, "pip.conf")
    if chosen:
        yield Path(chosen)


def _uv_files() -> list[Path]:
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Path(chosen)]
    if os.environ.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
        return []
    above = (Path.cwd(), *Path.cwd().parents)
    project = (folder / name for folder in above for name in ("uv.toml", "pyproject.toml"))
    system = (folder / "uv/uv.toml" for folder in (*_system_folders(), Path("/etc")))
    levels = (project, [_config_home() / "uv/uv.toml"], system)
    return [path for level in levels if (path := next(filter(_is_uv_file, level), None))]


def _is_uv_file(path: Path) -> bool:
    return os.path.isfile(path) and (path.name == "uv.toml" or bool(_uv_table(path)))


def _uv_table(path: Path) -> SettingsTable:
    table = _read(path, "toml")
    return subtable(subtable(table, "tool"), "uv") if path.name == "pyproject.toml" else table


def _conda_files() -> Iterator[Path]:
    """Yield the paths of conda's and mamba's files. Later ones outrank earlier ones."""
    home, variables = Path.home(), os.environ
    installed = variables.get("CONDA_EXE")  # it is ROOT/bin/conda
    root = variables.get("CONDA_ROOT") or (installed and Path(installed).parent.parent)
    for folder in ("/etc/conda", "/var/lib/conda", root, variables.get("MAMBA_ROOT_PREFIX")):
        yield from _conda_files_in(folder)
    for folder in dict.fromkeys([_config_home() / "conda", home / ".config/conda"]):
        yield from _conda_files_in(folder)
    yield from (*_conda_files_in(home / ".conda"), home / ".condarc", home / ".mambarc")
    yield from _conda_files_in(variables.get("CONDA_PREFIX"))
    yield from (Path(path) for name in ("CONDARC", "MAMBARC") if (path := variables.get(name)))


def _conda_files_in(folder: Path | str | None) -> Iterator[Path]:
    if folder:
        yield from (Path(folder, ".condarc"), Path(folder, "condarc"))
        if os.path.isdir(parts := Path(folder, "condarc.d")):
            yield from sorted([*parts.glob("*.yml"), *parts.glob("*.yaml")])


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _system_folders() -> list[Path]:
    return [Path(name) for name in (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")]


def _read(path: Path, kind: str) -> SettingsTable:
    return _parse(path, kind) or {}


def _parse(path: Path, kind: str) -> SettingsTable | None:
    """Read a file's settings. Gives an empty table if it is missing, and None if it is damaged."""
    try:
        table = _PARSERS[kind](path.read_text("utf-8")) or {}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, configparser.Error, YAMLError) as error:
        # Only the kind of error is logged: a parser quotes the line, which may hold a password.
        logger.debug("No settings are taken from %s: %s", path, type(error).__name__)
        return None
    return table if isinstance(table, dict) else None


def _parse_ini(text: str) -> SettingsTable:
    parser = configparser.RawConfigParser(strict=False)
    parser.read_string(text)
    return {name: dict(section) for name, section in parser.items()}


_PARSERS: dict[str, Callable[[str], object]] = {
    "ini": _parse_ini,
    "toml": tomllib.loads,
    "yaml": lambda text: YAML(typ="safe").load(text),
}
