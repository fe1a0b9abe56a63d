"""Shares the cores and the open containers of one host among executors that work side by side."""

import threading
import time
from collections import Counter
from collections.abc import Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from paddle_matrix.errors import Interrupted
from paddle_matrix.execution.host import TYPICAL_CELL_MEMORY, Host
from paddle_matrix.execution.runner import Runner
from paddle_matrix.execution.target import Task

_SLOW_SECONDS = 10  # a scenario with a run this long waits for the others from then on


@dataclass(eq=False)
class _Container:
    place: Hashable
    runner: Runner | None = None  # until it has started
    warm: Hashable = None  # the variables with which it has imported Paddle, if it has


@dataclass(eq=False)
class _Turn:
    """A task that waits for a core."""

    place: Hashable
    warm: Hashable  # the variables of the process from which it is forked, if it is
    scenario: str
    alone: bool
    granted: Future[_Container] = field(default_factory=Future)


class RunnerPool:
    """Gives each free core the waiting task that needs the least to be started.

    So one container serves an environment for all executors, and one import of Paddle serves all
    their forked runs. The threads of the executors take turns too, since a host is not made for
    several: each holds `planning`, and gives it up while it is `waiting` for its runs.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self._most_open = max(2 * host.jobs, host.runtime.capacity.memory // TYPICAL_CELL_MEMORY)
        self.planning = threading.Semaphore()  # no lock, since any thread may release it
        self._lock = threading.Lock()
        self._waiting: list[_Turn] = []
        self._busy: dict[_Container, _Turn] = {}
        self._idle: list[_Container] = []  # the least recently used first
        self._slow: set[str] = set()
        self._is_closed = False

    @contextmanager
    def waiting(self) -> Iterator[None]:
        self.planning.release()
        try:
            yield
        finally:
            self.planning.acquire()

    @contextmanager
    def runner_for(self, task: Task, alone: bool) -> Iterator[Runner]:
        """Wait for the turn of a CPU task. With `alone`, nothing else runs during it."""
        environment = task.cell.environment
        job = self._host.job(task.script, environment, task.number, task.mode)
        warm = tuple(job.variables.items()) if job.opening_imports else None
        turn = _Turn(task.place, warm, task.script.name.scenario, alone)
        with self._lock:
            self._waiting.append(turn)
            self._hand_out()
        container = turn.granted.result()
        try:
            runner = container.runner or self._start(container, task)
            began = time.monotonic()
            yield runner
            if time.monotonic() - began > _SLOW_SECONDS:
                self._slow.add(turn.scenario)
        finally:
            self._take_back(container)

    def close(self) -> None:
        """End every container and whatever runs in it. Waiting tasks raise `Interrupted`."""
        with self._lock:
            self._is_closed = True
            self._hand_out()
            runners = [each.runner for each in (*self._idle, *self._busy) if each.runner]
            self._idle = []
        with ThreadPoolExecutor() as closing:
            list(closing.map(Runner.close, runners))

    def _start(self, container: _Container, task: Task) -> Runner:
        # `close` has to reach it during its self-check too.
        runner = container.runner = self._host.open(task.cell.environment, [task.cell.script])
        try:
            return runner.__enter__()
        except BaseException:
            container.runner = None
            raise

    def _take_back(self, container: _Container) -> None:
        with self._lock:
            turn = self._busy.pop(container)
            container.warm = turn.warm or container.warm
            self._idle += [container] if container.runner else []
            self._hand_out()
            room = 0 if self._is_closed else self._most_open - len(self._busy)
            surplus = [self._idle.pop(0) for _ in range(len(self._idle) - room)]
        for each in surplus:
            assert each.runner
            each.runner.close()

    def _hand_out(self) -> None:
        while self._is_closed and self._waiting:
            self._waiting.pop().granted.set_exception(Interrupted())
        while turn := self._next_turn():
            container = self._idle_for(turn) or _Container(turn.place)
            self._idle = [each for each in self._idle if each is not container]
            self._waiting.remove(turn)
            self._busy[container] = turn
            turn.granted.set_result(container)

    def _next_turn(self) -> _Turn | None:
        if len(self._busy) >= self._host.jobs or any(turn.alone for turn in self._busy.values()):
            return None
        alike = Counter((turn.place, turn.warm) for turn in self._waiting)

        def rank(turn: _Turn) -> tuple[object, ...]:
            idle = self._idle_for(turn)
            # An import is put off for as long as possible, so that more runs come to share it.
            needs_import = turn.warm is not None and not (idle and idle.warm == turn.warm)
            return (
                turn.scenario in self._slow,
                needs_import,
                not idle,
                -alike[turn.place, turn.warm],
            )

        possible = (turn for turn in self._waiting if not (turn.alone and self._busy))
        return min(possible, key=rank, default=None)

    def _idle_for(self, turn: _Turn) -> _Container | None:
        fitting = (each for each in self._idle if each.place == turn.place)
        return max(fitting, key=lambda each: each.warm == turn.warm, default=None)
