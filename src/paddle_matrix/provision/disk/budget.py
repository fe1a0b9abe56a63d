"""Keeps layers and downloads within an amount of disk, by freeing the least recently used."""

import logging

from paddle_matrix.errors import Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.disk import leases
from paddle_matrix.provision.disk.inventory import (
    IRREPLACEABLE,
    Stored,
    stored_downloads,
    stored_layers,
)
from paddle_matrix.provision.layers.store import LayerStore
from paddle_matrix.storage import Cache
from paddle_matrix.text import size

logger = logging.getLogger(__name__)

DEFAULT = 50 << 30  # bytes; enough for the CPU image and the wheel of every release


class DiskBudget:
    """A limit on the size of a cache's downloads and of the layers that its runs have used.

    Irreplaceable downloads count towards it, but are never freed, and never stop a run.
    """

    def __init__(
        self, store: LayerStore, cache: Cache, monitor: Monitor, chosen: int | None = None
    ) -> None:
        """An amount `chosen` by the user is a hard limit. A run may exceed the default."""
        self._store, self._cache, self._monitor = store, cache, monitor
        self._is_hard_limit = chosen is not None
        self.amount = DEFAULT if chosen is None else chosen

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
