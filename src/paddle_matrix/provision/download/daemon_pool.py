"""A thread pool whose work never delays the exit of the process.

`ThreadPoolExecutor` joins its threads at exit, so a stalled download would outlast Ctrl-C.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from paddle_matrix.progress import Monitor

logger = logging.getLogger(__name__)

T = TypeVar("T")
U = TypeVar("U")


def result_of(future: Future[T], monitor: Monitor) -> T:
    """Wait for a future's result. Raises `Interrupted` as soon as the monitor is stopped."""
    while not wait([future], timeout=0.05).done:
        monitor.pause()
    return future.result()


class DaemonPool:
    """Runs jobs in order, at most `max_workers` at a time. An idle pool has no threads."""

    def __init__(self, max_workers: int) -> None:
        self._max_workers = max_workers
        self._jobs: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self._threads: set[threading.Thread] = set()
        self._lock = threading.Lock()

    def submit(self, job: Callable[[], T]) -> Future[T]:
        """Queue `job`, and return the future of its result."""
        future: Future[T] = Future()
        self._enqueue(future, job)
        return future

    def after(self, earlier: Future[T], job: Callable[[T], U]) -> Future[U]:
        """Queue `job` once `earlier` has its result. A failure is passed on without queueing."""
        future: Future[U] = Future()

        def proceed(done: Future[T]) -> None:
            if error := done.exception():
                future.set_exception(error)
            else:
                self._enqueue(future, lambda: job(done.result()))

        earlier.add_done_callback(proceed)
        return future

    def join(self, seconds: float) -> None:
        """Wait for the running threads to finish, for at most `seconds` in all."""
        deadline = time.monotonic() + seconds
        with self._lock:
            threads = list(self._threads)
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
            if thread.is_alive():
                logger.debug("No longer waiting for %s, which is still at work", thread.name)

    def _enqueue(self, future: Future[T], job: Callable[[], T]) -> None:
        with self._lock:
            self._jobs.append((future, job))
            if len(self._threads) < self._max_workers:
                thread = threading.Thread(target=self._work, daemon=True)
                self._threads.add(thread)
                thread.start()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._jobs:
                    self._threads.remove(threading.current_thread())
                    return
                future, job = self._jobs.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:
                    future.set_exception(error)
