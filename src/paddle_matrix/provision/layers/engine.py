"""Connects to a Docker engine, finds where it keeps its images, and words its failures."""

import errno
import logging
import tomllib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import docker
import requests
import urllib3
from docker.errors import APIError, DockerException
from docker.utils import version_lt

from paddle_matrix.errors import Unavailable
from paddle_matrix.text import one_line

logger = logging.getLogger(__name__)

MINIMUM_API = "1.40"  # Docker 19.03, the first that can hand a GPU to a container
_CONNECT_SECONDS = 10
_REQUEST_SECONDS = 300  # a busy disk slows every request
ASK_DOCTOR = "Check Docker with `paddle-matrix doctor`."
ENGINE_ERRORS = (DockerException, OSError, urllib3.exceptions.HTTPError)
_CONTAINERD_SETTINGS = Path("/etc/containerd/config.toml")
_CONTAINERD_ROOT = "/var/lib/containerd"
# containerd keeps each layer compressed too. Paddle's wheels are 22% to 41% of their contents.
_WITH_COMPRESSED_COPY = 1.4


class Engine:
    """A Docker engine that has answered, is recent enough, and runs Linux on x86-64."""

    def __init__(self) -> None:
        try:
            with closing(docker.from_env(timeout=_CONNECT_SECONDS)) as client:
                self.api_version: str = client.api.api_version
                self.is_local = client.api.base_url == "http+docker://localhost"
                self.info: dict[str, Any] = client.info()
        except ENGINE_ERRORS as error:
            logger.debug("No engine: %s", error)
            raise Unavailable(_describe_absence(error)) from error
        facts = ("ServerVersion", "OperatingSystem", "Driver", "NCPU", "MemTotal")
        logger.info("Engine: %s", {name: self.info.get(name) for name in facts})
        if version_lt(self.api_version, MINIMUM_API):
            raise Unavailable(
                f"The Docker engine is too old (API {self.api_version}). "
                "Upgrade it to 19.03 or later, or use `--runtime local`."
            )
        machine = f"{self.info.get('OSType')}/{self.info.get('Architecture')}"
        if machine not in ("linux/x86_64", "linux/amd64"):
            raise Unavailable(
                f"The Docker engine runs on {machine}, and these builds of Paddle need Linux on "
                "x86-64. Point DOCKER_HOST at a Docker engine on such a machine."
            )

    @property
    def shares_this_machine(self) -> bool:
        """Whether containers run on this machine, and not remotely or in Docker Desktop's VM."""
        return self.is_local and "Docker Desktop" not in self.info.get("OperatingSystem", "")

    @property
    def is_podman(self) -> bool:
        return "BuildahVersion" in self.info

    @property
    def identity(self) -> object:
        """What tells this engine from every other. Podman makes up a new `ID` for each answer."""
        if self.is_podman:
            return self.info.get("Name"), self.info.get("DockerRootDir")
        return self.info.get("ID")

    @property
    def storage(self) -> Path | None:
        """A folder on the disk that holds the images, where that is on this machine."""
        if not self.shares_this_machine:
            return None
        # Docker's `data-root` does not move containerd's folder.
        is_apart = self._has_containerd_store and not self._runs_own_containerd
        apart = _visible_part(_containerd_root()) if is_apart else None
        return apart or _visible_part(Path(self.info.get("DockerRootDir", "/")))

    def room_for(self, size: int) -> int:
        """Estimate the bytes of disk that a layer with `size` bytes of files takes."""
        return round(size * _WITH_COMPRESSED_COPY) if self._has_containerd_store else size

    @property
    def _has_containerd_store(self) -> bool:
        status = self.info.get("DriverStatus") or []
        return ["driver-type", "io.containerd.snapshotter.v1"] in status

    @property
    def _runs_own_containerd(self) -> bool:
        """Whether it started containerd itself, which then stores under the engine's folder."""
        socket = (self.info.get("Containerd") or {}).get("Address", "")  # older engines do not say
        rootless = "name=rootless" in (self.info.get("SecurityOptions") or [])
        return rootless or "/docker/containerd/" in socket

    def client(self) -> docker.APIClient:
        """A new client that logs its calls. One client is not safe across threads."""
        api = docker.from_env(version=self.api_version, timeout=_REQUEST_SECONDS).api
        api.hooks["response"].append(_log_call)
        return api

    @contextmanager
    def request(self, doing: str, remedy: str = ASK_DOCTOR) -> Iterator[docker.APIClient]:
        """A client whose failures become `Unavailable`, worded as `Could not {doing}`."""
        try:
            with closing(self.client()) as api:
                yield api
        except ENGINE_ERRORS as error:
            logger.debug("Could not %s: %s", doing, error)
            raise engine_fault(doing, error, remedy) from error


def _log_call(response: requests.Response, **_: object) -> None:
    request, seconds = response.request, response.elapsed.total_seconds()
    path = unquote(request.path_url)
    logger.debug("%s %s: %d in %.2f s", request.method, path, response.status_code, seconds)


def engine_fault(doing: str, error: BaseException | str, remedy: str = ASK_DOCTOR) -> Unavailable:
    """The error to raise for a failed request. `remedy` is given unless its text shows another."""
    if isinstance(error, APIError):
        error = str(error.explanation)
    if not isinstance(error, str):
        return Unavailable(
            f"Could not {doing}: the Docker engine stopped answering. Check it with `docker info` "
            "and run again. Finished runs are not repeated."
        )
    lowered = error.lower()
    if "no space left" in lowered:
        remedy = "Free space on Docker's disk; `paddle-matrix clean` shows what is stored."
    elif "rlimit" in lowered:
        remedy = "The engine may not open that many files. Lower `open_files` in matrix.yaml."
    return Unavailable(f"Could not {doing}: {one_line(error).rstrip('.')}. {remedy}")


def _describe_absence(error: BaseException) -> str:
    otherwise = "Code that you trust can run without isolation, with `--runtime local`."
    if f"PermissionError({errno.EACCES}" in str(error):
        remedy = "Join the `docker` group and log in again."
        return f"This user may not use the Docker engine. {remedy} {otherwise}"
    if "paramiko" in str(error):
        return "A DOCKER_HOST with ssh:// needs the `ssh` extra. Install paddle-matrix[ssh]."
    return f"No Docker engine answers. Start Docker, or check DOCKER_HOST. {otherwise}"


def _visible_part(folder: Path) -> Path | None:
    """`folder`, or the nearest above it that this user may look at. None if it does not exist.

    It does not where this program runs in a container of its own, beside the engine.
    """
    try:
        folder.stat()
    except PermissionError:
        return _visible_part(folder.parent)
    except OSError:
        return None
    return folder


def _containerd_root() -> Path:
    try:
        root = tomllib.loads(_CONTAINERD_SETTINGS.read_text("utf-8")).get("root")
    except (OSError, ValueError):
        root = None
    return Path(str(root or _CONTAINERD_ROOT))
