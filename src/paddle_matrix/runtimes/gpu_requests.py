"""How to ask an engine to hand a GPU to a container, and what to do if it refuses."""

from docker.types import DeviceRequest
from docker.utils import version_lt

from paddle_matrix.errors import Unavailable
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.provision.layers.engine import Engine

_KIND = "nvidia.com/gpu"
_EVERY_CARD = f"{_KIND}=all"
_FIRST_PODMAN_WITH_CDI = "5.4"
_WRITE_SPECIFICATION = "`sudo nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml`"


class GpuRequests:
    """Asks through the Container Device Interface (CDI), or else through NVIDIA's older hook."""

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


def asks_for_every_card(request: DeviceRequest) -> bool:
    return bool(request.count == -1 or request.device_ids == [_EVERY_CARD])
