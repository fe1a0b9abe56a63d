"""Works out what missing layers will take, and finds the room for them within the disk budget."""

import logging
import os
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from pathlib import Path

from paddle_matrix.errors import Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.disk import leases
from paddle_matrix.provision.disk.inventory import (
    IRREPLACEABLE,
    Stored,
    stored_downloads,
    stored_layers,
)
from paddle_matrix.provision.download.downloads import cached_path
from paddle_matrix.provision.layers.layer import Archive, Layer
from paddle_matrix.provision.layers.store import LayerStore
from paddle_matrix.storage import Cache
from paddle_matrix.text import size

logger = logging.getLogger(__name__)

DEFAULT_BUDGET = 50 << 30  # bytes; enough for the CPU image and the wheel of every release
MAX_IN_PROGRESS = 3  # how many environments are downloaded or built at a time

# For each top layer, the layers of its stack that are still to be built, the lowest first.
_Missing = dict[Layer, list[Layer]]


class DiskBudget:
    """A limit on the size of a cache's downloads and of the layers that its runs have used.

    Irreplaceable downloads count towards it, but are never freed, and never stop a run.
    """

    def __init__(
        self, store: LayerStore, cache: Cache, monitor: Monitor, chosen: int | None
    ) -> None:
        """An amount `chosen` by the user is a hard limit. A run may exceed the default."""
        self._store, self._cache, self._monitor = store, cache, monitor
        self._is_hard_limit = chosen is not None
        self.amount = DEFAULT_BUDGET if chosen is None else chosen

    def require_fit(self, needed: int) -> None:
        """Raise `Unavailable` if `needed` bytes exceed a hard limit even with all unused freed."""
        if not self._is_hard_limit:
            return
        stored = self._stored()
        if sum(item.size for item in stored) + needed <= self.amount:
            return
        leases.end_abandoned()
        in_use = sum(item.size for item in stored if leases.is_leased(item.key))
        if in_use + needed > self.amount:
            beside = f", in addition to the {size(in_use)} that runs are using" if in_use else ""
            raise Unavailable(
                f"This needs about {size(needed)}{beside}, and the disk budget is "
                f"{size(self.amount)}. Raise `--disk-budget`, or ask for fewer releases."
            )

    def make_room(self, needed: int) -> int:
        """Free what is not in use until `needed` more bytes fit. Gives the room that is left."""
        stored = self._stored()
        room = self.amount - sum(item.size for item in stored)
        if room >= needed:
            return room
        leases.end_abandoned()
        freed = 0
        # The sort is stable, so at equal times a layer still comes before those beneath it.
        for item in sorted(stored, key=lambda item: item.last_used):
            if room + freed < needed and item.kind != IRREPLACEABLE and _remove_if_unused(item):
                freed += item.size
        if freed:
            self._monitor.note(
                f"Freed {size(freed)} of the least recently used images and downloads, to keep "
                f"within the disk budget of {size(self.amount)}."
            )
        return room + freed

    def _stored(self) -> list[Stored]:
        layers = stored_layers("layers", self._store, self._cache)
        ours = [layer for layer in layers if (self._cache.last_used / layer.key).exists()]
        return [*stored_downloads(self._cache), *ours]


def _remove_if_unused(item: Stored) -> bool:
    with leases.reserved(item.key) as is_free:
        try:
            if is_free:
                logger.info("Freeing %s", item.key)
                item.remove()
        except (Unavailable, OSError) as problem:  # as when the user has a container of it
            logger.debug("%s stays: %s", item.key, problem)
            return False
    return is_free


@dataclass(frozen=True)
class Cost:
    """Bytes to download, and bytes that the built layers will take on disk."""

    download: int = 0
    store: int = 0

    @property
    def total(self) -> int:
        return self.download + self.store

    def __str__(self) -> str:
        download = f"{size(self.download)} to download and " if self.download else ""
        return f"{download}{size(self.store)} to store"


class Space:
    """Estimates, checks and frees the disk space that one run needs.

    A `top` is the highest layer of an environment, and stands for its whole stack. The layers are
    leased, so that no run frees them, for as long as this object lives.
    """

    def __init__(self, store: LayerStore, cache: Cache, budget: DiskBudget) -> None:
        self._store, self._cache, self._budget = store, cache, budget
        self._layers: list[leases.Lease] = []
        self._downloads: dict[str, leases.Lease] = {}  # by the key of the top layer that needs them

    def missing(self, top: Layer) -> list[Layer]:
        """The layers that are still to be built, the lowest first."""
        return self._missing([top])[top]

    def cost(self, tops: Iterable[Layer]) -> Cost:
        return self._cost(*self._missing(list(tops)).values())

    def reserve(self, tops: Sequence[Layer]) -> Cost:
        """Keep what these layers need from being freed, make room for the rest, and give its cost.

        Raises `Unavailable` if it cannot fit in the disk budget or on the disk.
        """
        missing = self._lease(tops)
        full, least = self._full_and_least_cost(missing)
        if least.store:
            self._budget.require_fit(least.total)
            room = self._budget.make_room(least.total)
            # Downloads stay after their builds for as long as the budget has room for them.
            kept = min(full.download, room - least.store)
            self.require(replace(least, download=max(least.download, kept)))
        return self._cost(*missing.values())

    def check(self, tops: Sequence[Layer]) -> None:
        """Raise `Unavailable` if these layers do not fit in the budget, or on the disk as it is."""
        _, least = self._full_and_least_cost(self._lease(tops))
        if least.store:
            self._budget.require_fit(least.total)
            self.require(least)

    def keep(self, top: Layer) -> None:
        """Keep a layer, and those beneath it, from being freed."""
        self._layers.append(leases.Lease(layer.key for layer in top.stack))

    def make_room(self, tops: Iterable[Layer]) -> None:
        """Free unused layers and downloads until these stacks fit in the budget, if possible."""
        self._budget.make_room(self._cost(*self._lease(list(tops)).values()).total)

    def release_downloads(self, top: Layer) -> None:
        """Let the disk budget free a stack's downloads, once its build has ended."""
        if lease := self._downloads.pop(top.key, None):
            lease.release()

    def require(self, cost: Cost, working_room: int = 0) -> None:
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

    def _lease(self, tops: Sequence[Layer]) -> _Missing:
        """Lease these layers, and then the downloads of those that turn out to be missing."""
        for top in tops:
            self.keep(top)
        missing = self._missing(tops)
        for top, layers in missing.items():
            if layers and top.key not in self._downloads:
                files = (f for layer in layers for a in layer.archives for f in a.alternatives)
                paths = (str(cached_path(self._cache, file)) for file in files)
                self._downloads[top.key] = leases.Lease(paths)
        return missing

    def _missing(self, tops: Sequence[Layer]) -> _Missing:
        built = self._store.built(layer for top in tops for layer in top.stack) if tops else set()
        return {
            top: list(takewhile(lambda layer: layer.key not in built, top.stack[::-1]))[::-1]
            for top in tops
        }

    def _cost(self, *missing: list[Layer]) -> Cost:
        layers = {layer.key: layer for layer in chain(*missing)}
        archives = [archive for layer in layers.values() for archive in layer.archives]
        to_fetch = {
            archive.alternatives: archive for archive in archives if not self._is_cached(archive)
        }
        return Cost(
            download=sum(archive.download_size for archive in to_fetch.values()),
            store=sum(self._store.room_for(archive.stored_size) for archive in archives),
        )

    def _full_and_least_cost(self, missing: _Missing) -> tuple[Cost, Cost]:
        """The cost if all downloads are kept, and the cost if each is freed once it is unpacked.

        Both leave out stacks that need a vendor file of unknown size, which may not be available.
        """
        measured = [each for each in missing.values() if all(layer.is_measured for layer in each)]
        full = self._cost(*measured)
        largest = sorted(self._cost(layers).download for layers in measured)[-MAX_IN_PROGRESS:]
        return full, replace(full, download=min(full.download, sum(largest)))

    def _is_cached(self, archive: Archive) -> bool:
        return any(cached_path(self._cache, file).exists() for file in archive.alternatives)


def nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if os.path.exists(path))
