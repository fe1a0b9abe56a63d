"""Finding NVIDIA cards, and claiming one."""

import json
import os
import stat
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from paddle_matrix.errors import Unavailable
from paddle_matrix.guest import gpu_probe
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.progress import Monitor
from paddle_matrix.storage import exclusive
from paddle_matrix.text import one_line

# Not in the cache or TMPDIR, which differ between the users and runners of one host.
_CLAIMS = Path("/tmp/paddle-matrix-gpus")
_DEVICES = Path("/dev")
# Signs of NVIDIA's kernel module, which a container sees too, and of its driver for WSL 2.
_DRIVER_SIGNS = ("/proc/driver/nvidia", "/sys/module/nvidia", "/usr/lib/wsl/lib/nvidia-smi")


def driver_is_loaded() -> bool:
    return any(map(os.path.exists, _DRIVER_SIGNS))


def local_gpus() -> list[Gpu]:
    return _cards(gpu_probe.list_gpus())


def probe_source() -> str:
    """The script that lists a container's GPUs. `cards_in_container` reads its output."""
    return Path(gpu_probe.__file__).read_text("utf-8")


def cards_in_container(output: str) -> list[Gpu]:
    """The cards that the probe saw in a container. Raises `Unavailable` if it saw none."""
    try:
        answer = json.loads(output)
    except ValueError:
        answer = {"problem": output or "it gave no answer"}
    if answer.get("cards"):
        return _cards(answer)
    cause = one_line(answer.get("problem", "it is missing, or lists no GPU"), 150)
    raise Unavailable(
        f"A container is given the GPU, but nvidia-smi fails in it ({cause}). Check the NVIDIA "
        "container toolkit and the permissions of /dev/nvidia*, or use `--runtime local`."
    )


def device_groups() -> list[str]:
    """The groups that a container's user needs where not everyone may open the cards' files."""
    groups = set()
    for path in _DEVICES.glob("nvidia*"):
        with suppress(OSError):
            status = path.stat()
            if not path.is_dir() and status.st_gid and not status.st_mode & stat.S_IWOTH:
                groups.add(str(status.st_gid))
    return sorted(groups)


def claim(gpu: Gpu, monitor: Monitor) -> AbstractContextManager[None]:
    """Lock a GPU, so that no other run that starts from this machine uses it meanwhile."""
    with suppress(OSError):
        _CLAIMS.mkdir(exist_ok=True)
        # No sticky bit: with it, Linux may refuse to open another user's lock for writing.
        os.chmod(_CLAIMS, 0o777)
    return exclusive(_CLAIMS / f"{gpu.uuid}.lock", monitor, f"GPU {gpu.index}")


def _cards(answer: dict[str, Any]) -> list[Gpu]:
    if "problem" in answer:
        raise Unavailable(
            f"nvidia-smi fails ({one_line(answer['problem'], 150)}). Repair the NVIDIA driver, or "
            "run only on the CPU with `--device cpu`."
        )
    if not answer["cards"]:
        raise Unavailable(
            "No NVIDIA GPU was found. Use a machine that has one, or run only on the CPU with "
            "`--device cpu`."
        )
    return [
        Gpu(
            int(card["index"]),
            card["uuid"],
            card["name"],
            card["driver_version"],
            card["compute_cap"],
            card["has_mig"],
        )
        for card in answer["cards"]
    ]
