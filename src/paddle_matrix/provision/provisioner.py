"""Gets an environment ready: works out what is missing, fetches it, and builds it."""

import logging
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from paddle_matrix.catalog.locks import needs_vendor
from paddle_matrix.progress import Advance, Monitor
from paddle_matrix.provision.disk.inventory import record_use
from paddle_matrix.provision.disk.space import MAX_IN_PROGRESS, Cost, DiskBudget, Space
from paddle_matrix.provision.download.daemon_pool import DaemonPool, result_of
from paddle_matrix.provision.download.downloads import Downloader, NotDelivered
from paddle_matrix.provision.layers.archives import Entry
from paddle_matrix.provision.layers.layer import Archive, Layer
from paddle_matrix.provision.layers.store import LayerStore
from paddle_matrix.storage import Cache, exclusive

logger = logging.getLogger(__name__)

_PARALLEL_DOWNLOADS = 4
_PARALLEL_BUILDS = 2
# While it builds a layer, the engine also holds the context and a scratch copy.
_COPIES_DURING_BUILD = 3


class Provisioner:
    """Builds missing layers. One environment builds while the next one downloads."""

    def __init__(
        self, store: LayerStore, cache: Cache, monitor: Monitor, disk_budget: int | None = None
    ) -> None:
        self._store = store
        self._cache = cache
        self._monitor = monitor
        self._downloader = Downloader(cache, monitor)
        self._fetch_pool = DaemonPool(1)  # collects the files of one environment at a time
        self._file_pool = DaemonPool(_PARALLEL_DOWNLOADS)  # downloads single files, and tags images
        self._build_pool = DaemonPool(_PARALLEL_BUILDS)
        self.space = Space(store, cache, DiskBudget(store, cache, monitor, disk_budget))
        self._in_progress: set[Layer] = set()
        self._slots = threading.Semaphore(MAX_IN_PROGRESS)

    def request(self, top: Layer, name: str | None = None) -> Future[str]:
        """Start building a layer and those beneath it. The future gives its image tag or folder.

        With a `name`, the layer is also published as a complete environment.
        """
        self.space.keep(top)
        if handle := self._store.find(top):
            logger.debug("%s is built: %s", top.label, handle)
            return self._file_pool.submit(lambda: self._publish(top, handle, name))

        def build(paths: Mapping[Archive, Path]) -> str:
            return self._publish(top, self._find_or_build(top, paths), name)

        files = self._fetch_pool.submit(lambda: self._fetch(top))
        built = self._build_pool.after(files, build)
        built.add_done_callback(lambda _: self._release_slot(top))
        return built

    def wait(self, request: Future[str]) -> str:
        """Wait for a requested layer. Raises `Unavailable` on failure, `Interrupted` on a stop."""
        return result_of(request, self._monitor)

    def wait_until_idle(self, seconds: float) -> None:
        """Give interrupted work the time to delete its temporary files."""
        for pool in (self._build_pool, self._file_pool):
            pool.join(seconds / 2)

    def _acquire_slot(self, top: Layer) -> None:
        """Wait until fewer than `MAX_IN_PROGRESS` are in progress, then free disk space for all."""
        while not self._slots.acquire(timeout=0.1):
            self._monitor.pause()
        self._in_progress.add(top)
        self.space.make_room(self._in_progress.copy())

    def _release_slot(self, top: Layer) -> None:
        self.space.release_downloads(top)
        if top in self._in_progress:
            self._in_progress.remove(top)
            self._slots.release()

    def _fetch(self, top: Layer) -> dict[Archive, Path]:
        """Download the archives of the missing layers of a stack, and return their paths."""
        self._monitor.pause()
        self._acquire_slot(top)
        archives = [archive for layer in self.space.missing(top) for archive in layer.archives]
        # Files that no registry has come first: if one is missing, the rest are not needed.
        risky = [
            archive
            for archive in archives
            if needs_vendor(archive.alternatives) or archive.alternatives[0].origin == "user"
        ]
        try:
            paths = {archive: self._downloader.fetch(archive.alternatives) for archive in risky}
        except NotDelivered as failure:
            others = (a.alternatives for a in risky if a.alternatives[0].path not in failure.names)
            lacking = self._downloader.mirror_lacks(others)
            raise failure.along_with(lacking) from None
        self.space.require(self.space.cost([top]))
        rest = sorted(
            (archive for archive in archives if archive not in paths),
            key=lambda archive: -archive.download_size,
        )
        futures = [
            self._file_pool.submit(partial(self._downloader.fetch, archive.alternatives))
            for archive in rest
        ]
        try:
            return paths | dict(zip(rest, _all_delivered(futures), strict=True))
        finally:
            for future in futures:
                future.cancel()

    def _find_or_build(self, layer: Layer, paths: Mapping[Archive, Path]) -> str:
        if handle := self._store.find(layer):
            return handle
        parent = self._find_or_build(layer.parent, paths) if layer.parent else None
        with exclusive(self._cache.lock(layer.key), self._monitor, f"the layer {layer.label}"):
            if handle := self._store.find(layer):
                return handle
            stored = sum(archive.stored_size for archive in layer.archives)
            cost = Cost(store=self._store.room_for(stored))
            self.space.require(cost, stored * (_COPIES_DURING_BUILD - 1))
            # A layer that was there at the start may have been deleted since.
            files = {
                archive: paths.get(archive) or self._downloader.fetch(archive.alternatives)
                for archive in layer.archives
            }
            logger.info("Building %s on %s", layer.name, parent)
            with self._monitor.activity(f"Building {layer.label}", None, "bytes") as advance:
                entries = self._with_progress(layer.entries(files), advance)
                handle = self._store.build(layer, parent, entries)
            record_use(layer, self._cache)
            return handle

    def _publish(self, top: Layer, handle: str, name: str | None) -> str:
        record_use(top, self._cache)
        return self._store.publish(top, handle, name) if name else handle

    def _with_progress(self, entries: Iterable[Entry], advance: Advance) -> Iterator[Entry]:
        def chunks(entry: Entry) -> Iterator[bytes]:
            for chunk in entry.content():
                self._monitor.pause()
                advance(len(chunk))
                yield chunk

        return (replace(entry, content=partial(chunks, entry)) for entry in entries)


def _all_delivered(downloads: Iterable[Future[Path]]) -> list[Path]:
    """Wait for every download, so that one failure can name all the files that are missing."""
    paths, failures = [], []
    for download in downloads:
        try:
            paths.append(download.result())
        except NotDelivered as failure:
            failures.append(failure)
    if failures:
        raise failures[0].along_with(name for failure in failures for name in failure.names)
    return paths
