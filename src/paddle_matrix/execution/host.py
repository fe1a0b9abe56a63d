"""The machine that a command works on: its runtime, its cards, and what is built there."""

import logging
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cache, partial

from paddle_matrix.catalog.builds import Build, shipped_catalog
from paddle_matrix.catalog.locks import LOCKS
from paddle_matrix.config.matrix import Limits, Matrix
from paddle_matrix.config.options import Options
from paddle_matrix.errors import Unavailable
from paddle_matrix.execution.jobs import PLAIN, RunMode, job_for
from paddle_matrix.execution.runner import Runner
from paddle_matrix.memo import remembered
from paddle_matrix.planning.cells import extras_of
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.gpus import Gpu, select_gpus, usable_gpus
from paddle_matrix.planning.packages import Wheels
from paddle_matrix.progress import Monitor
from paddle_matrix.provision.layers.engine import Engine
from paddle_matrix.provision.layers.layer import Layer
from paddle_matrix.provision.layers.pytorch import with_pytorch
from paddle_matrix.provision.provisioner import Provisioner
from paddle_matrix.provision.solve.package_index import CachedIndex
from paddle_matrix.provision.solve.wheel_locks import WheelLocks
from paddle_matrix.provision.system_libraries import SystemLibraries
from paddle_matrix.results.cell import Conditions
from paddle_matrix.results.model import SelfCheck
from paddle_matrix.runtimes.base import Runtime
from paddle_matrix.runtimes.connection import Job, guest_digest
from paddle_matrix.runtimes.docker import DockerRuntime
from paddle_matrix.runtimes.local import LocalRuntime
from paddle_matrix.runtimes.sandbox import run_in_container
from paddle_matrix.scripts.program import Program
from paddle_matrix.storage import Cache

logger = logging.getLogger(__name__)

TYPICAL_CELL_MEMORY = 2 << 30
_MIN_BYTES_TO_ANNOUNCE = 100 << 20


class Host:
    """Builds and opens environments. Raises `Unavailable` if the runtime asked for is not there."""

    def __init__(self, options: Options, matrix: Matrix, monitor: Monitor) -> None:
        self.cache = Cache.from_environment()
        self.options, self.monitor = options, monitor
        self.limits: Limits = options.limits(matrix.limits)
        self.runtime = choose_runtime(options, matrix, self.cache, monitor)
        self.provisioner = Provisioner(self.runtime.store, self.cache, monitor, options.budget())
        self.space = self.provisioner.space
        # What each layer turned out to hold, on the CPU or on a card. Runners fill it in.
        self.self_checks: dict[tuple[str, Gpu | None], SelfCheck] = {}
        self.wheel_locks = WheelLocks(options.project_folder / LOCKS, self.cache, monitor)
        self.lock_wheel = remembered(self.wheel_locks.ensure)
        self._builds: dict[str, Future[str]] = {}
        self._announced: set[str] = set()
        self._base_image = matrix.base_image
        self._conditions = cache(self._conditions_with)
        self._layer = cache(self._top_layer)
        sandbox = partial(run_in_container, monitor, options.budget())
        self._index = CachedIndex(self.cache, monitor, options.upgrade, sandbox)
        self._libraries = remembered(SystemLibraries(self.cache, monitor).groups_for)
        self._cards = remembered(self._find_cards)
        self.prepare_gpu = remembered(self._prepare_gpu)
        self.check_toolkit = remembered(lambda: self.runtime.check_toolkit(self.provisioner))

    @property
    def jobs(self) -> int:
        """How many CPU cells run at once: one for each core, as far as the memory goes."""
        capacity = self.runtime.capacity
        by_memory = capacity.memory // min(self.limits.memory, TYPICAL_CELL_MEMORY)
        return self.options.jobs or max(1, min(capacity.cores, by_memory))

    def open(
        self,
        environment: Environment,
        programs: Sequence[Program] = (),
        gpu: Gpu | None = None,
        is_claimed: bool = False,
        trusts_earlier_check: bool = False,
    ) -> Runner:
        """A runner to use in a `with` block, with the packages and the data of `programs`.

        `Runner` explains the last two arguments.
        """
        gpu = gpu or next(iter(self.prepare_gpu(environment)), None)
        layer = self.layer(environment, programs)
        mounts = [mount for program in programs for mount in program.mounts]
        return Runner(self, environment, layer, gpu, is_claimed, trusts_earlier_check, mounts)

    def layer(self, environment: Environment, programs: Sequence[Program] = ()) -> Layer:
        """The top layer of an environment, with the packages that `programs` ask for."""
        layer = self._stack(environment, self.extras(environment, programs), may_download=True)
        needs_pytorch = any(program.header.pytorch for program in programs)
        return with_pytorch(layer, environment) if needs_pytorch else layer

    def likely_layer(self, environment: Environment, extras: Wheels = ()) -> Layer:
        """The same, for an estimate. It downloads nothing, so it may lack system libraries."""
        return self._stack(environment, extras, may_download=False)

    def extras(self, environment: Environment, programs: Sequence[Program]) -> Wheels:
        """The wheels that the `dependencies` of these programs add to an environment."""
        if environment.obstacle:
            raise environment.obstacle.with_traceback(None)
        return extras_of(environment, programs, self._index)

    def build(self, environment: Environment, layer: Layer) -> Future[str]:
        """Start building a layer, unless that has been done. Gives its image's tag or its path."""
        if layer.key not in self._builds:
            self.announce([layer])
            self._builds[layer.key] = self.provisioner.request(layer, environment.image_column.id)
        return self._builds[layer.key]

    def job(
        self, program: Program, environment: Environment, number: int, mode: RunMode = PLAIN
    ) -> Job:
        return job_for(program, environment, number, self.conditions(program), mode)

    def conditions(self, program: Program) -> Conditions:
        """The settings under which a program runs here."""
        return self._conditions(program.header.timeout, program.header.no_adapt)

    def cards_for(self, build: Build, python: str | None = None) -> list[Gpu]:
        """The cards that a GPU build can use. Raises `Unavailable` if there is none."""
        builds = (build, *shipped_catalog().gpu_builds(build.release))
        cuda, *others = (self.wheel_locks.cuda_of(b, python or build.python) for b in builds)
        return usable_gpus(self._cards(), cuda, others)

    def announce(self, layers: Iterable[Layer], name: str | None = None) -> None:
        """Make room for these layers, and tell the user, once, what building them will cost.

        Given the `name` of their environment, it reports any cost. Otherwise only a large one.
        Raises `Unavailable` if they cannot fit.
        """
        new = {layer.key: layer for layer in layers if layer.key not in self._announced}
        cost = self.space.reserve(list(new.values()))
        self._announced.update(new)
        if name and cost.store:
            self.monitor.note(f"{name} is not built yet, and takes up to {cost}.")
        elif cost.download + cost.store > _MIN_BYTES_TO_ANNOUNCE:
            self.monitor.note(f"The environments that are not built yet take up to {cost}.")

    def _conditions_with(self, timeout: float | None, no_adapt: Sequence[str]) -> Conditions:
        """The conditions of a program whose header has this `timeout` and this `no_adapt`."""
        limits = self.limits.model_dump()
        limits["timeout"] = self.options.timeout or timeout or self.limits.timeout
        return Conditions(
            **limits,
            no_adapt=tuple(sorted({*self.options.no_adapt, *no_adapt})),
            isolate=self.options.isolate,
            runtime=self.runtime.name,
            base_image=self._base_image or "",
            machine=self.runtime.identity,
            guest=guest_digest()[:12],
        )

    def _prepare_gpu(self, environment: Environment) -> list[Gpu]:
        """The cards that can run an environment, and none for a CPU column. Raises `Unavailable`.

        The card is judged before anything is fetched, since the wrong one gives wrong numbers. A
        hosted wheel is then downloaded and locked, and the card judged again by what it holds.
        """
        if not environment.cuda:
            return []
        self.cards_for(environment.build, environment.python)
        self.check_toolkit()
        self.lock_wheel(environment)
        return self.cards_for(environment.build, environment.python)

    def _stack(self, environment: Environment, extras: Wheels, may_download: bool) -> Layer:
        is_locked = self.wheel_locks.find(environment.build, environment.python) is not None
        return self._layer(environment, extras, is_locked, may_download)

    def _top_layer(
        self, environment: Environment, extras: Wheels, is_locked: bool, may_download: bool
    ) -> Layer:
        own = {file.pin for file in environment.locked}
        added = tuple(file for file in (*environment.packages, *extras) if file.pin not in own)
        lock = self.wheel_locks.find(environment.build, environment.python) if is_locked else None
        foundation = self.runtime.store.foundation
        if self.options.whole_wheels:
            foundation = replace(foundation, cuts_gpu_code=False)
        return foundation.top_layer(environment, extras, lock, self._libraries(added, may_download))

    def _find_cards(self) -> list[Gpu]:
        cards = self.runtime.find_gpus(self.provisioner)
        logger.debug("GPUs: %s", cards)
        return select_gpus(cards, self.options.gpus, os.environ.get("CUDA_VISIBLE_DEVICES"))


def choose_runtime(options: Options, matrix: Matrix, folders: Cache, monitor: Monitor) -> Runtime:
    """Docker, unless the user has asked for the local runtime. Raises `Unavailable` without it."""
    if options.runtime != "local":
        return DockerRuntime(Engine(), matrix.base_image, options.uses_cdi)
    runtime = LocalRuntime(folders, monitor)
    monitor.note(
        "The local runtime does not isolate scripts or tests: they can do everything that your "
        "user account can."
    )
    return runtime


class ThisMachine:
    """The `Machine` that a command runs on, and its one `Host`."""

    def __init__(self, options: Options, matrix: Matrix, monitor: Monitor) -> None:
        # Raises `Unavailable` where there is no runtime.
        self.host: Callable[[], Host] = remembered(lambda: Host(options, matrix, monitor))

    def has_runtime(self) -> bool:
        return _succeeds(self.host)

    def has_card_for(self, build: Build) -> bool:
        return _succeeds(lambda: self.host().cards_for(build))

    def can_use_gpu_with(self, build: Build) -> bool:
        return self.has_card_for(build) and _succeeds(lambda: self.host().check_toolkit())


def _succeeds(check: Callable[[], object]) -> bool:
    try:
        check()
    except Unavailable as problem:
        logger.debug("%s", problem)
        return False
    return True
