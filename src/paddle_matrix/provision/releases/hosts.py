"""Asks the package index, and Paddle's host or the mirror in its place, for their wheels."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from packaging.utils import parse_wheel_filename
from urllib3 import Retry

from paddle_matrix.catalog.hosts import PaddleHost
from paddle_matrix.catalog.locks import File
from paddle_matrix.catalog.own_builds import is_url, pythons_for, wheel_name
from paddle_matrix.provision.download.indexes import (
    FIRST_INDEX,
    index_strategy,
    package_indexes,
    valid_address,
    without_secrets,
)
from paddle_matrix.provision.download.sources import MIRROR, Sources, files_on_index
from paddle_matrix.provision.download.transfer import (
    SourceFailed,
    describe_network_error,
    http_session,
)
from paddle_matrix.provision.releases.lists import Channel, Lister, NoAnswer
from paddle_matrix.storage import expand_home

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage

_PROJECTS = ("paddlepaddle", "paddlepaddle-gpu")
_SECONDS = 4  # to connect, and again to answer. The last list stands in for one that takes longer.
_ONCE = Retry(total=0, read=False, raise_on_status=False, respect_retry_after_header=False)


def package_index() -> Lister:
    indexes = package_indexes()
    address = " ".join(map(without_secrets, indexes))
    return Lister("The package index", address, partial(_on_indexes, indexes))


def paddles_host(host: PaddleHost, channel: Channel) -> Lister:
    """Paddle's host, or else the mirror, which replaces it."""
    mirror = Sources().mirror
    if mirror is None:
        index = host.index.format(channel=channel)
        return Lister("Paddle's server", index, partial(_on_host, host, channel))
    if is_url(mirror):
        page = valid_address(mirror, f"the mirror in {MIRROR}").rstrip("/") + "/"
        return Lister("The mirror", without_secrets(page), partial(_on_page, page, host))
    return Lister("The mirror", mirror, partial(_in_folder, mirror, host), is_local=True)


def _on_indexes(indexes: list[str]) -> list[File]:
    wheels = []
    for project in _PROJECTS:
        for index in indexes:
            files = _files(index, project)
            for file in (each for each in files or () if not each.is_yanked):
                with suppress(ValueError):  # its name or its hash is not one
                    sha256 = file.digests.get("sha256")
                    wheels.append(File(name=file.filename, size=file.size, sha256=sha256))
            if files is not None and index_strategy() == FIRST_INDEX:
                break
    return [wheel for wheel in wheels if _is_usable(wheel.name, _PROJECTS)]


def _on_host(host: PaddleHost, channel: Channel) -> list[File]:
    files = _files(host.index.format(channel=channel), _PROJECTS[0])
    wheels = list(_of_host((wheel_name(file.url) for file in files or ()), host))
    if not wheels:  # such as a proxy's page, which must not pass for an empty list
        raise NoAnswer("lists no wheel of Paddle")
    return wheels


def _on_page(page: str, host: PaddleHost) -> list[File]:
    from pypi_simple import RepositoryPage

    try:
        with http_session(_ONCE) as session:
            response = session.get(page, timeout=_SECONDS)
            response.raise_for_status()
        links = RepositoryPage.from_html(response.content).links
        names = [wheel_name(urlsplit(link.url).path) for link in links]
    except (OSError, ValueError) as error:
        raise NoAnswer(f"{describe_network_error(error)} when asked to list its files") from error
    return list(_of_host(names, host))


def _in_folder(folder: str, host: PaddleHost) -> list[File]:
    try:
        return list(_of_host(sorted(os.listdir(expand_home(folder))), host))
    except OSError as error:
        raise NoAnswer(f"cannot be read ({error.strerror})") from error


def _files(index: str, project: str) -> "list[DistributionPackage] | None":
    try:
        return files_on_index(index, project, _ONCE, _SECONDS)
    except SourceFailed as failure:
        raise NoAnswer(str(failure)) from failure


def _of_host(names: Iterable[str], host: PaddleHost) -> Iterator[File]:
    for name in (each for each in names if _is_usable(each, _PROJECTS[:1])):
        is_nightly = parse_wheel_filename(name)[1].is_devrelease
        with suppress(ValueError):
            yield host.wheel(name, "nightly" if is_nightly else "stable")


def _is_usable(name: str, projects: Iterable[str]) -> bool:
    """Whether it runs in an image, and is of a plain version. A suffix marks a CUDA, or a fork."""
    try:
        project, version, _, tags = parse_wheel_filename(name)
    except ValueError:
        return False
    is_plain = len(version.release) == 3 and version.major and not version.epoch
    has_suffix = version.local or version.is_postrelease
    return bool(project in projects and is_plain and not has_suffix and pythons_for(tags))
