"""Lists the places from which a file can be fetched, in the order in which to try them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlsplit

from urllib3 import Retry

from paddle_matrix.catalog.locks import File
from paddle_matrix.catalog.own_builds import is_url
from paddle_matrix.provision.download.indexes import (
    conda_channels,
    package_indexes,
    valid_address,
    with_password_of,
    without_secrets,
)
from paddle_matrix.provision.download.transfer import (
    CONNECT_SECONDS,
    REGISTRY_STALL_SECONDS,
    SourceFailed,
    describe_network_error,
    http_session,
)
from paddle_matrix.storage import expand_home

if TYPE_CHECKING:
    from pypi_simple import DistributionPackage
    from requests import Response

MIRROR = "PADDLE_MATRIX_MIRROR"
_STALL_SECONDS = 20
_OTHER_INDEX = (
    "Some indexes refuse large files or unknown clients: try another in UV_DEFAULT_INDEX."
)
_OTHER_CHANNEL = (
    "Some copies of conda-forge refuse large files or unknown clients: try another in "
    "CONDA_CHANNEL_ALIAS."
)


@dataclass(frozen=True)
class Source:
    """One place to fetch a file from. Messages show `label`, as an address may hold a password."""

    label: str
    address: str  # a URL or a path; for an index, that of the index itself
    is_index: bool = False
    stall_seconds: float = _STALL_SECONDS  # how long it may send nothing
    alternative: str = ""  # a sentence on how to choose another source of its kind
    is_mirror: bool = False

    @property
    def host(self) -> str:
        return urlsplit(self.address).netloc

    @property
    def public_address(self) -> str:
        """The address as a log may show it: without a password or a signed query."""
        return without_secrets(self.address)

    def locate(self, file: File, retry: Retry) -> str:
        """Return the file's URL or path. Asking an index for it may raise `SourceFailed`."""
        address = _find_on_index(self, file.name, retry) if self.is_index else self.address
        return unquote(urlsplit(address).path) if address.startswith("file:") else address


class Sources:
    """Chooses a file's sources from the user's mirror, package indexes and conda channel."""

    def __init__(self) -> None:
        self.mirror = os.environ.get(MIRROR, "").strip() or None

    @cached_property
    def indexes(self) -> list[str]:
        return package_indexes()

    @cached_property
    def channels(self) -> list[str]:
        return conda_channels()

    @property
    def lacks_folder(self) -> bool:
        """Whether the mirror is a path at which there is no folder."""
        mirror = self.mirror
        return bool(mirror and "://" not in mirror and not expand_home(mirror).is_dir())

    def of(self, file: File) -> Iterator[Source]:
        """Yield the sources of a file, best first.

        A mirror replaces the vendors' hosts. For other files it is one more place to look: the
        first if it is a folder, the last if it is a URL. A user's wheel whose hash is not known yet
        comes only from where they have said, since many wheels have one name.
        """
        if self.mirror is None or (file.origin == "user" and not file.sha256):
            yield from self._upstream(file)
            return
        if "://" in self.mirror:
            base = valid_address(self.mirror, f"the mirror in {MIRROR}").rstrip("/")
            mirrored = Source("the mirror", f"{base}/{quote(file.path)}", is_mirror=True)
        else:
            label = "the mirror, which is not a folder," if self.lacks_folder else "the mirror"
            mirrored = Source(label, str(expand_home(self.mirror) / file.path), is_mirror=True)
        if file.origin == "vendor":
            yield mirrored
        elif is_url(mirrored.address):
            yield from (*self._upstream(file), mirrored)
        else:
            yield from (mirrored, *self._upstream(file))

    def _upstream(self, file: File) -> Iterator[Source]:
        if file.origin == "index":
            # A hash makes any index as good as another, and the default is the likeliest to have
            # the file. Without one, the file must come from where the solver found it.
            for index in reversed(self.indexes) if file.sha256 else self.indexes:
                yield Source("the package index", index, True, REGISTRY_STALL_SECONDS, _OTHER_INDEX)
        elif file.origin.startswith("conda-forge/"):
            for channel in self.channels:
                url = f"{channel}/{file.origin.partition('/')[2]}/{file.name}"
                yield Source("conda-forge", url, False, REGISTRY_STALL_SECONDS, _OTHER_CHANNEL)
        for url in file.urls:
            yield Source(str(urlsplit(url).hostname) if is_url(url) else url, url)


def files_on_index(
    index: str, package: str, retry: Retry, stall_seconds: float = REGISTRY_STALL_SECONDS
) -> "list[DistributionPackage] | None":
    """Read a package's page on an index. None if it has none; raises `SourceFailed` on a fault."""
    from pypi_simple import NoSuchProjectError, PyPISimple, UnsupportedRepoVersionError

    try:
        with http_session(retry) as session:
            client, responses = PyPISimple(index, session=session), list["Response"]()
            session.hooks["response"].append(lambda response, **_: responses.append(response))
            timeout = min(CONNECT_SECONDS, stall_seconds), stall_seconds
            page = client.get_project_page(package, timeout=timeout)
            _add_dates(page.packages, responses[-1].content)
            return page.packages
    except NoSuchProjectError:
        return None
    except OSError as error:  # as every error of requests is
        raise describe_network_error(error) from error
    except (ValueError, UnsupportedRepoVersionError) as error:
        raise SourceFailed("does not answer as a package index") from error


def _add_dates(files: "list[DistributionPackage]", page: bytes) -> None:
    """Read the upload times of a page in HTML, which uv knows and pypi-simple does not."""
    from pypi_simple import RepositoryPage

    if b"data-upload-time" in page:
        links = RepositoryPage.from_html(page).links
        times = {link.text: link.attrs.get("data-upload-time") for link in links}
        for file in files:
            with suppress(ValueError):
                file.upload_time = datetime.fromisoformat(str(times.get(file.filename)))


def _find_on_index(index: Source, name: str, retry: Retry) -> str:
    """The URL that a package index gives for the file called `name`."""
    # Unlike a wheel's, the name of a source archive may have hyphens before its version.
    source = None if name.endswith(".whl") else re.match(r"(.+)-v?\d", name)
    package = source[1] if source else name.partition("-")[0]
    files = files_on_index(index.address, package, retry, index.stall_seconds)
    for file in files or ():
        if file.filename == name:
            return with_password_of(index.address, file.url)
    raise SourceFailed("does not have it")
