"""From the settings of a suite, and its folder or source archive, to all that running it takes."""

import json
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Collection, Iterable
from pathlib import Path

from paddle_matrix.config.header import Header
from paddle_matrix.config.suites import SuiteSettings
from paddle_matrix.errors import InputError
from paddle_matrix.inputs.projects.metadata import Metadata, read_metadata
from paddle_matrix.inputs.projects.own_output import transcripts_in
from paddle_matrix.inputs.projects.project_files import MAX_FILES, ProjectFiles
from paddle_matrix.inputs.projects.requirements import Requirements, required_pytest
from paddle_matrix.inputs.suites.running.suite_target import SuiteTarget
from paddle_matrix.inputs.suites.suite_script import Suite
from paddle_matrix.ownership import own_files
from paddle_matrix.progress import Monitor
from paddle_matrix.scripts.companions import MAX_BYTES
from paddle_matrix.storage import file_hash
from paddle_matrix.text import printable_name, size
from paddle_matrix.vocabulary import UNPACKED, ScriptName

_UNKNOWN_VERSION = "0.0.0"
_PACKAGING_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_AS_IN_A_HEADER = ("devices", "releases", "environment", "timeout")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)  # a valid name of a distribution


def read_suite(
    settings: SuiteSettings, out: Path, never: Collection[Path], monitor: Monitor | None = None
) -> Suite:
    """Read a suite, which has no project if it has no `path`. Nothing in `never` goes along."""
    has_project = settings.path is not None
    given = Path(settings.path or ".")
    folder = _folder_of(given, out, monitor or Monitor()) if has_project else given
    metadata = read_metadata(folder) if has_project else Metadata()
    requirements = _requirements(settings, folder, metadata)
    arguments = tuple(_from_project(word, folder) for word in settings.args)
    transcripts = transcripts_in(folder) if has_project else set()
    never = [*never, *transcripts]
    files = ProjectFiles(folder, out, never, settings.files, arguments) if has_project else None
    companions = files.companions() if files else ()
    installation = _installation(folder, metadata) if has_project else {}
    own_name = metadata.name or folder.resolve().name if has_project else settings.installed_package
    header = Header().revised(
        **{key: getattr(settings, key) for key in _AS_IN_A_HEADER},
        dependencies=tuple(sorted(requirements.wanted)),
        requires_python=metadata.requires_python,
        arguments=arguments,
    )
    return Suite(
        name=ScriptName(printable_name(settings.name or own_name or "tests")),
        path=given,
        given_as=given,
        file_name="pytest",
        source=b"",
        code=json.dumps(installation),
        header=header,
        companions=companions,
        folder=folder,
        transcripts=tuple(sorted(str(p.relative_to(folder.resolve())) for p in transcripts)),
        not_copied=dict(sorted(files.left_out.items())) if files else {},
        modules=frozenset(),
        uses_fluid=False,
        uncalled=(),
        is_idle=False,
        target=SuiteTarget(),
        settings=settings,
        installation=installation,
        set_aside=tuple(sorted(requirements.on_paddle)),
        not_installed=tuple(sorted(requirements.not_installed)),
    )


def _requirements(settings: SuiteSettings, folder: Path, metadata: Metadata) -> Requirements:
    requirements, pytest = Requirements(folder, metadata), "pytest"
    if settings.path is not None:
        requirements.add_project(settings)
        pytest = required_pytest(folder)
    elif settings.extras or settings.groups or settings.requirements:
        raise InputError("Extras, groups and requirements files need a project. Give its folder.")
    requirements.add([pytest, *settings.dependencies], Path("matrix.yaml"))
    return requirements


def _folder_of(given: Path, out: Path, monitor: Monitor) -> Path:
    if not given.exists():
        raise InputError(
            f"{given} does not exist. Give the project's folder; pytest's arguments go after `--`."
        )
    return given if given.is_dir() else unpacked(given, out, monitor)


def _from_project(argument: str, folder: Path) -> str:
    """An argument, less the project's place on this machine if it starts with that."""
    place = f"{folder.resolve()}/"
    return f"./{argument.removeprefix(place)}" if argument.startswith(place) else argument


def _installation(folder: Path, metadata: Metadata) -> dict[str, object]:
    """What an editable install would set up, as `guest.installation` takes it."""
    usual = ["."] if any((folder / name).is_file() for name in _PACKAGING_FILES) else []
    if (folder / "src").is_dir() and not (folder / "src/__init__.py").exists():
        usual.append("src")
    return {
        "paths": metadata.source_folders or usual,
        "name": metadata.name if _PLAIN_NAME.fullmatch(metadata.name or "") else None,
        "version": metadata.version or _UNKNOWN_VERSION,
        "version_file": metadata.version_file,
        "entry_points": metadata.entry_points,
    }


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
