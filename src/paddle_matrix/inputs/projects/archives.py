"""Unpacks the source archive of a project."""

import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.projects.project_files import MAX_FILES
from paddle_matrix.ownership import own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.scripts.companions import MAX_BYTES
from paddle_matrix.storage import file_hash
from paddle_matrix.text import size
from paddle_matrix.vocabulary import UNPACKED


def unpacked(archive: Path, out: Path, monitor: Monitor) -> Path:
    """Unpack a source archive into an output folder, and give the project's folder.

    An earlier copy serves only if it is still equal to the archive.
    """
    target = out / UNPACKED / file_hash(archive)[:12]
    with own_files(out, monitor) as files:
        files.make_folder(target.parent)
        with tempfile.TemporaryDirectory(dir=target.parent) as draft:
            fresh = Path(draft, "files")
            _unpack(archive, fresh)
            if target.is_symlink() or _contents(fresh) != _contents(target):
                files.make_way(target)
                fresh.rename(target)
    entries = [path for path in target.iterdir() if path.name != "__MACOSX"]
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else target


def _contents(folder: Path) -> dict[Path, str] | None:
    if not folder.is_dir():
        return None
    files = (path for path in folder.rglob("*") if path.is_file())
    return {p.relative_to(folder): file_hash(p) for p in files if "__pycache__" not in p.parts}


def _unpack(archive: Path, folder: Path) -> None:
    try:
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                _require_room(archive, (member.file_size for member in zipped.infolist()))
            shutil.unpack_archive(archive, folder, "zip")
        else:
            with tarfile.open(archive) as tarred:
                _require_room(archive, (member.size for member in tarred))
                tarred.extractall(folder, filter="data")
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise InputError(
            f"{archive} is neither a folder nor a whole .tar.gz or .zip of one. Give the project's "
            "folder; a file of tests goes after `--`."
        ) from error
    folder.mkdir(exist_ok=True)


def _require_room(archive: Path, sizes: Iterable[int]) -> None:
    total = 0
    for count, amount in enumerate(sizes, 1):
        total += amount
        if total > MAX_BYTES or count > MAX_FILES:
            raise InputError(
                f"{archive} holds more than {MAX_FILES:,} files or {size(MAX_BYTES)}. Unpack it, "
                "and delete what the tests do not need."
            )
