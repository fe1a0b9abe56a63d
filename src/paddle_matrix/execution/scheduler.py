"""Runs tasks on all cores and cards, each environment as soon as it is built."""

import threading
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial

from paddle_matrix.errors import Unavailable, describe_fault
from paddle_matrix.execution.host import Host
from paddle_matrix.execution.recorder import Recorder
from paddle_matrix.execution.runner import Runner
from paddle_matrix.execution.runner_pool import RunnerPool
from paddle_matrix.execution.target import Task, target_of
from paddle_matrix.planning.gpus import Gpu
from paddle_matrix.provision.download.daemon_pool import DaemonPool
from paddle_matrix.storage import describe_os_error

_STOP_SECONDS = 2


@dataclass(eq=False)
class _Queue:
    """Tasks that can share a runner: they have one environment, model of card and set of data."""

    cards: tuple[Gpu, ...]
    ready: Future[str]
    alone: bool
    tasks: deque[Task] = field(default_factory=deque)
    workers: int = 0
    unfit: set[Gpu] = field(default_factory=set)  # cards on which the self-check failed

    def suits(self, gpu: Gpu | None) -> bool:
        return gpu in self.cards and gpu not in self.unfit if gpu else not self.cards


class Scheduler:
    """One worker for each core and each card. A worker keeps its runner for as long as it can."""

    def __init__(self, host: Host, pool: RunnerPool | None = None) -> None:
        """With a `pool`, it shares the cores and their runners with other schedulers."""
        self._host, self._pool = host, pool
        self._changed = threading.Condition()
        self._runners: set[Runner] = set()
        self._workers = DaemonPool(1 << 10)

    def run(self, tasks: Sequence[Task], recorder: Recorder, alone: bool = False) -> None:
        """Run the tasks, and return when all are done or the run is stopped.

        With `alone`, one environment runs at a time, and in it one task.
        """
        queues = self._queue_up(tasks, alone)
        on_cpu = sum(not task.cards for task in tasks)
        slots: list[Gpu | None] = [None] * min(self._host.jobs, on_cpu)
        slots += dict.fromkeys(card for task in tasks for card in task.cards)
        with self._pool.waiting() if self._pool else nullcontext():
            if alone:
                wait([queue.ready for queue in queues])  # a build would take cores too
            for together in ([slot] for slot in slots) if alone else [slots]:
                work = (partial(self._work, queues, slot, recorder) for slot in together)
                workers = list(map(self._workers.submit, work))
                for worker in wait(workers, None, FIRST_EXCEPTION).done:
                    worker.result()

    def abort(self) -> None:
        """Close every runner now. The monitor has been told to stop, so no new one starts."""
        with self._changed:
            runners = list(self._runners)
            self._changed.notify_all()
        for runner in runners:
            self._workers.submit(runner.close)
        self._workers.join(_STOP_SECONDS)

    def _queue_up(self, tasks: Sequence[Task], alone: bool) -> list[_Queue]:
        queues: dict[Hashable, _Queue] = {}
        for task in tasks:
            if (key := task.place) not in queues:
                ready = self._host.build(task.cell.environment, task.layer)
                ready.add_done_callback(lambda _: self._notify())
                queues[key] = _Queue(task.cards, ready, alone)
            queues[key].tasks.append(task)
        return list(queues.values())

    def _notify(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _work(self, queues: list[_Queue], gpu: Gpu | None, recorder: Recorder) -> None:
        while chosen := self._next_queue(queues, gpu):
            queue, task = chosen
            try:
                self._serve(queue, task, gpu, recorder)
            except Unavailable as problem:
                self._give_up(queue, task, gpu, problem, recorder)
            except OSError as error:
                self._give_up(queue, task, gpu, Unavailable(describe_os_error(error)), recorder)
            finally:
                with self._changed:
                    queue.workers -= 1
                    self._changed.notify_all()

    def _next_queue(self, queues: list[_Queue], gpu: Gpu | None) -> tuple[_Queue, Task] | None:
        """Wait for a built environment and take its first task. Prefers one that has no worker."""
        with self._changed:
            # A busy card may still hand its task back, so the other cards wait for it.
            while unfinished := [
                q for q in queues if q.suits(gpu) and (q.tasks or (gpu and q.workers))
            ]:
                self._host.monitor.pause()
                if built := [queue for queue in unfinished if queue.tasks and queue.ready.done()]:
                    queue = min(built, key=lambda queue: (queue.workers, -len(queue.tasks)))
                    queue.workers += 1
                    return queue, queue.tasks.popleft()
                self._changed.wait()
        return None

    def _take(self, queue: _Queue) -> Task | None:
        with self._changed:
            self._changed.notify_all()
            return queue.tasks.popleft() if queue.tasks else None

    def _serve(self, queue: _Queue, first: Task, gpu: Gpu | None, recorder: Recorder) -> None:
        """Run tasks in one container. If that raises `Unavailable`, `first` has not run."""
        if self._pool and not gpu:
            with self._pool.runner_for(first, queue.alone) as runner:
                self._run_task(first, runner, recorder)
            return
        with self._open(first, gpu) as runner:
            task: Task | None = first
            while task:
                self._run_task(task, runner, recorder)
                task = self._take(queue) if runner.is_ready else None

    def _run_task(self, task: Task, runner: Runner, recorder: Recorder) -> None:
        """Run one task. An exception refuses this task, and the others go on."""
        try:
            attempt = target_of(task.script).run(task, runner, recorder)
        except Exception as error:
            self._host.monitor.pause()  # a runner that `abort` closed is no fault
            is_known = isinstance(error, Unavailable)
            recorder.refused(task, Unavailable(str(error) if is_known else describe_fault(error)))
        else:
            recorder.finished(task, attempt)

    def _give_up(
        self, queue: _Queue, task: Task, gpu: Gpu | None, problem: Unavailable, recorder: Recorder
    ) -> None:
        """Refuse the rest of a queue whose environment failed, unless another card can take it."""
        self._host.monitor.pause()
        with self._changed:
            queue.tasks.appendleft(task)
            queue.unfit.update([gpu] if gpu else [])
            self._changed.notify_all()
            if queue.unfit != set(queue.cards):
                return
        for remaining in iter(partial(self._take, queue), None):
            recorder.refused(remaining, problem)

    @contextmanager
    def _open(self, task: Task, gpu: Gpu | None) -> Iterator[Runner]:
        """A runner that `abort` can close, even during its self-check."""
        # A forked script shares the self-check's import of Paddle, and a suite's run dwarfs it.
        is_lone = not (task.script.may_fork or target_of(task.script).has_many_rows)
        script, environment = task.cell.script, task.cell.environment
        runner = self._host.open(environment, [script], gpu, trusts_earlier_check=is_lone)
        with self._changed:
            self._runners.add(runner)
        try:
            with runner:
                yield runner
        finally:
            with self._changed:
                self._runners.discard(runner)
