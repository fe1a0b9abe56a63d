"""Lets `paddle.distributed.launch` start its workers on the CPU."""

import os
import re
import sys
from typing import Any, Callable, Dict, List, Optional

from .patching import when_imported

_CARDS = "CUDA_VISIBLE_DEVICES"
_CARD_OPTION = re.compile(r"--(?:gpus|devices)(?:=(.*))?")


def prepare_launcher(job: Dict[str, Any], send: Callable[..., None]) -> None:
    """Call this in the launcher's process, once `sys.argv` is set."""
    # The launcher takes even an empty value for a card. CUDA has read it by then.
    when_imported("paddle", lambda _: os.environ.pop(_CARDS, None))
    moved = with_workers_for_cards(sys.argv) if "cpu-place" in job["adapt"] else None
    if moved:
        sys.argv[:] = moved
        send("adapted", name="cpu-place")


def prepare_worker() -> None:
    os.environ[_CARDS] = ""


def with_workers_for_cards(words: List[str]) -> Optional[List[str]]:
    """The arguments with a worker for each card that they name. None if they name no card."""
    own = next((n for n, word in enumerate(words) if word.endswith(".py") and n), len(words))
    for index, word in enumerate(words[:own]):
        option = _CARD_OPTION.fullmatch(word) if index else None
        if option:
            rest = words[index + 1 :]
            cards = option[1] or (rest.pop(0) if rest else "")
            return [words[0], f"--nproc_per_node={cards.count(',') + 1}", *words[1:index], *rest]
    return None
