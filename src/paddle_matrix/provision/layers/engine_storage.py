"""Works out from `docker info` where an engine keeps its images, and how much room they take."""

import tomllib
from pathlib import Path
from typing import Any

_CONTAINERD_SETTINGS = Path("/etc/containerd/config.toml")
_CONTAINERD_ROOT = "/var/lib/containerd"
# containerd keeps each layer compressed too. Paddle's wheels are 22% to 41% of their contents.
_WITH_COMPRESSED_COPY = 1.4


def image_folder(info: dict[str, Any]) -> Path:
    """Find the folder that holds the images. Docker's `data-root` does not move containerd's."""
    apart = _has_containerd_store(info) and not _runs_own_containerd(info)
    if apart and visible_part(root := _containerd_root()):
        return root
    return Path(info.get("DockerRootDir", "/"))


def visible_part(folder: Path) -> Path | None:
    """`folder`, or the nearest above it that this user may look at. None if it does not exist.

    It does not where this program runs in a container of its own, beside the engine.
    """
    try:
        folder.stat()
    except PermissionError:
        return visible_part(folder.parent)
    except OSError:
        return None
    return folder


def room_for(info: dict[str, Any], size: int) -> int:
    """Estimate the bytes of disk that a layer with `size` bytes of files takes."""
    return round(size * _WITH_COMPRESSED_COPY) if _has_containerd_store(info) else size


def _has_containerd_store(info: dict[str, Any]) -> bool:
    return ["driver-type", "io.containerd.snapshotter.v1"] in (info.get("DriverStatus") or [])


def _runs_own_containerd(info: dict[str, Any]) -> bool:
    """Whether the engine started containerd itself, which then stores under the engine's folder."""
    socket = (info.get("Containerd") or {}).get("Address", "")  # older engines do not say
    rootless = "name=rootless" in (info.get("SecurityOptions") or [])
    return rootless or "/docker/containerd/" in socket


def _containerd_root() -> Path:
    try:
        root = tomllib.loads(_CONTAINERD_SETTINGS.read_text("utf-8")).get("root")
    except (OSError, ValueError):
        root = None
    return Path(str(root or _CONTAINERD_ROOT))
