"""The interface through which long work reports its progress and learns that it must stop."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from paddle_matrix.errors import Interrupted

Advance = Callable[[int], None]
Unit = Literal["bytes", "runs"]


class Monitor:
    """Receives progress and carries the request to stop. Any thread may call its methods.

    This class shows nothing. Subclass it to show progress.
    """

    def __init__(self) -> None:
        self._stopped = False  # no lock guards it, since a signal handler sets it

    def note(self, text: str) -> None:
        """Report something that the user should know."""

    def detail(self, text: str) -> None:
        """Report one step of many, which belongs in a CI job's output but not on a terminal."""

    @contextmanager
    def activity(self, label: str, total: int | None, unit: Unit) -> Iterator[Advance]:
        """Track a long piece of work. Yields a function to call with each amount done."""
        yield lambda amount: None

    def stop(self) -> None:
        """Ask all work to end. Finished cells are kept."""
        self._stopped = True

    @property
    def stopped(self) -> bool:
        return self._stopped

    def pause(self, seconds: float = 0) -> None:
        """Sleep for `seconds`. Raises `Interrupted` as soon as `stop` has been called.

        Long loops call it without `seconds`, only to check for a stop.
        """
        deadline = time.monotonic() + seconds
        while not self.stopped:
            if (left := deadline - time.monotonic()) <= 0:
                return
            time.sleep(min(left, 0.05))
        raise Interrupted
