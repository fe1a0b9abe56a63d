"""Scripts in containers: no network, not root, no capabilities, a read-only root, and limits."""

import io
import logging
import os
import shutil
import sys
import tarfile
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from docker.types import DeviceRequest, LogConfig, Ulimit
from docker.types import Mount as EngineMount
from docker.utils import version_lt

from paddle_matrix.config.matrix import Limits
from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.provision.layers.assemble import processor_model
from paddle_matrix.provision.layers.engine import ASK_DOCTOR, Engine
from paddle_matrix.provision.layers.images import Images
from paddle_matrix.provision.layers.layout import PYTHON_PREFIX
from paddle_matrix.provision.provisioner import Provisioner
from paddle_matrix.runtimes import nvidia
from paddle_matrix.runtimes.attachment import Attachment, relay_terminal, remove_container
from paddle_matrix.runtimes.base import Capacity, owner_is_dead, owner_mark
from paddle_matrix.scripts.data import USUAL_USER, Mount
from paddle_matrix.storage import digest

logger = logging.getLogger(__name__)

OWNER_LABEL = "paddle-matrix.owner"
_PYTHON = f"/{PYTHON_PREFIX}/bin/python"
# Unpacks the script's files, says so, and then holds the container open until the host leaves.
_SHELL = """\
import io, sys, tarfile
tarfile.open(fileobj=io.BytesIO(sys.stdin.buffer.read(int(sys.argv[1])))).extractall("/tmp")
print(flush=True)
sys.stdin.buffer.read()
"""
_SHARE_THE_DATA = "Check that the engine sees `--data` and saved files at the same paths."
_ABANDONED_SECONDS = 3600  # a stopped container of this age is removed, whoever owns it
# The names of the Container Device Interface (CDI) for NVIDIA's cards.
_KIND = "nvidia.com/gpu"
_EVERY_CARD = f"{_KIND}=all"
_FIRST_PODMAN_WITH_CDI = "5.4"
_WRITE_SPECIFICATION = "`sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml`"


class DockerRuntime:
    """The `Runtime` that runs each environment as a container."""

    name = "docker"

    def __init__(
        self, engine: Engine, base_image: str | None = None, cdi: bool | None = None
    ) -> None:
        """`cdi` says whether to ask for GPUs through CDI. By default the engine decides."""
        self.engine = engine
        self.store = Images(engine, base_image)
        self._gpus = GpuRequests(engine, cdi)

    @property
    def identity(self) -> str:
        engine = self.engine
        processor = processor_model() if engine.shares_this_machine else None
        return digest(self.name, engine.identity, engine.info.get("KernelVersion"), processor)

    @property
    def capacity(self) -> Capacity:
        return Capacity(self.engine.info.get("NCPU", 1), self.engine.info.get("MemTotal", 0))

    def find_gpus(self, provisioner: Provisioner) -> list[Gpu]:
        # A CI runner that lives in a container has no nvidia-smi, though its engine has GPUs.
        only_engine_sees_them = not shutil.which("nvidia-smi") and (
            nvidia.driver_is_loaded() or self._gpus.engine_knows_nvidia
        )
        if only_engine_sees_them or not self.engine.shares_this_machine:
            return self._list_gpus_in_container(provisioner)
        return nvidia.local_gpus()

    def check_toolkit(self, provisioner: Provisioner) -> None:
        """Check that a container which is given a GPU can see it. For that it builds Python."""
        self._list_gpus_in_container(provisioner)

    def start(
        self,
        environment: str,
        arguments: Sequence[str],
        limits: Limits,
        gpu: Gpu | None,
        mounts: Sequence[Mount] = (),
    ) -> Attachment:
        if mounts and not self.engine.is_local:
            raise Unavailable(
                "`--data` and `compat` need Docker on this machine, since their files are not "
                "copied. Run paddle-matrix on the machine that has both."
            )
        return self._start(environment, [_PYTHON, *arguments], limits, gpu, mounts)

    def shell(
        self,
        environment: str,
        folder: Path,
        limits: Limits,
        gpu: Gpu | None,
        variables: Mapping[str, str],
    ) -> int:
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(folder, "work")
        command = [_PYTHON, "-I", "-c", _SHELL, str(archive.tell())]
        channel = self._start(environment, command, limits, gpu)
        with closing(channel):
            channel.send(archive.getvalue())
            if not channel.receive(1, 60):
                raise Unavailable(
                    "The script could not be copied into the container. Raise `--memory`."
                )
            with self.engine.request("open a shell") as api:
                terminal = sys.stdin.isatty() and sys.stdout.isatty()
                session = api.exec_create(
                    channel.name,
                    ["bash"],
                    stdin=True,
                    tty=terminal,
                    workdir="/tmp/work",
                    environment=dict(variables),
                )["Id"]
                stream = api.exec_start(session, tty=terminal, socket=True)
                relay_terminal(stream, terminal, lambda h, w: api.exec_resize(session, h, w))
                return int(api.exec_inspect(session)["ExitCode"] or 0)

    def fingerprint(self, environment: str) -> str | None:
        with self.engine.request("look at an image") as api:
            return str(api.inspect_image(environment)["Id"])

    def clear_leftovers(self) -> None:
        with self.engine.request("list the containers") as api:
            containers = api.containers(all=True, filters={"label": OWNER_LABEL})
        for container in containers:
            old = time.time() - container["Created"] > _ABANDONED_SECONDS
            dead = owner_is_dead(container["Labels"][OWNER_LABEL])
            if dead or (old and container["State"] != "running"):
                remove_container(self.engine, container["Id"])

    def _list_gpus_in_container(self, provisioner: Provisioner) -> list[Gpu]:
        layer = self.store.foundation.python_layer("3.7")
        image = provisioner.wait(provisioner.request(layer))
        command = [_PYTHON, "-I", "-c", nvidia.probe_source()]
        with closing(self._start(image, command, Limits(), all_gpus=True)) as channel:
            try:
                answer = b"".join(iter(lambda: channel.receive(1 << 16, 60), b""))
            except OSError as error:
                raise Unavailable("The NVIDIA driver does not answer. Check nvidia-smi.") from error
        return nvidia.cards_in_container(answer.decode(errors="replace"))

    def _start(
        self,
        image: str,
        command: list[str],
        limits: Limits,
        gpu: Gpu | None = None,
        mounts: Sequence[Mount] = (),
        all_gpus: bool = False,
    ) -> Attachment:
        name = f"paddle-matrix-{uuid.uuid4().hex[:12]}"
        logger.info("Starting %s from %s with %s, GPU %s", name, image, limits, gpu)
        request = self._gpus.request(gpu) if gpu or all_gpus else None
        remedy = self._gpus.remedy if request else ASK_DOCTOR
        variables = {"HOME": "/tmp", "TMPDIR": Attachment.scratch}
        if gpu and request and request.device_ids == [_EVERY_CARD]:
            variables["CUDA_VISIBLE_DEVICES"] = gpu.uuid
        settings, user = self._confinement(limits, request), f"{USUAL_USER}:{USUAL_USER}"
        if mounts:
            remedy = remedy if request else _SHARE_THE_DATA
            settings["mounts"] = [
                EngineMount(each.target, str(each.source), "bind", read_only=True)
                for each in mounts
            ]
        if any(mount.is_private for mount in mounts):
            user, variables["USER"] = f"{os.getuid()}:{os.getgid()}", "paddle"
            settings["group_add"] = [*(settings["group_add"] or ()), *map(str, os.getgroups())]
        try:
            with self.engine.request("start a container", remedy) as api:
                api.create_container(
                    image,
                    name=name,
                    entrypoint=command,
                    user=user,
                    hostname="localhost",
                    environment=variables,
                    stdin_open=True,
                    labels={OWNER_LABEL: owner_mark()},
                    use_config_proxy=False,
                    host_config=api.create_host_config(**settings),
                )
                streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
                attachment = Attachment(self.engine, name, api.attach_socket(name, streams))
                api.start(name)
                return attachment
        except BaseException:
            remove_container(self.engine, name)  # even a request that timed out may have made it
            raise

    def _confinement(self, limits: Limits, gpu: DeviceRequest | None) -> dict[str, Any]:
        """The arguments of Docker's host config that isolate and limit a container."""
        # Scratch files count as memory, so their folders must fill before the limit is hit.
        scratch = limits.memory // 4
        has_local_gpu = gpu and self.engine.shares_this_machine
        return {
            "network_mode": "none",
            "read_only": True,
            "tmpfs": {Attachment.scratch: f"rw,exec,nosuid,nodev,mode=1777,size={scratch}"},
            "shm_size": scratch,
            "ipc_mode": "private",
            "cap_drop": ["ALL"],
            "security_opt": ["no-new-privileges"],
            "mem_limit": limits.memory,
            "memswap_limit": limits.memory,
            "pids_limit": limits.processes,
            "ulimits": [
                Ulimit(name="core", soft=0, hard=0),
                Ulimit(name="nofile", soft=limits.open_files, hard=limits.open_files),
            ],
            "init": False,
            "auto_remove": True,
            "log_config": LogConfig(type="none"),
            "device_requests": [gpu] if gpu else None,
            "group_add": nvidia.device_groups() if has_local_gpu else None,
        }


class GpuRequests:
    """Asks the engine for cards: through CDI, or else through NVIDIA's older hook."""

    def __init__(self, engine: Engine, cdi: bool | None = None) -> None:
        """Unless `cdi` decides, CDI is used with Podman, and where Docker lists NVIDIA's GPUs."""
        self._engine = engine
        self._listed = {device.get("ID") for device in engine.info.get("DiscoveredDevices") or ()}
        is_usual = engine.is_podman or _EVERY_CARD in self._listed
        self._uses_cdi = is_usual if cdi is None else cdi

    @property
    def engine_knows_nvidia(self) -> bool:
        """Whether the engine shows that NVIDIA's toolkit has been set up for it."""
        runtimes = () if self._engine.is_podman else self._engine.info.get("Runtimes") or ()
        return _EVERY_CARD in self._listed or "nvidia" in runtimes

    def request(self, gpu: Gpu | None) -> DeviceRequest:
        """Ask for a card, or with None for all. Raises `Unavailable` if the engine cannot listen.

        A card that has no CDI name of its own, as under WSL 2, comes along with all the others.
        """
        version = self._engine.info.get("ServerVersion", "").partition("-")[0]
        if self._engine.is_podman and version_lt(version, _FIRST_PODMAN_WITH_CDI):
            raise Unavailable(
                f"Podman {version} ignores a request for a GPU. Upgrade it to "
                f"{_FIRST_PODMAN_WITH_CDI} or later, or use `--runtime local`."
            )
        if self._engine.is_podman and not self._uses_cdi:
            raise Unavailable("Podman hands over a GPU only through CDI. Leave out `--no-cdi`.")
        if self._uses_cdi:
            names = (f"{_KIND}={gpu.uuid}", f"{_KIND}={gpu.index}") if gpu else ()
            name = next((name for name in names if name in self._listed), _EVERY_CARD)
            return DeviceRequest(driver="cdi", device_ids=[name])
        # Without ids or a count there is no GPU, and no error.
        cards = {"device_ids": [gpu.uuid]} if gpu else {"count": -1}
        return DeviceRequest(capabilities=[["gpu"]], **cards)

    @property
    def remedy(self) -> str:
        """What to do when a container that asks for a card does not start."""
        if self._uses_cdi and _EVERY_CARD in self._listed:
            return (
                "The CDI specification may be older than the driver. Write it again with "
                f"{_WRITE_SPECIFICATION}, or use `--no-cdi`."
            )
        if self._uses_cdi:
            return (
                "Install the NVIDIA container toolkit on the machine that runs the containers. "
                f"Then, and after each new driver, run {_WRITE_SPECIFICATION}."
            )
        return (
            "Install the NVIDIA container toolkit on the machine that runs Docker and restart "
            "Docker, or use `--runtime local`."
        )
