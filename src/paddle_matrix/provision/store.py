"""What images and local prefixes have in common: each keeps built layers."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from paddle_matrix.provision.archives import Entry
from paddle_matrix.provision.layers import Foundation, Layer

# Compiled modules record their source's time, so every file gets the same one on every build.
FILE_TIME = 1_600_000_000


@dataclass(frozen=True)
class StoredLayer:
    name: str  # as in `Layer.name`
    handle: str  # a tag or a path
    size: int
    created: float


class LayerStore(Protocol):
    @property
    def foundation(self) -> Foundation: ...

    @property
    def disk(self) -> Path | None:
        """A folder on the disk that layers fill, if this machine can see it."""

    def find(self, layer: Layer) -> str | None:
        """The handle of a layer that is built."""

    def build(self, layer: Layer, parent: str | None, entries: Iterable[Entry]) -> str:
        """Put `entries` on top of `parent`. A layer is found only once it is whole."""

    def publish(self, layer: Layer, handle: str, name: str) -> str:
        """Mark a layer as a complete environment called `name`."""

    def stored(self) -> list[StoredLayer]:
        """Every layer that is kept, each before those that it stands on."""

    def remove(self, layer: StoredLayer) -> None: ...
