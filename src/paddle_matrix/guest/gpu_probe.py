"""Lists the NVIDIA cards that this process can see. It runs on the host, or in a container."""

import csv
import ctypes
import json
import subprocess
from typing import Any, Dict, List


def list_gpus() -> Dict[str, Any]:
    """Ask nvidia-smi for the cards. Gives `{"cards": [...]}`, or `{"problem": text}`."""
    fields = ["index", "uuid", "name", "driver_version", "compute_cap"]
    try:
        answer = _query(fields)
        if answer.returncode:  # drivers before 510 do not know compute_cap
            answer = _query(fields[:-1])
    except FileNotFoundError:
        return {"cards": []}
    except (OSError, subprocess.TimeoutExpired):
        return {"problem": "it does not answer"}
    if answer.returncode:
        return {"problem": answer.stdout + answer.stderr}
    rows = csv.reader(answer.stdout.splitlines(), skipinitialspace=True)
    cards = [dict(zip(fields, row)) for row in rows if len(row) >= 4 and row[0].isdigit()]
    for card in cards:
        if not card.get("compute_cap", "").replace(".", "").isdigit():
            card["compute_cap"] = _capability_from_nvml(card["uuid"])
    with_mig = _cards_with_mig() if cards else []
    return {"cards": [dict(card, has_mig=card["uuid"] in with_mig) for card in cards]}


def _cards_with_mig() -> List[str]:
    """The UUIDs of the cards that are split into instances. Drivers before 450 know of none."""
    try:
        lines = _query(["uuid", "mig.mode.current"]).stdout.splitlines()
    except (OSError, subprocess.TimeoutExpired):
        return []
    return [row[0] for row in csv.reader(lines, skipinitialspace=True) if row[1:] == ["Enabled"]]


def _query(fields: List[str]) -> "subprocess.CompletedProcess[str]":
    command = ["nvidia-smi", f"--query-gpu={','.join(fields)}", "--format=csv,noheader"]
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace", timeout=30
    )


def _capability_from_nvml(uuid: str) -> str:
    """Ask the driver's library for a card's compute capability. Gives "" if it cannot say."""
    handle, major, minor = ctypes.c_void_p(), ctypes.c_int(), ctypes.c_int()
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
        failed = (
            nvml.nvmlInit_v2()
            or nvml.nvmlDeviceGetHandleByUUID(uuid.encode(), ctypes.byref(handle))
            or nvml.nvmlDeviceGetCudaComputeCapability(
                handle, ctypes.byref(major), ctypes.byref(minor)
            )
        )
    except (OSError, AttributeError):
        return ""
    return "" if failed else f"{major.value}.{minor.value}"


if __name__ == "__main__":
    print(json.dumps(list_gpus()))
