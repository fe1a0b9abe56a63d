"""Resolves conda packages with py-rattler. Only this module imports it: its API still changes."""

import asyncio
import logging
from collections.abc import Sequence

from rattler import BuildString, Channel, GenericVirtualPackage, PackageName, Version, solve

from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import Unavailable
from paddle_matrix.provision.download.indexes import without_urls
from paddle_matrix.provision.download.unread_settings import with_unread_settings
from paddle_matrix.text import one_line

logger = logging.getLogger(__name__)


def default_address(channel: str) -> str:
    """The address of a channel when the user's settings name no other."""
    return Channel(channel).base_url.rstrip("/")


def solve_packages(channel: str, specs: Sequence[str], glibc: str) -> list[File]:
    """Resolve `specs` to package files for Linux with this glibc, whatever the host is."""
    logger.info("Resolving %s on conda-forge", " ".join(specs))
    system = {"__glibc": glibc, "__linux": "4.18", "__unix": "0"}
    virtual = [
        GenericVirtualPackage(PackageName(name), Version(version), BuildString("0"))
        for name, version in system.items()
    ]
    try:
        records = asyncio.run(
            solve([channel], specs, platforms=["linux-64", "noarch"], virtual_packages=virtual)
        )
    except Exception as error:  # rattler's errors have no common base
        cause = one_line(without_urls(str(error), "the channel"))
        message = f"Cannot resolve {' '.join(specs)} on conda-forge: {cause}"
        remedy = "Check the network and your .condarc."
        raise Unavailable(with_unread_settings(f"{message} {remedy}")) from error
    return [
        File.model_validate(
            {
                "name": record.file_name,
                "origin": f"conda-forge/{record.subdir}",
                "size": record.size,
                "sha256": record.sha256 and record.sha256.hex(),
            }
        )
        for record in records
    ]
