"""Which wheels a package has, read from its page on the index."""

import logging
from collections.abc import Iterator
from contextlib import suppress

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion, Version
from pypi_simple import DistributionPackage

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.indexes import (
    CHECK_INDEX,
    FIRST_INDEX,
    index_strategy,
    package_indexes,
)
from paddle_matrix.provision.download.sources import files_on_index
from paddle_matrix.provision.download.transfer import SourceFailed, retry_policy
from paddle_matrix.provision.download.unread_settings import with_unread_settings
from paddle_matrix.provision.solve.wheel_solver import supported_tags

logger = logging.getLogger(__name__)


def wheels_by_version(package: str, monitor: Monitor) -> dict[str, dict[str, File]]:
    """Each version that is not yanked, with a wheel for each Python that has one.

    Empty if no index knows the package. Raises `Unavailable` if one does not answer.
    """
    versions: dict[str, dict[str, File]] = {}
    for file in _listed_files(package, monitor):
        with suppress(InvalidVersion, InvalidWheelFilename, InvalidSpecifier):
            wheels = versions.setdefault(str(Version(file.version or "")), {})
            for python in _pythons_of(file):
                wheel = File(name=file.filename, size=file.size, sha256=file.digests.get("sha256"))
                wheels.setdefault(python, wheel)
    return versions


def _pythons_of(file: DistributionPackage) -> list[str]:
    """The catalogue's Pythons that can install a wheel, each taken as a late patch release."""
    tags = parse_wheel_filename(file.filename)[3]
    required = SpecifierSet(file.requires_python or "")
    return [
        python
        for python in shipped_catalog().system.pythons
        if not tags.isdisjoint(supported_tags(python)) and required.contains(f"{python}.99")
    ]


def _listed_files(package: str, monitor: Monitor) -> Iterator[DistributionPackage]:
    """Yield the files that the solver can choose from."""
    logger.info("Listing the versions of %s", package)
    for index in package_indexes():
        try:
            files = files_on_index(index, package, retry_policy(monitor))
        except SourceFailed as failure:
            raise Unavailable(
                with_unread_settings(
                    f"The package index {failure} when asked for {package}. {CHECK_INDEX}"
                )
            ) from failure
        yield from (file for file in files or () if not file.is_yanked)
        if files is not None and index_strategy() == FIRST_INDEX:
            return
