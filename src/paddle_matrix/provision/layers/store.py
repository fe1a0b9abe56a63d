"""The interface for keeping built layers, which Docker images and local folders both provide."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from paddle_matrix.provision.layers.archives import Entry
from paddle_matrix.provision.layers.assemble import Foundation
from paddle_matrix.provision.layers.layer import Layer


@dataclass(frozen=True)
class StoredLayer:
    """A built layer, as a store lists it."""

    name: str  # as in `Layer.name`
    handle: str  # a tag or a path
    size: int
    created: float


class LayerStore(Protocol):
    """Builds, finds and removes layers. A built layer is known by its handle: a tag or a path."""

    @property
    def foundation(self) -> Foundation: ...

    @property
    def disk(self) -> Path | None:
        """A folder on the disk that holds the layers, or None if this machine cannot see it."""

    def room_for(self, size: int) -> int:
        """Estimate the bytes of disk that a layer with `size` bytes of files takes."""

    def find(self, layer: Layer) -> str | None:
        """Return the handle of a layer, or None if it is not built."""

    def built(self, layers: Iterable[Layer]) -> set[str]:
        """Return the keys of those layers that are built. It is quicker than `find` for each."""

    def build(self, layer: Layer, parent: str | None, entries: Iterable[Entry]) -> str:
        """Put `entries` on top of `parent` and return the handle. `find` sees only whole layers."""

    def publish(self, layer: Layer, handle: str, name: str) -> str:
        """Mark a layer as a complete environment called `name`."""

    def stored(self) -> list[StoredLayer]:
        """List every stored layer, each before the layers that it is built on."""

    def remove(self, layer: StoredLayer) -> None: ...
