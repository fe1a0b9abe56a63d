"""What a project says of itself in pyproject.toml, setup.cfg, setup.py or PKG-INFO."""

import ast
import configparser
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.parser import HeaderParser
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationError

from paddle_matrix.errors import InputError
from paddle_matrix.scripts.source import parse_or_empty, read_source
from paddle_matrix.text import one_line, read_text

MAX_BYTES = 1 << 20


def _as_lines(value: object) -> object:
    """setup.cfg has lists as lines of text, and setup.py may."""
    return [line for line in value.split("\n") if line.strip()] if isinstance(value, str) else value


Lines = Annotated[list[str], BeforeValidator(_as_lines)]


class Metadata(BaseModel):
    """What a project's packaging files say. A requirement may also be a line like `-r FILE`."""

    name: str | None = None
    version: str | None = None
    requires_python: str | None = None
    dependencies: Lines | None = None  # None if they are not written out
    extras: dict[str, Lines] = {}
    groups: dict[str, Any] = {}
    entry_points: dict[str, Lines] = {}  # for each group, lines such as `name = module:function`
    source_folders: Lines = []
    version_file: str | None = None  # which its build would write
    unread: list[str] = []  # where it keeps requirements in a form that is not understood


def read_metadata(folder: Path) -> Metadata:
    """Read a project's files. Where several give a field, the more modern one counts."""
    readers = {
        "PKG-INFO": _pkg_info,
        "setup.py": _setup_py,
        "setup.cfg": _setup_cfg,
        "pyproject.toml": _pyproject,
    }
    fields: dict[str, object] = {}
    for path, reader in ((folder / name, reader) for name, reader in readers.items()):
        try:
            said = reader(path) if path.is_file() else {}
            found = {name: value for name, value in said.items() if value is not None}
            fields |= Metadata.model_validate(found).model_dump(exclude_unset=True)
        except ValidationError as error:
            where = error.errors()[0]["loc"][0]
            raise InputError(
                f"{path}: The {where} cannot be read. Use the form that pip expects."
            ) from error
        except (tomllib.TOMLDecodeError, configparser.Error, AttributeError, TypeError) as error:
            raise InputError(
                f"{path} cannot be read: {one_line(str(error), 150)}. Correct the file."
            ) from error
    return Metadata.model_validate(fields)


def _pyproject(path: Path) -> dict[str, object]:
    document = tomllib.loads(read_text(path, MAX_BYTES))
    project, tool = document.get("project", {}), document.get("tool", {})
    poetry = tool.get("poetry", {})
    from_files = _lookup(tool, "setuptools", "dynamic") or {}
    extras = from_files.get("optional-dependencies", {})
    scripts = {"console_scripts": project.get("scripts")} | project.get("entry-points", {})
    # uv and PDM kept these under their own names before there were dependency groups.
    groups = {"dev": _lookup(tool, "uv", "dev-dependencies") or []}
    groups |= _lookup(tool, "pdm", "dev-dependencies") or {}
    groups |= document.get("dependency-groups", {})
    has_own_form = "dependencies" in poetry and "dependencies" not in project
    return {
        "name": project.get("name") or poetry.get("name"),
        "version": project.get("version") or poetry.get("version"),
        "requires_python": project.get("requires-python"),
        "dependencies": project.get("dependencies", _includes(from_files.get("dependencies"))),
        "extras": project.get("optional-dependencies")
        or {k: _includes(v) for k, v in extras.items()}
        or None,
        "groups": {name: group for name, group in groups.items() if group},
        "entry_points": {
            group: [f"{name} = {target}" for name, target in points.items()]
            for group, points in scripts.items()
            if points
        }
        or None,
        "source_folders": list(_source_folders(tool)) or None,
        "version_file": _lookup(tool, "setuptools_scm", "version_file")
        or _lookup(tool, "setuptools_scm", "write_to")
        or _lookup(tool, "hatch", "build", "hooks", "vcs", "version-file"),
        "unread": ["[tool.poetry] in pyproject.toml"] if has_own_form else None,
    }


def _source_folders(tool: Mapping[str, Any]) -> Iterator[str]:
    """The folders from which setuptools, Hatch or Poetry would take the packages."""
    yield from filter(None, [_lookup(tool, "setuptools", "package-dir", "")])
    yield from _lookup(tool, "setuptools", "packages", "find", "where") or ()
    for package in _lookup(tool, "hatch", "build", "targets", "wheel", "packages") or ():
        yield str(Path(package).parent)
    poetry_packages = _lookup(tool, "poetry", "packages") or ()
    yield from (each["from"] for each in poetry_packages if "from" in each)


def read_sections(path: Path) -> dict[str, dict[str, str]]:
    """The sections of a file such as setup.cfg. Raises `configparser.Error`."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(read_text(path, MAX_BYTES))
    return {name: dict(parser[name]) for name in parser.sections()}


def _setup_cfg(path: Path) -> dict[str, object]:
    sections = read_sections(path)
    options, version = sections.get("options", {}), _lookup(sections, "metadata", "version")
    extras = sections.get("options.extras_require", {})
    root = re.search(r"^\s*=\s*(\S+)", options.get("package_dir", ""), re.MULTILINE)

    def requirements(text: str) -> object:
        files = text.removeprefix("file:").split(",")
        return _includes({"file": files}) if text.startswith("file:") else text

    return {
        "name": _lookup(sections, "metadata", "name"),
        "version": None if ":" in (version or "") else version,  # `attr:` or `file:`
        "requires_python": options.get("python_requires"),
        "dependencies": requirements(options.get("install_requires", "")) or None,
        "extras": {name: requirements(text) for name, text in extras.items()} or None,
        "entry_points": sections.get("options.entry_points"),
        "source_folders": root and root[1],
    }


def _setup_py(path: Path) -> dict[str, object]:
    """The arguments of `setup()` that are written out, in the call or in a variable."""
    tree = parse_or_empty(read_source(path)[1])
    variables = {
        ast.unparse(node.targets[0]): node.value
        for node in tree.body
        if isinstance(node, ast.Assign)
    }
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    keywords = [k for c in calls if ast.unparse(c.func).endswith("setup") for k in c.keywords]
    given: dict[str | None, Any] = {}
    for keyword in keywords:
        value = variables.get(ast.unparse(keyword.value), keyword.value)
        with suppress(ValueError, TypeError):
            given[keyword.arg] = ast.literal_eval(value)
    extras = {"test": given["tests_require"]} if given.get("tests_require") else {}
    is_computed = any(k.arg == "install_requires" and k.arg not in given for k in keywords)
    points = given.get("entry_points")
    return {
        "name": given.get("name"),
        "version": str(given.get("version", "")) or None,
        "requires_python": given.get("python_requires"),
        "dependencies": given.get("install_requires"),
        "extras": extras | given.get("extras_require", {}) or None,
        "entry_points": points if isinstance(points, dict) else None,
        "source_folders": _lookup(given, "package_dir", ""),
        "unread": ["`install_requires` in setup.py"] if is_computed else None,
    }


def _pkg_info(path: Path) -> dict[str, object]:
    """What the build of a source distribution has worked out. A marker names each line's extra."""
    fields = HeaderParser().parsestr(read_text(path, MAX_BYTES))
    dependencies: list[str] = []
    extras: dict[str, list[str]] = {}
    for line in fields.get_all("Requires-Dist", []):
        if extra := re.search(r"""\s*(?:;|and)\s*extra\s*==\s*["']([^"']+)["']$""", line):
            extras.setdefault(extra[1], []).append(line[: extra.start()])
        else:
            dependencies.append(line)
    return {
        "name": fields["Name"],
        "version": fields["Version"],
        "requires_python": fields["Requires-Python"],
        "dependencies": dependencies or None,
        "extras": extras,
    }


def _includes(directive: Mapping[str, Any] | None) -> list[str] | None:
    """setuptools' `{file = …}` as lines that include those files."""
    files = (directive or {}).get("file", ())
    return [f"-r {name.strip()}" for name in ([files] if isinstance(files, str) else files)] or None


def _lookup(table: Any, *keys: str) -> Any:
    """The value in nested tables, or None."""
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table
