"""How long work reports to whoever waits for it, and how it is told to stop."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from paddle_matrix.errors import Interrupted

Advance = Callable[[int], None]
Unit = Literal["bytes", "runs"]


class Monitor:
    """Shows nothing; subclass it to show progress. Its methods are called from any thread."""

    def __init__(self) -> None:
        self._stopped = False  # no lock guards it, since a signal handler sets it

    def note(self, text: str) -> None:
        """Something that the user should know."""

    def detail(self, text: str) -> None:
        """One step of many, worth a line in a log but not on a terminal."""

    @contextmanager
    def activity(self, label: str, total: int | None, unit: Unit) -> Iterator[Advance]:
        """A piece of long work. It reports each amount done through the function it is given."""
        yield lambda amount: None

    def stop(self) -> None:
        """Ask all work to end. Finished cells are kept."""
        self._stopped = True

    @property
    def stopped(self) -> bool:
        return self._stopped

    def pause(self, seconds: float = 0) -> None:
        """Wait, and raise `Interrupted` as soon as the work is to end."""
        deadline = time.monotonic() + seconds
        while not self._stopped:
            if (left := deadline - time.monotonic()) <= 0:
                return
            time.sleep(min(left, 0.05))
        raise Interrupted
