"""Has a source archive built in a container, and keeps the wheel. None of its code runs here."""

import datetime
import hashlib
import io
import json
import logging
import tarfile
import tempfile
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from packaging.metadata import RawMetadata, parse_email
from packaging.requirements import Requirement
from packaging.version import Version
from pydantic import BaseModel, Field

from paddle_matrix.catalog.locks import File, Lock, read_lock, render_lock
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.memo import remembered
from paddle_matrix.planning.packages import NotBuilt, Query, Unsolvable, Wheels
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.downloads import Downloader, cached_path
from paddle_matrix.provision.layers.archives import read_archive
from paddle_matrix.provision.source.candidates import Candidate
from paddle_matrix.storage import (
    Cache,
    describe_os_error,
    digest,
    exclusive,
    file_hash,
    shipped,
    write_file,
)
from paddle_matrix.text import one_line

logger = logging.getLogger(__name__)

_MAX_ROUNDS = 4  # in each, a build may name further requirements
_MAX_METADATA = 4 << 20
_MAX_UNPACKED = 2 << 30
# Soon after the first date, setuptools began to drop what old archives use. Python 3.12 needs one
# of the second.
_OLD_TOOLS, _OLD_TOOLS_FROM_3_12 = datetime.date(2021, 9, 1), datetime.date(2024, 1, 1)
_LACKS = {
    "compiler": "it needs a compiler, which environments do not have",
    "network": "it needs the network, and builds run without one",
}


class BuildFailed(NotBuilt):
    """The archive is at fault, so another version may do."""


class Sandbox(Protocol):
    def __call__(self, python: str, program: str, given: bytes, /) -> bytes:
        """Run a program on a bare Python with no network, and give what it writes.

        Its argument is the length of `given`, which is its input. Raises `Unavailable`.
        """


class _BuildSystem(BaseModel):
    """The table of that name in pyproject.toml, with what pip assumes in its absence."""

    requires: list[str] = ["setuptools>=40.8", "wheel"]
    backend: str = Field(default="setuptools.build_meta:__legacy__", alias="build-backend")
    path: list[str] = Field(default=[], alias="backend-path")


class _Answer(BaseModel):
    """The first line that docker/build_wheel.py writes."""

    wheel: str | None = None
    requires: list[str] = []
    wanted: list[str] = []
    log: str = ""


class Builder:
    """Builds each archive once for each Python. Without a sandbox it only looks in the cache."""

    def __init__(
        self,
        cache: Cache,
        monitor: Monitor,
        solve: Callable[[Query], Wheels],
        sandbox: Sandbox | None,
    ) -> None:
        self._cache, self._monitor, self._solve, self._sandbox = cache, monitor, solve, sandbox
        self._downloader = Downloader(cache, monitor)
        self.wheel_of = remembered(self._find_or_build)

    def has(self, wheel: File) -> bool:
        """Whether the cache has an intact copy of a wheel that was built."""
        path = cached_path(self._cache, wheel)
        return path.is_file() and file_hash(path) == wheel.sha256

    def requirements_of(self, wheel: File) -> list[str]:
        """The lines of a wheel's metadata that the solver needs. None if it is not built."""
        return [] if wheel.is_unbuilt else _fields(_metadata(cached_path(self._cache, wheel)))

    def _find_or_build(self, candidate: Candidate, python: str) -> File:
        archive = candidate.archive
        record = self._cache.extras / f"{digest(archive.name, archive.sha256, python)}.toml"
        if found := self._recorded(record):
            return found
        if not self._sandbox:
            return candidate.unbuilt
        try:
            with exclusive(self._cache.lock(record.stem), self._monitor, archive.name):
                if not (wheel := self._recorded(record)):
                    with self._monitor.activity(f"Building {archive.name}", None, "runs"):
                        wheel = self._build(candidate, python)
                    write_file(record, render_lock(Lock(wheel=wheel)))
                return wheel
        except OSError as error:
            raise NotBuilt(describe_os_error(error)) from error

    def _recorded(self, record: Path) -> File | None:
        with suppress(InputError):  # it is missing or damaged
            wheel = read_lock(record).wheel
            return wheel if wheel and self.has(wheel) else None
        return None

    def _build(self, candidate: Candidate, python: str) -> File:
        """Build with the newest tools, as pip does, and failing that with older ones."""
        archive = self._pinned(candidate.archive)
        try:
            answer, data = self._run(archive, python, None)
            if not (answer.wheel or answer.wanted):
                with suppress(Unsolvable):
                    second = self._run(archive, python, _date_of_tools(candidate, python))
                    answer, data = second if second[0].wheel or second[0].wanted else (answer, data)
            if not answer.wheel:
                raise ValueError(_cause(answer))
            sha256 = hashlib.sha256(data).hexdigest()
            wheel = File(name=answer.wheel, size=len(data), sha256=sha256, origin="built")
            _check(wheel, data, candidate)
        except (ValueError, Unsolvable) as problem:
            cause = one_line(str(problem), 400).rstrip(".")
            raise BuildFailed(
                f"{candidate.package} {candidate.version} has no wheel for Python {python}, and "
                f"{archive.name} cannot be built: {cause}. Ask for a version that has a wheel, "
                "build one yourself and put it on an index in UV_INDEX, or do without the package: "
                f"`--without {candidate.package}`."
            ) from problem
        wheel = wheel.revised(archive=archive)
        write_file(cached_path(self._cache, wheel), data)
        self._monitor.note(f"Built {archive.name} for Python {python}, since it has no wheel.")
        return wheel

    def _run(self, archive: File, python: str, date: datetime.date | None) -> tuple[_Answer, bytes]:
        """Run the build until it has all that it requires. Gives its answer and its wheel."""
        path = self._downloader.fetch([archive])
        folder, system = _build_system(path)
        for _ in range(_MAX_ROUNDS):
            files = {f"wheels/{w.name}": w for w in self._tools(system.requires, python, date)}
            given = {name: self._downloader.fetch([wheel]) for name, wheel in files.items()}
            order = system.model_dump() | {"archive": archive.name, "folder": folder}
            written = self._in_sandbox(archive, python, _tar(order, given | {archive.name: path}))
            line, _, data = written.partition(b"\n")
            logger.debug("The build of %s answers %s", archive.name, line[:8000])
            try:
                answer = _Answer.model_validate_json(line)
            except ValueError:
                raise ValueError("its build ended without an answer") from None
            if not answer.requires:
                return answer, data
            system.requires = [*system.requires, *answer.requires]
        raise ValueError("its build keeps asking for more packages")

    def _in_sandbox(self, archive: File, python: str, given: bytes) -> bytes:
        assert self._sandbox
        try:
            return self._sandbox(python, shipped("docker/build_wheel.py").read_text("utf-8"), given)
        except Unavailable as problem:
            raise NotBuilt(f"{archive.name} has to be built into a wheel. {problem}") from problem

    def _tools(self, requires: Sequence[str], python: str, date: datetime.date | None) -> Wheels:
        if not requires:
            return ()
        try:
            solved = self._solve(Query(tuple(map(_plain_requirement, requires)), python, date))
        except Unsolvable as problem:
            raise Unsolvable(f"no wheels meet its build requirements. {problem}") from problem
        return tuple(map(self._pinned, solved))

    def _pinned(self, file: File) -> File:
        return file if file.sha256 else self._downloader.pin([file])


def _date_of_tools(candidate: Candidate, python: str) -> datetime.date:
    earliest = _OLD_TOOLS if Version(python) < Version("3.12") else _OLD_TOOLS_FROM_3_12
    return max(earliest, candidate.uploaded.date()) if candidate.uploaded else earliest


def _cause(answer: _Answer) -> str:
    if lack := next((words for name, words in _LACKS.items() if name in answer.wanted), None):
        return lack
    lines = [line for line in answer.log.splitlines() if any(map(str.isalnum, line))]
    last = next((line for line in reversed(lines) if "error" in line.lower()), "".join(lines[-1:]))
    return f"its build ends with `{one_line(last, 200)}`" if last else "its build fails"


def _plain_requirement(text: str) -> str:
    """A requirement as uv may see it. One with a URL could make it fetch or run anything."""
    try:
        requirement = Requirement(text)
    except ValueError:
        raise ValueError(f"it requires `{one_line(text, 80)}`, which cannot be read") from None
    if requirement.url:
        raise ValueError(f"it requires {requirement.name} from a URL")
    return one_line(str(requirement), 2000)


def _small_files(path: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """The path and content of the wanted files of an archive. Raises `ValueError` if it is bad."""
    unpacked = 0
    try:
        for entry in read_archive(path):
            if (unpacked := unpacked + entry.size) > _MAX_UNPACKED:
                raise ValueError("it is too large")
            if wanted(entry.path) and entry.size <= _MAX_METADATA:
                yield entry.path, b"".join(entry.content())
    except Unavailable:
        raise ValueError(f"{path.name} cannot be unpacked") from None


def _build_system(archive: Path) -> tuple[str, _BuildSystem]:
    """The project's folder in a source archive, and how it is built."""

    def describes_the_build(path: str) -> bool:
        return path.count("/") < 2 and path.rpartition("/")[2] in ("pyproject.toml", "setup.py")

    if not (found := dict(_small_files(archive, describes_the_build))):
        raise ValueError("it has neither a pyproject.toml nor a setup.py")
    folder = min(found, key=lambda path: path.count("/")).rpartition("/")[0]
    text = found.get(f"{folder}/pyproject.toml".lstrip("/"), b"")
    try:
        table = tomllib.loads(text.decode("utf-8-sig")).get("build-system", {})
        system = _BuildSystem.model_validate(table)
    except ValueError:
        raise ValueError("its pyproject.toml cannot be read") from None
    if "build-backend" not in table:
        system.requires = list(dict.fromkeys([*system.requires, *_BuildSystem().requires]))
    return folder, system


def _tar(order: dict[str, object], files: dict[str, Path]) -> bytes:
    buffer, text = io.BytesIO(), json.dumps(order).encode()
    with tarfile.open(fileobj=buffer, mode="w", dereference=True) as tar:
        header = tarfile.TarInfo("order.json")
        header.size = len(text)
        tar.addfile(header, io.BytesIO(text))
        for name, path in files.items():
            tar.add(path, name)
    return buffer.getvalue()


def _check(wheel: File, data: bytes, candidate: Candidate) -> None:
    """Raise `ValueError` unless a build has given a wheel of the package and version asked for."""
    if (wheel.package, Version(wheel.version)) != (candidate.package, Version(candidate.version)):
        raise ValueError(f"it gives {wheel.name}, which is another package or version")
    with tempfile.TemporaryDirectory(prefix="paddle-matrix-") as folder:
        (path := Path(folder, wheel.name)).write_bytes(data)
        _fields(_metadata(path))


def _metadata(wheel: Path) -> RawMetadata:
    def is_metadata(path: str) -> bool:
        return path.endswith(".dist-info/METADATA") and path.count("/") == 1

    if len(found := list(_small_files(wheel, is_metadata))) != 1:
        raise ValueError("the wheel that it gives has no metadata")
    return parse_email(found[0][1])[0]


def _fields(metadata: RawMetadata) -> list[str]:
    fields = {
        "Requires-Python": filter(None, [metadata.get("requires_python")]),
        "Provides-Extra": metadata.get("provides_extra", []),
        "Requires-Dist": map(_plain_requirement, metadata.get("requires_dist", [])),
    }
    return [f"{name}: {one_line(v, 2000)}" for name, values in fields.items() for v in values]
