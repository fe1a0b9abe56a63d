"""A layer of an environment, named by the hash of all that goes into it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from paddle_matrix.axes import Package
from paddle_matrix.axes.column import ValuePairs
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.catalog.locks import File, needs_vendor
from paddle_matrix.planning.packages import Wheels
from paddle_matrix.provision.layers import layout
from paddle_matrix.provision.layers.archives import FILE_TIME, Entry, read_archive, read_member
from paddle_matrix.provision.layers.gpu_code import WithoutGpuCode
from paddle_matrix.storage import digest, shipped

_MANIFEST = f"{layout.PYTHON_PREFIX}/package-changes.json"  # what change_packages.py reads

# Estimates for an archive whose download size, or unpacked size, is not known.
_TYPICAL_UNKNOWN_SIZE = 300 << 20
_TYPICAL_EXPANSION = 3


class Recipe(NamedTuple):
    """How a layer is built: a Dockerfile in docker/, and the script that it runs."""

    dockerfile: str
    script: str | None = None


LIBRARIES = Recipe("libraries.Dockerfile")
INTERPRETER = Recipe("python.Dockerfile", "finish_layer.py")
MODULES = Recipe("Dockerfile", "finish_layer.py")
PACKAGE_CHANGES = Recipe("packages.Dockerfile", "change_packages.py")


@dataclass(frozen=True)
class Archive:
    """One package: the files that can each supply it, and where its contents go."""

    alternatives: tuple[File, ...]
    layout: layout.Layout
    unpacked: int | None = None  # bytes that it takes in an environment, if known
    source_note: str | None = None  # the path of a file in which to name the one that supplied it

    @property
    def download_size(self) -> int:
        return next((file.size for file in self.alternatives if file.size), _TYPICAL_UNKNOWN_SIZE)

    @property
    def stored_size(self) -> int:
        return self.unpacked or self.download_size * _TYPICAL_EXPANSION

    def entries(self, download: Path) -> Iterator[Entry]:
        """What it adds to an environment, given the download of one of its alternatives."""
        member = next((f.member for f in self.alternatives if f.name == download.name), None)
        yield from self.layout.place(
            [read_member(download, member)] if member else read_archive(download)
        )
        if self.source_note:
            yield Entry.of(self.source_note, download.name.encode())


@dataclass(frozen=True, eq=False)
class Layer:
    """Some archives, unpacked on top of a parent layer."""

    label: str  # for messages, and the start of its image tag or folder name
    archives: tuple[Archive, ...]
    parent: "Layer | None" = None
    foundation: str = ""  # identifies what the lowest layer stands on
    recipe: Recipe = MODULES
    removes: tuple[str, ...] = ()  # the packages beneath it that it replaces or removes
    links: tuple[Entry, ...] = ()  # symbolic links and .pth files, beyond those in the archives
    values: ValuePairs = ()  # its Python and the packages that it changes, for `clean`

    @cached_property
    def key(self) -> str:
        """The hash of its files, their layout, its recipe and everything beneath it."""
        contents = [
            ([(file.name, file.sha256) for file in archive.alternatives], repr(archive.layout))
            for archive in self.archives
        ]
        below = self.parent.key if self.parent else self.foundation
        links = [(entry.path, entry.link) for entry in self.links]
        return digest(layout.VERSION, below, contents, links, self.removes, _text_of(self.recipe))

    @property
    def name(self) -> str:
        return f"{self.label}-{self.key}"

    @property
    def stack(self) -> list["Layer"]:
        """This layer and those beneath it, the lowest first."""
        return [*self.parent.stack, self] if self.parent else [self]

    @property
    def is_measured(self) -> bool:
        """Whether the size of each of its vendor files is known, as it is after one download."""
        wanted = (archive.alternatives for archive in self.archives)
        return all(files[0].size or not needs_vendor(files) for files in wanted)

    @property
    def cut_libraries(self) -> dict[str, str]:
        """The SHA-256 of each library in its stack that has lost its GPU code, by its path."""
        layouts = (archive.layout for layer in self.stack for archive in layer.archives)
        cuts = (cut for each in layouts if isinstance(each, WithoutGpuCode) for cut in each.cuts)
        return {cut.path: cut.sha256 for cut in cuts}

    def entries(self, files: Mapping[Archive, Path]) -> Iterator[Entry]:
        """The files that it adds, given where each of its archives has been downloaded to."""
        dist_infos = set()
        # The engine and Python both take a file of equal size and time for unchanged, as they would
        # NumPy's version.py. So files that may replace others get a time of their own.
        time = FILE_TIME + (len(self.stack) if self.recipe == PACKAGE_CHANGES else 0)
        for archive in self.archives:
            for entry in archive.entries(files[archive]):
                if entry.path.endswith(".dist-info/METADATA"):
                    dist_infos.add(entry.path.partition("/site-packages/")[2].rpartition("/")[0])
                yield replace(entry, time=time)
        yield from self.links
        if self.recipe == PACKAGE_CHANGES:
            manifest = json.dumps({"added": sorted(dist_infos), "removed": self.removes}).encode()
            yield Entry.of(_MANIFEST, manifest)

    def add(self, label: str, *archives: Archive, links: tuple[Entry, ...] = ()) -> "Layer":
        """A new layer on top of this one."""
        return Layer(label, archives, self, links=links, values=self.values)

    def with_packages(self, label: str, python: str, old: Wheels, new: Wheels) -> "Layer":
        """A layer that turns the packages `old` into `new`, or this one if they are the same."""
        old_pins = {file.pin for file in old}
        new_pins = {file.pin for file in new}
        added = sorted((f for f in new if f.pin not in old_pins), key=lambda file: file.name)
        gone = {file.package for file in old if file.pin not in new_pins}
        # The packages that hold OpenCV share their paths, so only one may put its files there.
        opencv = shipped_catalog().dependencies.opencv
        rivals = [name for name in opencv if any(file.package == name for file in added)]
        if rivals:
            gone.update(file.package for file in old if file.package in opencv)
        removes = tuple(sorted(gone))
        if not (added or removes):
            return self
        changed = dict.fromkeys(removes, Package.NONE) | {f.package: f.version for f in added}
        without = {name: ("cv2/", f"{name.replace('-', '_')}.libs/") for name in rivals[1:]}
        archives = tuple(
            Archive((file,), layout.SitePackages(python, without.get(file.package, ())))
            for file in added
        )
        values = (*self.values, *changed.items())
        return Layer(label, archives, self, recipe=PACKAGE_CHANGES, removes=removes, values=values)


@cache
def _text_of(recipe: Recipe) -> list[str]:
    names = filter(None, (recipe.dockerfile, recipe.script))
    return [shipped(f"docker/{name}").read_text("utf-8") for name in names]
