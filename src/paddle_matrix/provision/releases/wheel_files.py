"""Finds a user's wheels on disk, and reads what they are. Their file names do not count."""

import re
import zipfile
import zlib
from email import message_from_bytes
from pathlib import Path

from packaging.tags import parse_tag
from packaging.utils import canonicalize_name, parse_wheel_filename
from packaging.version import Version

from paddle_matrix.catalog.builds import PROJECT_KINDS, preferred_python, shipped_catalog
from paddle_matrix.catalog.hosts import wheel_file_name
from paddle_matrix.catalog.own_builds import pythons_for
from paddle_matrix.errors import InputError
from paddle_matrix.text import listed, one_line, suggestion

MAX_WHEELS = 500
_MAX_METADATA = 1 << 20
_COMMIT = re.compile(r"(?!\d+$)[0-9a-f]{7,40}")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


def wheels_at(path: Path, shown: str) -> list[Path]:
    """The file itself, or the wheels in a folder and its direct subfolders, in their order."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        others = sorted(each.name for each in path.parent.glob("*.whl"))
        remedy = suggestion(path.name, others) if others else "Check the path."
        remedy = "For several wheels, give their folder." if "*" in path.name else remedy
        raise InputError(f"There is no wheel at {shown}. {remedy}")
    found = [each for each in (*path.glob("*.whl"), *path.glob("*/*.whl")) if each.is_file()]
    if not 0 < len(found) <= MAX_WHEELS:
        raise InputError(
            f"{shown} holds {len(found)} wheels. Give a folder with 1 to {MAX_WHEELS} of them, in "
            "it or in its direct subfolders."
        )
    names = {each.relative_to(path).parts[0].removesuffix(".whl") for each in found}
    if len(names) > 1 and all(map(_COMMIT.fullmatch, names)):
        raise InputError(
            f"The wheels in {shown} are named after commits, which does not give their order. Put "
            "a number before each name, or list the wheels from old to new."
        )
    return sorted(found, key=lambda each: _order(each.relative_to(path)))


def _order(path: Path) -> tuple[object, ...]:
    """By subfolder, then by the version in a standard name, then by name. 2 comes before 10."""

    def natural(text: str) -> list[object]:
        return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"([0-9]+)", text))]

    try:
        version = Version(parse_wheel_filename(path.name)[1].public)
    except ValueError:
        version = Version("0")
    return natural(str(path.parent)), version, natural(path.stem)


def standard_name(path: Path, shown: str) -> str:
    """The name that says what a wheel holds. Raises `InputError` unless it is a Paddle to run."""
    try:
        with zipfile.ZipFile(path) as archive:
            about, built = (message_from_bytes(_read(archive, n)) for n in ("METADATA", "WHEEL"))
        project, version = canonicalize_name(str(about["Name"])), Version(str(about["Version"]))
        tags = [tag for text in built.get_all("Tag", []) for tag in parse_tag(str(text).strip())]
    except (*_DAMAGE, ValueError) as error:
        raise InputError(
            f"{shown} is not a whole wheel. Build or download it again. If it is an archive that "
            "holds a wheel, unpack it first."
        ) from error
    if project not in PROJECT_KINDS:
        raise InputError(
            f"{shown} is a wheel of {one_line(project, 60)}, and not of Paddle. Give one of "
            f"{listed(PROJECT_KINDS, 'or')}."
        )
    catalog = shipped_catalog()
    if not (pythons := pythons_for(tags)):
        known = catalog.system.pythons
        raise InputError(
            f"{shown} is built for {one_line(listed(map(str, tags)), 80) or 'no system'}. Give a "
            f"wheel for Linux on x86-64 and Python {known[0]} to {known[-1]}."
        )
    like = catalog.nearest_settled(str(version) if version.major else catalog.newest)
    return wheel_file_name(project, str(version), preferred_python(pythons, like.python))


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    """A file of the wheel's .dist-info. Raises `ValueError` unless there is exactly one."""
    (member,) = (n for n in archive.namelist() if re.fullmatch(rf"[^/]+\.dist-info/{name}", n))
    with archive.open(member) as stream:
        return stream.read(_MAX_METADATA)
