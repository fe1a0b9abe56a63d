"""Tells the model and features of this machine's processor."""

import logging
import platform
from functools import cache
from pathlib import Path

logger = logging.getLogger(__name__)


@cache
def _first_core() -> dict[str, str]:
    """The fields of the first core in /proc/cpuinfo, or none where that file is missing."""
    try:
        text = Path("/proc/cpuinfo").read_text("ascii", "replace").partition("\n\n")[0]
    except OSError as error:
        logger.debug("The processor's features are unknown: %s", error)
        return {}
    pairs = (line.partition(":") for line in text.splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}


def has_avx() -> bool:
    return "avx" in _first_core().get("flags", "").split()


def processor_model() -> str:
    return _first_core().get("model name", platform.machine())


def is_linux_x86_64() -> bool:
    return platform.system() == "Linux" and platform.machine() == "x86_64"
