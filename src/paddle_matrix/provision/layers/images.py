"""Layers as Docker images, built from the files in docker/ with no registry and no network."""

import logging
import re
import tarfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

from docker import APIClient
from docker.errors import APIError, ImageNotFound

from paddle_matrix.errors import Unavailable
from paddle_matrix.provision.layers.archives import Entry
from paddle_matrix.provision.layers.assemble import Foundation, has_avx
from paddle_matrix.provision.layers.engine import Engine, engine_fault
from paddle_matrix.provision.layers.layer import INTERPRETER, Layer, Recipe
from paddle_matrix.provision.layers.store import StoredLayer
from paddle_matrix.storage import CHUNK, digest, shipped

logger = logging.getLogger(__name__)

ENVIRONMENTS = "paddle-matrix"  # the image repository of complete environments
LAYERS = "paddle-matrix-layer"  # the repository of the layers beneath them; not useful alone
LABEL = "paddle-matrix=layer"

# What Docker's and Podman's builders print after each step: the id of the image so far.
_FINISHED_STEP = re.compile(r" ?-{2,3}> ([0-9a-f]{12})\s*")
_FAILED_RUN_STEP = ("non-zero code", "while running runtime")  # in Docker's and Podman's words
# What Podman's command line and its API put before a name that has no registry.
_PODMAN_PREFIX = re.compile(r"^(?:localhost|[^/]+/library)/")
_LONGEST_STEP_SECONDS = 3600  # an unfinished image of this age belongs to no live build
_UNFIT_BASE = (
    "Python cannot be set up on the base_image `{}`. Choose one for x86-64 whose user is root "
    "and that has glibc 2.28 or later, or remove `base_image` from matrix.yaml."
)


class Images:
    """The `LayerStore` of a Docker engine."""

    def __init__(self, engine: Engine, base_image: str | None = None) -> None:
        self._engine = engine
        self._base_image = base_image

    @cached_property
    def foundation(self) -> Foundation:
        return Foundation(
            identity=digest(self._base_image and self._base_id(self._base_image)),
            has_glibc=self._base_image is not None,
            avx=has_avx() or not self._engine.shares_this_machine,
            cuts_gpu_code=self._base_image is None,
        )

    @property
    def disk(self) -> Path | None:
        return self._engine.storage

    def room_for(self, size: int) -> int:
        return self._engine.room_for(size)

    def find(self, layer: Layer) -> str | None:
        return next((tag for tag, _ in self._tagged() if tag.endswith(f"-{layer.key}")), None)

    def built(self, layers: Iterable[Layer]) -> set[str]:
        return {layer.key for layer in layers} & {t.rpartition("-")[2] for t, _ in self._tagged()}

    def build(self, layer: Layer, parent: str | None, entries: Iterable[Entry]) -> str:
        tag = f"{LAYERS}:{layer.name}"
        doing = f"build the layer {layer.label}"
        with self._engine.request(doing) as api:
            events = api.build(
                fileobj=cast(IO[bytes], _build_context(layer.recipe, entries)),
                custom_context=True,
                tag=tag,
                buildargs={"BASE": parent or self._base_image or "scratch"},
                network_mode="none",
                use_config_proxy=False,
                nocache=True,
                rm=True,
                forcerm=True,
                decode=True,
            )
            problem = _follow_build(api, events)
        if not problem:
            return tag
        has_failed_to_run = any(words in problem for words in _FAILED_RUN_STEP)
        if self._base_image and layer.recipe == INTERPRETER and has_failed_to_run:
            raise Unavailable(_UNFIT_BASE.format(self._base_image))
        raise engine_fault(doing, problem)

    def publish(self, layer: Layer, handle: str, name: str) -> str:
        tag = f"{ENVIRONMENTS}:{name}-{layer.key}"
        if self._short_name(handle) != tag:
            with self._engine.request(f"tag the image {tag}") as api:
                api.tag(handle, ENVIRONMENTS, tag.partition(":")[2])
        return tag

    def stored(self) -> list[StoredLayer]:
        images = sorted(self._tagged(), key=lambda pair: -int(pair[1]["Size"]))
        with self._engine.request("measure the images") as api:

            def size_of(tag: str, image: dict[str, Any]) -> int:
                is_first_tag = tag == min(image["RepoTags"])  # an image with several counts once
                return self.room_for(_own_size(api.history(tag))) if is_first_tag else 0

            return [
                StoredLayer(tag.partition(":")[2], tag, size_of(tag, image), image["Created"])
                for tag, image in images
            ]

    def remove(self, layer: StoredLayer) -> None:
        """Remove a layer and the steps of its build.

        With the containerd store the engine keeps those, once a prune has deleted any step beneath.
        """
        with self._engine.request(f"remove {layer.handle}") as api:
            steps = {_bare_id(step["Id"]) for step in api.history(layer.handle)}
            api.remove_image(layer.handle)
            _remove_loose_ends(api, lambda image: _bare_id(image["Id"]) in steps)

    def remove_unfinished(self) -> None:
        """Remove the images that interrupted builds left.

        The engine's own prune must not do this. With the containerd store it also deletes the steps
        of finished images, and it can fail a live build.
        """
        cutoff = time.time() - _LONGEST_STEP_SECONDS
        with self._engine.request("remove unfinished layers") as api:
            _remove_loose_ends(api, lambda image: image["Created"] < cutoff)

    def _tagged(self) -> list[tuple[str, dict[str, Any]]]:
        """Our images by tag, with each environment's tag before its tag as a layer."""
        with self._engine.request("list the images") as api:
            images = api.images(filters={"label": LABEL})
        return [
            (tag, image)
            for repository in (ENVIRONMENTS, LAYERS)
            for image in images
            for tag in image.get("RepoTags") or ()
            if self._short_name(tag).startswith(f"{repository}:")
        ]

    def _short_name(self, tag: str) -> str:
        """A tag as it was given. One that the user has added for a registry stays as it is."""
        return _PODMAN_PREFIX.sub("", tag) if self._engine.is_podman else tag

    def _base_id(self, name: str) -> str:
        with self._engine.request(f"inspect the image {name}") as api:
            try:
                return str(api.inspect_image(name)["Id"])
            except ImageNotFound as error:
                raise Unavailable(
                    f"Docker does not have the base_image `{name}`, and paddle-matrix never pulls "
                    "images. Pull it first, or remove `base_image` from matrix.yaml."
                ) from error


def _remove_loose_ends(api: APIClient, is_due: Callable[[dict[str, Any]], bool]) -> None:
    """Remove those of our images that are due, have no name, and have nothing built on them."""
    tried: set[str] = set()
    while True:
        images = api.images(all=True, filters={"label": LABEL})
        parents = {_bare_id(image["ParentId"]) for image in images}
        unnamed = (image for image in images if is_due(image) and not _is_named(image))
        if not (loose := {_bare_id(image["Id"]) for image in unnamed} - parents - tried):
            return
        for image_id in loose:
            with suppress(APIError):  # a container uses it, or it has gone meanwhile
                api.remove_image(image_id)
        tried |= loose


def _bare_id(image_id: str) -> str:
    return image_id.removeprefix("sha256:")  # which Podman leaves out of a parent's id


def _is_named(image: dict[str, Any]) -> bool:
    names = (*(image.get("RepoTags") or ()), *(image.get("RepoDigests") or ()))
    return any(not name.startswith(("<none>", "sha256:")) for name in names)


def _follow_build(api: APIClient, events: Iterable[dict[str, Any]]) -> str | None:
    """Wait for a build. If it fails, remove its unfinished image and return the error's text."""
    output: deque[str] = deque(maxlen=3)
    latest = None
    for event in events:
        if problem := event.get("errorDetail", {}).get("message") or event.get("error"):
            with suppress(APIError):
                if latest and not api.inspect_image(latest)["RepoTags"]:
                    api.remove_image(latest)
            return " ".join([problem, *output])
        output.append(event.get("stream", ""))
        if output[-1].strip():
            logger.debug("%s", output[-1].strip())
        if step := _FINISHED_STEP.fullmatch(output[-1]):
            latest = step[1]
    return None


def _own_size(history: list[dict[str, Any]]) -> int:
    """The size of an image's top layer, without the layers that it is built on.

    `history` runs from new to old, and the first step of a layer that adds bytes is its COPY.
    """
    size = 0
    for step in history:
        size += step["Size"]
        if "COPY" in step["CreatedBy"]:
            break
    return size


def _build_context(recipe: Recipe, entries: Iterable[Entry]) -> Iterator[bytes]:
    """Yield the Docker build context as a tar stream, so that no unpacked copy is written."""
    own = [_recipe_entry("Dockerfile", recipe.dockerfile)]
    if recipe.script:
        own.append(_recipe_entry(f"rootfs/opt/paddle-matrix/{recipe.script}", recipe.script))
    buffer = bytearray()
    for entry in chain(own, (replace(entry, path=f"rootfs/{entry.path}") for entry in entries)):
        buffer += _tar_header(entry)
        for chunk in entry.content():
            buffer += chunk
            if len(buffer) >= CHUNK:
                yield bytes(buffer)
                buffer.clear()
        buffer += bytes(-entry.size % tarfile.BLOCKSIZE)
    yield bytes(buffer) + bytes(2 * tarfile.BLOCKSIZE)


def _recipe_entry(path: str, name: str) -> Entry:
    return Entry.of(path, shipped(f"docker/{name}").read_bytes())


def _tar_header(entry: Entry) -> bytes:
    header = tarfile.TarInfo(entry.path)
    header.size, header.mtime = entry.size, entry.time
    header.mode = 0o755 if entry.executable else 0o644
    if entry.link is not None:
        header.type, header.linkname = tarfile.SYMTYPE, entry.link
    return header.tobuf()
