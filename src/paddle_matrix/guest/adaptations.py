"""Adapts Paddle so that a script runs unedited on another device or release."""

import os
import sys
from contextlib import suppress
from functools import partial
from typing import Any, Callable, Dict, Optional, Set

from .first_card import Cards
from .patching import around_import, hide_from_tracing, when_imported
from .places import Places
from .seeds import Seeds

_CUDNN, _CUBLAS = "/libcudnn.so", "/libcublas.so"


class Adapter:
    """Applies the adaptations that a job asks for, and reports each one that takes effect."""

    def __init__(self, job: Dict[str, Any], folder: str, send: Callable[..., None]) -> None:
        self._requested = job["adapt"]
        self.seeds = Seeds(job["seed"], folder, job["seed_offset"])
        # `to_static` runs the script's functions from files that it writes near that folder.
        self._scratch = os.path.dirname(folder) + os.sep
        self._sender = send
        self._reported: Set[str] = set()
        first_card = "first-card" in self._requested
        self._cards = Cards(first_card, self._send, self._report) if job["on_gpu"] else None
        self._gpu_use: Optional[_GpuUse] = None
        self._places: Optional[Places] = None
        self._import_depth = 0
        self._adapted = False

    def install(self) -> None:
        """Arrange for each adaptation to be applied once the module that it changes is imported."""
        if "seed" in self._requested:
            self._report("seed")
            when_imported("random", self.seeds.seed_python)
            when_imported("numpy.random", self.seeds.seed_numpy)
            when_imported("torch", self.seeds.seed_pytorch)
            for name in ("numpy.random.bit_generator", "numpy.random._bit_generator"):  # as in 1.18
                when_imported(name, self.seeds.seed_new_generators)
        for name in ("paddle", "paddle.fluid"):  # in 1.x the first does not bring in the second
            around_import(name, self._enter_import, partial(self._leave_import, name))

    def used_gpu(self) -> bool:
        """Whether this is a GPU cell in which the script has surely given the card some work."""
        return self._gpu_use is not None and self._gpu_use.seen()

    def loaded_cudnn(self) -> bool:
        """Whether this is a GPU cell in which cuDNN has been loaded."""
        return self._cards is not None and _has_loaded(_CUDNN)

    def forget_requests(self) -> None:
        """Report anew which devices are asked for, as for the next test of a suite."""
        if self._places:
            self._places.forget_requests()

    def _enter_import(self) -> None:
        self._import_depth += 1
        self._send("importing", now=True)
        if self._cards and not self._adapted and self._import_depth == 1:
            self._cards.restore_variables()

    def _leave_import(self, name: str) -> None:
        """Adapt Paddle when the outermost of its imports first succeeds."""
        self._import_depth -= 1
        if self._import_depth:
            return
        self._send("importing", now=False)
        core = sys.modules.get("paddle.base.core") or sys.modules.get("paddle.fluid.core")
        if core and name in sys.modules and not self._adapted:  # a failed import is left as it is
            self._adapted = True
            self._adapt_places(core)
            self._adapt_modes(sys.modules["paddle"])
            self._gpu_use = _GpuUse(core) if self._cards else None

    def _adapt_places(self, core: Any) -> None:
        self._sender = hide_from_tracing(core, self._sender)
        places = self._places = Places(core, self._scratch, self._cards, self._send, self._report)
        if self._cards:
            self._cards.install(core, self._scratch, self.used_gpu)
            places.watch_in_gpu_cell(move="gpu-place" in self._requested)
        elif "cpu-place" in self._requested:
            places.move_to_cpu()

    def _adapt_modes(self, paddle: Any) -> None:
        self.seeds.offset_operators()
        if not getattr(paddle, "in_dynamic_mode", bool)():  # Paddle 1.x
            if "seed" in self._requested:
                self.seeds.seed_initializers()
            return
        if "seed" in self._requested:
            self._seed_paddle(paddle)
        if "static-mode" in self._requested and "paddle.fluid" in sys.modules:
            paddle.enable_static()
            self._report("static-mode")

    def _seed_paddle(self, paddle: Any) -> None:
        """Seed Paddle. It asks whether it has CUDA, which is not the script's doing."""
        reported, self._reported = self._reported, {"cpu-place"}
        with suppress(Exception):  # a GPU wheel may look for a GPU to seed
            self.seeds.seed_paddle(paddle)
        self._reported = reported

    def _send(self, event: str, **details: Any) -> None:
        self._sender(event, **details)

    def _report(self, name: str) -> None:
        """Tell the supervisor, once, that an adaptation took effect."""
        if name not in self._reported:
            self._reported.add(name)
            self._send("adapted", name=name)


class _GpuUse:
    """Tells whether this process has given the GPU any work since Paddle was imported and seeded.

    Paddle 2.4 and later count the memory that they take on a card. Releases without that counter
    load cuDNN and cuBLAS when they first have work for one; later ones may do so on import.
    """

    def __init__(self, core: Any) -> None:
        self._peak = getattr(core, "device_memory_stat_peak_value", None)
        self._at_start = self._measure()

    def seen(self) -> bool:
        """Whether the GPU has surely been used."""
        return self._measure() > self._at_start

    def _measure(self) -> int:
        if self._peak is None:
            return _has_loaded(_CUDNN) and _has_loaded(_CUBLAS)
        with suppress(Exception):  # a script can reset either peak
            return int(self._peak("Allocated", 0) + self._peak("Reserved", 0))
        return 0


def _has_loaded(library: str) -> bool:
    with suppress(OSError), open("/proc/self/maps", encoding="latin-1") as maps:
        return library in maps.read()
    return False
