"""Reads from wheels which shared libraries they expect the system to have."""

import json
import posixpath
import re
import struct
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.catalog.locks import File
from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.packages import Wheels
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.daemon_pool import DaemonPool, result_of
from paddle_matrix.provision.download.downloads import Downloader
from paddle_matrix.provision.layers import elf
from paddle_matrix.provision.layers.archives import Entry, read_archive
from paddle_matrix.storage import Cache, describe_os_error, digest, write_file

_LIBRARY = re.compile(r"\.so(\.\d+)*$")
_PARALLEL_DOWNLOADS = 4


class SystemLibraries:
    """Looks into each wheel once, and keeps what it found for longer than the download."""

    def __init__(self, cache: Cache, monitor: Monitor) -> None:
        self._cache, self._monitor = cache, monitor
        self._downloader = Downloader(cache, monitor)
        self._pool = DaemonPool(_PARALLEL_DOWNLOADS)

    def groups_for(self, wheels: Wheels, may_download: bool) -> tuple[str, ...]:
        """The catalogue's groups of libraries that these wheels need.

        Without `may_download`, a wheel that has not been seen yet counts as needing none.
        """
        system = shipped_catalog().system
        pure = [wheel for wheel in wheels if wheel.name.endswith("-any.whl")]
        # A wheel for a platform brings along what it opens.
        needed = {name for wheel in pure for name in system.opened.get(wheel.package, ())}
        known = {wheel: self._recorded(wheel) for wheel in wheels if wheel not in pure}
        needed.update(name for names in known.values() for name in names or ())
        unseen = (wheel for wheel, names in known.items() if names is None and may_download)
        for reading in [self._pool.submit(partial(self._read, wheel)) for wheel in unseen]:
            needed.update(result_of(reading, self._monitor))
        return tuple(name for name, own in system.libraries.items() if needed & {*own["provides"]})

    def _record(self, wheel: File) -> Path:
        return self._cache.first_seen / f"{digest(wheel.name, wheel.sha256)}.needs"

    def _recorded(self, wheel: File) -> list[str] | None:
        with suppress(OSError, ValueError, TypeError):
            return list(map(str, json.loads(self._record(wheel).read_bytes())))
        return None

    def _read(self, wheel: File) -> list[str]:
        needed, own = set[str](), set[str]()
        try:
            for entry in read_archive(self._downloader.fetch([wheel])):
                if _LIBRARY.search(entry.path):
                    self._monitor.pause()
                    own.add(posixpath.basename(entry.path))
                    needed.update(_needed_by(entry))
        except OSError as error:
            raise Unavailable(describe_os_error(error)) from error
        with suppress(OSError):  # a cache that cannot be written still gives results
            write_file(self._record(wheel), json.dumps(sorted(needed - own)))
        return sorted(needed - own)


def _needed_by(library: Entry) -> Iterator[str]:
    with tempfile.TemporaryFile() as copy:
        copy.writelines(library.content())
        copy.seek(0)
        if copy.read(len(elf.MAGIC)) == elf.MAGIC:
            # One that is damaged will not load either, and the run will say so.
            with suppress(struct.error, ValueError, IndexError, OverflowError, MemoryError):
                yield from elf.needed_libraries(copy)
