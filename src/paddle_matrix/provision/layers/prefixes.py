"""Layers as folders in the cache, for running without a container."""

import fcntl
import os
import platform
import shutil
import signal
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from paddle_matrix.errors import Unavailable
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.layers.archives import Entry
from paddle_matrix.provision.layers.assemble import Foundation, has_avx
from paddle_matrix.provision.layers.layer import PACKAGE_CHANGES, Layer
from paddle_matrix.provision.layers.layout import PYTHON_PREFIX
from paddle_matrix.provision.layers.store import StoredLayer
from paddle_matrix.storage import Cache, describe_os_error, folder_lock, shipped


class Prefixes:
    """The `LayerStore` of the local runtime: whole trees that share files through hard links."""

    def __init__(self, cache: Cache, monitor: Monitor) -> None:
        self.disk = cache.prefixes
        self._monitor = monitor

    @property
    def foundation(self) -> Foundation:
        return Foundation(" ".join(platform.libc_ver()), has_glibc=True, avx=has_avx())

    def room_for(self, size: int) -> int:
        return size

    def find(self, layer: Layer) -> str | None:
        folder = self.disk / layer.name
        return str(folder) if folder.is_dir() else None

    def built(self, layers: Iterable[Layer]) -> set[str]:
        return {layer.key for layer in layers if self.find(layer)}

    def build(self, layer: Layer, parent: str | None, entries: Iterable[Entry]) -> str:
        draft = self.disk / f"{layer.name}.draft"
        shutil.rmtree(draft, ignore_errors=True)
        try:
            if parent:
                shutil.copytree(parent, draft, symlinks=True, copy_function=_link_or_copy)
            for entry in entries:
                write_entry(draft.resolve(), entry)
            self._finish(draft, layer)
            return str(draft.rename(self.disk / layer.name))
        except OSError as error:
            error.filename = error.filename or str(draft)
            raise Unavailable(describe_os_error(error)) from error
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def publish(self, layer: Layer, handle: str, name: str) -> str:
        return handle

    def stored(self) -> list[StoredLayer]:
        created = {}
        # A name holds the layer's key, which is 20 hexadecimal digits.
        for folder in self.disk.glob(f"*-{'[0-9a-f]' * 20}*"):
            with suppress(FileNotFoundError):  # another run is at work here
                created[folder] = folder.stat().st_ctime
        seen: set[int] = set()
        layers = [
            StoredLayer(folder.name, str(folder), _unseen_size(folder, seen), created[folder])
            for folder in sorted(created, key=created.__getitem__)
        ]
        return layers[::-1]

    def remove(self, layer: StoredLayer) -> None:
        try:
            with folder_lock(layer.handle, fcntl.LOCK_EX | fcntl.LOCK_NB):
                # `find` misses it from here on, however long the deleting takes.
                renamed = Path(layer.handle).rename(f"{layer.handle}.removed")
        except BlockingIOError as error:
            raise Unavailable(f"{layer.name} was not removed, since a run is using it.") from error
        shutil.rmtree(renamed)

    def _finish(self, root: Path, layer: Layer) -> None:
        """Run the script that the layer's Dockerfile would."""
        if not layer.recipe.script:
            return
        command: list[str | Path] = [root / PYTHON_PREFIX / "bin/python", "-I", "-S"]
        command.append(shipped(f"docker/{layer.recipe.script}"))
        if layer.recipe != PACKAGE_CHANGES:
            command.append("--compile-only")
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, stdout=quiet, stderr=quiet, process_group=0)
        try:
            while process.poll() is None:
                self._monitor.pause(0.1)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        if process.returncode:
            raise Unavailable(
                "The environment's Python does not run on this system, which needs glibc 2.28 or "
                "later and a cache from which programs may run. Use `--runtime docker`."
            )


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def write_entry(root: Path, entry: Entry) -> None:
    """Write one file or link below `root`, read-only."""
    path = root / entry.path
    if not path.parent.resolve().is_relative_to(root):
        raise Unavailable(f"A package tries to write {entry.path} through a link. Replace it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # it may be a hard link that the parent layer shares
    if entry.link is not None:
        path.symlink_to(entry.link)
        return
    with path.open("wb") as stream:
        stream.writelines(entry.content())
    path.chmod(0o555 if entry.executable else 0o444)
    os.utime(path, (entry.time, entry.time))


def _unseen_size(folder: Path, seen: set[int]) -> int:
    """Sum the sizes of the files whose inodes are not in `seen`, and add them to it."""
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                status = os.lstat(os.path.join(parent, name))
                if status.st_ino not in seen:
                    size += status.st_size
                    seen.add(status.st_ino)
    return size
