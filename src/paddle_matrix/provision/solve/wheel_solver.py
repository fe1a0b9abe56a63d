"""Asks the package index: through uv to resolve requirements, and for the wheels of a package."""

import datetime
import logging
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import uv
from packaging import tags
from packaging.markers import Environment, default_environment
from packaging.pylock import PackageWheel, Pylock
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.packages import Query, Unsolvable, Wheels
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.indexes import (
    CHECK_INDEX,
    FIRST_INDEX,
    certificates,
    index_strategy,
    package_indexes,
    without_urls,
)
from paddle_matrix.provision.download.sources import files_on_index
from paddle_matrix.provision.download.tool_settings import uv_setting
from paddle_matrix.provision.download.transfer import (
    CONNECT_SECONDS,
    REGISTRY_STALL_SECONDS,
    SourceFailed,
    retry_policy,
)
from paddle_matrix.provision.download.unread_settings import with_unread_settings
from paddle_matrix.text import one_line

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage

logger = logging.getLogger(__name__)

_GLIBC_MINOR = 28  # images have glibc 2.28: see [system] in catalog.toml
_TIMEOUT_SECONDS = 600
# Phrases in the output of uv.
_NO_SOLUTION = "No solution found when resolving dependencies"
_NO_DATE = "is missing an upload date"
# uv reports these faults as a lack of solutions too, and tells them apart only in a hint.
_HIDDEN_FAULTS = {
    "401 Unauthorized": "the index needs a valid password, in its address or in .netrc",
    "403 Forbidden": "the index answered HTTP 403",
    "network was disabled": "UV_OFFLINE is set",
    "invalid package format": "the index sent a damaged wheel",
}
_HTTP_STATUS = re.compile(r"HTTP status \w+ error \((\d{3})")  # `… client error (429 Too Many…`
_DECORATION = re.compile(r"[×╰├│─▶]+|\b(?:error|cause):")  # how uv draws a chain of causes
_USES_NUMPY = re.compile(r"Adding transitive dependency for (\S+): numpy(?![\w.-])")
_FIRST_NUMPY_2 = datetime.date(2024, 3, 30)  # its first release candidate
_LOGGED = re.compile(r"^ ?(?:DEBUG|INFO|WARN) .*\n", re.MULTILINE)
# Through these, uv would find wheels in places where the downloader does not look.
_OTHER_SOURCE_VARIABLES = (
    "UV_CONFIG_FILE",
    "UV_EXTRA_INDEX_URL",
    "UV_FIND_LINKS",
    "UV_INDEX_URL",
    "UV_TORCH_BACKEND",
)


class UndatedIndex(Unsolvable):
    """A query has a date, and found no answer on an index that does not date its files."""


class BusyIndex(Unavailable):
    """The index asked for a pause. uv does not wait as long as its `Retry-After` says."""


class Attempt(NamedTuple):
    """How one resolution ended, and the way that uv took."""

    answer: Wheels | Unsolvable
    trace: str


def solve_wheels(query: Query) -> Wheels:
    """One wheel for each package. Raises `Unsolvable`, with uv's reason, if there is no answer."""
    answer = try_to_solve(query).answer
    if isinstance(answer, Unsolvable):
        raise answer
    return answer


def try_to_solve(query: Query, further_wheels: Path | None = None) -> Attempt:
    """Resolve among the index's wheels and those in a folder. Raises `Unavailable` on a fault."""
    logger.info("Resolving %s", query)
    links = ("--find-links", str(further_wheels)) if further_wheels else ()
    with tempfile.TemporaryDirectory(prefix="paddle-matrix-") as name:
        folder, trace = Path(name), list[str]()
        (folder / "pinned.txt").write_text("\n".join(query.pinned), "utf-8")
        (folder / "left-out.txt").write_text("\n".join(query.left_out), "utf-8")
        run = partial(_compile, query, folder, trace, *links)
        try:
            if query.preferred:
                # uv prefers the versions that its output file holds already. They then become pins.
                (folder / "pinned.txt").write_text("\n".join(query.preferred), "utf-8")
                run("--output-file", "pinned.txt")
            output = run("--constraints", "pinned.txt", "--format", "pylock.toml")
        except Unsolvable as problem:
            return Attempt(problem, trace[0])
    lock = Pylock.from_dict({"packages": []} | tomllib.loads(output))
    chosen = lock.select(
        environment=markers_in_image(query.python), tags=supported_tags(query.python)
    )
    users = set(_USES_NUMPY.findall(trace[0])) if query.from_source else set()
    wheels = (_as_file(wheel, users) for _, wheel in chosen if isinstance(wheel, PackageWheel))
    return Attempt(tuple(wheels), trace[0])


def _as_file(wheel: PackageWheel, users_of_numpy: set[str]) -> File:
    file = File(name=wheel.filename, size=wheel.size, sha256=wheel.hashes.get("sha256"))
    is_old = wheel.upload_time is not None and wheel.upload_time.date() < _FIRST_NUMPY_2
    is_bound = file.pin in users_of_numpy and not file.name.endswith("-any.whl")
    return file.revised(needs_numpy_1=is_old and is_bound)


@cache
def supported_tags(python: str) -> Sequence[tags.Tag]:
    """The tags of the wheels that pip would accept inside an image, the most fitting first."""
    version = tuple(int(part) for part in python.split("."))
    interpreter = f"cp{python.replace('.', '')}"
    platforms = [f"manylinux_2_{minor}_x86_64" for minor in range(_GLIBC_MINOR, 4, -1)]
    platforms += [f"manylinux{year}_x86_64" for year in ("2014", "2010", "1")]
    abi = interpreter + ("m" if version < (3, 8) else "")
    return [
        *tags.cpython_tags(version, [abi], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    ]


def markers_in_image(python: str) -> Environment:
    """The values of the environment markers inside an image."""
    return default_environment() | {
        "implementation_name": "cpython",
        "os_name": "posix",
        "platform_machine": "x86_64",
        "platform_python_implementation": "CPython",
        "platform_system": "Linux",
        "python_full_version": f"{python}.0",
        "python_version": python,
        "sys_platform": "linux",
    }


def _compile(query: Query, folder: Path, trace: list[str], *more: str) -> str:
    """What `uv pip compile` prints for a query. Adds its resolver's log to `trace`."""
    options = ["--python-version", query.python, "--only-binary", ":all:", "--no-python-downloads"]
    options += ["--python", sys.executable]  # or uv first starts every Python on the PATH
    options += ["--python-platform", f"x86_64-manylinux_2_{_GLIBC_MINOR}"]
    options += ["--excludes", "left-out.txt", "--color", "never", "--no-config", *more]
    if query.date:
        options += ["--exclude-newer", f"{query.date}T00:00:00Z"]
        options += [f"--exclude-newer-package={name}=false" for name in query.undated]
    try:
        process = subprocess.run(
            [uv.find_uv_bin(), "pip", "compile", "-", *options],
            input="\n".join(query.requirements),
            env=_variables(),
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise Unavailable(
            with_unread_settings("The package index does not answer. Check the network.")
        ) from error
    trace.append("".join(_LOGGED.findall(process.stderr)))
    if process.returncode:
        raise _failure(_LOGGED.sub("", process.stderr))
    return process.stdout


def _variables() -> dict[str, str]:
    """Give uv the downloader's indexes, certificates and timeouts.

    They go in variables, since any user of the machine can read a password on a command line.
    """
    *extra, default = package_indexes()
    inherited = {name: v for name, v in os.environ.items() if name not in _OTHER_SOURCE_VARIABLES}
    inherited.pop("UV_LOG_CONTEXT", None)  # it changes the form of the log
    variables = {
        "UV_HTTP_CONNECT_TIMEOUT": str(CONNECT_SECONDS),
        "UV_HTTP_TIMEOUT": str(REGISTRY_STALL_SECONDS),
        **inherited,
        "RUST_LOG": "uv_resolver=debug",
        "UV_DEFAULT_INDEX": default,
        "UV_INDEX": " ".join(extra),
        "UV_INDEX_STRATEGY": index_strategy(),
    }
    if isinstance(cutoff := uv_setting("exclude-newer"), str):
        variables["UV_EXCLUDE_NEWER"] = cutoff  # a query's own date outranks it
    if trusted := certificates():
        variables["SSL_CERT_DIR" if os.path.isdir(trusted) else "SSL_CERT_FILE"] = trusted
    return variables


def _failure(printed: str) -> Unavailable:
    """Build the error for a failed run of uv: `Unsolvable` unless the index is at fault."""
    lines = (line for line in printed.splitlines() if not line.startswith("warning"))
    text = _DECORATION.sub("", without_urls(" ".join(lines), "the index"))
    logger.debug("uv failed: %s", one_line(text, 5000))
    fault = next((words for sign, words in _HIDDEN_FAULTS.items() if sign in text), None)
    status = _HTTP_STATUS.search(text)
    if _NO_SOLUTION not in text:
        fault = (
            f"the index answered HTTP {status[1]}" if status else one_line(text, 200).rstrip(".")
        )
    if fault is not None:
        kind = BusyIndex if status and status[1] in ("429", "503") else Unavailable
        return kind(with_unread_settings(f"Packages cannot be resolved ({fault}). {CHECK_INDEX}"))
    if _NO_DATE in printed:
        return UndatedIndex(
            "The package index gives no upload dates, so the versions of the release's time cannot "
            "be chosen. Set UV_DEFAULT_INDEX to an index that gives dates."
        )
    reason = text.partition(_NO_SOLUTION)[2].partition("hint:")[0].lstrip(": ")
    return Unsolvable(one_line(reason, 500))


def wheels_by_version(files: Iterable["DistributionPackage"]) -> dict[str, dict[str, File]]:
    """Each version among a package's files, with a wheel for each Python that has one."""
    versions: dict[str, dict[str, File]] = {}
    for file in files:
        with suppress(InvalidVersion, InvalidWheelFilename, InvalidSpecifier):
            wheels = versions.setdefault(str(Version(file.version or "")), {})
            for python in pythons_of(file):
                wheel = File(name=file.filename, size=file.size, sha256=file.digests.get("sha256"))
                wheels.setdefault(python, wheel)
    return versions


def pythons_of(file: "DistributionPackage") -> list[str]:
    """The catalogue's Pythons that can install a wheel, each taken as a late patch release."""
    own_tags = parse_wheel_filename(file.filename)[3]
    required = SpecifierSet(file.requires_python or "")
    return [
        python
        for python in shipped_catalog().system.pythons
        if not own_tags.isdisjoint(supported_tags(python)) and required.contains(f"{python}.99")
    ]


def listed_files(package: str, monitor: Monitor) -> Iterator["DistributionPackage"]:
    """Yield the files that the solver can choose from. Raises `Unavailable` if an index fails."""
    logger.info("Listing the versions of %s", package)
    for index in package_indexes():
        try:
            files = files_on_index(index, package, retry_policy(monitor))
        except SourceFailed as failure:
            message = f"The package index {failure} when asked for {package}. {CHECK_INDEX}"
            raise Unavailable(with_unread_settings(message)) from failure
        yield from (file for file in files or () if not file.is_yanked)
        if files is not None and index_strategy() == FIRST_INDEX:
            return
