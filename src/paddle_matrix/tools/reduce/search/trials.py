"""Runs one version of a script after another, on runners that stay open."""

import ast
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Self, TypeVar

from paddle_matrix.execution.host import Host
from paddle_matrix.execution.jobs import as_experiment
from paddle_matrix.execution.ledger import environment_info
from paddle_matrix.execution.runner import Runner
from paddle_matrix.execution.target import judged
from paddle_matrix.planning.cells import PlannedCell
from paddle_matrix.planning.environments import Environment
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.progress import Advance
from paddle_matrix.provision.download.daemon_pool import DaemonPool
from paddle_matrix.results.cell import Cell
from paddle_matrix.results.evidence import Evidence
from paddle_matrix.results.model import EnvironmentInfo
from paddle_matrix.results.printouts import NOTHING_PRINTED, Experiment, Printout
from paddle_matrix.runtimes import nvidia
from paddle_matrix.scripts.program import Program
from paddle_matrix.tools.reduce.edits.probing import FailedOperation, Recording

T = TypeVar("T")
Locate = Callable[[str | None, int | None], Sequence[ast.stmt]]

_MAX_WIDTH = 8  # a success makes all candidates after it obsolete, so more would be wasted
_CLOSING_SECONDS = 5


@dataclass(frozen=True)
class TrialSide:
    """An environment, and the adaptations without which the original does not behave there."""

    planned: PlannedCell
    adaptations: frozenset[str] = frozenset()

    @property
    def environment(self) -> Environment:
        return self.planned.environment


@dataclass(frozen=True)
class RunSettings:
    """How a trial is run. `is_cold` asks for a new process instead of a forked one."""

    seed: int = 1
    is_seeded: bool = True
    is_cold: bool = False
    skips_shutdown: bool = False
    has_probes: bool = False
    limit: float | None = None  # seconds in which it computes or sleeps
    experiment: Experiment | None = None


@dataclass(frozen=True)
class Trial:
    """One run, and its outcome."""

    cell: Cell
    evidence: Evidence
    printout: Printout = NOTHING_PRINTED
    arrays: bytes | None = None  # those that the printout names
    environment: EnvironmentInfo | None = None
    trace: bytes = b""  # what the probes reported


class Trials:
    """A pool of threads and runners. Leaving it ends every container."""

    def __init__(self, host: Host, on_gpu: bool) -> None:
        self.host, self.count = host, 0
        self.width = 1 if on_gpu else min(host.jobs, _MAX_WIDTH)
        self._advance: Advance | None = None
        self._threads = DaemonPool(self.width)
        self._idle: dict[Environment, list[Runner]] = defaultdict(list)
        self._runners: dict[Runner, Environment] = {}
        self._cards: set[Gpu] = set()
        self._claims = ExitStack()
        self._lock = threading.Lock()
        self._is_open = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_open = False
        self.close_all_but()
        self._threads.join(_CLOSING_SECONDS)  # one of them may have been starting a container
        self._claims.close()

    @contextmanager
    def reporting_to(self, advance: Advance) -> Iterator[None]:
        """Count each run that ends inside the block as a step of some activity."""
        self._advance = advance
        try:
            yield
        finally:
            with self._lock:
                self._advance = None

    def close_all_but(self, *wanted: Environment) -> None:
        with self._lock:
            others = [runner for runner, own in self._runners.items() if own not in wanted]
            for runner in others:
                self._idle.pop(self._runners.pop(runner), None)
        closing = DaemonPool(len(others))
        wait([closing.submit(runner.close) for runner in others], _CLOSING_SECONDS)

    def start(self, work: Callable[..., T], *arguments: object) -> Future[T]:
        """Begin work that calls `run`, as soon as a thread is free."""
        return self._threads.submit(partial(work, *arguments))

    def result(self, future: Future[T], check: Callable[[], None] = lambda: None) -> T:
        """Wait for work. Raises `Interrupted` on a stop, and whatever `check` raises meanwhile."""
        while True:
            self.host.monitor.pause()
            check()
            if wait([future], timeout=0.05).done:
                self.host.monitor.pause()
                return future.result()

    def call(self, work: Callable[..., T], *arguments: object) -> T:
        """Do work that calls `run` in one of the threads, so that a stop is noticed meanwhile."""
        return self.result(self.start(work, *arguments))

    def map(self, work: Callable[..., T], items: Iterable[object]) -> list[T]:
        """Do work that calls `run` for each item, side by side."""
        futures = [self.start(work, item) for item in items]
        return [self.result(future) for future in futures]

    def run(self, side: TrialSide, program: Program, settings: RunSettings) -> Trial:
        """Run a program once. Raises `Unavailable` if the environment is lost."""
        # Only a cold start can have another hash seed, and that is what a run's number gives.
        job = self.host.job(program, side.environment, settings.seed if settings.is_cold else 0)
        allowed = side.adaptations | ({"seed"} if settings.is_seeded else set())
        job = replace(
            job,
            adapt=tuple(name for name in job.adapt if name in allowed),
            seed=settings.seed,
            probe=settings.has_probes,
            own_timeout=settings.limit,
            skip_shutdown=settings.skips_shutdown,
        )
        if settings.experiment:
            job = as_experiment(job, settings.experiment, job.timeout / 2)
        with self._runner(side) as runner:
            attempt = runner.run_once(program, job)
        with self._lock:
            self.count += 1
            if self._advance:
                self._advance(1)
        cell = judged(side.planned, attempt)
        mask = side.environment.secrets.mask  # so that no edit can copy a value into the script
        attempt = attempt.masked(mask)
        seen = environment_info(side.environment).revised(self_check=attempt.self_check)
        arrays, trace = attempt.printed_arrays, mask(attempt.trace)
        return Trial(cell, attempt.evidence, attempt.printout, arrays, seen, trace)

    @contextmanager
    def _runner(self, side: TrialSide) -> Iterator[Runner]:
        """Lend a runner that is idle, or else a new one."""
        runner = None
        with self._lock, suppress(IndexError):
            runner = self._idle[side.environment].pop()
        runner = runner or self._open(side)
        try:
            yield runner
        finally:
            with self._lock:
                is_wanted = self._is_open and runner in self._runners
                if is_wanted:
                    self._idle[side.environment].append(runner)
            if not is_wanted:
                runner.close()

    def _open(self, side: TrialSide) -> Runner:
        gpu = next(iter(self.host.prepare_gpu(side.environment)), None)
        if gpu and gpu not in self._cards:  # both sides take turns on it
            self._claims.enter_context(nvidia.claim(gpu, self.host.monitor))
            self._cards.add(gpu)
        runner = self.host.open(side.environment, [side.planned.script], gpu, is_claimed=True)
        with self._lock:
            self._runners[runner] = side.environment
        return runner.__enter__()


class ScriptRuns:
    """The runs of one program on the subject and the control, each when it is first asked for."""

    def __init__(
        self,
        trials: Trials,
        sides: tuple[TrialSide, TrialSide | None],
        program: Program,
        settings: RunSettings,
        statements_around: Locate,
    ) -> None:
        self.statements_around = statements_around
        self._trials, self._program, self._settings = trials, program, settings
        self._subject, self._control = sides
        self._run = cache(self._run_anew)

    def subject(self, experiment: Experiment | None = None) -> Trial:
        return self._run(self._subject, 0, experiment)

    def control(self, experiment: Experiment | None = None, repeat: int = 0) -> Trial:
        """Each repeat has the next seed."""
        return self._run(self._control, repeat, experiment)

    @property
    def recording(self) -> Recording:
        return Recording.parse(self.subject().trace)

    @property
    def makers(self) -> set[int]:
        """The tags of what made the failing operation's operands, if those were followed."""
        failed = FailedOperation.parse(self.subject().trace)
        return failed.makers if failed else set()

    def _run_anew(self, side: TrialSide, repeat: int, experiment: Experiment | None) -> Trial:
        seed = self._settings.seed + repeat
        settings = replace(self._settings, seed=seed, experiment=experiment)
        return self._trials.run(side, self._program, settings)
