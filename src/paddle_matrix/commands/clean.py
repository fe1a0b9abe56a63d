"""`clean`: lists and removes what paddle-matrix has stored. Nothing else is ever touched."""

import time
from contextlib import suppress

from paddle_matrix.axes import PADDLE, PYTHON
from paddle_matrix.axes.wheel_terms import split_wheels
from paddle_matrix.config.axes import AxisOptions
from paddle_matrix.config.options import RuntimeChoice
from paddle_matrix.errors import InputError, Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.disk.inventory import (
    DOWNLOADS,
    IRREPLACEABLE,
    Stored,
    stored_downloads,
    stored_file,
    stored_folders,
    stored_layers,
)
from paddle_matrix.provision.layers.engine import Engine
from paddle_matrix.provision.layers.images import Images
from paddle_matrix.provision.layers.prefixes import Prefixes
from paddle_matrix.runtimes.docker import DockerRuntime
from paddle_matrix.storage import Cache, remove_drafts
from paddle_matrix.text import first_few, size

_CACHE_KEY_GLOB = "[0-9a-f]" * 20  # so that other files in those folders are left alone


def find_stored(runtime: RuntimeChoice, monitor: Monitor) -> list[Stored]:
    """All that is stored, in an order in which it can be removed."""
    cache = Cache.from_environment()
    stored: list[Stored] = []
    if runtime != "local":
        try:
            stored += stored_layers("images", Images(Engine()), cache)
        except Unavailable as problem:
            monitor.note(f"Docker images are left out. {problem}")
    if runtime != "docker":
        stored += stored_layers("local environments", Prefixes(cache, monitor), cache)
    stored += stored_downloads(cache)
    stored += stored_folders(cache)
    small = (
        *cache.attempts.glob(f"{_CACHE_KEY_GLOB}.zip"),
        *cache.extras.glob(f"{_CACHE_KEY_GLOB}.toml"),
    )
    built = cache.built.glob(f"{'[0-9a-f]' * 16}/*")
    stored += (stored_file("built wheels", path) for path in built)
    return stored + [stored_file("cached results", path) for path in small]


def select_stored(
    stored: list[Stored], axes: AxisOptions, older_than: float | None, only_downloads: bool
) -> list[Stored]:
    """The items that fit all that is given."""
    if axes.paddle and split_wheels(axes.paddle)[1]:
        raise InputError(
            "--paddle: `clean` takes a wheel by its name, such as 3.3.1+wheel.1f2e3d4c, since its "
            "file may have changed. `paddle-matrix clean` alone lists the names."
        )
    fixed = ((axis, getattr(axes, axis.name)) for axis in (PADDLE, PYTHON))
    patterns = {axis: (pattern,) for axis, pattern in fixed if pattern} | axes.wanted
    return [
        item
        for item in stored
        if all(item.fits(axis, those) for axis, those in patterns.items())
        and (older_than is None or time.time() - item.last_used > older_than)
        and (item.kind in (DOWNLOADS, IRREPLACEABLE) or not only_downloads)
    ]


def spare_irreplaceable(stored: list[Stored], monitor: Monitor) -> list[Stored]:
    """The items that can be had again. The others are named."""
    if spared := [item for item in stored if item.kind == IRREPLACEABLE]:
        monitor.note(
            f"Keeping {size(sum(item.size for item in spared))} that may not be available for "
            f"download again: {first_few([item.key for item in spared])}. Only --all frees that."
        )
    return [item for item in stored if item.kind != IRREPLACEABLE]


def remove_stored(stored: list[Stored], runtime: RuntimeChoice, monitor: Monitor) -> int:
    """Remove these items, and give the bytes freed. What a live run uses stays, and is named."""
    if runtime != "local":
        with suppress(Unavailable):
            docker = DockerRuntime(Engine())
            docker.clear_leftovers()
            docker.store.remove_unfinished()
    freed = 0
    for item in stored:
        monitor.pause()
        try:
            item.remove()
            freed += item.size
        except (Unavailable, OSError) as problem:
            monitor.note(str(problem))
    remove_drafts(Cache.from_environment().attempts)
    return freed
