"""Lists the layers and files that are stored, with their size and their last use."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from shutil import rmtree

from paddle_matrix.axes import PADDLE, PYTHON, Axis
from paddle_matrix.provision.download.kept_files import is_irreplaceable, key_of_download, mark_of
from paddle_matrix.provision.layers.layer import Layer
from paddle_matrix.provision.layers.store import LayerStore
from paddle_matrix.storage import Cache, write_file

DOWNLOADS, IRREPLACEABLE = "downloads", "irreplaceable downloads"
_VERSION = r"\d+\.\d+\.\d+(?:(?:a|b|rc)\d+)?(?:\.dev\d+)?"
# The release at the start of a layer's name, such as `1.7.2-` or `3.2.2_pr76033-`.
_LAYER_RELEASE = re.compile(rf"({_VERSION}(?:_[a-z0-9]+(?:\.[a-z0-9]+)*)?)-")
_WHEEL_RELEASE = re.compile(rf"paddlepaddle\w*-({_VERSION})")  # `paddlepaddle_gpu-1.7.2…`
_WHEEL_PYTHON = re.compile(r"-cp3(\d+)-cp3")  # a wheel for one Python alone
# The cache may be a folder that holds other things too, so its files are known by their names.
_SAVED_FOLDER = re.compile(r"[0-9a-f]{20}|draft-\w{8}")
_DOWNLOAD_FOLDER = re.compile(r"[0-9a-f]{16}|unpinned")


@dataclass(frozen=True)
class Stored:
    """An image, folder or file that `clean` or the disk budget may remove."""

    kind: str
    key: str  # the layer's key or the file's path; leases go by it
    values: Mapping[str, str]  # the release, Python and changed packages that it is specific to
    size: int
    last_used: float
    remove: Callable[[], None]

    @property
    def release(self) -> str | None:
        """The release of Paddle that it belongs to, or None if releases share it."""
        return self.values.get(PADDLE.name)

    def fits(self, axis: Axis, patterns: Iterable[str]) -> bool:
        """Whether it is specific to a value of `axis` that one of the patterns matches."""
        value = self.values.get(axis.name)
        return value is not None and any(axis.covers(pattern, value) for pattern in patterns)


def record_use(top: Layer, cache: Cache) -> None:
    """Record that a layer and those beneath it were used just now.

    The top is recorded first, so that the disk budget frees it before the layers that it needs.
    """
    for layer in reversed(top.stack):
        with suppress(OSError):  # a cache that cannot be written still gives results
            write_file(cache.last_used / layer.key, json.dumps(dict(layer.values)))


def stored_layers(kind: str, store: LayerStore, cache: Cache) -> Iterator[Stored]:
    """Every layer of a store, each before those that it is built on."""
    for layer in store.stored():
        stamp = cache.last_used / layer.name.rpartition("-")[2]
        yield Stored(
            kind,
            stamp.name,
            _values_of_layer(layer.name, stamp),
            layer.size,
            max(layer.created, stamp.stat().st_mtime if stamp.exists() else 0),
            partial(store.remove, layer),
        )


def stored_downloads(cache: Cache) -> Iterator[Stored]:
    for path in cache.downloads.glob("*/*"):
        if _DOWNLOAD_FOLDER.fullmatch(path.parent.name):
            with suppress(FileNotFoundError):  # another run is at work here
                kind = IRREPLACEABLE if is_irreplaceable(path, cache) else DOWNLOADS
                values = _values_of_download(path.name)
                yield stored_file(kind, path, values, mark_of(path, cache))


def stored_folders(cache: Cache) -> Iterator[Stored]:
    """Each set of files that `compat` has saved, or had begun to."""
    for folder in cache.saved.glob("*"):
        if _SAVED_FOLDER.fullmatch(folder.name):
            with suppress(FileNotFoundError):  # another run is at work here
                size = sum(path.lstat().st_size for path in folder.rglob("*"))
                used = folder.stat().st_mtime
                yield Stored("saved models", str(folder), {}, size, used, partial(rmtree, folder))


def stored_file(
    kind: str, path: Path, values: Mapping[str, str] | None = None, mark: Path | None = None
) -> Stored:
    """A file in the cache, and the `mark` that goes with it."""

    def remove() -> None:
        for file in filter(None, (path, mark)):
            file.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()

    status = path.lstat()
    return Stored(
        kind, key_of_download(path), values or {}, status.st_size, status.st_mtime, remove
    )


def _values_of_layer(name: str, stamp: Path) -> dict[str, str]:
    """The release in a layer's name, and what was noted of it at its last use."""
    values: dict[str, str] = {}
    with suppress(OSError, ValueError, TypeError):  # one built by an older version has no note
        values.update(json.loads(stamp.read_bytes()))
    if release := _LAYER_RELEASE.match(name):
        values[PADDLE.name] = release[1].replace("_", "+")
    return values


def _values_of_download(name: str) -> dict[str, str]:
    """The release and the Python that a wheel's name gives.

    The package is not among the values, since a release's own lock may need the same file.
    """
    release, python = _WHEEL_RELEASE.match(name), _WHEEL_PYTHON.search(name)
    values = {PADDLE.name: release[1]} if release else {}
    return values | ({PYTHON.name: f"3.{python[1]}"} if python else {})
