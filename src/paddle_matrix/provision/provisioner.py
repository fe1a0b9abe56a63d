"""Gets an environment ready: works out what is missing, fetches it, and builds it."""

import logging
import shutil
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, takewhile
from pathlib import Path

from paddle_matrix.errors import Unavailable
from paddle_matrix.progress import Advance, Monitor
from paddle_matrix.provision.archives import Entry
from paddle_matrix.provision.budget import DiskBudget
from paddle_matrix.provision.daemon_pool import DaemonPool
from paddle_matrix.provision.downloads import Downloader, NotDelivered, cached_path
from paddle_matrix.provision.inventory import note_use
from paddle_matrix.provision.layers import Archive, Layer
from paddle_matrix.provision.leases import Lease
from paddle_matrix.provision.store import LayerStore
from paddle_matrix.storage import Cache, exclusive
from paddle_matrix.text import size

logger = logging.getLogger(__name__)

_PARALLEL_DOWNLOADS = 4
_PARALLEL_BUILDS = 2
_UNDER_WAY = _PARALLEL_BUILDS + 1  # downloads keep only one environment ahead of the builds
# While it builds a layer, the engine also holds the context and a scratch copy.
_COPIES_DURING_BUILD = 3


@dataclass(frozen=True)
class Cost:
    download: int = 0
    store: int = 0

    @property
    def total(self) -> int:
        return self.download + self.store

    def __str__(self) -> str:
        return f"{size(self.download)} to download and {size(self.store)} to store"


class Provisioner:
    """Builds missing layers. One environment builds while the next one downloads."""

    def __init__(
        self, store: LayerStore, cache: Cache, monitor: Monitor, disk_budget: int | None = None
    ) -> None:
        self._store = store
        self._cache = cache
        self._monitor = monitor
        self._downloader = Downloader(cache, monitor)
        self._fetching, self._building = DaemonPool(1), DaemonPool(_PARALLEL_BUILDS)
        self._files = DaemonPool(_PARALLEL_DOWNLOADS)
        self._budget = DiskBudget(store, cache, monitor, disk_budget)
        self._layer_leases: list[Lease] = []
        self._under_way: dict[Layer, Lease] = {}  # what is fetched or built now, and its downloads
        self._turns = threading.Semaphore(_UNDER_WAY)

    def prepare(self, tops: Sequence[Layer]) -> None:
        """Keep these layers from being freed, and make room for those that are missing.

        Raises `Unavailable` if they cannot fit in the disk budget or on the disk.
        """
        self._keep(tops)
        least = self._least_cost(tops)
        if least.store:
            self._budget.require_fit(least.total)
            room = self._budget.make_room(least.total)
            # Downloads stay after their builds for as long as the budget has room for them.
            kept = min(self.cost(self._measured(tops)).download, room - least.store)
            self.require_space(replace(least, download=max(least.download, kept)))

    def check_fit(self, tops: Sequence[Layer]) -> None:
        """Raise `Unavailable` if these layers do not fit in the budget, or on the disk as it is."""
        self._keep(tops)
        least = self._least_cost(tops)
        if least.store:
            self._budget.require_fit(least.total)
            self.require_space(least)

    def request(self, top: Layer, name: str | None = None) -> Future[str]:
        """Start building a layer, and give its handle. With a `name` it is a whole environment."""
        self._keep([top])
        if handle := self._store.find(top):
            logger.debug("%s is built: %s", top.label, handle)
            return self._files.submit(lambda: self._publish(top, handle, name))
        files = self._fetching.submit(lambda: self._fetch(top))
        built = self._building.after(files, lambda paths: self._build(top, paths, name))
        built.add_done_callback(lambda _: self._end_turn(top))
        return built

    def wait(self, request: Future[str]) -> str:
        """Wait for a layer. Raises `Unavailable` if it cannot be had, `Interrupted` on a stop."""
        while not wait([request], timeout=0.1).done:
            self._monitor.pause()
        return request.result()

    def missing(self, top: Layer) -> list[Layer]:
        """The layers that are still to be built, the lowest first."""
        return self._missing_of([top])[0]

    def cost(self, tops: Iterable[Layer]) -> Cost:
        return self._cost_of(chain(*self._missing_of(list(tops))))

    def _missing_of(self, tops: Sequence[Layer]) -> list[list[Layer]]:
        built = self._store.built(layer for top in tops for layer in top.stack) if tops else set()
        downwards = (takewhile(lambda layer: layer.key not in built, t.stack[::-1]) for t in tops)
        return [list(layers)[::-1] for layers in downwards]

    def _cost_of(self, missing: Iterable[Layer]) -> Cost:
        layers = {layer.key: layer for layer in missing}
        archives = [archive for layer in layers.values() for archive in layer.archives]
        to_fetch = {
            archive.alternatives: archive for archive in archives if not self._is_cached(archive)
        }
        return Cost(
            download=sum(archive.download_size for archive in to_fetch.values()),
            store=sum(self._store.room_for(archive.stored_size) for archive in archives),
        )

    def require_space(self, cost: Cost, working_room: int = 0) -> None:
        """Raise `Unavailable` unless the disks can hold this much more."""
        wanted = [(self._cache.root, cost.download), (self._store.disk, cost.store + working_room)]
        needs = [(nearest_existing(folder), amount) for folder, amount in wanted if folder]
        for folder, _ in needs:
            needed = sum(n for other, n in needs if other.stat().st_dev == folder.stat().st_dev)
            if needed > (free := shutil.disk_usage(folder).free):
                raise Unavailable(
                    f"This needs about {size(needed)} on the disk of {folder}, which has "
                    f"{size(free)} free. Free some space (`paddle-matrix clean` shows what is "
                    "stored), or ask for fewer releases."
                )

    def wait_until_idle(self, seconds: float) -> None:
        """Give interrupted work the time to delete its drafts."""
        for pool in (self._building, self._files):
            pool.join(seconds / 2)

    def _keep(self, tops: Iterable[Layer]) -> None:
        self._layer_leases.append(Lease(layer.key for top in tops for layer in top.stack))

    def _measured(self, tops: Iterable[Layer]) -> list[Layer]:
        """Those whose size is known. The others need a vendor's wheel, which may not be had."""
        return [top for top in tops if all(layer.is_measured for layer in top.stack)]

    def _least_cost(self, tops: Iterable[Layer]) -> Cost:
        """What building takes if each download is freed as soon as it has been unpacked."""
        missing = self._missing_of(self._measured(tops))
        downloads = sorted(self._cost_of(layers).download for layers in missing)
        whole = self._cost_of(chain(*missing))
        return replace(whole, download=min(whole.download, sum(downloads[-_UNDER_WAY:])))

    def _take_turn(self, top: Layer, archives: Iterable[Archive]) -> None:
        """Wait until few enough layers are under way, and make room for this one among them."""
        while not self._turns.acquire(timeout=0.1):
            self._monitor.pause()
        files = (file for archive in archives for file in archive.alternatives)
        self._under_way[top] = Lease(str(cached_path(self._cache, file)) for file in files)
        self._budget.make_room(self.cost(list(self._under_way)).total)

    def _end_turn(self, top: Layer) -> None:
        if lease := self._under_way.pop(top, None):
            lease.release()
            self._turns.release()

    def _fetch(self, top: Layer) -> dict[Archive, Path]:
        self._monitor.pause()
        archives = [archive for layer in self.missing(top) for archive in layer.archives]
        self._take_turn(top, archives)
        # A vendor's file is the likeliest to be gone, and then the rest is not needed.
        scarce = [
            archive for archive in archives if archive.alternatives[0].origin in ("vendor", "user")
        ]
        try:
            paths = {archive: self._downloader.fetch(archive.alternatives) for archive in scarce}
        except NotDelivered as failure:
            others = (a.alternatives for a in scarce if a.alternatives[0].path not in failure.names)
            lacking = self._downloader.mirror_lacks(others)
            raise failure.along_with(lacking) from None
        self.require_space(self.cost([top]))
        rest = sorted(
            (p for p in archives if p not in paths), key=lambda archive: -archive.download_size
        )
        futures = [
            self._files.submit(partial(self._downloader.fetch, p.alternatives)) for p in rest
        ]
        try:
            return paths | dict(zip(rest, _all_delivered(futures), strict=True))
        finally:
            for future in futures:
                future.cancel()

    def _build(self, top: Layer, paths: Mapping[Archive, Path], name: str | None) -> str:
        return self._publish(top, self._built(top, paths), name)

    def _built(self, layer: Layer, paths: Mapping[Archive, Path]) -> str:
        if handle := self._store.find(layer):
            return handle
        parent = self._built(layer.parent, paths) if layer.parent else None
        with exclusive(self._cache.lock(layer.key), self._monitor, f"the layer {layer.label}"):
            if handle := self._store.find(layer):
                return handle
            stored = sum(archive.stored_size for archive in layer.archives)
            cost = Cost(store=self._store.room_for(stored))
            self.require_space(cost, stored * (_COPIES_DURING_BUILD - 1))
            # A layer that was there at the start may have been deleted since.
            files = {
                p: paths.get(p) or self._downloader.fetch(p.alternatives) for p in layer.archives
            }
            logger.info("Building %s on %s", layer.name, parent)
            with self._monitor.activity(f"Building {layer.label}", None, "bytes") as advance:
                entries = self._watched(layer.entries(files), advance)
                handle = self._store.build(layer, parent, entries)
            note_use(layer, self._cache)
            return handle

    def _publish(self, top: Layer, handle: str, name: str | None) -> str:
        note_use(top, self._cache)
        return self._store.publish(top, handle, name) if name else handle

    def _watched(self, entries: Iterable[Entry], advance: Advance) -> Iterator[Entry]:
        def chunks(entry: Entry) -> Iterator[bytes]:
            for chunk in entry.content():
                self._monitor.pause()
                advance(len(chunk))
                yield chunk

        return (replace(entry, content=partial(chunks, entry)) for entry in entries)

    def _is_cached(self, archive: Archive) -> bool:
        return any(cached_path(self._cache, file).exists() for file in archive.alternatives)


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


def nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if path.exists())
