"""Locks: the exact files of an environment, by name and hash, and never by an index's address."""

import json
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from packaging.utils import parse_wheel_filename
from pydantic import ConfigDict, Field, StringConstraints, ValidationError

from paddle_matrix.errors import InputError
from paddle_matrix.frozen import Frozen
from paddle_matrix.text import one_line, read_limited

LOCKS = "locks"  # the folder of a project's locks, beside matrix.yaml
SHIPPED_LOCKS = Path(__file__).with_name(LOCKS)
FORMAT = 1

Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
FileOrigin = Literal[
    "index", "conda-forge/linux-64", "conda-forge/noarch", "vendor", "user", "built"
]


class _Locked(Frozen):
    model_config = ConfigDict(extra="forbid")


class Member(_Locked):
    """One file inside an archive."""

    path: str
    size: int
    sha256: Sha256


class File(_Locked):
    """One file to download.

    Its `origin` is a registry, `user` for a user's own wheel, or `vendor` for Paddle's and NVIDIA's
    download hosts, which a mirror replaces. A wheel that is `built` comes from its `archive`.
    """

    name: Annotated[str, StringConstraints(pattern=r"^\w[\w.+!-]*$")]
    origin: FileOrigin = "index"
    urls: tuple[str, ...] = ()
    # Its subfolder in a mirror, where different files have the same name.
    folder: Annotated[str, StringConstraints(pattern=r"^\w+$")] | None = None
    size: int | None = None
    sha256: Sha256 | None = None
    # Set on another maker's package that carries a copy of a vendor's library. Only that is taken,
    # and only if the vendor's own files cannot be had.
    member: Member | None = None
    archive: "File | None" = None
    # Set on a wheel with machine code that uses NumPy and is older than NumPy 2.
    needs_numpy_1: bool = False

    @property
    def is_unbuilt(self) -> bool:
        """Whether it stands for a wheel that is still to be built, and may require anything."""
        return self.archive is not None and self.sha256 is None

    @property
    def path(self) -> str:
        """Its place in a mirror."""
        return f"{self.folder}/{self.name}" if self.folder else self.name

    @property
    def package(self) -> str:
        """The normalised name of a wheel's package."""
        return _wheel_name(self.name)[0]

    @property
    def version(self) -> str:
        """The version of a wheel's package."""
        return _wheel_name(self.name)[1]

    @property
    def is_from_nvidia(self) -> bool:
        """Whether it is one of the wheels in which NVIDIA publishes CUDA's libraries."""
        return self.name.startswith("nvidia_")

    @property
    def conda_package(self) -> str:
        return self.name.rsplit("-", 2)[0]

    @property
    def is_cudnn(self) -> bool:
        """Whether it is NVIDIA's wheel of cuDNN."""
        return self.name.startswith("nvidia_cudnn")

    @property
    def pin(self) -> str:
        """The requirement that a wheel satisfies exactly: `numpy==2.2.6`."""
        return f"{self.package}=={self.version}"


def needs_vendor(alternatives: Sequence[File]) -> bool:
    """Whether only a vendor's host, or a mirror of it, is known to have one of these files."""
    on_registry = any(file.origin != "vendor" and file.sha256 for file in alternatives)
    return alternatives[0].origin == "vendor" and not on_registry


@cache
def _wheel_name(file_name: str) -> tuple[str, str]:
    name, version, _, _ = parse_wheel_filename(file_name)
    return name, str(version)


class Cut(_Locked):
    """The GPU code to take out of one library of a wheel, and the hash of what is then left."""

    path: str
    offset: int
    length: int
    sha256: Sha256


class Lock(_Locked):
    """A build's wheel and its dependencies, or the files of a Python or of glibc."""

    format: Literal[1] = 1
    wheel: File | None = None  # Paddle itself; absent if it could not be downloaded
    unpacked: int | None = None  # bytes that the wheel takes in an image
    cuts: tuple[Cut, ...] = ()  # GPU code that a CPU column leaves out, if `wheel` is a GPU wheel
    files: tuple[File, ...] = ()
    # Paddle's wheel for each further Python.
    other_pythons: dict[str, File] = Field(default_factory=dict)
    # Read from a GPU wheel that the catalogue has not measured: the CUDA that it was locked as,
    # the cards that it holds code for, and the packages that it pins beyond `files`.
    cuda: str | None = None
    capabilities: tuple[Annotated[str, StringConstraints(pattern=r"^\d+\.\d$")], ...] = ()
    gpu_files: tuple[File, ...] = ()


def read_lock(path: Path) -> Lock:
    """Read a lock. Raises `InputError` if it is damaged or of a newer format."""
    try:
        table = tomllib.loads(read_limited(path, 1 << 20).decode("utf-8-sig"))
        if table.get("format", FORMAT) != FORMAT:
            raise InputError(f"{path} is a lock of a newer format. Upgrade paddle-matrix.")
        return Lock.model_validate(table)
    except (tomllib.TOMLDecodeError, ValidationError, UnicodeError) as error:
        raise InputError(
            f"The lock {path} is damaged ({one_line(str(error), 120)}). "
            "Delete it, and write it again with `paddle-matrix lock`."
        ) from error


@cache
def shipped_lock(name: str) -> Lock:
    return read_lock(SHIPPED_LOCKS / f"{name}.toml")


def render_lock(lock: Lock) -> str:
    """TOML with one file on a line, so that a diff shows one line for a package."""
    lines = ["# Written by `paddle-matrix lock`.", f"format = {FORMAT}"]
    if lock.wheel:
        lines += [f"wheel = {_inline(lock.wheel)}", f"unpacked = {lock.unpacked or 0}"]
    if lock.cuts:
        lines += ["cuts = [", *(f"  {_inline(cut)}," for cut in lock.cuts), "]"]
    if lock.cuda:
        lines.append(f"cuda = {json.dumps(lock.cuda)}")
    if lock.capabilities:
        lines.append(f"capabilities = {json.dumps(lock.capabilities)}")
    lines += _file_list("files", lock.files)
    if lock.gpu_files:
        lines += _file_list("gpu_files", lock.gpu_files)
    if lock.other_pythons:
        wheels = (f'"{python}" = {_inline(file)}' for python, file in lock.other_pythons.items())
        lines += ["", "[other_pythons]", *wheels]
    return "\n".join([*lines, ""])


def _file_list(key: str, files: tuple[File, ...]) -> list[str]:
    rows = (f"  {_inline(file)}," for file in sorted(files, key=lambda file: file.name.lower()))
    return [f"{key} = [", *rows, "]"]


def _inline(record: File | Cut) -> str:
    return _as_toml(record.model_dump(exclude_defaults=True))


def _as_toml(value: object) -> str:
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return f"{{ {', '.join(f'{key} = {_as_toml(item)}' for key, item in value.items())} }}"
