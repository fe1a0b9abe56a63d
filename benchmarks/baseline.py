"""What anyone would write by hand: a Dockerfile per environment, and `docker run` per cell.

It needs no registry either: its base holds the same Python as the product's. The same wheels
are then installed whole and byte-compiled, as pip leaves them. uv does that, since it is quicker.
"""

import shutil
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import uv

from benchmarks.measuring import JOBS, measure
from paddle_matrix.catalog.builds import shipped_catalog
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.download.downloads import Downloader
from paddle_matrix.provision.layers import layout
from paddle_matrix.provision.layers.archives import read_archive
from paddle_matrix.provision.layers.assemble import Foundation
from paddle_matrix.provision.layers.layer import Archive
from paddle_matrix.provision.layers.prefixes import write_entry
from paddle_matrix.storage import Cache, shipped

REPOSITORY = "paddle-matrix-baseline"
_BASE = """\
FROM scratch
COPY . /
RUN ["/opt/python/bin/python", "/finish_layer.py"]
ENV PATH=/opt/python/bin:/usr/bin:/bin:/sbin LD_LIBRARY_PATH=/opt/python/lib LANG=C.UTF-8
"""
_RELEASE = f"FROM {REPOSITORY}:base\nCOPY . /opt/python/lib/python3.7/site-packages/\n"


class Baseline:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._downloader = Downloader(Cache(folder / "downloads"), Monitor())
        self._base = folder / "base"
        self._tags: list[str] = []

    def unpack_base(self) -> int:
        (glib,) = shipped_catalog().build_for("1.7.2", "cpu").libraries
        archives = [
            *Foundation("", has_glibc=False, avx=True).python_layer("3.7").archives,
            Archive((glib.file,), layout.Libraries(glib.names, layout.PYTHON_LIBRARIES)),
        ]
        with ThreadPoolExecutor(4) as pool:
            paths = list(
                pool.map(self._downloader.fetch, [archive.alternatives for archive in archives])
            )
        for archive, path in zip(archives, paths, strict=True):
            for entry in archive.layout.place(read_archive(path)):
                write_entry(self._base, entry)
        shutil.copy(shipped("docker/finish_layer.py"), self._base)
        return _bytes_in(self._base)

    def install(self, release: str) -> int:
        """The bytes that the release adds to an image."""
        lock = shipped_catalog().build_for(release, "cpu").lock
        python = self._base / layout.PYTHON_PREFIX / "bin/python"
        options = ["--no-deps", "--no-cache", "--compile-bytecode", "--python", python]
        pins = (file.pin for file in (lock.wheel, *lock.files))
        measure(
            [
                uv.find_uv_bin(),
                "pip",
                "install",
                *options,
                "--target",
                self._folder / release,
                *pins,
            ]
        )
        return _bytes_in(self._folder / release)

    def build(self, releases: Iterable[str]) -> None:
        def one(release: str) -> None:
            self.install(release)
            self._docker_build(release, self._folder / release, _RELEASE)
            self.discard(release)

        if not self._tags:
            self.unpack_base()
            self._docker_build("base", self._base, _BASE)
        with ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(one, [r for r in releases if f"{REPOSITORY}:{r}" not in self._tags]))

    def run(self, releases: Sequence[str], scripts: Sequence[Path]) -> None:
        commands = [
            [
                "docker",
                "run",
                "--rm",
                "-v",
                f"{script}:/script.py:ro",
                f"{REPOSITORY}:{release}",
                "python",
                "/script.py",
            ]
            for release in releases
            for script in scripts
        ]
        with ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(measure, commands))

    def discard(self, release: str) -> None:
        shutil.rmtree(self._folder / release)

    def remove_images(self) -> None:
        for tag in reversed(self._tags):
            measure(["docker", "rmi", tag])

    def _docker_build(self, name: str, context: Path, dockerfile: str) -> None:
        (context / "Dockerfile").write_text(dockerfile)
        tag = f"{REPOSITORY}:{name}"
        measure(["docker", "build", "--no-cache", "--tag", tag, context], DOCKER_BUILDKIT="0")
        self._tags.append(tag)


def _bytes_in(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())
