"""The files that the user has given. The host only lists them: a container opens them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from paddle_matrix.errors import InputError
from paddle_matrix.inputs.compat.inside.survey import (
    OLD_PROGRAMS,
    PROGRAMS,
    WEIGHTS,
    has_paddles_ending,
)
from paddle_matrix.inputs.compat.subject import FileSet
from paddle_matrix.scripts.companions import holds_results
from paddle_matrix.scripts.data import Mount, is_private
from paddle_matrix.storage import digest
from paddle_matrix.text import first_few

MAX_FILES = 1000

_INFO = f"{WEIGHTS}.info"
_PARTS = (_INFO, WEIGHTS, *PROGRAMS)  # the endings of the files of one exported model
_FEW_JSON_FILES = 20  # more in one folder are data


def existing_files(typed: Sequence[str], out: Path, start: Path, takes_all: bool) -> FileSet:
    """Name them from the folder `start`. Of a folder it takes all, or only what may be a model."""
    paths = list(map(absolute, typed))
    found: dict[Path, bool] = {}  # each file, and whether it was named and not just found
    for text, path in zip(typed, paths, strict=True):
        own = _in_folder(path, out, takes_all) if path.is_dir() else _with_other_parts(path)
        count = len(found)
        for file in own:
            found[file] = found.get(file) or not path.is_dir()
            if len(found) > MAX_FILES:
                raise InputError(f"{text} has over {MAX_FILES:,} files to load. Give fewer.")
        if len(found) == count and not any(file.is_relative_to(path) for file in found):
            _require_something(text, path)
    names = {file: name_in_a_run(file, paths, start) for file in found}
    if len(set(names.values())) < len(names):
        raise InputError(f"{first_few(typed)} have files of the same name. Try each on its own.")
    mounts = {name: mount_of(file) for file, name in names.items()}
    return FileSet(
        {name: mount.target for name, mount in mounts.items()},
        tuple(dict.fromkeys(mounts.values())),
        named=tuple(name for file, name in names.items() if found[file] and file.suffix != ".info"),
    )


def absolute(typed: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(typed)))


def name_in_a_run(path: Path, given: Sequence[Path], start: Path) -> str:
    """Its path from `start` or, if it lies elsewhere, from the folder that holds all that does."""
    start = absolute(start)
    outside = [each.parent for each in given if not each.is_relative_to(start)]
    return str(
        path.relative_to(start if path.is_relative_to(start) else os.path.commonpath(outside))
    )


def _require_something(text: str, path: Path) -> None:
    if path.is_dir():
        raise InputError(
            f"The folder {text} holds no checkpoint and no exported model, such as a .pdparams or "
            ".pdiparams file. Give a file of another name by itself, and unpack an archive."
        )
    if not any(_with_other_parts(path)):
        raise InputError(
            f"{text} is no file or folder. Give a checkpoint, an exported model, or their folder."
        )


def mount_of(file: Path) -> Mount:
    """Its path in a container changes when the file does, and with it what is cached."""
    source = file.resolve()
    status = source.stat()
    if not os.access(source, os.R_OK):
        raise InputError(f"{file} cannot be read. Check its permissions.")
    if is_private(status) and os.getuid() == 0:
        raise InputError(
            f"Runs are never root, so they could not read {file}. Allow that with `chmod a+r`."
        )
    version = digest(str(source), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return Mount(source, f"/saved/{version}", is_private(status))


def _with_other_parts(path: Path) -> Iterator[Path]:
    """A file and the rest of its model. An exported model may also be given without an ending."""
    if path.name in OLD_PROGRAMS and path.is_file():
        yield from (each for each in sorted(path.parent.iterdir()) if each.is_file())
        return
    parts = parts_of(str(path)) or [
        f"{path}{ending}" for ending in (*_PARTS, ".pdparams", ".pdopt")
    ]
    yield from (each for each in (path, *map(Path, parts)) if each.is_file())


def parts_of(name: str) -> list[str]:
    """All the files that an exported model may have, if `name` has the ending of one."""
    stem = next((name.removesuffix(each) for each in _PARTS if name.endswith(each)), None)
    return [stem + ending for ending in _PARTS] if stem else []


def _in_folder(top: Path, out: Path, takes_all: bool) -> Iterator[Path]:
    seen = {os.path.realpath(out)} - {os.path.realpath(top)}
    for folder, children, files in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        is_foreign = real in seen or holds_results(Path(folder)) or "pyvenv.cfg" in files
        seen.add(real)
        children[:] = [] if is_foreign else sorted(c for c in children if not c.startswith("."))
        names = [] if is_foreign else sorted(f for f in files if not f.startswith("."))
        paths = (Path(folder, name) for name in (names if takes_all else _candidates(names)))
        yield from filter(Path.is_file, paths)


def _candidates(names: Sequence[str]) -> list[str]:
    """The files of one folder that may belong to a model, going by their names."""
    if any(name in OLD_PROGRAMS for name in names):
        return list(names)
    own = [name for name in names if has_paddles_ending(name)]
    documents = [name for name in names if name.endswith(".json")]
    if len(documents) > _FEW_JSON_FILES:
        documents = [name for name in documents if not set(parts_of(name)).isdisjoint(own)]
    return [*own, *documents]
